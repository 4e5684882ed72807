#include "core/segment/report/report.h"

#include <string.h>

#include "core/segment/report/revise.h"
#include "core/signal/levels.h"

/* In the user's unit, for each sample, with mean 0 in each group. The levels take up the rest. */
static void write_baseline(const fl_series *series, const fl_readings *readings,
                           const fl_account *account, double *baseline)
{
    const fl_series *once = &readings->view.series;
    for (size_t r = 0; r < once->n; r++) {
        double value =
            fl_readings_change(readings, account->level[r], fl_account_baseline(account, r));
        for (size_t i = fl_first_sample(readings, r); i < fl_first_sample(readings, r + 1); i++)
            baseline[i] = value;
    }
    fl_series values = fl_series_of(series->n, baseline, NULL);
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), end = fl_group_start(series, g + 1);
        double mean = fl_series_mean(&values, first, end);
        for (size_t i = first; i < end; i++)
            baseline[i] -= mean;
    }
}

/* A segment's level in the user's unit. It starts from the mean of the samples themselves, which no
 * offset or sentinel blurs, and adds what the model knows beyond that mean. x is scratch. */
static double level_of(const fl_series *series, const fl_readings *readings, const fl_draft *draft,
                       const double *baseline, const fl_cursor *at, double *x)
{
    const fl_account *account = draft->account;
    const fl_series *once = &readings->view.series;
    double beyond = 0, weight = 0;
    size_t start = fl_first_sample(readings, at->start), end = fl_first_sample(readings, at->end);
    for (size_t r = at->start; r < at->end; r++) {
        double w = account->outlier[r] ? 0 : fl_series_weight(once, r);
        beyond += w * (account->level[r] + fl_account_baseline(account, r) - once->y[r]);
        weight += w;
        for (size_t i = fl_first_sample(readings, r); i < fl_first_sample(readings, r + 1); i++)
            x[i] = i == fl_first_sample(readings, r) ? w : 0;
    }
    fl_series inliers = fl_series_of(series->n, series->y, x),
              under = fl_series_of(series->n, baseline, x);
    double level =
        fl_series_mean(&inliers, start, end) - (baseline ? fl_series_mean(&under, start, end) : 0);
    if (account->model.recurring || fl_model_response(&account->model).order > 0)
        level += fl_readings_change(readings, account->level[at->start], beyond / weight);
    return level;
}

static double std_error_of(const fl_readings *readings, const fl_draft *draft,
                           const fl_traits *traits, const fl_cursor *at)
{
    const fl_account *account = draft->account;
    double weight = 0, variance = 0, scale = 0, length = (double)(at->end - at->start);
    uint8_t state = account->state[at->start];
    bool in_state = account->model.recurring && state < FL_MOST_STATES;
    double white = in_state ? account->model.states.variance[state] : traits->white;
    for (size_t r = at->start; r < at->end; r++) {
        double w = account->outlier[r] ? 0 : fl_series_weight(&draft->data->series, r);
        weight += w;
        variance += w * (white * fl_account_scale(account, r) + w * draft->data->floor);
        scale += fl_account_scale(account, r) / length;
    }
    /* A state's level is the mean of all its dwells. */
    double dwells =
        in_state
            ? fmax(account->model.states.share[state] * (double)draft->data->series.n / length, 1)
            : 1;
    variance = variance / (weight * weight * dwells) +
               scale * traits->wave * fmin((1 + traits->rho) / ((1 - traits->rho) * length), 1);
    return fabs(fl_readings_change(readings, account->level[at->start], sqrt(variance)));
}

/* Samples on an edge take no part in either level, but are no outliers. */
static void spare_edges(fl_draft *draft)
{
    fl_account *account = draft->account;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        if (at.start == at.first)
            continue;
        double from = account->level[at.start - 1], to = account->level[at.start];
        double slack = 3 * sqrt(fl_draft_variance(draft, at.start));
        double low = fmin(from, to) - slack, high = fmax(from, to) + slack;
        size_t start = at.start, end = at.start;
        while (start > at.first && account->outlier[start - 1])
            start--;
        while (end < at.end && account->outlier[end])
            end++;
        for (size_t i = start; i < end; i++)
            account->outlier[i] = draft->y[i] <= low || draft->y[i] >= high;
    }
}

static void mark_dropouts(const fl_readings *readings, fl_account *account)
{
    for (size_t r = 0; readings->dropped && r < readings->view.series.n; r++)
        account->outlier[r] |= readings->dropped[r];
}

static fl_status tabulate(const fl_context *ctx, const fl_series *series,
                          const fl_readings *readings, fl_draft *draft, const fl_traits *traits,
                          double *x, fl_segmentation *result)
{
    const fl_account *account = draft->account;
    size_t n = readings->view.series.n, k = 0;
    mark_dropouts(readings, draft->account);
    for (size_t r = 0; r < n; r++) {
        result->n_segments += account->last[r];
        result->n_outliers += account->outlier[r]
                                  ? fl_first_sample(readings, r + 1) - fl_first_sample(readings, r)
                                  : 0;
    }
    FL_TRY(fl_segmentation_reserve(ctx, result));
    if (account->model.parts & (FL_DRIFTS | FL_CYCLE)) {
        if (!(result->baseline = fl_alloc(ctx, series->n, sizeof *result->baseline)))
            return FL_ENOMEM;
        write_baseline(series, readings, account, result->baseline);
    }
    double of_state[FL_MOST_STATES] = {0};
    size_t group_of_state[FL_MOST_STATES] = {0};
    for (fl_cursor at = {0}; fl_next_segment(draft, &at); k++) {
        /* Delaying the jumps may have left a short segment nothing but outliers. */
        if (!memchr(account->outlier + at.start, false, at.end - at.start))
            memset(account->outlier + at.start, false, at.end - at.start);
        double level = level_of(series, readings, draft, result->baseline, &at, x);
        uint8_t state = account->state[at.start];
        /* Rounding must not give the dwells of one state different levels. */
        if (account->model.recurring && state < FL_MOST_STATES) {
            if (group_of_state[state] != (result->baseline ? at.limit : 1))
                of_state[state] = level, group_of_state[state] = result->baseline ? at.limit : 1;
            level = of_state[state];
        }
        if (!isfinite(level))
            return FL_ERANGE;
        result->ends[k] = (uint32_t)fl_first_sample(readings, at.end);
        result->std_errors[k] = std_error_of(readings, draft, traits, &at);
        for (size_t i = fl_first_sample(readings, at.start); i < result->ends[k]; i++)
            x[i] = level;
    }
    spare_edges(draft);
    mark_dropouts(readings, draft->account);
    result->n_outliers = 0;
    for (size_t r = 0; r < n; r++)
        for (size_t i = fl_first_sample(readings, r);
             account->outlier[r] && i < fl_first_sample(readings, r + 1); i++)
            result->outliers[result->n_outliers++] = (uint32_t)i;
    return FL_OK;
}

static fl_description describe(const fl_readings *readings, const fl_choice *choice,
                               const fl_traits *traits, fl_model_name fixed)
{
    const fl_model *model = &choice->account.model;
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

fl_status fl_report(const fl_context *ctx, const fl_series *series, const fl_readings *readings,
                    fl_choice *choice, bool misfit, const fl_segment_options *options, double *x,
                    fl_segmentation *result)
{
    FL_SCRATCH(scratch, ctx);
    fl_traits traits = fl_traits_of(&choice->account.model, readings->view.floor);
    *result = (fl_segmentation){
        .sigma = readings->sigma, .penalty = NAN, .outlier_threshold = NAN, .objective = NAN};
    fl_draft draft = {.data = &readings->view, .account = &choice->account};
    fl_rules rules = {misfit, options->model.baseline != FL_BASELINE_FLAT, options->min_length,
                      readings->first_sample};
    FL_TRY(fl_revise(&scratch, &traits, &rules, &draft));
    result->model = describe(readings, choice, &traits, options->model);
    return tabulate(ctx, series, readings, &draft, &traits, x, result);
}
