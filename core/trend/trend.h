/* Trend filtering of order k, from 0 to 3:
 *
 *     minimise 1/2 sum w (y - x)^2 + lambda sum |D x|.
 *
 * D takes differences k + 1 times within each group. After the j-th, for j up to k, it divides by
 * the mean spacing (t[i+j] - t[i]) / j of the positions t, as glmgen does. The fit is a polynomial
 * of degree k between knots, and a function of the position: samples at one position share a value,
 * and a missing sample takes that of the trend where it lies. */
#ifndef FL_TREND_H
#define FL_TREND_H

#include "core/trend/fit.h"

/* positions are as sent, or NULL for the sorted indices. A lambda of NaN is chosen, for the least
 * squared error. Time is near linear, and scratch is 49 bytes a sample (65 to choose) and up to 1
 * KiB a knot. FL_ENOCONVERGE if doubles cannot prove FL_TREND_GAP, and FL_ERANGE if they cannot
 * hold the fit or the chosen lambda. */
fl_status fl_trend_fit(const fl_context *ctx, const fl_signal *signal, const double *positions,
                       size_t order, double lambda, fl_trend *trend);

#endif
