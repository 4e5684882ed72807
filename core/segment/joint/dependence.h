/* How each channel's noise depends on its past, given the boundaries. The variances are fitted to
 * the mean squares of the Haar coefficients at each length, which are Allan variances. */
#ifndef FL_JOINT_DEPENDENCE_H
#define FL_JOINT_DEPENDENCE_H

#include "core/segment/joint/panel.h"

/* Of the mean of a run that has samples, given the drift. */
double fl_variance_of_mean(const fl_channel *channel, const fl_variances *noise, size_t start,
                           size_t end);

/* What the wave and the drift add to the variance of a contrast of two blocks of that length. */
double fl_dependence_in_contrast(const fl_variances *noise, double length);

static inline bool fl_may_correlate(const fl_segment_options *options)
{
    return !fl_selects_plain(options) &&
           (options->model.noise == FL_NOISE_AUTO || options->model.noise == FL_NOISE_CORRELATED);
}

static inline bool fl_may_drift(const fl_segment_options *options)
{
    return !fl_selects_plain(options) && options->model.baseline != FL_BASELINE_FLAT;
}

/* Fits every channel. A dependence too faint to show in one would still add up to false jumps, so
 * the white ones then share one fit. Sets *changed if any variance changed by enough to matter.
 *
 * Boundaries that were found in white noise may be the stairs of a drift, and hide it. So a
 * channel that may_have_stairs is fitted within its own boundaries, this once, if they are fewer.
 *
 * Conversely, jumps that the search misses would pass for a wave, which would hide more of them. So
 * a channel with states is always fitted within its own dwells, and one that is known_flat or
 * known_white stays so: its own model has allowed for every jump that it might have. */
fl_status fl_fit_dependence(fl_panel *panel, const fl_boundaries *boundaries, bool *changed);

#endif
