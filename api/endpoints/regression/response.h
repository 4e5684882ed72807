/* The response of a regression: its family, and the coding of two classes as 0 and 1. */
#ifndef API_REGRESSION_RESPONSE_H
#define API_REGRESSION_RESPONSE_H

#include "api/call/call.h"
#include "core/regression/data.h"

extern const api_param api_param_response, api_param_family, api_param_positive;
extern const api_member api_member_family, api_member_classes, api_member_observed;

#define API_RESPONSE_PARAMS &api_param_response, &api_param_family, &api_param_positive
#define API_RESPONSE_MEMBERS &api_member_family, &api_member_classes, &api_member_observed

/* Sets the family and y of data that has all else, and puts the members. *classes gets the labels
 * of 0 and of 1, or NULL if y is not two classes. */
fl_status api_read_response(api_call *call, fl_regression *data, const api_labels **classes);

/* Refuses folds of which one leaves the others with no finite intercept, as by taking a whole
 * class. */
fl_status api_check_training_sets(api_call *call, const fl_regression *data, const size_t *fold_of,
                                  const char *field);

#endif
