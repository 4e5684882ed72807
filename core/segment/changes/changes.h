/* Segments that start at a change of noise or of slope, with or without one of level.
 *
 *     y = a straight line in each segment + cycle + drift + the segment's scale * noise
 *
 * A boundary stays if it is likely that a change lies between its neighbours (search.h), and the
 * noise and the baseline are chosen by their evidence (selection.h). */
#ifndef FL_CHANGES_H
#define FL_CHANGES_H

#include "core/segment/base/options.h"

/* As fl_segment, for valid options that select neither the plain model nor states. `result` is not
 * NULL. Without a change of level, x is continuous in
 * each group, and bends at the first sample of a segment. A standard error is that of x there. */
fl_status fl_segment_changes(const fl_context *ctx, const fl_series *series,
                             const fl_segment_options *options, double *x, fl_segmentation *result);

#endif
