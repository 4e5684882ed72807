#include "core/segment/report/table.h"

#include "core/segment/model/low_pass.h"
#include "core/segment/report/kinetics.h"
#include "core/signal/levels.h"

/* In the user's unit, for each sample, with mean 0 in each group. The levels take up the rest. */
static void write_baseline(const fl_series *series, const fl_readings *readings,
                           const fl_candidate *candidate, double *baseline)
{
    const fl_series *once = &readings->view.series;
    for (size_t r = 0; r < once->n; r++) {
        double value =
            fl_readings_change(readings, candidate->level[r], fl_candidate_baseline(candidate, r));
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

/* A segment's level in the user's unit. It starts from the mean of the samples themselves, which
 * keeps its digits under any offset or sentinel, and adds the difference of the fitted level from
 * that mean. x is scratch. */
static double level_of(const fl_series *series, const fl_readings *readings, const fl_draft *draft,
                       const double *baseline, const fl_cursor *at, double *x)
{
    const fl_candidate *candidate = draft->candidate;
    const fl_series *once = &readings->view.series;
    double beyond = 0, weight = 0;
    size_t start = fl_first_sample(readings, at->start), end = fl_first_sample(readings, at->end);
    for (size_t r = at->start; r < at->end; r++) {
        double w = candidate->outlier[r] ? 0 : fl_series_weight(once, r);
        beyond += w * (candidate->level[r] + fl_candidate_baseline(candidate, r) - once->y[r]);
        weight += w;
        for (size_t i = fl_first_sample(readings, r); i < fl_first_sample(readings, r + 1); i++)
            x[i] = i == fl_first_sample(readings, r) ? w : 0;
    }
    fl_series inliers = fl_series_of(series->n, series->y, x),
              under = fl_series_of(series->n, baseline, x);
    double level =
        fl_series_mean(&inliers, start, end) - (baseline ? fl_series_mean(&under, start, end) : 0);
    if (candidate->model.recurring || fl_model_response(&candidate->model).order > 0)
        level += fl_readings_change(readings, candidate->level[at->start], beyond / weight);
    return level;
}

static double std_error_of(const fl_readings *readings, const fl_draft *draft,
                           const fl_traits *traits, const fl_cursor *at)
{
    const fl_candidate *candidate = draft->candidate;
    double weight = 0, variance = 0, scale = 0, length = (double)(at->end - at->start);
    uint8_t state = candidate->state[at->start];
    bool in_state = candidate->model.recurring && state < FL_MOST_STATES;
    double white =
        in_state && traits->wave == 0 ? candidate->model.states.variance[state] : traits->white;
    for (size_t r = at->start; r < at->end; r++) {
        double w = candidate->outlier[r] ? 0 : fl_series_weight(&draft->data->series, r);
        weight += w;
        variance += w * (white * fl_candidate_scale(candidate, r) + w * draft->data->floor);
        scale += fl_candidate_scale(candidate, r) / length;
    }
    /* A state's level is the mean of all its dwells. */
    double dwells =
        in_state
            ? fmax(candidate->model.states.share[state] * (double)draft->data->series.n / length, 1)
            : 1;
    variance =
        variance / (weight * weight * dwells) + fl_draft_wave_error(draft, at->end - at->start) +
        scale * traits->wave * fmin((1 + traits->rho) / ((1 - traits->rho) * length * dwells), 1);
    return fabs(fl_readings_change(readings, candidate->level[at->start], sqrt(variance)));
}

/* Samples on an edge take no part in either level, but are no outliers. */
static void unmark_edges(fl_draft *draft)
{
    fl_candidate *candidate = draft->candidate;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        if (at.start == at.first)
            continue;
        double from = candidate->level[at.start - 1], to = candidate->level[at.start];
        double slack = 3 * sqrt(fl_draft_variance(draft, at.start));
        double low = fmin(from, to) - slack, high = fmax(from, to) + slack;
        size_t start = at.start, end = at.start;
        while (start > at.first && candidate->outlier[start - 1])
            start--;
        while (end < at.end && candidate->outlier[end])
            end++;
        for (size_t i = start; i < end; i++)
            candidate->outlier[i] = draft->y[i] <= low || draft->y[i] >= high;
    }
}

static void mark_dropouts(const fl_readings *readings, fl_candidate *candidate)
{
    for (size_t r = 0; readings->dropped && r < readings->view.series.n; r++)
        candidate->outlier[r] |= readings->dropped[r];
}

/* A segment that is no dwell in a state is still named after a state whose level is within its
 * noise. */
static uint32_t state_of(const fl_draft *draft, size_t start)
{
    const fl_candidate *candidate = draft->candidate;
    const fl_markov *markov = &candidate->model.states;
    size_t state = candidate->state[start];
    double nearest = sqrt(fl_draft_variance(draft, start));
    for (size_t k = 0; candidate->state[start] == FL_MOST_STATES && k < markov->count; k++)
        if (fabs(markov->mean[k] - candidate->level[start]) < nearest)
            state = k, nearest = fabs(markov->mean[k] - candidate->level[start]);
    return state < FL_MOST_STATES ? fl_state_rank(markov, state) : FL_NO_STATE;
}

fl_status fl_tabulate(const fl_context *ctx, const fl_series *series, const fl_readings *readings,
                      fl_draft *draft, const fl_traits *traits, double *x, fl_segmentation *result)
{
    const fl_candidate *candidate = draft->candidate;
    size_t n = readings->view.series.n, k = 0;
    mark_dropouts(readings, draft->candidate);
    for (size_t r = 0; r < n; r++) {
        result->n_segments += candidate->last[r];
        result->n_outliers += candidate->outlier[r]
                                  ? fl_first_sample(readings, r + 1) - fl_first_sample(readings, r)
                                  : 0;
    }
    FL_TRY(fl_segmentation_reserve(ctx, result));
    if (candidate->model.recurring &&
        !(result->states = fl_alloc(ctx, result->n_segments, sizeof *result->states)))
        return FL_ENOMEM;
    if (candidate->model.parts & (FL_DRIFTS | FL_CYCLE)) {
        if (!(result->baseline = fl_alloc(ctx, series->n, sizeof *result->baseline)))
            return FL_ENOMEM;
        write_baseline(series, readings, candidate, result->baseline);
    }
    double of_state[FL_MOST_STATES] = {0};
    size_t group_of_state[FL_MOST_STATES] = {0};
    for (fl_cursor at = {0}; fl_next_segment(draft, &at); k++) {
        /* Delaying the jumps may have left a short segment nothing but outliers. */
        fl_candidate_keep_inliers(draft->candidate, at.start, at.end);
        double level = level_of(series, readings, draft, result->baseline, &at, x);
        uint8_t state = candidate->state[at.start];
        /* Rounding must not give the dwells of one state different levels. */
        if (candidate->model.recurring && state < FL_MOST_STATES) {
            if (group_of_state[state] != (result->baseline ? at.limit : 1))
                of_state[state] = level, group_of_state[state] = result->baseline ? at.limit : 1;
            level = of_state[state];
        }
        if (!isfinite(level))
            return FL_ERANGE;
        result->ends[k] = (uint32_t)fl_first_sample(readings, at.end);
        if (result->states)
            result->states[k] = state_of(draft, at.start);
        result->std_errors[k] = std_error_of(readings, draft, traits, &at);
        for (size_t i = fl_first_sample(readings, at.start); i < result->ends[k]; i++)
            x[i] = level;
    }
    unmark_edges(draft);
    mark_dropouts(readings, draft->candidate);
    result->n_outliers = 0;
    for (size_t r = 0; r < n; r++)
        for (size_t i = fl_first_sample(readings, r);
             candidate->outlier[r] && i < fl_first_sample(readings, r + 1); i++)
            result->outliers[result->n_outliers++] = (uint32_t)i;
    return FL_OK;
}
