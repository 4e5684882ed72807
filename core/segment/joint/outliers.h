/* Outliers and brief events. A sample can be a little off in many channels, and so an outlier,
 * without being one in any. And one that is an outlier in many channels may be an event. */
#ifndef FL_JOINT_OUTLIERS_H
#define FL_JOINT_OUTLIERS_H

#include "core/segment/joint/panel.h"

/* Finds the segments of one or two samples after which the levels come back, adds 1 to `times` at
 * their samples, and says whether there was one. */
bool fl_mark_excursions(const fl_panel *panel, const fl_boundaries *boundaries, uint8_t *times);

/* Makes outliers of a marked segment's samples, in the channels where it is off the level; or in
 * all, if it was marked before. */
fl_status fl_drop_excursions(fl_panel *panel, const fl_boundaries *boundaries,
                             const uint8_t *times);

/* Makes segments of the outliers that chance does not explain: two in a row that are tall, or one
 * that is tall and in many channels. Sets *found if there are any; with a min_length there are
 * none. `searched` is the panel or its rotation. */
fl_status fl_restore_events(fl_panel *panel, const fl_panel *searched, fl_boundaries *boundaries,
                            bool *found);

#endif
