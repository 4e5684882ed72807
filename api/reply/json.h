#ifndef API_JSON_H
#define API_JSON_H

#include "api/reply/writer.h"

/* Writes the call's result, or its batch of results. */
void api_write_json(api_writer *writer);

#endif
