/* /v1/segment with joint=true: the signals of a batch are channels that share their boundaries.
 *
 * Each channel gets a result of its own, as in a batch, so CSV and SEG need know nothing of it.
 * JSON makes one fit of them: see api_endpoint.per_channel. */
#ifndef API_JOINT_H
#define API_JOINT_H

#include "api/signal/signal.h"
#include "core/segment/segment.h"

extern const api_param api_param_joint;
extern const api_member api_member_channel_names, api_member_merged_groups,
    api_member_merged_positions, api_member_state_values;

#define API_JOINT_MEMBERS                                                                          \
    &api_member_channel_names, &api_member_merged_groups, &api_member_merged_positions,            \
        &api_member_state_values

/* Fits the channels with the options that the request gives, and fills every result. The options'
 * own values are left for the caller to put in the first. */
fl_status api_solve_joint(api_call *call, fl_segment_options options);

#endif
