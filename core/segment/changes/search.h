/* The search for boundaries, under one model. Each sweep filters backwards, and then on its way
 * forwards moves, drops, merges or adds boundaries, each given all the others. A window is scanned
 * again only if it has changed. The functions that take cuts may reallocate them. */
#ifndef FL_CHANGES_SEARCH_H
#define FL_CHANGES_SEARCH_H

#include "core/segment/changes/problem.h"

/* The log of the prior odds of a change at any one place, given the others. */
double fl_change_prior(const fl_change_problem *problem, const fl_cuts *cuts);

/* The evidence that a boundary needs. */
double fl_needed_evidence(const fl_change_problem *problem, const fl_cuts *cuts);

/* Whether over a tenth of the boundaries lack `times` the evidence that makes one clear. */
bool fl_are_doubtful(const fl_change_problem *problem, const fl_cuts *cuts, double times);

/* Whether the boundaries are many, and mostly beside a short segment, as when they trace a curve.
 */
bool fl_are_crowded(const fl_cuts *cuts);

/* Improves cuts that are likely to be too many, and estimates the variances. Unless `anew`, the
 * model is that of the last search, and only windows that change are scanned. */
fl_status fl_search_changes(fl_change_problem *problem, fl_cuts *cuts, bool anew);

/* Drops the doubtful boundaries of cuts that were searched, and moves the rest to suit. */
fl_status fl_keep_clear_changes(const fl_change_problem *problem, fl_cuts *cuts);

/* The log-likelihood of cuts that were searched, summed over their places and sizes, less the odds
 * that it takes to report any. */
fl_status fl_cuts_evidence(const fl_change_problem *problem, const fl_cuts *cuts, double *evidence);

/* Puts each boundary in the middle of its posterior, and finds its interval. That takes the
 * neighbours of a bend as known, unless `intervals` are wanted. */
fl_status fl_place_changes(fl_change_problem *problem, fl_cuts *cuts, bool intervals);

/* Adds the faint boundaries for which there is any evidence, and moves no other. */
fl_status fl_add_faint_changes(fl_change_problem *problem, fl_cuts *cuts);

#endif
