/* Reads the items of a lifted array as the type of its parameter. */
#ifndef API_ITEMS_H
#define API_ITEMS_H

#include "api/request/lift.h"

fl_status api_bind_array(api_call *call, const api_lifted *lifted, const api_lifted_array *array,
                         api_arg *arg);

/* Whether JSON text holds a NUL, bare or escaped, at which cJSON would cut a string short. */
bool api_holds_nul(api_text json);

#endif
