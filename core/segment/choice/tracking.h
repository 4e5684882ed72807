/* A start for states on a baseline. States that are fitted to a drifting signal split to follow the
 * drift, and stay split. So the baseline is found first, by following the segments of another fit
 * and matching each to a level that was seen before. */
#ifndef FL_TRACKING_H
#define FL_TRACKING_H

#include "core/segment/base/segmentation.h"
#include "core/segment/model/candidate.h"

/* Says whether the segments of a decoded candidate recur on a baseline that drifts or that differs
 * between groups. If so, each gets the level that it was matched to, or its samples become
 * outliers, so that the baseline is what the levels leave. If the candidate's states are `known`,
 * they are the only levels. */
fl_status fl_track_states(const fl_context *ctx, const fl_view *data, bool known,
                          fl_candidate *candidate, bool *found);

/* Says the same of a plain fit with levels x. */
fl_status fl_track_plain(const fl_context *ctx, const fl_series *series, const double *x,
                         const fl_segmentation *plain, bool *found);

#endif
