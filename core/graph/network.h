/* A graph as a flow network. The dual of the fused lasso is a flow u of at most lambda e along each
 * edge, and x is optimal if and only if some such flow takes w (y - x) out of each vertex and runs
 * at capacity down every jump. */
#ifndef FL_NETWORK_H
#define FL_NETWORK_H

#include "core/base/scratch.h"
#include "core/graph/graph.h"

static const uint32_t FL_NO_VERTEX = UINT32_MAX;

/* An edge is two arcs, each the other's sister (its reverse), with opposite flows. */
typedef struct {
    uint32_t head, sister;
    double flow;
} fl_arc;

typedef struct {
    size_t n, columns;
    uint32_t *first; /* vertex v has arcs first[v] to first[v + 1] - 1 */
    fl_arc *arcs;
    double *edge_weights; /* for each arc; NULL means all 1 */
    double weakest;       /* of those */
    /* The sample at each vertex; NULL for an image, where they agree. Vertices are numbered breadth
     * first, so that neighbours are close in memory. */
    uint32_t *sample;

    /* y and w are divided by these powers of 2, which leaves both below 1 in size. */
    int y_exponent, w_exponent;
    double *y, *w; /* both 0 where missing; w is NULL if all are 1 */
    bool any_missing;
    double low, high; /* of the observed y */
    double lambda;    /* in those units; NaN until it is set */
} fl_network;

/* With no flow. The arrays belong to the scratch. Some sample is observed. */
fl_status fl_network_build(fl_scratch *scratch, const fl_graph *graph, fl_network *network);

/* Restores every edge that is cut. Fails only if asked to stop, as does the next. */
fl_status fl_network_restore(const fl_network *network, fl_pace *pace);

/* Takes a penalty in the graph's own units. Restores every edge, and scales the flow to suit. */
fl_status fl_network_set_lambda(fl_network *network, double lambda, fl_pace *pace);

static inline double fl_network_weight(const fl_network *network, size_t v)
{
    return network->w ? network->w[v] : 1;
}

static inline double fl_network_capacity(const fl_network *network, size_t a)
{
    return network->edge_weights ? network->lambda * network->edge_weights[a] : network->lambda;
}

/* For a pass over the arcs of each vertex: FL_ESTOPPED if it is time to stop. */
static inline fl_status fl_network_poll(const fl_network *network, size_t v, fl_pace *pace)
{
    size_t nanoseconds = 8 + 2 * (size_t)(network->first[v + 1] - network->first[v]);
    return fl_pace_should_stop(pace, nanoseconds) ? FL_ESTOPPED : FL_OK;
}

static inline void fl_network_set_flow(const fl_network *network, size_t a, double flow)
{
    network->arcs[a].flow = flow;
    network->arcs[network->arcs[a].sister].flow = -flow;
}

/* Cuts an edge, or restores one that is cut. The arcs swap heads, so that each is a loop: it keeps
 * its flow, and no search can cross it. */
static inline void fl_network_toggle(const fl_network *network, size_t a)
{
    fl_arc *arc = &network->arcs[a], *sister = &network->arcs[arc->sister];
    uint32_t head = arc->head;
    arc->head = sister->head;
    sister->head = head;
}

/* The far end of arc a of vertex v, cut or not. */
static inline uint32_t fl_network_neighbour(const fl_network *network, size_t v, size_t a)
{
    const fl_arc *arc = &network->arcs[a];
    return arc->head != v ? arc->head : network->arcs[arc->sister].head;
}

#endif
