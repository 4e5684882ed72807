#include "core/segment/plain.h"

#include "core/base/sum.h"
#include "core/segment/exact/residuals.h"
#include "core/segment/exact/tuning.h"
#include "core/signal/levels.h"
#include "core/signal/noise.h"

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
                          bool counted, fl_segmentation *result)
{
    double threshold = result->outlier_threshold;
    for (size_t i = 0; i < series->n; i++) {
        result->n_segments += steps.last[i];
        result->n_outliers += is_outlier(series, steps.x, threshold, i);
    }
    FL_TRY(fl_segmentation_reserve(ctx, result));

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
            result->std_errors[segment++] = result->long_run_sigma / sqrt(weight);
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

static void report_tuning(const fl_scaled *scaled, const fl_segment_options *options,
                          const fl_setting *setting, fl_steps steps, fl_segmentation *result)
{
    result->penalty = options->penalty;
    if (isnan(options->penalty) && options->n_segments == 0)
        result->penalty = restore_cost(scaled, setting->penalty);
    result->outlier_threshold = options->outlier_threshold;
    if (isnan(options->outlier_threshold))
        result->outlier_threshold = ldexp(setting->threshold, scaled->y_exponent);
    result->long_run_sigma = options->sigma;
    if (!isnan(options->sigma))
        return;
    double long_run = fl_long_run_variance(&scaled->series, setting->threshold, steps);
    result->long_run_sigma = fmax(result->sigma, ldexp(sqrt(long_run), fl_noise_exponent(scaled)));
}

static fl_status fit_scaled(const fl_context *ctx, const fl_series *series, fl_scaled *scaled,
                            const fl_segment_options *options, double noise, fl_steps steps,
                            fl_segmentation *result)
{
    fl_setting setting = scale_options(scaled, options);
    FL_TRY(fl_fit_tuned(ctx, scaled, ldexp(noise, -fl_noise_exponent(scaled)), &setting, steps));
    report_tuning(scaled, options, &setting, steps, result);
    restore_levels(series, &scaled->series, setting.threshold, steps);
    return describe(ctx, series, steps, options->n_segments > 0, result);
}

fl_status fl_segment_plain(const fl_context *ctx, const fl_series *series,
                           const fl_segment_options *options, double sigma, double *x,
                           fl_segmentation *result)
{
    *result = (fl_segmentation){.sigma = sigma, .model = fl_plain_description()};
    double noise = fl_noise_unit(series, sigma);
    fl_scaled scaled;
    fl_status status = fl_scaled_init(ctx, series, fmax(noise, sqrt(options->penalty)), &scaled);
    fl_steps steps = {series->n, x, fl_alloc(ctx, series->n, sizeof *steps.last)};
    if (status == FL_OK && !steps.last)
        status = FL_ENOMEM;
    if (status == FL_OK)
        status = fit_scaled(ctx, series, &scaled, options, noise, steps, result);
    fl_free(ctx, steps.last);
    fl_scaled_free(ctx, &scaled);
    return status;
}

static fl_status follow_scaled(const fl_context *ctx, const fl_scaled *scaled,
                               const fl_segment_options *options, double noise, double max_penalty,
                               bool wants_ends, fl_plain_path *result)
{
    double sigma = ldexp(noise, -fl_noise_exponent(scaled));
    double high = ldexp(max_penalty, -2 * fl_noise_exponent(scaled));
    double chosen = sigma * sigma * fl_plain_penalty(scaled->series.n);
    fl_setting setting = scale_options(scaled, options);
    if (isnan(setting.penalty)) {
        setting.penalty = fmin(chosen, high) / 2;
        result->min_penalty = restore_cost(scaled, setting.penalty);
    }
    if (isnan(setting.threshold)) {
        setting.threshold = fl_plain_threshold(scaled, sigma, fmax(chosen, setting.penalty));
        result->outlier_threshold = ldexp(setting.threshold, scaled->y_exponent);
    }
    fl_penalty_path *path = &result->path;
    FL_TRY(fl_crops(ctx, &scaled->series, &setting, high, wants_ends, path));
    for (size_t k = 0; k < path->count; k++) {
        path->losses[k] = restore_cost(scaled, path->losses[k]);
        path->penalties[k] = k > 0 ? restore_cost(scaled, path->penalties[k]) : result->min_penalty;
    }
    path->penalties[path->count] = max_penalty;
    return FL_OK;
}

fl_status fl_segment_path(const fl_context *ctx, const fl_series *series,
                          const fl_segment_options *options, double max_penalty, bool wants_ends,
                          fl_plain_path *result)
{
    *result = (fl_plain_path){.min_penalty = options->penalty,
                              .outlier_threshold = options->outlier_threshold};
    double noise = fl_noise_unit(series, options->sigma);
    fl_scaled scaled;
    fl_status status = fl_scaled_init(ctx, series, fmax(noise, sqrt(options->penalty)), &scaled);
    if (status == FL_OK)
        status = follow_scaled(ctx, &scaled, options, noise, max_penalty, wants_ends, result);
    fl_scaled_free(ctx, &scaled);
    return status;
}
