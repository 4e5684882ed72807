#include "core/signal/levels.h"

#include <math.h>
#include <string.h>

#include "core/base/sum.h"

/* Deviations from the heaviest sample are summed, so that an offset cancels before it can round.
 * `scale` is a power of two. */
static double scaled_mean(const fl_series *series, size_t start, size_t end, double scale)
{
    size_t heaviest = start;
    for (size_t i = start; series->w && i < end; i++)
        if (series->w[i] > series->w[heaviest])
            heaviest = i;
    double origin = series->y[heaviest] * scale;
    fl_sum deviation = {0}, weight = {0};
    for (size_t i = start; i < end; i++) {
        double w = series->w ? series->w[i] / series->w[heaviest] : 1;
        fl_sum_add(&deviation, w * (series->y[i] * scale));
        fl_sum_add(&deviation, w * -origin);
        fl_sum_add(&weight, w);
    }
    return (origin + fl_sum_value(deviation) / fl_sum_value(weight)) / scale;
}

double fl_series_mean(const fl_series *series, size_t start, size_t end)
{
    double mean = scaled_mean(series, start, end, 1);
    return isfinite(mean) ? mean : scaled_mean(series, start, end, 0x1p-32);
}

size_t fl_levels_count(const fl_series *series, const double *x)
{
    size_t count = series->n_groups;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t end = fl_group_start(series, g + 1);
        for (size_t i = fl_group_start(series, g) + 1; i < end; i++)
            count += x[i] != x[i - 1];
    }
    return count;
}

void fl_levels_signs(size_t n, const double *x, int8_t *signs)
{
    /* In doubles, as the baseline vector instructions cannot narrow a comparison. */
#pragma omp simd
    for (size_t i = 1; i < n; i++)
        signs[i - 1] = (int8_t)((x[i] > x[i - 1] ? 1.0 : 0.0) - (x[i] < x[i - 1] ? 1.0 : 0.0));
}

void fl_levels_refit(const fl_series *series, bool keep_zeros, double *x)
{
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t limit = fl_group_start(series, g + 1);
        for (size_t start = fl_group_start(series, g), end; start < limit; start = end) {
            end = fl_run_end(x, start, limit);
            if (keep_zeros && x[start] == 0)
                continue;
            double mean = fl_series_mean(series, start, end);
            for (size_t i = start; i < end; i++)
                x[i] = mean;
        }
    }
}

void fl_levels_shrink(size_t n, double threshold, double *x)
{
    double rounding = threshold * 0x1p-51;
    for (size_t i = 0; i < n; i++)
        x[i] = fabs(x[i]) - threshold > rounding ? x[i] - copysign(threshold, x[i]) : 0;
}

/* The weighted mean of |y|, which sets the rounding of a segment's level. */
static double mean_size(const fl_series *series, size_t start, size_t end)
{
    double mean = 0, weight = 0;
    for (size_t i = start; i < end; i++) {
        weight += fl_series_weight(series, i);
        mean += (fabs(series->y[i]) - mean) * (fl_series_weight(series, i) / weight);
    }
    return mean;
}

void fl_levels_shrink_fit(const fl_series *series, double threshold, double *x)
{
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t limit = fl_group_start(series, g + 1);
        for (size_t start = fl_group_start(series, g), end; start < limit; start = end) {
            double excess = fabs(x[start]) - threshold;
            /* Only levels near the threshold are tested. Huge samples that cancel would make any
             * level look like rounding. */
            bool near = fabs(excess) < 0x1p-20 * threshold;
            end = near ? fl_run_end(x, start, limit) : start + 1;
            if (near && excess <= 0x1p-49 * mean_size(series, start, end))
                memset(x + start, 0, (end - start) * sizeof *x);
        }
    }
    fl_levels_shrink(series->n, threshold, x);
}

double fl_levels_rss(const fl_series *series, const double *x)
{
    double total = 0;
    for (size_t i = 0; i < series->n; i++) {
        double residual = series->y[i] - x[i];
        total += fl_series_weight(series, i) * residual * residual;
    }
    return total;
}

double fl_levels_variation(const fl_series *series, const double *x)
{
    double total = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t end = fl_group_start(series, g + 1);
        for (size_t i = fl_group_start(series, g) + 1; i < end; i++)
            total += fabs(x[i] - x[i - 1]);
    }
    return total;
}

double fl_levels_magnitude(const fl_series *series, const double *x)
{
    double total = 0;
    for (size_t i = 0; i < series->n; i++)
        total += fl_series_weight(series, i) * fabs(x[i]);
    return total;
}
