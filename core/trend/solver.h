/* Trend filtering of one group at distinct positions, for an order k of 1 to 3:
 *
 *     minimise 1/2 sum w (y - x)^2 + lambda sum |jump[i]|,
 *
 * where jump[i] = x[t[i-k], ..., t[i]] - x[t[i-k-1], ..., t[i-1]], in divided differences, is the
 * change in the leading coefficient at point i. Private to core/trend. */
#ifndef FL_TREND_SOLVER_H
#define FL_TREND_SOLVER_H

#include "core/base/context.h"

/* The work of one pass for each point, as fl_pace counts it. */
enum { FL_TREND_POINT_WORK = 16 };

/* Each array has n values, and n is at least k + 2. */
typedef struct {
    size_t n;
    const double *t; /* rising; t[-k] to t[-1] are copies of t[0] */
    const double *y, *w;
    double *x;
    double *u;     /* scratch for the dual */
    bool *is_knot; /* whether the jump at each point is other than 0 */
} fl_trend_points;

typedef struct {
    double squares;   /* sum w (y - x)^2 */
    double variation; /* sum |jump| */
    double gap;       /* bounds the objective less its least value */
    double largest_dual;
    size_t n_knots;
} fl_trend_sums;

static inline double fl_trend_objective(const fl_trend_sums *sums, double lambda)
{
    return sums->squares / 2 + (sums->n_knots > 0 ? lambda * sums->variation : 0);
}

/* Fills x and is_knot with the best fit that it finds, which the caller judges by its gap.
 * lambda is positive. If it is infinite the fit is a polynomial, and largest_dual is the least
 * lambda that gives it. */
typedef fl_status fl_trend_solver(const fl_context *ctx, const fl_trend_points *points,
                                  double lambda, fl_trend_sums *sums);

fl_trend_solver fl_trend_linear, fl_trend_quadratic, fl_trend_cubic;

#endif
