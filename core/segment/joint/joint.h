/* Channels that share their boundaries. Each has its own unit, noise and baseline, and may be
 * missing at any samples. A jump may be faint in all channels or clear in one, and noise that the
 * channels share counts once. */
#ifndef FL_JOINT_H
#define FL_JOINT_H

#include "core/segment/base/options.h"

enum { FL_MAX_CHANNELS = 10000 };

/* series->y holds `count` rows of series->n values, at most FL_MAX_SAMPLES in all. A value is NAN
 * where its channel is missing, but some channel has each sample. Writes the levels to x, in rows
 * as y is, and the rest to a segmentation for each channel. These have the same ends, states and
 * rates, and the same places and probabilities of jumps. Where a channel has no inlier, it keeps
 * the level before (or else after) and the error is NAN. So is the level if its group has none.
 * Time and memory are near linear in the number of values.
 *
 * Options that select the plain model give the exact minimiser, for each group, of
 *
 *     sum over channels of sum w[i] (y[i] - x[i])^2 + penalty * jumps,
 *
 * whose loss is squared even if no threshold is given. An omitted penalty suits `sigma`; if that
 * and n_segments are omitted too, each channel is first divided by its own sigma. FL_ETOOSLOW past
 * the limit in exact.h. With other options, one channel gets the fit of fl_segment, but for its
 * penalty and objective.
 *
 * `min_jump` is met by any one channel, in its own unit. FL_WANT_SIGMAS has no effect.
 *
 * FL_EINVAL as for fl_segment, past the limits above, and for what is not offered:
 *   - `changes` other than the level alone, in several channels;
 *   - a finite `outlier_threshold`, or a `strictness` with the plain model. */
fl_status fl_segment_joint(const fl_context *ctx, const fl_series *series, size_t count,
                           const fl_segment_options *options, double *x, fl_segmentation *fits);

#endif
