/* The first pieces of a window, from knots that are cheap to prove. */
#ifndef FL_KERNEL_SEED_H
#define FL_KERNEL_SEED_H

#include "core/chain/kernel_search.h"
#include "core/chain/kernel_small.h"

enum { SEED_BLOCK = 32 };

/* The penalty moves a sample by at most the radii beside it over its weight, so a step in y beyond
 * the reach of both its samples is a knot. Lists those before the samples from i on, and returns
 * how many. */
INLINE size_t list_sure_knots(const fl_window *window, variant has, size_t i, vec falls,
                              uint64_t *knots)
{
    const fl_span *span = &window->span;
    vec left = splat(2 * span->lambda), right = left;
    if (has.edges) {
        left = load(window->radii + i - 1) + load(window->radii + i);
        right = load(window->radii + i) + load(window->radii + i + 1);
    }
    vec reach =
        has.weights ? left / load(span->w + i - 1) + right / load(span->w + i) : left + right;
    mask sure = above(size_of(falls), reach);
    return append(knots, sure, (vec)knots_against(lane_numbers() + i, falls));
}

/* Lists the knots that free chords over blocks reveal, which spares the first few levels of splits.
 * Returns how many. */
INLINE size_t list_block_knots(const fl_window *window, variant has, uint64_t *knots)
{
    size_t count = 0, n_blocks = (window->span.n - 1) / SEED_BLOCK;
    vec outside = splat(2 * window->span.lambda + window->error);
    for (size_t block = 0; block < n_blocks; block += LANES) {
        vec keys[LANES];
        size_t taken = at_most(n_blocks - block, LANES);
        for (size_t j = 0; j < taken; j++) {
            size_t start = (block + j) * SEED_BLOCK;
            chord c = free_chord(window, has, start, start + SEED_BLOCK + 1);
            keys[j] = search_block(cursor_at(window, has, c, 0), has, SEED_BLOCK);
            if (has.edges)
                outside[j] = key_of_free_knot(window, has, c) + window->error;
        }
        vec key = fold(keys, FOLD_FURTHEST);
        words k = (lane_numbers() + block) * SEED_BLOCK + 1 + ((words)key & PLACE_BITS);
        count += append(knots + count, first_lanes(taken) & above(size_of(key), outside),
                        (vec)knots_against(k, key));
    }
    return count;
}

/* Whether list_block_knots is likely to find more. A free chord is at most range times weight / 4
 * from S, and usually far less. */
INLINE bool blocks_are_promising(const fl_window *window, size_t n_knots)
{
    double blocks = (double)window->span.n / SEED_BLOCK;
    double block_weight = weight_between(window, 0, window->span.n) / blocks;
    return (double)n_knots < blocks && window->range * block_weight > 16 * window->radius;
}

/* Puts the first pieces on the stack, and returns how many. The window has two samples or more. */
INLINE size_t seed(fl_window window, variant has)
{
    const fl_span *span = &window.span;
    uint64_t *knots = window.pieces;
    size_t n_knots = 0, i = 1;
    knots[n_knots++] = knot_at(0, span->first_sign);
    bool some_sure = has.edges || window.range * window.lightest > 4 * span->lambda;
    for (; i + LANES < span->n; i += LANES) {
        vec falls = level_singles(&window, has, i, LANES);
        /* The next window's samples. A prefetch may point anywhere, but a pointer may not. */
        __builtin_prefetch((void *)((uintptr_t)(span->y + i) + span->n * sizeof(double)), 0, 2);
        if (some_sure)
            n_knots += list_sure_knots(&window, has, i, falls, knots + n_knots);
    }
    level_singles(&window, has, i, span->n - 1 - i);
    level_end(&window, has, 0, 1);
    level_end(&window, has, span->n - 1, span->n - 2);
    bool from_blocks = blocks_are_promising(&window, n_knots);
    if (from_blocks)
        n_knots = 1 + list_block_knots(&window, has, knots + 1);
    knots[n_knots] = knot_at(span->n, span->last_sign);

    size_t count = 0;
    for (size_t j = 0; j < n_knots; j += LANES)
        count += append_pieces(window.pieces + count, first_lanes(at_most(n_knots - j, LANES)),
                               (words)load(knots + j), (words)load(knots + j + 1),
                               has.edges && from_blocks);
    return count;
}

#endif
