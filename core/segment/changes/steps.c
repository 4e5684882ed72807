#include "core/segment/changes/steps.h"

#include <float.h>

#include "core/segment/changes/estimate.h"
#include "core/segment/changes/line.h"
#include "core/segment/changes/scan.h"
#include "core/segment/changes/search.h"

/* In nats. A step that is not there fits so much better than a line by chance, at its best place.
 */
static const double CHANCE = 3;
/* A slope that rises by half a step explains it, if it leaves less than this share of its gain. */
static const double UNEXPLAINED = 0.25;
/* In nats beyond CHANCE. Lost steps must gain WORTH, and chance alone gives about WORTH_EACH for
 * each step. A faint drift or wave passes for steps that gain up to WORTH_IN_TIE, and the default
 * fit may have made that mistake if it won by under NEAR_TIE. */
static const double WORTH = 8, WORTH_EACH = 0.3, WORTH_IN_TIE = 100, NEAR_TIE = 4;
/* In rise times. Even a step of 200 sigma has settled by then. */
static const double SETTLING = 3;
/* The excess (see fl_diagnostics) and the memory of a wave that suggest steps. */
static const double CORRELATED = 4, LASTING = 8;
/* In sigmas. Two outliers in a row may be an event if they differ by less. */
static const double ALIKE = 3;

bool fl_may_hide_steps(const fl_change_fit *fit)
{
    const fl_change_problem *problem = &fit->problem;
    if (fit->diagnostics.excess > CORRELATED)
        return true;
    /* Steps that are not sought matter only if they last. */
    if (!fl_may_change(problem, FL_CHANGE_LEVEL))
        return fl_drifts(&problem->disturbance) || problem->disturbance.memory > LASTING ||
               fit->candidate.model.parts;
    const double *y = problem->view.series.y;
    for (size_t r = 1; r < fit->data.series.n; r++)
        if (fit->w[r] == 0 && fit->w[r - 1] == 0 &&
            pow(y[r] - y[r - 1], 2) * fl_fit_weight(fit, r) < 2 * ALIKE * ALIKE * problem->variance)
            return true;
    return !fl_fit_is_white(fit) || fl_are_crowded(&fit->cuts) ||
           fl_are_doubtful(problem, &fit->cuts, 1);
}

/* What the lost steps must gain in all. It is more where they may stand in for the fit's drift or
 * wave. */
static double needed_gain(const fl_change_fit *fit, const fl_segmentation *levels)
{
    const fl_description *model = &levels->model;
    double count = (double)levels->jumps.count, needed = fmax(WORTH, WORTH_EACH * count);
    if (levels->states)
        return WORTH;
    if (!fl_disturbance_parts(&fit->problem.disturbance))
        return needed;
    /* The default fit's drift follows the size of its noise, so a steady one does not suit it. */
    if (model->name.noise == FL_NOISE_UNEVEN && fl_drifts(&fit->problem.disturbance))
        needed = WORTH * count;
    bool untried = !isnan(levels->outlier_threshold) && fl_drifts(&fit->problem.disturbance);
    bool nearly_won = model->margin < NEAR_TIE && (model->runner_up.noise == FL_NOISE_CORRELATED ||
                                                   model->runner_up.baseline == FL_BASELINE_DRIFT);
    return untried || nearly_won ? fmax(needed, WORTH_IN_TIE) : needed;
}

/* The reading that a sample belongs to, which is not before reading r. */
static uint32_t reading_of(const fl_readings *readings, size_t sample, size_t r)
{
    if (!readings->first_sample)
        return (uint32_t)sample;
    while (r < readings->view.series.n && readings->first_sample[r + 1] <= sample)
        r++;
    return (uint32_t)r;
}

/* Half the squared z score of jump j, which allows for the default fit's noise. */
static double evidence_of(const fl_jumps *jumps, size_t j)
{
    return fmin(pow(jumps->size[j] / jumps->std_error[j], 2) / 2, 1e18);
}

/* Jump j as a cut, whose start is known. */
static fl_cut cut_of(const fl_readings *readings, const fl_jumps *jumps, size_t j, uint32_t start)
{
    fl_cut cut = {start, start, reading_of(readings, jumps->high[j], start), .level_only = true};
    while (fl_first_sample(readings, cut.low - 1) >= jumps->low[j])
        cut.low--;
    double p = jumps->probability[j];
    cut.evidence = p < 1 ? log(p / (1 - p)) : fmax(evidence_of(jumps, j), -log(DBL_EPSILON / 2));
    return cut;
}

/* The fit's lines beside the default fit. The weights of their residuals are the
 * fit's precisions, and 0 for the default fit's outliers. */
typedef struct {
    fl_fitted_line *lines;
    fl_view of_lines, of_levels;
} residuals;

static fl_status make_residuals(fl_scratch *scratch, fl_change_fit *fit,
                                const fl_segmentation *levels, const double *x, residuals *made)
{
    const fl_readings *readings = fit->readings;
    size_t n = fit->data.series.n;
    fl_fitted_line *lines = fl_scratch_take(scratch, fit->cuts.count, sizeof *lines);
    double *of_lines = fl_scratch_take(scratch, n, 3 * sizeof *of_lines);
    if (!lines || !of_lines)
        return FL_ENOMEM;
    double *of_levels = of_lines + n, *w = of_levels + n;
    FL_TRY(fl_estimate_lines(&fit->problem, &fit->cuts, lines, of_lines));
    /* A drift can stand in for steps, and a cycle on a slope for regular ones. So each counts only
     * if the default fit has it too. */
    bool cycles = levels->model.name.baseline == FL_BASELINE_CYCLE,
         drifts = levels->baseline && !levels->states;
    const double *y = cycles ? fit->problem.view.series.y : fit->data.series.y;
    double noise = fl_noise_variance(&fit->problem.disturbance);
    for (size_t r = 0, k = 0; r < n; r++) {
        k += r == fit->cuts.at[k + 1].start;
        size_t i = fl_first_sample(readings, r);
        double level = x[i] + (levels->baseline ? levels->baseline[i] : 0);
        of_lines[r] =
            y[r] - (drifts ? of_lines[r] : fl_fitted_at(&lines[k], fl_view_time(&fit->data, r)));
        of_levels[r] = fit->data.series.y[r] - fl_reading_of(readings, level);
        w[r] = fl_fit_weight(fit, r) / (fl_cut_variance(&fit->problem, &fit->cuts.at[k]) * noise);
    }
    for (size_t k = 0, r = 0; k < levels->n_outliers; k++)
        w[r = reading_of(readings, levels->outliers[k], r)] = 0;
    *made = (residuals){
        lines, {.series = fl_series_of(n, of_lines, w)}, {.series = fl_series_of(n, of_levels, w)}};
    return FL_OK;
}

/* Lists and sums the steps that slopes do not explain. Returns the nats beyond chance that those
 * which the fit lacks gain over its lines. */
static double compare_steps(const fl_change_fit *fit, const fl_segmentation *levels,
                            const residuals *r, fl_known_steps *steps)
{
    const fl_jumps *jumps = &levels->jumps;
    const fl_cut *unmatched = fit->cuts.at;
    double lost = 0, sum = 0;
    /* The step at `start` lies between the default fit's boundaries at `before` and `end`. */
    for (uint32_t k = 0, j = 0, line = 0, before = 0, start = 0, end; k < levels->n_segments;
         k++, before = start, start = end) {
        end = reading_of(fit->readings, levels->ends[k], start);
        if (k == 0 || j == jumps->count || jumps->index[j] != levels->ends[k - 1]) {
            sum = 0;
        } else {
            fl_cut step = cut_of(fit->readings, jumps, j, start);
            while (unmatched->start < fit->data.series.n &&
                   (unmatched->first || unmatched->start < step.low))
                unmatched++;
            bool found =
                fl_may_change(&fit->problem, FL_CHANGE_LEVEL) && unmatched->start <= step.high;
            unmatched += found;

            double size = jumps->size[j] / fit->readings->unit;
            fl_line left = fl_line_of(&r->of_levels, before, start, false);
            fl_line right = fl_line_of(&r->of_levels, start, end, false);
            double over_level = size * size / (1 / left.weight + 1 / right.weight) / 2;
            double over_lines = (fl_line_of(&r->of_lines, before, end, false).squares -
                                 fl_line_join(&left, &right, false).squares) /
                                2;
            double share = over_lines / over_level;
            /* The default fit knows more of correlation, and this one of changes of noise, unless
             * it has taken the switches of states for noise. */
            double evidence = fmin(evidence_of(jumps, j++), levels->states ? INFINITY : over_level);
            double excess = fmin(share, 1) * evidence - CHANCE;

            while (fit->cuts.at[line + 1].start <= start)
                line++;
            double rise = r->lines[line].slope *
                          (fl_view_time(&fit->data, end - 1) - fl_view_time(&fit->data, before));
            if (found || excess > 0 || share > UNEXPLAINED || fabs(rise) < fabs(size) / 2) {
                steps->at[steps->count++] = step, sum += size;
                lost += found ? 0 : fmax(excess, 0);
            }
        }
        for (size_t i = start; i < end; i++)
            steps->sum[i] = sum;
    }
    return lost;
}

/* Makes the view of what is left. An edge takes `rise` readings, or NAN if it is sharp. */
static void subtract_steps(double rise, double *y, double *w, fl_known_steps *steps)
{
    fl_series *series = &steps->rest.series;
    for (size_t r = 0; r < series->n; r++)
        y[r] = series->y[r] - steps->sum[r], w[r] = fl_series_weight(series, r);
    for (size_t j = 0; rise > 0 && j < steps->count; j++) {
        size_t start = steps->at[j].start, before = j > 0 ? steps->at[j - 1].start : 0;
        size_t end = j + 1 < steps->count ? steps->at[j + 1].start : series->n;
        end = start + (size_t)fmin(SETTLING * rise, (double)(end - start) / 2);
        for (size_t r = start - (size_t)fmin(rise, (double)(start - before) / 4); r < end; r++)
            w[r] = 0;
    }
    series->y = y, series->w = w;
}

fl_status fl_list_steps(fl_change_fit *fit, const fl_segmentation *levels, const double *x,
                        fl_known_steps *steps)
{
    FL_SCRATCH(scratch, fit->problem.ctx);
    size_t n = fit->data.series.n, count = levels->jumps.count;
    *steps = (fl_known_steps){0, fl_scratch_take(fit->scratch, count, sizeof *steps->at),
                              fl_scratch_take(fit->scratch, n, 3 * sizeof *steps->sum),
                              fit->readings->view, !levels->baseline};
    if (!steps->at || !steps->sum)
        return FL_ENOMEM;
    residuals r;
    FL_TRY(make_residuals(&scratch, fit, levels, x, &r));
    double lost = compare_steps(fit, levels, &r, steps);
    /* The fit traces slow edges, if it has more boundaries for each step than a ramp would take. */
    double rise = levels->model.rise_time / (double)fit->readings->repeats;
    size_t per_step = fl_may_change(&fit->problem, FL_CHANGE_SLOPE) ? 2 : 1;
    bool traced = rise > 0 && fit->cuts.count - fit->data.series.n_groups > per_step * count;
    if (traced || lost > needed_gain(fit, levels))
        subtract_steps(rise, steps->sum + n, steps->sum + 2 * n, steps);
    else
        steps->count = 0;
    return FL_OK;
}

/* Moves each cut to the nearest step, if it may be there or would leave too short a segment. */
static void snap_to_steps(const fl_known_steps *steps, fl_change_fit *fit)
{
    const fl_cut *step = steps->at, *last = step + steps->count - 1;
    for (fl_cut *cut = fit->cuts.at; cut < fit->cuts.at + fit->cuts.count; cut++) {
        if (cut->first)
            continue;
        while (step < last && fl_first_sample(fit->readings, step[0].start) +
                                      fl_first_sample(fit->readings, step[1].start) <
                                  2 * fl_first_sample(fit->readings, cut->start))
            step++;
        uint32_t place = step->start;
        bool apart = place < cut->start
                         ? place < cut->low && fl_is_long_enough(&fit->problem, place, cut->start)
                         : place > cut->high && fl_is_long_enough(&fit->problem, cut->start, place);
        if (!apart && cut[-1].start <= place && place <= cut[1].start)
            cut->start = place, cut->low = step->low, cut->high = step->high;
    }
}

fl_status fl_restore_steps(const fl_known_steps *steps, fl_change_fit *fit)
{
    fl_cuts *cuts = &fit->cuts;
    fl_cut *merged = fl_alloc(fit->problem.ctx, cuts->count + steps->count + 1, sizeof *merged);
    if (!merged)
        return FL_ENOMEM;
    snap_to_steps(steps, fit);
    size_t count = 0;
    for (size_t k = 0, j = 0; k <= cuts->count;) {
        bool is_step = j < steps->count && steps->at[j].start < cuts->at[k].start;
        fl_cut next = is_step ? steps->at[j++] : cuts->at[k++];
        if (is_step)
            next.evidence -= fit->prior, next.variance = cuts->at[k - 1].variance;
        if (count > 0 && next.start == merged[count - 1].start) {
            next.evidence = fmax(next.evidence, merged[--count].evidence);
            next.level_only = false;
        }
        merged[count++] = next;
    }
    fl_free(fit->problem.ctx, cuts->at);
    *cuts = (fl_cuts){count - 1, merged};
    fit->data = fit->readings->view, fit->steps = NULL;
    FL_TRY(fl_fit_make_view(fit, false));
    /* A short segment needs its readings for a level, even if they looked like outliers. */
    for (const fl_cut *cut = merged; cut < merged + cuts->count; cut++)
        if (fl_line_of(&fit->problem.view, cut->start, cut[1].start, false).count == 0)
            for (size_t r = cut->start; r < cut[1].start; r++)
                fit->w[r] = fl_fit_weight(fit, r);
    return FL_OK;
}
