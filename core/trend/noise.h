/* The noise about a trend, which may be uneven and have heavy tails. Private to core/trend. */
#ifndef FL_TREND_NOISE_H
#define FL_TREND_NOISE_H

#include "core/trend/problem.h"

/* Jumps of y that share a local estimate of the noise. */
enum { FL_TREND_BLOCK = 32 };

/* Variances are those of a sample of weight 1. The jumps of y (fl_trend_jump_in_data) are numbered
 * through all the groups. */
typedef struct {
    double variance;
    size_t jumps, zero_jumps;
    size_t n_blocks;        /* 0 if there are no local variances */
    double *local_variance; /* for each block of jumps */
} fl_trend_noise;

/* There are no local variances if the noise is correlated, or if tied samples give the variance. */
fl_status fl_trend_measure_noise(fl_scratch *scratch, const fl_trend_problem *problem,
                                 bool correlated, fl_trend_noise *noise);

/* The last block takes the jumps that are left over. */
static inline double fl_trend_variance_at(const fl_trend_noise *noise, size_t jump)
{
    size_t block = jump / FL_TREND_BLOCK;
    if (noise->n_blocks == 0)
        return noise->variance;
    return noise->local_variance[block < noise->n_blocks ? block : noise->n_blocks - 1];
}

/* A spike is a point far above, or far below, every line through two adjacent ones of its four
 * nearest neighbours. A step, a corner or a smooth peak stays within those lines.
 *
 * Writes n_points values to each array. `despiked` is y with each spike moved to the nearest line,
 * and `capped` is y with the height of each spike limited to FL_SPIKE_CAP. */
void fl_trend_despike(const fl_trend_problem *problem, const fl_trend_noise *noise,
                      double *despiked, double *capped);

#endif
