/* The paths that the service knows, numbered so that logs and metrics never repeat a client's. */
#ifndef SERVER_ROUTES_H
#define SERVER_ROUTES_H

#include <stddef.h>

/* One of these, or ROUTE_API plus the number of an endpoint. */
typedef size_t route_id;
enum { ROUTE_UNKNOWN, ROUTE_PAGE, ROUTE_HEALTH, ROUTE_METRICS, ROUTE_OPENAPI, ROUTE_API };

size_t route_count(void);
route_id route_find(const char *path);

/* Its path. All of the page's files are "/", and unknown paths "other". */
const char *route_name(route_id route);

#endif
