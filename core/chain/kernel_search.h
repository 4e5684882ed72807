/* Finding knots. The running sum S has a tube of radius lambda around it. Take a chord between two
 * points of the string: where S is furthest from it, if further than lambda, the string touches
 * the tube. (The string's own furthest point is a bend, and it bends only there.)
 *
 * A search gives keys. A key is the gap from the chord up to S at some point, with the point's
 * place in its low bits, so that the key furthest from zero tells both. */
#ifndef FL_KERNEL_SEARCH_H
#define FL_KERNEL_SEARCH_H

#include "core/chain/kernel_survey.h"

/* A search of more points than a key has places for is first narrowed to one block. */
enum { PLACES = 128, SEARCH_BLOCK = 64 };
static const uint64_t PLACE_BITS = PLACES - 1;

/* Its height at point k is base + slope * weights[k], or base + slope * (k - start) unweighted. */
typedef struct {
    size_t start, end;
    double base, slope;
} chord;

/* A vector of points on a chord. */
typedef struct {
    const double *sums, *weights;
    vec slope, height;
} cursor;

/* `skipped` counts the chord's inner points before the cursor. */
INLINE cursor cursor_at(const fl_window *window, bool weighted, chord c, size_t skipped)
{
    size_t k = c.start + 1 + skipped;
    cursor at = {window->sums + k, window->weights + k, splat(c.slope), splat(c.base)};
    if (!weighted)
        at.height = multiply_add(at.slope, to_double(lane_numbers() + 1 + skipped), at.height);
    return at;
}

INLINE vec gaps_after(cursor at, bool weighted, size_t i)
{
    vec gaps = load(at.sums + i) - at.height;
    if (weighted)
        return multiply_add(-at.slope, load(at.weights + i), gaps);
    return i == 0 ? gaps : multiply_add(-at.slope, splat((double)(int)i), gaps);
}

/* For a multiple of LANES points. */
INLINE vec search_block(cursor at, bool weighted, size_t count)
{
    vec best;
    UNROLLED
    for (size_t i = 0; i < count; i += LANES) {
        vec keys = (vec)(((words)gaps_after(at, weighted, i) & ~PLACE_BITS) | (lane_numbers() + i));
        best = i == 0 ? keys : further(best, keys);
    }
    return best;
}

/* For up to LANES inner points. */
INLINE vec search_short(const fl_window *window, bool weighted, chord c)
{
    vec keys = search_block(cursor_at(window, weighted, c, 0), weighted, LANES);
    return pick(first_lanes(c.end - c.start - 1), keys, splat(0));
}

/* For `half` to twice as many inner points, as two blocks that may overlap. */
INLINE vec search_medium(const fl_window *window, bool weighted, chord c, size_t half)
{
    size_t skipped = c.end - c.start - 1 - half;
    vec early = search_block(cursor_at(window, weighted, c, 0), weighted, half);
    vec late = search_block(cursor_at(window, weighted, c, skipped), weighted, half);
    return further(early, (vec)((words)late + skipped));
}

/* How many inner points of a long chord to skip, to leave a block that holds the furthest. */
INLINE size_t locate_block(const fl_window *window, bool weighted, chord c)
{
    size_t last = c.end - c.start - 1 - SEARCH_BLOCK;
    vec best = splat(0), best_skipped = splat(0);
    for (size_t next = 0; next < last + SEARCH_BLOCK; next += SEARCH_BLOCK) {
        size_t skipped = at_most(next, last);
        cursor at = cursor_at(window, weighted, c, skipped);
        vec furthest = splat(0);
        UNROLLED
        for (size_t i = 0; i < SEARCH_BLOCK; i += LANES)
            furthest = larger_size(furthest, gaps_after(at, weighted, i));
        best_skipped = pick(above(furthest, best), (vec)((words){0} + skipped), best_skipped);
        best = larger(best, furthest);
    }
    unsigned beaten = bits_of(above(furthest_lane(best), best));
    return ((words)best_skipped)[__builtin_ctz(~beaten)];
}

/* For a block of inner points or more. The places count from *skipped. */
INLINE vec search_long(const fl_window *window, bool weighted, chord c, uint64_t *skipped)
{
    *skipped = locate_block(window, weighted, c);
    return search_block(cursor_at(window, weighted, c, *skipped), weighted, SEARCH_BLOCK);
}

/* How many inner points lie further than `distance`. */
INLINE size_t count_beyond(const fl_window *window, bool weighted, chord c, double distance)
{
    size_t inner = c.end - c.start - 1, found = 0;
    for (size_t i = 0; i < inner; i += LANES) {
        vec gaps = gaps_after(cursor_at(window, weighted, c, i), weighted, 0);
        mask real = first_lanes(at_most(inner - i, LANES));
        found += count_of(real & above(size_of(gaps), splat(distance)));
    }
    return found;
}

/* Between two points of S itself. The string is within lambda of both, so whatever lies outside,
 * the furthest point is a knot if it is 2 lambda away. */
INLINE chord free_chord(const fl_window *window, bool weighted, size_t start, size_t end)
{
    double left = weighted ? window->weights[start] : 0;
    double width = weighted ? window->weights[end] - left : (double)(int)(end - start);
    double base = window->sums[start], slope = (window->sums[end] - base) / width;
    return (chord){start, end, weighted ? base - slope * left : base, slope};
}

/* A knot is a cut if no other point comes close to it, for then its jump cannot be a tie. */
INLINE size_t cut_between(const fl_window *window, bool weighted, size_t start, size_t end)
{
    chord c = free_chord(window, weighted, start, end);
    uint64_t skipped;
    vec key = furthest_lane(search_long(window, weighted, c, &skipped));
    size_t k = start + 1 + skipped + (((words)key)[0] & PLACE_BITS);
    double margin = 4 * window->error + window->rounding * weight_between(window, start, end);
    double clear = fabs(key[0]) - margin;
    return clear > 2 * window->span.lambda && count_beyond(window, weighted, c, clear) == 1 ? k : 0;
}

TARGET static size_t find_cut(const fl_window *window)
{
    size_t n = window->span.n;
    for (size_t length = SEARCH_BLOCK + 1;; length *= 4) {
        size_t start = n - at_most(length, n);
        size_t cut = window->span.w ? cut_between(window, true, start, n)
                                    : cut_between(window, false, start, n);
        if (cut > 0 || start == 0)
            return cut;
    }
}

#endif
