/* Signs that jumps are the stairs of something smooth: the segments between them slope the way that
 * they go. */
#ifndef FL_JOINT_STAIRS_H
#define FL_JOINT_STAIRS_H

#include "core/segment/joint/panel.h"

/* A channel needs a model if it has such signs, or has a short stair, which may be part of a slow
 * edge, or a short event among outliers, or a faint jump to itself. */
void fl_check_channels(fl_panel *panel, const fl_boundaries *boundaries);

/* A jump is sharp if it is still clear when each channel may have a slope beneath it. If the
 * channels slope at the weaker jumps, this lists the sharp ones; and otherwise all. */
fl_status fl_drop_stairs(fl_scratch *scratch, const fl_panel *panel,
                         const fl_boundaries *boundaries, fl_boundaries *sharp);

/* For a channel that has been singled out, which needs less of a sign. */
bool fl_has_stairs(const fl_panel *panel, const fl_boundaries *boundaries,
                   const fl_channel *channel);

#endif
