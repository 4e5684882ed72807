#include "core/signal/noise.h"

#include <float.h>
#include <math.h>

#include "core/base/select.h"

/* Differences past 3 sigma are left out. For a standard normal z, the median of |z| is 0.6745 and
 * the mean of z^2 below that cut is 0.9733. */
static const double CUT_IN_MEDIANS = 3 / 0.6744897501960817;
static const double VARIANCE_BELOW_CUT = 0.9733369246625415;

/* A flicker this many times the typical step is a wild sample. */
static const double WILD_IN_STEPS = 8;

/* Noiseless steps are treated as if their smallest were this many sigma. */
static const double NOISELESS_STEP = 1024;

/* |y[i+1] - y[i]| / sqrt(1/w[i] + 1/w[i+1]), which has the scale of a sample of weight 1. */
static inline double difference_after(const fl_series *series, size_t i)
{
    double difference = fabs(series->y[i + 1] - series->y[i]);
    if (!series->w)
        return difference * M_SQRT1_2;
    double a = series->w[i], b = series->w[i + 1];
    double light = a < b ? a : b, heavy = a < b ? b : a;
    return difference * sqrt(light) / sqrt(1 + light / heavy);
}

static void list_differences(const fl_series *series, double *differences)
{
    for (size_t g = 0; g < series->n_groups; g++) {
        fl_series group = fl_group(series, g);
        for (size_t i = 0; i + 1 < group.n; i++)
            *differences++ = difference_after(&group, i);
    }
}

/* Squares are taken in units of the median, so that no scale overflows. */
static double trimmed_sigma(size_t count, const double *differences, double median)
{
    double total = 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = differences[i] / median;
        total += difference <= CUT_IN_MEDIANS ? difference * difference : 0;
        kept += difference <= CUT_IN_MEDIANS;
    }
    return median * sqrt(total / ((double)kept * VARIANCE_BELOW_CUT));
}

/* The size of a feature at sample i of a group, which has a neighbour on each side; 0 if none. */
typedef double feature(const fl_series *group, size_t i);

/* A sample above or below both its neighbours. */
static double flicker_at(const fl_series *group, size_t i)
{
    const double *y = group->y;
    bool alone = (y[i] > y[i - 1] && y[i] > y[i + 1]) || (y[i] < y[i - 1] && y[i] < y[i + 1]);
    return alone ? fmin(difference_after(group, i - 1), difference_after(group, i)) : 0;
}

/* A step between two runs of equal samples. */
static double step_at(const fl_series *group, size_t i)
{
    const double *y = group->y;
    return i + 2 < group->n && y[i - 1] == y[i] && y[i + 1] == y[i + 2] ? difference_after(group, i)
                                                                        : 0;
}

/* The median size of the features up to the limit; 0 if there are fewer than `fewest`. */
static double median_size(const fl_series *series, feature *size_at, double limit, size_t fewest,
                          double *scratch)
{
    size_t count = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        fl_series group = fl_group(series, g);
        for (size_t i = 1; i + 1 < group.n; i++) {
            scratch[count] = size_at(&group, i);
            count += scratch[count] > 0 && scratch[count] <= limit;
        }
    }
    return count < fewest ? 0 : fl_low_median(count, scratch);
}

/* The resolution of quantised data, from its flickers. Fewer than three are taken for wild samples,
 * and so are any much larger than the steps of the data. */
static double resolution(const fl_series *series, double *scratch)
{
    double step = median_size(series, step_at, INFINITY, 1, scratch);
    return median_size(series, flicker_at, step > 0 ? WILD_IN_STEPS * step : INFINITY, 3, scratch);
}

fl_status fl_noise_sigma(const fl_context *ctx, const fl_series *series, double *sigma)
{
    size_t count = series->n - series->n_groups;
    *sigma = 0;
    if (count == 0)
        return FL_OK;
    double *differences = fl_alloc(ctx, count, sizeof *differences);
    if (!differences)
        return FL_ENOMEM;

    list_differences(series, differences);
    double typical = fl_low_median(count, differences);
    if (typical == 0) {
        /* Half the resolution puts the cut between two and three of its steps. */
        typical = resolution(series, differences) / 2;
        list_differences(series, differences);
    }
    if (typical > 0)
        *sigma = trimmed_sigma(count, differences, typical);
    fl_free(ctx, differences);
    return isfinite(*sigma) ? FL_OK : FL_ERANGE;
}

double fl_noise_unit(const fl_series *series, double sigma)
{
    if (sigma > 0)
        return sigma;
    double least = INFINITY;
    for (size_t g = 0; g < series->n_groups; g++) {
        fl_series group = fl_group(series, g);
        for (size_t i = 1; i < group.n; i++) {
            double difference = fabs(group.y[i] - group.y[i - 1]);
            if (difference > 0)
                least = fmin(least, difference * (group.w ? sqrt(group.w[i]) : 1));
        }
    }
    return isinf(least) ? 1 : fmax(least / NOISELESS_STEP, DBL_TRUE_MIN);
}
