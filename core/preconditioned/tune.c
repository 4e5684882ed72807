/* When a boundary fuses, the segments beside it reach to the nearest larger differences. One pass
 * with a stack finds them all, and so what each knot adds to the sum of squares. */
#include "core/preconditioned/tune.h"

#include <math.h>

#include "core/signal/knots.h"
#include "core/signal/pool.h"

enum { SAMPLES_PER_POLL = 1 << 17 };

static const double PRICE_IN_LOGS = 3;
/* Differences that are equal in decimals still tie if the offset is 1e10 times their size. */
static const double TIE_MARGIN = 0x1p-16;
/* The first search starts at this many sigmas. Noise alone leaves a sixth of the differences above
 * it. Their price, 3 n at n = 430, usually rules out all lower penalties. */
static const double FIRST_FLOOR = 2;

typedef struct {
    fl_pool pool;
    double step; /* the size of the difference after it */
} waiting_segment;

typedef struct {
    const fl_context *ctx;
    double sigma, floor;
    double squares; /* within the segments at the floor */
    fl_knot *knots;
    size_t count;
    waiting_segment *stack; /* with ever smaller steps */
} knot_list;

static size_t count_steps(const fl_series *series, double floor)
{
    size_t count = 0;
    for (size_t i = 1; i < series->n; i++)
        count += fabs(series->y[i] - series->y[i - 1]) > floor;
    return count;
}

static fl_status list_group(knot_list *list, const fl_series *group)
{
    const double *y = group->y;
    size_t depth = 0;
    for (size_t start = 0, end; start < group->n; start = end) {
        for (end = start + 1; end < group->n && fabs(y[end] - y[end - 1]) <= list->floor;)
            end++;
        if (fl_should_stop_across(list->ctx, start, end, SAMPLES_PER_POLL))
            return FL_ESTOPPED;
        fl_pool pool = fl_pool_run(group, start, end, y[start], list->sigma, &list->squares);
        double step = end < group->n ? fabs(y[end] - y[end - 1]) : INFINITY;
        while (depth > 0 && list->stack[depth - 1].step <= step) {
            const waiting_segment *left = &list->stack[--depth];
            double gap = fl_pool_gap(&left->pool, &pool) / list->sigma;
            list->knots[list->count++] =
                (fl_knot){.at = left->step,
                          .reached = fl_pool_reduced_weight(&left->pool, &pool) * gap * gap};
            pool = fl_pool_join(&left->pool, &pool);
        }
        list->stack[depth++] = (waiting_segment){pool, step};
    }
    return FL_OK;
}

/* The best penalty from the floor up. `settled` says that no lower one can be better, as the price
 * of its jumps alone would be too much. */
static fl_status choose_above(const fl_context *ctx, const fl_series *series, double sigma,
                              double floor, double *lambda, bool *settled)
{
    size_t most = count_steps(series, floor);
    knot_list list = {.ctx = ctx, .sigma = sigma, .floor = floor};
    list.knots = fl_alloc(ctx, most, sizeof *list.knots);
    list.stack = fl_alloc(ctx, most + 1, sizeof *list.stack);
    fl_status status = list.knots && list.stack ? FL_OK : FL_ENOMEM;
    for (size_t g = 0; g < series->n_groups && status == FL_OK; g++) {
        fl_series group = fl_group(series, g);
        status = list_group(&list, &group);
    }

    fl_knot_search search = {.price = PRICE_IN_LOGS * log((double)series->n),
                             .unit = sigma,
                             .floor = floor,
                             .margin = TIE_MARGIN};
    fl_best_penalty best = {0};
    if (status == FL_OK)
        status = fl_knots_choose(ctx, &search, list.count, list.knots, &best);
    *lambda = best.lambda;
    *settled = list.squares + best.score < search.price * (double)list.count;
    fl_free(ctx, list.knots);
    fl_free(ctx, list.stack);
    return status;
}

fl_status fl_preconditioned_tune(const fl_context *ctx, const fl_series *series, double sigma,
                                 double *lambda)
{
    *lambda = 0;
    if (sigma == 0)
        return FL_OK;
    bool settled;
    fl_status status = choose_above(ctx, series, sigma, FIRST_FLOOR * sigma, lambda, &settled);
    if (status == FL_OK && !settled)
        status = choose_above(ctx, series, sigma, 0, lambda, &settled);
    return status;
}

double fl_preconditioned_replicate_lambda(size_t n, double replicates, double sigma)
{
    return sigma * sqrt(log((double)n + 1) * sqrt(replicates));
}
