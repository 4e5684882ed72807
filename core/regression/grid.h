/* Automatic grids of penalties. */
#ifndef FL_REGRESSION_GRID_H
#define FL_REGRESSION_GRID_H

#include "core/regression/data.h"

/* Fills each axis that is empty with a falling geometric series. It starts where every coefficient
 * is 0 (lambda1) or all are equal (lambda2), whatever the other penalty. If a few columns are far
 * longer than the rest, its first step is a long one, down to their scale. It ends two to eight
 * decades lower, where the fit has some ten segments, or deeper if a tall problem has columns yet
 * to enter. An axis that can change nothing is just 0. FL_ERANGE if the penalties do not fit in
 * doubles. */
fl_status fl_grid_complete(const fl_context *ctx, const fl_regression *data, fl_grid *grid);

/* Columns whose lengths, once weighted and centred, are further apart than this are beyond an
 * automatic grid: the shorter would enter only below the rounding of the longer's correlation. */
#define FL_GRID_MAX_RATIO 1e13

/* The longest column and the shortest that is not 0, and the ratio of their lengths. */
typedef struct {
    size_t longest, shortest;
    double ratio;
} fl_column_spread;

fl_status fl_grid_column_spread(const fl_context *ctx, const fl_regression *data,
                                fl_column_spread *spread);

/* Continues an automatic axis downwards by a few values, or ends it with 0 if `last` or if it is
 * long. It must not end with 0 already. */
void fl_axis_extend(fl_axis *axis, bool last);

#endif
