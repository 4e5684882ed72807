/* Tuning and fitting the FLSA in a test, which fails if they do. */
#ifndef TESTS_PENALTIES_H
#define TESTS_PENALTIES_H

#include "core/flsa/tune.h"

/* Chooses each penalty that is NaN. */
fl_penalty tuned_penalties(const fl_series *series, int criterion, double sigma, double lambda1,
                           double lambda2);

void fit_flsa(const fl_series *series, fl_penalty penalties, double *x);

#endif
