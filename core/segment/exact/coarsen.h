#ifndef FL_COARSEN_H
#define FL_COARSEN_H

#include "core/segment/exact/fit.h"

/* Replaces a fit by the best one that only merges its segments, for a higher penalty. Each segment
 * counts as one sample at its level, with the weight of all of its own. */
fl_status fl_coarsen(const fl_context *ctx, const fl_series *series, const fl_setting *setting,
                     fl_steps steps);

#endif
