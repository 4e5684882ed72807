/* What the neighbours of each sample show, before there are any segments. */
#ifndef FL_CHANGES_LOCAL_H
#define FL_CHANGES_LOCAL_H

#include "core/segment/changes/problem.h"

/* The samples that share an estimate of the noise. */
enum { FL_LOCAL_BLOCK = 24 };

static inline size_t fl_local_blocks(size_t n)
{
    return n / FL_LOCAL_BLOCK + 1;
}

typedef struct {
    double slope, variance;
} fl_local;

/* Where over an eighth of the samples lie far from the rest, they are no outliers but the noise
 * itself, in bands. If much of the signal is so, returns the variance of normal noise as wide;
 * otherwise 0. */
double fl_banded_variance(const fl_view *view);

fl_status fl_measure_blocks(const fl_change_problem *problem, fl_local *blocks);

/* A Hampel filter: sets to 0 the weights of the samples that are far from the median of those
 * around them. The noise is that of the nearest blocks, or unless `cuts` is NULL, of a segment's
 * typical block. `w` is the view's own weights. *share is that of the outliers, as expected and
 * then as found. */
fl_status fl_drop_outliers(const fl_change_problem *problem, const fl_local *blocks,
                           const fl_cuts *cuts, double *w, double *share);

/* Proposes more boundaries than there are. Runs of a few samples merge from the bottom up, while
 * they differ little in white noise. The caller frees cuts->at. */
fl_status fl_propose_changes(const fl_change_problem *problem, const fl_local *blocks,
                             fl_cuts *cuts);

#endif
