/* Order statistics in expected linear time, ties included. Selecting reorders the values. With a
 * NaN among them they still end, with any answer. */
#ifndef FL_SELECT_H
#define FL_SELECT_H

#include <stddef.h>

static inline double fl_middle_of_three(double a, double b, double c)
{
    double low = a < b ? a : b, high = a < b ? b : a, upper = high < c ? high : c;
    return low > upper ? low : upper;
}

/* The value that sorting would put at index `rank`, which is below n. */
double fl_select(size_t n, double *values, size_t rank);

/* The lower of the two middle values if n is even. n is at least 1. */
static inline double fl_low_median(size_t n, double *values)
{
    return fl_select(n, values, (n - 1) / 2);
}

/* Copies up to `most` evenly spaced values into `probes`, and returns how many. */
static inline size_t fl_probe(size_t n, const double *values, size_t most, double *probes)
{
    size_t count = n < most ? n : most;
    for (size_t k = 0; k < count; k++)
        probes[k] = values[k * n / count];
    return count;
}

#endif
