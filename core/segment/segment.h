/* Finding the steps in a signal. Options that belong to the plain objective select it (plain.h).
 * Otherwise rival models are fitted and the best is reported (choose.h). */
#ifndef FL_SEGMENT_H
#define FL_SEGMENT_H

#include "core/segment/model/candidate.h"
#include "core/segment/readings/readings.h"

/* Writes the n levels to x and, unless it is NULL, the rest to *result. Near linear time, which
 * n_segments multiplies, as does min_length under a capped loss. FL_EINVAL if an option breaks its
 * rule or contradicts another, if counts are negative, or if a group has no room for two or more
 * n_segments of min_length. FL_ETOOSLOW if the plain model is selected and a min_length that
 * changes a capped fit, times the samples of a group, passes 2 * 10^9. */
fl_status fl_segment(const fl_context *ctx, const fl_series *series,
                     const fl_segment_options *options, double *x, fl_segmentation *result);

/* False where fl_segment gives FL_EINVAL. */
bool fl_segment_accepts(const fl_series *series, const fl_segment_options *options);

/* What the chosen model makes of each reading, as it was reported. */
typedef struct {
    fl_readings readings;
    fl_candidate candidate;
} fl_explanation;

/* As fl_segment with valid options for changes of level, but the plain model is not tried. The
 * explanation lasts as long as `memory`, which comes empty. *result comes zeroed; free it whatever
 * the status. */
fl_status fl_segment_explain(fl_scratch *memory, const fl_series *series,
                             const fl_segment_options *options, double *x, fl_segmentation *result,
                             fl_explanation *explanation);

#endif
