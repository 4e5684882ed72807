#include "core/regression/gap.h"

#include <cblas.h>
#include <math.h>

static const double GROWTH = 1 + FL_DUAL_SHRINKAGE;

/* h is in the ball iff h[j] = lambda1 s[j] + u[j-1] - u[j] with |s| <= 1, |u| <= lambda2 and u = 0
 * beyond both ends of each group. The values that u[j] can take form an interval. */
bool fl_dual_feasible(const fl_least_squares *problem, fl_penalty penalty, const fl_dual *dual)
{
    double lambda1 = penalty.lambda1 * GROWTH, lambda2 = penalty.lambda2 * GROWTH;
    double low = 0, high = 0;
    for (size_t g = 0, j = 0; j < problem->p; g++)
        for (size_t end = fl_column_group_end(problem, g); j < end; j++) {
            double freedom = lambda1 + FL_DUAL_ROUNDINGS * dual->rounding * problem->norms[j];
            double bound = j + 1 < end ? lambda2 : 0;
            low -= dual->correlations[j] + freedom;
            high -= dual->correlations[j] - freedom;
            if (!(low <= bound && high >= -bound))
                return false;
            low = low < -bound ? -bound : low;
            high = high > bound ? bound : high;
        }
    return true;
}

/* The squared length of the error in a computed residual. */
static double residual_noise(const fl_least_squares *problem, const double *beta)
{
    double terms = sqrt(fl_squared_length(problem->n, problem->b)) +
                   fl_least_squares_gross_length(problem, beta);
    double error = fl_least_squares_rounding(problem, terms);
    return error * error;
}

double fl_relative_gap(const fl_least_squares *problem, fl_penalty penalty, const fl_dual *dual,
                       const double *beta, double loss, double loss_gap)
{
    double value = fl_penalty_value(problem, penalty, beta);
    double gap = loss_gap + value -
                 cblas_ddot((int)problem->p, beta, 1, dual->correlations, 1) / GROWTH -
                 FL_DUAL_ROUNDINGS * dual->rounding * fl_least_squares_gross_length(problem, beta);
    return gap <= 0 ? 0 : gap / (loss + value);
}

double fl_squares_gap(const fl_least_squares *problem, fl_penalty penalty, const fl_dual *dual,
                      const double *beta, const double *residual)
{
    double squares = 0;
    for (size_t i = 0; i < problem->n; i++) {
        double difference = residual[i] - dual->theta[i] / GROWTH;
        squares += difference * difference;
    }
    return fl_relative_gap(problem, penalty, dual, beta,
                           fl_squared_length(problem->n, residual) / 2,
                           squares / 2 - residual_noise(problem, beta));
}

bool fl_objective_vanishes(const fl_least_squares *problem, fl_penalty penalty, const double *beta,
                           const double *residual)
{
    return fl_squared_length(problem->n, residual) / 2 + fl_penalty_value(problem, penalty, beta) <=
           residual_noise(problem, beta);
}
