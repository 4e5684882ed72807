/* Segments that start at a change of noise or of slope, with or without one of level.
 *
 *     y = a straight line in each segment + cycle + drift + the segment's scale * noise
 *
 * 1. Outliers are set aside, and too many boundaries are proposed (local.h).
 * 2. A boundary stays if a change is likely between its neighbours (search.h), by a Bayes factor
 *    (factor.h) from a Kalman filter on each side (kalman.h).
 * 3. The noise and the baseline are chosen by their evidence (selection.h).
 * 4. If that has lost steps of the default fit, it is done again with those known (steps.h).
 * 5. The boundaries are thinned (thinning.h), and their lines estimated (estimate.h). */
#ifndef FL_CHANGES_H
#define FL_CHANGES_H

#include "core/segment/base/options.h"

/* fl_segment, which makes the default fit. It is passed in, as it lies above this folder. */
typedef fl_status fl_segmenter(const fl_context *ctx, const fl_series *series,
                               const fl_segment_options *options, double *x,
                               fl_segmentation *result);

/* As fl_segment, for valid options that select neither the plain model nor states. It measures no
 * sigmas, and the caller frees `result` whatever the status. Without a change of level, x is
 * continuous in each group, and bends at the first sample of a segment. A standard error is that of
 * x there. */
fl_status fl_segment_changes(const fl_context *ctx, fl_segmenter *fit_levels,
                             const fl_series *series, const fl_segment_options *options, double *x,
                             fl_segmentation *result);

#endif
