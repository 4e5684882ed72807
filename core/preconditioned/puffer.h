/* The Puffer transformation of a signal (Jia and Rohe 2012), and the preconditioned fit by way of
 * it. With the centred step matrix X = U D V' (svd.h), F = U D^-1 U', Z = F X and a = F y.
 *
 * The scores Z'a equal the differences of y, but the decomposition gives them only to a few
 * roundings of the norm of the whole centred signal. Where that leaves a score, or its excess over
 * lambda, with fewer than nine good digits, the difference itself takes its place. So ties make no
 * jumps, and one huge sample blurs no other score. */
#ifndef FL_PUFFER_H
#define FL_PUFFER_H

#include "core/preconditioned/svd_cache.h"
#include "core/signal/series.h"

/* The caller owns the arrays. All but the scores may be NULL. */
typedef struct {
    double *singular_values; /* n - 1, descending */
    double *a;               /* n */
    double *scores;          /* n - 1 */
    double *coefficients;    /* n - 1: the lasso on (Z, a) at lambda */
} fl_puffer;

/* O(n^2) time once the length is cached. FL_EINVAL if n is above FL_SVD_MAX_LENGTH or lambda is
 * negative. A value that overflows is left infinite. */
fl_status fl_puffer_signal(const fl_context *ctx, fl_svd_cache *cache, size_t n, const double *y,
                           double lambda, fl_puffer out);

/* The very same estimate as fl_preconditioned_fit, with the jumps found from the scores of each
 * group. Fails as that and fl_puffer_signal do. */
fl_status fl_puffer_fit(const fl_context *ctx, fl_svd_cache *cache, const fl_series *series,
                        double lambda, double *x);

/* Theorem 5 of Qian and Jia, for a design of full column rank whose non-zero coefficients are all
 * at least 2 lambda in size: the least probability that the lasso on (Z, a) has the right signs. */
double fl_puffer_bound(size_t columns, double least_singular_value, double lambda, double sigma);

#endif
