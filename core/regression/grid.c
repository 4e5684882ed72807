#include "core/regression/grid.h"

#include <cblas.h>
#include <math.h>

#include "core/regression/design.h"

/* In powers of ten: the steps of a grid and of a single axis, the depth below the largest lambda1
 * at which both start out, and how far an axis is extended, each time and in all. */
static const double grid_step = 0.4, line_step = 0.125, first_depth = 2;
static const double extension = 0.75, whole_depth = 11;

/* The least lambda2 that holds coefficients together against these correlations: the widest swing
 * of their running sum, once lambda1 has taken up their mean. */
static double fusing_penalty(size_t p, const double *correlations)
{
    double mean = 0, sum = 0, widest = 0;
    for (size_t j = 0; j < p; j++)
        mean += correlations[j] / (double)p;
    for (size_t j = 0; j + 1 < p; j++) {
        sum += correlations[j] - mean;
        widest = fmax(widest, fabs(sum));
    }
    return widest;
}

/* A fused solution lies between 0 and the best constant, and the swing is convex in between. */
static fl_status largest_penalties(const fl_context *ctx, const fl_problem *problem,
                                   fl_penalty *top)
{
    int n = (int)problem->n;
    double *correlations = fl_alloc(ctx, problem->p + problem->n, sizeof *correlations);
    if (!correlations)
        return FL_ENOMEM;
    fl_problem_correlate(problem, problem->b, correlations);
    top->lambda1 = fabs(correlations[cblas_idamax((int)problem->p, correlations, 1)]);
    top->lambda2 = fusing_penalty(problem->p, correlations);

    double *residual = correlations + problem->p;
    fl_problem_sum_columns(problem, 0, problem->p, residual);
    double squares = fl_squared_length(problem->n, residual);
    if (squares > 0) {
        cblas_dscal(n, -cblas_ddot(n, residual, 1, problem->b, 1) / squares, residual, 1);
        cblas_daxpy(n, 1, problem->b, 1, residual, 1);
        fl_problem_correlate(problem, residual, correlations);
        top->lambda2 = fmax(top->lambda2, fusing_penalty(problem->p, correlations));
    }
    fl_free(ctx, correlations);
    return FL_OK;
}

/* top and reference are in units of 2^unit. */
static fl_status fill_axis(fl_axis *axis, double top, double reference, int unit, double step)
{
    if (axis->count > 0)
        return FL_OK;
    if (top == 0) {
        axis->values[axis->count++] = 0;
        return FL_OK;
    }
    double depth = first_depth + fmin(fmax(log10(top / reference), 0), whole_depth / 2);
    axis->count = 1 + (size_t)ceil(depth / step);
    for (size_t i = 0; i < axis->count; i++) {
        axis->values[i] = ldexp(top * pow(10, -step * (double)i), unit);
        if (!isnormal(axis->values[i]))
            return FL_ERANGE;
    }
    return FL_OK;
}

fl_status fl_grid_complete(const fl_context *ctx, const fl_regression *data, fl_grid *grid)
{
    if (grid->lambda1.count > 0 && grid->lambda2.count > 0)
        return FL_OK;
    double step = grid->lambda1.count == 1 || grid->lambda2.count == 1 ? line_step : grid_step;
    fl_design design;
    fl_penalty top;
    fl_status status = fl_design_init(ctx, data, (fl_holdout){0}, &design);
    int unit = design.x_unit + design.y_unit;
    if (status == FL_OK)
        status = largest_penalties(ctx, &design.problem, &top);
    if (status == FL_OK)
        status = fill_axis(&grid->lambda1, top.lambda1, top.lambda1, unit, step);
    if (status == FL_OK)
        status = fill_axis(&grid->lambda2, top.lambda2, top.lambda1, unit, step);
    fl_design_release(ctx, &design);
    return status;
}

void fl_axis_extend(fl_axis *axis, bool last)
{
    double *values = axis->values, from = values[axis->count - 1];
    if (last || from < values[0] * pow(10, -whole_depth)) {
        values[axis->count++] = 0;
        return;
    }
    double ratio = values[1] / values[0];
    do {
        values[axis->count] = values[axis->count - 1] * ratio;
    } while (values[axis->count++] > from * pow(10, -extension) * 1.01);
}
