/* The unit of work of the chain solver. docs/solver.md explains the string, its tube and its knots.
 */
#ifndef FL_SPAN_H
#define FL_SPAN_H

#include <float.h>

#include "core/base/context.h"

/* Samples between two knots of the taut string, which makes them a problem of their own. A knot's
 * sign is that of its jump, and 0 at an end of the chain. */
typedef struct {
    size_t n;
    const double *y, *w;
    const double *e; /* e[k-1] weights the edge before sample k; NULL means all 1 */
    double *x;
    double lambda;
    int first_sign, last_sign;
} fl_span;

/* The tube's radius before sample k. With edge weights, that at an end of the chain is 0. */
static inline double fl_span_radius(const fl_span *span, size_t k)
{
    if (!span->e)
        return span->lambda;
    if ((k == 0 && span->first_sign == 0) || (k == span->n && span->last_sign == 0))
        return 0;
    double radius = span->lambda * *(span->e + k - 1);
    return radius < DBL_MAX ? radius : DBL_MAX;
}

/* The sign of the knot before sample k, if there is one: a jump goes the way y does. With edge
 * weights some go against it, and a span that ends at one of those must be given its sign. */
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
                     .e = span->e ? span->e + start : NULL,
                     .x = span->x + start,
                     .lambda = span->lambda,
                     .first_sign = fl_span_sign(span, start),
                     .last_sign = fl_span_sign(span, end)};
}

#endif
