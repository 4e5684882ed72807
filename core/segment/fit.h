/* The exact fit of every group of a scaled series at one setting. */
#ifndef FL_FIT_H
#define FL_FIT_H

#include "core/base/context.h"
#include "core/signal/series.h"

typedef struct {
    double penalty, threshold;
    size_t n_segments; /* if not 0, in place of the penalty */
    size_t min_length;
} fl_setting;

/* Each array has an item for each sample. */
typedef struct {
    double *x;
    bool *last; /* whether the sample ends its segment */
} fl_steps;

fl_status fl_fit_groups(const fl_context *ctx, const fl_series *series, const fl_setting *setting,
                        fl_steps steps);

/* The end of the segment that begins at `start`. */
static inline size_t fl_steps_end(fl_steps steps, size_t start)
{
    while (!steps.last[start])
        start++;
    return start + 1;
}

#endif
