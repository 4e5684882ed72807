/* The levels of finished segments. They are summed from the samples themselves, so the rounding of
 * the window's running sums never reaches the answer. */
#ifndef FL_KERNEL_LEVELS_H
#define FL_KERNEL_LEVELS_H

#include "core/chain/kernel_pieces.h"
#include "core/chain/kernel_sums.h"

typedef struct {
    size_t count;
    uint64_t pieces[2 * ROUND + LANES];
    double slopes[2 * ROUND + LANES]; /* of their chords */
} segment_list;

typedef struct {
    vec residual, weight;
} segment_sums;

INLINE void add_samples(segment_sums *sums, const fl_span *span, bool weighted, vec guess, size_t i,
                        size_t count)
{
    vec residual = load_first(span->y + i, count) - guess;
    if (weighted) {
        vec w = load_first(span->w + i, count);
        sums->weight += w;
        residual *= w;
    }
    sums->residual += keep_first(count, residual, splat(0));
}

INLINE segment_sums sum_block(const fl_span *span, bool weighted, vec guess, size_t i, size_t end)
{
    segment_sums sums = {-splat(0), -splat(0)};
    for (; end - i > LANES; i += LANES)
        add_samples(&sums, span, weighted, guess, i, LANES);
    add_samples(&sums, span, weighted, guess, i, end - i);
    return sums;
}

/* Sums pairwise, so that the error grows with the logarithm of the length. */
TARGET static segment_sums sum_long(const fl_span *span, double guess, size_t start, size_t end)
{
    if (end - start <= SUM_BLOCK)
        return span->w ? sum_block(span, true, splat(guess), start, end)
                       : sum_block(span, false, splat(guess), start, end);
    size_t middle = start + (end - start) / SUM_BLOCK * (SUM_BLOCK / 2);
    segment_sums left = sum_long(span, guess, start, middle);
    segment_sums right = sum_long(span, guess, middle, end);
    return (segment_sums){left.residual + right.residual, left.weight + right.weight};
}

INLINE void fill(double *x, size_t i, size_t end, double level)
{
    for (; end - i > LANES; i += LANES)
        store(x + i, splat(level));
    store_first(x + i, end - i, splat(level));
}

/* level = guess + (sum w (y - guess) + last offset - first offset) / sum w. The guess is the
 * chord's slope cut to a few digits, so that simple data leave no rounding in the sum. */
INLINE void write_levels(const fl_window *window, variant has, segment_list *list)
{
    fl_span span = window->span;
    double *levels = list->slopes, coarse = 0x1p32 * window->range;
    vec residuals[2 * ROUND], weights[2 * ROUND];
    size_t count = list->count;
    for (size_t j = 0; j < count; j += LANES)
        store(levels + j, load(levels + j) + window->origin + coarse - coarse);

    for (size_t j = 0; j < count; j++) {
        size_t start = start_of(list->pieces[j]), end = end_of(list->pieces[j]);
        segment_sums sums = __builtin_expect(end - start <= SUM_BLOCK, true)
                                ? sum_block(&span, has.weights, splat(levels[j]), start, end)
                                : sum_long(&window->span, levels[j], start, end);
        residuals[j] = sums.residual;
        if (has.weights)
            weights[j] = sums.weight;
    }
    for (size_t j = 0; j < count; j += LANES) {
        words pieces =
            has.edges ? load_pieces(list->pieces + j, count - j) : (words)load(list->pieces + j);
        words first = first_knots(pieces), last = last_knots(pieces);
        vec weight = has.weights ? fold(weights + j, FOLD_SUM) : lengths_between(first, last);
        vec pull = has.edges ? offsets_at(window, has, last) - offsets_at(window, has, first)
                             : span.lambda * (sign_of(last) - sign_of(first));
        store(levels + j, load(levels + j) + (fold(residuals + j, FOLD_SUM) + pull) / weight);
    }
    for (size_t j = 0; j < count; j++)
        fill(span.x, start_of(list->pieces[j]), end_of(list->pieces[j]), levels[j]);
    list->count = 0;
}

/* Whether the string over a written segment stays in the tube, at the segment's own precision.
 * False too if y has a step too small for this test, since such a step may be a true jump. */
INLINE bool stays_in_tube(const fl_window *window, variant has, uint64_t piece)
{
    const fl_span *span = &window->span;
    double first = radius_at(window, has, start_of(piece)),
           last = radius_at(window, has, end_of(piece));
    double u = first * ((double)(piece & 3) - 1), slack = first > last ? first : last, furthest = 0;
    double previous = span->y[start_of(piece)];
    bool tiny_step = false;
    for (size_t i = start_of(piece); i < end_of(piece); previous = span->y[i++]) {
        double w = has.weights ? span->w[i] : 1, step = fabs(span->y[i] - previous);
        u += w * (span->x[i] - span->y[i]);
        slack += w * fabs(span->y[i]);
        double excess = fabs(u) - radius_at(window, has, i + 1);
        furthest = excess > furthest ? excess : furthest;
        tiny_step |= (step > 0) & (step <= window->tolerance);
    }
    return !tiny_step && furthest <= 2 * DBL_EPSILON * slack;
}

INLINE void leave_undecided(const fl_span *span, uint64_t piece)
{
    fill(span->x, start_of(piece), end_of(piece), NAN);
}

/* For pieces that the window's sums could not tell from segments. On quantised data there are many,
 * and nearly all merely touch the tube. */
INLINE void write_borderline_levels(const fl_window *window, variant has, segment_list *list)
{
    size_t count = list->count;
    write_levels(window, has, list);
    for (size_t j = 0; j < count; j++)
        if (!stays_in_tube(window, has, list->pieces[j]))
            leave_undecided(&window->span, list->pieces[j]);
}

INLINE unsigned near_ties_among(const fl_window *window, size_t k, size_t count)
{
    const double *x = window->span.x;
    vec jumps = load_first(x + k, count) - load_first(x + k - 1, count);
    return bits_of(differs(jumps, splat(0)) &
                   (mask)~above(size_of(jumps), splat(window->tolerance)));
}

TARGET static size_t find_near_tie(const fl_window *window, size_t from)
{
    size_t n = window->span.n, k = from;
    if (k >= n)
        return n;
    while (k + LANES <= n && !near_ties_among(window, k, LANES))
        k += LANES;
    unsigned found = near_ties_among(window, k, at_most(n - k, LANES));
    return found ? k + (size_t)__builtin_ctz(found) : n;
}

#endif
