#include "api/base/cjson.h"

static _Thread_local const fl_context *current;
static _Thread_local bool refused;

static void *allocate(size_t bytes)
{
    void *block = fl_alloc(current, bytes, 1);
    refused |= !block;
    return block;
}

static void release(void *block)
{
    fl_free(current, block);
}

void api_cjson_install(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate, .free_fn = release});
}

void api_cjson_enter(const fl_context *ctx)
{
    current = ctx;
    refused = false;
}

fl_status api_cjson_leave(void)
{
    current = NULL;
    return refused ? FL_ENOMEM : FL_OK;
}
