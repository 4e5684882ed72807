/* One pass of the dynamic program: for each t, the best last segment of samples 0 to t - 1,
 *
 *     cost[t] = min over s <= t - min_length, and over the level, of
 *               entry(s) + sum of the losses of samples s to t - 1 at that level. */
#ifndef FL_EXACT_SWEEP_H
#define FL_EXACT_SWEEP_H

#include "core/base/context.h"
#include "core/segment/exact/problem.h"

/* Each array has n + 1 items, but for `level`. */
typedef struct {
    /* entry(0) is before[0], and entry(s) is before[s] + penalty; infinite where no segment may
     * start. It may be `cost` itself, whose items are then known only up to a shift. With a
     * min_length of 1, leaving both NULL means the same and is several times faster. */
    const double *before;
    double penalty;
    double *cost;    /* written from 1 on; infinite where no segment can end */
    uint32_t *start; /* the best s, where the cost is finite */
    double *level;   /* n items: the best level for t is item t - 1 */
} fl_sweep;

/* About O(n log n) time, and O(n min_length) where the losses are capped. FL_ETOOSLOW if that
 * product passes 2 * 10^9. */
fl_status fl_sweep_run(const fl_context *ctx, const fl_problem *problem, const fl_sweep *sweep);

#endif
