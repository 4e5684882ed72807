#include "core/segment/exact/coarsen.h"

/* The old segments as a series, and their fit. */
typedef struct {
    double *y, *w;
    size_t *group_start;
    fl_steps steps;
} summary;

static void summarise(const fl_series *series, fl_steps steps, summary *segments)
{
    size_t count = 0;
    for (size_t g = 0, i = 0; g < series->n_groups; g++) {
        segments->group_start[g] = count;
        for (size_t limit = fl_group_start(series, g + 1); i < limit; count++) {
            size_t end = fl_steps_end(steps, i);
            double weight = series->w ? 0 : (double)(end - i);
            for (; series->w && i < end; i++)
                weight += series->w[i];
            segments->y[count] = steps.x[end - 1];
            segments->w[count] = weight;
            i = end;
        }
    }
    segments->group_start[series->n_groups] = count;
}

static void expand(fl_steps merged, fl_steps steps)
{
    for (size_t segment = 0, i = 0; segment < merged.n; segment++) {
        size_t end = fl_steps_end(steps, i);
        for (; i < end; i++)
            steps.x[i] = merged.x[segment];
        steps.last[end - 1] = merged.last[segment];
    }
}

fl_status fl_coarsen(const fl_context *ctx, const fl_series *series, const fl_setting *setting,
                     fl_steps steps)
{
    size_t count = fl_steps_count(steps);
    double *numbers = fl_alloc(ctx, 3 * count, sizeof *numbers);
    size_t *group_start = fl_alloc(ctx, series->n_groups + 1, sizeof *group_start);
    bool *last = fl_alloc(ctx, count, sizeof *last);
    fl_status status = FL_ENOMEM;
    if (numbers && group_start && last) {
        summary segments = {
            numbers, numbers + count, group_start, {count, numbers + 2 * count, last}};
        summarise(series, steps, &segments);
        fl_series coarse = {count, segments.y, segments.w, series->n_groups, group_start};
        status = fl_fit_groups(ctx, &coarse, setting, segments.steps);
        if (status == FL_OK)
            expand(segments.steps, steps);
    }
    fl_free(ctx, numbers);
    fl_free(ctx, group_start);
    fl_free(ctx, last);
    return status;
}
