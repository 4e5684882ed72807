/* How sure each jump is. Both functions fill rows of `jumps`, which has one for each boundary of
 * the draft inside a group, in readings and their unit. */
#ifndef FL_ASSESS_H
#define FL_ASSESS_H

#include "core/segment/base/segmentation.h"
#include "core/segment/report/scan.h"

/* Whether the jump at `place` is from one recurring level to another. */
static inline bool fl_is_switch(const fl_candidate *candidate, size_t place)
{
    return candidate->model.recurring && candidate->state[place - 1] < FL_MOST_STATES &&
           candidate->state[place] < FL_MOST_STATES;
}

/* The rows of the jumps that are no switches. */
fl_status fl_assess_jumps(const fl_scanner *scanner, const fl_draft *draft, const fl_jumps *jumps);

/* The rows of the switches, from the posterior chance of each state at each reading. Their
 * std_error is left NAN, for the errors of the two levels to give. */
fl_status fl_assess_switches(const fl_context *ctx, const fl_draft *draft,
                             const float (*chances)[FL_LANES], const fl_jumps *jumps);

#endif
