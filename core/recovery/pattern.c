#include "core/recovery/pattern.h"

#include <math.h>

#include "core/base/select.h"

double fl_pattern_min_jump(size_t n, const double *truth)
{
    double least = INFINITY;
    for (size_t i = 1; i < n; i++) {
        double jump = fabs(truth[i] - truth[i - 1]);
        least = jump > 0 && jump < least ? jump : least;
    }
    return least;
}

size_t fl_pattern_loss(size_t n, const int8_t *pattern, const double *x)
{
    size_t loss = 0;
    for (size_t i = 0; i + 1 < n; i++)
        loss += (x[i + 1] > x[i]) - (x[i + 1] < x[i]) != pattern[i];
    return loss;
}

/* Knots that tie may be computed a few roundings apart, and no fit lies between them. */
static const double TIED = 1 - 0x1p-40;

typedef struct {
    double *values;
    ptrdiff_t count;
} knots;

/* Takes the knots below the bound, or with `inclusive` at most the bound, out of *all. */
static knots take_below(knots *all, double bound, bool inclusive)
{
    size_t count = fl_move_below((size_t)all->count, all->values, bound, inclusive);
    knots below = {all->values, (ptrdiff_t)count};
    *all = (knots){all->values + count, all->count - below.count};
    return below;
}

/* The gain at a penalty is the number of right jumps less the number of false ones, and it peaks
 * just below a right jump's knot. Returns the highest peak among these knots, or `best` if that is
 * higher. `gain` is that of all larger knots. Halving at the median spares a sort, as most halves
 * cannot beat the best. */
static ptrdiff_t best_gain(knots right, knots spurious, ptrdiff_t gain, ptrdiff_t best)
{
    if (gain + right.count <= best)
        return best;
    double median = fl_low_median((size_t)right.count, right.values);
    knots right_low = take_below(&right, median, false);
    knots spurious_low = take_below(&spurious, TIED * median, false);
    ptrdiff_t peak = gain + right.count - spurious.count;
    best = best_gain(right_low, spurious_low, peak, peak > best ? peak : best);
    take_below(&right, median, true);
    return best_gain(right, spurious, gain, best);
}

size_t fl_pattern_least_loss(size_t n, const int8_t *pattern, fl_path path, double *scratch)
{
    /* A true jump that the path has with the other sign is wrong at every penalty. */
    ptrdiff_t jumps = 0;
    double lowest = INFINITY;
    knots right = {scratch, 0};
    for (size_t i = 0; i + 1 < n; i++) {
        if (pattern[i] == 0)
            continue;
        jumps++;
        if (path.jump_signs[i] == pattern[i]) {
            right.values[right.count++] = path.fuse_lambda[i];
            lowest = path.fuse_lambda[i] < lowest ? path.fuse_lambda[i] : lowest;
        }
    }
    knots spurious = {scratch + right.count, 0};
    for (size_t i = 0; i + 1 < n; i++)
        if (path.fuse_lambda[i] >= TIED * lowest && pattern[i] == 0)
            spurious.values[spurious.count++] = path.fuse_lambda[i];
    return (size_t)(jumps - best_gain(right, spurious, 0, 0));
}
