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
    fl_sum removed, total_removed;
    double *x;
} sweep;

/* Writes y - removed for samples start to end - 1, given the sample before them. */
static void sweep_on(sweep *state, size_t start, size_t end, double scale)
{
    sweep s = *state;
    double level = s.x[start - 1];
    for (size_t i = start; i < end; i++) {
        double difference = s.y[i] - s.y[i - 1];
        int sign =
            fl_preconditioned_sign(s.y, i - 1, s.scores ? s.scores[i - 1] : difference, s.lambda);
        const double cuts[2] = {difference, sign * s.lambda};
        fl_sum_add(&s.removed, cuts[sign != 0]);
        fl_sum_add(&s.total_removed, scale * fl_sum_value(s.removed));
        const double levels[2] = {level, (s.y[i] - s.removed.high) - s.removed.low};
        s.x[i] = level = levels[sign * (levels[1] - level) > 0];
    }
    *state = s;
}

static fl_status fit_group(const fl_context *ctx, size_t n, sweep s)
{
    /* The total is n times larger than any answer. A power of two keeps it in range. */
    double scale = s.lambda > 0x1p900 ? 0x1p-32 : 1;
    s.x[0] = s.y[0];
    for (size_t start = 1; start < n; start += SAMPLES_PER_POLL) {
        if (start > 1 && fl_should_stop(ctx))
            return FL_ESTOPPED;
        sweep_on(&s, start, n - start < SAMPLES_PER_POLL ? n : start + SAMPLES_PER_POLL, scale);
    }
    double shift = fl_sum_value(s.total_removed) / (double)n / scale;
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
