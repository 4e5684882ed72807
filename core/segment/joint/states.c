#include "core/segment/joint/states.h"

#include <string.h>

#include "core/base/random.h"
#include "core/segment/joint/dependence.h"
#include "core/segment/joint/markov.h"
#include "core/segment/joint/search.h"
#include "core/segment/report/assess.h"
#include "core/segment/report/kinetics.h"
#include "core/segment/search/states.h"

/* States explain the segments if their mean chi-square is within this of the count of channels, and
 * none is further off than noise would be with e^-UNLIKELY in the whole signal. The first guess is
 * rougher: its centres are segments, and segments hold dwells that were missed. */
static const double SLACK = 1, ROUGH_SLACK = 6, UNLIKELY = 6;
/* The least chi-square between two states, over the shorter of their mean dwells. Closer ones could
 * be a grid laid over free levels, which would leave a twelfth of this in each segment. */
static const double RESOLVED = 60;
/* Each new centre is the best of so many draws. Too few segments are cut into blocks. */
enum { DRAWS = 4, BLOCK = 4 };

/* The segments as points, with a level and its variance in each channel. */
typedef struct {
    fl_boundaries segments;
    size_t channels;
    struct {
        double level, variance; /* the latter is infinite without a sample */
    } * cells;
    double *distance; /* the chi-square to the nearest centre */
    uint8_t *centre;  /* which that is */
} clustering;

/* The totals of a run less its drift, and less the expected levels unless `chances` is NULL. */
static fl_totals residuals_of(const fl_channel *channel, const fl_emission *emission,
                              float (*chances)[FL_LANES], size_t start, size_t end)
{
    fl_totals totals = fl_totals_of(channel, start, end);
    for (size_t i = start; (emission->drift || chances) && i < end; i++)
        totals.sum -= fl_totals_of(channel, i, i + 1).weight *
                      ((emission->drift ? emission->drift[i] : 0) +
                       (chances ? fl_expected_level(emission, chances[i]) : 0));
    return totals;
}

static fl_status list_points(fl_scratch *scratch, const fl_panel *panel,
                             const fl_emission *emissions, clustering *points)
{
    size_t count = points->segments.segments, p = points->channels = panel->count;
    const uint32_t *at = points->segments.at;
    points->cells = fl_scratch_take(scratch, count * p, sizeof *points->cells);
    points->distance = fl_scratch_take(scratch, count, sizeof *points->distance);
    points->centre = fl_scratch_zeroed(scratch, count, sizeof *points->centre);
    if (!points->cells || !points->distance || !points->centre)
        return FL_ENOMEM;
    for (size_t c = 0; c < p; c++)
        for (size_t k = 0; k < count; k++) {
            const fl_channel *channel = &panel->channels[c];
            fl_totals totals = residuals_of(channel, &emissions[c], NULL, at[k], at[k + 1]);
            points->cells[k * p + c].level = totals.weight > 0 ? totals.sum / totals.weight : 0;
            points->cells[k * p + c].variance =
                totals.weight > 0 ? fl_variance_of_mean(channel, &channel->noise, at[k], at[k + 1])
                                  : INFINITY;
        }
    for (size_t k = 0; k < count; k++)
        points->distance[k] = INFINITY;
    return FL_OK;
}

/* Returns the sum of the distances with segment `seed` as one more centre. Unless `number` is
 * FL_LANES, it becomes that centre. */
static double try_centre(const clustering *points, size_t seed, size_t number)
{
    size_t p = points->channels;
    double total = 0;
    for (size_t k = 0; k < points->segments.segments; k++) {
        double distance = 0;
#pragma omp simd reduction(+ : distance)
        for (size_t c = 0; c < p; c++) {
            double gap = points->cells[k * p + c].level - points->cells[seed * p + c].level;
            distance += gap * gap /
                        (points->cells[k * p + c].variance + points->cells[seed * p + c].variance);
        }
        total += fmin(distance, points->distance[k]);
        if (number < FL_LANES && (distance < points->distance[k] || k == seed))
            points->distance[k] = distance, points->centre[k] = (uint8_t)number;
    }
    return total;
}

/* Greedy k-means++. The first centre is the longest segment, and a further one is drawn in
 * proportion to the distances, whose sum is `total`. Returns the new sum. */
static double add_centre(const clustering *points, size_t number, double total)
{
    const uint32_t *at = points->segments.at;
    size_t best = 0, count = points->segments.segments;
    for (size_t k = 0; number == 0 && k < count; k++)
        best = at[k + 1] - at[k] > at[best + 1] - at[best] ? k : best;
    fl_random random = fl_random_stream(number, count);
    double least = INFINITY;
    for (int draw = 0; number > 0 && draw < DRAWS; draw++) {
        size_t seed = 0;
        for (double left = total * fl_random_uniform(&random);
             seed + 1 < count && (left -= points->distance[seed]) > 0;)
            seed++;
        double sum = try_centre(points, seed, FL_LANES);
        if (sum < least)
            least = sum, best = seed;
    }
    return try_centre(points, best, number);
}

static bool is_within(const fl_panel *panel, size_t segments, double chi_square, double slack)
{
    double freedom = (double)(segments * panel->count);
    return chi_square < freedom + slack * ((double)segments + sqrt(2 * freedom));
}

/* Whether the residuals' mean in each of the segments that were found is no more than noise. */
static bool explains(const fl_panel *panel, const fl_boundaries *found,
                     const fl_joint_markov *model)
{
    fl_bounds bounds = fl_bounds_of(panel, log((double)panel->n) + UNLIKELY);
    double total = 0;
    for (size_t k = 0; k < found->segments; k++) {
        double sum = 0, largest = 0;
        for (size_t c = 0; c < panel->count; c++) {
            const fl_emission *emission = &model->channels[c];
            fl_totals left = residuals_of(&panel->channels[c], emission, model->chances,
                                          found->at[k], found->at[k + 1]);
            double square = left.weight > 0
                                ? left.sum * left.sum / left.weight / fl_long_run_variance(emission)
                                : 0;
            sum += square, largest = fmax(largest, square);
        }
        if (sum > bounds.sum || largest > bounds.largest)
            return false;
        total += sum;
    }
    /* What the states leave must not pass for correlated noise. */
    for (size_t c = 0; c < panel->count; c++)
        if (model->channels[c].rho > 0 && panel->channels[c].noise.wave == 0)
            return false;
    return is_within(panel, found->segments, total, SLACK);
}

static bool are_resolved(const fl_panel *panel, const fl_joint_markov *model)
{
    const fl_markov *markov = &model->markov;
    for (size_t a = 0; a < markov->count; a++)
        for (size_t b = 0; b < a; b++) {
            double distance = 0;
            for (size_t c = 0; c < panel->count; c++) {
                const fl_emission *emission = &model->channels[c];
                distance +=
                    pow(emission->mean[a] - emission->mean[b], 2) / fl_long_run_variance(emission);
            }
            if (distance <
                RESOLVED * (1 - fmin(markov->transition[a][a], markov->transition[b][b])))
                return false;
        }
    return true;
}

/* Leaves the model's count at 0 if no states are given and none explain the segments. Some channel
 * has shown by itself that `known` states recur. */
static fl_status fit_states(fl_scratch *scratch, const fl_panel *panel, const fl_boundaries *found,
                            size_t known, fl_joint_markov *model)
{
    size_t given = (size_t)panel->options->model.states, jumps = found->segments - panel->n_groups;
    clustering points = {.segments = *found};
    if (found->segments < given) {
        points.segments =
            (fl_boundaries){0, fl_scratch_zeroed(scratch, panel->n + 1, sizeof(uint32_t))};
        if (!points.segments.at)
            return FL_ENOMEM;
        for (uint32_t i = 1; i <= panel->n; i++)
            if (i % BLOCK == 0 || panel->starts_group[i])
                points.segments.at[++points.segments.segments] = i;
    }
    FL_TRY(list_points(scratch, panel, model->channels, &points));
    const uint32_t *at = points.segments.at;
    double total = add_centre(&points, 0, 0);
    for (size_t count = 2;
         given ? count <= given : count <= FL_STATES_LIMIT && jumps > FL_FEWEST_VISITS * count;
         count++) {
        if (fl_should_stop(panel->ctx))
            return FL_ESTOPPED;
        total = add_centre(&points, count - 1, total);
        if (given ? count < given
                  : count != known && !is_within(panel, found->segments, total, ROUGH_SLACK))
            continue;
        if (!model->chances &&
            !(model->chances = fl_scratch_take(scratch, panel->n, sizeof *model->chances)))
            return FL_ENOMEM;
        memset(model->chances, 0, panel->n * sizeof *model->chances);
        for (size_t k = 0; k < points.segments.segments; k++)
            for (size_t i = at[k]; i < at[k + 1]; i++)
                model->chances[i][points.centre[k]] = 1;
        model->markov.count = count;
        FL_TRY(fl_joint_markov_fit(panel, model));
        if (given ||
            ((count <= known || are_resolved(panel, model)) && explains(panel, found, model)))
            return FL_OK;
    }
    model->markov.count = 0;
    return FL_OK;
}

static fl_status adopt_emission(const fl_panel *panel, const fl_emission *emission,
                                fl_channel *channel)
{
    bool correlated = emission->rho > 0;
    if (!channel->is_idealised)
        channel->noise = (fl_variances){.white = correlated ? channel->floor : emission->variance,
                                        .wave = correlated ? emission->variance : 0,
                                        .rho = emission->rho};
    if (!emission->drift)
        return FL_OK;
    if (!channel->known &&
        !(channel->known = fl_scratch_zeroed(&channel->memory, panel->n, sizeof(double))))
        return FL_ENOMEM;
    for (size_t i = 0; i < panel->n; i++)
        channel->known[i] += fl_channel_change(channel, 0, emission->drift[i]);
    return FL_OK;
}

/* Each sample is in its likeliest state, but a dwell under min_length joins the one before it, or
 * at the start of a group, the one after. */
static void decode(const fl_panel *panel, const fl_joint_states *states, fl_boundaries *boundaries)
{
    uint8_t *state = states->state;
    for (size_t i = 0; i < panel->n; i++) {
        size_t best = 0;
        for (size_t k = 1; k < states->markov.count; k++)
            best = states->chances[i][k] > states->chances[i][best] ? k : best;
        state[i] = (uint8_t)states->markov.mean[best];
    }
    uint32_t *at = boundaries->at;
    size_t count = 0, shortest = panel->options->min_length;
    for (uint32_t start = 0, end = 1; start < panel->n; start = end++) {
        while (!panel->starts_group[end] && state[end] == state[start])
            end++;
        bool opens = panel->starts_group[start];
        if (!opens && (end - start < shortest || state[start] == state[start - 1]))
            memset(state + start, state[start - 1], end - start);
        else if (!opens && start - at[count - 1] < shortest)
            memset(state + at[count - 1], state[start], start - at[count - 1]);
        else
            at[count++] = start;
    }
    at[boundaries->segments = count] = (uint32_t)panel->n;
}

/* The boundaries of both. */
static fl_status unite(fl_scratch *scratch, const fl_boundaries *a, const fl_boundaries *b,
                       fl_boundaries *both)
{
    uint32_t *at = fl_scratch_zeroed(scratch, a->segments + b->segments, sizeof *at);
    size_t count = 0;
    for (size_t j = 1, k = 1; at && j <= a->segments;) {
        uint32_t next = at[++count] = a->at[j] < b->at[k] ? a->at[j] : b->at[k];
        j += a->at[j] == next, k += b->at[k] == next;
    }
    *both = (fl_boundaries){count, at};
    return at ? FL_OK : FL_ENOMEM;
}

/* Takes the boundaries that leave segments of min_length, and of two samples at least, as a shared
 * boundary and a channel's own may differ by one. */
static void keep_spaced(const fl_panel *panel, const fl_boundaries *found, fl_boundaries *kept)
{
    size_t count = 0, shortest = panel->options->min_length > 2 ? panel->options->min_length : 2;
    uint32_t *at = kept->at;
    for (size_t k = 1; k <= found->segments; k++) {
        bool near = found->at[k] - at[count] < shortest;
        if (near && !panel->starts_group[found->at[k]])
            continue;
        count += !near || panel->starts_group[at[count]];
        at[count] = found->at[k];
    }
    kept->segments = count;
}

fl_status fl_joint_find_states(fl_scratch *scratch, fl_panel *panel, const fl_panel *rotated,
                               double *rows, fl_boundaries *boundaries, fl_joint_states *states)
{
    int wanted = panel->options->model.states;
    size_t n = panel->n;
    fl_boundaries found = *boundaries;
    const fl_channel *clearest = fl_most_states(panel, rotated);
    if (clearest->own_states > 0)
        FL_TRY(unite(scratch, boundaries, &clearest->own, &found));
    if (wanted == FL_STATES_FREE || (wanted == FL_STATES_AUTO && found.segments - panel->n_groups <=
                                                                     2 * (size_t)FL_FEWEST_VISITS))
        return FL_OK;
    fl_joint_markov model = {.channels =
                                 fl_scratch_zeroed(scratch, panel->count, sizeof(fl_emission))};
    if (!model.channels)
        return FL_ENOMEM;
    for (size_t c = 0; c < panel->count; c++) {
        bool drifts = fl_drifts(&panel->channels[c].noise);
        /* A drift could take up whatever the states leave, so only a channel's own model can tell.
         */
        if (drifts && wanted == FL_STATES_AUTO && clearest->own_states == 0)
            return FL_OK;
        model.channels[c].drift = drifts ? rows + c * n : NULL;
        FL_TRY(fl_fit_drift(panel, c, NULL, &model.channels[c]));
    }
    FL_TRY(fit_states(scratch, panel, &found, clearest->own_states, &model));
    /* The search for free levels misses most switches of a channel whose dwells are short. So if
     * the others do not share its states, it still brings the boundaries that it has by itself. */
    if (model.markov.count == 0 && found.segments > 2 * boundaries->segments)
        keep_spaced(panel, &found, boundaries);
    if (model.markov.count == 0)
        return FL_OK;
    size_t live = 0;
    while (live + 1 < panel->count && fl_totals_of(&panel->channels[live], 0, n).weight == 0)
        live++;
    const double *first = model.channels[live].mean;
    for (size_t k = 0; k < model.markov.count; k++)
        for (size_t other = 0; other < model.markov.count; other++)
            model.markov.mean[k] +=
                first[other] < first[k] || (first[other] == first[k] && other < k);
    *states =
        (fl_joint_states){model.markov, model.sums, model.chances, fl_scratch_take(scratch, n, 1)};
    if (!states->state)
        return FL_ENOMEM;
    decode(panel, states, boundaries);
    for (size_t c = 0; c < panel->count; c++)
        FL_TRY(adopt_emission(panel, &model.channels[c], &panel->channels[c]));
    return FL_OK;
}

uint32_t fl_joint_state_of(const fl_joint_states *states, size_t start, size_t end)
{
    size_t samples[FL_LANES] = {0};
    for (size_t i = start; i < end; i++)
        if (4 * ++samples[states->state[i]] >= 3 * (end - start))
            return states->state[i];
    return FL_NO_STATE;
}

void fl_joint_merge_dwells(const fl_panel *panel, const fl_joint_states *states,
                           fl_boundaries *boundaries)
{
    uint32_t *at = boundaries->at, before = FL_NO_STATE;
    size_t count = 0;
    for (size_t k = 0; k < boundaries->segments; k++) {
        uint32_t state = fl_joint_state_of(states, at[k], at[k + 1]);
        if (state != before || state == FL_NO_STATE || panel->starts_group[at[k]])
            at[count++] = at[k];
        before = state;
    }
    at[boundaries->segments = count] = (uint32_t)panel->n;
}

fl_status fl_joint_weigh_switches(const fl_panel *panel, const fl_boundaries *boundaries,
                                  const fl_joint_states *states, const fl_jumps *jumps)
{
    FL_SCRATCH(scratch, panel->ctx);
    fl_candidate candidate;
    FL_TRY(fl_candidate_init(&scratch, panel->n, 0, &candidate));
    candidate.model = (fl_model){.recurring = true, .states = states->markov};
    const uint32_t *at = boundaries->at;
    for (size_t k = 0; k < boundaries->segments; k++) {
        uint8_t lane = fl_joint_lane_of(states, fl_joint_state_of(states, at[k], at[k + 1]));
        memset(candidate.state + at[k], lane, at[k + 1] - at[k]);
        candidate.last[at[k + 1] - 1] = true;
    }
    fl_draft draft = {.data = &(fl_view){.series = fl_panel_row(panel, 0)},
                      .candidate = &candidate};
    return fl_assess_switches(panel->ctx, &draft, (const float(*)[FL_LANES])states->chances, jumps);
}

fl_kinetics fl_joint_kinetics(const fl_panel *panel, const fl_joint_states *states)
{
    fl_readings readings = {.view.series = fl_panel_row(panel, 0), .spacing = panel->spacing};
    fl_kinetics kinetics = {0};
    fl_kinetics_of(&states->markov, &states->sums, &readings, panel->options->positions, &kinetics);
    return kinetics;
}
