/* The noise of samples on a graph, which may vary from place to place, as that of counts does. */
#ifndef FL_GRAPH_NOISE_H
#define FL_GRAPH_NOISE_H

#include "core/graph/network.h"

/* Fills sigma, for each vertex, with the standard deviation that a sample of weight 1 has there, in
 * the network's units. It is the estimate of core/signal/noise.h from a few hundred samples nearby.
 * O(n + edges) time and 20 bytes a vertex. */
fl_status fl_network_noise(const fl_context *ctx, const fl_network *network, double *sigma);

/* Writes y with its spikes taken out (core/signal/noise.h). A spike is a sample far above or far
 * below all its observed neighbours, in flat surroundings. It moves to the nearest of their values.
 * O(n + edges) time and 12 bytes a vertex. */
fl_status fl_network_despike(const fl_context *ctx, const fl_network *network, const double *sigma,
                             double *despiked);

#endif
