/* Chooses lambda for the least squared error. A fit has df = knots + order + 1 degrees of freedom
 * in each group, and its score is the larger of two estimates of its error on new samples:
 *
 *     generalised cross-validation, RSS / (1 - df / m)^2,  and Mallows' Cp, RSS + 2 df sigma^2.
 *
 * m is the df of y as its own fit, which is below n on rounded data. The first is unsteady as df
 * nears m, and the second relies on sigma. Where the noise is uneven, knots gather in the noisy
 * parts, so Cp charges each the variance around it. Both would reward a fit for following the
 * spikes of heavy tails, so RSS is measured from the data without them (noise.h).
 *
 * The count of knots makes the score jagged, so its least value is a poor guide. The choice is
 * instead the mean of log lambda over its valley, with weights that fall exponentially as the score
 * rises.
 *
 * Both estimates take correlated noise for trend. Its score is instead that of an autoregression of
 * order 1: n log(RSS (1 - rho^2)) + 4 df, where rho is the correlation of neighbouring residuals.
 * A rough trend would pass for such noise, so only the caller can ask for this. */
#include "core/trend/noise.h"

enum {
    /* Steps of the grid in which pieces become half as long, as lambda goes with their length to
     * the power order + 1/2. */
    OCTAVE = 4,
    GRID = 64 * OCTAVE,
    /* The grid goes on above lambda_max, so that a plain polynomial can win. */
    ABOVE = 2 * OCTAVE,
};

/* In variances of the noise: a rise in the score that divides a weight by e, and one that ends the
 * valley. */
static const double TEMPERATURE = 8, VALLEY = 32;

/* Twice Akaike's price, since a knot takes out some correlation as well as its share of the
 * squares. With knots at over a third of the points, the residuals no longer show the correlation.
 */
static const double CORRELATED_PRICE = 4, CORRELATED_MOST_KNOTS = 1.0 / 3;

typedef struct {
    const fl_trend_problem *problem; /* with its spikes capped */
    const double *despiked;
    fl_trend_noise noise;
    bool correlated;
    double n, polynomial_df, most_df;
    double scores[GRID], dfs[GRID]; /* a score is NaN until fitted, and infinite if of no use */
    size_t best;
} grid;

/* Starts just above lambda_max, clear of its rounding. */
static double lambda_at(const fl_trend_problem *problem, double step)
{
    return problem->lambda_max * (1 + 0x1p-20) *
           exp2(-step * ((double)problem->order + 0.5) / OCTAVE);
}

/* Of the present fit. Residuals are from the despiked points, and weighted. */
typedef struct {
    double squares, lagged_products;
    double variance_at_knots;
} residual_sums;

static residual_sums sum_residuals(const grid *g)
{
    const fl_trend_problem *problem = g->problem;
    const double *y = g->despiked;
    residual_sums sums = {0};
    for (size_t k = 0, jump = 0; k < problem->signal->series.n_groups; k++) {
        const fl_trend_points *points = &problem->groups[k].points;
        double previous = 0;
        for (size_t i = 0; i < points->n; i++) {
            double residual = sqrt(points->w[i]) * (*y++ - points->x[i]);
            sums.squares += residual * residual;
            sums.lagged_products += residual * previous;
            previous = residual;
            if (points->is_knot[i])
                sums.variance_at_knots += fl_trend_variance_at(&g->noise, jump);
            jump += i > problem->order;
        }
    }
    return sums;
}

static double independent_score(const grid *g, residual_sums sums, double df)
{
    double left = 1 - df / g->most_df, squares = g->problem->tied_squares + sums.squares;
    double variance = g->noise.variance;
    double covariance = fmax(df * variance, g->polynomial_df * variance + sums.variance_at_knots);
    return left > 0 ? fmax(squares / (left * left), squares + 2 * covariance) : INFINITY;
}

/* As a sum of squares, like the other score. */
static double correlated_score(const grid *g, residual_sums sums, double df)
{
    if (df - g->polynomial_df > CORRELATED_MOST_KNOTS * (g->most_df - g->polynomial_df))
        return INFINITY;
    double rho = sums.lagged_products > 0 ? sums.lagged_products / sums.squares : 0;
    return (g->problem->tied_squares + sums.squares * (1 - rho * rho)) *
           exp(CORRELATED_PRICE * df / g->n);
}

static fl_status score(grid *g, size_t step)
{
    if (!isnan(g->scores[step]))
        return FL_OK;
    double lambda = lambda_at(g->problem, (double)step);
    fl_trend_sums sums;
    FL_TRY(fl_trend_solve(g->problem, lambda, &sums));
    double df = g->dfs[step] = g->polynomial_df + (double)sums.n_knots;
    g->scores[step] = INFINITY;
    if (fl_trend_is_certified(&sums, lambda))
        g->scores[step] =
            (g->correlated ? correlated_score : independent_score)(g, sum_residuals(g), df);
    g->best = g->scores[step] < g->scores[g->best] ? step : g->best;
    return FL_OK;
}

/* The score may rise and fall again, as when a fast wave comes into reach. But none is much below
 * (n + df) sigma^2, with n sigma^2 known to about 2 sqrt(n) sigma^2, and that ends the descent. */
static fl_status descend(grid *g)
{
    for (size_t step = 0; step < GRID; step += OCTAVE) {
        FL_TRY(score(g, step));
        double least = (g->n - 6 * sqrt(g->n) + g->dfs[step]) * g->noise.variance;
        if (isinf(g->scores[step]) || least > g->scores[g->best] ||
            g->dfs[step] >= (double)g->problem->n_points)
            break;
    }
    return FL_OK;
}

/* How far the score is above the best, in variances of the noise. */
static double rise_at(const grid *g, size_t step)
{
    return (g->scores[step] / g->scores[g->best] - 1) * (g->n + g->dfs[g->best]);
}

static fl_status average_valley(grid *g, double *mean_step)
{
    size_t first = g->best, last = g->best;
    while (first > 0 && rise_at(g, first) < VALLEY)
        FL_TRY(score(g, --first));
    /* Once every point is fitted there is nothing further to find. */
    while (last + 1 < GRID && rise_at(g, last) < VALLEY &&
           g->dfs[last] < (double)g->problem->n_points)
        FL_TRY(score(g, ++last));
    double total = 0, moment = 0;
    for (int step = first > 0 ? (int)first : -ABOVE; step <= (int)last; step++) {
        double weight = exp(-rise_at(g, step > 0 ? (size_t)step : 0) / TEMPERATURE);
        total += weight;
        moment += weight * step;
    }
    *mean_step = moment > 0 ? moment / total : 0;
    return FL_OK;
}

fl_status fl_trend_tune(const fl_trend_problem *problem, bool correlated, double *lambda)
{
    FL_SCRATCH(scratch, problem->ctx);
    fl_trend_problem capped = *problem;
    grid g = {.problem = &capped, .correlated = correlated, .n = (double)problem->signal->series.n};
    *lambda = 0;
    FL_TRY(fl_trend_measure_noise(&scratch, problem, correlated, &g.noise));
    if (g.noise.variance == 0)
        return FL_OK;
    g.polynomial_df = (double)(problem->n_points - g.noise.jumps);
    g.most_df = g.n - (double)g.noise.zero_jumps;

    size_t n_groups = problem->signal->series.n_groups;
    double *y = fl_scratch_take(&scratch, problem->n_points, sizeof *y);
    double *despiked = fl_scratch_take(&scratch, problem->n_points, sizeof *despiked);
    capped.groups = fl_scratch_take(&scratch, n_groups, sizeof *capped.groups);
    if (!y || !despiked || !capped.groups)
        return FL_ENOMEM;
    fl_trend_despike(problem, &g.noise, despiked, y);
    g.despiked = despiked;
    for (size_t k = 0; k < n_groups; y += problem->groups[k++].points.n) {
        capped.groups[k] = problem->groups[k];
        capped.groups[k].points.y = y;
    }
    FL_TRY(fl_trend_fit_polynomials(&capped));
    if (capped.lambda_max == 0)
        return FL_OK;

    for (size_t step = 0; step < GRID; step++)
        g.scores[step] = NAN;
    double step;
    FL_TRY(descend(&g));
    FL_TRY(average_valley(&g, &step));
    *lambda = lambda_at(&capped, step);
    return FL_OK;
}
