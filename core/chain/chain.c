/* The taut string, drawn in one sweep: from the last known knot, one hull follows the ceiling of
 * the tube and one the floor, and where they cross, the first edge of one is final. */
#include "core/chain/chain.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "core/signal/levels.h"

typedef struct {
    double slope, weight;
    size_t end;
} edge;

struct fl_chain_work {
    size_t capacity;
    edge edges[];
};

typedef struct {
    edge *first, *last;
} hull;

fl_chain_work *fl_chain_work_new(const fl_context *ctx, size_t capacity)
{
    fl_chain_work *work = fl_alloc(ctx, 1, sizeof *work + 2 * (capacity + 1) * sizeof(edge));
    if (work)
        work->capacity = capacity;
    return work;
}

void fl_chain_work_free(const fl_context *ctx, fl_chain_work *work)
{
    fl_free(ctx, work);
}

static void extend(hull *h, double side, edge e)
{
    for (; h->last >= h->first && side * (e.slope - h->last->slope) <= 0; h->last--) {
        e.weight += h->last->weight;
        e.slope += (h->last->slope - e.slope) * (h->last->weight / e.weight);
    }
    *++h->last = e;
}

static void fill(const fl_series *chain, size_t start, edge e, double pull, double *x)
{
    double weight = 0;
    for (size_t i = start; i < e.end; i++)
        weight += chain->w ? chain->w[i] : 1;
    double level = fl_series_mean(chain, start, e.end) + pull / weight;
    double rounding = 0x1p-50 * (fabs(level) + fabs(pull / weight));
    if (start > 0 &&
        (fabs(level - x[start - 1]) <= rounding || chain->y[start] == chain->y[start - 1] ||
         (chain->y[start] > chain->y[start - 1]) != (level > x[start - 1])))
        level = x[start - 1];
    for (size_t i = start; i < e.end; i++)
        x[i] = level;
}

void fl_chain_solve(fl_chain_work *work, size_t n, const double *y, const double *w, double lambda,
                    double *x)
{
    if (lambda == 0) {
        memcpy(x, y, n * sizeof *x);
        return;
    }
    fl_series chain = fl_series_of(n, y, w);
    edge *lower = work->edges + 1, *upper = lower + work->capacity + 1;
    hull hulls[2] = {{lower, lower - 1}, {upper, upper - 1}};
    size_t start = 0;
    double u = 0;
    for (size_t i = 0; i < n; i++) {
        double weight = w ? w[i] : 1;
        for (int h = 0; h < 2; h++) {
            double side = 2 * h - 1;
            double pull = side * lambda * ((i + 1 < n) - (i > 0));
            hull *own = &hulls[h], *other = &hulls[!h];
            extend(own, side, (edge){y[i] + pull / weight, weight, i + 1});
            while (own->first == own->last && other->first <= other->last &&
                   other->first->end <= i && side * (own->first->slope - other->first->slope) < 0) {
                edge done = *other->first++;
                fill(&chain, start, done, -side * lambda - u, x);
                start = done.end;
                u = -side * lambda;
                own->first->weight -= done.weight;
                own->first->slope +=
                    (own->first->slope - done.slope) * (done.weight / own->first->weight);
            }
        }
    }
    fill(&chain, start, *hulls[1].last, -u, x);
}

fl_status fl_chain_fit(const fl_context *ctx, const fl_series *series, double lambda, double *x)
{
    if (!(lambda >= 0))
        return FL_EINVAL;
    fl_chain_work *work = fl_chain_work_new(ctx, series->n);
    if (!work)
        return FL_ENOMEM;
    for (size_t g = 0; g < series->n_groups; g++) {
        fl_series group = fl_group(series, g);
        fl_chain_solve(work, group.n, group.y, group.w, lambda, x + fl_group_start(series, g));
    }
    fl_chain_work_free(ctx, work);
    return FL_OK;
}
