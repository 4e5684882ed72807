/* What the residuals of a plain fit say about the errors of its levels. */
#ifndef FL_RESIDUALS_H
#define FL_RESIDUALS_H

#include "core/segment/exact/fit.h"

/* The long-run variance of samples of weight 1: the mean of W of them in a row has this variance
 * over W. Leaves out the samples further than the threshold from their level. One
 * pass, no allocation. */
double fl_long_run_variance(const fl_series *series, double threshold, fl_steps steps);

#endif
