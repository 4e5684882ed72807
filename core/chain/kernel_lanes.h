/* Operations built on those that each instruction set supplies. */
#ifndef FL_KERNEL_LANES_H
#define FL_KERNEL_LANES_H

#include "core/base/lanes.h"

INLINE size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

/* Loops call their body with the constant LANES and then once with the rest, so that only the rest
 * pays for a mask. */
INLINE bool is_full(size_t count)
{
    return __builtin_constant_p(count) && count == LANES;
}

INLINE vec keep_first(size_t count, vec v, vec filler)
{
    return is_full(count) ? v : pick(first_lanes(count), v, filler);
}

INLINE vec load_first(const double *from, size_t count)
{
    return is_full(count) ? load(from) : load_masked(from, first_lanes(count));
}

INLINE void store_first(double *to, size_t count, vec v)
{
    if (is_full(count))
        store(to, v);
    else
        store_masked(to, first_lanes(count), v);
}

INLINE size_t count_of(mask m)
{
    /* The portable kernel cannot count on a popcount instruction. */
    return LANES == 2 ? (bits_of(m) + 1) / 2 : (size_t)__builtin_popcount(bits_of(m));
}

/* Adds the chosen lanes to a list, which needs room for a whole vector. Returns how many. */
INLINE size_t append(void *list_end, mask m, vec v)
{
    store(list_end, packed(m, v));
    return count_of(m);
}

enum { STAGES = LANES == 8 ? 3 : LANES / 2 }; /* log2(LANES) */

typedef enum { FOLD_SUM, FOLD_FURTHEST } fold_kind;

/* Lane j of the result folds all the lanes of rows[j]. Folding LANES vectors together costs about
 * as much as folding two alone, which is what makes short pieces cheap. */
INLINE vec fold(const vec rows[LANES], fold_kind kind)
{
    vec level[LANES];
    size_t count = LANES;
    UNROLLED
    for (size_t j = 0; j < LANES; j++)
        level[j] = rows[j];
    UNROLLED
    for (size_t stage = 0; stage < STAGES; stage++) {
        count /= 2;
        UNROLLED
        for (size_t j = 0; j < count; j++) {
            vec_pair pair = unzip(level[2 * j], level[2 * j + 1], stage);
            level[j] =
                kind == FOLD_SUM ? pair.first + pair.second : further(pair.first, pair.second);
        }
    }
    return level[0];
}

/* The value furthest from zero, copied to every lane. */
INLINE vec furthest_lane(vec v)
{
    UNROLLED
    for (size_t stage = 0; stage < STAGES; stage++) {
        vec_pair pair = unzip(v, v, stage);
        v = further(pair.first, pair.second);
    }
    return v;
}

INLINE double largest_lane(vec v)
{
    double largest = v[0];
    UNROLLED
    for (size_t lane = 1; lane < LANES; lane++)
        largest = v[lane] > largest ? v[lane] : largest;
    return largest;
}

#endif
