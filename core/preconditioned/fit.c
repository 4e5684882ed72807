/* A running sum of theta would carry the rounding of one huge jump into every later sample. What
 * the threshold removes from each difference is at most lambda, so that is summed instead:
 * x = y - removed + mean(removed). */
#include "core/preconditioned/fit.h"

#include "core/base/sum.h"
#include "core/signal/levels.h"

enum { SAMPLES_PER_POLL = 1 << 18 };

static fl_status fit_group(const fl_context *ctx, size_t n, const double *y, const double *scores,
                           double lambda, double *x)
{
    double scale = lambda > 0x1p900 ? 0x1p-32 : 1; /* keeps total_removed in range */
    double origin = y[0];                          /* the first sample of the present segment */
    double level = x[0] = origin;
    fl_sum removed = {0}; /* up to the origin */
    fl_sum total_removed = {0};
    for (size_t start = 1; start < n; start += SAMPLES_PER_POLL) {
        if (start > 1 && fl_should_stop(ctx))
            return FL_ESTOPPED;
        size_t end = n - start < SAMPLES_PER_POLL ? n : start + SAMPLES_PER_POLL;
        for (size_t i = start; i < end; i++) {
            double score = scores ? scores[i - 1] : y[i] - y[i - 1];
            if (fabs(score) > lambda && fl_preconditioned_sign(y, i - 1, score, lambda) != 0) {
                fl_sum_add(&removed, (y[i - 1] - origin) + copysign(lambda, score));
                origin = y[i];
                /* A jump too small for the levels to show must not come out reversed. */
                double next = (origin - removed.high) - removed.low;
                if (copysign(1, score) * (next - level) > 0)
                    level = next;
            }
            fl_sum_add(&total_removed, scale * (fl_sum_value(removed) + (y[i] - origin)));
            x[i] = level;
        }
    }
    double shift = fl_sum_value(total_removed) / (double)n / scale;
    bool finite = true;
    for (size_t i = 0; i < n; i++) {
        x[i] += shift;
        finite &= isfinite(x[i]) != 0;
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
        status = fit_group(ctx, fl_group(series, g).n, series->y + start,
                           scores ? scores + start : NULL, lambda, x + start);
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
