/* Every endpoint under /v1/. */
#ifndef API_REGISTRY_H
#define API_REGISTRY_H

#include "api/call/call.h"

extern const api_endpoint api_flsa, api_flsa_path, api_graph, api_preconditioned,
    api_preconditioned_path, api_puffer, api_segment, api_segment_path, api_regression,
    api_regression_path, api_trend, api_diagnose, api_simulate, api_table_endpoint;

const api_endpoint *api_endpoint_at(size_t index);

/* Ends with NULL. */
extern const api_endpoint *const api_endpoints[];

#endif
