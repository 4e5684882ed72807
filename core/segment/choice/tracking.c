/* A Kalman filter follows the baseline as a random walk, and takes each segment for the state that
 * explains it best, or for a new one. */
#include "core/segment/choice/tracking.h"

#include <math.h>

#include "core/segment/search/states.h"

/* The share of segments that are in no known state: first visits, and dwells that were merged. */
static const double UNMATCHED = 0.1;
/* In a mean dwell, the baseline moves by at most this share of a jump. More would let any level
 * pass for any other. So many rates are tried, each SLOWER times the last, and the variance of the
 * groups' offsets falls likewise. */
static const double FASTEST = 0.25, SLOWER = 0.3;
enum { RATES = 5 };
/* In nanoseconds, roughly. */
enum { DWELL_TIME = 100 };
/* In nats: a baseline must gain so much to be worth a fit of the states. */
static const double WORTH_A_FIT = 5;
/* Likewise. Learning the states costs less than this, so levels that lose more do not recur. */
static const double HOPELESS = -30;

typedef struct {
    double level, variance;
    double elapsed; /* since the middle of the segment before; NAN at a group's start */
    double mean;    /* of the state that it was matched to, or NAN */
} dwell;

/* The variances of a jump, of the baseline's move in a unit of time, and of a group's offset. */
typedef struct {
    double jump, walk, offset;
} spreads;

typedef struct {
    double mean[FL_MOST_STATES], variance[FL_MOST_STATES], visits[FL_MOST_STATES];
    double baseline, baseline_variance;
    bool known;  /* there are no other states */
    double gain; /* in log-likelihood, over levels that are free */
} tracker;

/* Student's t with 3 degrees of freedom, as a dwell may hide a short one in another state. */
static double density(double error, double variance)
{
    double tail = 1 + error * error / (3 * variance);
    return 0.3676 / (sqrt(variance) * tail * tail);
}

/* Takes the dwell for state `forced`, or if that is FL_MOST_STATES, for the likeliest. `free` is
 * its density if levels are free. */
static void follow(tracker *t, dwell *d, double free, size_t forced)
{
    double seen = 1, total = 0, most = UNMATCHED * free, level = d->level - t->baseline;
    size_t state = FL_MOST_STATES, rarest = 0;
    for (size_t k = 0; k < FL_MOST_STATES; k++)
        seen += t->visits[k];
    for (size_t k = 0; k < FL_MOST_STATES; k++) {
        rarest = t->visits[k] < t->visits[rarest] ? k : rarest;
        if (t->visits[k] == 0 || (forced < FL_MOST_STATES && k != forced))
            continue;
        double chance =
            (1 - UNMATCHED) * t->visits[k] / seen *
            density(level - t->mean[k], t->baseline_variance + t->variance[k] + d->variance);
        total += chance;
        if (chance > most || k == forced)
            most = chance, state = k;
    }
    t->gain += log(total / free + (forced < FL_MOST_STATES ? 0 : UNMATCHED + 1 / seen));
    d->mean = NAN;
    if (state == FL_MOST_STATES && t->known)
        return;
    if (state == FL_MOST_STATES) {
        t->mean[rarest] = level;
        t->variance[rarest] = d->variance + (seen > 1 ? t->baseline_variance : 0);
        t->visits[rarest] = 1;
        return;
    }
    double error = level - t->mean[state];
    double variance = t->baseline_variance + t->variance[state] + d->variance;
    t->baseline += error * t->baseline_variance / variance;
    t->baseline_variance *= 1 - t->baseline_variance / variance;
    d->mean = t->mean[state] += error * t->variance[state] / variance;
    t->variance[state] *= 1 - t->variance[state] / variance;
    t->visits[state]++;
}

static tracker follow_group(tracker t, const spreads *s, dwell *dwells, size_t count, size_t first)
{
    follow(&t, dwells, density(0, s->jump + s->offset), first);
    for (size_t k = 1; k < count && t.gain > HOPELESS; k++) {
        t.baseline_variance += s->walk * dwells[k].elapsed;
        follow(&t, &dwells[k], density(dwells[k].level - dwells[k - 1].level, s->jump),
               FL_MOST_STATES);
    }
    return t;
}

/* A group's offset is unknown, so each state is tried as its first. */
static tracker follow_all(tracker t, const spreads *s, dwell *dwells, size_t count)
{
    for (size_t start = 0, end = 1; start < count && t.gain > HOPELESS; start = end++) {
        while (end < count && dwells[end].elapsed >= 0)
            end++;
        t.baseline = 0;
        t.baseline_variance = t.visits[0] > 0 ? s->offset : 0;
        size_t first = FL_MOST_STATES;
        double most = -INFINITY;
        for (size_t k = 0; s->offset > 0 && k < FL_MOST_STATES && t.visits[k] > 0; k++) {
            double gain = follow_group(t, s, dwells + start, end - start, k).gain;
            if (gain > most)
                most = gain, first = k;
        }
        t = follow_group(t, s, dwells + start, end - start, first);
    }
    return t;
}

/* Says whether the dwells recur on a baseline. If so, each is matched. */
static fl_status match_dwells(const fl_context *ctx, tracker start, dwell *dwells, size_t count,
                              bool *found)
{
    double squares = 0, time = 0, jumps = 0;
    for (size_t k = 0; k < count; k++)
        if (dwells[k].elapsed >= 0) {
            squares += pow(dwells[k].level - dwells[k - 1].level, 2);
            time += dwells[k].elapsed;
            jumps++;
        }
    *found = false;
    if (jumps <= 2 * FL_FEWEST_VISITS || !(squares > 0))
        return FL_OK;
    fl_pace pace = {ctx, 0};
    spreads flat = {.jump = squares / jumps}, best = flat;
    tracker learnt = follow_all(start, &flat, dwells, count);
    double most = fmax(learnt.gain, 0) + WORTH_A_FIT;
    for (int k = 0; k < RATES; k++) {
        if (fl_pace_should_stop(&pace, count * DWELL_TIME))
            return FL_ESTOPPED;
        double share = pow(SLOWER, k);
        spreads trial = {flat.jump, squares / time * pow(FASTEST * share, 2), flat.jump * share};
        tracker t = follow_all(start, &trial, dwells, count);
        if (t.gain > most)
            most = t.gain, learnt = t, best = trial;
    }
    *found = best.offset > 0;
    /* The first dwells were matched before the states were known. */
    if (*found)
        follow_all(learnt, &best, dwells, count);
    return FL_OK;
}

static dwell measure(const fl_view *data, fl_candidate *candidate, double noise, size_t start,
                     size_t end)
{
    double total = 0, weight = 0;
    fl_candidate_keep_inliers(candidate, start, end);
    for (size_t i = start; i < end; i++) {
        double variance = noise * fl_candidate_scale(candidate, i) * fl_view_variance(data, i);
        double w = candidate->outlier[i] ? 0 : 1 / (variance + data->floor);
        /* The drift beneath states is what is in doubt. */
        double drift = candidate->model.recurring ? 0 : fl_candidate_drift(candidate, i);
        total += w * (data->series.y[i] - fl_candidate_cycle(candidate, i) - drift);
        weight += w;
    }
    return (dwell){.level = total / weight, .variance = 1 / weight};
}

static void list_dwells(const fl_view *data, fl_candidate *candidate, double noise, dwell *dwells)
{
    for (size_t g = 0; g < data->series.n_groups; g++) {
        size_t start = fl_group_start(&data->series, g);
        double before = NAN;
        for (size_t i = start; i < fl_group_start(&data->series, g + 1); i++) {
            if (!candidate->last[i])
                continue;
            double middle = (fl_view_time(data, start) + fl_view_time(data, i)) / 2;
            *dwells = measure(data, candidate, noise, start, i + 1);
            dwells++->elapsed = middle - before;
            start = i + 1, before = middle;
        }
    }
}

fl_status fl_track_states(const fl_context *ctx, const fl_view *data, bool known,
                          fl_candidate *candidate, bool *found)
{
    FL_SCRATCH(scratch, ctx);
    size_t count = fl_count_jumps(&data->series, candidate->last) + data->series.n_groups;
    dwell *dwells = fl_scratch_take(&scratch, count, sizeof *dwells);
    if (!dwells)
        return FL_ENOMEM;
    fl_model *model = &candidate->model;
    double noise =
        model->recurring ? model->states.variance[0] : fl_free_levels_variance(&model->levels);
    list_dwells(data, candidate, noise, dwells);
    tracker start = {.known = known};
    for (size_t k = 0; known && k < model->states.count; k++) {
        start.mean[k] = model->states.mean[k];
        start.visits[k] = 1;
    }
    FL_TRY(match_dwells(ctx, start, dwells, count, found));
    for (size_t i = 0, k = 0; *found && i < data->series.n; k += candidate->last[i++]) {
        candidate->outlier[i] |= isnan(dwells[k].mean);
        candidate->level[i] = isnan(dwells[k].mean) ? 0 : dwells[k].mean;
        candidate->state[i] = 0;
    }
    model->states.variance[0] = noise;
    return FL_OK;
}

fl_status fl_track_plain(const fl_context *ctx, const fl_series *series, const double *x,
                         const fl_segmentation *plain, bool *found)
{
    FL_SCRATCH(scratch, ctx);
    dwell *dwells = fl_scratch_take(&scratch, plain->n_segments, sizeof *dwells);
    if (!dwells)
        return FL_ENOMEM;
    for (size_t k = 0, start = 0, before = 0, g = 0; k < plain->n_segments;
         before = start, start = plain->ends[k++]) {
        bool first = start == fl_group_start(series, g);
        g += first;
        dwells[k] =
            (dwell){(x[start] - x[0]) / plain->sigma, pow(plain->std_errors[k] / plain->sigma, 2),
                    first ? NAN : (double)(plain->ends[k] - before) / 2, NAN};
    }
    return match_dwells(ctx, (tracker){0}, dwells, plain->sigma > 0 ? plain->n_segments : 0, found);
}
