#include "core/segment/segment.h"

#include <float.h>

#include "core/base/sum.h"
#include "core/segment/residuals.h"
#include "core/segment/tuning.h"
#include "core/segment/units.h"
#include "core/signal/levels.h"
#include "core/signal/noise.h"

/* Noiseless steps are treated as if their smallest were this many sigma. */
static const double NOISELESS_STEP = 1024;

static bool is_valid(const fl_series *series, const fl_segment_options *options)
{
    if (options->penalty < 0 || isinf(options->penalty) || options->sigma < 0 ||
        isinf(options->sigma) || options->outlier_threshold <= 0 || options->min_length == 0)
        return false;
    for (size_t g = 0; g < series->n_groups; g++)
        if (options->n_segments > 1 &&
            options->n_segments > fl_group(series, g).n / options->min_length)
            return false;
    return options->n_segments == 0 || isnan(options->penalty);
}

/* A positive stand-in for a sigma of 0, far below every step. */
static double noiseless_sigma(const fl_series *series)
{
    double least = INFINITY;
    for (size_t g = 0; g < series->n_groups; g++) {
        fl_series group = fl_group(series, g);
        for (size_t i = 1; i < group.n; i++) {
            double gap = fabs(group.y[i] - group.y[i - 1]);
            if (gap > 0)
                least = fmin(least, gap * (group.w ? sqrt(group.w[i]) : 1));
        }
    }
    return isinf(least) ? 1 : fmax(least / NOISELESS_STEP, DBL_TRUE_MIN);
}

/* Replaces the scaled levels with the means of each segment's inliers in the user's units. */
static void restore_levels(const fl_series *series, const fl_series *scaled, double threshold,
                           fl_steps steps)
{
    fl_series inliers = fl_series_of(series->n, series->y, steps.x);
    for (size_t start = 0, end; start < series->n; start = end) {
        end = fl_steps_end(steps, start);
        size_t count = 0;
        for (size_t i = start; i < end; i++) {
            bool inlier = fabs(scaled->y[i] - steps.x[i]) <= threshold;
            steps.x[i] = !inlier ? 0 : fl_series_weight(series, i);
            count += inlier;
        }
        /* With a threshold too small to square, all levels tie, and one may have no inlier. */
        bool mixed = count > 0 && count < end - start;
        double level = fl_series_mean(mixed ? &inliers : series, start, end);
        for (size_t i = start; i < end; i++)
            steps.x[i] = level;
    }
}

/* NAN if the cost cannot be written in the user's units. */
static double restore_cost(const fl_scaled *scaled, double cost)
{
    double restored = ldexp(cost, 2 * fl_noise_exponent(scaled));
    return cost == 0 || isnormal(restored) ? restored : NAN;
}

static bool is_outlier(const fl_series *series, const double *x, double threshold, size_t i)
{
    return fabs(series->y[i] - x[i]) > threshold;
}

/* Lists the segments and the outliers, and sums the objective. */
static fl_status describe(const fl_context *ctx, const fl_series *series, fl_steps steps,
                          double long_run_sigma, bool counted, fl_segmentation *result)
{
    double threshold = result->outlier_threshold;
    for (size_t i = 0; i < series->n; i++) {
        result->n_segments += steps.last[i];
        result->n_outliers += is_outlier(series, steps.x, threshold, i);
    }
    result->ends = fl_alloc(ctx, result->n_segments, sizeof *result->ends);
    result->std_errors = fl_alloc(ctx, result->n_segments, sizeof *result->std_errors);
    result->outliers = fl_alloc(ctx, result->n_outliers, sizeof *result->outliers);
    if (!result->ends || !result->std_errors || !result->outliers)
        return FL_ENOMEM;

    fl_sum loss = {0};
    double weight = 0;
    for (size_t i = 0, segment = 0, outlier = 0; i < series->n; i++) {
        double w = fl_series_weight(series, i), distance = series->y[i] - steps.x[i];
        if (is_outlier(series, steps.x, threshold, i)) {
            result->outliers[outlier++] = (uint32_t)i;
            distance = threshold;
        } else {
            weight += w;
        }
        fl_sum_add(&loss, w * distance * distance);
        if (steps.last[i]) {
            result->ends[segment] = (uint32_t)i + 1;
            result->std_errors[segment++] = long_run_sigma / sqrt(weight);
            weight = 0;
        }
    }
    size_t jumps = counted ? 0 : result->n_segments - series->n_groups;
    result->objective = fl_sum_value(loss) + (jumps > 0 ? result->penalty * (double)jumps : 0);
    if (!isfinite(result->objective))
        result->objective = NAN;
    return FL_OK;
}

static fl_setting scale_options(const fl_scaled *scaled, const fl_segment_options *options)
{
    double threshold = ldexp(options->outlier_threshold, -scaled->y_exponent);
    return (fl_setting){.penalty = ldexp(options->penalty, -2 * fl_noise_exponent(scaled)),
                        .threshold = threshold > FL_UNCAPPED ? FL_UNCAPPED : threshold,
                        .n_segments = options->n_segments,
                        .min_length = options->min_length};
}

/* Fills in the tuning values, and returns the sigma that the standard errors come from. */
static double report_tuning(const fl_scaled *scaled, const fl_segment_options *options,
                            const fl_setting *setting, fl_steps steps, fl_segmentation *result)
{
    result->penalty = options->penalty;
    if (isnan(options->penalty) && options->n_segments == 0)
        result->penalty = restore_cost(scaled, setting->penalty);
    result->outlier_threshold = options->outlier_threshold;
    if (isnan(options->outlier_threshold))
        result->outlier_threshold = ldexp(setting->threshold, scaled->y_exponent);
    if (!isnan(options->sigma))
        return options->sigma;
    double long_run =
        fl_residual_variance(&scaled->series, setting->threshold, setting->threshold, steps)
            .long_run;
    return fmax(result->sigma, ldexp(sqrt(long_run), fl_noise_exponent(scaled)));
}

static fl_status segment_scaled(const fl_context *ctx, const fl_series *series, fl_scaled *scaled,
                                const fl_segment_options *options, double sigma, fl_steps steps,
                                fl_segmentation *result)
{
    fl_setting setting = scale_options(scaled, options);
    fl_noise noise = {ldexp(sigma, -fl_noise_exponent(scaled)), .known = !isnan(options->sigma)};
    FL_TRY(fl_fit_tuned(ctx, scaled, noise, &setting, steps));
    double long_run_sigma = result ? report_tuning(scaled, options, &setting, steps, result) : 0;
    restore_levels(series, &scaled->series, setting.threshold, steps);
    return result ? describe(ctx, series, steps, long_run_sigma, options->n_segments > 0, result)
                  : FL_OK;
}

fl_status fl_segment(const fl_context *ctx, const fl_series *series,
                     const fl_segment_options *options, double *x, fl_segmentation *result)
{
    if (result)
        *result = (fl_segmentation){0};
    if (!is_valid(series, options))
        return FL_EINVAL;
    double sigma = options->sigma;
    if (isnan(sigma))
        FL_TRY(fl_noise_sigma(ctx, series, &sigma));
    if (result)
        result->sigma = sigma;

    double noise = sigma > 0 ? sigma : noiseless_sigma(series);
    fl_scaled scaled;
    fl_status status = fl_scaled_init(ctx, series, fmax(noise, sqrt(options->penalty)), &scaled);
    fl_steps steps = {series->n, x, fl_alloc(ctx, series->n, sizeof *steps.last)};
    if (status == FL_OK && !steps.last)
        status = FL_ENOMEM;
    if (status == FL_OK)
        status = segment_scaled(ctx, series, &scaled, options, noise, steps, result);
    fl_free(ctx, steps.last);
    fl_scaled_free(ctx, &scaled);
    if (status != FL_OK && result)
        fl_segmentation_free(ctx, result);
    return status;
}

void fl_segmentation_free(const fl_context *ctx, fl_segmentation *result)
{
    fl_free(ctx, result->ends);
    fl_free(ctx, result->std_errors);
    fl_free(ctx, result->outliers);
    *result = (fl_segmentation){0};
}
