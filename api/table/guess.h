#ifndef API_GUESS_H
#define API_GUESS_H

#include "api/call/call.h"
#include "api/table/table.h"

/* Refuses a column of samples that the query did not name, if it may be only the time or the row
 * number beside the real samples. */
fl_status api_check_guess(api_call *call, const api_table *table, const api_arg *samples);

#endif
