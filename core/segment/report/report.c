#include "core/segment/report/report.h"

#include "core/segment/exact/tuning.h"
#include "core/segment/report/assess.h"
#include "core/segment/report/kinetics.h"
#include "core/segment/report/revise.h"
#include "core/segment/report/strictness.h"
#include "core/segment/report/table.h"
#include "core/segment/search/states.h"
#include "core/signal/noise.h"

static fl_description describe(const fl_readings *readings, const fl_choice *choice,
                               const fl_traits *traits, fl_model_name fixed)
{
    const fl_model *model = &choice->candidate.model;
    double repeats = (double)readings->repeats;
    fl_description about = {
        .name = fl_name_of(model),
        .correlation = model->parts & FL_CORRELATIONS ? traits->correlation : NAN,
        .period = fl_has(model, FL_CYCLE) ? model->cycles[0].period * readings->spacing : NAN,
        .rise_time = traits->rise_time > 0 ? traits->rise_time * repeats : NAN,
        .repeats = repeats > 1 ? repeats : NAN,
        .runner_up = choice->runner_up,
        .margin = isfinite(choice->margin) ? choice->margin : NAN};
    fl_model_name *names[] = {&about.name, &about.runner_up};
    for (size_t k = 0; k < 2 && readings->counts; k++)
        if (names[k]->noise == FL_NOISE_INDEPENDENT)
            names[k]->noise = FL_NOISE_COUNTS;
    /* A part that was given holds even if it came to nothing, as with two states in a constant. */
    about.name.noise = fixed.noise != FL_NOISE_AUTO ? fixed.noise : about.name.noise;
    about.name.states = fixed.states != FL_STATES_AUTO ? fixed.states : about.name.states;
    return about;
}

/* A draft with all that its report is made from. */
typedef struct {
    const fl_segment_options *options;
    const fl_readings *readings;
    fl_traits traits;
    fl_draft draft;
    fl_scanner scanner;
} report;

/* Averages each jump's probability with that under a model that nearly won. A staircase that was
 * fitted to a trend is sure of its jumps only if the baseline is known to be flat. */
static fl_status allow_for(const fl_context *ctx, const fl_alternative *alternative,
                           const report *r, const fl_jumps *jumps)
{
    FL_SCRATCH(scratch, ctx);
    fl_candidate candidate = *r->draft.candidate;
    candidate.model.parts =
        (candidate.model.parts & FL_VIEW_PARTS) | (alternative->parts & ~(unsigned)FL_VIEW_PARTS);
    candidate.model.levels = alternative->levels;
    fl_draft draft = r->draft;
    draft.candidate = &candidate;
    fl_scanner scanner;
    FL_TRY(fl_scanner_init(&scratch, &draft, &r->traits, &scanner));
    fl_jumps other;
    FL_TRY(fl_jumps_reserve(ctx, jumps->count, 1, &other));
    fl_status status = fl_assess_jumps(&scanner, &draft, &other);
    double share = 1 / (1 + exp(-alternative->evidence));
    for (size_t k = 0; status == FL_OK && k < jumps->count; k++)
        jumps->probability[k] += share * (other.probability[k] - jumps->probability[k]);
    fl_free(ctx, other.size);
    return status;
}

/* The jumps and the kinetics, as far as they are wanted, in readings and their unit. */
static fl_status assess(const fl_context *ctx, const report *r, fl_segmentation *result)
{
    FL_SCRATCH(scratch, ctx);
    const fl_model *model = &r->draft.candidate->model;
    const fl_series *once = &r->readings->view.series;
    unsigned wants = r->options->wants;
    if (wants & FL_WANT_JUMPS)
        FL_TRY(fl_jumps_reserve(ctx, fl_count_segments(&r->draft) - once->n_groups, 1,
                                &result->jumps));
    if (result->jumps.count > 0)
        FL_TRY(fl_assess_jumps(&r->scanner, &r->draft, &result->jumps));
    if (!model->recurring || !(wants & (FL_WANT_JUMPS | FL_WANT_KINETICS)))
        return FL_OK;
    fl_expectation sums;
    float(*chances)[FL_LANES] = fl_scratch_take(&scratch, once->n, sizeof *chances);
    if (!chances)
        return FL_ENOMEM;
    FL_TRY(fl_states_expect(ctx, &r->scanner.view, &model->states, &sums,
                            &(fl_posterior){.chances = chances}));
    if (result->jumps.count > 0)
        FL_TRY(fl_assess_switches(ctx, &r->draft, chances, &result->jumps));
    if (!(wants & FL_WANT_KINETICS))
        return FL_OK;
    if (!(result->kinetics = fl_alloc_zeroed(ctx, 1, sizeof *result->kinetics)))
        return FL_ENOMEM;
    fl_kinetics_of(&model->states, &sums, r->readings, r->options->positions, result->kinetics);
    return FL_OK;
}

/* Takes the assessed jumps to where the table has them, and to samples and the user's unit. */
static void restate_jumps(const report *r, const double *x, fl_segmentation *result)
{
    const fl_jumps *jumps = &result->jumps;
    const double *level = r->draft.candidate->level;
    size_t k = 0, segment = 0, before = 0;
    for (fl_cursor at = {0}; k < jumps->count && fl_next_segment(&r->draft, &at);
         before = at.start, segment++) {
        if (at.start == at.first)
            continue;
        size_t delay = at.start - jumps->index[k], high = jumps->high[k] + delay;
        /* Where on its rise a filtered step is counted is itself unsure. */
        size_t low = jumps->low[k] + delay - (delay > 0),
               index = fl_first_sample(r->readings, at.start);
        high += delay > 0;
        jumps->index[k] = (uint32_t)index;
        jumps->low[k] = (uint32_t)fl_first_sample(r->readings, low);
        jumps->high[k] =
            (uint32_t)fl_first_sample(r->readings, high < at.limit ? high : at.limit - 1);
        jumps->size[k] = x[index] - x[index - 1];

        /* The unit of counts varies with the level, and the shorter side makes more of the error.
         */
        double share = (double)(at.end - at.start) / (double)(at.end - before),
               error = jumps->std_error[k];
        error = hypot(
            fl_readings_change(r->readings, level[before] - error / 2, error) * sqrt(share),
            fl_readings_change(r->readings, level[at.start] - error / 2, error) * sqrt(1 - share));
        jumps->std_error[k++] =
            isfinite(error) ? error
                            : hypot(result->std_errors[segment - 1], result->std_errors[segment]);
    }
}

/* Without a baseline, a state's value is that of its dwells. With one, each group's dwells also
 * hold its baseline's mean, and the states take the average of those. */
static void value_states(const report *r, const double *x, fl_segmentation *result)
{
    const fl_candidate *candidate = r->draft.candidate;
    const fl_markov *markov = &candidate->model.states;
    double *value = result->kinetics->value, shift = 0, total = 0;
    for (size_t k = 0; k < markov->count; k++)
        value[fl_state_rank(markov, k)] = fl_readings_value(r->readings, markov->mean[k]);
    size_t k = 0;
    for (fl_cursor at = {0}; fl_next_segment(&r->draft, &at); k++) {
        if (candidate->state[at.start] == FL_MOST_STATES)
            continue;
        double level = x[result->ends[k] - 1], length = (double)(at.end - at.start);
        if (result->baseline)
            shift += (level - value[result->states[k]] - shift) * (length / (total += length));
        else
            value[result->states[k]] = level;
    }
    for (k = 0; k < result->kinetics->count; k++)
        value[k] += shift;
}

fl_status fl_report(const fl_context *ctx, const fl_series *series, const fl_readings *readings,
                    fl_choice *choice, bool misfit, const fl_segment_options *options, double *x,
                    fl_segmentation *result)
{
    FL_SCRATCH(scratch, ctx);
    report r = {options, readings, fl_traits_of(&choice->candidate.model, readings->view.floor),
                .draft = {.data = &readings->view, .candidate = &choice->candidate}};
    *result = (fl_segmentation){
        .sigma = readings->sigma, .penalty = NAN, .outlier_threshold = NAN, .objective = NAN};
    fl_rules rules = {misfit, options->model.baseline != FL_BASELINE_FLAT, options->min_length,
                      readings->first_sample};
    FL_TRY(fl_revise(&scratch, &r.traits, &rules, &r.draft));
    fl_draft_measure_waves(&r.draft);
    if (fl_asks_to_adjust(options) || options->wants & (FL_WANT_JUMPS | FL_WANT_KINETICS))
        FL_TRY(fl_scanner_init(&scratch, &r.draft, &r.traits, &r.scanner));
    bool changed = false;
    if (fl_asks_to_adjust(options))
        FL_TRY(fl_adjust_jumps(&scratch, &r.scanner, readings, options, NAN, &r.draft, &changed));
    FL_TRY(assess(ctx, &r, result));
    if (choice->alternative.parts && result->jumps.count > 0)
        FL_TRY(allow_for(ctx, &choice->alternative, &r, &result->jumps));
    if (r.traits.delay > 0)
        fl_delay_jumps(&r.draft, r.traits.delay, &rules);
    result->model = describe(readings, choice, &r.traits, options->model);
    FL_TRY(fl_tabulate(ctx, series, readings, &r.draft, &r.traits, x, result));
    restate_jumps(&r, x, result);
    if (result->kinetics)
        value_states(&r, x, result);
    return FL_OK;
}

fl_status fl_report_plain(const fl_context *ctx, const fl_series *series,
                          const fl_segment_options *options, double *x, fl_segmentation *result)
{
    if (!fl_asks_to_adjust(options) &&
        (!(options->wants & FL_WANT_JUMPS) || result->n_segments == series->n_groups))
        return FL_OK;
    FL_SCRATCH(scratch, ctx);
    fl_readings readings;
    fl_candidate candidate;
    double sigma = result->long_run_sigma;
    FL_TRY(fl_readings_of_samples(&scratch, series, sigma, NULL, &readings));
    FL_TRY(fl_candidate_init(&scratch, series->n, 0, &candidate));
    for (size_t k = 0; k < result->n_segments; k++)
        candidate.last[result->ends[k] - 1] = true;
    for (size_t k = 0; k < result->n_outliers; k++)
        candidate.outlier[result->outliers[k]] = true;
    report r = {options,
                &readings,
                {.white = sigma > 0},
                .draft = {&readings.view, &candidate, (double *)readings.view.series.y,
                          .noise = sigma > 0}};
    fl_settle_levels(&r.draft);
    FL_TRY(fl_scanner_init(&scratch, &r.draft, &r.traits, &r.scanner));
    bool changed = false;
    double price = isnan(options->penalty)
                       ? fl_plain_penalty(series->n) / 2
                       : options->penalty / pow(fl_noise_unit(series, sigma), 2) / 2;
    if (fl_asks_to_adjust(options))
        FL_TRY(
            fl_adjust_jumps(&scratch, &r.scanner, &readings, options, price, &r.draft, &changed));
    if (changed) {
        fl_segmentation adjusted = {.model = result->model,
                                    .sigma = result->sigma,
                                    .penalty = NAN,
                                    .outlier_threshold = NAN,
                                    .objective = NAN};
        fl_segmentation_free(ctx, result);
        *result = adjusted;
    }
    FL_TRY(assess(ctx, &r, result));
    if (changed)
        FL_TRY(fl_tabulate(ctx, series, &readings, &r.draft, &r.traits, x, result));
    restate_jumps(&r, x, result);
    return FL_OK;
}
