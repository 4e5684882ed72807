/* From a channel's samples to its place in the panel: cheaply, or by way of its own model. */
#ifndef FL_JOINT_CHANNEL_H
#define FL_JOINT_CHANNEL_H

#include "core/segment/joint/panel.h"

/* Of the variance that a channel was first seen to have. With no white noise at all, a sample's
 * weight would count for nothing. */
#define FL_LEAST_WHITE 0.05

/* Takes the channel for steps in white noise of at least `least_sigma`, and sets needs_model if it
 * does not look so. Unless the model is plain, outliers are left out. */
fl_status fl_channel_screen(const fl_panel *panel, const fl_observed *observed, double least_sigma,
                            fl_channel *channel);

/* Chooses the model that a screened channel would get by itself, and fills it anew with what that
 * model's search sees. */
fl_status fl_channel_model(const fl_panel *panel, const fl_observed *observed, fl_channel *channel);

/* Gives a rotated channel the boundaries that it would get by itself, but no model. */
fl_status fl_channel_find_jumps(const fl_panel *panel, const fl_observed *observed,
                                fl_channel *channel);

#endif
