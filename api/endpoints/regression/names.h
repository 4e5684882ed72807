/* What the names of a table's columns say about the columns of X. */
#ifndef API_REGRESSION_NAMES_H
#define API_REGRESSION_NAMES_H

#include "api/call/call.h"

/* If the names differ only in one number, as nm900 and nm902 do, sets *positions to those numbers,
 * and otherwise to NULL. */
fl_status api_positions_in_names(const api_call *call, const api_arg *x, const double **positions);

/* For names such as chr1:12500 or chr1_12500. The group is what precedes the first colon or, if
 * there is none, the last underscore. *positions gets the numbers that follow, or NULL unless all
 * have one. */
fl_status api_groups_in_names(api_call *call, const api_arg *x, api_arg *groups,
                              const double **positions);

#endif
