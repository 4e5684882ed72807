/* Segmentation: the exact minimiser of
 *
 *     sum w[i] min((y[i] - x[i])^2, outlier_threshold^2) + penalty * jumps,
 *
 * with a rule that chooses the penalty and the threshold (see tuning.h). Groups are segmented
 * independently, on borrowed threads, but share one tuning. */
#ifndef FL_SEGMENT_H
#define FL_SEGMENT_H

#include <math.h>
#include <stdint.h>

#include "core/base/context.h"
#include "core/signal/series.h"

/* NAN asks for a number to be chosen. */
typedef struct {
    double penalty;           /* finite and at least 0 */
    size_t n_segments;        /* if not 0, exactly so many in each group, and no penalty */
    size_t min_length;        /* at least 1; a shorter group stays whole */
    double outlier_threshold; /* positive; INFINITY gives the squared loss */
    double sigma;             /* finite and at least 0; states that the noise is independent */
} fl_segment_options;

static inline fl_segment_options fl_segment_defaults(void)
{
    return (fl_segment_options){
        .penalty = NAN, .min_length = 1, .outlier_threshold = NAN, .sigma = NAN};
}

typedef struct {
    /* As options, these give the same fit again, but for heavy wild samples (see tuning.h). The
     * penalty and the objective are in the square of the data's unit, and NAN if that is beyond
     * doubles. So is the penalty with n_segments. */
    double penalty, outlier_threshold, sigma;
    double objective;
    size_t n_segments;
    uint32_t *ends;     /* of each segment; with n_segments, neighbours may have equal levels */
    double *std_errors; /* of each segment's level, given its ends; allows for correlated noise */
    size_t n_outliers;
    uint32_t *outliers; /* the samples further than the threshold from their level, ascending */
} fl_segmentation;

/* Writes the n levels to x and, unless it is NULL, the rest to *result. Near linear time, which
 * n_segments multiplies, as does min_length under a capped loss. FL_EINVAL if an option breaks its
 * rule or a group has no room for two or more n_segments of min_length. FL_ETOOSLOW if a min_length
 * that changes a capped fit, times the samples of a group, passes 2 * 10^9. */
fl_status fl_segment(const fl_context *ctx, const fl_series *series,
                     const fl_segment_options *options, double *x, fl_segmentation *result);

/* Accepts a zeroed result, which is what a failure leaves. */
void fl_segmentation_free(const fl_context *ctx, fl_segmentation *result);

#endif
