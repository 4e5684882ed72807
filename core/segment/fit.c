#include "core/segment/fit.h"

#include "core/segment/partition.h"

/* A task is about a millisecond, and a series shorter than one is not worth a thread. */
enum { SAMPLES_PER_TASK = 1 << 14 };

typedef struct {
    const fl_context *ctx;
    const fl_series *series;
    const fl_setting *setting;
    fl_steps steps;
    size_t tasks;
} job;

static fl_status fit_group(const job *work, size_t g)
{
    const fl_setting *setting = work->setting;
    fl_series group = fl_group(work->series, g);
    size_t start = fl_group_start(work->series, g), segments = setting->n_segments;
    fl_problem problem = {group.n, group.y, group.w, setting->threshold, setting->min_length};
    double *x = work->steps.x + start;
    bool *last = work->steps.last + start;
    if (group.n / 2 < setting->min_length)
        segments = 1;
    if (segments > 0)
        return fl_partition_counted(work->ctx, &problem, segments, x, last);
    return fl_partition_penalised(work->ctx, &problem, setting->penalty, x, last);
}

static fl_status fit_share(void *shared, size_t task, size_t worker)
{
    (void)worker;
    const job *work = shared;
    size_t groups = work->series->n_groups, end = groups * (task + 1) / work->tasks;
    fl_status status = FL_OK;
    for (size_t g = groups * task / work->tasks; g < end && status == FL_OK; g++)
        status = fit_group(work, g);
    return status;
}

fl_status fl_fit_groups(const fl_context *ctx, const fl_series *series, const fl_setting *setting,
                        fl_steps steps)
{
    size_t tasks = 1 + series->n * (1 + setting->n_segments) / SAMPLES_PER_TASK;
    job work = {ctx, series, setting, steps, tasks < series->n_groups ? tasks : series->n_groups};
    return fl_parallel_for(ctx, work.tasks, fit_share, &work);
}
