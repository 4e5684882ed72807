/* The parameters and limits of the plain objective, which /v1/segment and its path share. */
#ifndef API_PLAIN_H
#define API_PLAIN_H

#include "api/signal/signal.h"
#include "core/segment/segment.h"

extern const api_param api_param_min_length, api_param_loss, api_param_outlier_threshold;
extern const api_member api_member_penalty, api_member_min_length, api_member_loss;

#define API_LOSS_PARAMS                                                                            \
    &api_param_min_length, &api_param_loss, &api_param_outlier_threshold, &api_param_sigma

/* For messages. */
#define API_PLAIN_PARAM_NAMES "penalty, n_segments, sigma, outlier_threshold and loss=squared"

/* Makes the options the defaults with those four parameters, and refuses a contradiction. */
fl_status api_read_loss(api_call *call, fl_segment_options *options);

/* Refuses a min_length that no group has room for. */
fl_status api_check_min_length(api_call *call, const fl_series *series);

/* That, and n_segments that a group has no room for or that would take too long. */
fl_status api_check_room(api_call *call, const fl_series *series,
                         const fl_segment_options *options);

/* The refusal for the exact solver's FL_ETOOSLOW. */
fl_status api_refuse_slow_min_length(api_call *call);

/* Puts `min_length` and `loss`. */
void api_put_loss(const fl_segment_options *options, api_object *result);

#endif
