/* Placing each jump. The likeliest place of a faint jump is often on a lucky spike of its
 * posterior, and the middle of the posterior's densest half is nearer the truth. */
#include <math.h>

#include "core/segment/report/draft.h"

/* To save time, the search ends FURTHEST samples from the present place, or where a place is
 * HOPELESS nats less likely than that. */
enum { FURTHEST = 256, HOPELESS = 16 };

/* A sample's density at a level, as an inlier or an outlier, up to a factor. */
static double density(const fl_draft *draft, size_t i, double level)
{
    double squared = pow(draft->y[i] - level, 2) / fl_draft_variance(draft, i);
    return exp(-squared / 2) + fl_draft_outlier_odds(draft, squared);
}

/* The median of the shortest run of items from `low` to `high` - 1 that holds over half their mass.
 */
static size_t densest_median(const double *mass, size_t low, size_t high)
{
    double total = 0, held = 0, best_held = 0;
    for (size_t k = low; k < high; k++)
        total += mass[k];
    size_t best = low, shortest = SIZE_MAX;
    for (size_t from = low, to = low; to < high; to++) {
        held += mass[to];
        for (; from < to && held - mass[from] > total / 2; from++)
            held -= mass[from];
        if (held > total / 2 &&
            (to - from < shortest || (to - from == shortest && held > best_held)))
            best = from, shortest = to - from, best_held = held;
    }
    for (held = 0; best + 1 < high && held + mass[best] < best_held / 2; best++)
        held += mass[best];
    return best;
}

/* For the jump at `place`, between samples start and end - 1. */
static size_t best_place(const fl_draft *draft, size_t start, size_t place, size_t end)
{
    double from = draft->candidate->level[place - 1], to = draft->candidate->level[place];
    double mass[2 * FURTHEST + 1], least = exp(-HOPELESS), most = exp(4 * HOPELESS);
    size_t low = FURTHEST, high = FURTHEST + 1;
    mass[FURTHEST] = 1;
    for (size_t i = place - 1; low > 0 && i > start && mass[low] > least && mass[low] < most;
         i--, low--)
        mass[low - 1] = mass[low] * density(draft, i, to) / density(draft, i, from);
    for (size_t i = place; high <= 2 * (size_t)FURTHEST && i + 1 < end && mass[high - 1] > least &&
                           mass[high - 1] < most;
         i++, high++)
        mass[high] = mass[high - 1] * density(draft, i, from) / density(draft, i, to);
    return place + densest_median(mass, low, high) - FURTHEST;
}

void fl_draft_place_jumps(fl_draft *draft)
{
    fl_candidate *candidate = draft->candidate;
    size_t before = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        size_t old = at.start,
               place = old > at.first ? best_place(draft, before, old, at.end) : old;
        before = place;
        if (place == old)
            continue;
        for (size_t i = place; i < old; i++)
            candidate->level[i] = candidate->level[old];
        for (size_t i = old; i < place; i++)
            candidate->level[i] = candidate->level[old - 1];
        candidate->last[old - 1] = false;
        candidate->last[place - 1] = true;
    }
}
