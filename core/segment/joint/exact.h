/* The exact minimiser of the channels' summed squares plus a penalty for each shared jump, or of
 * the squares alone for a count of segments. */
#ifndef FL_JOINT_EXACT_H
#define FL_JOINT_EXACT_H

#include "core/segment/joint/panel.h"

/* With 8 channels or more, a fit that cuts into noise takes time in the channels times the squared
 * lengths of its segments. It does so if the penalty is under 2 to 3 times the summed variances, or
 * if n_segments is more than the data have, which also multiplies the time. Past this, it gets
 * FL_ETOOSLOW before it starts. */
#define FL_MOST_JOINT_WORK 2e10

/* If `standardises`, each channel of the screened panel is divided by its sigma. The penalty comes
 * as its square root, which cannot overflow, and is unused if the options have n_segments. */
fl_status fl_joint_exact(const fl_panel *panel, bool standardises, double root_penalty,
                         fl_boundaries *boundaries);

#endif
