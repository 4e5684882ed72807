/* What needs no search. A jump goes the way y does, so a sample between two knots has a level that
 * is known beforehand. Every sample starts with that level, and longer segments overwrite it. */
#ifndef FL_KERNEL_SEED_H
#define FL_KERNEL_SEED_H

enum { SEED_BLOCK = 32 };

/* For `count` samples from i on, which are not at the window's ends. A search might give a knot at a
 * faint step the wrong sign, so those samples start as NaN. Returns y[i-1] - y[i]. */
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

/* The penalty moves a sample by at most 2 lambda / w, so a step in y beyond the reach of both its
 * samples is a knot. Lists those before the samples from i on, and returns how many. */
INLINE size_t list_sure_knots(const fl_span *span, bool weighted, size_t i, size_t count, vec falls,
                              uint64_t *knots)
{
    vec reach = splat(2 * span->lambda);
    mask sure = above(size_of(falls), 2 * reach);
    if (weighted) {
        vec w = load_first(span->w + i, count);
        sure = above(size_of(falls) * w, reach * (1 + w / load_first(span->w + i - 1, count)));
    }
    return append(knots, sure, (vec)knots_against(lane_numbers() + i, falls));
}

/* Lists the knots that free chords over blocks reveal, which spares the first few levels of splits.
 * Returns how many. */
INLINE size_t list_block_knots(const fl_window *window, bool weighted, uint64_t *knots)
{
    size_t count = 0, n_blocks = (window->span.n - 1) / SEED_BLOCK;
    vec outside = splat(2 * window->span.lambda + window->error);
    for (size_t block = 0; block < n_blocks; block += LANES) {
        vec keys[LANES];
        size_t taken = at_most(n_blocks - block, LANES);
        for (size_t j = 0; j < taken; j++) {
            size_t start = (block + j) * SEED_BLOCK;
            chord c = free_chord(window, weighted, start, start + SEED_BLOCK + 1);
            keys[j] = search_block(cursor_at(window, weighted, c, 0), weighted, SEED_BLOCK);
        }
        vec key = fold(keys, FOLD_FURTHEST);
        words k = (lane_numbers() + block) * SEED_BLOCK + 1 + ((words)key & PLACE_BITS);
        count += append(knots + count, first_lanes(taken) & above(size_of(key), outside),
                        (vec)knots_against(k, key));
    }
    return count;
}

/* A free chord is at most a quarter of range times weight from S, and is mostly far less. */
INLINE bool blocks_are_promising(const fl_window *window, size_t n_knots)
{
    double blocks = (double)window->span.n / SEED_BLOCK;
    double block_weight = weight_between(window, 0, window->span.n) / blocks;
    return (double)n_knots < blocks && window->range * block_weight > 16 * window->span.lambda;
}

/* For two samples or more. Returns how many pieces it has put on the stack. */
INLINE size_t seed(fl_window window, bool weighted)
{
    const fl_span *span = &window.span;
    uint64_t *knots = window.pieces;
    size_t n_knots = 0, i = 1;
    knots[n_knots++] = knot_at(0, span->first_sign);
    bool some_sure = window.range * window.lightest > 4 * span->lambda;
    for (; i + LANES < span->n; i += LANES) {
        vec falls = level_singles(&window, weighted, i, LANES);
        /* The next window's samples. A prefetch may point anywhere, but a pointer may not. */
        __builtin_prefetch((void *)((uintptr_t)(span->y + i) + span->n * sizeof(double)), 0, 2);
        if (some_sure)
            n_knots += list_sure_knots(span, weighted, i, LANES, falls, knots + n_knots);
    }
    level_singles(&window, weighted, i, span->n - 1 - i);
    level_end(&window, 0, 1);
    level_end(&window, span->n - 1, span->n - 2);
    if (blocks_are_promising(&window, n_knots))
        n_knots = 1 + list_block_knots(&window, weighted, knots + 1);
    knots[n_knots] = knot_at(span->n, span->last_sign);

    size_t count = 0;
    for (size_t j = 0; j < n_knots; j += LANES)
        count += append_pieces(window.pieces + count, first_lanes(at_most(n_knots - j, LANES)),
                               (words)load(knots + j), (words)load(knots + j + 1));
    return count;
}

/* Two samples between knots either fuse or keep the levels that they started with. */
INLINE void level_pairs(fl_span span, bool weighted, const uint64_t *pairs, size_t count)
{
    uint64_t starts[2 * ROUND + LANES];
    double levels[2 * ROUND + LANES];
    size_t n_fused = 0;
    for (size_t j = 0; j < count; j += LANES) {
        words pieces = load_pieces(pairs + j, count - j), i = index_of(first_knots(pieces));
        vec first = sign_of(first_knots(pieces)), last = sign_of(last_knots(pieces));
        vec left = gather(span.y, i), step = gather(span.y + 1, i) - left;
        vec w_left = weighted ? gather(span.w, i) : splat(1);
        vec w_right = weighted ? gather(span.w + 1, i) : splat(1);
        vec reach = (1 - signed_as(first, step)) / w_left + (1 - signed_as(last, step)) / w_right;
        mask fused = first_lanes(count - j) & (mask)~above(size_of(step), span.lambda * reach);

        /* From the heavier sample, which is the nearer to their mean. */
        mask right_heavier = above(w_right, w_left);
        vec from = weighted ? pick(right_heavier, gather(span.y + 1, i), left) : left;
        vec moment = weighted ? pick(right_heavier, -w_left, w_right) * step : step;
        vec level = from + (moment + span.lambda * (last - first)) / (w_left + w_right);
        append(levels + n_fused, fused, level);
        n_fused += append(starts + n_fused, fused, (vec)i);
    }
    for (size_t j = 0; j < n_fused; j++)
        span.x[starts[j]] = span.x[starts[j] + 1] = levels[j];
}

#endif
