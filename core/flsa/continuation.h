/* Continuation: fits of the FLSA at a rising lambda2, for tuning. Segments only merge, so each fit
 * starts from the means of the last, and the work shrinks as lambda2 grows. With edge weights they
 * also split, and each fit starts from the samples. Private to core/flsa. */
#ifndef FL_FLSA_CONTINUATION_H
#define FL_FLSA_CONTINUATION_H

#include "core/base/context.h"
#include "core/signal/series.h"

/* Writable arrays for a series. */
typedef struct {
    double *y, *w;
} fl_continuation_arrays;

typedef struct {
    const fl_context *ctx;
    const fl_series *series;
    const double *series_edges; /* or NULL */
    size_t fold, folds;         /* those of the last fl_continuation_hold_out; 0 before it */
    double sigma;
    double lambda;
    fl_series segments; /* their means and weights */
    double *speed;      /* a segment's level is its mean + lambda speed */
    /* What each level is scored against: the segment itself, or the samples held out beside it.
     * Their weights may be 0. */
    fl_series targets;
    double squares; /* of the targets' samples about their means, in units of sigma^2 */

    fl_continuation_arrays own_segments, own_targets;
    double *own_edges; /* between the samples that are not held out */
    size_t *own_group_start;
} fl_continuation;

/* Starts before any fit, with the series as its segments and targets. With `held_out` there
 * is room for other targets. 24 bytes a sample, or 48. Close it even after a failure. */
fl_status fl_continuation_open(const fl_context *ctx, const fl_series *series, const double *e,
                               double sigma, bool held_out, fl_continuation *fit);
void fl_continuation_close(fl_continuation *fit);

/* Starts again from the series without every `folds`-th sample, counted from `fold` in each group.
 * Those become the targets of their neighbours, with half their weight each, unless the two differ
 * by far more than noise. */
void fl_continuation_hold_out(fl_continuation *fit, size_t fold, size_t folds);

/* lambda is at least the present one, unless there are edge weights. */
fl_status fl_continuation_advance(fl_continuation *fit, double lambda);

static inline double fl_continuation_level(const fl_continuation *fit, size_t i)
{
    return fit->segments.y[i] + fit->lambda * fit->speed[i];
}

/* The target's mean less the level, with no rounding from the size of either. */
static inline double fl_continuation_residual(const fl_continuation *fit, size_t i)
{
    return (fit->targets.y[i] - fit->segments.y[i]) - fit->lambda * fit->speed[i];
}

/* The targets' sum of squares, in units of sigma^2, about the levels soft-thresholded by lambda1.
 */
double fl_continuation_loss(const fl_continuation *fit, double lambda1);

/* The next lambda2 at which two segments merge or a level falls to lambda1 in size, if that is not
 * 0. Infinite if there is none. */
double fl_continuation_next_event(const fl_continuation *fit, double lambda1);

/* The square root of a typical weight. lambda2 is on the scale of sigma times this, and lambda1 on
 * that of sigma over it. */
double fl_weight_scale(const fl_series *series);

#endif
