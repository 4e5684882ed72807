/* The FLSA with both its penalties:
 *
 *     minimise 1/2 sum w (y - x)^2 + lambda1 sum w |x| + lambda2 sum e |x[i+1] - x[i]|.
 *
 * The edge weights e are as in core/chain/chain.h, and may be NULL. */
#ifndef FL_FLSA_FIT_H
#define FL_FLSA_FIT_H

#include "core/base/context.h"
#include "core/signal/penalty.h"
#include "core/signal/series.h"

/* Fits with lambda2 alone (core/chain/chain.h) and soft-thresholds by lambda1, which is exact. With
 * `refit`, each segment that lambda1 has not zeroed then gets its weighted mean. */
fl_status fl_flsa_fit(const fl_context *ctx, const fl_series *series, const double *e,
                      fl_penalty penalties, bool refit, double *x);

/* At any estimate x; infinite if it overflows. */
double fl_flsa_objective(const fl_series *series, const double *e, fl_penalty penalties,
                         const double *x);

#endif
