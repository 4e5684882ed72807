#include "core/segment/exact/partition.h"

#include <math.h>

#include "core/segment/exact/sweep.h"

/* A table of every start for every count of segments would not fit. As in Hirschberg (1975), a pass
 * remembers only where the best path crosses into each of a few parts, which are then solved alone.
 */
enum { PARTS = 4 };

static void fill_segment(size_t start, size_t end, double level, double *x, bool *last)
{
    for (size_t i = start; i < end; i++)
        x[i] = level;
    memset(last + start, 0, end - start);
    last[end - 1] = true;
}

fl_status fl_partition_penalised(const fl_context *ctx, const fl_problem *problem, double penalty,
                                 double *x, bool *last)
{
    size_t n = problem->n;
    bool delayed = problem->min_length > 1;
    double *cost = delayed ? fl_alloc_zeroed(ctx, n + 1, sizeof *cost) : NULL;
    uint32_t *start = fl_alloc(ctx, n + 1, sizeof *start);
    fl_status status = FL_ENOMEM;
    if (start && (cost || !delayed))
        status = fl_sweep_run(ctx, problem, &(fl_sweep){cost, penalty, cost, start, x});
    for (size_t end = n; status == FL_OK && end > 0; end = start[end]) {
        fill_segment(start[end], end, x[end - 1], x, last);
        /* At a penalty of 0, a boundary between equal levels costs nothing, and is dropped. */
        last[end - 1] = end == n || x[end] != x[end - 1];
    }
    fl_free(ctx, cost);
    fl_free(ctx, start);
    return status;
}

typedef struct {
    const fl_context *ctx;
    double *before, *cost;
    uint32_t *start;
    size_t row; /* the length of each table; PARTS - 1 more rows follow `start` */
} tables;

/* For parts from 1 on. Item t is where the part begins on the best path that ends at sample t. */
static uint32_t *part_starts(const tables *work, size_t part)
{
    return work->start + part * work->row;
}

static size_t segments_before_part(size_t segments, size_t parts, size_t part)
{
    return segments * part / parts;
}

/* Turns the best paths of j segments, in `cost`, into those of j + 1. They leave room for `later`
 * more segments. */
static fl_status add_segment(tables *work, const fl_problem *problem, size_t later, double *level)
{
    double *before = work->cost;
    work->cost = work->before;
    work->before = before;
    work->cost[0] = INFINITY;
    fl_problem usable = fl_problem_part(problem, 0, problem->n - later * problem->min_length);
    return fl_sweep_run(work->ctx, &usable, &(fl_sweep){before, 0, work->cost, work->start, level});
}

/* Finds where each part begins. One part is one segment, whose level is left in x[n - 1]. */
static fl_status find_parts(tables *work, const fl_problem *problem, size_t segments, size_t parts,
                            size_t *bounds, double *x)
{
    size_t n = problem->n, m = problem->min_length;
    for (size_t t = 0; t <= n; t++)
        work->cost[t] = t == 0 ? 0 : INFINITY;
    for (size_t j = 0, part = 0; j < segments; j++) {
        size_t later = segments - j - 1;
        FL_TRY(add_segment(work, problem, later, x));
        bool opens_part = j == segments_before_part(segments, parts, part + 1);
        part += opens_part;
        uint32_t *origin = part_starts(work, part);
        for (size_t t = n - later * m; part > 0 && t >= (j + 1) * m; t--)
            origin[t] = opens_part ? work->start[t] : origin[work->start[t]];
    }
    bounds[0] = 0;
    bounds[parts] = n;
    for (size_t part = parts - 1; part > 0; part--)
        bounds[part] = part_starts(work, part)[bounds[part + 1]];
    return FL_OK;
}

static fl_status divide(tables *work, fl_problem problem, size_t segments, double *x, bool *last)
{
    size_t parts = segments < PARTS ? segments : PARTS, bounds[PARTS + 1];
    if (segments == 1)
        problem.min_length = 1;
    FL_TRY(find_parts(work, &problem, segments, parts, bounds, x));
    if (segments == 1)
        fill_segment(0, problem.n, x[problem.n - 1], x, last);
    for (size_t part = 0; segments > 1 && part < parts; part++) {
        size_t count = segments_before_part(segments, parts, part + 1) -
                       segments_before_part(segments, parts, part);
        FL_TRY(divide(work, fl_problem_part(&problem, bounds[part], bounds[part + 1]), count,
                      x + bounds[part], last + bounds[part]));
    }
    return FL_OK;
}

fl_status fl_partition_counted(const fl_context *ctx, const fl_problem *problem, size_t segments,
                               double *x, bool *last)
{
    size_t row = problem->n + 1;
    double *costs = fl_alloc(ctx, 2 * row, sizeof *costs);
    uint32_t *starts = fl_alloc(ctx, PARTS * row, sizeof *starts);
    fl_status status = FL_ENOMEM;
    if (costs && starts) {
        tables work = {ctx, costs, costs + row, starts, row};
        status = divide(&work, *problem, segments, x, last);
    }
    fl_free(ctx, costs);
    fl_free(ctx, starts);
    return status;
}
