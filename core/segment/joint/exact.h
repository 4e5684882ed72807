/* The exact minimiser of the channels' summed squares plus a penalty for each shared jump, or of
 * the squares alone for a count of segments. */
#ifndef FL_JOINT_EXACT_H
#define FL_JOINT_EXACT_H

#include "core/segment/joint/panel.h"

/* If `standardises`, each channel of the screened panel is divided by its sigma. The penalty comes
 * as its square root, which cannot overflow, and is unused if the options have n_segments. */
fl_status fl_joint_exact(const fl_panel *panel, bool standardises, double root_penalty,
                         fl_boundaries *boundaries);

#endif
