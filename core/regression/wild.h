/* Values far larger than the rest of their column, such as the sentinel 9.9e37. */
#ifndef FL_REGRESSION_WILD_H
#define FL_REGRESSION_WILD_H

#include "core/regression/design.h"

typedef struct {
    bool found;
    size_t row, column; /* column p is y */
} fl_wild_value;

/* Looks for a value that would decide its column's variance and every held-out error by itself: one
 * that is 10^9 times most of its column, or a row that is 1,000 times all others in most columns.
 * Two passes over the data. */
fl_status fl_find_outlying_value(const fl_context *ctx, const fl_regression *data,
                                 fl_wild_value *wild);

/* Looks for a value that voids the certificate (gap.h) at the grid's least penalties. That allows
 * each column a rounding in proportion to its length, which is safe unless all of these hold:
 *   - a few values make up that length, so that the rounding hides the others;
 *   - those others are large enough to pay the penalty;
 *   - other columns can cancel the few, and leave what was hidden to be fitted.
 * The design is that of all the rows, and not compressed. Unless a penalty is tiny, this is O(1).
 */
fl_status fl_find_hiding_value(const fl_context *ctx, const fl_regression *data,
                               const fl_design *design, const fl_grid *grid, fl_wild_value *wild);

#endif
