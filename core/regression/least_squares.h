/* The problem that the solver sees, once weights, centring and scaling are folded into A and b:
 *
 *     minimise 1/2 |b - A beta|^2 + lambda1 sum |beta[j]| + lambda2 sum |beta[j+1] - beta[j]|,
 *
 * with no term between two groups of columns. The other families replace the squares (newton.h). */
#ifndef FL_REGRESSION_LEAST_SQUARES_H
#define FL_REGRESSION_LEAST_SQUARES_H

#include "core/base/context.h"
#include "core/signal/penalty.h"

/* b and the longest column have a length near 1 or are 0, so that no square overflows. */
typedef struct {
    size_t n, p;
    double *a;                 /* n x p, column-major */
    double *b;                 /* n, as one more column in the block of A */
    double *norms;             /* p: the lengths of the columns */
    const size_t *group_start; /* as in data.h */
} fl_least_squares;

/* The column after group g. That of the last group is p. */
static inline size_t fl_column_group_end(const fl_least_squares *problem, size_t g)
{
    return problem->group_start ? problem->group_start[g + 1] : problem->p;
}

/* If that makes this many fits faster, swaps a tall problem for one of p + 1 rows that has the same
 * objective. */
fl_status fl_least_squares_compress(const fl_context *ctx, fl_least_squares *problem, size_t fits);

/* correlations = A' residual: the gradient of the squares, negated. */
void fl_least_squares_correlate(const fl_least_squares *problem, const double *residual,
                                double *correlations);

/* sum = the sum of columns start to end - 1. */
void fl_least_squares_sum_columns(const fl_least_squares *problem, size_t start, size_t end,
                                  double *sum);

/* residual = b - A beta. */
void fl_least_squares_residual(const fl_least_squares *problem, const double *beta,
                               double *residual);

/* vector -= A beta. */
void fl_least_squares_subtract(const fl_least_squares *problem, const double *beta, double *vector);

/* The length of A beta if no terms cancelled. */
double fl_least_squares_gross_length(const fl_least_squares *problem, const double *beta);

/* The error that rounding may leave in the product of this residual with a column of length 1. */
double fl_least_squares_rounding(const fl_least_squares *problem, double residual_norm);

double fl_squared_length(size_t n, const double *vector);

/* The runs of equal values that are not 0: the fit's degrees of freedom. */
size_t fl_free_segments(const fl_least_squares *problem, const double *beta);

double fl_penalty_value(const fl_least_squares *problem, fl_penalty penalty, const double *beta);

#endif
