/* Divide and conquer, after Hochbaum (2001) and Chambolle and Darbon (2009). A connected piece
 * that is flat has the level t = (sum w y - flow out of the piece) / sum w. Give each vertex the
 * excess w (y - t) - flow out of it. If the edges can carry all excess away, the piece is flat. If
 * not, the minimum cut separates the levels above t from those below, its edges stay full for good,
 * and each side is a problem of its own, which starts from the flow so far.
 *
 * Guessed cuts are checked afterwards. Where one runs uphill it is restored, and the two regions
 * are solved again as one piece. That is block coordinate ascent on the dual, so it ends. */
#include "core/graph/decompose.h"

#include <float.h>
#include <string.h>

#include "core/base/sum.h"
#include "core/graph/pseudoflow.h"
#include "core/graph/sets.h"

enum {
    TASK_VERTICES = 1 << 12, /* a millisecond or so */
    MOST_REPAIRS = 32        /* after which all guesses are dropped */
};

typedef struct {
    double low, high; /* the levels of the cuts that made it, which bound its own */
    uint32_t end;
    bool is_flat;
} piece;

typedef struct {
    uint32_t start, end;
} range;

/* A piece is a range of `order`, in which its vertices ascend, and owns that range of `spare` and
 * twice that of `buckets`. It is described at its start in `pieces`. */
typedef struct {
    const fl_context *ctx;
    const fl_network *network;
    fl_pseudoflow flow; /* its excess is the caller's `rounding`, which a flat piece fills */
    double *x;
    uint32_t *order, *spare;
    uint32_t *set; /* in a flat piece, its first vertex */
    piece *pieces;
    fl_label_bucket *buckets;
    range *tasks;
} solver;

/* Cuts the edges between the two sides, and makes a set of each part that stays connected. */
static fl_status cut_edges(const solver *s, range all, fl_pace *pace)
{
    const fl_network *network = s->network;
    const uint32_t *side = s->flow.label;
    for (size_t k = all.start; k < all.end; k++) {
        uint32_t v = s->order[k], root = s->set[v] = v;
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            uint32_t u = network->arcs[a].head;
            if (u >= v)
                continue;
            if (side[u] != side[v])
                fl_network_toggle(network, a);
            else if (s->set[u] != root)
                root = fl_sets_join(s->set, root, u);
        }
        FL_TRY(fl_network_poll(network, v, pace));
    }
    return FL_OK;
}

/* Makes a piece of each set, by a stable counting sort. The sides meet at `level`. */
static void sort_into_pieces(const solver *s, range all, double low, double level, double high)
{
    uint32_t *set = s->set, next = all.start;
    fl_forest_node *tally = s->flow.nodes;
    for (size_t k = all.start; k < all.end; k++) {
        uint32_t v = s->spare[k] = s->order[k];
        tally[v].cursor = 0;
        set[v] = set[set[v]];
        tally[set[v]].cursor++;
    }
    for (size_t k = all.start; k < all.end; k++) {
        uint32_t v = s->spare[k];
        if (set[v] == v) {
            uint32_t end = next + tally[v].cursor;
            s->pieces[next] = s->flow.label[v] ? (piece){level, high, end, false}
                                               : (piece){low, level, end, false};
            tally[v].cursor = next;
            next = end;
        }
        s->order[tally[set[v]].cursor++] = v;
    }
}

/* Missing samples that reach no observed one on their side would have no level. They cost the same
 * on the other side, so they move there. */
static void move_unobserved(const solver *s, range all, uint32_t from)
{
    const fl_network *network = s->network;
    uint32_t *side = s->flow.label, *queue = s->spare + all.start, unreached = 2;
    size_t count = 0;
    for (size_t k = all.start; k < all.end; k++) {
        uint32_t v = s->order[k];
        if (side[v] == from && network->w[v] > 0)
            queue[count++] = v;
        else if (side[v] == from)
            side[v] = unreached;
    }
    for (size_t k = 0; k < count; k++)
        for (uint32_t a = network->first[queue[k]]; a < network->first[queue[k] + 1]; a++)
            if (side[network->arcs[a].head] == unreached)
                side[queue[count++] = network->arcs[a].head] = from;
    for (size_t k = all.start; k < all.end; k++)
        if (side[s->order[k]] == unreached)
            side[s->order[k]] = !from;
}

typedef struct {
    double level;
    double rounding;   /* of the level */
    double negligible; /* an excess that rounding could have made */
} flat_fit;

/* Finds the level of a piece as if it were flat, and each vertex's excess at that level. Sums are
 * taken from the heaviest sample, so that an offset costs no digits. */
static fl_status fit_flat(const solver *s, range all, flat_fit *fit, fl_pace *pace)
{
    const fl_network *network = s->network;
    const piece *bounds = &s->pieces[all.start];
    uint32_t heaviest = s->order[all.start];
    for (size_t k = all.start + 1; network->w && k < all.end; k++)
        heaviest = network->w[s->order[k]] > network->w[heaviest] ? s->order[k] : heaviest;
    double origin = network->y[heaviest], size = 0;
    fl_sum total = {0}, weights = {0};
    for (size_t k = all.start; k < all.end; k++) {
        uint32_t v = s->order[k];
        double w = fl_network_weight(network, v), term = w * (network->y[v] - origin);
        double out = 0, across_cuts = 0, pulls = 0;
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            double flow = network->arcs[a].flow, cut_flow = flow * (network->arcs[a].head == v);
            out += flow;
            across_cuts += cut_flow;
            pulls += fabs(cut_flow);
        }
        s->flow.excess[v] = term - out;
        fl_sum_add(&total, term - across_cuts);
        fl_sum_add(&weights, w);
        size += fabs(term) + pulls;
        FL_TRY(fl_network_poll(network, v, pace));
    }
    double weight = fl_sum_value(weights), shift = fl_sum_value(total) / weight;
    fit->level = origin + shift;
    if (fit->level < bounds->low || fit->level > bounds->high) {
        fit->level = fit->level < bounds->low ? bounds->low : bounds->high;
        shift = fit->level - origin;
    }
    for (size_t k = all.start; k < all.end; k++)
        s->flow.excess[s->order[k]] -= fl_network_weight(network, s->order[k]) * shift;
    /* A lone sample with no flow across its edges is exact, however large. */
    double spread = size / weight, rounding = 2 * DBL_EPSILON * (spread + fabs(fit->level));
    fit->rounding = spread < rounding ? spread : rounding;
    /* The rounding of heavy samples must not hide a flow that matters to light ones. */
    double noise = 4 * DBL_EPSILON * size, faint = 0x1p-30 * network->lambda * network->weakest;
    fit->negligible = noise < faint ? noise : faint;
    return FL_OK;
}

/* Either finds the piece flat or puts smaller ones in its place. */
static fl_status split(const solver *s, uint32_t start, fl_pace *pace)
{
    piece *whole = &s->pieces[start];
    range all = {start, whole->end};
    size_t count = all.end - all.start, upper = 0;
    flat_fit fit;
    FL_TRY(fit_flat(s, all, &fit, pace));
    if (count > 1 && !isnan(fit.level)) {
        FL_TRY(fl_pseudoflow_cut(&s->flow, count, s->order + start, fit.negligible,
                                 s->buckets + 2 * (size_t)start, pace));
        for (uint32_t side = 0; side < 2 && s->network->any_missing; side++)
            move_unobserved(s, all, side);
        for (size_t k = all.start; k < all.end; k++)
            upper += s->flow.label[s->order[k]];
    }
    if (upper > 0 && upper < count) {
        FL_TRY(cut_edges(s, all, pace));
        sort_into_pieces(s, all, whole->low, fit.level, whole->high);
        return FL_OK;
    }
    whole->is_flat = true;
    for (size_t k = all.start; k < all.end; k++) {
        uint32_t v = s->order[k];
        s->x[v] = fit.level;
        s->flow.excess[v] = fit.rounding;
        s->set[v] = s->order[start];
    }
    return FL_OK;
}

static bool is_large(const solver *s, uint32_t start)
{
    return s->pieces[start].end - start >= 4 * TASK_VERTICES;
}

/* A large piece is split once, so that its parts can go to several threads. */
static fl_status run_task(void *shared, size_t index, size_t worker)
{
    (void)worker;
    const solver *s = shared;
    fl_pace pace = {.ctx = s->ctx};
    range task = s->tasks[index];
    if (is_large(s, task.start))
        return split(s, task.start, &pace);
    for (uint32_t at = task.start; at < task.end; at = s->pieces[at].end)
        while (!s->pieces[at].is_flat)
            FL_TRY(split(s, at, &pace));
    return FL_OK;
}

/* A task is a large piece, or a run of small ones. The longest comes first. */
static size_t list_tasks(const solver *s, uint32_t n)
{
    size_t count = 0;
    for (uint32_t start = 0, end; start < n; start = end) {
        end = s->pieces[start].end;
        if (s->pieces[start].is_flat)
            continue;
        while (end - start < TASK_VERTICES && end < n && !is_large(s, end))
            end = s->pieces[end].end;
        size_t place = count > 0 && end - start > s->tasks->end - s->tasks->start ? 0 : count;
        s->tasks[count++] = s->tasks[place];
        s->tasks[place] = (range){start, end};
    }
    return count;
}

/* Solves the first `count` vertices of the order, with the flow across cuts held fixed. */
static fl_status solve_between_cuts(solver *s, uint32_t count, fl_pace *pace)
{
    for (size_t k = 0; k < count; k++)
        s->flow.label[s->order[k]] = 0;
    FL_TRY(cut_edges(s, (range){0, count}, pace));
    sort_into_pieces(s, (range){0, count}, s->network->low, s->network->high, s->network->high);
    for (size_t tasks; (tasks = list_tasks(s, count)) > 0;)
        FL_TRY(fl_parallel_for(s->ctx, tasks, run_task, s));
    return FL_OK;
}

/* Restores the cuts of the first *count vertices that run uphill or lie within a region. Puts the
 * vertices of the regions beside an uphill cut first in the order, and their number in *count. */
static fl_status restore_wrong_cuts(const solver *s, uint32_t *count, fl_pace *pace)
{
    const fl_network *network = s->network;
    uint32_t *is_open = memset(s->spare, 0, network->n * sizeof *is_open);
    for (size_t k = 0; k < *count; k++) {
        uint32_t v = s->order[k];
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            if (network->arcs[a].head != v)
                continue;
            uint32_t u = fl_network_neighbour(network, v, a);
            bool uphill = network->arcs[a].flow * (s->x[u] - s->x[v]) > 0 &&
                          !fl_neighbours_tie(s->x, s->flow.excess, u, v);
            if (uphill)
                is_open[s->set[u]] = is_open[s->set[v]] = true;
            if (uphill || s->set[u] == s->set[v])
                fl_network_toggle(network, a);
        }
        FL_TRY(fl_network_poll(network, v, pace));
    }
    *count = 0;
    for (uint32_t v = 0; v < network->n; v++)
        if (is_open[s->set[v]])
            s->order[(*count)++] = v;
    return FL_OK;
}

static fl_status solve_all(solver *s, fl_pace *pace)
{
    for (uint32_t v = 0; v < s->network->n; v++)
        s->order[v] = v;
    return solve_between_cuts(s, (uint32_t)s->network->n, pace);
}

fl_status fl_decompose(const fl_context *ctx, const fl_network *network, bool has_guesses,
                       double *x, double *rounding)
{
    FL_SCRATCH(scratch, ctx);
    size_t n = network->n;
    solver s = {
        .ctx = ctx, .network = network, .flow = {.network = network, .excess = rounding}, .x = x};
    s.flow.label = fl_scratch_take(&scratch, n, sizeof *s.flow.label);
    s.flow.nodes = fl_scratch_take(&scratch, n, sizeof *s.flow.nodes);
    s.order = fl_scratch_take(&scratch, n, sizeof *s.order);
    s.spare = fl_scratch_take(&scratch, n, sizeof *s.spare);
    s.set = fl_scratch_take(&scratch, n, sizeof *s.set);
    s.pieces = fl_scratch_take(&scratch, n, sizeof *s.pieces);
    s.buckets = fl_scratch_take(&scratch, 2 * n, sizeof *s.buckets);
    s.tasks = fl_scratch_zeroed(&scratch, 2 * n / TASK_VERTICES + 2, sizeof *s.tasks);
    if (!s.flow.label || !s.flow.nodes || !s.order || !s.spare || !s.set || !s.pieces ||
        !s.buckets || !s.tasks)
        return FL_ENOMEM;

    fl_pace pace = {.ctx = ctx};
    FL_TRY(solve_all(&s, &pace));
    if (!has_guesses)
        return FL_OK;
    uint32_t count = (uint32_t)n;
    for (int repairs = 0; repairs < MOST_REPAIRS; repairs++) {
        FL_TRY(restore_wrong_cuts(&s, &count, &pace));
        if (count == 0)
            return FL_OK;
        FL_TRY(solve_between_cuts(&s, count, &pace));
    }
    FL_TRY(fl_network_restore(network, &pace));
    return solve_all(&s, &pace);
}
