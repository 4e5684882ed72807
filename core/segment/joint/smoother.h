/* Jumps and drift in noise that is not white, by the Kalman smoothers of search/kernel.h. Each
 * function takes a run within one group. */
#ifndef FL_JOINT_SMOOTHER_H
#define FL_JOINT_SMOOTHER_H

#include "core/segment/joint/panel.h"
#include "core/segment/search/kernel.h"

/* Scratch, with an item for each sample. */
typedef struct {
    const fl_panel *panel;
    double *y, *w, *size, *precision;
    bool *missing, *no_jumps;
    fl_gain *gains;
} fl_smoother;

fl_status fl_smoother_init(fl_scratch *scratch, const fl_panel *panel, fl_smoother *smoother);

/* A jump's size, and its inverse variance; 0 if no sample lies on one side. */
typedef struct {
    double size, precision;
} fl_estimate;

/* jumps[i] is the generalised least squares estimate of a jump just before sample i, from
 * start + 1 to end - 1. */
void fl_smooth_jumps(const fl_smoother *smoother, const fl_channel *channel, size_t start,
                     size_t end, fl_estimate *jumps);

/* Replaces values[i], which is the level there but for a constant, with the drift and that
 * constant. Unless `last` is NULL, the level may also jump after each sample that it marks, and the
 * constant means nothing. */
void fl_smooth_drift(const fl_smoother *smoother, const fl_channel *channel, size_t start,
                     size_t end, const bool *last, double *values);

#endif
