/* The certificate of a fit: a duality gap. If A' theta lies in the penalty's dual ball, then with
 * r = b - A beta the objective at beta is above the optimum by at most
 *
 *     1/2 |r - theta|^2 + penalty(beta) - beta' A' theta.
 *
 * A zero penalty leaves the ball flat, and no computed product lies exactly in it. So each product
 * is allowed its rounding: the certificate is exact for columns changed in their last digits.
 * Where those digits hold whole rows, it proves nothing, and wild.h refuses the fit. */
#ifndef FL_REGRESSION_GAP_H
#define FL_REGRESSION_GAP_H

#include <stdbool.h>

#include "core/regression/least_squares.h"

typedef struct {
    const double *theta;        /* n */
    const double *correlations; /* p: A' theta */
    double rounding;            /* of the correlation of a column of length 1 */
} fl_dual;

/* theta is shrunk by this share, which adds as much of the penalty to the gap. */
#define FL_DUAL_SHRINKAGE 1e-10
/* The roundings allowed to each product. The search for violations allows only one, so that it
 * finds whatever fails the certificate. */
#define FL_DUAL_ROUNDINGS 4
/* Half of the promised 1e-9, which leaves the rest for removing jumps of rounding size. */
#define FL_REGRESSION_MAX_GAP 5e-10

/* Whether theta, once shrunk, is in the ball. O(p). */
bool fl_dual_feasible(const fl_least_squares *problem, fl_penalty penalty, const fl_dual *dual);

/* For a feasible theta and any loss: the gap, less rounding, relative to the objective. loss_gap is
 * the loss's part of it, 1/2 |r - theta|^2 for the squares. O(p). */
double fl_relative_gap(const fl_least_squares *problem, fl_penalty penalty, const fl_dual *dual,
                       const double *beta, double loss, double loss_gap);

/* The same for the squares. O(n + p). */
double fl_squares_gap(const fl_least_squares *problem, fl_penalty penalty, const fl_dual *dual,
                      const double *beta, const double *residual);

/* Whether the objective is no more than the rounding of the residual, which needs no theta. */
bool fl_objective_vanishes(const fl_least_squares *problem, fl_penalty penalty, const double *beta,
                           const double *residual);

#endif
