/* Columns C that can be added, removed and merged, with an upper triangular R such that
 *
 *     R'R = C'C + damping diag(size)^2.
 *
 * The damping lets columns be dependent, or outnumber the rows: a Newton step is then very long in
 * the directions of the null space of C, and ends at the first bound it meets. */
#ifndef FL_REGRESSION_FACTOR_H
#define FL_REGRESSION_FACTOR_H

#include "core/base/context.h"

typedef struct {
    size_t n;
    size_t count, factored; /* columns, and how many of the first R covers */
    size_t capacity;
    double damping;
    double *columns; /* n x capacity; column i is in slot[i], which ascends */
    size_t *slot;
    double *size;     /* at least the length of the column, and positive */
    double *triangle; /* R, in rows of `capacity` */
    /* The right-hand side of R step = rhs. Removing a column rotates it along with R, so the step
     * stays optimal for the columns that are left. */
    double *rhs;
    double *moved;   /* how far each column's coefficient has gone since fl_factor_begin_descent */
    double *scratch; /* `capacity` values */
} fl_factor;

fl_factor fl_factor_empty(size_t n);
void fl_factor_release(const fl_context *ctx, fl_factor *factor);
fl_status fl_factor_reserve(const fl_context *ctx, fl_factor *factor, size_t capacity);

/* The n values of column i. */
double *fl_factor_column(const fl_factor *factor, size_t i);
/* Adds a last column and returns its n values, for the caller to fill. */
double *fl_factor_append(fl_factor *factor, double size);
/* Extends R to the columns appended. */
fl_status fl_factor_update(const fl_context *ctx, fl_factor *factor);

/* For nearly collinear columns. From the next update on, each cut divides the usual damping by
 * 1,000. With any cut, R is built by Householder QR, which is slower but does not square the
 * condition number. At the most cuts, the damping is about the rounding of C itself. */
enum { FL_MOST_DAMPING_CUTS = 5 };
void fl_factor_cut_damping(fl_factor *factor, int cuts);

/* Starts a descent. `rhs` holds the objective's downhill slope along each column. */
void fl_factor_begin_descent(fl_factor *factor);
/* The Newton step for what is left of the descent, valid until the next call. O(count^2). */
const double *fl_factor_step(fl_factor *factor);
void fl_factor_advance(fl_factor *factor, const double *step, double fraction);
/* Ends a descent: residual -= C moved. */
void fl_factor_end_descent(fl_factor *factor, double *residual);

/* Both take out column i, so that later ones move down by one, and subtract its movement from the
 * residual. A merge first adds it to column j > i. O(n + count (count - i)). */
void fl_factor_remove(fl_factor *factor, size_t i, double *residual);
void fl_factor_merge(fl_factor *factor, size_t i, size_t j, double *residual);

/* rhs = C' vector. */
void fl_factor_correlate(fl_factor *factor, const double *vector);
/* product += C coefficients. */
void fl_factor_multiply(fl_factor *factor, const double *coefficients, double *product);

#endif
