/* The running sums of a window, and how far they can be trusted. */
#ifndef FL_KERNEL_SUMS_H
#define FL_KERNEL_SUMS_H

#include <float.h>
#include <math.h>

#include "core/base/sum.h"
#include "core/chain/kernel.h"
#include "core/chain/kernel_lanes.h"

/* Sums restart this often, so that their error does not grow with the window's length. */
enum { SUM_BLOCK = 512 };

typedef struct {
    fl_sum before; /* of the earlier blocks */
    vec base;      /* its value */
    vec block;     /* of this block so far */
} running_total;

typedef struct {
    running_total sum, weight;
    vec origin, lowest, highest, lightest;
} accumulators;

INLINE vec advance(running_total *total, vec terms)
{
    vec sums = running_sum(terms), result = total->base + (total->block + sums);
    total->block += last_lane(sums);
    return result;
}

INLINE void end_block(running_total *total)
{
    fl_sum_add(&total->before, total->block[0]);
    total->base = splat(fl_sum_value(total->before));
    total->block = splat(0);
}

INLINE void accumulate_samples(const fl_window *window, bool weighted, accumulators *t, size_t i,
                               size_t count)
{
    vec y = keep_first(count, load_first(window->span.y + i, count), t->origin);
    vec terms = y - t->origin;
    __builtin_prefetch(window->span.x + i, 1, 2);
    t->lowest = smaller(t->lowest, y);
    t->highest = larger(t->highest, y);
    if (weighted) {
        vec w = load_first(window->span.w + i, count);
        t->lightest = smaller(t->lightest, keep_first(count, w, t->lightest));
        store(window->weights + i + 1, advance(&t->weight, w));
        terms *= w;
    }
    store(window->sums + i + 1, advance(&t->sum, terms));
}

INLINE accumulators accumulate_window(fl_window window, bool weighted)
{
    vec origin = splat(window.origin);
    accumulators t = {.origin = origin, .lowest = origin, .highest = origin};
    t.lightest = splat(weighted ? window.span.w[0] : 1);
    size_t i = 0, n = window.span.n;
    while (i + LANES <= n) {
        for (size_t end = at_most(i + SUM_BLOCK, n); i + LANES <= end; i += LANES)
            accumulate_samples(&window, weighted, &t, i, LANES);
        end_block(&t.sum);
        end_block(&t.weight);
    }
    accumulate_samples(&window, weighted, &t, i, n - i);
    return t;
}

INLINE double weight_between(const fl_window *window, size_t start, size_t end)
{
    return window->span.w ? window->weights[end] - window->weights[start] : (double)(end - start);
}

INLINE vec store_radii(const fl_window *window, size_t i, size_t count)
{
    vec radii =
        smaller(window->span.lambda * load_first(window->span.e + i, count), splat(DBL_MAX));
    store(window->radii + i + 1, radii);
    return radii;
}

/* Fills the window's radii, and returns their mean. */
INLINE double fill_radii(fl_window window)
{
    size_t i = 0, n = window.span.n;
    vec total = splat(0);
    for (; i + LANES < n; i += LANES)
        total += store_radii(&window, i, LANES);
    total += store_radii(&window, i, n - 1 - i);
    window.radii[0] = fl_span_radius(&window.span, 0);
    window.radii[n] = fl_span_radius(&window.span, n);
    return running_sum(total)[LANES - 1] / (double)n;
}

TARGET static bool sum_window(fl_window *window)
{
    const fl_span *span = &window->span;
    window->origin = span->y[0];
    window->sums[0] = window->weights[0] = 0;
    accumulators t = span->w ? accumulate_window(*window, true) : accumulate_window(*window, false);
    double lowest = -largest_lane(-t.lowest), highest = largest_lane(t.highest);
    window->lightest = -largest_lane(-t.lightest);
    window->radius = span->e ? fill_radii(*window) : span->lambda;

    /* No sum or chord exceeds `extent`. The factor covers the roundings within a block of sums and
     * the low bits of a distance, which the search gives up to an index. */
    window->range = highest - lowest;
    double first = span->first_sign ? fl_span_radius(span, 0) : 0;
    double last = span->last_sign ? fl_span_radius(span, span->n) : 0;
    double extent =
        window->range * weight_between(window, 0, span->n) + (first > last ? first : last);
    window->error = 64 * DBL_EPSILON * extent;
    window->rounding = 8 * DBL_EPSILON * (highest > -lowest ? highest : -lowest);
    window->tolerance = 4 * window->error / window->lightest + window->rounding;

    bool in_range = extent > 1e-280 && extent < 1e290 && window->range > 1e-280 &&
                    window->range < 1e290 && isfinite(window->sums[span->n]);
    return in_range && window->tolerance < 0x1p-12 * window->range;
}

#endif
