#include "core/segment/changes/changes.h"

#include "core/segment/changes/search.h"
#include "core/segment/changes/selection.h"
#include "core/segment/changes/steps.h"
#include "core/segment/changes/table.h"
#include "core/segment/changes/thinning.h"

#include "core/signal/noise.h"

/* In the readings' units. Smaller changes are the rounding of decimals. */
static const double LEAST_NOISE = 1e-4;

/* Times the median size of a change, which normal sizes never reach. */
static const double TOWERING = 10;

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

/* Lists the steps that the default fit has and this one has lost. Uses x as room. */
static fl_status find_lost_steps(fl_segmenter *fit_levels, const fl_series *series,
                                 fl_segment_options options, fl_change_fit *fit, double *x,
                                 fl_known_steps *steps)
{
    fl_segmentation levels;
    options.changes = FL_CHANGE_LEVEL, options.wants = FL_WANT_JUMPS;
    options.strictness = 1, options.min_jump = 0;
    if (!fl_may_change(&fit->problem, FL_CHANGE_LEVEL))
        options.min_length = 1;
    FL_TRY(fit_levels(fit->problem.ctx, series, &options, x, &levels));
    fl_status status = levels.jumps.count > 0 ? fl_list_steps(fit, &levels, x, steps) : FL_OK;
    fl_segmentation_free(fit->problem.ctx, &levels);
    return status;
}

/* Fits the data from nothing, and places the boundaries. */
static fl_status fit_data(const fl_segment_options *options, fl_view data, fl_change_fit *fit,
                          fl_description *about)
{
    fl_free(fit->scratch->ctx, fit->cuts.at);
    *fit = (fl_change_fit){fit->scratch, fit->readings, fit->counts,
                           data,         fit->steps,    .candidate.level = fit->candidate.level};
    FL_TRY(fl_choose_changes(options, fit, about));
    FL_TRY(fl_place_changes(&fit->problem, &fit->cuts, options->wants & FL_WANT_JUMPS));
    fit->prior = fl_change_prior(&fit->problem, &fit->cuts);
    return FL_OK;
}

/* Where no model fits, the likelihood spends a crowd of changes on what is left, such as a rough
 * curve. If some tower over them, the crowd is taken for noise, and the data are fitted again. */
static fl_status find_changes(const fl_segment_options *options, fl_view data, fl_change_fit *fit,
                              fl_description *about)
{
    data.floor = fmax(data.floor, fl_banded_variance(&data));
    FL_TRY(fit_data(options, data, fit, about));
    if (!fl_are_crowded(&fit->cuts) || fl_fit_is_white(fit))
        return FL_OK;
    double median, largest;
    FL_TRY(fl_measure_changes(&fit->problem, &fit->cuts, fit->candidate.level, &median, &largest));
    if (largest < TOWERING * median || median * median <= data.floor)
        return FL_OK;
    data.floor = median * median;
    return fit_data(options, data, fit, about);
}

static fl_status segment(fl_scratch *scratch, fl_segmenter *fit_levels, const fl_series *series,
                         const fl_segment_options *options, fl_change_fit *fit, double *x,
                         fl_segmentation *result)
{
    fl_readings readings;
    bool counts;
    FL_TRY(read_series(scratch, series, options, &readings, &counts));
    *fit = (fl_change_fit){scratch, &readings, counts, .candidate.level = x};
    FL_TRY(find_changes(options, readings.view, fit, &result->model));

    /* A broken line takes a step as two bends. But if only the noise may change, a step would pass
     * for a burst of it, so steps join the baseline. Counts without theirs would not be counts. */
    bool stepped = options->changes & FL_CHANGE_LEVEL;
    bool stepped_baseline = options->changes == FL_CHANGE_NOISE &&
                            options->model.baseline != FL_BASELINE_FLAT && !counts;
    fl_known_steps steps = {0};
    if ((stepped || stepped_baseline) && fl_may_hide_steps(fit))
        FL_TRY(find_lost_steps(fit_levels, series, *options, fit, x, &steps));
    if (steps.count > 0) {
        fit->steps = steps.sum;
        fl_segment_options rest = *options;
        /* A drift across the steps would make their sizes unsure again. */
        if (steps.flat && rest.model.baseline == FL_BASELINE_AUTO)
            rest.model.baseline = FL_BASELINE_FLAT;
        FL_TRY(find_changes(&rest, steps.rest, fit, &result->model));
        if (stepped)
            FL_TRY(fl_restore_steps(&steps, fit));
    }
    FL_TRY(fl_thin_changes(&fit->problem, options->strictness, options->min_jump / readings.unit, x,
                           &fit->cuts));
    result->sigma = readings.sigma;
    return fl_tabulate_changes(series, options, fit, x, result);
}

fl_status fl_segment_changes(const fl_context *ctx, fl_segmenter *fit_levels,
                             const fl_series *series, const fl_segment_options *options, double *x,
                             fl_segmentation *result)
{
    FL_SCRATCH(scratch, ctx);
    fl_change_fit fit = {0};
    *result = (fl_segmentation){.penalty = NAN, .outlier_threshold = NAN, .objective = NAN};
    fl_status status = segment(&scratch, fit_levels, series, options, &fit, x, result);
    fl_free(ctx, fit.cuts.at);
    return status;
}
