/* Solves a block of a grid in an order that keeps each fit close to the one before. */
#ifndef FL_REGRESSION_WALK_H
#define FL_REGRESSION_WALK_H

#include "core/regression/design.h"
#include "core/regression/solver.h"

/* The pairs (i, j) of the grid with i >= first1 and j >= first2. */
typedef struct {
    const fl_grid *grid;
    size_t first1, first2;
} fl_grid_block;

static inline size_t fl_grid_block_size(fl_grid_block block)
{
    return (block.grid->lambda1.count - block.first1) * (block.grid->lambda2.count - block.first2);
}

typedef struct {
    size_t index;       /* of the pair in the block, row by row */
    fl_penalty penalty; /* in the user's units */
    const fl_design *design;
    fl_solver *solver;
    const double *beta; /* in the problem's units; NULL if the objective has no minimum */
    fl_solver_result result;
} fl_grid_point;

/* The mean of the response at a row of the user's. */
double fl_grid_point_predict(const fl_grid_point *point, const double *row);

typedef fl_status fl_visitor(void *state, const fl_grid_point *point);

/* Visits the solution of each pair. It may compress the design's problem first. */
fl_status fl_walk(const fl_context *ctx, fl_design *design, fl_grid_block block, fl_visitor *visit,
                  void *state);

#endif
