/* The fit of a network at one pair of penalties, in the network's own order and units. */
#ifndef FL_SOLUTION_H
#define FL_SOLUTION_H

#include "core/graph/network.h"
#include "core/signal/penalty.h"

typedef struct {
    fl_penalty penalties; /* in the graph's units */
    double *x;
    uint32_t *region; /* for each vertex, the first of its region */
} fl_solution;

/* Fills x and region for the penalties, and leaves the network with the flow that proves it. */
fl_status fl_solution_find(const fl_context *ctx, fl_network *network, const fl_solution *solution);

/* The objective, in the graph's units and infinite if that overflows, and the duality gap of the
 * network's flow relative to it. */
fl_status fl_solution_certify(const fl_context *ctx, const fl_network *network,
                              const fl_solution *solution, double *objective, double *gap);

#endif
