/* What the residuals of a plain fit say about the errors of its levels. */
#ifndef FL_RESIDUALS_H
#define FL_RESIDUALS_H

#include "core/segment/exact/fit.h"

/* The variance of a long sum of samples of weight 1, for each sample in it: a mean of W of them has
 * this variance over W. Leaves out the samples further than the threshold from their level. One
 * pass, no allocation. */
double fl_long_run_variance(const fl_series *series, double threshold, fl_steps steps);

#endif
