#include "core/segment/exact/sweep.h"

#include <math.h>

#include "core/segment/exact/envelope.h"
#include "core/segment/exact/screen.h"
#include "core/segment/exact/window.h"

/* The work of visiting one piece, as fl_pace counts it. */
enum { PIECE_WORK = 16 };

/* A capped loss can leave two pieces for each sample. If the entry costs are known beforehand, each
 * level can be solved by itself. So when there is more than one piece for this many samples, the
 * higher levels are left for another pass, which bounds the memory. */
enum { SAMPLES_PER_PIECE = 2 };

/* The limit on samples times min_length under a capped loss, which takes about a minute. */
static const double MOST_WINDOW_WORK = 2e9;

/* A cost this many times the penalty leaves too few digits to compare segmentations. */
static const double HUGE_COST = 0x1p32;

static void record(const fl_sweep *sweep, size_t t, const fl_piece *best)
{
    sweep->start[t] = (uint32_t)best->start;
    sweep->level[t - 1] = best->f.mean;
}

/* A segment need not start with an outlier, which costs no more in the segment before, unless a
 * minimum length binds it. */
static fl_pruning_step step_at(const fl_problem *problem, size_t s, double entry)
{
    fl_loss loss = fl_problem_loss(problem, s);
    if (s == 0 || problem->min_length > 1)
        return (fl_pruning_step){entry, s, loss, -INFINITY, INFINITY};
    return (fl_pruning_step){entry, s, loss, loss.low, loss.high};
}

/* Narrows the step to the jump that fl_screen_jump allows. The present level stays among those of
 * the new segment, so that a piece is left there even if the penalty is 0. */
static void narrow_step(fl_pruning_step *step, double level, double jump)
{
    step->low = level + (jump < 0 ? jump : 0);
    step->high = fl_next_up(level + (jump > 0 ? jump : 0));
}

/* The common case, a penalty and no minimum length, in which most samples can be screened out. */
static fl_status run_screened(const fl_context *ctx, const fl_problem *problem,
                              const fl_sweep *sweep, fl_envelope *costs)
{
    fl_piece best = {0};
    fl_pace pace = {.ctx = ctx};
    for (size_t s = 0; s < problem->n; s++) {
        double jump = INFINITY;
        if (s > 0 && !costs->tree)
            jump = fl_screen_jump(problem, sweep->penalty, &best, s);
        if (jump != 0 || !fl_envelope_add_lazily(costs, fl_problem_loss(problem, s), &best)) {
            fl_pruning_step step = step_at(problem, s, s > 0 ? best.f.cost + sweep->penalty : 0);
            if (isfinite(jump))
                narrow_step(&step, best.f.mean, jump);
            FL_TRY(fl_envelope_step(ctx, costs, &step));
            best = fl_envelope_minimum(costs, NULL, INFINITY);
        }
        record(sweep, s + 1, &best);
        if (fl_pace_should_stop(&pace, PIECE_WORK * costs->count))
            return FL_ESTOPPED;
    }
    return FL_OK;
}

/* A minimum length can force a sentinel into a segment, at a cost that would blur every later
 * choice. That leaves few pieces. Once they all include the cost, it is taken off them and off the
 * `count` entries still to come. */
static void subtract_common_cost(fl_envelope *costs, const fl_piece *window, double penalty,
                                 double *entries, size_t count)
{
    if (costs->tree || costs->list[0].f.cost <= HUGE_COST * penalty)
        return;
    double common = fl_envelope_minimum(costs, NULL, INFINITY).f.cost;
    fl_piece ahead = {.f.cost = INFINITY}, nothing = {.end = costs->high};
    fl_pieces_minimise(&nothing, 1, window, &ahead);
    if (common <= HUGE_COST * (penalty + ahead.f.cost))
        return;
    for (size_t i = 0; i < costs->count; i++)
        costs->list[i].f.cost -= common;
    for (size_t i = 0; i < count; i++)
        entries[i] -= common;
}

/* The envelope runs min_length - 1 samples behind t, and the window holds the loss of those. This
 * lowers each cost[t] to the best among the levels that the envelope covers. It may drop the higher
 * levels on the way, and then lowers costs->high. */
static fl_status run_general(const fl_context *ctx, const fl_problem *problem,
                             const fl_sweep *sweep, fl_envelope *costs, fl_sliding_window *window)
{
    bool is_recursive = sweep->before == sweep->cost;
    size_t most_pieces = is_recursive ? SIZE_MAX : FL_LIST_PIECES + problem->n / SAMPLES_PER_PIECE;
    fl_pace pace = {.ctx = ctx};
    size_t first = 0;
    while (first < problem->n && sweep->before[first] == INFINITY)
        first++;
    for (size_t s = first, t = s + problem->min_length; t <= problem->n; s++, t++) {
        fl_pruning_step step = step_at(problem, s, sweep->before[s] + (s > 0 ? sweep->penalty : 0));
        FL_TRY(fl_envelope_step(ctx, costs, &step));
        if (costs->tree && fl_tree_count(costs->tree) > most_pieces)
            costs->high = fl_tree_halve(ctx, &costs->tree);

        size_t window_pieces = 0;
        const fl_piece *ahead = window ? fl_sliding_window_at(window, s + 1, &window_pieces) : NULL;
        while (ahead && ahead->end <= costs->low)
            ahead++;
        if (ahead && is_recursive)
            subtract_common_cost(costs, ahead, sweep->penalty, sweep->cost + s + 1, t - s - 1);
        fl_piece best = fl_envelope_minimum(costs, ahead, sweep->cost[t]);
        if (best.f.cost < sweep->cost[t]) {
            sweep->cost[t] = best.f.cost;
            record(sweep, t, &best);
        }
        if (fl_pace_should_stop(&pace, PIECE_WORK * (costs->count + window_pieces)))
            return FL_ESTOPPED;
    }
    return FL_OK;
}

/* Covers the levels from *from on, and moves *from to the first that is still to be covered. */
static fl_status run_levels(const fl_context *ctx, const fl_problem *problem, const fl_sweep *sweep,
                            double low, double high, double *from)
{
    fl_sliding_window *window = NULL;
    if (problem->min_length > 1 && !(window = fl_sliding_window_new(ctx, problem, low, high)))
        return FL_ENOMEM;
    fl_envelope costs;
    fl_envelope_init(&costs, *from, high);
    fl_status status = sweep->cost ? run_general(ctx, problem, sweep, &costs, window)
                                   : run_screened(ctx, problem, sweep, &costs);
    *from = costs.high;
    fl_sliding_window_free(ctx, window);
    fl_envelope_free(ctx, &costs);
    return status;
}

fl_status fl_sweep_run(const fl_context *ctx, const fl_problem *problem, const fl_sweep *sweep)
{
    /* The best level of any segment lies within the range of the samples. */
    double low = problem->y[0], high = low;
    for (size_t i = 1; i < problem->n; i++) {
        low = problem->y[i] < low ? problem->y[i] : low;
        high = problem->y[i] > high ? problem->y[i] : high;
    }
    high = fl_next_up(high);
    double length = (double)problem->min_length;
    if (problem->threshold < high - low &&
        ((double)problem->n - length) * length > MOST_WINDOW_WORK)
        return FL_ETOOSLOW;

    for (size_t t = 1; sweep->cost && t <= problem->n; t++)
        sweep->cost[t] = INFINITY;
    double from = low;
    while (from < high)
        FL_TRY(run_levels(ctx, problem, sweep, low, high, &from));
    return FL_OK;
}
