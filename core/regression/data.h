/* The inputs of a regression: its data, and a grid of penalties. */
#ifndef FL_REGRESSION_DATA_H
#define FL_REGRESSION_DATA_H

#include <math.h>

#include "core/regression/family.h"
#include "core/regression/least_squares.h"

/* These limits keep every BLAS index within an int, and bound the time between two polls. */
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
    fl_family family; /* y is in its range */
    /* Groups of columns, which are never fused: rising offsets from 0 to p. NULL for one group. */
    const size_t *group_start;
} fl_regression;

static inline bool fl_regression_uses_row(const fl_regression *data, size_t i)
{
    return !isnan(data->y[i]) && (!data->w || data->w[i] > 0);
}

static inline size_t fl_regression_rows_used(const fl_regression *data)
{
    size_t count = 0;
    for (size_t i = 0; i < data->n; i++)
        count += fl_regression_uses_row(data, i);
    return count;
}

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

#endif
