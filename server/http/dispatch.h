#ifndef SERVER_DISPATCH_H
#define SERVER_DISPATCH_H

#include "server/http/exchange.h"

/* Decides what the headers can: either fills in the response, or accepts the request for api/. */
void dispatch(exchange *x);

/* The methods of a route, as the Allow header lists them. */
const char *dispatch_allowed_methods(route_id route);

/* The 503 for a failed allocation outside the budget. */
void dispatch_refuse_without_memory(api_response *response);

#endif
