/* A minimum cut of one connected piece of a network, starting from the flow that it has. */
#ifndef FL_PSEUDOFLOW_H
#define FL_PSEUDOFLOW_H

#include "core/graph/network.h"

/* A vertex in a forest whose roots hold all the excess. Siblings form a ring. */
typedef struct {
    uint32_t parent, arc; /* the arc leads to the parent */
    uint32_t child, next, previous;
    uint32_t cursor; /* the arcs before it lead to no lower label */
} fl_forest_node;

typedef struct {
    uint32_t count; /* of vertices with this label */
    uint32_t roots; /* a stack of those with excess, linked by `next` */
} fl_label_bucket;

/* Arrays over all the vertices. Pieces that share no vertex may be cut at the same time. */
typedef struct {
    const fl_network *network;
    double *excess;
    uint32_t *label;
    fl_forest_node *nodes;
} fl_pseudoflow;

/* `vertices` ascend. Moves as much of their positive excess to the negative as the edges allow,
 * leaving alone amounts up to `negligible`. Then label is 1 on the side with excess left, and 0 on
 * the other, and each edge from 1 to 0 is full. `buckets` has room for count + 1. Fails only if
 * asked to stop. */
fl_status fl_pseudoflow_cut(const fl_pseudoflow *flow, size_t count, const uint32_t *vertices,
                            double negligible, fl_label_bucket *buckets, fl_pace *pace);

#endif
