/* The Puffer transformation of any design (Jia and Rohe 2012). With X = U D V' cut to its numerical
 * rank, F = U D^-1 U', Z = F X = U V' and a = F y. Nothing is centred or scaled. */
#ifndef FL_REGRESSION_PUFFER_DESIGN_H
#define FL_REGRESSION_PUFFER_DESIGN_H

#include "core/preconditioned/puffer.h"

/* The decomposition cannot be stopped, and these keep it to a few seconds. */
enum { FL_PUFFER_MAX_CELLS = 10000000 };
#define FL_PUFFER_MAX_WORK 8e9 /* n p min(n, p) */

bool fl_puffer_design_fits(size_t n, size_t p);

/* x is n x p, row-major and finite. `out` has room for min(n, p) singular values, of which the
 * first *rank are written, and for p scores and p coefficients. Those minimise 1/2 |a - Z theta|^2
 * + lambda |theta|_1: by soft-thresholding if the rank is p, else by the regression solver.
 * FL_EINVAL past the limits; FL_ERANGE if a value overflows. */
fl_status fl_puffer_design(const fl_context *ctx, size_t n, size_t p, const double *x,
                           const double *y, double lambda, fl_puffer out, size_t *rank);

#endif
