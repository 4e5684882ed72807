/* Finding knots. The running sum S has a tube of radius lambda around it. Take a chord between two
 * points of the string: where S is furthest from it, if further than lambda, the string touches
 * the tube. (The string's own furthest point is a bend, and it bends only there.) */
#ifndef FL_KERNEL_SEARCH_H
#define FL_KERNEL_SEARCH_H

/* Points are searched a block at a time, and a place in the block rides in the low bits of its
 * distance, so that one maximum finds both. */
enum { SEARCH_BLOCK = 128 };
static const uint64_t PLACE_BITS = SEARCH_BLOCK - 1;

/* Its height at point k is base + slope * weights[k], or base + slope * (k - start) unweighted. */
typedef struct {
    size_t start, end;
    double base, slope;
} chord;

/* Walks along a chord, a vector of points at a time. */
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

/* S less the chord. */
INLINE vec next_gaps(cursor *at, bool weighted)
{
    vec height = weighted ? multiply_add(at->slope, load(at->weights), at->height) : at->height;
    vec gaps = load(at->sums) - height;
    if (!weighted)
        at->height = multiply_add(at->slope, splat(LANES), at->height);
    at->sums += LANES;
    at->weights += LANES;
    return gaps;
}

INLINE vec next_keys(cursor *at, bool weighted, words places)
{
    return (vec)(((words)next_gaps(at, weighted) & ~(SIGN_BIT | PLACE_BITS)) | places);
}

/* The largest lane holds the distance and the place of the furthest of `count` points, which are
 * at most a block. */
INLINE vec search_block(cursor at, bool weighted, size_t count)
{
    words places = lane_numbers();
    vec best = splat(0);
    for (; count > LANES; count -= LANES, places += LANES)
        best = larger(best, next_keys(&at, weighted, places));
    return pick(first_lanes(count), larger(best, next_keys(&at, weighted, places)), best);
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
            furthest = larger_size(furthest, next_gaps(&at, weighted));
        best_skipped = pick(above(furthest, best), splat((double)(int)skipped), best_skipped);
        best = larger(best, furthest);
    }
    mask beaten = above(splat(largest_lane(best)), best);
    return (size_t)(int)largest_lane(pick(beaten, splat(0), best_skipped));
}

/* As search_block for all the inner points of a chord; the place counts from *skipped. */
INLINE vec search_chord(const fl_window *window, bool weighted, chord c, uint64_t *skipped)
{
    size_t count = c.end - c.start - 1;
    if (__builtin_expect(count <= SEARCH_BLOCK, true)) {
        *skipped = 0;
        return search_block(cursor_at(window, weighted, c, 0), weighted, count);
    }
    *skipped = locate_block(window, weighted, c);
    return search_block(cursor_at(window, weighted, c, *skipped), weighted, SEARCH_BLOCK);
}

/* How many inner points lie further than `distance`. */
INLINE size_t count_beyond(const fl_window *window, bool weighted, chord c, double distance)
{
    size_t inner = c.end - c.start - 1, found = 0;
    for (size_t skipped = 0; skipped < inner; skipped += SEARCH_BLOCK) {
        cursor at = cursor_at(window, weighted, c, skipped);
        size_t count = at_most(inner - skipped, SEARCH_BLOCK);
        for (size_t i = 0; i < count; i += LANES)
            found += count_of(above(size_of(next_gaps(&at, weighted)), splat(distance)) &
                              first_lanes(count - i));
    }
    return found;
}

/* The string is within lambda of S at the ends of any chord, so the furthest point is a knot if it
 * is 2 lambda away. It is a cut if no other comes close, for then its jump cannot be a tie. */
INLINE size_t cut_between(const fl_window *window, bool weighted, size_t start, size_t end)
{
    double weight = weight_between(window, start, end);
    chord c = {start, end, window->sums[start], (window->sums[end] - window->sums[start]) / weight};
    if (weighted)
        c.base -= c.slope * window->weights[start];

    uint64_t skipped;
    vec key = splat(largest_lane(search_chord(window, weighted, c, &skipped)));
    size_t k = start + 1 + skipped + (((words)key)[0] & PLACE_BITS);
    double clear = key[0] - (4 * window->error + window->rounding * weight);
    return clear > 2 * window->span.lambda && count_beyond(window, weighted, c, clear) == 1 ? k : 0;
}

TARGET static size_t find_cut(const fl_window *window)
{
    size_t n = window->span.n;
    for (size_t length = 32;; length *= 4) {
        size_t start = n - at_most(length, n);
        size_t cut = window->span.w ? cut_between(window, true, start, n)
                                    : cut_between(window, false, start, n);
        if (cut > 0 || start == 0)
            return cut;
    }
}

#endif
