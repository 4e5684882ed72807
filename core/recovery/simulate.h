/* The experiment of Qian and Jia for any truth: add white Gaussian noise, fit, and compare patterns
 * (pattern.h). Each lasso is judged by the best fit on its whole path, and the segmentation by its
 * one untuned fit. */
#ifndef FL_RECOVERY_SIMULATE_H
#define FL_RECOVERY_SIMULATE_H

#include <stdint.h>

#include "core/base/context.h"

typedef enum { FL_METHOD_FLSA, FL_METHOD_PRECONDITIONED, FL_METHOD_SEGMENT, FL_METHODS } fl_method;

typedef struct {
    size_t n;            /* 1 to FL_MAX_SAMPLES */
    const double *truth; /* finite */
    size_t n_sigmas;
    const double *sigmas; /* finite and at least 0 */
    size_t trials;        /* at least 1 */
    uint64_t seed;
    bool runs[FL_METHODS];
} fl_experiment;

typedef struct {
    double recovery;  /* the share of trials with no loss */
    double std_error; /* of that share */
    double mean_pattern_loss;
} fl_outcome;

/* Writes outcomes[method * n_sigmas + s] for each method that runs. A trial's noise depends only on
 * the seed and the trial's number, so no outcome depends on the threads, or on the other methods
 * and sigmas. Each thread needs 33 bytes a sample, and the scratch of one fit. FL_ERANGE if doubles
 * cannot hold the noise on every level: when one is 2^40 times a sigma, and 2^16 times the least
 * jump, from the rest. */
fl_status fl_simulate(const fl_context *ctx, const fl_experiment *experiment, fl_outcome *outcomes);

#endif
