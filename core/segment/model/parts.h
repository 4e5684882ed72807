/* The parts of a model. A new one is a file here, an id in model.h and a row in parts.c. */
#ifndef FL_PARTS_H
#define FL_PARTS_H

#include "core/segment/model/candidate.h"

/* Estimates the part from the data and the rest of the candidate, whose model already lists it.
 * `fresh` says that the candidate holds no estimate of it yet. Sets the part's cost, to INFINITY if
 * the data show no sign of it. */
typedef fl_status fl_estimator(const fl_context *ctx, const fl_view *data, bool fresh,
                               fl_candidate *candidate);

fl_estimator fl_estimate_cycle, fl_estimate_spline, fl_estimate_uneven, fl_estimate_filter,
    fl_estimate_modes, fl_estimate_wave, fl_estimate_lag, fl_estimate_walk, fl_estimate_slope,
    fl_estimate_directed;

/* Gives the candidate the likeliest of FL_LANES starts for its free levels, and sets its
 * start_likelihood. */
fl_status fl_pick_start(const fl_context *ctx, const fl_view *data, const fl_free_levels *starts,
                        fl_candidate *candidate);

/* Drops the part if the model has it. Otherwise adds it, in place of any that it replaces. */
void fl_model_toggle(fl_model *model, fl_part_id part);

/* Estimates those of the candidate's parts that are in `which`, and says whether the data show all.
 */
fl_status fl_estimate_parts(const fl_context *ctx, const fl_view *data, unsigned which,
                            unsigned fresh, fl_candidate *candidate, bool *seen);

/* Whether a decoded candidate's jumps mostly go one way. */
bool fl_goes_one_way(const fl_series *series, const fl_candidate *candidate);

#endif
