#include "core/segment/exact/units.h"

#include <math.h>
#include <string.h>

#include "core/base/select.h"

/* With these, the cost of FL_MAX_SAMPLES samples at the greatest distance stays finite. */
static const double FARTHEST = 0x1p400, HEAVIEST = 0x1p140, LIGHTEST = 0x1p-900;
/* 2^LARGEST_EXPONENT and its inverse are normal numbers. */
enum { LARGEST_EXPONENT = 1020 };

static int bounded(int exponent)
{
    if (exponent < -LARGEST_EXPONENT)
        return -LARGEST_EXPONENT;
    return exponent < LARGEST_EXPONENT ? exponent : LARGEST_EXPONENT;
}

static void scale_weights(size_t n, const double *w, double *out, fl_scaled *scaled)
{
    memcpy(out, w, n * sizeof *out);
    double median = fl_low_median(n, out);
    scaled->w_exponent = bounded(ilogb(median) / 2 * 2);
    double scale = ldexp(1, -scaled->w_exponent);
    for (size_t i = 0; i < n; i++) {
        double weight = w[i] * scale;
        out[i] = weight < LIGHTEST ? LIGHTEST : weight < HEAVIEST ? weight : HEAVIEST;
    }
    scaled->median_weight = median * scale;
    scaled->series.w = scaled->weights = out;
}

static void scale_samples(size_t n, const double *y, int exponent, double *out)
{
    double scale = ldexp(1, -exponent);
    for (size_t i = 0; i < n; i++) {
        out[i] = y[i] * scale;
        if (fabs(out[i]) > FARTHEST)
            out[i] = copysign(FARTHEST * (1 + log2(fabs(y[i]) / FARTHEST) - exponent), y[i]);
    }
}

fl_status fl_scaled_init(const fl_context *ctx, const fl_series *series, double unit,
                         fl_scaled *scaled)
{
    size_t n = series->n;
    double *storage = fl_alloc(ctx, series->w ? 2 * n : n, sizeof *storage);
    *scaled = (fl_scaled){.series = *series, .median_weight = 1, .storage = storage};
    if (!storage)
        return FL_ENOMEM;
    if (series->w)
        scale_weights(n, series->w, storage + n, scaled);
    scaled->y_exponent = bounded(ilogb(unit) - scaled->w_exponent / 2);
    scale_samples(n, series->y, scaled->y_exponent, storage);
    scaled->series.y = storage;
    return FL_OK;
}

void fl_scaled_free(const fl_context *ctx, fl_scaled *scaled)
{
    fl_free(ctx, scaled->storage);
}
