/* The rule that chooses the penalty and the outlier threshold; docs/segment.md explains it. */
#ifndef FL_TUNING_H
#define FL_TUNING_H

#include "core/segment/fit.h"
#include "core/segment/units.h"

typedef struct {
    double sigma; /* positive, in scaled units */
    bool known;   /* the noise is independent and of just this size, whatever the residuals say */
} fl_noise;

/* Chooses whichever of the setting's penalty and threshold are NAN, and fits. Choosing costs at
 * most one more fit of the whole series, and a few passes over it. If both are chosen, a heavy wild
 * sample that would be a segment by itself has its scaled weight lowered, which takes another fit.
 */
fl_status fl_fit_tuned(const fl_context *ctx, fl_scaled *scaled, fl_noise noise,
                       fl_setting *setting, fl_steps steps);

#endif
