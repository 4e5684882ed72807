/* The cycle beneath the changes, by the default fit's estimator (model/parts.h). */
#ifndef FL_CHANGES_CYCLE_H
#define FL_CHANGES_CYCLE_H

#include "core/segment/changes/fit.h"

/* Estimates it from the differences of neighbours, and first its periods unless they are known. Its
 * cost is infinite if there is none. */
fl_status fl_fit_estimate_cycle(fl_change_fit *fit);

/* Seeks periods too long for an excerpt to show, in the means of blocks, and makes any the model's.
 */
fl_status fl_fit_find_long_periods(fl_change_fit *fit, bool required, bool *found);

#endif
