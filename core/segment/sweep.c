#include "core/segment/sweep.h"

#include <math.h>

#include "core/segment/tree.h"
#include "core/segment/window.h"

/* Noisy steps keep a dozen pieces, and up to LIST_PIECES a plain list is faster than the tree. */
enum { LIST_PIECES = 96, WORK_PER_POLL = 1 << 16 };

/* Costs this many times the scale of the present choices would round them away. */
static const double DWARFING = 0x1p32;

/* The least cost of the samples so far, for each level of the last segment. */
typedef struct {
    double low, high;
    fl_tree *tree; /* NULL while the pieces are in a list */
    fl_piece *list, *spare;
    size_t count;
    fl_piece lists[2][FL_PIECES_AFTER_STEP(LIST_PIECES)];
} envelope;

/* The best level of any segment lies within the range of the samples. */
static void start_envelope(envelope *costs, const fl_problem *problem)
{
    double low = problem->y[0], high = low;
    for (size_t i = 1; i < problem->n; i++) {
        low = problem->y[i] < low ? problem->y[i] : low;
        high = problem->y[i] > high ? problem->y[i] : high;
    }
    costs->low = low;
    costs->high = fl_next_up(high);
    costs->tree = NULL;
    costs->list = costs->lists[0];
    costs->spare = costs->lists[1];
    costs->list[0] = (fl_piece){.end = costs->high, .f.cost = INFINITY};
    costs->count = 1;
}

static fl_status advance(const fl_context *ctx, envelope *costs, const fl_step *step)
{
    if (costs->tree) {
        if (fl_tree_count(costs->tree) > LIST_PIECES / 2)
            return fl_tree_step(ctx, &costs->tree, step);
        costs->count = (size_t)(fl_tree_list(costs->tree, costs->list) - costs->list);
        fl_tree_free(ctx, costs->tree);
        costs->tree = NULL;
    }
    fl_piece *stepped = costs->spare;
    costs->count = fl_pieces_step(costs->list, costs->count, costs->low, step, stepped);
    costs->spare = costs->list;
    costs->list = stepped;
    if (costs->count <= LIST_PIECES)
        return FL_OK;
    costs->tree = fl_tree_new(ctx, stepped, costs->count, costs->low);
    return costs->tree ? FL_OK : FL_ENOMEM;
}

static fl_piece minimum(envelope *costs, const fl_piece *extra)
{
    fl_piece best = {.f.cost = INFINITY};
    if (costs->tree)
        fl_tree_minimise(costs->tree, extra, &best);
    else
        fl_pieces_minimise(costs->list, costs->count, extra, &best);
    return best;
}

/* A minimum length can force a sentinel into a segment, at a cost that would blur every later
 * choice. That leaves few pieces. Once they all include the cost, it is taken off them and off the
 * `count` entries still to come. */
static void shed_sunk_cost(envelope *costs, const fl_piece *window, double penalty, double *entries,
                           size_t count)
{
    if (costs->tree || costs->list[0].f.cost <= DWARFING * penalty)
        return;
    double sunk = minimum(costs, NULL).f.cost;
    fl_piece ahead = {.f.cost = INFINITY}, nothing = {.end = costs->high};
    fl_pieces_minimise(&nothing, 1, window, &ahead);
    if (sunk <= DWARFING * (penalty + ahead.f.cost))
        return;
    for (size_t i = 0; i < costs->count; i++)
        costs->list[i].f.cost -= sunk;
    for (size_t i = 0; i < count; i++)
        entries[i] -= sunk;
}

/* The envelope runs min_length - 1 samples behind t, and the window makes up the difference. */
static fl_status run(const fl_context *ctx, const fl_problem *problem, const fl_sweep *sweep,
                     size_t first, envelope *costs, fl_window *window)
{
    size_t work = 0;
    for (size_t s = first, t = s + problem->min_length; t <= problem->n; s++, t++) {
        fl_step step = {sweep->before[s] + (s > 0 ? sweep->penalty : 0), s,
                        fl_problem_loss(problem, s)};
        fl_status status = advance(ctx, costs, &step);
        if (status != FL_OK)
            return status;
        const fl_piece *ahead = window ? fl_window_at(window, s + 1, &work) : NULL;
        if (ahead && sweep->before == sweep->cost)
            shed_sunk_cost(costs, ahead, sweep->penalty, sweep->cost + s + 1, t - s - 1);

        fl_piece best = minimum(costs, ahead);
        sweep->cost[t] = best.f.cost;
        sweep->start[t] = (uint32_t)best.start;
        if (sweep->level)
            sweep->level[t - 1] = best.f.mean;

        work += costs->count;
        if (work > WORK_PER_POLL) {
            work = 0;
            if (fl_should_stop(ctx))
                return FL_ESTOPPED;
        }
    }
    return FL_OK;
}

fl_status fl_sweep_run(const fl_context *ctx, const fl_problem *problem, const fl_sweep *sweep)
{
    size_t first = 0;
    while (first < problem->n && sweep->before[first] == INFINITY)
        first++;
    for (size_t t = 1; t < first + problem->min_length && t <= problem->n; t++)
        sweep->cost[t] = INFINITY;

    envelope costs;
    start_envelope(&costs, problem);
    fl_window *window = NULL;
    if (problem->min_length > 1 && !(window = fl_window_new(ctx, problem, costs.low, costs.high)))
        return FL_ENOMEM;
    fl_status status = run(ctx, problem, sweep, first, &costs, window);
    fl_window_free(ctx, window);
    fl_tree_free(ctx, costs.tree);
    return status;
}
