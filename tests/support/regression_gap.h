/* The optimality of a regression fit, checked in long double with none of the solver's code. */
#ifndef TESTS_REGRESSION_GAP_H
#define TESTS_REGRESSION_GAP_H

#include "core/regression/regression.h"

typedef struct {
    double objective;
    double objective_noise; /* what rounding the data and the coefficients can change in it */
    /* A proven bound on the distance from the optimum, relative to the objective. It is small only
     * if the zeros and ties of the coefficients are those of an optimum. */
    double gap;
} regression_verdict;

/* beta is the scaled coefficients. O(n p + p^2 + n k^2) with k segments. */
regression_verdict judge_regression(const fl_regression *data, fl_penalty penalty,
                                    const double *beta);

#endif
