/* One segmentation problem, in units that the solver can square without overflow (see units.h). */
#ifndef FL_PROBLEM_H
#define FL_PROBLEM_H

#include "core/segment/exact/pieces.h"

typedef struct {
    size_t n;
    const double *y;
    const double *w;   /* NULL means all 1 */
    double threshold;  /* positive and finite */
    size_t min_length; /* 1 to n */
} fl_problem;

static inline fl_loss fl_problem_loss(const fl_problem *problem, size_t i)
{
    return fl_loss_of(problem->y[i], problem->w ? problem->w[i] : 1, problem->threshold);
}

/* Samples start to end - 1 as a problem of their own. */
static inline fl_problem fl_problem_part(const fl_problem *problem, size_t start, size_t end)
{
    fl_problem part = *problem;
    part.n = end - start;
    part.y += start;
    part.w = part.w ? part.w + start : NULL;
    return part;
}

#endif
