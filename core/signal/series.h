/* The input of every signal method: observed samples in their order, cut into groups that are never
 * fused. Missing values, labels and positions are already dealt with (see signal.h).
 *
 * A method's answer is an estimate x of n values. A segment is a run of equal values within a
 * group, so a method must write the very same double all along a segment. */
#ifndef FL_SERIES_H
#define FL_SERIES_H

#include <stddef.h>

/* Sample indices fit in 32 bits. */
enum { FL_MAX_SAMPLES = 100000000 };

typedef struct {
    size_t n;                  /* 1 to FL_MAX_SAMPLES */
    const double *y;           /* finite */
    const double *w;           /* finite and positive; NULL means all 1 */
    size_t n_groups;           /* at least 1, and none is empty */
    const size_t *group_start; /* n_groups + 1 offsets from 0 to n; may be NULL for one group */
} fl_series;

static inline fl_series fl_series_of(size_t n, const double *y, const double *w)
{
    return (fl_series){.n = n, .y = y, .w = w, .n_groups = 1};
}

static inline double fl_series_weight(const fl_series *series, size_t i)
{
    return series->w ? series->w[i] : 1;
}

/* For g up to n_groups, where it gives n. */
static inline size_t fl_group_start(const fl_series *series, size_t g)
{
    if (series->group_start)
        return series->group_start[g];
    return g == 0 ? 0 : series->n;
}

/* Group g as a series of its own. */
static inline fl_series fl_group(const fl_series *series, size_t g)
{
    size_t start = fl_group_start(series, g);
    return fl_series_of(fl_group_start(series, g + 1) - start, series->y + start,
                        series->w ? series->w + start : NULL);
}

/* Where the run of values equal to x[start] ends, at `limit` at the latest. */
static inline size_t fl_run_end(const double *x, size_t start, size_t limit)
{
    size_t end = start + 1;
    while (end < limit && x[end] == x[start])
        end++;
    return end;
}

#endif
