#include "core/regression/walk.h"

double fl_grid_point_predict(const fl_grid_point *point, const double *row)
{
    return fl_family_mean(
        point->design->family,
        fl_design_linear_predictor(point->design, point->beta, point->result.intercept, row));
}

/* The indices from `first` on, largest value first. Returns how many. */
static size_t descending(const fl_axis *axis, size_t first, size_t *order)
{
    size_t count = 0;
    for (size_t i = first; i < axis->count; i++) {
        size_t place = count++;
        for (; place > 0 && axis->values[order[place - 1]] < axis->values[i]; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    return count;
}

/* From the largest penalties down, along one row and back along the next. */
static fl_status visit_pairs(const fl_context *ctx, fl_grid_block block, fl_grid_point *point,
                             double *beta, fl_visitor *visit, void *state)
{
    const fl_grid *grid = block.grid;
    size_t rows[FL_REGRESSION_MAX_AXIS], columns[FL_REGRESSION_MAX_AXIS];
    size_t height = descending(&grid->lambda1, block.first1, rows);
    size_t width = descending(&grid->lambda2, block.first2, columns);
    for (size_t r = 0; r < height; r++)
        for (size_t c = 0; c < width; c++) {
            size_t i = rows[r], j = columns[r % 2 ? width - 1 - c : c];
            point->index = (i - block.first1) * width + j - block.first2;
            point->penalty = (fl_penalty){grid->lambda1.values[i], grid->lambda2.values[j]};
            fl_status status = fl_solver_fit(
                point->solver, fl_design_penalty(point->design, point->penalty), beta);
            if (status != FL_OK && status != FL_EUNBOUNDED)
                return status;
            point->beta = status == FL_OK ? beta : NULL;
            point->result = fl_solver_last(point->solver);
            FL_TRY(fl_should_stop(ctx) ? FL_ESTOPPED : visit(state, point));
        }
    return FL_OK;
}

fl_status fl_walk(const fl_context *ctx, fl_design *design, fl_grid_block block, fl_visitor *visit,
                  void *state)
{
    if (design->family == FL_GAUSSIAN)
        FL_TRY(fl_least_squares_compress(ctx, &design->problem, fl_grid_block_size(block)));
    double *beta = fl_alloc(ctx, design->problem.p, sizeof *beta);
    fl_grid_point point = {.design = design, .solver = fl_solver_new(ctx, design)};
    fl_status status =
        beta && point.solver ? visit_pairs(ctx, block, &point, beta, visit, state) : FL_ENOMEM;
    fl_solver_free(point.solver);
    fl_free(ctx, beta);
    return status;
}
