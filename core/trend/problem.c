#include "core/trend/problem.h"

#include <float.h>

#include "core/signal/pool.h"

/* The exponent of a power of two near the size, whose inverse is a double too. */
static int exponent_of(double size)
{
    return size > 0 ? ilogb(fmin(fmax(size, 0x1p-1000), 0x1p1000)) : 0;
}

static void choose_units(fl_trend_problem *problem)
{
    const fl_signal *signal = problem->signal;
    const fl_series *series = &signal->series;
    double largest = 0, heaviest = 0, spacing = 0;
    for (size_t i = 0; i < series->n; i++) {
        largest = fabs(series->y[i]) > largest ? fabs(series->y[i]) : largest;
        heaviest = fl_series_weight(series, i) > heaviest ? fl_series_weight(series, i) : heaviest;
    }
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_signal_sorted_index(signal, fl_group_start(series, g));
        size_t last = fl_signal_sorted_index(signal, fl_group_start(series, g + 1) - 1);
        spacing += (fl_trend_position(problem, last) - fl_trend_position(problem, first)) /
                   (double)series->n;
    }
    problem->y_exponent = exponent_of(largest);
    problem->w_exponent = exponent_of(heaviest);
    problem->t_exponent = exponent_of(spacing);
}

/* Writes the points of group g, and returns how many. */
static size_t pool_ties(fl_trend_problem *problem, size_t g, double *t, double *y, double *w)
{
    const fl_series *series = &problem->signal->series;
    double y_scale = ldexp(1, -problem->y_exponent), w_scale = ldexp(1, -problem->w_exponent);
    double t_scale = ldexp(1, -problem->t_exponent);
    size_t n = 0;
    fl_pool point = {0};
    for (size_t i = fl_group_start(series, g); i < fl_group_start(series, g + 1); i++) {
        double at =
            t_scale * fl_trend_position(problem, fl_signal_sorted_index(problem->signal, i));
        double weight = w_scale * fl_series_weight(series, i);
        fl_pool sample = {{y_scale * series->y[i], 0}, weight > DBL_MIN ? weight : DBL_MIN};
        if (n > 0 && at == t[n - 1]) {
            double gap = fl_pool_gap(&point, &sample);
            problem->tied_squares += fl_pool_reduced_weight(&point, &sample) * gap * gap;
            point = fl_pool_join(&point, &sample);
        } else {
            point = sample;
            t[n++] = at;
        }
        y[n - 1] = fl_sum_value(point.mean);
        w[n - 1] = point.weight;
    }
    for (size_t j = 1; j <= problem->order; j++)
        *(t - j) = t[0];
    return n;
}

/* An offset costs digits only if all values are within a factor of two, and then taking one of them
 * from the others is exact. */
static double take_origin(size_t n, double *y)
{
    double origin = y[0];
    for (size_t i = 0; i < n; i++)
        if (!(fabs(y[i] - origin) <= fabs(origin) / 2))
            return 0;
    for (size_t i = 0; i < n; i++)
        y[i] -= origin;
    return origin;
}

/* A gap relative to an objective that is all rounding would prove nothing, so exact polynomials are
 * set apart. The bound is for the rounding of y, and for that of the solver. */
static fl_status fit_polynomial(fl_trend_problem *problem, fl_trend_group *group)
{
    const fl_trend_points *points = &group->points;
    group->is_polynomial = true;
    if (points->n < problem->order + 2)
        return FL_OK;
    fl_trend_sums sums;
    FL_TRY(fl_trend_solve_group(problem, points, INFINITY, &sums));
    double rounding = 0;
    for (size_t i = 0; i < points->n && problem->order > 0; i++) {
        double error = DBL_EPSILON * (fabs(group->origin) + 256 * fabs(points->y[i]));
        rounding += points->w[i] * error * error;
    }
    group->is_polynomial = problem->order > 0 && sums.squares <= rounding;
    if (!group->is_polynomial)
        problem->lambda_max = fmax(problem->lambda_max, sums.largest_dual);
    return FL_OK;
}

fl_status fl_trend_fit_polynomials(fl_trend_problem *problem)
{
    fl_pace pace = {.ctx = problem->ctx};
    problem->lambda_max = 0;
    for (size_t g = 0; g < problem->signal->series.n_groups; g++) {
        FL_TRY(fit_polynomial(problem, problem->groups + g));
        if (fl_pace_should_stop(&pace, FL_TREND_POINT_WORK * problem->groups[g].points.n))
            return FL_ESTOPPED;
    }
    return FL_OK;
}

fl_status fl_trend_prepare(fl_scratch *scratch, fl_trend_problem *problem)
{
    fl_pace pace = {.ctx = problem->ctx};
    size_t n = problem->signal->series.n, n_groups = problem->signal->series.n_groups;
    problem->groups = fl_scratch_take(scratch, n_groups, sizeof *problem->groups);
    double *y = fl_scratch_take(scratch, 5 * n + problem->order * n_groups, sizeof *y);
    bool *is_knot = fl_scratch_take(scratch, n, sizeof *is_knot);
    if (!problem->groups || !y || !is_knot)
        return FL_ENOMEM;
    double *w = y + n, *x = w + n, *u = x + n, *t = u + n;
    choose_units(problem);
    for (size_t g = 0; g < n_groups; g++) {
        size_t at = problem->n_points;
        t += problem->order;
        size_t count = pool_ties(problem, g, t + at, y + at, w + at);
        problem->n_points += count;
        problem->groups[g] = (fl_trend_group){
            .points = {count, t + at, y + at, w + at, x + at, u + at, is_knot + at},
            .origin = problem->order > 0 ? take_origin(count, y + at) : 0};
        if (fl_pace_should_stop(&pace, FL_TREND_POINT_WORK * count))
            return FL_ESTOPPED;
    }
    return fl_trend_fit_polynomials(problem);
}
