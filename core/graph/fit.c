#include "core/graph/fit.h"

#include <string.h>

#include "core/graph/tune.h"

/* The penalty of a larger image is chosen on an excerpt of this size. */
enum { BAND = 128, EXCERPT_SIDE = 6 * BAND, EXCERPT_PIXELS = EXCERPT_SIDE * EXCERPT_SIDE };

/* Brings the solution back to the order and units of the samples. */
static fl_status report(fl_scratch *scratch, const fl_network *network, const fl_solution *solution,
                        fl_graph_fit *fit)
{
    uint32_t *labels = fl_scratch_take(scratch, network->n, sizeof *labels);
    if (!labels)
        return FL_ENOMEM;
    memset(labels, 0xff, network->n * sizeof *labels);
    for (size_t v = 0; v < network->n; v++) {
        size_t i = network->sample ? network->sample[v] : v;
        fit->x[i] = ldexp(solution->x[v], network->y_exponent);
        fit->regions[i] = solution->region[v];
    }
    fit->n_regions = 0;
    for (size_t i = 0; i < network->n; i++) {
        uint32_t *label = &labels[fit->regions[i]];
        if (*label == FL_NO_VERTEX)
            *label = (uint32_t)fit->n_regions++;
        fit->regions[i] = *label;
    }
    fit->penalties = solution->penalties;
    return FL_OK;
}

static bool has_observed(const fl_graph *graph)
{
    for (size_t i = 0; i < graph->n; i++)
        if (fl_graph_weight(graph, i) > 0)
            return true;
    return false;
}

static fl_status prepare(fl_scratch *scratch, const fl_graph *graph, fl_penalty penalties,
                         fl_network *network, fl_solution *solution)
{
    *solution = (fl_solution){penalties, fl_scratch_take(scratch, graph->n, sizeof(double)),
                              fl_scratch_take(scratch, graph->n, sizeof(uint32_t))};
    return solution->x && solution->region ? fl_network_build(scratch, graph, network) : FL_ENOMEM;
}

/* Line i of the `kept` that are taken from `all`, in bands that each lie mid-way in their share. */
static size_t line_in_bands(size_t i, size_t kept, size_t all)
{
    size_t bands = (kept + BAND - 1) / BAND;
    return i + (2 * (i / BAND) + 1) * (all - kept) / (2 * bands);
}

/* Tunes on the pixels where bands of rows cross bands of columns. They make a smaller image with
 * the same noise and texture. Leaves lambda2 open if they are all missing. */
static fl_status tune_on_excerpt(const fl_context *ctx, const fl_graph *image, fl_graph_fit *fit)
{
    FL_SCRATCH(scratch, ctx);
    size_t rows = image->n / image->columns;
    size_t wanted = rows < EXCERPT_SIDE ? EXCERPT_PIXELS / rows : EXCERPT_SIDE;
    size_t columns = image->columns < wanted ? image->columns : wanted;
    size_t kept_rows = rows < EXCERPT_PIXELS / columns ? rows : EXCERPT_PIXELS / columns;
    size_t n = kept_rows * columns;
    double *y = fl_scratch_take(&scratch, n, sizeof *y),
           *w = fl_scratch_take(&scratch, n, sizeof *w);
    if (!y || !w)
        return FL_ENOMEM;
    for (size_t k = 0; k < n; k++) {
        size_t i = line_in_bands(k / columns, kept_rows, rows) * image->columns +
                   line_in_bands(k % columns, columns, image->columns);
        y[k] = image->y[i];
        w[k] = fl_graph_weight(image, i);
    }
    const fl_graph excerpt = {n, y, w, .columns = columns};
    if (!has_observed(&excerpt))
        return FL_OK;
    fl_network network;
    fl_solution solution;
    FL_TRY(prepare(&scratch, &excerpt, fit->penalties, &network, &solution));
    FL_TRY(fl_network_tune(ctx, &network, &fit->sigma, &solution));
    fit->penalties = solution.penalties;
    return FL_OK;
}

fl_status fl_graph_solve(const fl_context *ctx, const fl_graph *graph, fl_graph_fit *fit)
{
    if (!has_observed(graph))
        return FL_EINVAL;
    if (isnan(fit->penalties.lambda2) && graph->columns && graph->n > EXCERPT_PIXELS)
        FL_TRY(tune_on_excerpt(ctx, graph, fit));

    FL_SCRATCH(scratch, ctx);
    fl_network network;
    fl_solution solution;
    FL_TRY(prepare(&scratch, graph, fit->penalties, &network, &solution));
    if (isnan(solution.penalties.lambda2))
        FL_TRY(fl_network_tune(ctx, &network, &fit->sigma, &solution));
    FL_TRY(fl_solution_find(ctx, &network, &solution));
    FL_TRY(fl_solution_certify(ctx, &network, &solution, &fit->objective, &fit->gap));
    return fit->gap <= FL_GRAPH_GAP ? report(&scratch, &network, &solution, fit) : FL_ERANGE;
}
