#include "core/segment/report/report.h"

#include <string.h>

#include "core/segment/model/parts.h"
#include "core/segment/report/describe.h"
#include "core/segment/report/draft.h"
#include "core/signal/levels.h"

/* Up to this correlation, noise counts as independent for placing a jump. Past it, the search's own
 * place is better. */
static const double NEARLY_WHITE = 0.3;

static fl_status start_draft(fl_scratch *scratch, const fl_traits *traits, fl_draft *draft)
{
    const fl_series *series = &draft->data->series;
    const fl_account *account = draft->account;
    draft->y = fl_scratch_take(scratch, series->n, sizeof *draft->y);
    if (!draft->y)
        return FL_ENOMEM;
    for (size_t i = 0; i < series->n; i++)
        draft->y[i] = series->y[i] - fl_account_baseline(account, i);
    draft->noise = traits->white + traits->wave;
    fl_filter response = fl_model_response(&account->model);
    if (response.order > 0)
        fl_filter_invert(&response, draft->data, draft->y);
    if (fl_has(&account->model, FL_LAG))
        draft->noise = (traits->white * (1 + traits->rho * traits->rho) +
                        traits->wave * (1 - traits->rho * traits->rho)) /
                       pow(1 - traits->rho, 2);
    return FL_OK;
}

/* The search puts a filtered step where it starts. It belongs where it is steepest. */
static void delay_jumps(fl_draft *draft, size_t delay)
{
    const fl_series *series = &draft->data->series;
    fl_account *account = draft->account;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), end = fl_group_start(series, g + 1);
        for (size_t i = end; i-- > first;) {
            size_t from = i >= first + delay ? i - delay : first;
            account->last[i] = i + 1 == end || (i >= first + delay && account->last[from]);
            account->level[i] = account->level[from];
            account->state[i] = account->state[from];
            account->outlier[i] = account->outlier[from];
            draft->y[i] = draft->y[from];
        }
    }
}

static void enforce_length(fl_draft *draft, const fl_readings *readings, size_t min_length)
{
    size_t start = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        for (start = at.start;
             at.start == start && at.end - at.start < at.limit - at.first &&
             fl_first_sample(readings, at.end) - fl_first_sample(readings, at.start) <
                 min_length;) {
            size_t end = at.end;
            fl_draft_merge(draft, &at, false);
            if (at.end == end)
                break;
        }
}

/* A segment in a state has the state's level. Any other has the mean of its inliers. */
static void settle_levels(fl_draft *draft)
{
    fl_account *account = draft->account;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        fl_draft_level(draft, at.start, at.end);
        uint8_t state = account->state[at.start];
        for (size_t i = at.start; account->model.recurring && state < FL_MOST_STATES && i < at.end;
             i++)
            account->level[i] = account->model.states.mean[state];
    }
}

static fl_status revise(const fl_context *ctx, fl_draft *draft, bool misfit,
                        const fl_traits *traits, const fl_readings *readings,
                        const fl_segment_options *options)
{
    const fl_model *model = &draft->account->model;
    bool sharp = traits->rise_time == 0;
    if (traits->delay > 0)
        delay_jumps(draft, traits->delay);
    if (model->recurring)
        settle_levels(draft);
    fl_draft_sort_events(draft);
    if (!model->recurring && !sharp)
        fl_draft_join_clusters(draft, traits->rise_time);
    if (!model->recurring)
        fl_draft_join_edges(draft);
    if (!model->recurring && sharp && traits->correlation < NEARLY_WHITE)
        fl_draft_centre_jumps(draft);
    if (!model->recurring)
        FL_TRY(fl_draft_compare_jumps(ctx, draft, misfit,
                                      options->model.baseline != FL_BASELINE_FLAT));
    if (!model->recurring && fl_has(model, FL_WALK | FL_SLOPE))
        fl_draft_lift_edges(draft);
    if (options->min_length > 1)
        enforce_length(draft, readings, options->min_length);
    settle_levels(draft);
    return FL_OK;
}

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
        for (size_t i = at.start;
             i < at.end && account->outlier[i] && draft->y[i] > low && draft->y[i] < high; i++)
            account->outlier[i] = false;
        for (size_t i = at.start;
             i-- > at.first && account->outlier[i] && draft->y[i] > low && draft->y[i] < high;)
            account->outlier[i] = false;
    }
}

static fl_status tabulate(const fl_context *ctx, const fl_series *series,
                          const fl_readings *readings, fl_draft *draft, const fl_traits *traits,
                          double *x, fl_segmentation *result)
{
    const fl_account *account = draft->account;
    size_t n = readings->view.series.n, k = 0;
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
    result->n_outliers = 0;
    for (size_t r = 0; r < n; r++)
        for (size_t i = fl_first_sample(readings, r);
             account->outlier[r] && i < fl_first_sample(readings, r + 1); i++)
            result->outliers[result->n_outliers++] = (uint32_t)i;
    return FL_OK;
}

static fl_description describe(const fl_readings *readings, const fl_choice *choice,
                               const fl_traits *traits)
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
    FL_TRY(start_draft(&scratch, &traits, &draft));
    FL_TRY(revise(ctx, &draft, misfit, &traits, readings, options));
    result->model = describe(readings, choice, &traits);
    if (fl_should_stop(ctx))
        return FL_ESTOPPED;
    return tabulate(ctx, series, readings, &draft, &traits, x, result);
}
