/* The exact path of the FLSA (core/chain/chain.h) over all lambda2, with lambda1 = 0. */
#ifndef FL_FLSA_PATH_H
#define FL_FLSA_PATH_H

#include "core/base/context.h"
#include "core/signal/path.h"

/* O(n log n) time at worst. Scratch is about 15 bytes a sample on noisy data, and at most 80.
 * FL_ERANGE if a knot is beyond the largest double, if weights make one underflow, or if
 * doubles cannot tell which of two wild samples merges first. */
fl_status fl_flsa_path(const fl_context *ctx, const fl_series *series, fl_path path);

/* Also fills n - 1 curvatures, unless NULL, with which the residual sum of squares of the fit at
 * any lambda is
 *
 *     sum curvature[i] min(fuse_lambda[i], lambda)^2.
 *
 * It never returns FL_ERANGE: a knot out of range is given as the nearest positive double. */
fl_status fl_flsa_path_with_curvature(const fl_context *ctx, const fl_series *series, fl_path path,
                                      double *curvature);

#endif
