#include "core/segment/changes/changes.h"

#include "core/segment/changes/search.h"
#include "core/segment/changes/selection.h"
#include "core/segment/changes/table.h"
#include "core/segment/changes/thinning.h"
#include "core/signal/noise.h"

/* In the readings' units. Smaller changes are the rounding of decimals. */
static const double LEAST_NOISE = 1e-4;
/* In standard errors. A lower jump can be left to the drift. */
static const double TALL = 6;

/* A line is straight in the positions themselves, so its clock neither rounds nor skips them. */
static fl_status read_exact_clock(fl_scratch *scratch, const double *positions,
                                  fl_readings *readings)
{
    const fl_series *once = &readings->view.series;
    double *time = fl_scratch_take(scratch, once->n, sizeof *time);
    if (!time)
        return FL_ENOMEM;
    readings->view.time = NULL;
    for (size_t g = 0; g < once->n_groups; g++) {
        size_t first = fl_group_start(once, g), origin = fl_first_sample(readings, first);
        for (size_t r = first; r < fl_group_start(once, g + 1); r++) {
            size_t i = fl_first_sample(readings, r);
            time[r] = (positions ? positions[i] - positions[origin] : (double)(i - origin)) /
                      readings->spacing;
            if (!isfinite(time[r]))
                return FL_ERANGE;
            if (fabs(time[r] - (double)(r - first)) > 1e-9)
                readings->view.time = time;
        }
    }
    return FL_OK;
}

/* On a slope the least change of neighbours is no grid, but the least change of those changes is.
 * Noise and rounding bend a line at two readings in a row, so one whose bends stand alone has none.
 */
static double floor_on_slopes(const fl_view *view)
{
    const double *y = view->series.y;
    double least = INFINITY;
    size_t bends = 0, pairs = 0;
    bool bent = false;
    for (size_t i = 2; i < view->series.n; i++) {
        double earlier = fl_view_time(view, i - 1) - fl_view_time(view, i - 2);
        double later = fl_view_time(view, i) - fl_view_time(view, i - 1);
        double rise = y[i - 1] - y[i - 2], change = fabs(y[i] - y[i - 1] - rise);
        least = change > LEAST_NOISE && change < least ? change : least;
        bool bends_here =
            earlier <= 0 || fabs(y[i] - y[i - 1] - rise * later / earlier) > LEAST_NOISE;
        bends += bends_here, pairs += bends_here && bent;
        bent = bends_here;
    }
    double noise = 4 * pairs <= bends ? LEAST_NOISE : fmax(least / 2, LEAST_NOISE);
    return fmin(view->floor, noise * noise);
}

/* Counts keep their own scale, on which a slope is straight. */
static fl_status read_series(fl_scratch *scratch, const fl_series *series,
                             const fl_segment_options *options, fl_readings *readings, bool *counts)
{
    double sigma;
    fl_repeats repeats = {1, true};
    fl_segment_options linear = *options;
    FL_TRY(fl_noise_sigma(scratch->ctx, series, &sigma));
    if (options->model.noise != FL_NOISE_INDEPENDENT)
        FL_TRY(fl_find_repeats(scratch->ctx, series, &repeats));
    if (options->model.noise != FL_NOISE_AUTO)
        linear.model.noise = FL_NOISE_INDEPENDENT;
    FL_TRY(fl_readings_init(scratch, series, &linear, sigma, repeats, readings));
    *counts = readings->counts || options->model.noise == FL_NOISE_COUNTS;
    if (readings->counts) {
        linear.model.noise = FL_NOISE_INDEPENDENT;
        fl_scratch_free(scratch);
        FL_TRY(fl_readings_init(scratch, series, &linear, sigma, repeats, readings));
    }
    fl_view *view = &readings->view;
    if (readings->dropped) {
        double *w = fl_scratch_take(scratch, view->series.n, sizeof *w);
        if (!w)
            return FL_ENOMEM;
        for (size_t r = 0; r < view->series.n; r++)
            w[r] = readings->dropped[r] ? 0 : view->series.w[r];
        view->series.w = w;
    }
    if (options->changes & FL_CHANGE_SLOPE) {
        if (options->positions || readings->first_sample)
            FL_TRY(read_exact_clock(scratch, options->positions, readings));
        view->floor = floor_on_slopes(view);
    }
    return FL_OK;
}

static fl_status segment(fl_scratch *scratch, const fl_series *series,
                         const fl_segment_options *options, fl_change_fit *fit, double *x,
                         fl_segmentation *result)
{
    fl_readings readings;
    *fit = (fl_change_fit){.scratch = scratch, .readings = &readings, .account.level = x};
    FL_TRY(read_series(scratch, series, options, &readings, &fit->counts));
    FL_TRY(fl_choose_changes(options, fit, &result->model));
    FL_TRY(fl_place_changes(&fit->problem, &fit->cuts, options->wants & FL_WANT_JUMPS));
    double prior = fl_change_prior(&fit->problem, &fit->cuts);
    FL_TRY(fl_thin_changes(&fit->problem, options->strictness, options->min_jump / readings.unit, x,
                           &fit->cuts));
    result->sigma = readings.sigma;
    return fl_tabulate_changes(series, options, prior, fit, x, result);
}

/* Leaves a zeroed result on failure. */
static fl_status fit_once(const fl_context *ctx, const fl_series *series,
                          const fl_segment_options *options, double *x, fl_segmentation *result)
{
    FL_SCRATCH(scratch, ctx);
    fl_change_fit fit = {0};
    *result = (fl_segmentation){.penalty = NAN, .outlier_threshold = NAN, .objective = NAN};
    fl_status status = segment(&scratch, series, options, &fit, x, result);
    fl_free(ctx, fit.cuts.at);
    if (status != FL_OK)
        fl_segmentation_free(ctx, result);
    return status;
}

/* Writes the sum of the tall jumps so far, less its mean in each group. Says if there is one. */
static fl_status find_steps(const fl_context *ctx, const fl_series *series,
                            fl_segment_options options, double *steps, bool *found)
{
    fl_segmentation fit;
    options.changes |= FL_CHANGE_LEVEL, options.wants = FL_WANT_JUMPS;
    options.strictness = 1, options.min_jump = 0, options.min_length = 1;
    FL_TRY(fit_once(ctx, series, &options, steps, &fit));
    const fl_jumps *jumps = &fit.jumps;
    for (size_t g = 0, j = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), end = fl_group_start(series, g + 1);
        double level = 0, mean = 0;
        for (size_t i = first; i < end; i++) {
            if (j < jumps->count && jumps->index[j] == i) {
                if (fabs(jumps->size[j]) > TALL * jumps->std_error[j])
                    level += jumps->size[j], *found = true;
                j++;
            }
            steps[i] = level;
            mean += level / (double)(end - first);
        }
        for (size_t i = first; i < end; i++)
            steps[i] -= mean;
    }
    fl_segmentation_free(ctx, &fit);
    return FL_OK;
}

/* If only the noise may change, a step would pass for a burst of it, and hide the true changes. So
 * steps join the baseline, and the rest is fitted again. */
static fl_status refit_without_steps(const fl_context *ctx, const fl_series *series,
                                     const fl_segment_options *options, double *x,
                                     fl_segmentation *result)
{
    FL_SCRATCH(scratch, ctx);
    size_t n = series->n;
    double *steps = fl_scratch_take(&scratch, n, 2 * sizeof *steps), sigma = result->sigma;
    bool found = false;
    if (!steps)
        return FL_ENOMEM;
    FL_TRY(find_steps(ctx, series, *options, steps, &found));
    if (!found)
        return FL_OK;
    fl_series rest = *series;
    double *y = steps + n;
    for (size_t i = 0; i < n; i++)
        if (!isfinite(y[i] = series->y[i] - steps[i]))
            return FL_ERANGE;
    rest.y = y;
    fl_segmentation_free(ctx, result);
    FL_TRY(fit_once(ctx, &rest, options, x, result));
    result->sigma = sigma;
    if (!result->baseline) {
        result->model.name.baseline = FL_BASELINE_DRIFT;
        result->model.margin = NAN;
        if (!(result->baseline = fl_alloc_zeroed(ctx, n, sizeof *result->baseline)))
            return FL_ENOMEM;
    }
    for (size_t i = 0; i < n; i++)
        result->baseline[i] += steps[i];
    return FL_OK;
}

fl_status fl_segment_changes(const fl_context *ctx, const fl_series *series,
                             const fl_segment_options *options, double *x, fl_segmentation *result)
{
    FL_TRY(fit_once(ctx, series, options, x, result));
    /* Steps leave no fit of one level white. Counts without theirs would be counts no more. */
    fl_noise_kind noise = result->model.name.noise;
    if (options->changes != FL_CHANGE_NOISE || options->model.baseline == FL_BASELINE_FLAT ||
        noise == FL_NOISE_COUNTS || (noise != FL_NOISE_CORRELATED && !result->baseline))
        return FL_OK;
    fl_status status = refit_without_steps(ctx, series, options, x, result);
    if (status != FL_OK)
        fl_segmentation_free(ctx, result);
    return status;
}
