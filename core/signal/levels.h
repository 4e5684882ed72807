/* What every method does with a piecewise constant estimate x of a series. All take O(n) time and
 * allocate nothing. */
#ifndef FL_LEVELS_H
#define FL_LEVELS_H

#include <stdbool.h>
#include <stdint.h>

#include "core/signal/series.h"

/* The weighted mean of samples start to end - 1. Exactly their value if they are all equal. */
double fl_series_mean(const fl_series *series, size_t start, size_t end);

/* The number of segments. */
size_t fl_levels_count(const fl_series *series, const double *x);

/* The n - 1 signs of x[i+1] - x[i], with 0 beside a NaN. */
void fl_levels_signs(size_t n, const double *x, int8_t *signs);

/* Gives each segment of x its weighted mean. With keep_zeros, segments at 0 stay there. */
void fl_levels_refit(const fl_series *series, bool keep_zeros, double *x);

/* Soft-thresholds: x = sign(x) max(|x| - threshold, 0). A level that passes the threshold by no
 * more than its own rounding becomes 0 too, or it would make a jump beside a true zero. */
void fl_levels_shrink(size_t n, double threshold, double *x);

/* The same for a fit of the series, whose levels carry the rounding of their samples. A sample of
 * 5.2 that the penalty lowers by 5 is zeroed by a threshold of 0.2, though 5.2 - 5 > 0.2 in
 * doubles.
 */
void fl_levels_shrink_fit(const fl_series *series, double threshold, double *x);

/* sum w[i] (y[i] - x[i])^2; infinite if that overflows. */
double fl_levels_rss(const fl_series *series, const double *x);

/* sum |x[i+1] - x[i]| within groups; infinite if that overflows. */
double fl_levels_variation(const fl_series *series, const double *x);

/* sum w[i] |x[i]|; infinite if that overflows. */
double fl_levels_magnitude(const fl_series *series, const double *x);

#endif
