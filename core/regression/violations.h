/* Where a face breaks the optimality conditions, and so should be widened. */
#ifndef FL_REGRESSION_VIOLATIONS_H
#define FL_REGRESSION_VIOLATIONS_H

#include "core/chain/chain.h"
#include "core/regression/face.h"

typedef struct {
    size_t count;
    fl_violation *list;
    /* Scratch: the proximal map's, and p values for each of its input and output. */
    fl_chain_work *chain;
    double *input, *output;
} fl_violations;

/* Release it whatever the status. */
fl_status fl_violations_init(const fl_context *ctx, size_t p, fl_violations *violations);
void fl_violations_release(const fl_context *ctx, fl_violations *violations);

/* Lists the steepest violations, in order. Each alone would lower the objective, so a Newton
 * step from the face's optimum keeps at least one. Those that `rounding` (for a column of length
 * 1) could explain are left alone. A thorough search is for after a stall. O(p). */
void fl_violations_find(fl_violations *violations, const fl_face *face, fl_penalty penalty,
                        const double *correlations, double rounding, bool thorough);

#endif
