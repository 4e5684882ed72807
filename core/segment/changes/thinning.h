/* strictness and min_jump. Each judges a set of boundaries that neither affects, so raising either
 * never adds one. */
#ifndef FL_CHANGES_THINNING_H
#define FL_CHANGES_THINNING_H

#include "core/segment/changes/problem.h"

/* Leaves the placed cuts that have `strictness` times the usual evidence, and a size of at least
 * `min_jump` readings. The size is the greatest of what may change: the level's jump, how far a
 * bend lies from the chord of its two segments, and the difference of the sigmas. `room` has an
 * item for each reading. */
fl_status fl_thin_changes(fl_change_problem *problem, double strictness, double min_jump,
                          double *room, fl_cuts *cuts);

/* The median and the largest of those sizes, of at least one boundary. */
fl_status fl_measure_changes(fl_change_problem *problem, fl_cuts *cuts, double *room,
                             double *median, double *largest);

#endif
