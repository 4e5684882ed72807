/* Choosing the model beneath the changes. It starts as white noise, and takes on a cycle, uneven
 * noise, a wave or a drift if that raises the evidence once the boundaries are sought again. */
#ifndef FL_CHANGES_SELECTION_H
#define FL_CHANGES_SELECTION_H

#include "core/segment/changes/fit.h"

/* The fit has its scratch, its readings and data, any steps, `counts` and room for `level`, and is
 * otherwise zeroed. Describes the model that wins. */
fl_status fl_choose_changes(const fl_segment_options *options, fl_change_fit *fit,
                            fl_description *about);

#endif
