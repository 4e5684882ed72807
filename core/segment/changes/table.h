/* From a fit of the readings to the result, in the user's samples and units. */
#ifndef FL_CHANGES_TABLE_H
#define FL_CHANGES_TABLE_H

#include "core/segment/changes/fit.h"

/* Fills x and all of the result but its model and sigmas. */
fl_status fl_tabulate_changes(const fl_series *series, const fl_segment_options *options,
                              fl_change_fit *fit, double *x, fl_segmentation *result);

#endif
