/* Keeping the steps of the default fit. It finds steps that are too faint, short or blurred for the
 * search here, as it sums over all placings of them and knows states and filters. Allowing another
 * kind of change must not lose those. So they are subtracted, the changes are sought in what is
 * left, and then they are put back as boundaries where only the level changes. */
#ifndef FL_CHANGES_STEPS_H
#define FL_CHANGES_STEPS_H

#include "core/segment/changes/fit.h"

typedef struct {
    size_t count;
    fl_cut *at;   /* their evidence is the log of their posterior odds */
    double *sum;  /* of the steps up to each reading */
    fl_view rest; /* the readings less that sum, with no weight on the slow edges of steps */
    bool flat;    /* whether the default fit has no baseline */
} fl_known_steps;

/* False if the fit leaves the default one nothing to find: its noise is white, its outliers are
 * lone, and its changes are clear and apart. */
bool fl_may_hide_steps(const fl_change_fit *fit);

/* Lists the jumps of the default fit, `levels` with the estimate x, but for those that the fit's
 * slopes explain better. Lists none unless those that the fit lacks gain enough. They last as long
 * as its scratch. */
fl_status fl_list_steps(fl_change_fit *fit, const fl_segmentation *levels, const double *x,
                        fl_known_steps *steps);

/* Adds the steps to a placed fit of the readings less their sum. A boundary of the fit that may be
 * at a step moves there. */
fl_status fl_restore_steps(const fl_known_steps *steps, fl_change_fit *fit);

#endif
