/* A running sum of theta would carry the rounding of one huge jump into every later sample. What
 * the threshold removes from each difference is at most lambda, so that is summed instead:
 * x = y - removed + mean(removed). */
#include "core/preconditioned/fit.h"

#include "core/base/sum.h"
#include "core/signal/levels.h"

enum { SAMPLES_PER_POLL = 1 << 18 };

typedef struct {
    const double *y, *scores;
    double lambda;
    double scale;  /* a power of two that keeps the total in range */
    double origin; /* the first sample of the present segment */
    double level;
    fl_sum removed; /* up to the origin */
    fl_sum total_removed;
    double *x;
} sweep;

/* Writes y - removed for samples start to end - 1. */
static void sweep_on(sweep *state, size_t start, size_t end)
{
    sweep s = *state;
    for (size_t i = start; i < end; i++) {
        double score = s.scores ? s.scores[i - 1] : s.y[i] - s.y[i - 1];
        if (fabs(score) > s.lambda && fl_preconditioned_sign(s.y, i - 1, score, s.lambda) != 0) {
            fl_sum_add(&s.removed, (s.y[i - 1] - s.origin) + copysign(s.lambda, score));
            s.origin = s.y[i];
            /* A jump too small for the levels to show must not come out reversed. */
            double level = (s.origin - s.removed.high) - s.removed.low;
            if (copysign(1, score) * (level - s.level) > 0)
                s.level = level;
        }
        fl_sum_add(&s.total_removed, s.scale * (fl_sum_value(s.removed) + (s.y[i] - s.origin)));
        s.x[i] = s.level;
    }
    *state = s;
}

static fl_status fit_group(const fl_context *ctx, size_t n, sweep s)
{
    s.scale = s.lambda > 0x1p900 ? 0x1p-32 : 1;
    s.x[0] = s.level = s.origin = s.y[0];
    for (size_t start = 1; start < n; start += SAMPLES_PER_POLL) {
        if (start > 1 && fl_should_stop(ctx))
            return FL_ESTOPPED;
        sweep_on(&s, start, n - start < SAMPLES_PER_POLL ? n : start + SAMPLES_PER_POLL);
    }
    double shift = fl_sum_value(s.total_removed) / (double)n / s.scale;
    bool finite = true;
    for (size_t i = 0; i < n; i++) {
        s.x[i] += shift;
        finite &= isfinite(s.x[i]) != 0;
    }
    return finite ? FL_OK : FL_ERANGE;
}

fl_status fl_preconditioned_fit_scores(const fl_context *ctx, const fl_series *series,
                                       const double *scores, double lambda, double *x)
{
    if (!(lambda >= 0) || series->w)
        return FL_EINVAL;
    fl_status status = FL_OK;
    for (size_t g = 0; g < series->n_groups && status == FL_OK; g++) {
        size_t start = fl_group_start(series, g);
        sweep s = {.y = series->y + start,
                   .scores = scores ? scores + start : NULL,
                   .lambda = lambda,
                   .x = x + start};
        status = fit_group(ctx, fl_group(series, g).n, s);
    }
    return status;
}

fl_status fl_preconditioned_fit(const fl_context *ctx, const fl_series *series, double lambda,
                                double *x)
{
    return fl_preconditioned_fit_scores(ctx, series, NULL, lambda, x);
}

void fl_preconditioned_refit(const fl_series *series, double lambda, double *x)
{
    fl_levels_refit(series, false, x);
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t limit = fl_group_start(series, g + 1);
        for (size_t start = fl_run_end(x, fl_group_start(series, g), limit), end; start < limit;
             start = end) {
            end = fl_run_end(x, start, limit);
            if (fabs(x[start] - x[start - 1]) <=
                fl_preconditioned_rounding(series->y, start - 1, lambda))
                for (size_t i = start; i < end; i++)
                    x[i] = x[start - 1];
        }
    }
}

fl_status fl_preconditioned_path(const fl_series *series, fl_path path)
{
    fl_path_start(series, path);
    for (size_t i = 0; i + 1 < series->n; i++)
        path.fuse_lambda[i] = path.jump_signs[i] ? fabs(series->y[i + 1] - series->y[i]) : 0;
    return isfinite(fl_path_lambda_max(series->n, path)) ? FL_OK : FL_ERANGE;
}

double fl_preconditioned_objective(const fl_series *series, double lambda, const double *x)
{
    const double *y = series->y;
    double total = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t end = fl_group_start(series, g + 1);
        for (size_t i = fl_group_start(series, g) + 1; i < end; i++) {
            double miss = (y[i] - x[i]) - (y[i - 1] - x[i - 1]);
            total += miss * miss / 2 + lambda * fabs(x[i] - x[i - 1]);
        }
    }
    return isnan(total) ? INFINITY : total;
}
