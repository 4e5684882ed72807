#include "core/segment/exact/tree.h"

#include <math.h>

/* A leaf is allocated with a little spare room. A subtree with half of LEAF_PIECES or fewer is
 * turned back into a leaf. */
enum { LEAF_PIECES = 24, SPARE_PIECES = 3, IMBALANCE = 3 };

/* Bounds and pieces add up to 10^8 terms in different orders. Without this allowance for their
 * rounding, tied costs would send every step down every branch. */
static const double ROUNDING = 0x1p-36;

struct fl_tree {
    fl_parabola pending;    /* still to be added to everything below */
    double least, greatest; /* bounds on the function without `pending` */
    double low, high;       /* the levels covered */
    fl_tree *child[2];      /* NULL in a leaf */
    uint32_t count, room;
    fl_piece pieces[];
};

/* The greatest value up to the last double before `end`. Near a sentinel, neighbouring doubles are
 * so far apart that the value at `end` itself would be far too high. */
static double greatest_before(const fl_parabola *f, double low, double end)
{
    return fl_parabola_greatest(f, low, -fl_next_up(-end));
}

static double lower_bound(const fl_tree *node)
{
    return node->least + fl_parabola_least(&node->pending, node->low, node->high);
}

static double upper_bound(const fl_tree *node)
{
    return node->greatest + greatest_before(&node->pending, node->low, node->high);
}

/* Leaves the node's bounds to be renewed by summarise. */
static void push_pending(fl_tree *node)
{
    if (node->pending.weight == 0 && node->pending.cost == 0)
        return;
    if (node->child[0]) {
        for (int side = 0; side < 2; side++)
            node->child[side]->pending = fl_parabola_sum(node->child[side]->pending, node->pending);
    } else {
        for (size_t i = 0; i < node->count; i++)
            node->pieces[i].f = fl_parabola_sum(node->pieces[i].f, node->pending);
    }
    node->pending = (fl_parabola){0};
}

static void widen_bounds(fl_tree *node, double least, double greatest)
{
    node->least = least < node->least ? least : node->least;
    node->greatest = greatest > node->greatest ? greatest : node->greatest;
}

static void summarise(fl_tree *node)
{
    node->least = INFINITY;
    node->greatest = -INFINITY;
    if (node->child[0]) {
        node->low = node->child[0]->low;
        node->high = node->child[1]->high;
        node->count = node->child[0]->count + node->child[1]->count;
        for (int side = 0; side < 2; side++)
            widen_bounds(node, lower_bound(node->child[side]), upper_bound(node->child[side]));
        return;
    }
    double low = node->low;
    for (const fl_piece *piece = node->pieces; piece < node->pieces + node->count; piece++) {
        widen_bounds(node, fl_parabola_least(&piece->f, low, piece->end),
                     greatest_before(&piece->f, low, piece->end));
        low = piece->end;
    }
    node->high = low;
}

static void fill_leaf(fl_tree *leaf, const fl_piece *pieces, size_t count)
{
    memcpy(leaf->pieces, pieces, count * sizeof *pieces);
    leaf->count = (uint32_t)count;
    summarise(leaf);
}

fl_tree *fl_tree_new(const fl_context *ctx, const fl_piece *pieces, size_t count, double low)
{
    size_t room = count > LEAF_PIECES ? 0 : count + SPARE_PIECES, half = count / 2;
    room = room < LEAF_PIECES ? room : LEAF_PIECES;
    fl_tree *node = fl_alloc(ctx, 1, sizeof *node + room * sizeof *pieces);
    if (!node)
        return NULL;
    *node = (fl_tree){.low = low, .room = (uint32_t)room};
    if (room > 0) {
        fill_leaf(node, pieces, count);
        return node;
    }
    node->child[0] = fl_tree_new(ctx, pieces, half, low);
    node->child[1] = fl_tree_new(ctx, pieces + half, count - half, pieces[half - 1].end);
    if (!node->child[0] || !node->child[1]) {
        fl_tree_free(ctx, node);
        return NULL;
    }
    summarise(node);
    return node;
}

void fl_tree_free(const fl_context *ctx, fl_tree *tree)
{
    if (!tree)
        return;
    fl_tree_free(ctx, tree->child[0]);
    fl_tree_free(ctx, tree->child[1]);
    fl_free(ctx, tree);
}

size_t fl_tree_count(const fl_tree *tree)
{
    return tree->count;
}

fl_piece *fl_tree_list(fl_tree *tree, fl_piece *out)
{
    push_pending(tree);
    if (tree->child[0])
        return fl_tree_list(tree->child[1], fl_tree_list(tree->child[0], out));
    memcpy(out, tree->pieces, tree->count * sizeof *out);
    return out + tree->count;
}

double fl_tree_halve(const fl_context *ctx, fl_tree **tree)
{
    fl_tree *root = *tree;
    push_pending(root);
    *tree = root->child[0];
    root->child[0] = NULL;
    fl_tree_free(ctx, root);
    return (*tree)->high;
}

/* Lifts the child on the given side into the node's place. */
static void rotate(fl_tree **place, int side)
{
    fl_tree *node = *place, *lifted = node->child[side];
    push_pending(node);
    push_pending(lifted);
    node->child[side] = lifted->child[!side];
    lifted->child[!side] = node;
    summarise(node);
    summarise(lifted);
    *place = lifted;
}

static void rebalance(fl_tree **place)
{
    fl_tree *node = *place;
    int side = node->child[1]->count > node->child[0]->count;
    fl_tree *heavy = node->child[side];
    if (!heavy->child[0] || heavy->count <= IMBALANCE * (node->child[!side]->count + LEAF_PIECES))
        return;
    fl_tree *inner = heavy->child[!side];
    if (inner->child[0] && inner->count > heavy->child[side]->count)
        rotate(&node->child[side], !side);
    rotate(place, side);
}

/* Replaces a subtree with the result of the step on the given pieces. */
static fl_status step_pieces(const fl_context *ctx, fl_tree **place, const fl_piece *pieces,
                             size_t count, const fl_pruning_step *step)
{
    fl_tree *node = *place;
    fl_piece stepped[FL_PIECES_AFTER_STEP(LEAF_PIECES)];
    /* An infinite piece would make the bounds above it useless. */
    fl_pruning_step anywhere = {step->entry, step->index, step->loss, -INFINITY, INFINITY};
    count = fl_pieces_step(pieces, count, node->low, &anywhere, stepped);
    if (count <= node->room) {
        node->pending = (fl_parabola){0};
        fill_leaf(node, stepped, count);
    } else {
        *place = fl_tree_new(ctx, stepped, count, node->low);
        fl_tree_free(ctx, node);
        if (!*place)
            return FL_ENOMEM;
    }
    /* No value is above the entry plus the cap, though a piece whose end was rounded may seem to
     * be.
     */
    (*place)->greatest = fmin((*place)->greatest, step->entry + step->loss.cap);
    return FL_OK;
}

/* Holds the loss back if no level of the node starts a new segment and none is at a threshold. */
static bool defer(fl_tree *node, const fl_pruning_step *step)
{
    const fl_loss *loss = &step->loss;
    bool may_start = node->high > step->low && node->low < step->high;
    if (may_start && upper_bound(node) > step->entry * (1 + ROUNDING))
        return false;
    if (node->high <= loss->low || node->low >= loss->high)
        node->pending.cost += loss->cap;
    else if (node->low >= loss->low && node->high <= loss->high)
        node->pending =
            fl_parabola_sum(node->pending, (fl_parabola){.weight = loss->w, .mean = loss->y});
    else
        return false;
    return true;
}

fl_status fl_tree_step(const fl_context *ctx, fl_tree **tree, const fl_pruning_step *step)
{
    fl_tree *node = *tree;
    if (lower_bound(node) >= step->entry) {
        fl_piece beaten = {.end = node->high, .f.cost = INFINITY};
        return step_pieces(ctx, tree, &beaten, 1, step);
    }
    if (defer(node, step))
        return FL_OK;
    push_pending(node);
    if (!node->child[0])
        return step_pieces(ctx, tree, node->pieces, node->count, step);
    if (node->count <= LEAF_PIECES / 2) {
        fl_piece pieces[LEAF_PIECES / 2];
        fl_tree_list(node, pieces);
        return step_pieces(ctx, tree, pieces, node->count, step);
    }
    for (int side = 0; side < 2; side++)
        FL_TRY(fl_tree_step(ctx, &node->child[side], step));
    summarise(node);
    rebalance(tree);
    return FL_OK;
}

/* A lower bound on the node plus `extra`, whose first piece covers the node's lowest level. */
static double lower_bound_with(const fl_tree *node, const fl_piece *extra)
{
    if (!extra)
        return lower_bound(node);
    double least = INFINITY, low = node->low;
    while (low < node->high) {
        double high = extra->end < node->high ? extra->end : node->high;
        double value = fl_parabola_least(&extra->f, low, high);
        least = value < least ? value : least;
        low = extra++->end;
    }
    return lower_bound(node) + least;
}

void fl_tree_minimise(fl_tree *tree, const fl_piece *extra, fl_piece *best)
{
    bool stale = tree->pending.weight > 0 || tree->pending.cost > 0;
    push_pending(tree);
    if (!tree->child[0]) {
        fl_pieces_minimise(tree->pieces, tree->count, extra, best);
        if (stale)
            summarise(tree);
        return;
    }
    const fl_piece *extras[2] = {extra, extra};
    while (extra && extras[1]->end <= tree->child[1]->low)
        extras[1]++;
    double bounds[2] = {lower_bound_with(tree->child[0], extras[0]),
                        lower_bound_with(tree->child[1], extras[1])};
    for (int turn = 0, side = bounds[1] < bounds[0]; turn < 2; turn++, side = !side)
        if (bounds[side] * (1 + ROUNDING) < best->f.cost)
            fl_tree_minimise(tree->child[side], extras[side], best);
    summarise(tree);
}
