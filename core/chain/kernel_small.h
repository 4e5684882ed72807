/* Pieces of one or two samples, which need no search. A jump goes the way y does, so a sample
 * between two knots has a level that is known beforehand. Every sample starts with that level, and
 * longer segments overwrite it. */
#ifndef FL_KERNEL_SMALL_H
#define FL_KERNEL_SMALL_H

#include <math.h>

#include "core/chain/kernel_pieces.h"

/* For `count` samples from i on, which are not at the window's ends. A search might give a knot at
 * a faint step the wrong sign, so those samples start as NaN. Returns y[i-1] - y[i]. */
INLINE vec level_singles(const fl_window *window, bool weighted, size_t i, size_t count)
{
    const fl_span *span = &window->span;
    vec y = load_first(span->y + i, count), lambda = splat(span->lambda);
    vec before = load_first(span->y + i - 1, count) - y;
    vec after = y - load_first(span->y + i + 1, count);
    vec pull = signed_as(lambda, before) - signed_as(lambda, after);
    if (weighted)
        pull /= load_first(span->w + i, count);
    mask clear = above(smaller(size_of(before), size_of(after)), splat(window->faint));
    store_first(span->x + i, count, pick(clear, y + pull, splat(NAN)));
    return before;
}

INLINE void level_end(const fl_window *window, size_t i, size_t neighbour)
{
    const fl_span *span = &window->span;
    double pull = span->lambda * (fl_span_sign(span, i + 1) - fl_span_sign(span, i));
    bool clear = fabs(span->y[i] - span->y[neighbour]) > window->faint;
    span->x[i] = clear ? span->y[i] + (span->w ? pull / span->w[i] : pull) : NAN;
}

/* Two samples between knots either fuse or keep the levels that they started with. Takes up to
 * ROUND + LANES pairs. */
INLINE void level_pairs(fl_span span, bool weighted, const uint64_t *pairs, size_t count)
{
    uint64_t starts[ROUND + 2 * LANES];
    double levels[ROUND + 2 * LANES];
    size_t n_fused = 0;
    for (size_t j = 0; j < count; j += LANES) {
        words pieces = load_pieces(pairs + j, count - j), i = index_of(first_knots(pieces));
        vec first = sign_of(first_knots(pieces)), last = sign_of(last_knots(pieces));
        vec left = gather(span.y, i), right = gather(span.y + 1, i), step = right - left;
        vec w_left = weighted ? gather(span.w, i) : splat(1);
        vec w_right = weighted ? gather(span.w + 1, i) : splat(1);

        /* In units of lambda: how far a knot between them would move them towards each other. */
        vec reach = (1 - signed_as(first, step)) / w_left + (1 - signed_as(last, step)) / w_right;
        mask fused = first_lanes(count - j) & (mask)~above(size_of(step), span.lambda * reach);

        /* From the heavier sample, which is the nearer to their mean. */
        mask right_heavier = above(w_right, w_left);
        vec from = weighted ? pick(right_heavier, right, left) : left;
        vec moment = weighted ? pick(right_heavier, -w_left, w_right) * step : step;
        vec level = from + (moment + span.lambda * (last - first)) / (w_left + w_right);
        append(levels + n_fused, fused, level);
        n_fused += append(starts + n_fused, fused, (vec)i);
    }
    for (size_t j = 0; j < n_fused; j++)
        span.x[starts[j]] = span.x[starts[j] + 1] = levels[j];
}

#endif
