/* From the boundaries to each channel's levels, errors, baseline and outliers, in its own unit. */
#ifndef FL_JOINT_TABLE_H
#define FL_JOINT_TABLE_H

#include "core/segment/joint/states.h"

/* Writes x and a fit for each channel. If jumps are wanted, the first fit comes with their places
 * and probabilities. */
fl_status fl_joint_tabulate(const fl_panel *panel, const fl_boundaries *boundaries,
                            const fl_joint_states *states, double *x, fl_segmentation *fits);

#endif
