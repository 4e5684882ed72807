/* Choosing the penalties of the FLSA. docs/lasso.md states the rules. */
#ifndef FL_FLSA_TUNE_H
#define FL_FLSA_TUNE_H

#include "core/flsa/fit.h"

typedef enum {
    FL_FLSA_BIC, /* RSS / sigma^2 + df ln n, where df counts the segments not zeroed by lambda1 */
    FL_FLSA_AIC, /* RSS / sigma^2 + 2 df */
    FL_FLSA_CV,  /* five interleaved folds, over a grid */
} fl_flsa_criterion;

/* Replaces each penalty that is NaN with its best value, which is 0 if sigma is. sigma is the noise
 * of a sample of weight 1.
 *
 * BIC and AIC are minimised exactly over lambda1, and over lambda2 if lambda1 is 0. Otherwise every
 * knot of lambda2 is tried while there are at most 512 segments, and a grid where there are more.
 * With edge weights e, lambda2 is on a grid that rises by 4% near the best. Near linear time, and
 * scratch of at most 110 bytes a sample. */
fl_status fl_flsa_tune(const fl_context *ctx, const fl_series *series, const double *e,
                       fl_flsa_criterion criterion, double sigma, fl_penalty *penalties);

#endif
