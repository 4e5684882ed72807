/* Choosing the fusion penalty on a graph. */
#ifndef FL_GRAPH_TUNE_H
#define FL_GRAPH_TUNE_H

#include "core/graph/solution.h"

/* Sets the solution's lambda2 to minimise Stein's unbiased estimate of the squared error: RSS, plus
 * twice the variance of the noise for each region that lambda1 has not zeroed. Data with many ties
 * get a bootstrap instead. It takes some four fits, and leaves nothing of use in the solution's
 * arrays.
 *
 * *sigma is the noise at weight 1, in the graph's units, and 0 gives a lambda2 of 0. If it is NaN,
 * the noise is estimated from place to place, and *sigma becomes its root mean square. RSS is then
 * measured from the samples without their spikes, so that a fit gains nothing by following those.
 */
fl_status fl_network_tune(const fl_context *ctx, fl_network *network, double *sigma,
                          fl_solution *solution);

#endif
