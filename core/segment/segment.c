#include "core/segment/segment.h"

#include "core/segment/changes/changes.h"
#include "core/segment/choice/adequacy.h"
#include "core/segment/choice/long.h"
#include "core/segment/choice/recurrence.h"
#include "core/segment/choice/tracking.h"
#include "core/segment/model/parts.h"
#include "core/segment/plain.h"
#include "core/segment/readings/readings.h"
#include "core/segment/report/report.h"
#include "core/segment/report/sigmas.h"
#include "core/signal/noise.h"

bool fl_segment_accepts(const fl_series *series, const fl_segment_options *options)
{
    const fl_model_name *model = &options->model;
    if (options->penalty < 0 || isinf(options->penalty) || options->sigma < 0 ||
        isinf(options->sigma) || options->outlier_threshold <= 0 || options->min_length == 0 ||
        !(options->period >= 0) || isinf(options->period) || model->states < FL_STATES_FREE ||
        model->states > FL_STATES_LIMIT)
        return false;
    if (!(options->strictness > 0) || isinf(options->strictness) || !(options->min_jump >= 0) ||
        (options->n_segments > 0 && fl_asks_to_adjust(options)))
        return false;
    if (options->changes == 0 ||
        (options->changes != FL_CHANGE_LEVEL && (fl_selects_plain(options) || model->states > 0)))
        return false;
    if ((fl_selects_plain(options) && !fl_allows_plain(options)) ||
        (options->period > 0 && model->baseline != FL_BASELINE_AUTO &&
         model->baseline != FL_BASELINE_CYCLE))
        return false;
    for (size_t g = 0; g < series->n_groups; g++)
        if (options->n_segments > 1 &&
            options->n_segments > fl_group(series, g).n / options->min_length)
            return false;
    for (size_t i = 0; model->noise == FL_NOISE_COUNTS && i < series->n; i++)
        if (series->y[i] < 0)
            return false;
    return options->n_segments == 0 || isnan(options->penalty);
}

static size_t shortest_segment(const fl_segmentation *fit)
{
    size_t shortest = SIZE_MAX;
    for (size_t k = 0; k < fit->n_segments; k++) {
        size_t length = fit->ends[k] - (k > 0 ? fit->ends[k - 1] : 0);
        shortest = length < shortest ? length : shortest;
    }
    return shortest;
}

/* Makes the plain fit, and says whether it leaves nothing for another model to explain. */
static fl_status try_plain(const fl_context *ctx, const fl_series *series, double sigma,
                           size_t min_length, double *x, fl_segmentation *result, bool *suffices)
{
    fl_segment_options untuned = fl_segment_defaults();
    FL_TRY(fl_segment_plain(ctx, series, &untuned, sigma, x, result));
    *suffices = fl_plain_suffices(series, x, result);
    if (!*suffices || shortest_segment(result) >= min_length)
        return FL_OK;
    fl_segmentation_free(ctx, result);
    untuned.min_length = min_length;
    fl_status status = fl_segment_plain(ctx, series, &untuned, sigma, x, result);
    *suffices = status == FL_OK;
    return status == FL_ETOOSLOW ? FL_OK : status;
}

/* The exact solver is slow on signals that it does not suit, so a long one is tried in part first.
 */
static fl_status try_plain_briefly(const fl_context *ctx, const fl_series *series, double sigma,
                                   size_t min_length, double *x, fl_segmentation *result,
                                   bool *suffices)
{
    FL_SCRATCH(scratch, ctx);
    fl_view excerpt;
    FL_TRY(fl_excerpt(&scratch, &(fl_view){.series = *series}, FL_NOWHERE, &excerpt));
    if (excerpt.series.n == series->n)
        return try_plain(ctx, series, sigma, min_length, x, result, suffices);
    FL_TRY(try_plain(ctx, &excerpt.series, sigma, 1, x, result, suffices));
    if (!*suffices)
        return FL_OK;
    fl_segmentation_free(ctx, result);
    return try_plain(ctx, series, sigma, min_length, x, result, suffices);
}

/* Segments the means of blocks, for the baseline beneath them. Leaves *slow NULL if that is flat.
 */
static fl_status find_slow_baseline(fl_scratch *scratch, const fl_view *whole,
                                    const fl_candidate *candidate, double period, double *room,
                                    fl_description *model, const double **slow)
{
    fl_view blocks;
    bool made;
    FL_TRY(fl_block_means(scratch, whole, candidate, &blocks, &made));
    if (!made)
        return FL_OK;
    fl_segment_options options = fl_segment_defaults();
    options.model.states = FL_STATES_FREE;
    options.period = period;
    options.positions = blocks.time;
    fl_segmentation fit;
    FL_TRY(fl_segment(scratch->ctx, &blocks.series, &options, room, &fit));
    if (fit.baseline) {
        fl_spread_blocks(whole, &blocks, fit.baseline, room);
        *slow = room;
        *model = fit.model;
    }
    fl_segmentation_free(scratch->ctx, &fit);
    return FL_OK;
}

/* With a *focus of FL_NOWHERE, a long signal may have a stretch that its model does not fit. Then
 * this sets the focus on it and reports nothing, so that the model can be chosen again with it in
 * view. */
static fl_status fit_chosen_model(fl_scratch *scratch, const fl_series *series,
                                  const fl_segment_options *options, fl_readings readings,
                                  size_t *focus, double *x, fl_segmentation *result,
                                  fl_explanation *explanation)
{
    const fl_context *ctx = scratch->ctx;
    fl_view *whole = &readings.view, excerpt;
    FL_TRY(fl_excerpt(scratch, whole, *focus, &excerpt));
    bool is_long = excerpt.series.n < whole->series.n;
    fl_model_name fixed = options->model;
    double period = options->period / readings.spacing;
    /* A stretch shows too little of a slow cycle to fit it, and takes it for drift meanwhile. */
    bool slow_period = is_long && period > FL_STRETCH / 4.0;
    if (period > 0)
        fixed.baseline = slow_period ? FL_BASELINE_AUTO : FL_BASELINE_CYCLE;

    fl_choice choice;
    FL_TRY(fl_choose(scratch, &excerpt, fixed, slow_period ? 0 : period, &choice));
    for (fl_part_id part = 0; slow_period && part < FL_PARTS; part++)
        if (fl_has(&choice.candidate.model, FL_WITH(part) & FL_DRIFTS))
            fl_model_toggle(&choice.candidate.model, part);
    bool misfit = choice.floor > whole->floor;
    whole->floor = choice.floor;
    fl_description coarse = fl_plain_description();
    if (is_long) {
        const double *slow = NULL;
        choice.alternative.parts = 0; /* a tie on the excerpt is none on the whole */
        fl_candidate *candidate = &choice.candidate;
        bool seeks_slow = slow_period || (fixed.baseline != FL_BASELINE_FLAT &&
                                          fl_may_drift_slowly(whole, &excerpt, candidate));
        FL_TRY(fl_extend(scratch, whole, &excerpt, candidate));
        if (seeks_slow)
            FL_TRY(find_slow_baseline(scratch, whole, candidate, slow_period ? period : 0, x,
                                      &coarse, &slow));
        FL_TRY(fl_decode_whole(scratch->ctx, whole, slow, candidate));
        if (*focus == FL_NOWHERE && (*focus = fl_worst_stretch(whole, candidate)) != FL_NOWHERE)
            return FL_OK;
    }
    FL_TRY(fl_report(ctx, series, &readings, &choice, misfit, options, x, result));
    if (coarse.name.baseline == FL_BASELINE_CYCLE && (slow_period || isnan(result->model.period))) {
        result->model.name.baseline = FL_BASELINE_CYCLE;
        result->model.period = coarse.period * readings.spacing;
    }
    *explanation = (fl_explanation){readings, choice.candidate};
    return FL_OK;
}

static fl_status choose_and_fit(fl_scratch *scratch, const fl_series *series,
                                const fl_segment_options *options, double sigma, fl_repeats repeats,
                                double *x, fl_segmentation *result, fl_explanation *explanation)
{
    for (size_t focus = FL_NOWHERE; result->n_segments == 0;) {
        fl_readings readings;
        fl_scratch_free(scratch);
        FL_TRY(fl_readings_init(scratch, series, options, sigma, repeats, &readings));
        FL_TRY(
            fit_chosen_model(scratch, series, options, readings, &focus, x, result, explanation));
    }
    return FL_OK;
}

fl_status fl_segment_explain(fl_scratch *memory, const fl_series *series,
                             const fl_segment_options *options, double *x, fl_segmentation *result,
                             fl_explanation *explanation)
{
    double sigma;
    fl_repeats repeats = {1, true};
    FL_TRY(fl_noise_sigma(memory->ctx, series, &sigma));
    if (options->model.noise != FL_NOISE_INDEPENDENT)
        FL_TRY(fl_find_repeats(memory->ctx, series, &repeats));
    return choose_and_fit(memory, series, options, sigma, repeats, x, result, explanation);
}

/* Replaces a plain fit with that of the states that its levels are. */
static fl_status fit_known_states(const fl_context *ctx, const fl_series *series,
                                  const fl_segment_options *options, const fl_markov *states,
                                  double *x, fl_segmentation *result)
{
    FL_SCRATCH(scratch, ctx);
    fl_readings readings;
    fl_choice choice = {.margin = NAN};
    FL_TRY(fl_readings_of_samples(&scratch, series, result->sigma, options->positions, &readings));
    fl_segmentation_free(ctx, result);
    FL_TRY(fl_candidate_init(&scratch, series->n, 0, &choice.candidate));
    fl_model *model = &choice.candidate.model;
    *model = (fl_model){.recurring = true, .states = *states};
    for (size_t k = 0; k < states->count; k++)
        model->states.mean[k] = fl_reading_of(&readings, states->mean[k]);
    FL_TRY(fl_candidate_decode(ctx, &readings.view, &choice.candidate));
    return fl_report(ctx, series, &readings, &choice, false, options, x, result);
}

static fl_status segment(const fl_context *ctx, const fl_series *series,
                         const fl_segment_options *options, double *x, fl_segmentation *result)
{
    if (options->changes != FL_CHANGE_LEVEL)
        return fl_segment_changes(ctx, fl_segment, series, options, x, result);
    double sigma = options->sigma;
    if (isnan(sigma))
        FL_TRY(fl_noise_sigma(ctx, series, &sigma));
    if (fl_selects_plain(options)) {
        FL_TRY(fl_segment_plain(ctx, series, options, sigma, x, result));
        return fl_report_plain(ctx, series, options, x, result);
    }

    FL_SCRATCH(scratch, ctx);
    fl_repeats repeats = {1, true};
    if (options->model.noise != FL_NOISE_INDEPENDENT)
        FL_TRY(fl_find_repeats(ctx, series, &repeats));
    bool suffices = false;
    if (repeats.count == 1 && fl_allows_plain(options))
        FL_TRY(try_plain_briefly(ctx, series, sigma, options->min_length, x, result, &suffices));
    bool on_baseline = false;
    if (suffices && options->model.states == FL_STATES_AUTO &&
        options->model.baseline == FL_BASELINE_AUTO)
        FL_TRY(fl_track_plain(ctx, series, x, result, &on_baseline));
    suffices &= !on_baseline;
    fl_markov states;
    if (suffices && options->model.states == FL_STATES_AUTO &&
        fl_levels_recur(series, x, result, &states))
        return fit_known_states(ctx, series, options, &states, x, result);
    if (suffices)
        return fl_report_plain(ctx, series, options, x, result);
    fl_segmentation_free(ctx, result);
    fl_explanation unused;
    return choose_and_fit(&scratch, series, options, sigma, repeats, x, result, &unused);
}

fl_status fl_segment(const fl_context *ctx, const fl_series *series,
                     const fl_segment_options *options, double *x, fl_segmentation *result)
{
    fl_segmentation fit = {0};
    fl_status status =
        fl_segment_accepts(series, options) ? segment(ctx, series, options, x, &fit) : FL_EINVAL;
    if (status == FL_OK && options->wants & FL_WANT_SIGMAS && !fit.sigmas)
        status = fl_measure_sigmas(ctx, series, x, &fit);
    if (status != FL_OK || !result)
        fl_segmentation_free(ctx, &fit);
    if (result)
        *result = fit;
    return status;
}
