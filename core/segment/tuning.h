/* The rule that chooses the penalty and the outlier threshold. */
#ifndef FL_TUNING_H
#define FL_TUNING_H

#include "core/segment/fit.h"

/* Chooses whichever of the setting's penalty and threshold are NAN, and fits. */
fl_status fl_fit_tuned(const fl_context *ctx, const fl_series *series, double sigma,
                       fl_setting *setting, fl_steps steps);

#endif
