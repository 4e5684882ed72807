/* The dual of an image's fused lasso is a flow along the rows and one along the columns. With
 * either fixed, the best other is a chain solve for each line. Alternating between them, with
 * momentum on the columns' flow, converges as 1/k^2 (Chambolle and Pock 2015). With p the flow out
 * of a pixel along its row divided by its weight, and q that along its column, round k is
 *
 *     p = (y - m) - rows(y - m),  q = (y - p) - columns(y - p),  m = q + k/(k + 3) (q - last q). */
#include "core/graph/image.h"

#include <stdatomic.h>
#include <string.h>

#include "core/chain/chain.h"

enum {
    BLOCK = 8,            /* columns that are gathered at once: a cache line of each row */
    TASK_PIXELS = 1 << 15 /* a fifth of a millisecond or so */
};

/* The chain solver needs a weight, so a missing pixel gets the value of the last observed one, and
 * this share of its weight. That only makes the start less exact. */
static const double STAND_IN_WEIGHT = 1.0 / 64;

typedef struct {
    fl_chain_work *chain;
    double *x, *y, *w; /* one line, and for columns a block of lines */
} line_scratch;

/* The rows or the columns. */
typedef struct {
    size_t lines, length;
    size_t task_lines, tasks, workers;
    line_scratch *scratch;
} direction;

typedef struct {
    const fl_network *network;
    direction rows, columns;
    const double *y, *w;
    double *input; /* of the next pass, and after the last round the columns' estimate */
    double *q;     /* column by column */
    double *row_estimate;
    double momentum;
    bool is_last;
    atomic_size_t column_jumps;
} grid;

/* Gives a line's edges the flow that proves its fit: the running sum of w (y - x). */
static void record_flow(const grid *g, bool is_row, size_t line, const double *y, const double *w,
                        const double *x)
{
    const fl_network *network = g->network;
    size_t width = network->columns, length = is_row ? width : g->columns.length;
    double flow = 0, lambda = network->lambda;
    for (size_t i = 0; i + 1 < length; i++) {
        flow += (w ? w[i] : 1) * (y[i] - x[i]);
        if (x[i] != x[i + 1] || !(fabs(flow) <= lambda))
            flow = copysign(lambda, x[i] != x[i + 1] ? x[i] - x[i + 1] : flow);
        size_t arc = is_row ? network->first[line * width + i + 1] - 1
                            : network->first[i * width + line + 1] - 1 - (line + 1 < width);
        fl_network_set_flow(network, arc, flow);
    }
}

static size_t task_end(const direction *along, size_t task)
{
    size_t end = (task + 1) * along->task_lines;
    return end < along->lines ? end : along->lines;
}

static fl_status solve_rows(void *shared, size_t task, size_t worker)
{
    const grid *g = shared;
    const line_scratch *scratch = &g->rows.scratch[worker];
    size_t width = g->rows.length;
    for (size_t row = task * g->rows.task_lines; row < task_end(&g->rows, task); row++) {
        const double *y = g->y + row * width, *w = g->w ? g->w + row * width : NULL;
        double *input = g->input + row * width;
        double *x = g->is_last ? g->row_estimate + row * width : scratch->x;
        fl_chain_solve(scratch->chain, width, input, w, g->network->lambda, x);
        if (g->is_last)
            record_flow(g, true, row, input, w, x);
#pragma omp simd
        for (size_t i = 0; i < width; i++)
            input[i] = y[i] - (input[i] - x[i]);
    }
    return FL_OK;
}

/* Lines of a block are a cache line longer than the image is high, or they would all share a set of
 * the cache. */
static size_t block_stride(const direction *columns)
{
    return columns->length + BLOCK;
}

static void gather(const grid *g, const double *image, size_t count, double *block)
{
    size_t stride = block_stride(&g->columns);
    for (size_t i = 0; i < g->columns.length; i++, image += g->rows.length)
        for (size_t j = 0; j < count; j++)
            block[j * stride + i] = image[j];
}

/* Replaces the column's input with m, or in the last round with its estimate. Returns its jumps. */
static size_t solve_column(const grid *g, const line_scratch *scratch, size_t column, double *y,
                           const double *w)
{
    size_t height = g->columns.length, jumps = 0;
    double *x = scratch->x, *q = g->q + column * height, momentum = g->momentum;
    fl_chain_solve(scratch->chain, height, y, w, g->network->lambda, x);
    if (g->is_last) {
        record_flow(g, false, column, y, w, x);
        memcpy(y, x, height * sizeof *y);
        return 0;
    }
#pragma omp simd
    for (size_t i = 0; i < height; i++) {
        double now = y[i] - x[i];
        y[i] = now + momentum * (now - q[i]);
        q[i] = now;
    }
    for (size_t i = 1; i < height; i++)
        jumps += x[i] != x[i - 1];
    return jumps;
}

static fl_status solve_columns(void *shared, size_t task, size_t worker)
{
    grid *g = shared;
    const line_scratch *scratch = &g->columns.scratch[worker];
    size_t stride = block_stride(&g->columns), end = task_end(&g->columns, task), jumps = 0;
    for (size_t first = task * g->columns.task_lines; first < end; first += BLOCK) {
        size_t count = end - first < BLOCK ? end - first : BLOCK;
        gather(g, g->input + first, count, scratch->y);
        if (g->w)
            gather(g, g->w + first, count, scratch->w);
        for (size_t j = 0; j < count; j++)
            jumps += solve_column(g, scratch, first + j, scratch->y + j * stride,
                                  g->w ? scratch->w + j * stride : NULL);
        for (size_t i = 0, at = first; i < g->columns.length; i++, at += g->rows.length)
            for (size_t j = 0; j < count; j++) {
                double value = scratch->y[j * stride + i];
                g->input[at + j] = g->is_last ? value : g->y[at + j] - value;
            }
    }
    g->column_jumps += jumps;
    return FL_OK;
}

/* Tasks take `block` lines at a time. */
static fl_status plan_direction(fl_scratch *memory, size_t lines, size_t length, size_t block,
                                direction *along)
{
    size_t task_lines = (TASK_PIXELS / block / (length + 1) + 1) * block;
    size_t tasks = (lines + task_lines - 1) / task_lines, threads = fl_max_threads(memory->ctx);
    *along = (direction){lines, length, task_lines, tasks, .workers = 0};
    along->scratch = fl_scratch_take(memory, threads, sizeof *along->scratch);
    if (!along->scratch)
        return FL_ENOMEM;
    size_t room = block > 1 ? (lines < block ? lines : block) * block_stride(along) : 0;
    while (along->workers < threads && along->workers < tasks) {
        double *x = fl_scratch_take(memory, length + 2 * room, sizeof *x);
        fl_chain_work *chain = x ? fl_chain_work_new(memory->ctx, length) : NULL;
        if (!chain)
            return FL_ENOMEM;
        along->scratch[along->workers++] = (line_scratch){chain, x, x + length, x + length + room};
    }
    return FL_OK;
}

static fl_status fill_missing(fl_scratch *memory, grid *g)
{
    const fl_network *network = g->network;
    double *y = fl_scratch_take(memory, network->n, sizeof *y);
    double *w = fl_scratch_take(memory, network->n, sizeof *w);
    if (!y || !w)
        return FL_ENOMEM;
    size_t last = 0;
    while (network->w[last] == 0)
        last++;
    for (size_t v = 0; v < network->n; v++) {
        last = network->w[v] > 0 ? v : last;
        y[v] = network->y[last];
        w[v] = last == v ? network->w[v] : STAND_IN_WEIGHT * network->w[last] + 0x1p-1000;
    }
    g->y = y;
    g->w = w;
    return FL_OK;
}

/* More rounds leave less work for the cuts. The total is least when the number of rounds grows as
 * the square root of the regions' width. */
static fl_status run_rounds(const fl_context *ctx, grid *g)
{
    memcpy(g->input, g->y, g->network->n * sizeof *g->input);
    double wanted = g->rows.lines == 1 || g->columns.lines == 1 ? 1 : INFINITY;
    for (double k = 0; !g->is_last; k++) {
        g->is_last = k + 1 >= wanted;
        g->momentum = k / (k + 3);
        g->column_jumps = 0;
        FL_TRY(fl_parallel_for(ctx, g->rows.tasks, solve_rows, g));
        FL_TRY(fl_parallel_for(ctx, g->columns.tasks, solve_columns, g));
        double run = (double)g->network->n / (double)(g->column_jumps + g->columns.lines);
        wanted = 4 + 3 * sqrt(fmin(run, (double)g->columns.lines));
        if (fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    return FL_OK;
}

/* A guess is a full edge that runs downhill in the estimates of both the rows and the columns. */
static fl_status guess_cuts(const grid *g, fl_pace *pace)
{
    const fl_network *network = g->network;
    for (size_t v = 0; v < network->n; v++) {
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            size_t u = network->arcs[a].head;
            if (network->arcs[a].flow == network->lambda &&
                g->row_estimate[v] > g->row_estimate[u] && g->input[v] > g->input[u] &&
                fl_network_weight(network, u) > 0 && fl_network_weight(network, v) > 0)
                fl_network_toggle(network, a);
        }
        FL_TRY(fl_network_poll(network, v, pace));
    }
    return FL_OK;
}

static fl_status start(fl_scratch *memory, grid *g)
{
    size_t n = g->network->n, width = g->network->columns;
    g->input = fl_scratch_take(memory, n, sizeof *g->input);
    g->q = fl_scratch_zeroed(memory, n, sizeof *g->q);
    g->row_estimate = fl_scratch_take(memory, n, sizeof *g->row_estimate);
    if (!g->input || !g->q || !g->row_estimate)
        return FL_ENOMEM;
    if (g->network->any_missing)
        FL_TRY(fill_missing(memory, g));
    FL_TRY(plan_direction(memory, n / width, width, 1, &g->rows));
    FL_TRY(plan_direction(memory, width, n / width, BLOCK, &g->columns));
    FL_TRY(run_rounds(memory->ctx, g));
    return guess_cuts(g, &(fl_pace){.ctx = memory->ctx});
}

fl_status fl_image_start(const fl_context *ctx, const fl_network *network)
{
    FL_SCRATCH(memory, ctx);
    grid g = {.network = network, .y = network->y, .w = network->w};
    fl_status status = start(&memory, &g);
    for (size_t k = 0; k < g.rows.workers; k++)
        fl_chain_work_free(ctx, g.rows.scratch[k].chain);
    for (size_t k = 0; k < g.columns.workers; k++)
        fl_chain_work_free(ctx, g.columns.scratch[k].chain);
    return status;
}
