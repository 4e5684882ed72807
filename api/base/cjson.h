/* cJSON, allocating from a context. Its hooks are global, so the context is set per thread. */
#ifndef API_CJSON_H
#define API_CJSON_H

#include <cJSON.h>

#include "core/base/context.h"

/* Call once, before other threads start. */
void api_cjson_install(void);

/* Until api_cjson_leave, this thread's cJSON allocates from ctx. Outside, it uses malloc. */
void api_cjson_enter(const fl_context *ctx);
/* FL_ENOMEM if an allocation failed in between: cJSON cannot tell that from bad syntax. */
fl_status api_cjson_leave(void);

#endif
