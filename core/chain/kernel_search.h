/* Finding knots. The running sum S has a tube of radius lambda around it. Take a chord between two
 * points of the string: where S is furthest from it, if further than lambda, the string touches
 * the tube. (The string's own furthest point is a bend, and it bends only there.)
 *
 * A search gives keys. A key is the gap from the chord up to S at some point, with the point's
 * place in its low bits, so that the key furthest from zero tells both.
 *
 * With edge weights the radius varies, and the knot is the point furthest beyond its own. So each
 * gap is first changed to what it would be in a tube of one radius, which is a few roundings. */
#ifndef FL_KERNEL_SEARCH_H
#define FL_KERNEL_SEARCH_H

#include "core/chain/kernel_pieces.h"
#include "core/chain/kernel_sums.h"

/* A search of more points than a key has places for is first narrowed to one block. */
enum { PLACES = 128, SEARCH_BLOCK = 64 };
static const uint64_t PLACE_BITS = PLACES - 1;

/* A chord's height at point k is base + slope * weights[k], or base + slope * (k - start)
 * unweighted. */
typedef struct {
    size_t start, end;
    double base, slope;
} chord;

/* A vector of points on a chord. */
typedef struct {
    const double *sums, *weights, *radii;
    vec slope, height, error;
} cursor;

/* The size of a key on the boundary of the tube. */
INLINE double key_at_boundary(const fl_window *window, variant has)
{
    return has.edges ? 3 * window->error : window->span.lambda;
}

/* `skipped` counts the chord's inner points before the cursor. */
INLINE cursor cursor_at(const fl_window *window, variant has, chord c, size_t skipped)
{
    size_t k = c.start + 1 + skipped;
    cursor at = {window->sums + k, window->weights + k, has.edges ? window->radii + k : NULL,
                 splat(c.slope),   splat(c.base),       splat(window->error)};
    if (!has.weights)
        at.height = multiply_add(at.slope, to_double(lane_numbers() + 1 + skipped), at.height);
    return at;
}

INLINE vec gaps_after(cursor at, variant has, size_t i)
{
    vec gaps = load(at.sums + i) - at.height;
    if (has.weights)
        gaps = multiply_add(-at.slope, load(at.weights + i), gaps);
    else if (i > 0)
        gaps = multiply_add(-at.slope, splat((double)(int)i), gaps);
    if (!has.edges)
        return gaps;
    return signed_as(larger(size_of(gaps) - (load(at.radii + i) - 3 * at.error), at.error), gaps);
}

/* The keys furthest from zero, one in each lane, among a multiple of LANES points. Only AVX-512
 * finds the further of two in one step, so the others keep the highest and the lowest. */
INLINE vec search_block(cursor at, variant has, size_t count)
{
    vec best, lowest;
    UNROLLED
    for (size_t i = 0; i < count; i += LANES) {
        vec keys = (vec)(((words)gaps_after(at, has, i) & ~PLACE_BITS) | (lane_numbers() + i));
        best = i == 0 ? keys : LANES == 8 ? further(best, keys) : larger(best, keys);
        lowest = i == 0 ? keys : smaller(lowest, keys);
    }
    return LANES == 8 || count == LANES ? best : further(best, lowest);
}

/* For up to LANES inner points. */
INLINE vec search_short(const fl_window *window, variant has, chord c)
{
    vec keys = search_block(cursor_at(window, has, c, 0), has, LANES);
    return pick(first_lanes(c.end - c.start - 1), keys, splat(0));
}

/* For `half` to twice as many inner points, as two blocks that may overlap. */
INLINE vec search_medium(const fl_window *window, variant has, chord c, size_t half)
{
    size_t skipped = c.end - c.start - 1 - half;
    vec early = search_block(cursor_at(window, has, c, 0), has, half);
    vec late = search_block(cursor_at(window, has, c, skipped), has, half);
    return further(early, (vec)((words)late + skipped));
}

/* How many inner points of a long chord to skip, to leave a block that holds the furthest. */
INLINE size_t locate_block(const fl_window *window, variant has, chord c)
{
    size_t last = c.end - c.start - 1 - SEARCH_BLOCK;
    vec best = splat(0), best_skipped = splat(0);
    for (size_t next = 0; next < last + SEARCH_BLOCK; next += SEARCH_BLOCK) {
        size_t skipped = at_most(next, last);
        cursor at = cursor_at(window, has, c, skipped);
        /* Two maxima, so that neither waits on its last step. */
        vec even = splat(0), odd = even;
        UNROLLED
        for (size_t i = 0; i < SEARCH_BLOCK; i += 2 * (size_t)LANES) {
            even = larger_size(even, gaps_after(at, has, i));
            odd = larger_size(odd, gaps_after(at, has, i + LANES));
        }
        vec furthest = larger(even, odd);
        best_skipped = pick(above(furthest, best), (vec)((words){0} + skipped), best_skipped);
        best = larger(best, furthest);
    }
    unsigned beaten = bits_of(above(furthest_lane(best), best));
    return ((words)best_skipped)[__builtin_ctz(~beaten)];
}

/* For a block of inner points or more. The places count from *skipped. */
INLINE vec search_long(const fl_window *window, variant has, chord c, uint64_t *skipped)
{
    *skipped = locate_block(window, has, c);
    return search_block(cursor_at(window, has, c, *skipped), has, SEARCH_BLOCK);
}

/* How many inner points lie further than `distance`. */
INLINE size_t count_beyond(const fl_window *window, variant has, chord c, double distance)
{
    size_t inner = c.end - c.start - 1, found = 0;
    for (size_t i = 0; i < inner; i += LANES) {
        vec gaps = gaps_after(cursor_at(window, has, c, i), has, 0);
        mask real = first_lanes(at_most(inner - i, LANES));
        found += count_of(real & above(size_of(gaps), splat(distance)));
    }
    return found;
}

/* A free chord joins two points of S itself. The string is within a radius of both, whatever lies
 * outside. So the furthest point is a knot if it passes the tube by one more radius, which is what
 * key_of_free_knot gives. */
INLINE chord free_chord(const fl_window *window, variant has, size_t start, size_t end)
{
    double left = has.weights ? window->weights[start] : 0;
    double width = has.weights ? window->weights[end] - left : (double)(int)(end - start);
    double base = window->sums[start], slope = (window->sums[end] - base) / width;
    return (chord){start, end, has.weights ? base - slope * left : base, slope};
}

INLINE double key_of_free_knot(const fl_window *window, variant has, chord c)
{
    double left = radius_at(window, has, c.start), right = radius_at(window, has, c.end);
    return key_at_boundary(window, has) + (left > right ? left : right);
}

/* A knot is a cut if no other point comes close to it, for then its jump cannot be a tie. */
INLINE size_t cut_between(const fl_window *window, variant has, size_t start, size_t end)
{
    chord c = free_chord(window, has, start, end);
    uint64_t skipped;
    vec key = furthest_lane(search_long(window, has, c, &skipped));
    size_t k = start + 1 + skipped + (((words)key)[0] & PLACE_BITS);
    double margin = 4 * window->error + window->rounding * weight_between(window, start, end);
    double clear = fabs(key[0]) - margin;
    bool follows_y = !has.edges || (key[0] < 0) == (window->span.y[k] > window->span.y[k - 1]);
    return follows_y && clear > key_of_free_knot(window, has, c) &&
                   count_beyond(window, has, c, clear) == 1
               ? k
               : 0;
}

TARGET static size_t find_cut(const fl_window *window)
{
    size_t n = window->span.n;
    for (size_t length = SEARCH_BLOCK + 1;; length *= 4) {
        size_t start = n - at_most(length, n);
        size_t cut = BY_VARIANT(cut_between, window, start, n);
        if (cut > 0 || start == 0)
            return cut;
    }
}

#endif
