/* Samples pooled into their weighted mean. The mean is carried in two doubles, so that the gap
 * between two pools keeps its digits under a large offset and after millions of joins. */
#ifndef FL_POOL_H
#define FL_POOL_H

#include "core/base/sum.h"
#include "core/signal/series.h"

typedef struct {
    fl_sum mean;
    double weight;
} fl_pool;

static inline fl_pool fl_pool_of(const fl_series *series, size_t i)
{
    return (fl_pool){.mean = {series->y[i], 0}, .weight = fl_series_weight(series, i)};
}

/* The mean of b less that of a. */
static inline double fl_pool_gap(const fl_pool *a, const fl_pool *b)
{
    return fl_sum_difference(a->mean, b->mean);
}

/* Joining two pools raises their sum of squares by this times the square of their gap. */
static inline double fl_pool_reduced_weight(const fl_pool *a, const fl_pool *b)
{
    return a->weight * (b->weight / (a->weight + b->weight));
}

/* The heavier mean is moved, so that a wild sample of little weight cannot blur it. In the merges
 * of a path either pool is as likely to be the heavier, so this has no branch. */
static inline fl_pool fl_pool_join(const fl_pool *a, const fl_pool *b)
{
    const fl_pool *pair[2] = {a, b};
    int heavier = b->weight > a->weight;
    const fl_pool *heavy = pair[heavier], *light = pair[!heavier];
    fl_pool joined = {.mean = heavy->mean, .weight = a->weight + b->weight};
    fl_sum_add(&joined.mean, fl_pool_gap(heavy, light) * (light->weight / joined.weight));
    return joined;
}

/* Pools samples start to end - 1, and adds their sum of squares, in units of sigma^2, to *squares.
 * Any value near the mean will do for `origin`. Here weights may be 0. */
static inline fl_pool fl_pool_run(const fl_series *series, size_t start, size_t end, double origin,
                                  double sigma, double *squares)
{
    double weight = 0, deviation = 0;
    for (size_t i = start; i < end; i++) {
        fl_pool sample = fl_pool_of(series, i);
        weight += sample.weight;
        deviation += sample.weight * (sample.mean.high - origin);
    }
    deviation = weight > 0 ? deviation / weight : 0;
    double total = 0;
    for (size_t i = start; i < end; i++) {
        fl_pool sample = fl_pool_of(series, i);
        double residual = ((sample.mean.high - origin) - deviation) / sigma;
        total += sample.weight * residual * residual;
    }
    *squares += total;
    return (fl_pool){.mean = {origin, deviation}, .weight = weight};
}

#endif
