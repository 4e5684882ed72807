#include "core/segment/exact/coarsen.h"

#include "core/base/scratch.h"

fl_status fl_coarsen(const fl_context *ctx, const fl_series *series, const fl_setting *setting,
                     fl_steps steps)
{
    FL_SCRATCH(scratch, ctx);
    size_t count = fl_steps_count(steps);
    double *y = fl_scratch_take(&scratch, 3 * count, sizeof *y);
    size_t *group_start = fl_scratch_take(&scratch, series->n_groups + 1, sizeof *group_start);
    bool *last = fl_scratch_take(&scratch, count, sizeof *last);
    if (!y || !group_start || !last)
        return FL_ENOMEM;

    /* The old segments become the samples of a short series. */
    double *w = y + count;
    for (size_t g = 0, k = 0, i = 0; g < series->n_groups; g++) {
        group_start[g] = k;
        for (size_t limit = fl_group_start(series, g + 1); i < limit; k++) {
            size_t end = fl_steps_end(steps, i);
            double weight = series->w ? 0 : (double)(end - i);
            for (; series->w && i < end; i++)
                weight += series->w[i];
            y[k] = steps.x[end - 1];
            w[k] = weight;
            i = end;
        }
    }
    group_start[series->n_groups] = count;

    fl_steps merged = {count, y + 2 * count, last};
    FL_TRY(fl_fit_groups(ctx, &(fl_series){count, y, w, series->n_groups, group_start}, setting,
                         merged));
    for (size_t k = 0, i = 0; k < count; k++) {
        size_t end = fl_steps_end(steps, i);
        for (; i < end; i++)
            steps.x[i] = merged.x[k];
        steps.last[end - 1] = merged.last[k];
    }
    return FL_OK;
}
