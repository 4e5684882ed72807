/* The preconditioned fused lasso of Qian and Jia. After the Puffer transformation (puffer.h) the
 * lasso's design is orthonormal and its scores are the differences d of y, so it comes to
 *
 *     minimise 1/2 sum (d[i] - theta[i])^2 + lambda sum |theta[i]|,
 *
 * whose answer is theta = soft-threshold(d, lambda). The estimate has the jumps theta and, in each
 * group, the mean of y. Weights play no part: series->w must be NULL. */
#ifndef FL_PRECONDITIONED_FIT_H
#define FL_PRECONDITIONED_FIT_H

#include <math.h>

#include "core/base/context.h"
#include "core/signal/path.h"

/* O(n) time, no allocation. x holds n values and does not overlap y. A difference that exceeds
 * lambda only by rounding makes no jump, and lambda 0 gives y itself. FL_EINVAL if lambda is
 * negative or there are weights; FL_ERANGE if the estimate overflows. */
fl_status fl_preconditioned_fit(const fl_context *ctx, const fl_series *series, double lambda,
                                double *x);

/* The same, where the jumps are those of the n - 1 given scores, which stand for d. */
fl_status fl_preconditioned_fit_scores(const fl_context *ctx, const fl_series *series,
                                       const double *scores, double lambda, double *x);

/* Samples on a grid of 0.1 differ by 0.1 only up to their own rounding, or that of larger values if
 * they have been centred. A jump between samples i and i + 1 must be more than this. */
static inline double fl_preconditioned_rounding(const double *y, size_t i, double lambda)
{
    double rounding = 0x1p-52 * fabs(y[i]) + 0x1p-52 * fabs(y[i + 1]) + 0x1p-42 * lambda;
    return rounding < lambda / 16 ? rounding : lambda / 16;
}

/* The sign of theta[i], given its score. */
static inline int fl_preconditioned_sign(const double *y, size_t i, double score, double lambda)
{
    double threshold = lambda + fl_preconditioned_rounding(y, i, lambda);
    return (score > threshold) - (score < -threshold);
}

/* Gives each segment of the fit x its mean. Neighbours whose means differ only by rounding join. */
void fl_preconditioned_refit(const fl_series *series, double lambda, double *x);

/* The knots are |d|. O(n) time. FL_ERANGE if one overflows. */
fl_status fl_preconditioned_path(const fl_series *series, fl_path path);

/* The objective above, for the jumps of any estimate x; infinite if it overflows. */
double fl_preconditioned_objective(const fl_series *series, double lambda, const double *x);

#endif
