/* Fused lasso regression (Tibshirani, Saunders, Rosset, Zhu and Knight 2005):
 *
 *     minimise 1/2 mean (y - intercept - X beta)^2
 *              + lambda1 sum |beta[j]| + lambda2 sum |beta[j+1] - beta[j]|,
 *
 * where the mean is weighted. Every fit is certified to be within 1e-9 of the optimum, relative to
 * it, or the call is FL_ENOCONVERGE. Memory is O(n p). To choose the penalties, see tune.h. */
#ifndef FL_REGRESSION_H
#define FL_REGRESSION_H

#include <math.h>

#include "core/base/context.h"
#include "core/regression/problem.h"

/* They keep every BLAS index within an int, and bound the time between two polls. */
enum {
    FL_REGRESSION_MAX_CELLS = 100000000, /* n p */
    FL_REGRESSION_MAX_COLUMNS = 1000000,
    FL_REGRESSION_MAX_RANK = 5000, /* the lesser of n and p */
    FL_REGRESSION_MAX_AXIS = 100   /* values of one penalty in a grid */
};

typedef struct {
    size_t n, p;     /* at least 1 */
    const double *x; /* n x p, row-major, finite */
    const double *y; /* finite, or NaN to leave the row out */
    const double *w; /* finite; 0 leaves the row out; NULL means all 1 */
    /* Penalise the coefficients of the columns scaled to variance 1, unless they are constant, or
     * would be but for rounding. */
    bool standardize;
    bool intercept;
} fl_regression;

static inline bool fl_regression_uses_row(const fl_regression *data, size_t i)
{
    return !isnan(data->y[i]) && (!data->w || data->w[i] > 0);
}

size_t fl_regression_rows_used(const fl_regression *data);

/* Each value is finite and at least 0; they may come in any order. */
typedef struct {
    size_t count;
    double values[FL_REGRESSION_MAX_AXIS];
} fl_axis;

/* Pair (i, j) has the index i * lambda2.count + j. */
typedef struct {
    fl_axis lambda1, lambda2;
} fl_grid;

static inline fl_grid fl_grid_of(fl_penalty penalty)
{
    return (fl_grid){{1, {penalty.lambda1}}, {1, {penalty.lambda2}}};
}

/* The caller supplies the arrays, and may leave any but the first NULL. A number too large for a
 * double comes out infinite or NaN. */
typedef struct {
    double *scaled_coefficients; /* p: with exact zeros and exact ties */
    double *coefficients;        /* p: for the columns as given */
    double *fitted;              /* n, rows left out included */
    double *predictions;         /* one for each new row */
    bool wants_kkt_residual;     /* it costs two products with X; NaN if not */
    fl_penalty penalty;
    double intercept, objective;
    /* |beta - prox(beta - gradient)| / (|y| + |beta| + |gradient|), in units where y and the
     * longest column have a length near 1. */
    double kkt_residual;
} fl_regression_fit;

/* Rows to predict: row-major and finite, with the p columns of the data. */
typedef struct {
    size_t count;
    const double *x;
} fl_new_rows;

/* Fits every pair of the grid, each from its neighbour's solution. FL_EINVAL if no row is used or
 * the data are past a limit. FL_ERANGE if the scaled coefficients, or the ratios of the columns, do
 * not fit in doubles. */
fl_status fl_regression_solve(const fl_context *ctx, const fl_regression *data, const fl_grid *grid,
                              fl_new_rows new_rows, fl_regression_fit *fits);

#endif
