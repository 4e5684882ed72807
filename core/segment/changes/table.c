#include "core/segment/changes/table.h"

#include "core/segment/changes/estimate.h"
#include "core/signal/levels.h"

/* A sample that the search left out is reported if it is so many sigmas from the fit. One that was
 * only skipped by the stride must be further. */
static const double OUTLYING = 3, OUTLYING_ALONE = 5;

typedef struct {
    const fl_readings *readings;
    const fl_change_fit *fit;
    const fl_fitted_line *lines;
    const double *fitted; /* of each reading, without the cycle */
} table;

static double residual_of(const table *t, size_t r)
{
    return t->fit->problem.view.series.y[r] - t->fitted[r];
}

/* Lists the outliers unless `outliers` is NULL, and counts them. */
static size_t list_outliers(const table *t, uint32_t *outliers)
{
    const fl_change_problem *problem = &t->fit->problem;
    const fl_cuts *cuts = &t->fit->cuts;
    double noise = fl_noise_variance(&problem->disturbance);
    size_t count = 0;
    for (const fl_cut *cut = cuts->at; cut < cuts->at + cuts->count; cut++) {
        double variance = noise * fl_cut_variance(problem, cut);
        for (size_t r = cut->start; r < cut[1].start; r++) {
            if (problem->view.series.w[r] > 0)
                continue;
            double w = fl_fit_weight(t->fit, r);
            double reach = r % t->fit->stride ? OUTLYING_ALONE : OUTLYING;
            if (w > 0 && w * pow(residual_of(t, r), 2) <= reach * reach * variance)
                continue;
            for (size_t i = fl_first_sample(t->readings, r);
                 i < fl_first_sample(t->readings, r + 1); i++, count++)
                if (outliers)
                    outliers[count] = (uint32_t)i;
        }
    }
    return count;
}

/* With mean 0 in each group. The lines take up the rest. */
static void write_baseline(const table *t, fl_fitted_line *lines, double *baseline)
{
    const fl_cuts *cuts = &t->fit->cuts;
    fl_series values =
        fl_series_of(fl_first_sample(t->readings, t->fit->data.series.n), baseline, NULL);
    bool drifts = fl_drifts(&t->fit->problem.disturbance);
    for (size_t k = 0, first = 0; k < cuts->count; k++) {
        for (size_t r = cuts->at[k].start; r < cuts->at[k + 1].start; r++) {
            double straight = fl_fitted_at(&lines[k], fl_view_time(&t->fit->data, r));
            double value = (drifts ? t->fitted[r] - straight : 0) +
                           fl_candidate_cycle(&t->fit->candidate, r) +
                           (t->fit->steps ? t->fit->steps[r] : 0);
            for (size_t i = fl_first_sample(t->readings, r);
                 i < fl_first_sample(t->readings, r + 1); i++)
                baseline[i] = value;
        }
        if (!cuts->at[k + 1].first)
            continue;
        size_t start = fl_first_sample(t->readings, cuts->at[first].start);
        size_t end = fl_first_sample(t->readings, cuts->at[k + 1].start);
        double mean = fl_series_mean(&values, start, end);
        for (size_t i = start; i < end; i++)
            baseline[i] = (baseline[i] - mean) * t->readings->unit;
        for (; first <= k; first++)
            lines[first].level += mean;
    }
}

static void write_jumps(const table *t, fl_jumps *jumps)
{
    const fl_cuts *cuts = &t->fit->cuts;
    for (size_t k = 0, j = 0; k < cuts->count; k++) {
        const fl_cut *cut = &cuts->at[k];
        if (cut->first)
            continue;
        jumps->index[j] = (uint32_t)fl_first_sample(t->readings, cut->start);
        /* The change came at some time since the reading before. */
        jumps->low[j] = (uint32_t)fl_first_sample(t->readings, cut->low - 1) + 1;
        jumps->high[j] = (uint32_t)fl_first_sample(t->readings, cut->high);
        jumps->size[j] = t->lines[k].jump * t->readings->unit;
        /* Lines of two slopes are further apart at one place than at another. The place has heavy
         * tails, so its error is a third of its interval. */
        double place_error =
            (fl_view_time(&t->fit->data, cut->high) - fl_view_time(&t->fit->data, cut->low)) / 3;
        double bend = fl_may_change(&t->fit->problem, FL_CHANGE_LEVEL)
                          ? t->lines[k].slope - t->lines[k - 1].slope
                          : 0;
        jumps->std_error[j] = hypot(t->lines[k].jump_error, bend * place_error) * t->readings->unit;
        jumps->probability[j++] = 1 / (1 + exp(-cut->evidence - t->fit->prior));
    }
}

static fl_status write_lines(const table *t, const double *positions, double *x,
                             fl_segmentation *result)
{
    const fl_readings *readings = t->readings;
    bool finite = true;
    for (size_t k = 0, start = 0; k < result->n_segments; start = result->ends[k++]) {
        const fl_fitted_line *line = &t->lines[k];
        double level = readings->origin + readings->unit * line->level;
        double slope = line->slope * readings->unit / readings->spacing;
        result->ends[k] = (uint32_t)fl_first_sample(readings, t->fit->cuts.at[k + 1].start);
        result->std_errors[k] = line->std_error * readings->unit;
        if (result->slopes)
            result->slopes[k] = slope;
        for (size_t i = start; i < result->ends[k]; i++) {
            double since = positions ? positions[i] - positions[start] : (double)(i - start);
            x[i] = result->slopes ? level + slope * since : level;
        }
        finite = finite && isfinite(x[result->ends[k] - 1]) && isfinite(result->std_errors[k]);
    }
    return finite ? FL_OK : FL_ERANGE;
}

fl_status fl_tabulate_changes(const fl_series *series, const fl_segment_options *options,
                              fl_change_fit *fit, double *x, fl_segmentation *result)
{
    const fl_context *ctx = fit->problem.ctx;
    FL_SCRATCH(scratch, ctx);
    size_t count = fit->cuts.count;
    fl_fitted_line *lines = fl_scratch_take(&scratch, count, sizeof *lines);
    if (!lines)
        return FL_ENOMEM;
    /* x holds the fit of the readings until its own turn comes. */
    FL_TRY(fl_estimate_lines(&fit->problem, &fit->cuts, lines, x));
    table t = {fit->readings, fit, lines, x};
    result->n_segments = count;
    result->n_outliers = list_outliers(&t, NULL);
    FL_TRY(fl_segmentation_reserve(ctx, result));
    list_outliers(&t, result->outliers);
    if (fit->steps || fl_drifts(&fit->problem.disturbance) ||
        fl_has(&fit->candidate.model, FL_CYCLE)) {
        if (!(result->baseline = fl_alloc(ctx, series->n, sizeof *result->baseline)))
            return FL_ENOMEM;
        write_baseline(&t, lines, result->baseline);
    }
    if (options->wants & FL_WANT_JUMPS) {
        FL_TRY(fl_jumps_reserve(ctx, count - series->n_groups, 1, &result->jumps));
        write_jumps(&t, &result->jumps);
    }
    if (options->changes & FL_CHANGE_SLOPE &&
        !(result->slopes = fl_alloc(ctx, count, sizeof *result->slopes)))
        return FL_ENOMEM;
    return write_lines(&t, options->positions, x, result);
}
