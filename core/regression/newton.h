/* The binomial and Poisson loss on a face, by proximal Newton steps. Each step minimises a
 * quadratic model of the loss, which is the least squares problem with its rows scaled by the roots
 * of their variances (iteratively reweighted least squares). So the face and its factor do the
 * work, and a step costs O(n k), or O(n k^2) if the variances are taken afresh.
 *
 * The loss is half the weighted mean deviance, in the design's units, where it is to the residual
 * y - mu what 1/2 |b - A beta|^2 is to b - A beta. */
#ifndef FL_REGRESSION_NEWTON_H
#define FL_REGRESSION_NEWTON_H

#include "core/regression/design.h"
#include "core/regression/face.h"
#include "core/regression/gap.h"

typedef struct {
    const fl_design *design;
    fl_face *face;
    /* n each. eta, the linear predictor, is kept up step by step, as a face's residual is. */
    double *eta, *variance;
    double *residual; /* y - mu in the units of b, so that A' residual is the downhill gradient */
    double loss, null_loss;
    double intercept; /* of the centred columns, as of the last fl_newton_refresh */

    /* Private. */
    fl_row_scaling scaling;
    bool is_stale;          /* the scaling must be renewed before the next step */
    int escaping_steps;     /* consecutive steps that look unbounded: see is_unbounded */
    double resisting_share; /* of the last step, that moved rows against their outcomes */
    double *step;           /* n: of eta */
    double *before, *after; /* p: beta at both ends of a step */
} fl_newton;

/* It takes over the face, and clears it. It is never copied. Release it whatever the status. */
fl_status fl_newton_init(const fl_context *ctx, const fl_design *design, fl_face *face,
                         fl_newton *newton);
void fl_newton_release(const fl_context *ctx, fl_newton *newton);

/* Goes back to coefficients of 0 and their best intercept. The loss is not finite if that is not.
 */
void fl_newton_clear(fl_newton *newton);

/* Descends to the optimum of what stays of the face, or only takes `most_steps` steps.
 * FL_EUNBOUNDED if the loss falls for ever in a direction that the penalty leaves free. */
fl_status fl_newton_descend(const fl_context *ctx, fl_newton *newton, fl_penalty penalty,
                            size_t most_steps);

/* Computes eta afresh from the face's coefficients, which it also writes to beta. */
void fl_newton_refresh(fl_newton *newton, double *beta);

/* The duality gap of the face's coefficients, which it writes to beta, relative to the loss plus
 * the penalty. The dual point is the residual, and must be feasible for the penalty. Infinite if it
 * is not feasible for the intercept. scratch holds n values. */
double fl_newton_gap(fl_newton *newton, fl_penalty penalty, const fl_dual *dual, double *beta,
                     double *scratch);

#endif
