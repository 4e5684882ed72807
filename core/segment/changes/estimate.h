/* The lines and the drift, given the boundaries. */
#ifndef FL_CHANGES_ESTIMATE_H
#define FL_CHANGES_ESTIMATE_H

#include "core/segment/changes/problem.h"

/* A segment's line at its first reading, and how the level and the slope change there. */
typedef struct {
    double time, level, slope, std_error;
    double jump, jump_error, bend;
} fl_fitted_line;

static inline double fl_fitted_at(const fl_fitted_line *line, double time)
{
    return line->level + line->slope * (time - line->time);
}

/* Writes a line for each cut unless `lines` is NULL, and the lines plus the drift to `fitted`.
 * A level's error takes the drift as known, and a jump's does not. */
fl_status fl_estimate_lines(fl_change_problem *problem, fl_cuts *cuts, fl_fitted_line *lines,
                            double *fitted);

#endif
