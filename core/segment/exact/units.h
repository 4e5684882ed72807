/* A series in units where its noise and weights are near 1, so that no cost overflows or vanishes.
 * The scales are powers of two, which change no rounding and so no fit. */
#ifndef FL_UNITS_H
#define FL_UNITS_H

#include "core/base/context.h"
#include "core/signal/series.h"

/* A threshold above every distance between scaled samples, which gives the squared loss. */
#define FL_UNCAPPED 0x1p420

typedef struct {
    fl_series series;
    int y_exponent;            /* y = scaled y * 2^y_exponent */
    int w_exponent;            /* even; a cost scales by 2^(2 y_exponent + w_exponent) */
    double median_weight;      /* scaled */
    double *storage, *weights; /* the latter is series.w, to write to */
} fl_scaled;

/* `unit` is positive and finite: the size of the noise of a sample of weight 1. Samples more than
 * 2^400 units from 0 keep only their order, as any two that differ are far beyond every threshold.
 */
fl_status fl_scaled_init(const fl_context *ctx, const fl_series *series, double unit,
                         fl_scaled *scaled);
void fl_scaled_free(const fl_context *ctx, fl_scaled *scaled);

/* A noise level, such as sigma, scales by 2 to this power. */
static inline int fl_noise_exponent(const fl_scaled *scaled)
{
    return scaled->y_exponent + scaled->w_exponent / 2;
}

#endif
