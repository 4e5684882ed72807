/* Where a face breaks the optimality conditions, and so should be widened. */
#ifndef FL_REGRESSION_OPENINGS_H
#define FL_REGRESSION_OPENINGS_H

#include "core/chain/chain.h"
#include "core/regression/face.h"

typedef struct {
    size_t count;
    fl_opening *list;
    /* Scratch: the proximal map's, and p values for each of its input and output. */
    fl_chain_work *chain;
    double *input, *output;
} fl_openings;

/* Release it whatever the status. */
fl_status fl_openings_init(const fl_context *ctx, size_t p, fl_openings *openings);
void fl_openings_release(const fl_context *ctx, fl_openings *openings);

/* Lists the most promising openings, in order. Each alone would lower the objective, so a Newton
 * step from the face's optimum keeps at least one. Breaches that `rounding` (for a column of length
 * 1) could explain are left alone. A thorough search is for after a stall. O(p). */
void fl_openings_find(fl_openings *openings, const fl_face *face, fl_penalty penalty,
                      const double *correlations, double rounding, bool thorough);

#endif
