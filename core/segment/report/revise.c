#include "core/segment/report/revise.h"

#include <math.h>
#include <string.h>

#include "core/segment/model/low_pass.h"

/* The next edge can begin so many samples before the search puts it. */
enum { EARLY_EDGE = 2 };

static fl_status start_draft(fl_scratch *scratch, const fl_traits *traits, fl_draft *draft)
{
    const fl_series *series = &draft->data->series;
    const fl_candidate *candidate = draft->candidate;
    draft->y = fl_scratch_take(scratch, series->n, sizeof *draft->y);
    if (!draft->y)
        return FL_ENOMEM;
    for (size_t i = 0; i < series->n; i++)
        draft->y[i] = series->y[i] - fl_candidate_baseline(candidate, i);
    draft->noise = traits->white + traits->wave;
    draft->outlier_rate = fl_free_levels_value(&candidate->model.levels, FL_OUTLIER_RATE);
    if (fl_has(&candidate->model, FL_FILTER | FL_LAG))
        fl_filter_invert(&candidate->model, draft->data, draft->y, NULL);
    if (fl_has(&candidate->model, FL_LAG))
        draft->noise = (traits->white * (1 + traits->rho * traits->rho) +
                        traits->wave * (1 - traits->rho * traits->rho)) /
                       pow(1 - traits->rho, 2);
    return FL_OK;
}

static bool is_long_enough(const fl_rules *rules, size_t start, size_t end)
{
    const uint32_t *first = rules->first_sample;
    return (first ? first[end] - first[start] : end - start) >= rules->min_length;
}

void fl_delay_jumps(fl_draft *draft, size_t delay, const fl_rules *rules)
{
    const fl_series *series = &draft->data->series;
    fl_candidate *candidate = draft->candidate;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), next = fl_group_start(series, g + 1);
        for (size_t old = next - 1; old > first; old--) {
            if (!candidate->last[old - 1])
                continue;
            size_t place = old;
            for (;
                 place < old + delay && place + 1 < next && is_long_enough(rules, place + 1, next);
                 place++) {
                candidate->level[place] = candidate->level[old - 1];
                candidate->state[place] = candidate->state[old - 1];
            }
            candidate->last[old - 1] = false;
            candidate->last[place - 1] = true;
            next = place;
        }
    }
}

void fl_settle_levels(fl_draft *draft)
{
    fl_candidate *candidate = draft->candidate;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        fl_draft_level(draft, at.start, at.end);
        uint8_t state = candidate->state[at.start];
        for (size_t i = at.start;
             candidate->model.recurring && state < FL_MOST_STATES && i < at.end; i++)
            candidate->level[i] = candidate->model.states.mean[state];
    }
}

/* A filter is never undone exactly, and what is left of the edges draws the states towards each
 * other. So a state's level is that of its samples that have settled, if most of them have. */
static void measure_settled_states(const fl_traits *traits, fl_draft *draft)
{
    fl_candidate *candidate = draft->candidate;
    fl_markov *markov = &candidate->model.states;
    size_t settling = traits->delay + (size_t)ceil(2 * traits->rise_time);
    double total[FL_LANES] = {0}, weight[FL_LANES] = {0}, surplus[FL_LANES] = {0};
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        for (size_t i = at.start, state = candidate->state[i]; i < at.end; i++) {
            bool settled =
                i >= at.start + settling && i + EARLY_EDGE < at.end && !candidate->outlier[i];
            double w = settled ? fl_series_weight(&draft->data->series, i) : 0;
            total[state] += w * (draft->data->series.y[i] - fl_candidate_baseline(candidate, i));
            weight[state] += w;
            surplus[state] += settled ? 1 : -1;
        }
    for (size_t k = markov->count; k-- > 0;) {
        size_t state = fl_first_twin(markov, k);
        markov->mean[k] = surplus[state] > 0 ? total[state] / weight[state] : markov->mean[k];
    }
}

/* Joins each run of short segments until it is long enough, in one pass. */
static void pool_short_segments(fl_draft *draft, const fl_rules *rules)
{
    fl_candidate *candidate = draft->candidate;
    size_t start = 0;
    bool open = false;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        bool joins = open && at.start > at.first && !is_long_enough(rules, at.start, at.end);
        start = joins ? start : at.start;
        if (joins)
            candidate->last[at.start - 1] = false, candidate->state[start] = FL_MOST_STATES;
        open = !is_long_enough(rules, start, at.end);
    }
    fl_settle_levels(draft);
}

/* A short segment that is left lies between long ones. It grows if it is nearly long enough and the
 * next can spare the samples, and otherwise its samples become outliers. */
static void enforce_length(fl_draft *draft, const fl_rules *rules)
{
    pool_short_segments(draft, rules);
    fl_candidate *candidate = draft->candidate;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        if (is_long_enough(rules, at.start, at.end) || at.end - at.start == at.limit - at.first)
            continue;
        fl_cursor next = at;
        size_t end = at.end, furthest = at.end + (at.end - at.start) / 2;
        while (end < at.limit && end < furthest && !is_long_enough(rules, at.start, end))
            end++;
        if (at.end < at.limit && fl_next_segment(draft, &next) && end < next.end &&
            is_long_enough(rules, at.start, end) && is_long_enough(rules, end, next.end)) {
            candidate->last[at.end - 1] = false;
            memset(candidate->outlier + at.end, true, end - at.end);
            candidate->last[(at.end = end) - 1] = true;
        } else {
            fl_draft_merge(draft, &at);
        }
    }
}

static fl_status revise_free_levels(const fl_context *ctx, const fl_traits *traits,
                                    const fl_rules *rules, fl_draft *draft)
{
    const fl_model *model = &draft->candidate->model;
    if (fl_has(model, FL_CYCLE) && !(model->required & FL_CYCLE))
        fl_draft_cycle_to_steps(draft);
    fl_draft_short_to_outliers(draft);
    fl_draft_outliers_to_events(draft);
    if (traits->rise_time > 0)
        fl_draft_join_clusters(draft, traits);
    fl_draft_join_edges(draft);
    if (traits->rise_time == 0 && traits->correlation < FL_NEARLY_WHITE)
        fl_draft_place_jumps(draft);
    FL_TRY(fl_draft_compare_jumps(ctx, draft, rules->misfit, rules->may_drift));
    if (fl_should_stop(ctx))
        return FL_ESTOPPED;
    if (fl_has(model, FL_WALK | FL_SLOPE))
        fl_draft_drift_to_jumps(draft);
    return FL_OK;
}

fl_status fl_revise(fl_scratch *scratch, const fl_traits *traits, const fl_rules *rules,
                    fl_draft *draft)
{
    FL_TRY(start_draft(scratch, traits, draft));
    if (draft->candidate->model.recurring) {
        if (traits->rise_time > 0)
            measure_settled_states(traits, draft);
        fl_settle_levels(draft);
        if (!draft->candidate->model.wanted_states)
            fl_draft_outliers_to_events(draft);
    } else {
        FL_TRY(revise_free_levels(scratch->ctx, traits, rules, draft));
    }
    if (rules->min_length > 1)
        enforce_length(draft, rules);
    fl_settle_levels(draft);
    return fl_should_stop(scratch->ctx) ? FL_ESTOPPED : FL_OK;
}
