/* The plain model, flat levels in independent noise: the exact minimiser of
 *
 *     sum w[i] min((y[i] - x[i])^2, outlier_threshold^2) + penalty * jumps.
 *
 * Groups are segmented independently, on borrowed threads, but share one tuning. */
#ifndef FL_PLAIN_H
#define FL_PLAIN_H

#include "core/segment/segment.h"

/* As fl_segment, for noise of this sigma, given or estimated. Free the result whatever the status.
 */
fl_status fl_segment_plain(const fl_context *ctx, const fl_series *series,
                           const fl_segment_options *options, double sigma, double *x,
                           fl_segmentation *result);

#endif
