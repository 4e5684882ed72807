#include "core/base/select.h"

#include <math.h>

#include "core/base/random.h"

double fl_select(size_t n, double *values, size_t rank)
{
    fl_random random = fl_random_stream(0, 0);
    while (n > 1) {
        double a = values[fl_random_below(&random, n)], b = values[fl_random_below(&random, n)];
        double pivot = fl_middle_of_three(a, b, values[fl_random_below(&random, n)]);
        size_t below = fl_move_below(n, values, pivot, false);
        if (below == 0) {
            /* The pivot is the least value, so split off all its copies instead. */
            below = fl_move_below(n, values, pivot, true);
            if (rank < below || isnan(pivot))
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
