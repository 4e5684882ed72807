/* The singular value decomposition X = U D V' of the centred step matrix of n rows, whose column j
 * is the indicator of i > j less its mean. */
#ifndef FL_SVD_H
#define FL_SVD_H

#include "core/base/context.h"

/* LAPACK cannot be interrupted. At this length each of its two calls takes about a second. */
enum { FL_SVD_MAX_LENGTH = 4096 };

typedef struct {
    size_t n;
    double *factors; /* fl_svd_size(n) values, owned by the caller */
} fl_svd;

/* About n^2. */
size_t fl_svd_size(size_t n);

/* Fills the factors, in O(n^3) time, with 6 n^2 bytes of scratch on each of up to two threads. */
fl_status fl_svd_compute(const fl_context *ctx, const fl_svd *svd);

/* The n - 1 values of D, descending. */
void fl_svd_singular_values(const fl_svd *svd, double *values);

/* With F = U D^-1 U' and Z = F X, gives a = F y (n values; may be NULL) and scores = Z'a (n - 1),
 * in O(n^2) time. Each is good to a few roundings of the norm of y, which should be near 1. */
fl_status fl_svd_transform(const fl_context *ctx, const fl_svd *svd, const double *y, double *a,
                           double *scores);

#endif
