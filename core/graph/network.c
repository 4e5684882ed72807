#include "core/graph/network.h"

#include <float.h>
#include <string.h>

enum { STEPS_PER_POLL = 1 << 16 };

/* Arc a leaves u and arc b leaves v. */
static void join(const fl_network *network, size_t u, uint32_t a, size_t v, uint32_t b)
{
    network->arcs[a] = (fl_arc){.head = (uint32_t)v, .sister = b};
    network->arcs[b] = (fl_arc){.head = (uint32_t)u, .sister = a};
}

/* A pixel's arcs go left, up, down and right, as far as it has those neighbours. */
static fl_status link_pixels(fl_scratch *scratch, fl_network *network)
{
    size_t n = network->n, columns = network->columns;
    uint32_t *first = network->first, a = 0;
    network->arcs = fl_scratch_take(scratch, 4 * n, sizeof *network->arcs);
    if (!network->arcs)
        return FL_ENOMEM;
    for (size_t v = 0, column = 0; v < n; v++) {
        if (fl_should_stop_every(scratch->ctx, v, STEPS_PER_POLL))
            return FL_ESTOPPED;
        bool has_right = column + 1 < columns;
        first[v] = a;
        if (column > 0)
            join(network, v, a++, v - 1, first[v] - 1);
        if (v >= columns)
            join(network, v, a++, v - columns, first[v - columns + 1] - 1 - has_right);
        a += (uint32_t)(v + columns < n) + has_right;
        column = has_right ? column + 1 : 0;
    }
    first[n] = a;
    return FL_OK;
}

/* The neighbours of each sample, in the samples' own numbering. */
typedef struct {
    uint32_t *first, *heads;
    double *weights;
} adjacency;

static fl_status list_neighbours(fl_scratch *scratch, const fl_graph *graph, adjacency *list)
{
    uint32_t *first = list->first = fl_scratch_zeroed(scratch, graph->n + 1, sizeof *first);
    list->heads = fl_scratch_take(scratch, 2 * graph->n_edges, sizeof *list->heads);
    if (graph->edge_weights)
        list->weights = fl_scratch_take(scratch, 2 * graph->n_edges, sizeof *list->weights);
    if (!first || !list->heads || (graph->edge_weights && !list->weights))
        return FL_ENOMEM;
    for (size_t k = 0; k < 2 * graph->n_edges; k++) {
        if (fl_should_stop_every(scratch->ctx, k, STEPS_PER_POLL))
            return FL_ESTOPPED;
        first[graph->ends[k]] += fl_graph_joins(graph, k / 2);
    }
    for (size_t i = 1; i <= graph->n; i++)
        first[i] += first[i - 1];
    for (size_t k = 2 * graph->n_edges; k-- > 0;) {
        if (fl_should_stop_every(scratch->ctx, k, STEPS_PER_POLL))
            return FL_ESTOPPED;
        if (!fl_graph_joins(graph, k / 2))
            continue;
        uint32_t a = --first[graph->ends[k]];
        list->heads[a] = graph->ends[k ^ 1];
        if (graph->edge_weights)
            list->weights[a] = graph->edge_weights[k / 2];
    }
    return FL_OK;
}

/* Numbers the vertices breadth first, and makes the arcs of an edge on reaching its later end. */
static fl_status link_edges(fl_scratch *scratch, const fl_graph *graph, fl_network *network)
{
    FL_SCRATCH(local, scratch->ctx);
    size_t n = graph->n;
    adjacency list = {0};
    FL_TRY(list_neighbours(&local, graph, &list));
    uint32_t *vertex = fl_scratch_take(&local, n, sizeof *vertex);
    uint32_t *unused = fl_scratch_take(&local, n, sizeof *unused);
    uint32_t *sample = network->sample = fl_scratch_take(scratch, n, sizeof *sample);
    network->arcs = fl_scratch_take(scratch, list.first[n], sizeof *network->arcs);
    if (list.weights)
        network->edge_weights = fl_scratch_take(scratch, list.first[n], sizeof(double));
    if (!vertex || !unused || !sample || !network->arcs || (list.weights && !network->edge_weights))
        return FL_ENOMEM;

    memset(vertex, 0xff, n * sizeof *vertex);
    network->first[0] = 0;
    for (uint32_t v = 0, reached = 0, seed = 0; v < n; v++) {
        if (fl_should_stop_every(scratch->ctx, v, STEPS_PER_POLL))
            return FL_ESTOPPED;
        for (; reached == v; seed++)
            if (vertex[seed] == FL_NO_VERTEX)
                sample[vertex[seed] = reached++] = seed;
        if (v + 8 < reached) {
            __builtin_prefetch(&list.first[sample[v + 8]]);
            __builtin_prefetch(&list.heads[list.first[sample[v + 4]]]);
        }
        uint32_t start = list.first[sample[v]], end = list.first[sample[v] + 1];
        unused[v] = network->first[v];
        network->first[v + 1] = network->first[v] + (end - start);
        for (uint32_t k = start; k < end; k++) {
            uint32_t i = list.heads[k], u = vertex[i];
            if (u == FL_NO_VERTEX)
                sample[vertex[i] = reached++] = i;
            if (u > v) /* as is FL_NO_VERTEX */
                continue;
            if (list.weights)
                network->edge_weights[unused[u]] = network->edge_weights[unused[v]] =
                    list.weights[k];
            join(network, u, unused[u]++, v, unused[v]++);
        }
    }
    return FL_OK;
}

/* x / 2^exponent, in two steps because that power itself may not be a double. */
typedef struct {
    double half, rest;
} divisor;

static divisor divisor_of(int exponent)
{
    return (divisor){ldexp(1, -(exponent / 2)), ldexp(1, exponent / 2 - exponent)};
}

static fl_status copy_samples(fl_scratch *scratch, const fl_graph *graph, fl_network *network)
{
    double low = INFINITY, high = -INFINITY, heaviest = 0;
    bool weighted = false;
    for (size_t i = 0; i < graph->n; i++) {
        double w = fl_graph_weight(graph, i);
        weighted |= w != 1;
        heaviest = w > heaviest ? w : heaviest;
        low = w > 0 && graph->y[i] < low ? graph->y[i] : low;
        high = w > 0 && graph->y[i] > high ? graph->y[i] : high;
    }
    network->y = fl_scratch_take(scratch, graph->n, sizeof *network->y);
    if (weighted) {
        network->w = fl_scratch_take(scratch, graph->n, sizeof *network->w);
        frexp(heaviest, &network->w_exponent);
    }
    if (!network->y || (weighted && !network->w))
        return FL_ENOMEM;
    frexp(fmax(-low, high), &network->y_exponent);
    divisor y_unit = divisor_of(network->y_exponent), w_unit = divisor_of(network->w_exponent);
    network->low = low * y_unit.half * y_unit.rest;
    network->high = high * y_unit.half * y_unit.rest;
    for (size_t v = 0; v < graph->n; v++) {
        size_t i = network->sample ? network->sample[v] : v;
        double w = fl_graph_weight(graph, i);
        network->y[v] = w > 0 ? graph->y[i] * y_unit.half * y_unit.rest : 0;
        if (weighted) {
            network->w[v] = w * w_unit.half * w_unit.rest;
            network->any_missing |= network->w[v] == 0;
        }
    }
    return FL_OK;
}

fl_status fl_network_build(fl_scratch *scratch, const fl_graph *graph, fl_network *network)
{
    *network = (fl_network){.n = graph->n, .columns = graph->columns, .weakest = 1, .lambda = NAN};
    network->first = fl_scratch_take(scratch, graph->n + 1, sizeof *network->first);
    if (!network->first)
        return FL_ENOMEM;
    FL_TRY(graph->columns ? link_pixels(scratch, network) : link_edges(scratch, graph, network));
    for (size_t a = 0; network->edge_weights && a < network->first[graph->n]; a++)
        if (a == 0 || network->edge_weights[a] < network->weakest)
            network->weakest = network->edge_weights[a];
    return copy_samples(scratch, graph, network);
}

fl_status fl_network_restore(const fl_network *network, fl_pace *pace)
{
    for (size_t v = 0; v < network->n; v++) {
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++)
            if (network->arcs[a].head == v)
                fl_network_toggle(network, a);
        FL_TRY(fl_network_poll(network, v, pace));
    }
    return FL_OK;
}

fl_status fl_network_set_lambda(fl_network *network, double lambda, fl_pace *pace)
{
    double before = network->lambda;
    network->lambda = fmin(ldexp(lambda, -network->y_exponent - network->w_exponent), DBL_MAX);
    if (isnan(before))
        return FL_OK;
    FL_TRY(fl_network_restore(network, pace));
    double ratio = fmin(network->lambda / before, DBL_MAX);
    for (size_t a = 0; a < network->first[network->n]; a++) {
        double flow = ratio * network->arcs[a].flow, capacity = fl_network_capacity(network, a);
        network->arcs[a].flow = fabs(flow) < capacity ? flow : copysign(capacity, flow);
    }
    return FL_OK;
}
