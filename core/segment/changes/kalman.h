/* A Kalman filter for a segment's level, slope and wave. The model is the same in reverse, so it
 * runs either way. Its covariances are in units of the segment's variance, which it need not know.
 */
#ifndef FL_CHANGES_KALMAN_H
#define FL_CHANGES_KALMAN_H

#include "core/segment/changes/problem.h"

/* The variance of what is unknown. A larger one would cancel too many digits. */
#define FL_DIFFUSE 1e9

/* The state, and its covariances by their initials. */
typedef struct {
    double level, slope, wave;
    double ll, ls, ss, lw, sw, ww;
    double time;
    double variance; /* the segment's, as far as it was known beforehand */
    double drift;    /* multiplies the walk and the bend, which do not follow the noise */
    /* Of the segment's innovations so far: their squares, their count, and the product of their
     * variances, which is product * exp(log_product). */
    double squares, count, product, log_product;
    /* Of the level and the slope, how many are unknown. And the innovations that only found one,
     * which are not in the count. */
    int unknown, found;
} fl_belief;

/* Knows nothing, at sample i of the cut's segment. */
fl_belief fl_belief_start(const fl_change_problem *problem, const fl_cut *cut, size_t i);

/* Moves to the time of sample i. */
void fl_belief_move(const fl_change_problem *problem, size_t i, fl_belief *belief);

/* Passes the cut's boundary, and forgets whatever may change there. */
void fl_belief_cross(const fl_change_problem *problem, const fl_cut *cut, bool backwards,
                     fl_belief *belief);

/* Takes in samples start to end - 1, in reverse if `backwards`. Unless it is NULL, item i of
 * `innovations` becomes that of sample i in its standard deviations, or NAN if it has none. */
fl_status fl_belief_run(const fl_change_problem *problem, size_t start, size_t end, bool backwards,
                        double *innovations, fl_belief *belief);

/* Takes the belief forwards from the start of segment k to that of the next. */
fl_status fl_belief_pass(const fl_change_problem *problem, const fl_cuts *cuts, size_t k,
                         double *innovations, fl_belief *belief);

/* The likeliest variance of `count` innovations, and minus their log-likelihood with it. */
static inline double fl_likeliest_variance(const fl_change_problem *problem, double squares,
                                           double count)
{
    return squares > count * problem->view.floor && count > 0 ? squares / count
                                                              : problem->view.floor;
}

static inline double fl_squares_cost(const fl_change_problem *problem, double squares, double count)
{
    double variance = fl_likeliest_variance(problem, squares, count);
    return (count * log(variance) + squares / variance) / 2;
}

/* The log-likelihood of the problem with these cuts, where anything that may change has a diffuse
 * prior at each. It leaves out the weights' own term. `innovations` is as above. */
fl_status fl_cuts_likelihood(const fl_change_problem *problem, const fl_cuts *cuts,
                             double *innovations, double *likelihood);

/* Item k of any `beliefs` becomes what the samples from cut k on say of the state there.
 * Unless `variances_held`, this also estimates the cuts' variances and the problem's. */
fl_status fl_cuts_filter_back(fl_change_problem *problem, fl_cuts *cuts, bool variances_held,
                              fl_belief *beliefs);

#endif
