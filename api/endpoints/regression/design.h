/* What the endpoints that take a design matrix share: its parameters, and the way from them to the
 * core's data. */
#ifndef API_DESIGN_H
#define API_DESIGN_H

#include "api/endpoints/regression/response.h"
#include "api/signal/signal.h"
#include "core/regression/regression.h"
#include "core/regression/wild.h"

extern const api_param api_param_design, api_param_row_weights, api_param_column_groups,
    api_param_column_positions, api_param_standardize, api_param_intercept, api_param_new_rows;

#define API_DESIGN_PARAMS                                                                          \
    &api_param_design, API_RESPONSE_PARAMS, &api_param_row_weights, &api_param_column_groups,      \
        &api_param_column_positions, &api_param_standardize, &api_param_intercept,                 \
        &api_param_new_rows

/* It points into itself, so it is never copied. */
typedef struct {
    fl_regression data; /* with the columns sorted by group and position, as in new_rows */
    fl_new_rows new_rows;
    size_t rows_used;
    const api_labels *classes; /* the labels of 0 and of 1, or NULL */
    fl_layout layout;          /* of the columns */
    api_signal columns;        /* a sample for each, to describe coefficients as a signal's fit */
} api_design;

/* Checks the parameters against each other and against the limits. */
fl_status api_read_design(api_call *call, api_design *design);

/* A 422 that names the value and its row, and its `harm`, such as "would decide the fit". */
fl_status api_refuse_wild_value(api_call *call, const api_design *design, fl_wild_value wild,
                                const char *harm);

#endif
