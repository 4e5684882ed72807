/* The exact fit of every group of a scaled series at one setting. */
#ifndef FL_FIT_H
#define FL_FIT_H

#include "core/base/context.h"
#include "core/signal/series.h"

typedef struct {
    double penalty, threshold;
    size_t n_segments; /* if not 0, the penalty is only a guess at one that gives so many */
    size_t min_length;
} fl_setting;

/* A fit of n samples. */
typedef struct {
    size_t n;
    double *x;
    bool *last; /* whether the sample ends its segment */
} fl_steps;

fl_status fl_fit_groups(const fl_context *ctx, const fl_series *series, const fl_setting *setting,
                        fl_steps steps);

static inline fl_steps fl_steps_of_group(fl_steps steps, const fl_series *series, size_t g)
{
    size_t start = fl_group_start(series, g);
    return (fl_steps){fl_group_start(series, g + 1) - start, steps.x + start, steps.last + start};
}

/* The end of the segment that sample i is in. */
size_t fl_steps_end(fl_steps steps, size_t i);
size_t fl_steps_count(fl_steps steps);

#endif
