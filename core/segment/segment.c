#include "core/segment/segment.h"

#include <float.h>

#include "core/base/sum.h"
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
        if (options->n_segments > fl_group(series, g).n / options->min_length)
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
        bool all = true;
        for (size_t i = start; i < end; i++) {
            bool inlier = fabs(scaled->y[i] - steps.x[i]) <= threshold;
            steps.x[i] = !inlier ? 0 : series->w ? series->w[i] : 1;
            all &= inlier;
        }
        double level = fl_series_mean(all ? series : &inliers, start, end);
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
                          double long_run_sigma, fl_segmentation *result)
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
        double w = series->w ? series->w[i] : 1, distance = series->y[i] - steps.x[i];
        if (is_outlier(series, steps.x, threshold, i)) {
            result->outliers[outlier++] = i;
            distance = threshold;
        } else {
            weight += w;
        }
        fl_sum_add(&loss, w * distance * distance);
        if (steps.last[i]) {
            result->ends[segment] = i + 1;
            result->std_errors[segment++] = long_run_sigma / sqrt(weight);
            weight = 0;
        }
    }
    result->objective = fl_sum_value(loss);
    return FL_OK;
}

static fl_status segment_scaled(const fl_context *ctx, const fl_series *series,
                                const fl_scaled *scaled, const fl_segment_options *options,
                                double noise, fl_steps steps, fl_segmentation *result)
{
    int exponent = fl_noise_exponent(scaled);
    double threshold = ldexp(options->outlier_threshold, -scaled->y_exponent);
    fl_setting setting = {.penalty = ldexp(options->penalty, -2 * exponent),
                          .threshold = threshold > FL_UNCAPPED ? FL_UNCAPPED : threshold,
                          .n_segments = options->n_segments,
                          .min_length = options->min_length};
    fl_status status = fl_fit_tuned(ctx, &scaled->series, ldexp(noise, -exponent), &setting, steps);
    if (status != FL_OK)
        return status;
    restore_levels(series, &scaled->series, setting.threshold, steps);
    if (!result)
        return FL_OK;

    result->penalty = options->penalty;
    if (isnan(options->penalty) && options->n_segments == 0)
        result->penalty = restore_cost(scaled, setting.penalty);
    result->outlier_threshold = isnan(threshold) ? ldexp(setting.threshold, scaled->y_exponent)
                                                 : options->outlier_threshold;
    status = describe(ctx, series, steps, result->sigma, result);
    if (options->n_segments == 0)
        result->objective += result->penalty * (double)(result->n_segments - series->n_groups);
    if (!isfinite(result->objective))
        result->objective = NAN;
    return status;
}

fl_status fl_segment(const fl_context *ctx, const fl_series *series,
                     const fl_segment_options *options, double *x, fl_segmentation *result)
{
    if (result)
        *result = (fl_segmentation){0};
    if (!is_valid(series, options))
        return FL_EINVAL;
    double sigma = options->sigma;
    fl_status status = isnan(sigma) ? fl_noise_sigma(ctx, series, &sigma) : FL_OK;
    if (status != FL_OK)
        return status;
    if (result)
        result->sigma = sigma;

    double noise = sigma > 0 ? sigma : noiseless_sigma(series);
    fl_scaled scaled;
    status = fl_scaled_init(ctx, series, fmax(noise, sqrt(options->penalty)), &scaled);
    fl_steps steps = {x, fl_alloc(ctx, series->n, sizeof *steps.last)};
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
