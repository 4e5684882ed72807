/* Long signals. The model is chosen on a few stretches and then fitted to the whole. A baseline too
 * slow to show in a stretch is found in the means of blocks. */
#ifndef FL_LONG_H
#define FL_LONG_H

#include "core/segment/choice/choose.h"

/* Longer than two turns of the cycles that logs have within their day, and than most dwells. */
enum { FL_STRETCH = 2048 };
/* About so many means stand for the whole. */
enum { FL_BLOCKS = 3000 };

#define FL_NOWHERE SIZE_MAX

/* Stretches from all along the signal, each a group of its own, or a short signal as it is. One
 * of them is around the sample in focus, unless that is FL_NOWHERE. */
fl_status fl_excerpt(fl_scratch *scratch, const fl_view *whole, size_t focus, fl_view *excerpt);

/* The means of blocks of one length, less spikes and the candidate's cycle: few enough to be a
 * short signal. False in *made if the groups are too many for that. */
fl_status fl_block_means(fl_scratch *scratch, const fl_view *whole, const fl_candidate *candidate,
                         fl_view *blocks, bool *made);

/* Writes to `out` the line through the blocks' values, for each sample of the whole. */
void fl_spread_blocks(const fl_view *whole, const fl_view *blocks, const double *values,
                      double *out);

/* Whether the candidate of an excerpt leaves room for a slow baseline, and blocks could show one.
 */
bool fl_may_drift_slowly(const fl_view *whole, const fl_view *excerpt,
                         const fl_candidate *candidate);

/* Replaces the candidate of an excerpt with one of the whole, whose cycle and scale are estimated.
 */
fl_status fl_extend(fl_scratch *scratch, const fl_view *whole, const fl_view *excerpt,
                    fl_candidate *candidate);

/* Then decodes it. Unless it is NULL, `slow` is a baseline that was found in the meantime. */
fl_status fl_decode_whole(const fl_context *ctx, const fl_view *whole, const double *slow,
                          fl_candidate *candidate);

/* The middle of the stretch that a decoded candidate fits worst, if far worse than most; or
 * FL_NOWHERE. */
size_t fl_worst_stretch(const fl_view *whole, const fl_candidate *candidate);

#endif
