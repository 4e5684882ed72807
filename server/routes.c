#include "server/routes.h"

#include <string.h>

#include "api/api.h"
#include "server/page/page.h"

static const char *const names[ROUTE_API] = {
    [ROUTE_UNKNOWN] = "other",         [ROUTE_PAGE] = "/",
    [ROUTE_HEALTH] = "/healthz",       [ROUTE_METRICS] = "/metrics",
    [ROUTE_OPENAPI] = "/openapi.json",
};

size_t route_count(void)
{
    return ROUTE_API + api_endpoint_count();
}

route_id route_find(const char *path)
{
    size_t endpoint = api_endpoint_find(path);
    if (endpoint < api_endpoint_count())
        return ROUTE_API + endpoint;
    for (route_id route = ROUTE_HEALTH; route < ROUTE_API; route++)
        if (strcmp(path, names[route]) == 0)
            return route;
    return page_find(path) ? ROUTE_PAGE : ROUTE_UNKNOWN;
}

const char *route_name(route_id route)
{
    return route < ROUTE_API ? names[route] : api_endpoint_path(route - ROUTE_API);
}
