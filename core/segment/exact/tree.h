/* The function of pieces.h when it has very many pieces, as on ramps and other smooth signals. A
 * step changes every piece, but only near the minimum, the entry cost and the sample's thresholds
 * does that matter now. So the pieces sit in a balanced tree whose nodes bound their values and
 * hold back the losses added since, and a step descends only where the bounds cannot decide. */
#ifndef FL_TREE_H
#define FL_TREE_H

#include "core/base/context.h"
#include "core/segment/exact/pieces.h"

typedef struct fl_tree fl_tree;

/* Copies the pieces, of which the first begins at `low`. NULL if memory is refused. */
fl_tree *fl_tree_new(const fl_context *ctx, const fl_piece *pieces, size_t count, double low);
/* Accepts NULL. */
void fl_tree_free(const fl_context *ctx, fl_tree *tree);

size_t fl_tree_count(const fl_tree *tree);
/* Writes all the pieces in order, and returns the end of what it wrote. */
fl_piece *fl_tree_list(fl_tree *tree, fl_piece *out);

/* Drops the higher levels, about half of the pieces, and returns where the rest now end. The tree
 * must have more pieces than a list may (see envelope.h). */
double fl_tree_halve(const fl_context *ctx, fl_tree **tree);

/* As fl_pieces_step. After FL_ENOMEM the tree can only be freed. */
fl_status fl_tree_step(const fl_context *ctx, fl_tree **tree, const fl_pruning_step *step);
/* As fl_pieces_minimise. */
void fl_tree_minimise(fl_tree *tree, const fl_piece *extra, fl_piece *best);

#endif
