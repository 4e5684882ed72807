/* Assertions on segmentations. */
#ifndef TESTS_FITS_H
#define TESTS_FITS_H

#include "core/segment/segment.h"

/* Asserts success and what holds of any result: the ends ascend and include each group's, x is
 * flat between them, every number is finite, and the baseline has mean 0 in each group. The caller
 * frees the result. */
fl_segmentation fit_of(const fl_context *ctx, fl_series series, fl_segment_options options,
                       double *x);

/* Frees both. */
void assert_same_segments(fl_segmentation a, fl_segmentation b);

#endif
