/* What is said of the shared jumps once they are found: where, which, and how surely. */
#ifndef FL_JOINT_JUMPS_H
#define FL_JOINT_JUMPS_H

#include "core/segment/joint/panel.h"

/* Moves each jump to the median of its places, which is also the middle of a slow edge. */
fl_status fl_centre_jumps(const fl_panel *panel, fl_boundaries *boundaries);

/* Applies `strictness` and the options' `min_jump`, so that raising either never adds a jump. The
 * evidence is that of `searched`, which is the panel or its rotation. */
fl_status fl_select_jumps(const fl_panel *panel, const fl_panel *searched, double strictness,
                          fl_boundaries *boundaries);

/* Fills in the index, the interval and the probability of each jump. */
fl_status fl_weigh_jumps(const fl_panel *panel, const fl_boundaries *boundaries,
                         const fl_jumps *jumps);

#endif
