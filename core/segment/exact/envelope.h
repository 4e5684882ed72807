/* The least cost of the samples so far, for each level of their last segment. It is kept as a list
 * of pieces (pieces.h) while they are few, and as a tree (tree.h) while they are many. */
#ifndef FL_ENVELOPE_H
#define FL_ENVELOPE_H

#include "core/segment/exact/tree.h"

/* Up to this many, a list is faster than the tree. */
enum { FL_LIST_PIECES = 192 };

typedef struct {
    double low, high; /* the levels covered */
    fl_tree *tree;    /* NULL while the pieces are in a list */
    fl_piece *list, *spare;
    size_t count;
    fl_parabola pending;        /* still to be added to every piece of the list */
    double runner_up;           /* without that, the second lowest minimum of a piece */
    double live_low, live_high; /* the list is infinite outside these levels */
    fl_piece lists[2][FL_PIECES_AFTER_STEP(FL_LIST_PIECES)];
} fl_envelope;

/* Infinite everywhere. */
void fl_envelope_init(fl_envelope *costs, double low, double high);
void fl_envelope_free(const fl_context *ctx, fl_envelope *costs);

fl_status fl_envelope_step(const fl_context *ctx, fl_envelope *costs, const fl_pruning_step *step);

/* The lowest piece of the sum with `extra`, which covers all levels or is NULL. If none is below
 * the ceiling, any piece that is not. */
fl_piece fl_envelope_minimum(fl_envelope *costs, const fl_piece *extra, double ceiling);

/* Adds a sample at which no segment starts, in O(1), and updates the minimum, which was found with
 * no `extra`. Declines if the sample is an outlier to some piece, or another could now be lower. */
static inline bool fl_envelope_add_lazily(fl_envelope *costs, fl_loss loss, fl_piece *minimum)
{
    if (costs->tree || loss.low > costs->live_low || loss.high < costs->live_high)
        return false;
    fl_parabola sample = {.weight = loss.w, .mean = loss.y};
    fl_parabola pending = fl_parabola_sum(costs->pending, sample);
    fl_parabola lowest = fl_parabola_sum(minimum->f, sample);
    if (lowest.cost > costs->runner_up + pending.cost)
        return false;
    costs->pending = pending;
    minimum->f = lowest;
    return true;
}

#endif
