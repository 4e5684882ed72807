/* One queue over all boundaries would miss the cache at every merge, so the path is found in
 * rounds. A single fit at a larger penalty shows which boundaries last until then. The runs between
 * them cannot affect each other, and each is merged on its own, within the cache. What is left is a
 * much shorter weighted series with the same later path. */
#include "core/flsa/path.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/base/select.h"
#include "core/chain/chain.h"
#include "core/flsa/merge.h"
#include "core/signal/levels.h"

enum {
    FEW_SEGMENTS = 2048, /* their nodes stay in the cache as they are */
    PROBES = 127,
};

/* The arrays behind every stage but the first. Each round overwrites them from the front. */
typedef struct {
    double *mean, *residue, *weight;
    uint32_t *boundary;
} stage_store;

static fl_status reserve_store(const fl_context *ctx, stage_store *store, size_t segments)
{
    if (store->mean)
        return FL_OK;
    store->mean = fl_alloc(ctx, segments, 3 * sizeof(double) + sizeof(uint32_t));
    if (!store->mean)
        return FL_ENOMEM;
    store->residue = store->mean + segments;
    store->weight = store->residue + segments;
    store->boundary = (uint32_t *)(store->weight + segments);
    return FL_OK;
}

/* The penalty that ends the next round. Any would give the same path, and this one leaves runs of
 * some dozens in noisy data. */
static double next_ceiling(const fl_stage *stage)
{
    double pulls[PROBES];
    for (size_t k = 0; k < PROBES; k++) {
        size_t i = k * (stage->segments.n - 1) / PROBES;
        fl_pool left = fl_pool_of(&stage->segments, i), right = fl_pool_of(&stage->segments, i + 1);
        pulls[k] = fabs(fl_pool_gap(&left, &right)) * fmin(left.weight, right.weight);
    }
    return fmin(fmax(8 * fl_low_median(PROBES, pulls), 16 * stage->lambda), DBL_MAX);
}

/* Moves the stage on to the ceiling, where the fit is x. */
static fl_status merge_runs(fl_merger *merger, fl_stage *stage, double ceiling, const double *x,
                            const stage_store *store)
{
    size_t n = stage->segments.n, count = 0;
    for (size_t start = 0, end; start < n; start = end, count++) {
        end = fl_run_end(x, start, n);
        fl_pool merged;
        FL_TRY(fl_merge_run(merger, stage, start, end, ceiling, &merged));
        store->mean[count] = fl_sum_value(merged.mean);
        store->residue[count] = merged.mean.low - (store->mean[count] - merged.mean.high);
        store->weight[count] = merged.weight;
        store->boundary[count] = (uint32_t)fl_stage_boundary(stage, end - 1);
    }
    *stage = (fl_stage){.lambda = ceiling,
                        .segments = fl_series_of(count, store->mean, store->weight),
                        .residue = store->residue,
                        .boundary = store->boundary};
    return FL_OK;
}

/* Leaves the stage as it is if little would merge. Few segments are then moving, as on a ramp, and
 * one queue touches little memory. */
static fl_status try_round(fl_merger *merger, fl_stage *stage, stage_store *store)
{
    size_t n = stage->segments.n;
    double ceiling = next_ceiling(stage);
    double *x = fl_alloc(merger->ctx, n, sizeof *x);
    fl_status status = x ? fl_chain_fit(merger->ctx, &stage->segments, ceiling, x) : FL_ENOMEM;
    size_t runs = status == FL_OK ? fl_levels_count(&stage->segments, x) : n;
    if (runs < n - n / 4) {
        status = reserve_store(merger->ctx, store, runs);
        if (status == FL_OK)
            status = merge_runs(merger, stage, ceiling, x, store);
    }
    fl_free(merger->ctx, x);
    return status;
}

static fl_status merge_group(fl_merger *merger, fl_series group)
{
    fl_stage stage = {.segments = group};
    stage_store store = {0};
    fl_status status = FL_OK;
    for (size_t before = SIZE_MAX;
         status == FL_OK && stage.segments.n > FEW_SEGMENTS && stage.segments.n < before;) {
        before = stage.segments.n;
        status = try_round(merger, &stage, &store);
    }
    fl_pool whole;
    if (status == FL_OK)
        status = fl_merge_run(merger, &stage, 0, stage.segments.n, DBL_MAX, &whole);
    fl_free(merger->ctx, store.mean);
    return status;
}

/* Whether some samples are lost in this rounding, so that those which caused it are sentinels. Tiny
 * errors around a true 0, as in sin(pi), do not count. Nor do the tails of a smooth curve, which
 * has samples of every size between. */
static bool hides_samples(const fl_series *series, double rounding)
{
    double hidden = 0x1p20 * rounding, wild = 0x1p40 * rounding, residue = 0x1p-50 / rounding;
    bool found = false;
    for (size_t i = 0; i < series->n; i++) {
        double size = fabs(series->y[i]);
        if (size >= hidden && size < wild)
            return false;
        found |= size < hidden && size > residue;
    }
    return found;
}

static fl_status merge_groups(const fl_context *ctx, const fl_series *series, fl_path path,
                              double *curvature, bool *is_ambiguous)
{
    fl_path_start(series, path);
    if (curvature)
        memset(curvature, 0, (series->n - 1) * sizeof *curvature);
    fl_merger merger = {.ctx = ctx};
    fl_status status = FL_OK;
    for (size_t g = 0; g < series->n_groups && status == FL_OK; g++) {
        size_t start = fl_group_start(series, g);
        merger.path = (fl_path){path.fuse_lambda + start, path.jump_signs + start};
        merger.curvature = curvature ? curvature + start : NULL;
        status = merge_group(&merger, fl_group(series, g));
    }
    fl_merger_release(&merger);
    *is_ambiguous =
        merger.is_ambiguous || (merger.widest_tie > 0 && hides_samples(series, merger.widest_tie));
    return status;
}

fl_status fl_flsa_path_with_curvature(const fl_context *ctx, const fl_series *series, fl_path path,
                                      double *curvature)
{
    bool is_ambiguous;
    return merge_groups(ctx, series, path, curvature, &is_ambiguous);
}

/* Light samples can have knots too small to keep nine digits, or speeds too large for a double.
 * Their merges then come out of order, which spoils later knots too. A step that is itself
 * subnormal is too small to do that harm. */
static bool has_underflowed(const fl_series *series, fl_path path)
{
    for (size_t i = 0; series->w && i + 1 < series->n; i++) {
        bool is_lost =
            path.fuse_lambda[i] < 0x1p-1044 && fabs(series->y[i + 1] - series->y[i]) >= DBL_MIN;
        if (path.jump_signs[i] != 0 &&
            (is_lost || series->w[i] < DBL_MIN || series->w[i + 1] < DBL_MIN))
            return true;
    }
    return false;
}

fl_status fl_flsa_path(const fl_context *ctx, const fl_series *series, fl_path path)
{
    bool is_ambiguous;
    FL_TRY(merge_groups(ctx, series, path, NULL, &is_ambiguous));
    bool has_overflowed = fl_path_lambda_max(series->n, path) == DBL_MAX;
    return is_ambiguous || has_overflowed || has_underflowed(series, path) ? FL_ERANGE : FL_OK;
}
