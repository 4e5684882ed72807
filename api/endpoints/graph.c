/* /v1/graph: the fused lasso on an image or on any list of edges. */
#include <math.h>

#include "api/base/number.h"
#include "api/endpoints/registry.h"
#include "api/signal/fit.h"
#include "core/graph/fit.h"

static const api_param y_param = {
    .name = "y",
    .type = API_VECTOR,
    .required = true,
    .missing_ok = true,
    .image_ok = true,
    .doc =
        "A sample for each vertex or pixel, with null where one is missing. An array of rows, or "
        "a table of numbers, is an image and needs no shape."};
static const api_param weights_param = {
    .name = "weights",
    .type = API_VECTOR,
    .sign = API_NON_NEGATIVE,
    .missing_ok = true,
    .image_ok = true,
    .doc = "The weight of each sample, laid out as y is, and 1 if omitted. Zero makes a sample "
           "missing."};
static const api_param shape_param = {
    .name = "shape",
    .type = API_NUMBER_LIST,
    .sign = API_POSITIVE,
    .doc = "[rows, columns], if y is an image row by row. Each pixel has four neighbours."};
static const api_param edges_param = {
    .name = "edges",
    .type = API_MATRIX,
    .sign = API_NON_NEGATIVE,
    .per_edge = true,
    .empty_ok = true,
    .doc = "In place of shape, and only in JSON: pairs of indices into y, from 0. An edge has no "
           "direction, and one that is listed twice counts twice."};
static const api_param edge_weights_param = {
    .name = "edge_weights",
    .type = API_VECTOR,
    .sign = API_NON_NEGATIVE,
    .per_edge = true,
    .empty_ok = true,
    .doc = "What multiplies lambda2 on each of edges, 1 if omitted. Zero removes an edge."};
static const api_param lambda1_param = {.name = "lambda1",
                                        .type = API_NUMBER,
                                        .sign = API_NON_NEGATIVE,
                                        .has_default = true,
                                        .doc = "The penalty on levels, which pulls them to 0."};
static const api_param lambda2_param = {
    .name = "lambda2",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The penalty on jumps: more gives fewer regions. If omitted, it is chosen for the least "
           "estimated squared error."};

static const api_member shape_member = {
    .name = "shape", .type = API_OUT_INDICES, .doc = "The rows and columns of an image."};
static const api_member lambda1_member = {
    .name = "lambda1", .type = API_OUT_NUMBER, .doc = "The penalty on levels."};
static const api_member lambda2_member = {
    .name = "lambda2", .type = API_OUT_NUMBER, .doc = "The penalty on jumps, given or chosen."};
static const api_member regions_member = {
    .name = "regions",
    .type = API_OUT_INDICES,
    .doc = "For each sample, its region: a connected part with one level. They are numbered from 0 "
           "by first appearance."};
static const api_member n_regions_member = {
    .name = "n_regions", .type = API_OUT_INTEGER, .doc = "The number of regions."};
static const api_member gap_member = {
    .name = "gap",
    .type = API_OUT_NUMBER,
    .doc = "The duality gap, relative to the objective: at most 1e-6, or the reply is a 422."};

static const api_member index_column = {
    .name = "index", .type = API_OUT_INDICES, .doc = "Of a vertex."};
static const api_member row_column = {.name = "row", .type = API_OUT_INDICES, .doc = "Of a pixel."};
static const api_member column_column = {
    .name = "column", .type = API_OUT_INDICES, .doc = "Of a pixel."};
static const api_member y_column = {
    .name = "y", .type = API_OUT_NUMBERS, .nullable = true, .doc = "As sent."};
static const api_member weight_column = {
    .name = "weight", .type = API_OUT_NUMBERS, .nullable = true, .doc = "As sent."};
static const api_member region_column = {
    .name = "region", .type = API_OUT_INDICES, .doc = "As in regions."};
static const api_member samples_member = {
    .name = "samples",
    .type = API_OUT_TABLE,
    .csv_only = true,
    .row_name = "GraphSample",
    .members =
        (const api_member *const[]){&index_column, &row_column, &column_column, &y_column,
                                    &weight_column, &api_member_estimate, &region_column, NULL},
    .doc = "A row for each vertex or pixel."};

/* 0 unless the array was sent as rows. */
static size_t width_of(const api_array *array)
{
    return array->rows > 0 ? array->count / array->rows : 0;
}

static fl_status read_shape(api_call *call, fl_graph *graph)
{
    const api_arg *y = api_arg_of(call, &y_param);
    const api_array *shape = &api_arg_of(call, &shape_param)->array;
    graph->columns = width_of(&y->array);
    if (api_given(call, &edge_weights_param))
        return api_refuse(call, edge_weights_param.name,
                          "edge_weights needs edges. List the pairs that they weight.");
    if (shape->count == 0 && y->column_count == 1)
        return api_refuse(call, shape_param.name,
                          "The table has only one column of samples, and an image needs several. "
                          "If they are its pixels row by row, add shape=ROWS,COLUMNS.");
    if (shape->count == 0 && graph->columns == 0)
        return api_refuse(
            call, shape_param.name,
            "It is not clear which samples are neighbours. Give shape as [rows, "
            "columns] for an image, or edges for a graph. For a chain, use /v1/flsa.");
    if (shape->count == 0)
        return FL_OK;
    double rows = shape->values[0], columns = shape->values[shape->count - 1];
    if (shape->count != 2 || rows != floor(rows) || columns != floor(columns))
        return api_refuse(call, shape_param.name,
                          "shape must be two whole numbers, [rows, columns]. For a volume, list "
                          "its edges.");
    if (rows * columns != (double)graph->n)
        return api_refuse(call, shape_param.name,
                          "shape is %s by %s, but y has %zu samples. Send one for each pixel.",
                          api_show_number(rows).text, api_show_number(columns).text, graph->n);
    if (graph->columns > 0 && columns != (double)graph->columns)
        return api_refuse(call, shape_param.name,
                          "shape has %s columns, but the rows of y have %zu. Leave shape out.",
                          api_show_number(columns).text, graph->columns);
    graph->columns = (size_t)columns;
    return FL_OK;
}

static fl_status read_edges(api_call *call, fl_graph *graph)
{
    const api_arg *edges = api_arg_of(call, &edges_param);
    if (api_given(call, &shape_param) || api_arg_of(call, &y_param)->array.rows > 0)
        return api_refuse(call, edges_param.name,
                          "edges cannot go with shape, or with rows in y. Send a flat y and edges, "
                          "or an image alone.");
    if (edges->array.count != 2 * edges->array.rows)
        return api_refuse(call, edges_param.name,
                          "edges has rows of %zu. Send a pair for each edge, such as [[0, 1], [1, "
                          "2]], and any weights in edge_weights.",
                          width_of(&edges->array));
    graph->n_edges = edges->array.rows;
    FL_TRY(api_check_length(call, &edge_weights_param, graph->n_edges, "edges"));
    graph->edge_weights = api_arg_of(call, &edge_weights_param)->array.values;
    uint32_t *ends = fl_alloc(call->ctx, edges->array.count, sizeof *ends);
    for (size_t k = 0; ends && k < edges->array.count; k++) {
        double end = edges->array.values[k];
        if (end >= (double)graph->n || (ends[k] = (uint32_t)end) != end)
            return api_refuse(call, edges_param.name,
                              "%s is %s, which is no index into y. They are whole numbers from 0 "
                              "to %zu.",
                              api_show_place(edges, k).text, api_show_number(end).text,
                              graph->n - 1);
    }
    graph->ends = ends;
    return ends ? FL_OK : FL_ENOMEM;
}

static fl_status read_graph(api_call *call, fl_graph *graph)
{
    const api_array *y = &api_arg_of(call, &y_param)->array;
    const api_array *weights = &api_arg_of(call, &weights_param)->array;
    *graph = (fl_graph){.n = y->count, .y = y->values, .w = weights->values};
    FL_TRY(api_given(call, &edges_param) ? read_edges(call, graph) : read_shape(call, graph));
    FL_TRY(api_check_length(call, &weights_param, graph->n, "samples in y"));
    if (weights->rows > 0 && width_of(weights) != graph->columns)
        return api_refuse(call, weights_param.name,
                          "weights has rows of %zu, which y does not. Lay it out as y is.",
                          width_of(weights));
    size_t observed = 0;
    for (size_t i = 0; i < graph->n; i++) {
        if (isnan(fl_graph_weight(graph, i)))
            return api_refuse(call, weights_param.name,
                              "%s is missing, but its sample is not. Give it a weight.",
                              api_show_place(api_arg_of(call, &weights_param), i).text);
        observed += fl_graph_weight(graph, i) > 0;
    }
    return observed > 0
               ? FL_OK
               : api_refuse(call, y_param.name,
                            "Every sample is missing or has no weight. Send at least one.");
}

static fl_status put_samples(const api_call *call, const fl_graph *graph, const fl_graph_fit *fit)
{
    api_object *result = call->results;
    void *room;
    if (!api_put_table(call->ctx, result, &samples_member, graph->n, 2 * sizeof(uint32_t), &room))
        return FL_ENOMEM;
    uint32_t *rows = room, *columns = rows + graph->n;
    for (uint32_t i = 0, width = (uint32_t)graph->columns; i < graph->n; i++) {
        rows[i] = width > 0 ? i / width : i;
        columns[i] = i - rows[i] * width;
    }
    api_put_column(result, &samples_member, graph->columns ? &row_column : &index_column, rows);
    if (graph->columns)
        api_put_column(result, &samples_member, &column_column, columns);
    api_put_column(result, &samples_member, &y_column, graph->y);
    if (graph->w)
        api_put_column(result, &samples_member, &weight_column, graph->w);
    api_put_column(result, &samples_member, &api_member_estimate, fit->x);
    api_put_column(result, &samples_member, &region_column, fit->regions);
    return FL_OK;
}

static fl_status solve(api_call *call)
{
    fl_graph graph;
    FL_TRY(read_graph(call, &graph));
    fl_graph_fit fit = {
        .penalties = {api_number(call, &lambda1_param), api_number(call, &lambda2_param)},
        .sigma = api_number(call, &api_param_sigma),
        .x = fl_alloc(call->ctx, graph.n, sizeof(double)),
        .regions = fl_alloc(call->ctx, graph.n, sizeof(uint32_t))};
    uint32_t *shape = fl_alloc(call->ctx, 2, sizeof *shape);
    fl_status status =
        fit.x && fit.regions && shape ? fl_graph_solve(call->ctx, &graph, &fit) : FL_ENOMEM;
    if (status == FL_ERANGE)
        return api_refuse_as(call, 422, NULL,
                             "Doubles cannot prove a fit within a gap of 1e-6. Subtract any offset "
                             "from y, or narrow the range of y and the weights.");
    FL_TRY(status);

    api_object *result = call->results;
    api_put_number(result, &api_member_n, (double)graph.n);
    if (graph.columns) {
        shape[0] = (uint32_t)(graph.n / graph.columns);
        shape[1] = (uint32_t)graph.columns;
        api_put_items(result, &shape_member, shape, 2);
    }
    api_put_number(result, &lambda1_member, fit.penalties.lambda1);
    api_put_number(result, &lambda2_member, fit.penalties.lambda2);
    if (!isnan(fit.sigma))
        api_put_number(result, &api_member_sigma, fit.sigma);
    api_put_items(result, &api_member_estimate, fit.x, graph.n);
    api_put_items(result, &regions_member, fit.regions, graph.n);
    api_put_number(result, &n_regions_member, (double)fit.n_regions);
    api_put_number(result, &api_member_objective, fit.objective);
    api_put_number(result, &gap_member, fit.gap);
    return api_wants(result, &samples_member) ? put_samples(call, &graph, &fit) : FL_OK;
}

const api_endpoint api_graph = {
    .path = "/v1/graph",
    .summary = "Fit the fused lasso to an image or a graph",
    .description =
        "Minimises 1/2 sum w (y - x)^2 + lambda1 sum w |x| + lambda2 sum e |x[u] - x[v]| "
        "over the edges exactly, and chooses lambda2 if it is omitted. A missing sample "
        "joins a neighbouring region. The estimate of an image is flat, row by row. A graph goes "
        "in JSON, with its edges.",
    .params = (const api_param *const[]){&y_param, &weights_param, &shape_param, &edges_param,
                                         &edge_weights_param, &lambda1_param, &lambda2_param,
                                         &api_param_sigma, NULL},
    .reply = (const api_member *const[]){&api_member_n, &shape_member, &lambda1_member,
                                         &lambda2_member, &api_member_sigma, &api_member_estimate,
                                         &regions_member, &n_regions_member, &api_member_objective,
                                         &gap_member, &samples_member, NULL},
    .example = "{\"y\": [0, 0, 4, 0, 0, 4], \"shape\": [2, 3], \"lambda2\": 1}",
    .solve = solve};
