/* What the parts of the solver hand each other. docs/solver.md gives the picture. */
#ifndef FL_SPAN_H
#define FL_SPAN_H

#include "core/base/context.h"

/* Samples between two knots of the taut string, which makes them a problem of their own. A knot's
 * sign is that of its jump, and 0 at an end of the chain. */
typedef struct {
    size_t n;
    const double *y, *w;
    double *x;
    double lambda;
    int first_sign, last_sign;
} fl_span;

/* The sign of the knot before sample k, if there is one: a jump always goes the way y does. */
static inline int fl_span_sign(const fl_span *span, size_t k)
{
    if (k == 0)
        return span->first_sign;
    if (k == span->n)
        return span->last_sign;
    return span->y[k] > span->y[k - 1] ? 1 : -1;
}

static inline fl_span fl_span_part(const fl_span *span, size_t start, size_t end)
{
    return (fl_span){.n = end - start,
                     .y = span->y + start,
                     .w = span->w ? span->w + start : NULL,
                     .x = span->x + start,
                     .lambda = span->lambda,
                     .first_sign = fl_span_sign(span, start),
                     .last_sign = fl_span_sign(span, end)};
}

/* Spaces out polls by the work done, which is counted in nanoseconds, very roughly. */
typedef struct {
    const fl_context *ctx;
    size_t unpolled;
} fl_pace;

static inline bool fl_pace_should_stop(fl_pace *pace, size_t work)
{
    pace->unpolled += work;
    if (pace->unpolled < 1000000)
        return false;
    pace->unpolled = 0;
    return fl_should_stop(pace->ctx);
}

#endif
