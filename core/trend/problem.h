/* A signal as the solvers take it: a point for each distinct position, and everything scaled by
 * powers of two to be near 1. Private to core/trend. */
#ifndef FL_TREND_PROBLEM_H
#define FL_TREND_PROBLEM_H

#include <math.h>

#include "core/base/scratch.h"
#include "core/trend/fit.h"
#include "core/trend/solver.h"

typedef struct {
    fl_trend_points points; /* perhaps too few for a solver */
    double origin;          /* taken from y, after scaling and with no rounding */
    bool is_polynomial;     /* to within the rounding of y, which is then its own fit */
} fl_trend_group;

typedef struct {
    const fl_context *ctx;
    const fl_signal *signal;
    const double *positions;
    size_t order;
    int y_exponent, w_exponent, t_exponent; /* the units */
    fl_trend_group *groups;                 /* one for each of the series */
    size_t n_points;
    double tied_squares; /* of the samples about the means of their points */
    double lambda_max;   /* the least that leaves no knot */
} fl_trend_problem;

/* Completes a problem whose first four members are set. */
fl_status fl_trend_prepare(fl_scratch *scratch, fl_trend_problem *problem);

/* Sets lambda_max and each is_polynomial. For use again after y has changed. */
fl_status fl_trend_fit_polynomials(fl_trend_problem *problem);

/* The position of a sample, in the caller's units. */
static inline double fl_trend_position(const fl_trend_problem *problem, size_t sorted_index)
{
    if (!problem->positions)
        return (double)sorted_index;
    return problem->positions[fl_layout_sent_index(problem->signal->layout, sorted_index)];
}

/* Fits every group, and adds up their sums and the tied squares. lambda is from 0 to infinity. */
fl_status fl_trend_solve(const fl_trend_problem *problem, double lambda, fl_trend_sums *total);

/* For a group of at least order + 2 points, and a positive lambda. */
fl_status fl_trend_solve_group(const fl_trend_problem *problem, const fl_trend_points *points,
                               double lambda, fl_trend_sums *sums);

static inline bool fl_trend_is_certified(const fl_trend_sums *sums, double lambda)
{
    double objective = fl_trend_objective(sums, lambda);
    return isfinite(objective) && sums->gap <= FL_TREND_GAP * objective;
}

/* The jump of y itself at a point from order + 1 on, or 0 if it is within rounding. *variance is
 * what it has in noise of variance 1 / w. */
double fl_trend_jump_in_data(const fl_trend_group *group, size_t order, size_t i, double *variance);

/* Chooses lambda, in the problem's units, for the least squared error. 0 if there is no noise. */
fl_status fl_trend_tune(const fl_trend_problem *problem, bool correlated, double *lambda);

#endif
