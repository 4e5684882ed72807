/* Pieces of one or two samples, which need no search. A jump goes the way y does, so a sample
 * between two knots has a level that is known beforehand. Every sample starts with that level, and
 * longer segments overwrite it. With edge weights, that level holds only between the sure knots of
 * the seed. */
#ifndef FL_KERNEL_SMALL_H
#define FL_KERNEL_SMALL_H

#include <math.h>

#include "core/chain/kernel_pieces.h"

/* Writes the levels that `count` samples from i on would have between two knots. They are not at
 * the window's ends. A search might give a knot at a tiny step the wrong sign, so those samples
 * start as NaN. Returns y[i-1] - y[i]. */
INLINE vec level_singles(const fl_window *window, variant has, size_t i, size_t count)
{
    const fl_span *span = &window->span;
    vec y = load_first(span->y + i, count);
    vec left = has.edges ? load(window->radii + i) : splat(span->lambda);
    vec right = has.edges ? load(window->radii + i + 1) : left;
    vec before = load_first(span->y + i - 1, count) - y;
    vec after = y - load_first(span->y + i + 1, count);
    vec pull = signed_as(left, before) - signed_as(right, after);
    if (has.weights)
        pull /= load_first(span->w + i, count);
    mask clear = above(smaller(size_of(before), size_of(after)), splat(window->tolerance));
    store_first(span->x + i, count, pick(clear, y + pull, splat(NAN)));
    return before;
}

INLINE void level_end(const fl_window *window, variant has, size_t i, size_t neighbour)
{
    const fl_span *span = &window->span;
    double pull = radius_at(window, has, i + 1) * fl_span_sign(span, i + 1) -
                  radius_at(window, has, i) * fl_span_sign(span, i);
    bool clear = fabs(span->y[i] - span->y[neighbour]) > window->tolerance;
    span->x[i] = clear ? span->y[i] + (span->w ? pull / span->w[i] : pull) : NAN;
}

/* The level of two samples that fuse, and whose knots add `pull` to their sum. */
INLINE vec fused_level(variant has, vec left, vec right, vec w_left, vec w_right, vec pull)
{
    /* It is measured from the heavier sample, which is the nearer to their mean. */
    mask right_heavier = above(w_right, w_left);
    vec from = has.weights ? pick(right_heavier, right, left) : left;
    vec moment =
        has.weights ? pick(right_heavier, -w_left, w_right) * (right - left) : right - left;
    return from + (moment + pull) / (w_left + w_right);
}

/* Two samples between knots either fuse or keep the levels that they started with. Takes up to
 * ROUND + LANES pairs. */
INLINE void level_pairs(fl_span span, variant has, const uint64_t *pairs, size_t count)
{
    uint64_t starts[ROUND + 2 * LANES];
    double levels[ROUND + 2 * LANES];
    size_t n_fused = 0;
    for (size_t j = 0; j < count; j += LANES) {
        words pieces = load_pieces(pairs + j, count - j), i = index_of(first_knots(pieces));
        vec first = sign_of(first_knots(pieces)), last = sign_of(last_knots(pieces));
        vec left = gather(span.y, i), right = gather(span.y + 1, i), step = right - left;
        vec w_left = has.weights ? gather(span.w, i) : splat(1);
        vec w_right = has.weights ? gather(span.w + 1, i) : splat(1);

        /* In units of lambda: how far a knot between them would move them towards each other. */
        vec reach = (1 - signed_as(first, step)) / w_left + (1 - signed_as(last, step)) / w_right;
        mask fused = first_lanes(count - j) & (mask)~above(size_of(step), span.lambda * reach);

        vec level = fused_level(has, left, right, w_left, w_right, span.lambda * (last - first));
        append(levels + n_fused, fused, level);
        n_fused += append(starts + n_fused, fused, (vec)i);
    }
    for (size_t j = 0; j < n_fused; j++)
        span.x[starts[j]] = span.x[starts[j] + 1] = levels[j];
}

/* With edge weights: pieces of one or two samples, none of whose levels is known. A lone sample is
 * taken as a pair with itself, of weight 0. */
INLINE void level_short_pieces(fl_window window, variant has, const uint64_t *list, size_t count)
{
    const fl_span *span = &window.span;
    for (size_t j = 0; j < count; j += LANES) {
        words pieces = load_pieces(list + j, at_most(count - j, LANES));
        words i = index_of(first_knots(pieces)), k = index_of(last_knots(pieces)) - 1;
        mask is_pair = above(to_double(k - i), splat(0));
        vec first = offsets_at(&window, has, first_knots(pieces));
        vec last = offsets_at(&window, has, last_knots(pieces));
        vec left = gather(span->y, i), right = gather(span->y, k);
        vec w_left = has.weights ? gather(span->w, i) : splat(1);
        vec w_right = has.weights ? gather(span->w, k) : splat(1);

        /* A jump between them would go the way that it does with their edge cut. */
        vec way = (right - left) + (first / w_left + last / w_right);
        vec middle = signed_as(gather(window.radii, k), way);
        vec left_pull = (middle - first) / w_left, right_pull = (last - middle) / w_right;
        vec jump = (right - left) + (right_pull - left_pull);
        mask apart = is_pair & above(signed_as(jump, way), splat(0));
        vec fused =
            fused_level(has, left, right, w_left, pick(is_pair, w_right, splat(0)), last - first);
        left = pick(apart, left + left_pull, fused);
        right = pick(apart, right + right_pull, fused);
        UNROLLED
        for (size_t lane = 0; lane < LANES; lane++) {
            span->x[i[lane]] = left[lane];
            span->x[k[lane]] = right[lane];
        }
    }
}

#endif
