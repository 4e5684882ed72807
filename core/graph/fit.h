/* The fused lasso on a graph with edge weights e:
 *
 *     minimise 1/2 sum w (y - x)^2 + lambda1 sum w |x| + lambda2 sum e[uv] |x[u] - x[v]|.
 *
 * The answer is exact up to rounding, and no bit of it depends on the number of threads. */
#ifndef FL_GRAPH_FIT_H
#define FL_GRAPH_FIT_H

#include "core/base/context.h"
#include "core/graph/graph.h"
#include "core/signal/penalty.h"
#include "core/signal/series.h"

/* The most that a fit's duality gap may be, relative to its objective. */
static const double FL_GRAPH_GAP = 1e-6;

typedef struct {
    /* Set by the caller. */
    fl_penalty penalties; /* finite and at least 0; a lambda2 of NaN is chosen */
    double sigma;         /* for that choice: the noise at weight 1, estimated if NaN */
    /* n values, the very same throughout a region. A missing sample joins a region that has an
     * observed one, or is NaN if its component has none. */
    double *x;
    /* n labels, numbered by first appearance. A region is a connected part with one level. */
    uint32_t *regions;

    size_t n_regions;
    double objective; /* infinite if it overflows */
    double gap;
} fl_graph_fit;

/* Takes about 125 bytes a vertex and 32 an edge, or twice that with edge weights. Time is near
 * linear while regions are small, and grows as about n^1.4 where they grow with the graph.
 * FL_EINVAL if no sample is observed, and FL_ERANGE if doubles cannot hold a fit within the gap. */
fl_status fl_graph_solve(const fl_context *ctx, const fl_graph *graph, fl_graph_fit *fit);

#endif
