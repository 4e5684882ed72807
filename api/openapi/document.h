#ifndef API_DOCUMENT_H
#define API_DOCUMENT_H

#include "api/api.h"

/* The OpenAPI 3.1 document of every endpoint, from malloc, or NULL. */
char *api_openapi_print(const api_settings *settings);

#endif
