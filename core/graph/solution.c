#include "core/graph/solution.h"

#include <float.h>
#include <string.h>

#include "core/base/sum.h"
#include "core/graph/decompose.h"
#include "core/graph/image.h"
#include "core/graph/sets.h"
#include "core/signal/levels.h"

/* Joins neighbours whose levels tie, and gives each region one level. */
static fl_status find_regions(const fl_network *network, const fl_solution *solution,
                              const double *rounding, fl_pace *pace)
{
    uint32_t *region = solution->region;
    for (uint32_t v = 0; v < network->n; v++) {
        uint32_t root = region[v] = v;
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            uint32_t u = fl_network_neighbour(network, v, a);
            if (u < v && region[u] != root && fl_neighbours_tie(solution->x, rounding, u, v))
                root = fl_sets_join(region, root, u);
        }
        FL_TRY(fl_network_poll(network, v, pace));
    }
    for (size_t v = 0; v < network->n; v++) {
        region[v] = region[region[v]];
        solution->x[v] = solution->x[region[v]];
    }
    return FL_OK;
}

/* Any threshold above 1 zeroes every level. */
static double threshold_of(const fl_network *network, const fl_solution *solution)
{
    return fmin(ldexp(solution->penalties.lambda1, -network->y_exponent), 2);
}

fl_status fl_solution_find(const fl_context *ctx, fl_network *network, const fl_solution *solution)
{
    FL_SCRATCH(scratch, ctx);
    fl_pace pace = {.ctx = ctx};
    double *x = solution->x, *rounding = fl_scratch_take(&scratch, network->n, sizeof *rounding);
    if (!rounding)
        return FL_ENOMEM;
    FL_TRY(fl_network_set_lambda(network, solution->penalties.lambda2, &pace));
    if (network->columns)
        FL_TRY(fl_image_start(ctx, network));
    FL_TRY(fl_decompose(ctx, network, network->columns > 0, x, rounding));
    FL_TRY(find_regions(network, solution, rounding, &pace));
    if (solution->penalties.lambda1 == 0)
        return FL_OK;
    /* Soft-thresholding is exact on any graph (Friedman et al. 2007), and joins regions at 0. */
    double threshold = threshold_of(network, solution);
    for (size_t v = 0; v < network->n; v++)
        if (!isnan(x[v]))
            fl_levels_shrink(1, threshold, &x[v]);
    return find_regions(network, solution, memset(rounding, 0, network->n * sizeof *x), &pace);
}

/* With f(z) = w/2 (z - y)^2 + threshold w |z| + out z, this is f(x) - min f. The least is taken
 * over the range of y and 0, which holds the optimum, so it is finite even with no weight. */
static double vertex_gap(const fl_network *network, size_t v, double x, double out,
                         double threshold)
{
    double w = fl_network_weight(network, v), y = network->y[v];
    if (w == 0 && out == 0)
        return 0;
    double low = network->low, high = network->high, z = y - out / w;
    if (threshold > 0) {
        low = fmin(low, 0);
        high = fmax(high, 0);
        z = copysign(fmax(fabs(z) - threshold, 0), z);
    }
    /* In steps from y, which keep their digits beside an offset. */
    double to_x = x - y, to_z = threshold > 0 ? z - y : -out / w;
    to_z = to_z < low - y ? low - y : to_z > high - y ? high - y : to_z;
    double gap = (to_x - to_z) * (w * (to_x + to_z) / 2 + out);
    return fabs(threshold > 0 ? gap + threshold * w * (fabs(x) - fabs(y + to_z)) : gap);
}

/* The gap is a sum of terms that are each at least 0: one for each vertex, and for each edge
 * capacity |jump| - flow jump. */
fl_status fl_solution_certify(const fl_context *ctx, const fl_network *network,
                              const fl_solution *solution, double *objective, double *gap)
{
    fl_pace pace = {.ctx = ctx};
    const double *x = solution->x;
    double threshold = threshold_of(network, solution), slack = 0;
    fl_sum fit = {0}, variation = {0};
    for (size_t v = 0; v < network->n; v++) {
        if (isnan(x[v]))
            continue;
        double out = 0, drops = 0, w = fl_network_weight(network, v);
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            double flow = network->arcs[a].flow;
            double drop = x[v] - x[fl_network_neighbour(network, v, a)];
            out += flow;
            if (drop > 0) {
                drops += network->edge_weights ? network->edge_weights[a] * drop : drop;
                slack += (fl_network_capacity(network, a) - flow) * drop;
            }
        }
        double residual = x[v] - network->y[v];
        fl_sum_add(&fit, w * (residual * residual / 2 + threshold * fabs(x[v])));
        fl_sum_add(&variation, drops);
        slack += vertex_gap(network, v, x[v], out, threshold);
        FL_TRY(fl_network_poll(network, v, &pace));
    }
    *gap = slack == 0 ? 0 : slack / (fl_sum_value(fit) + network->lambda * fl_sum_value(variation));
    int exponent;
    double fraction = frexp(solution->penalties.lambda2, &exponent);
    *objective = ldexp(fl_sum_value(fit), 2 * network->y_exponent + network->w_exponent) +
                 ldexp(fraction * fl_sum_value(variation), exponent + network->y_exponent);
    return FL_OK;
}
