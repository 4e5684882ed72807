/* Scores a block of a grid, by cross-validation or by an information criterion. */
#ifndef FL_REGRESSION_SCORE_H
#define FL_REGRESSION_SCORE_H

#include "core/regression/tune.h"
#include "core/regression/walk.h"

/* Writes a score for each pair of the block, row by row: the logarithm of the held-out mean square,
 * or the criterion over the number of rows. So a score cannot overflow, and a difference of two is
 * a relative gain. */
fl_status fl_score_block(const fl_context *ctx, const fl_regression *data,
                         const fl_selection *selection, fl_grid_block block, double *scores);

#endif
