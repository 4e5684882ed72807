/* A pattern is the n - 1 signs of a signal's jumps (fl_levels_signs). The pattern loss of a fit is
 * the number of its signs that differ from the truth's, and a loss of 0 is recovery. */
#ifndef FL_RECOVERY_PATTERN_H
#define FL_RECOVERY_PATTERN_H

#include "core/signal/path.h"

/* The least size of a jump among n samples. Infinite if there is none, or if all overflow. */
double fl_pattern_min_jump(size_t n, const double *truth);

/* The loss of the n finite values x. */
size_t fl_pattern_loss(size_t n, const int8_t *pattern, const double *x);

/* The least loss at any penalty on the path, 0 included. Knots equal to 12 digits are one knot.
 * O(n log jumps) time at worst. `scratch` holds n - 1 values. */
size_t fl_pattern_least_loss(size_t n, const int8_t *pattern, fl_path path, double *scratch);

#endif
