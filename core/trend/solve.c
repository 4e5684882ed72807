/* The fit of each group at one lambda. */
#include <float.h>
#include <string.h>

#include "core/chain/chain.h"
#include "core/signal/levels.h"
#include "core/trend/problem.h"

/* Below this, in the problem's units, lambda is lost in the rounding of the largest sample. */
static const double TINY_LAMBDA = 0x1p-50;

double fl_trend_jump_in_data(const fl_trend_group *group, size_t order, size_t i, double *variance)
{
    const fl_trend_points *points = &group->points;
    size_t first = i - order - 1;
    double jump = 0, size = 0;
    *variance = 0;
    for (size_t a = first; a <= i; a++) {
        double product = 1;
        for (size_t b = first; b <= i; b++)
            product *= a == b ? 1 : points->t[a] - points->t[b];
        double coefficient = (points->t[i] - points->t[first]) / product;
        jump += coefficient * points->y[a];
        size += fabs(coefficient * (points->y[a] + group->origin));
        *variance += coefficient * coefficient / points->w[a];
    }
    return fabs(jump) <= 8 * DBL_EPSILON * size ? 0 : jump;
}

/* Takes y as its own fit. With u = lambda sign(jump), the gap is 1/2 sum (D'u)^2 / w, and each
 * point is in at most order + 2 jumps. The gap is made infinite if any jump could change sign.
 * Otherwise the huge objective of one wild sample would certify any fit of the rest. */
static void interpolate(const fl_trend_group *group, size_t order, double lambda,
                        fl_trend_sums *sums)
{
    const fl_trend_points *points = &group->points;
    memcpy(points->x, points->y, points->n * sizeof *points->x);
    memset(points->is_knot, 0, points->n * sizeof(bool));
    *sums = (fl_trend_sums){0};
    for (size_t i = order + 1; i < points->n && !group->is_polynomial; i++) {
        double variance, jump = fl_trend_jump_in_data(group, order, i, &variance);
        points->is_knot[i] = jump != 0;
        sums->n_knots += jump != 0;
        sums->variation += fabs(jump);
        double closing = jump != 0 ? lambda * variance * (double)(order + 2) : 0;
        sums->gap += closing <= fabs(jump) ? lambda * closing / 2 : INFINITY;
    }
}

/* Order 0 is the fused lasso, whose solver is exact. */
static fl_status fit_steps(const fl_context *ctx, const fl_trend_points *points, double lambda,
                           fl_trend_sums *sums)
{
    fl_series series = fl_series_of(points->n, points->y, points->w);
    const double *x = points->x;
    FL_TRY(fl_chain_fit(ctx, &series, lambda, points->x));
    *sums = (fl_trend_sums){.squares = fl_levels_rss(&series, x),
                            .variation = fl_levels_variation(&series, x)};
    double u = 0;
    for (size_t i = 0; i < points->n; i++) {
        points->is_knot[i] = i > 0 && x[i] != x[i - 1];
        sums->n_knots += points->is_knot[i];
        u += points->w[i] * (x[i] - points->y[i]);
        sums->largest_dual = fabs(u) > sums->largest_dual ? fabs(u) : sums->largest_dual;
    }
    return FL_OK;
}

fl_status fl_trend_solve_group(const fl_trend_problem *problem, const fl_trend_points *points,
                               double lambda, fl_trend_sums *sums)
{
    static fl_trend_solver *const solvers[] = {fit_steps, fl_trend_linear, fl_trend_quadratic,
                                               fl_trend_cubic};
    return solvers[problem->order](problem->ctx, points, lambda, sums);
}

fl_status fl_trend_solve(const fl_trend_problem *problem, double lambda, fl_trend_sums *total)
{
    *total = (fl_trend_sums){.squares = problem->tied_squares};
    fl_pace pace = {.ctx = problem->ctx};
    for (size_t g = 0; g < problem->signal->series.n_groups; g++) {
        const fl_trend_group *group = problem->groups + g;
        fl_trend_sums sums;
        if (group->is_polynomial || (problem->order > 0 && lambda < TINY_LAMBDA))
            interpolate(group, problem->order, lambda, &sums);
        else
            FL_TRY(fl_trend_solve_group(problem, &group->points, lambda, &sums));
        total->squares += sums.squares;
        total->variation += sums.variation;
        total->gap += sums.gap;
        total->n_knots += sums.n_knots;
        /* A fit takes several passes, and a short one never polls by itself. */
        if (fl_pace_should_stop(&pace, group->points.n * 4 * FL_TREND_POINT_WORK))
            return FL_ESTOPPED;
    }
    return FL_OK;
}
