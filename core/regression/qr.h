#ifndef FL_REGRESSION_QR_H
#define FL_REGRESSION_QR_H

#include "core/base/context.h"

/* Replaces the k x k upper triangle R by that of the QR decomposition of R stacked on the n x k
 * matrix A, so that R'R grows by A'A. Both are column-major. It takes a few rows at a time, which
 * keeps it in cache and lets it stop. 2 n k^2 operations. */
fl_status fl_qr_absorb(const fl_context *ctx, size_t n, size_t k, const double *a, double *upper);

#endif
