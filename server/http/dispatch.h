#ifndef SERVER_DISPATCH_H
#define SERVER_DISPATCH_H

#include "server/http/exchange.h"

/* Decides what the headers can: either fills in the response, or accepts the request for api/. */
void dispatch(exchange *x);

/* The methods of a route, as the Allow header lists them. */
const char *dispatch_allowed_methods(route_id route);

#endif
