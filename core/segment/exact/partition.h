/* The exact best partition of one group into segments of at least min_length samples, under the
 * loss sum w[i] min((y[i] - level)^2, threshold^2).
 *
 * Both functions write each sample's level to x, and whether it is the last of its segment to
 * `last`. Each has n items. */
#ifndef FL_PARTITION_H
#define FL_PARTITION_H

#include "core/base/context.h"
#include "core/segment/exact/problem.h"

/* Minimises loss + penalty * jumps, for a finite penalty of at least 0. One sweep. */
fl_status fl_partition_penalised(const fl_context *ctx, const fl_problem *problem, double penalty,
                                 double *x, bool *last);

/* Minimises the loss over exactly `segments` segments, from 1 to n / min_length. About 4/3 sweeps a
 * segment, in memory that does not depend on their number. */
fl_status fl_partition_counted(const fl_context *ctx, const fl_problem *problem, size_t segments,
                               double *x, bool *last);

#endif
