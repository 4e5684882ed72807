/* What a search is given: the samples, less whatever the model's other parts explain, in units
 * where neighbours differ by about 1. */
#ifndef FL_VIEW_H
#define FL_VIEW_H

#include <stdint.h>

#include "core/base/context.h"
#include "core/signal/series.h"

typedef struct {
    fl_series series;
    const double *time;  /* of each sample, in typical spacings; NULL means its index */
    const double *scale; /* multiplies every variance at each sample; NULL means 1 */
    double floor;        /* a positive variance that every sample has, such as from rounding */
    double spread;       /* how far from 0 the samples typically lie */
    double log_jacobian; /* the log of the Jacobian, from the data to these samples */
} fl_view;

static inline double fl_view_time(const fl_view *view, size_t i)
{
    return view->time ? view->time[i] : (double)i;
}

/* Whether a sample or more is missing before sample i, which is not the first. */
static inline bool fl_view_follows_gap(const fl_view *view, size_t i)
{
    return view->time && view->time[i] - view->time[i - 1] > 1.5;
}

static inline double fl_view_scale(const fl_view *view, size_t i)
{
    return view->scale ? view->scale[i] : 1;
}

/* The white noise's variance at sample i, relative to a typical sample's. */
static inline double fl_view_variance(const fl_view *view, size_t i)
{
    return view->series.w ? fl_view_scale(view, i) / view->series.w[i] : fl_view_scale(view, i);
}

/* `last` marks the last sample of each segment. */
static inline size_t fl_count_jumps(const fl_series *series, const bool *last)
{
    size_t ends = 0;
    for (size_t i = 0; i < series->n; i++)
        ends += last[i];
    return ends - series->n_groups;
}

#endif
