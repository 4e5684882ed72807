/* Turns positions that are kept as written into numbers that sort as they do. */
#ifndef API_TIMES_H
#define API_TIMES_H

#include "api/call/call.h"

extern const api_param api_param_dates;

/* Fills the values of each argument that has `written` spans: seconds for timestamps and their own
 * unit for epochs, from the first of them. Refuses what is neither, and dates that could be read in
 * two ways with different results. A column that the query did not ask for is dropped instead, if
 * it has a cell that is no timestamp, the others are in order, and only their order is used. */
fl_status api_read_times(api_call *call);

#endif
