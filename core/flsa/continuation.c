#include "core/flsa/continuation.h"

#include <math.h>

#include "core/base/select.h"
#include "core/chain/chain.h"
#include "core/signal/pool.h"

enum { PROBES = 127 };

/* In standard deviations of a difference. A held-out sample this far from its neighbour is across a
 * jump, or wild. Scoring the pair would reward a penalty large enough to flatten it. */
static const double CERTAIN_JUMP = 6;

fl_status fl_continuation_open(const fl_context *ctx, const fl_series *series, const double *e,
                               double sigma, bool held_out, fl_continuation *fit)
{
    size_t n = series->n;
    *fit = (fl_continuation){.ctx = ctx,
                             .series = series,
                             .series_edges = e,
                             .sigma = sigma,
                             .segments = *series,
                             .targets = *series};
    double *room = fit->speed = fl_alloc(ctx, n, (!held_out ? 3 : e ? 6 : 5) * sizeof *room);
    fit->own_group_start = fl_alloc(ctx, series->n_groups + 1, sizeof(size_t));
    if (!room || !fit->own_group_start)
        return FL_ENOMEM;
    fit->own_segments = (fl_continuation_arrays){room + n, room + 2 * n};
    if (held_out)
        fit->own_targets = (fl_continuation_arrays){room + 3 * n, room + 4 * n};
    if (held_out && e)
        fit->own_edges = room + 5 * n;
    return FL_OK;
}

void fl_continuation_close(fl_continuation *fit)
{
    fl_free(fit->ctx, fit->speed);
    fl_free(fit->ctx, fit->own_group_start);
}

/* Points the two series at the first `count` entries of the continuation's own arrays. */
static void use_own_arrays(fl_continuation *fit, size_t count)
{
    size_t groups = fit->segments.n_groups;
    fl_continuation_arrays segments = fit->own_segments;
    fl_continuation_arrays targets = fit->own_targets.y ? fit->own_targets : segments;
    fit->own_group_start[groups] = count;
    fit->segments = (fl_series){count, segments.y, segments.w, groups, fit->own_group_start};
    fit->targets = (fl_series){count, targets.y, targets.w, groups, fit->own_group_start};
}

static void store(fl_continuation_arrays arrays, size_t i, fl_pool pool)
{
    arrays.y[i] = fl_sum_value(pool.mean);
    arrays.w[i] = pool.weight;
}

static fl_pool target_beside(const fl_pool *kept, fl_pool held_out, double sigma)
{
    double gap = fl_pool_gap(kept, &held_out) / sigma;
    if (fl_pool_reduced_weight(kept, &held_out) * gap * gap > CERTAIN_JUMP * CERTAIN_JUMP)
        return (fl_pool){.mean = kept->mean};
    held_out.weight /= 2;
    return held_out;
}

void fl_continuation_hold_out(fl_continuation *fit, size_t fold, size_t folds)
{
    const fl_series *series = fit->series;
    fit->fold = fold;
    fit->folds = folds;
    size_t count = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        fl_series group = fl_group(series, g);
        fit->own_group_start[g] = count;
        size_t next_out = group.n > 1 ? fold : folds;
        for (size_t i = 0; i < group.n; i++) {
            if (i == next_out) {
                next_out += folds;
                continue;
            }
            fl_pool kept = fl_pool_of(&group, i), target = {.mean = kept.mean};
            if (i + 1 == next_out && i + 1 < group.n)
                target = target_beside(&kept, fl_pool_of(&group, i + 1), fit->sigma);
            else if (i > 0 && i - 1 + folds == next_out)
                target = target_beside(&kept, fl_pool_of(&group, i - 1), fit->sigma);
            if (fit->own_edges && i + 1 < group.n) {
                /* A jump across a held-out sample takes the lighter of its edges. */
                const double *e = fit->series_edges + fl_group_start(series, g) + i;
                bool skips = i + 1 == next_out && i + 2 < group.n;
                fit->own_edges[count] = skips && e[1] < e[0] ? e[1] : e[0];
            } else if (fit->own_edges) {
                fit->own_edges[count] = 0;
            }
            store(fit->own_segments, count, kept);
            store(fit->own_targets, count++, target);
        }
    }
    fit->lambda = fit->squares = 0;
    use_own_arrays(fit, count);
}

/* Pools the runs of x from start to limit - 1 into the segments from `count` on, and returns the
 * new count. It writes only to entries that it has finished reading, those of x included. */
static size_t pool_group(fl_continuation *fit, const double *e, const double *x, size_t start,
                         size_t limit, size_t count)
{
    double pull_before = 0;
    for (size_t end; start < limit; start = end, count++) {
        end = fl_run_end(x, start, limit);
        double pull_after = end == limit ? 0 : (2 * (x[end] > x[start]) - 1) * (e ? e[end - 1] : 1);
        double level = x[start], unscored = 0;
        fl_pool pool = fl_pool_run(&fit->targets, start, end, level, fit->sigma, &fit->squares);
        if (fit->own_targets.y) {
            store(fit->own_targets, count, pool);
            pool = fl_pool_run(&fit->segments, start, end, level, 1, &unscored);
        }
        store(fit->own_segments, count, pool);
        /* The tiny term keeps the speed finite, so that lambda 0 times it is 0. */
        fit->speed[count] = (pull_after - pull_before) / (pool.weight + 0x1p-1020);
        pull_before = pull_after;
    }
    return count;
}

fl_status fl_continuation_advance(fl_continuation *fit, double lambda)
{
    if (fl_should_stop(fit->ctx))
        return FL_ESTOPPED;
    double *x = fit->speed;
    const double *e = fit->own_edges ? fit->own_edges : fit->series_edges;
    if (fit->own_edges && fit->lambda > 0) {
        fl_continuation_hold_out(fit, fit->fold, fit->folds);
    } else if (e && !fit->own_edges) {
        fit->segments = fit->targets = *fit->series;
        fit->squares = 0;
    }
    FL_TRY(fl_chain_fit_edges(fit->ctx, &fit->segments, e, lambda, x));
    size_t count = 0;
    for (size_t g = 0, start = 0, limit; g < fit->segments.n_groups; g++, start = limit) {
        limit = fl_group_start(&fit->segments, g + 1);
        fit->own_group_start[g] = count;
        count = pool_group(fit, e, x, start, limit, count);
    }
    fit->lambda = lambda;
    use_own_arrays(fit, count);
    return FL_OK;
}

double fl_continuation_loss(const fl_continuation *fit, double lambda1)
{
    double loss = fit->squares;
    for (size_t i = 0; i < fit->segments.n; i++) {
        double removed = fl_continuation_level(fit, i);
        removed = removed < lambda1 ? removed : lambda1;
        removed = removed > -lambda1 ? removed : -lambda1;
        double residual = (fl_continuation_residual(fit, i) + removed) / fit->sigma;
        loss += fit->targets.w[i] * residual * residual;
    }
    return loss;
}

static double sooner(double wait, double distance, double speed)
{
    double other = distance / speed;
    return other > 0 && other < wait ? other : wait;
}

double fl_continuation_next_event(const fl_continuation *fit, double lambda1)
{
    double wait = INFINITY;
    for (size_t g = 0; g < fit->segments.n_groups; g++) {
        size_t limit = fl_group_start(&fit->segments, g + 1);
        for (size_t i = fl_group_start(&fit->segments, g); i < limit; i++) {
            double level = fl_continuation_level(fit, i), speed = fit->speed[i];
            if (i + 1 < limit)
                wait = sooner(wait, fl_continuation_level(fit, i + 1) - level,
                              speed - fit->speed[i + 1]);
            if (lambda1 > 0 && fabs(level) > lambda1)
                wait = sooner(wait, copysign(lambda1, level) - level, speed);
        }
    }
    return fit->lambda + wait;
}

double fl_weight_scale(const fl_series *series)
{
    if (!series->w)
        return 1;
    double weights[PROBES];
    for (size_t k = 0; k < PROBES; k++)
        weights[k] = series->w[k * series->n / PROBES];
    return sqrt(fl_low_median(PROBES, weights));
}
