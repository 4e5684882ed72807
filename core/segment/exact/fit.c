#include "core/segment/exact/fit.h"

#include <math.h>

#include "core/segment/exact/partition.h"

/* A task is about a millisecond, and a series shorter than one is not worth a thread. */
enum { SAMPLES_PER_TASK = 1 << 14 };

/* The search for a penalty stays within this factor of the guess. At higher penalties, a capped
 * loss makes each trial as slow as a sweep of fl_partition_counted, and takes more memory. */
static const double SEARCH_RANGE = 16;
enum { MOST_TRIALS = 16 };

typedef struct {
    const fl_context *ctx;
    const fl_series *series;
    const fl_setting *setting;
    fl_steps steps;
    size_t tasks;
} job;

/* A minimum length makes the sweep many times slower, so a fit without it is tried first. */
static fl_status fit_penalised(const fl_context *ctx, const fl_problem *problem, double penalty,
                               fl_steps steps)
{
    fl_problem relaxed = *problem;
    relaxed.min_length = 1;
    FL_TRY(fl_partition_penalised(ctx, &relaxed, penalty, steps.x, steps.last));
    for (size_t start = 0, end; start < steps.n; start = end) {
        end = fl_steps_end(steps, start);
        if (end - start < problem->min_length)
            return fl_partition_penalised(ctx, problem, penalty, steps.x, steps.last);
    }
    return FL_OK;
}

/* A penalised fit is also the best of all with its number of segments, and costs one quick sweep.
 * So this bisects for a penalty that gives the count, though there may be none. */
static fl_status search_penalty(const fl_context *ctx, const fl_problem *problem, double guess,
                                size_t segments, fl_steps steps, bool *found)
{
    double low = guess / SEARCH_RANGE, high = guess * SEARCH_RANGE, penalty = guess;
    for (size_t trial = 0; trial < MOST_TRIALS && trial < 2 * (segments - 1) && !*found; trial++) {
        FL_TRY(fit_penalised(ctx, problem, penalty, steps));
        size_t count = fl_steps_count(steps);
        *found = count == segments;
        *(count > segments ? &low : &high) = penalty;
        penalty = sqrt(low) * sqrt(high);
    }
    return FL_OK;
}

static fl_status fit_group(const job *work, size_t g)
{
    const fl_setting *setting = work->setting;
    fl_series group = fl_group(work->series, g);
    size_t segments = group.n / 2 < setting->min_length ? 1 : setting->n_segments;
    fl_problem problem = {group.n, group.y, group.w, setting->threshold, setting->min_length};
    fl_steps steps = fl_steps_of_group(work->steps, work->series, g);
    if (segments == 0)
        return fit_penalised(work->ctx, &problem, setting->penalty, steps);
    bool found = false;
    FL_TRY(search_penalty(work->ctx, &problem, setting->penalty, segments, steps, &found));
    return found ? FL_OK : fl_partition_counted(work->ctx, &problem, segments, steps.x, steps.last);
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

size_t fl_steps_end(fl_steps steps, size_t i)
{
    return (size_t)((bool *)memchr(steps.last + i, true, steps.n - i) - steps.last) + 1;
}

size_t fl_steps_count(fl_steps steps)
{
    size_t count = 0;
    for (size_t i = 0; i < steps.n; i = fl_steps_end(steps, i))
        count++;
    return count;
}
