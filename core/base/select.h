/* Order statistics in expected linear time, ties included. Selecting reorders the values. With a
 * NaN among them they still end, with any answer. */
#ifndef FL_SELECT_H
#define FL_SELECT_H

#include <stdbool.h>
#include <stddef.h>

static inline double fl_middle_of_three(double a, double b, double c)
{
    double low = a < b ? a : b, high = a < b ? b : a, upper = high < c ? high : c;
    return low > upper ? low : upper;
}

/* Defines a function that moves the items whose key is below the bound, or with `inclusive` at most
 * the bound, to the front, and counts them. It does not branch on the keys. `key` is an expression
 * in `item`. */
#define FL_DEFINE_MOVE_BELOW(name, type, key)                                                      \
    static inline size_t name(size_t n, type items[], double bound, bool inclusive)                \
    {                                                                                              \
        size_t count = 0;                                                                          \
        for (size_t i = 0; i < n; i++) {                                                           \
            type item = items[i];                                                                  \
            items[i] = items[count];                                                               \
            items[count] = item;                                                                   \
            count += inclusive ? (key) <= bound : (key) < bound;                                   \
        }                                                                                          \
        return count;                                                                              \
    }

FL_DEFINE_MOVE_BELOW(fl_move_below, double, item)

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
