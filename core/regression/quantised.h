/* A copy of A in 16-bit integers. A product with a large A waits on memory, and with this copy is
 * several times faster. It is close enough to find most violations, and certifies nothing. */
#ifndef FL_REGRESSION_QUANTISED_H
#define FL_REGRESSION_QUANTISED_H

#include <stdbool.h>
#include <stdint.h>

#include "core/regression/least_squares.h"

/* The standard error of a product of two vectors of length 1: 2^-15 times the root of 2 / 12. */
#define FL_QUANTISED_ERROR 1.25e-5

/* Whether A is too large for the caches next to the core. */
bool fl_quantised_pays(const fl_least_squares *problem);

/* The caller frees *quantised, whatever the status. */
fl_status fl_quantised_new(const fl_context *ctx, const fl_least_squares *problem,
                           int16_t **quantised);

/* As fl_least_squares_correlate. */
void fl_quantised_correlate(const fl_least_squares *problem, int16_t *quantised,
                            const double *residual, double *correlations);

#endif
