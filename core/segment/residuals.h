/* What the residuals of a fit say about its noise. */
#ifndef FL_RESIDUALS_H
#define FL_RESIDUALS_H

#include "core/segment/fit.h"

/* All are for a sample of weight 1. A mean of W such samples has variance long_run / W. */
typedef struct {
    double long_run;    /* the variance of a long sum, for each sample in it */
    double noisiest;    /* the same in the noisier parts of the series; at least long_run */
    double independent; /* what `noisiest` would be if no correlation were counted */
} fl_noise_variance;

/* Leaves out the samples further than the threshold from their level, and judges correlation only
 * on those within `bulk`, which is no larger. One pass, no allocation. */
fl_noise_variance fl_residual_variance(const fl_series *series, double threshold, double bulk,
                                       fl_steps steps);

#endif
