/* An active-set method for the problem of least_squares.h. It alternates between widening the face
 * where the optimality conditions fail (violations.h) and descending to the optimum of what stays
 * of it (face.h), until a duality gap certifies the fit (gap.h). The binomial and Poisson families
 * differ only in the descent and the residual (newton.h).
 *
 * With k free segments, a round costs one product with A, and O(k (n + k)) for each segment that
 * changes. k stays near or below min(n, p), and memory is O(k (n + k) + p). Many rounds on a large
 * A also get a copy of a quarter of its size (quantised.h). */
#ifndef FL_REGRESSION_SOLVER_H
#define FL_REGRESSION_SOLVER_H

#include "core/regression/design.h"

typedef struct fl_solver fl_solver;

/* The design must outlive it. NULL if the memory is refused. */
fl_solver *fl_solver_new(const fl_context *ctx, const fl_design *design);
/* Accepts NULL. */
void fl_solver_free(fl_solver *solver);

/* Writes the p coefficients, starting from the solver's last fit. Zeros are exactly 0, and a
 * segment is the very same double throughout. FL_ENOCONVERGE if no certificate was reached, and
 * FL_EUNBOUNDED if there is no minimum. After any failure but that, it can only be freed. */
fl_status fl_solver_fit(fl_solver *solver, fl_penalty penalty, double *beta);

/* In the problem's units. */
typedef struct {
    double loss, null_loss; /* half the squares or the deviance, here and at coefficients of 0 */
    double intercept;       /* for fl_design_linear_predictor */
    double gap;             /* relative to the loss plus the penalty */
} fl_solver_result;

/* The result of the last fit. */
fl_solver_result fl_solver_last(const fl_solver *solver);

/* As in regression.h, for the last fit. Costs two products with A. */
double fl_solver_kkt_residual(fl_solver *solver, fl_penalty penalty, const double *beta);

#endif
