/* A slow edge, such as a sensor warming up, is drift to the likelihood. Where the drift moves far
 * more than on both sides, that move is reported as one jump, where it is half done. */
#include <math.h>

#include "core/segment/report/draft.h"

/* An edge in the drift is this many times the drift's range on each side, over FLANK half-widths,
 * and this many times the noise. */
static const double STANDS_OUT = 3;
enum { FLANK = 4 };

static double fit_at(const fl_candidate *candidate, size_t i)
{
    return candidate->level[i] + candidate->drift[i];
}

/* Whether the drift's range over samples start to end is below the limit. */
static bool is_calm(const double *drift, size_t start, size_t end, double limit)
{
    double low = drift[start], high = low;
    for (size_t i = start; i <= end && high - low < limit; i += 1 + (end - start) / 64) {
        low = fmin(low, drift[i]);
        high = fmax(high, drift[i]);
    }
    return high - low < limit;
}

/* Makes one jump of all that the fit does from sample `from` to `to`. The drift keeps the edge's
 * shape, so the fit stays the same. Returns how much of the rise was the drift's. */
static double make_jump(fl_draft *draft, size_t from, size_t to)
{
    fl_candidate *candidate = draft->candidate;
    double before = fit_at(candidate, from), after = fit_at(candidate, to),
           base = candidate->level[from];
    size_t place = from + 1;
    for (size_t i = from + 1; i < to; i++)
        place += fabs(fit_at(candidate, i) - before) < fabs(fit_at(candidate, i) - after);
    double shift = candidate->drift[to] - candidate->drift[from];
    for (size_t i = from + 1; i <= to; i++) {
        double level = i < place ? base : base + after - before,
               change = level - candidate->level[i];
        candidate->last[i - 1] = i == place;
        candidate->outlier[i] |= i < to;
        candidate->level[i] = level;
        candidate->drift[i] -= change;
        draft->y[i] += change;
    }
    return shift;
}

/* Moves an amount from the drift to the levels of samples start to end - 1. */
static void shift_levels(fl_draft *draft, size_t start, size_t end, double amount)
{
    for (size_t i = start; amount != 0 && i < end; i++) {
        draft->candidate->drift[i] -= amount;
        draft->candidate->level[i] += amount;
        draft->y[i] += amount;
    }
}

static void find_edges_of_width(fl_draft *draft, size_t first, size_t limit, size_t half)
{
    fl_candidate *candidate = draft->candidate;
    double *drift = candidate->drift, carried = 0;
    /* In variances: more than a walk would rise anywhere in the group. */
    double chance = 2 * log((double)(limit - first)) + 8;
    double walk = pow(fl_free_levels_value(&candidate->model.levels, FL_WALK_SIZE), 2);
    size_t reach = (FLANK + 1) * half, stride = 1 + half / 8, done = first;
    for (size_t middle = first + reach; middle + reach < limit; middle += stride) {
        size_t from = middle - half, to = middle + half, low = middle - reach,
               high = middle + reach;
        /* What earlier edges took from the drift is moved to the levels as the search passes. */
        shift_levels(draft, done, high + 1, carried);
        done = high + 1;
        double rise = fabs(drift[to] - drift[from]), bound = rise / STANDS_OUT;
        if (bound * bound < fl_draft_variance(draft, middle))
            continue;
        double span = fl_view_time(draft->data, to) - fl_view_time(draft->data, from);
        double flanks = fl_view_time(draft->data, high) - fl_view_time(draft->data, low) - span;
        double wander = walk * fmax(fl_candidate_scale(candidate, middle), 1) * span;
        /* Across a gap in time, a steady trend moves far between two samples. */
        if (span * FLANK > 1.5 * flanks)
            continue;
        if (rise * rise < chance * wander ||
            fabs(drift[to + stride] - drift[from + stride]) > rise ||
            !is_calm(drift, low, from, bound) || !is_calm(drift, to, high, bound) ||
            fabs(candidate->level[to] - candidate->level[from]) > rise)
            continue;
        double shift = make_jump(draft, from, to);
        shift_levels(draft, to + 1, done, shift);
        carried += shift;
        middle += reach;
    }
    shift_levels(draft, done, limit, carried);
}

void fl_draft_drift_to_jumps(fl_draft *draft)
{
    const fl_series *series = &draft->data->series;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
        /* Widest first, so that an edge is taken whole. */
        for (size_t half = (limit - first) / (2 * FLANK + 2); half > 0; half = half * 3 / 4)
            find_edges_of_width(draft, first, limit, half);
    }
}
