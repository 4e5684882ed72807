/* The one estimate of the noise that every method shares. */
#ifndef FL_NOISE_H
#define FL_NOISE_H

#include "core/base/context.h"
#include "core/signal/series.h"

/* The standard deviation of a sample of weight 1, from the differences of neighbours within groups.
 * Their median sets a cut that leaves out jumps and wild samples, and sigma is the root mean square
 * of the rest. It follows the data's scale and ignores their offset.
 *
 * Where most neighbours are equal, the cut comes from the size of the flickers: samples above or
 * below both neighbours. So sigma is 0 only for noiseless steps (wild samples aside), or
 * if no group has two samples.
 *
 * O(n) time and 8 bytes a sample. FL_ERANGE if sigma overflows. */
fl_status fl_noise_sigma(const fl_context *ctx, const fl_series *series, double *sigma);

/* For choosing a penalty in noise with heavy tails, in sigmas. A lone sample this far beyond its
 * neighbours is a spike, which counts as noise. It counts for no more than the cap, since one wild
 * sample is not worth a penalty that flattens all the rest. */
static const double FL_SPIKE_HEIGHT = 2, FL_SPIKE_CAP = 16;

/* sigma, or in place of 0 a positive stand-in far below every step. */
double fl_noise_unit(const fl_series *series, double sigma);

#endif
