/* A hidden Markov model whose states have a level in each channel, fitted by EM (Baum and Welch).
 * The channels' noises are independent. One that is correlated in time counts with its long-run
 * variance, and a drift is backfitted. */
#ifndef FL_JOINT_MARKOV_H
#define FL_JOINT_MARKOV_H

#include "core/segment/joint/smoother.h"
#include "core/segment/search/kernel.h"

/* A channel beneath the states, in its own units. */
typedef struct {
    double mean[FL_LANES];
    double variance, rho; /* of its noise, and the correlation of neighbours */
    double *drift;        /* at each sample; NULL if it has none */
} fl_emission;

static inline double fl_long_run_variance(const fl_emission *emission)
{
    return emission->variance * (1 + emission->rho) / (1 - emission->rho);
}

typedef struct {
    fl_markov markov; /* its count, shares and transitions */
    fl_emission *channels;
    fl_expectation sums;        /* its likelihood, samples and transitions */
    float (*chances)[FL_LANES]; /* of each state at each sample */
} fl_joint_markov;

/* What is left of sample i beneath a level; 0 if it has no weight. */
static inline double fl_residual_of(fl_totals sample, const fl_emission *emission, size_t i,
                                    double level)
{
    double drift = emission->drift ? emission->drift[i] : 0;
    return sample.weight > 0 ? sample.sum / sample.weight - drift - level : 0;
}

static inline double fl_expected_level(const fl_emission *emission, const float *chances)
{
    double level = 0;
    for (size_t k = 0; k < FL_LANES; k++)
        level += chances[k] * emission->mean[k];
    return level;
}

/* Fits the drift of a channel that has one: beneath the expected levels, or if `chances` is NULL,
 * through the samples. */
fl_status fl_fit_drift(const fl_panel *panel, size_t c, float (*chances)[FL_LANES],
                       fl_emission *emission);

/* Starts from the count, the drifts and a guess at the chances. */
fl_status fl_joint_markov_fit(const fl_panel *panel, fl_joint_markov *model);

#endif
