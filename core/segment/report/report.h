/* From the chosen fit of the readings to the segmentation of the samples. */
#ifndef FL_REPORT_H
#define FL_REPORT_H

#include "core/segment/choice/choose.h"
#include "core/segment/readings/readings.h"

/* `misfit` says that no model knew the noise's shape. Changes the choice's candidate. Free the
 * result whatever the status. */
fl_status fl_report(const fl_context *ctx, const fl_series *series, const fl_readings *readings,
                    fl_choice *choice, bool misfit, const fl_segment_options *options, double *x,
                    fl_segmentation *result);

/* Takes a plain fit in x and *result, applies strictness and min_jump, and adds the jumps if they
 * are wanted. */
fl_status fl_report_plain(const fl_context *ctx, const fl_series *series,
                          const fl_segment_options *options, double *x, fl_segmentation *result);

#endif
