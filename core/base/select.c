#include "core/base/select.h"

#include <math.h>

#include "core/base/random.h"

/* Moves the values below the bound to the front, without a branch, and counts them. */
static size_t partition_below(size_t n, double *values, double bound)
{
    size_t below = 0;
    for (size_t i = 0; i < n; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

static double random_pivot(fl_random *random, size_t n, const double *values)
{
    double a = values[fl_random_below(random, n)], b = values[fl_random_below(random, n)];
    return fl_middle_of_three(a, b, values[fl_random_below(random, n)]);
}

double fl_select(size_t n, double *values, size_t rank)
{
    fl_random random = fl_random_stream(0, 0);
    while (n > 1) {
        double pivot = random_pivot(&random, n, values);
        size_t below = partition_below(n, values, pivot);
        if (below == 0) {
            /* The pivot is the least value, so split off all its copies instead. */
            below = partition_below(n, values, nextafter(pivot, INFINITY));
            if (rank < below || !(pivot < INFINITY))
                return pivot;
        }
        if (rank < below) {
            n = below;
        } else {
            values += below;
            n -= below;
            rank -= below;
        }
    }
    return values[0];
}
