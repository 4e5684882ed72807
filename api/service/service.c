/* The life of a request: decode, solve, encode. */
#include "api/service/service.h"

#include <cblas.h>
#include <stdlib.h>

#include "api/base/arena.h"
#include "api/base/cjson.h"
#include "api/call/problem.h"
#include "api/endpoints/registry.h"
#include "api/openapi/document.h"
#include "api/reply/fields.h"
#include "api/reply/format.h"
#include "api/reply/rows.h"
#include "api/request/bind.h"
#include "api/request/query.h"
#include "api/service/decode.h"
#include "core/base/clock.h"

struct api_service {
    fl_svd_cache *svd_cache;
    char *openapi;
};

api_service *api_service_new(const api_settings *settings)
{
    /* Requests already run side by side, and BLAS threads under them would fight for the cores. */
    openblas_set_num_threads(1);
    api_cjson_install();
    api_service *service = malloc(sizeof *service);
    if (!service)
        return NULL;
    service->svd_cache = fl_svd_cache_new(settings->svd_cache_bytes);
    service->openapi = settings->omits_openapi ? NULL : api_openapi_print(settings);
    if (service->svd_cache && (service->openapi || settings->omits_openapi))
        return service;
    api_service_free(service);
    return NULL;
}

void api_service_free(api_service *service)
{
    if (!service)
        return;
    fl_svd_cache_free(service->svd_cache);
    free(service->openapi);
    free(service);
}

const char *api_openapi(const api_service *service)
{
    return service->openapi;
}

fl_svd_cache_stats api_svd_cache_stats(api_service *service)
{
    return fl_svd_cache_read_stats(service->svd_cache);
}

static void declare_own(api_call *call)
{
    for (const api_param *const *param = call->endpoint->params; *param; param++)
        api_declare(call, *param);
    api_declare(call, &api_param_fields);
    api_declare(call, &api_param_format);
    if (api_describe_rows(call->endpoint, &call->rows))
        api_declare(call, &call->rows.param);
    if (api_has_rows(call->endpoint))
        api_declare(call, &api_param_id);
}

void api_declare_all(api_call *call)
{
    declare_own(call);
    api_declare_table_options(call);
}

bool api_check_query(const api_request *request, api_response *response)
{
    *response = (api_response){.memory = api_arena_new(NULL)};
    if (!response->memory)
        return true; /* api_handle checks it all again */
    api_call call = {.ctx = api_arena_context(response->memory),
                     .endpoint = api_endpoint_at(request->endpoint),
                     .others = api_endpoints,
                     .response = response};
    const api_format *format;
    api_declare_all(&call);
    if (api_decode_query(&call, request, true) == FL_OK && api_select_fields(&call) == FL_OK)
        api_choose_format(&call, request->accept, &format);
    api_response_release(response);
    return !call.refused;
}

static fl_status decode(api_call *call, const api_request *request, bool *keeps_body,
                        const api_format **format)
{
    declare_own(call);
    FL_TRY(api_decode(call, request, keeps_body));

    call->result_count = 1;
    for (const api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        if (arg->param->batch_ok && arg->array.rows > 0) {
            call->is_batch = true;
            call->result_count = arg->array.rows;
        }
    }
    FL_TRY(api_read_id(call));
    FL_TRY(api_select_fields(call));
    return api_choose_format(call, request->accept, format);
}

static fl_status solve(api_call *call)
{
    call->results =
        api_new_objects(call->ctx, call->endpoint->reply, &call->selection, call->result_count);
    return call->results ? call->endpoint->solve(call) : FL_ENOMEM;
}

static fl_status encode(api_call *call, const api_format *format)
{
    api_writer writer = {.call = call};
    format->write(&writer);
    FL_TRY(api_writer_finish(&writer));
    call->response->status = 200;
    call->response->content_type = format->media_type;
    return FL_OK;
}

/* The seconds since *mark, which moves to now. */
static double lap(double *mark)
{
    double start = *mark;
    *mark = fl_seconds();
    return *mark - start;
}

void api_handle(api_service *service, const fl_context *ctx, const api_request *request,
                api_response *response)
{
    double mark = fl_seconds();
    *response = (api_response){.memory = api_arena_new(ctx)};
    api_call call = {.ctx = response->memory ? api_arena_context(response->memory) : NULL,
                     .svd_cache = service->svd_cache,
                     .request_name = request->name,
                     .endpoint = api_endpoint_at(request->endpoint),
                     .others = api_endpoints,
                     .response = response};
    const api_format *format = NULL;
    bool keeps_body = false;
    fl_status status = call.ctx ? decode(&call, request, &keeps_body, &format) : FL_ENOMEM;
    if (!keeps_body)
        fl_free(ctx, request->body);
    response->parse_seconds = lap(&mark);

    if (status == FL_OK) {
        status = solve(&call);
        response->solve_seconds = lap(&mark);
    }
    if (status == FL_OK) {
        status = encode(&call, format);
        response->encode_seconds = lap(&mark);
    }
    if (keeps_body)
        fl_free(ctx, request->body);
    if (status == FL_OK)
        return;
    if (!call.refused)
        api_problem_from_status(response, status);
    api_response_release(response);
}

void api_response_release(api_response *response)
{
    api_arena_free(response->memory);
    response->memory = NULL;
}
