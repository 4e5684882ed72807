/* The exact fused lasso on a network, by minimum cuts. */
#ifndef FL_DECOMPOSE_H
#define FL_DECOMPOSE_H

#include "core/graph/network.h"

/* Makes the flow optimal and fills x, with NaN in any component that has no observed sample. A
 * missing sample takes the level of an observed one that it reaches without a jump. `rounding`
 * bounds the error of each level.
 *
 * It starts from any flow within the capacities. With has_guesses, edges may be cut as guesses at
 * the jumps: each must be full and have both ends observed. Wrong guesses only cost time. The
 * answer does not depend on the number of threads. Scratch is 80 bytes a vertex. */
fl_status fl_decompose(const fl_context *ctx, const fl_network *network, bool has_guesses,
                       double *x, double *rounding);

/* Whether the levels of two neighbours could differ by rounding alone. A very light region has a
 * very coarse level, which must not excuse a jump in a heavy one. */
static inline bool fl_neighbours_tie(const double *x, const double *rounding, size_t u, size_t v)
{
    return !(fabs(x[u] - x[v]) > 4 * (rounding[u] < rounding[v] ? rounding[u] : rounding[v]));
}

#endif
