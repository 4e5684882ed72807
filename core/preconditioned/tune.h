/* Choosing lambda for the preconditioned fit. sigma is the noise of one sample of y. */
#ifndef FL_PRECONDITIONED_TUNE_H
#define FL_PRECONDITIONED_TUNE_H

#include "core/base/context.h"
#include "core/signal/series.h"

/* Minimises RSS / sigma^2 + 3 jumps ln n over the whole path, where RSS is that of the refitted
 * segments, and gives the least penalty with those segments. It is 0 if sigma is. O(n) expected
 * time; scratch is about 10 bytes a sample on noisy steps, and at most 64. */
fl_status fl_preconditioned_tune(const fl_context *ctx, const fl_series *series, double sigma,
                                 double *lambda);

/* The rule of Qian and Jia for samples that are each the mean of m measurements,
 * lambda^2 = ln(n + 1) / sqrt(m), in units of the variance m sigma^2 of one measurement. */
double fl_preconditioned_replicate_lambda(size_t n, double replicates, double sigma);

#endif
