#include "core/trend/trend.h"

#include "core/trend/problem.h"

/* The polynomial through points first to last, at a position. Its nodes are spread out among them,
 * so that their rounding is not magnified. */
static double polynomial_at(const fl_trend_points *points, size_t order, size_t first, size_t last,
                            double position)
{
    size_t degree = last - first < order ? last - first : order;
    double t[FL_TREND_MAX_ORDER + 1], x[FL_TREND_MAX_ORDER + 1];
    for (size_t j = 0; j <= degree; j++) {
        size_t node = j > 0 ? first + j * (last - first) / degree : first;
        t[j] = points->t[node];
        x[j] = points->x[node];
    }
    /* Neville's scheme. */
    for (size_t width = 1; width <= degree; width++)
        for (size_t j = 0; j + width <= degree; j++)
            x[j] += (x[j + 1] - x[j]) * ((position - t[j]) / (t[j + width] - t[j]));
    return x[0];
}

/* Writes the estimate and the knots of a group's sorted samples. Between two points, steps keep the
 * level of the earlier. Higher orders take the polynomial of the next point, which passes through
 * both. A cubic takes that of the point after, which passes through two on each side. */
static fl_status write_group(const fl_trend_problem *problem, const fl_trend_group *group,
                             size_t start, size_t end, fl_trend *trend)
{
    const fl_trend_points *points = &group->points;
    size_t order = problem->order, point = 0, listed = 0, first = 0, last = 0;
    double t_scale = ldexp(1, -problem->t_exponent), y_unit = ldexp(1, problem->y_exponent);
    for (size_t i = start; i < end; i++) {
        double position = t_scale * fl_trend_position(problem, i);
        if (point + 1 < points->n && position > points->t[point])
            point++;
        double value = points->x[point];
        if (position == points->t[point]) {
            if (point > listed && point + order < points->n && points->is_knot[point + order])
                trend->knots[trend->n_knots++] = (uint32_t)i;
            listed = point;
        } else if (order == 0) {
            value = points->x[point - (point > 0 && position < points->t[point])];
        } else {
            size_t later = point + (order == 3 && point + 1 < points->n);
            if (later >= last) {
                for (first = later; first > 0 && !points->is_knot[first];)
                    first--;
                for (last = later + 1; last < points->n && !points->is_knot[last];)
                    last++;
            }
            value = polynomial_at(points, order, first > 0 ? first - order : 0, last - 1, position);
        }
        value = (group->origin + value) * y_unit;
        if (!isfinite(value))
            return FL_ERANGE;
        trend->x[fl_layout_sent_index(problem->signal->layout, i)] = value;
    }
    return FL_OK;
}

static fl_status write_fit(const fl_trend_problem *problem, fl_trend *trend)
{
    const fl_signal *signal = problem->signal;
    trend->n_knots = 0;
    for (size_t sent = 0, g = 0; sent < signal->layout->n_groups; sent++) {
        size_t start = fl_layout_group_start(signal->layout, sent);
        size_t end = fl_layout_group_start(signal->layout, sent + 1);
        if (g < signal->series.n_groups &&
            fl_signal_sorted_index(signal, fl_group_start(&signal->series, g)) < end)
            FL_TRY(write_group(problem, problem->groups + g++, start, end, trend));
        else
            for (size_t i = start; i < end; i++)
                trend->x[fl_layout_sent_index(signal->layout, i)] = NAN;
    }
    return FL_OK;
}

fl_status fl_trend_fit(const fl_context *ctx, const fl_signal *signal, const double *positions,
                       size_t order, double lambda, fl_trend *trend)
{
    if (order > FL_TREND_MAX_ORDER || lambda < 0)
        return FL_EINVAL;
    FL_SCRATCH(scratch, ctx);
    fl_trend_problem problem = {
        .ctx = ctx, .signal = signal, .positions = positions, .order = order};
    FL_TRY(fl_trend_prepare(&scratch, &problem));

    /* D x is order! times the jumps of the solvers. */
    static const double factorial[] = {1, 1, 2, 6};
    int exponent = problem.y_exponent + problem.w_exponent + (int)order * problem.t_exponent;
    double chosen = 0, scaled;
    if (isnan(lambda)) {
        FL_TRY(fl_trend_tune(&problem, trend->correlated, &chosen));
        lambda = ldexp(chosen / factorial[order], exponent);
    }
    /* A chosen lambda lies between those that were tried, and may have to rise a little to be
     * certified. Beside a sentinel it would have to rise until it flattened all the rest. */
    enum { MOST_DOUBLINGS = 10 };
    fl_trend_sums sums;
    for (int doublings = 0;; doublings++, lambda *= 2) {
        if (chosen > 0 && !isnormal(lambda))
            return FL_ERANGE;
        scaled = ldexp(lambda, -exponent) * factorial[order];
        FL_TRY(fl_trend_solve(&problem, scaled, &sums));
        if (fl_trend_is_certified(&sums, scaled))
            break;
        if (chosen == 0 || doublings == MOST_DOUBLINGS)
            return FL_ENOCONVERGE;
    }
    double objective = fl_trend_objective(&sums, scaled);
    trend->lambda = lambda;
    trend->objective = ldexp(objective, 2 * problem.y_exponent + problem.w_exponent);
    trend->gap = objective > 0 ? sums.gap / objective : 0;
    return write_fit(&problem, trend);
}
