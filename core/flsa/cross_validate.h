/* fl_flsa_tune for FL_FLSA_CV and a positive sigma. The grid rises from first_lambda2, and is short
 * with edge weights e, where each row costs whole fits. Private to core/flsa. */
#ifndef FL_FLSA_CROSS_VALIDATE_H
#define FL_FLSA_CROSS_VALIDATE_H

#include "core/flsa/fit.h"

fl_status fl_flsa_cross_validate(const fl_context *ctx, const fl_series *series, const double *e,
                                 double sigma, double first_lambda2, fl_penalty *penalties);

#endif
