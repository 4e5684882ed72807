/* fl_flsa_tune for FL_FLSA_CV and a positive sigma. Private to core/flsa. */
#ifndef FL_FLSA_CROSS_VALIDATE_H
#define FL_FLSA_CROSS_VALIDATE_H

#include "core/flsa/fit.h"

fl_status fl_flsa_cross_validate(const fl_context *ctx, const fl_series *series, double sigma,
                                 fl_flsa_penalties *penalties);

#endif
