/* The cost of some samples as a function of their common level. */
#ifndef FL_PARABOLA_H
#define FL_PARABOLA_H

#include "core/base/sum.h"

/* cost + weight (level - mean - residue)^2. The residue is what rounding took from the mean, so
 * that the mean of a long segment keeps moving on top of a large offset. Weight 0 is a constant. */
typedef struct {
    double weight, mean, residue, cost;
} fl_parabola;

/* The lighter part moves the heavier one's mean (West 1979), so nothing cancels. fl_pool_join does
 * the same with no branch. Here the heavier part is nearly always the first, so a branch is cheap,
 * and using fl_pool_join makes the plain model a quarter slower. */
static inline fl_parabola fl_parabola_sum(fl_parabola a, fl_parabola b)
{
    if (a.weight < b.weight) {
        fl_parabola lighter = a;
        a = b;
        b = lighter;
    }
    a.cost += b.cost;
    if (b.weight == 0)
        return a;
    fl_sum mean = {a.mean, a.residue};
    double distance = fl_sum_difference(mean, (fl_sum){b.mean, b.residue});
    double weight = a.weight + b.weight, shift = b.weight / weight * distance;
    mean = fl_sum_moved(mean, shift);
    return (fl_parabola){.weight = weight,
                         .mean = mean.high,
                         .residue = mean.low,
                         .cost = a.cost + a.weight * shift * distance};
}

/* The least and the greatest value over the levels from low to high. */
static inline double fl_parabola_least(const fl_parabola *f, double low, double high)
{
    double nearest = f->mean > low ? f->mean : low;
    double distance = (nearest < high ? nearest : high) - f->mean;
    return f->cost + f->weight * distance * distance;
}

static inline double fl_parabola_greatest(const fl_parabola *f, double low, double high)
{
    double distance = f->mean - low > high - f->mean ? f->mean - low : high - f->mean;
    return f->cost + f->weight * distance * distance;
}

#endif
