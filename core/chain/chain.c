/* Shares a series out among threads. A long one is cut into tasks at the ends of groups and at
 * jumps that are certain. The cuts depend on the data alone, and so does the answer. */
#include "core/chain/chain.h"

#include <float.h>
#include <string.h>

#include "core/base/scratch.h"
#include "core/chain/windows.h"

/* A task takes about a third of a millisecond. */
enum { TASK_SAMPLES = 1 << 17 };

struct fl_chain_work {
    fl_windows solver;
};

typedef struct {
    const fl_series *series;
    fl_span whole;
    size_t *bounds;      /* task t starts at bounds[t] */
    fl_windows blank;    /* a solver with no scratch yet */
    fl_windows *solvers; /* one for each worker */
} fit_job;

const fl_kernel *fl_kernel_at(size_t rank)
{
    static const fl_kernel *const kernels[] = {
#ifdef __x86_64__
        &fl_kernel_avx512, &fl_kernel_avx2,
#endif
        &fl_kernel_portable, NULL};
    for (const fl_kernel *const *kernel = kernels; *kernel; kernel++)
        if ((*kernel)->is_supported() && rank-- == 0)
            return *kernel;
    return NULL;
}

static fl_span whole_span(size_t n, const double *y, const double *w, double lambda, double *x)
{
    return (fl_span){.n = n, .y = y, .w = w, .x = x, .lambda = lambda < DBL_MAX ? lambda : DBL_MAX};
}

static size_t group_holding(const fl_series *series, size_t i)
{
    size_t low = 0, high = series->n_groups;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (fl_group_start(series, middle) <= i)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* start and end are ends of groups or cuts. */
static fl_status solve_range(const fit_job *job, fl_windows *solver, size_t start, size_t end)
{
    fl_status status = FL_OK;
    for (size_t g = group_holding(job->series, start); start < end && status == FL_OK; g++) {
        size_t first = fl_group_start(job->series, g), last = fl_group_start(job->series, g + 1);
        fl_span span = fl_span_part(&job->whole, start, last < end ? last : end);
        if (start == first)
            span.first_sign = 0;
        if (last <= end)
            span.last_sign = 0;
        status = fl_windows_solve(solver, &span);
        start += span.n;
    }
    return status;
}

/* Moves bounds[index + 1] on to the end of a group or to a cut, or sets it to 0 if none is near. */
static fl_status place_bound(void *shared, size_t index, size_t worker)
{
    (void)worker;
    const fit_job *job = shared;
    size_t *bound = &job->bounds[index + 1], limit = *bound + TASK_SAMPLES / 2, cut;
    size_t group_end = fl_group_start(job->series, group_holding(job->series, *bound - 1) + 1);
    if (group_end <= limit) {
        *bound = group_end;
        return FL_OK;
    }
    fl_span near = fl_span_part(&job->whole, *bound, limit);
    fl_windows solver = job->blank;
    fl_status status = fl_windows_find_cut(&solver, &near, &cut);
    fl_free(solver.pace.ctx, solver.scratch);
    *bound = cut > 0 ? *bound + cut : 0;
    return status;
}

static fl_status solve_task(void *shared, size_t index, size_t worker)
{
    const fit_job *job = shared;
    /* A copy, since neighbours in the array share a cache line. */
    fl_windows solver = job->solvers[worker];
    fl_status status = solve_range(job, &solver, job->bounds[index], job->bounds[index + 1]);
    job->solvers[worker] = solver;
    return status;
}

static fl_status fit_in_tasks(const fl_context *ctx, fit_job *job, size_t wanted)
{
    FL_SCRATCH(scratch, ctx);
    size_t workers = fl_max_threads(ctx), count = 0;
    job->bounds = fl_scratch_take(&scratch, wanted + 1, sizeof *job->bounds);
    job->solvers = fl_scratch_take(&scratch, workers, sizeof *job->solvers);
    if (!job->bounds || !job->solvers)
        return FL_ENOMEM;

    for (size_t t = 0; t <= wanted; t++)
        job->bounds[t] = t * job->whole.n / wanted;
    FL_TRY(fl_parallel_for(ctx, wanted - 1, place_bound, job));
    for (size_t t = 1; t <= wanted; t++)
        if (job->bounds[t] > 0)
            job->bounds[++count] = job->bounds[t];

    for (size_t i = 0; i < workers; i++)
        job->solvers[i] = job->blank;
    fl_status status = fl_parallel_for(ctx, count, solve_task, job);
    for (size_t i = 0; i < workers; i++)
        fl_free(ctx, job->solvers[i].scratch);
    return status;
}

fl_status fl_chain_fit_on(const fl_kernel *kernel, const fl_context *ctx, const fl_series *series,
                          const double *e, double lambda, double *x)
{
    if (!(lambda >= 0))
        return FL_EINVAL;
    if (lambda == 0) {
        memcpy(x, series->y, series->n * sizeof *x);
        return FL_OK;
    }
    fit_job job = {.series = series,
                   .whole = whole_span(series->n, series->y, series->w, lambda, x),
                   .blank = {.kernel = kernel, .pace.ctx = ctx, .has_edges = e != NULL}};
    job.whole.e = e;
    size_t tasks = (series->n + TASK_SAMPLES / 2) / TASK_SAMPLES;
    if (tasks > 1)
        return fit_in_tasks(ctx, &job, tasks);
    fl_windows solver = job.blank;
    fl_status status = solve_range(&job, &solver, 0, series->n);
    fl_free(ctx, solver.scratch);
    return status;
}

fl_status fl_chain_fit(const fl_context *ctx, const fl_series *series, double lambda, double *x)
{
    return fl_chain_fit_edges(ctx, series, NULL, lambda, x);
}

fl_status fl_chain_fit_edges(const fl_context *ctx, const fl_series *series, const double *e,
                             double lambda, double *x)
{
    return fl_chain_fit_on(fl_kernel_at(0), ctx, series, e, lambda, x);
}

fl_chain_work *fl_chain_work_new(const fl_context *ctx, size_t capacity)
{
    fl_chain_work *work = fl_alloc(ctx, 1, sizeof *work);
    if (!work)
        return NULL;
    work->solver = (fl_windows){.kernel = fl_kernel_at(0), .pace.ctx = ctx};
    if (fl_windows_reserve(&work->solver, capacity) != FL_OK) {
        fl_free(ctx, work);
        return NULL;
    }
    /* With its scratch in hand and no context to poll, a solve cannot fail. */
    work->solver.pace.ctx = NULL;
    return work;
}

void fl_chain_work_free(const fl_context *ctx, fl_chain_work *work)
{
    if (work)
        fl_free(ctx, work->solver.scratch);
    fl_free(ctx, work);
}

void fl_chain_solve(fl_chain_work *work, size_t n, const double *y, const double *w, double lambda,
                    double *x)
{
    fl_span span = whole_span(n, y, w, lambda, x);
    if (lambda == 0)
        memcpy(x, y, n * sizeof *x);
    else
        fl_windows_solve(&work->solver, &span);
}
