#include "core/segment/exact/screen.h"

#include <math.h>

/* In noise, about one sample in HORIZON survives, and the others take a few steps each. */
enum { HORIZON = 32 };

typedef struct {
    double weight, total;
} run;

static inline double residual(const fl_problem *problem, const fl_piece *best, size_t i)
{
    return (problem->y[i] - best->f.mean) - best->f.residue;
}

/* Adds a sample and returns the new mean. A reciprocal is faster than a division here, as it does
 * not depend on the total. */
static inline double extend(run *samples, const fl_problem *problem, size_t i, double value)
{
    double w = problem->w ? problem->w[i] : 1;
    samples->weight += w;
    samples->total += w * value;
    return samples->total * (1 / samples->weight);
}

double fl_screen_jump(const fl_problem *problem, double penalty, const fl_piece *best, size_t s)
{
    double first = residual(problem, best, s), threshold = problem->threshold;
    if (fabs(first) >= threshold)
        return INFINITY;
    double side = copysign(1, first), least = 0;
    run ahead = {0}, behind = {0};
    double most = extend(&ahead, problem, s, fabs(first)), mean = most;
    size_t room_behind = s - best->start;
    for (size_t k = 1; k <= HORIZON && mean * ahead.total < penalty; k++) {
        if (s + k == problem->n)
            return 0;
        /* The argument needs each sample to be an inlier at both levels. */
        double next = side * residual(problem, best, s + k);
        if (next > threshold || next < 2 * most - threshold)
            break;
        mean = extend(&ahead, problem, s + k, next);
        most = mean < most ? mean : most;
        if (k <= room_behind) {
            double earlier = side * residual(problem, best, s - k);
            double bound = extend(&behind, problem, s - k, earlier);
            if (fabs(earlier) > threshold)
                room_behind = 0;
            else
                least = bound > least ? bound : least;
        }
        if (most <= least)
            return 0;
    }
    return 2 * side * most;
}
