#include "core/segment/exact/envelope.h"

#include <math.h>

void fl_envelope_init(fl_envelope *costs, double low, double high)
{
    costs->low = low;
    costs->high = high;
    costs->tree = NULL;
    costs->list = costs->lists[0];
    costs->spare = costs->lists[1];
    costs->list[0] = (fl_piece){.end = high, .f.cost = INFINITY};
    costs->count = 1;
    costs->pending = (fl_parabola){0};
}

void fl_envelope_free(const fl_context *ctx, fl_envelope *costs)
{
    fl_tree_free(ctx, costs->tree);
    costs->tree = NULL;
}

static void step_list(fl_envelope *costs, const fl_pruning_step *step)
{
    for (size_t i = 0; costs->pending.weight > 0 && i < costs->count; i++)
        costs->list[i].f = fl_parabola_sum(costs->list[i].f, costs->pending);
    costs->pending = (fl_parabola){0};

    fl_piece *list = costs->spare;
    size_t count = fl_pieces_step(costs->list, costs->count, costs->low, step, list);
    costs->spare = costs->list;
    costs->list = list;
    costs->count = count;
    costs->live_low = list[0].f.cost == INFINITY ? list[0].end : costs->low;
    costs->live_high = costs->high;
    if (count > 1 && list[count - 1].f.cost == INFINITY)
        costs->live_high = list[count - 2].end;
}

fl_status fl_envelope_step(const fl_context *ctx, fl_envelope *costs, const fl_pruning_step *step)
{
    if (costs->tree && fl_tree_count(costs->tree) > FL_LIST_PIECES / 2)
        return fl_tree_step(ctx, &costs->tree, step);
    if (costs->tree) {
        costs->count = (size_t)(fl_tree_list(costs->tree, costs->list) - costs->list);
        fl_envelope_free(ctx, costs);
    }
    step_list(costs, step);
    if (costs->count <= FL_LIST_PIECES)
        return FL_OK;
    costs->tree = fl_tree_new(ctx, costs->list, costs->count, costs->low);
    return costs->tree ? FL_OK : FL_ENOMEM;
}

static fl_piece lowest_in_list(fl_envelope *costs)
{
    size_t lowest = 0;
    double least = INFINITY, second = INFINITY;
    for (size_t i = 0; i < costs->count; i++) {
        double cost = costs->list[i].f.cost, loser = cost > least ? cost : least;
        second = loser < second ? loser : second;
        lowest = cost < least ? i : lowest;
        least = cost < least ? cost : least;
    }
    costs->runner_up = second;
    return costs->list[lowest];
}

fl_piece fl_envelope_minimum(fl_envelope *costs, const fl_piece *extra, double ceiling)
{
    if (!costs->tree && !extra)
        return lowest_in_list(costs);
    fl_piece best = {.f.cost = ceiling};
    if (costs->tree)
        fl_tree_minimise(costs->tree, extra, &best);
    else
        fl_pieces_minimise(costs->list, costs->count, extra, &best);
    return best;
}
