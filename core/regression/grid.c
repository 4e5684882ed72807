#include "core/regression/grid.h"

#include <cblas.h>
#include <math.h>

#include "core/base/select.h"
#include "core/regression/design.h"
#include "core/regression/solver.h"

/* In powers of ten: the steps of a grid and of a single axis, how far an axis is extended at a
 * time, and how deep it may get. */
static const double GRID_STEP = 0.4, LINE_STEP = 0.125, EXTENSION = 0.75, MOST_DEPTH = 11;

/* The least lambda2 that holds coefficients together against these correlations: the widest swing
 * of their running sum, once lambda1 has taken up their mean. */
static double fusing_penalty(const fl_least_squares *problem, const double *correlations)
{
    double widest = 0;
    for (size_t g = 0, start = 0, end; start < problem->p; g++, start = end) {
        end = fl_column_group_end(problem, g);
        double mean = 0, sum = 0;
        for (size_t j = start; j < end; j++)
            mean += correlations[j] / (double)(end - start);
        for (size_t j = start; j + 1 < end; j++) {
            sum += correlations[j] - mean;
            widest = fmax(widest, fabs(sum));
        }
    }
    return widest;
}

/* The penalties that zero every coefficient, and that fuse them all. A fused solution lies between
 * 0 and the best constant, and fusing_penalty is convex in between, so those two bound it. For
 * several groups, or a family other than the Gaussian, this is only an estimate. */
static fl_status largest_penalties(const fl_context *ctx, const fl_least_squares *problem,
                                   fl_penalty *top)
{
    int n = (int)problem->n;
    double *correlations = fl_alloc(ctx, problem->p + problem->n, sizeof *correlations);
    if (!correlations)
        return FL_ENOMEM;
    fl_least_squares_correlate(problem, problem->b, correlations);
    top->lambda1 = fabs(correlations[cblas_idamax((int)problem->p, correlations, 1)]);
    top->lambda2 = fusing_penalty(problem, correlations);

    double *residual = correlations + problem->p;
    fl_least_squares_sum_columns(problem, 0, problem->p, residual);
    double squares = fl_squared_length(problem->n, residual);
    if (squares > 0) {
        cblas_dscal(n, -cblas_ddot(n, residual, 1, problem->b, 1) / squares, residual, 1);
        cblas_daxpy(n, 1, problem->b, 1, residual, 1);
        fl_least_squares_correlate(problem, residual, correlations);
        top->lambda2 = fmax(top->lambda2, fusing_penalty(problem, correlations));
    }
    fl_free(ctx, correlations);
    return FL_OK;
}

static fl_column_spread spread_of(const fl_least_squares *problem)
{
    const double *norms = problem->norms;
    size_t longest = cblas_idamax((int)problem->p, norms, 1), shortest = longest;
    for (size_t j = 0; j < problem->p; j++)
        if (norms[j] > 0 && norms[j] < norms[shortest])
            shortest = j;
    return (fl_column_spread){longest, shortest,
                              longest == shortest ? 1 : norms[longest] / norms[shortest]};
}

/* Unless they are standardised, a few columns can be so long that the rest would enter only below
 * the deepest grid. The series then skips down by this factor, which is otherwise 1. */
static fl_status skip_past_long_columns(const fl_context *ctx, const fl_least_squares *problem,
                                        double *skip)
{
    /* Any lower, and the rounding of a long column's correlation would exceed the penalties. */
    const double long_ratio = 1e4, least_skip = 1e-6;
    double *lengths = fl_alloc(ctx, problem->p, sizeof *lengths);
    if (!lengths)
        return FL_ENOMEM;
    size_t count = 0;
    for (size_t j = 0; j < problem->p; j++)
        if (problem->norms[j] > 0)
            lengths[count++] = problem->norms[j];
    *skip = count > 0 ? fmin(fmax(long_ratio * fl_low_median(count, lengths), least_skip), 1) : 1;
    fl_free(ctx, lengths);
    return FL_OK;
}

/* A few strong directions, such as a baseline common to all spectra, can be all that enters over
 * many decades. Scores are flat there, and would not lead the grid on to the signal below. So it
 * starts out deep enough for a fit of some detail. */
static fl_status smallest_penalty(const fl_context *ctx, const fl_design *design, double largest,
                                  double *smallest)
{
    enum { LEAST_DECADES = 2, MOST_DECADES = 8, DETAIL = 10 };
    const fl_least_squares *problem = &design->problem;
    size_t side = problem->n < problem->p ? problem->n : problem->p;
    double *beta = fl_alloc(ctx, problem->p, sizeof *beta);
    fl_solver *solver = fl_solver_new(ctx, design);
    fl_status status = beta && solver ? FL_OK : FL_ENOMEM;
    for (int decades = LEAST_DECADES; status == FL_OK && decades <= MOST_DECADES; decades++) {
        *smallest = largest * pow(10, -decades);
        status = fl_solver_fit(solver, (fl_penalty){*smallest, *smallest}, beta);
        if (status != FL_OK)
            break;
        size_t segments = fl_free_segments(problem, beta);
        fl_solver_result fit = fl_solver_last(solver);
        /* Once classes are separated, a smaller penalty only pushes the odds further. */
        bool separates = design->family == FL_BINOMIAL && fit.loss < 0.01 * fit.null_loss;
        if (segments >= DETAIL || 2 * segments >= side || separates)
            break;
    }
    fl_solver_free(solver);
    fl_free(ctx, beta);
    return status;
}

/* What the two axes have in common. Penalties are in units of 2^unit. */
typedef struct {
    double skip, bottom, step;
    int unit;
} series;

static fl_status fill_axis(fl_axis *axis, double top, const series *shape)
{
    if (axis->count > 0)
        return FL_OK;
    if (top == 0) {
        axis->values[axis->count++] = 0;
        return FL_OK;
    }
    double start = top * shape->skip;
    double depth = fmin(fmax(log10(start / shape->bottom), 2), MOST_DEPTH);
    axis->count = 1 + (size_t)ceil(depth / shape->step - 1e-9);
    for (size_t i = 0; i < axis->count; i++) {
        double value = i == 0 ? top : start * pow(10, -shape->step * (double)i);
        axis->values[i] = ldexp(value, shape->unit);
        if (!isnormal(axis->values[i]))
            return FL_ERANGE;
    }
    return FL_OK;
}

static fl_status fill_axes(const fl_context *ctx, const fl_design *design, fl_grid *grid)
{
    const fl_least_squares *problem = &design->problem;
    bool is_line = grid->lambda1.count == 1 || grid->lambda2.count == 1;
    series shape = {.step = is_line ? LINE_STEP : GRID_STEP,
                    .unit = design->x_unit + design->y_unit};
    fl_penalty top;
    FL_TRY(largest_penalties(ctx, problem, &top));
    FL_TRY(skip_past_long_columns(ctx, problem, &shape.skip));
    FL_TRY(smallest_penalty(ctx, design, top.lambda1 * shape.skip, &shape.bottom));
    if (problem->p < problem->n) {
        /* Scores are flat between the scales of long and short columns, so they would not lead the
         * grid down to the short ones. The fits of a tall problem stay cheap and distinct down
         * there. */
        double depth = 1e-2 / fmin(spread_of(problem).ratio, FL_GRID_MAX_RATIO);
        shape.bottom = fmin(shape.bottom, top.lambda1 * depth);
        shape.skip = fmin(shape.skip, depth * pow(10, MOST_DEPTH));
    }
    FL_TRY(fill_axis(&grid->lambda1, top.lambda1, &shape));
    return fill_axis(&grid->lambda2, top.lambda2, &shape);
}

fl_status fl_grid_complete(const fl_context *ctx, const fl_regression *data, fl_grid *grid)
{
    if (grid->lambda1.count > 0 && grid->lambda2.count > 0)
        return FL_OK;
    fl_design design;
    fl_status status = fl_design_init(ctx, data, (fl_holdout){0}, &design);
    if (status == FL_OK)
        status = fill_axes(ctx, &design, grid);
    fl_design_release(ctx, &design);
    return status;
}

fl_status fl_grid_column_spread(const fl_context *ctx, const fl_regression *data,
                                fl_column_spread *spread)
{
    fl_design design;
    fl_status status = fl_design_init(ctx, data, (fl_holdout){0}, &design);
    if (status == FL_OK)
        *spread = spread_of(&design.problem);
    fl_design_release(ctx, &design);
    return status;
}

void fl_axis_extend(fl_axis *axis, bool last)
{
    double *values = axis->values, from = values[axis->count - 1];
    if (last || from < values[1] * pow(10, -MOST_DEPTH)) {
        values[axis->count++] = 0;
        return;
    }
    double ratio = values[2] / values[1];
    do {
        values[axis->count] = values[axis->count - 1] * ratio;
    } while (values[axis->count++] > from * pow(10, -EXTENSION) * 1.01);
}
