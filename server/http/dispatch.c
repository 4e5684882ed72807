#include "server/http/dispatch.h"

#include <stdlib.h>
#include <string.h>

#include "server/http/work.h"
#include "server/page/page.h"

const char *dispatch_allowed_methods(route_id route)
{
    return route >= ROUTE_API ? "POST" : "GET, HEAD";
}

static void answer(exchange *x, const char *content_type, const char *bytes, size_t size)
{
    x->content = (api_piece){bytes, size};
    x->response.status = MHD_HTTP_OK;
    x->response.content_type = content_type;
    x->response.pieces = &x->content;
    x->response.piece_count = 1;
}

static void answer_json(exchange *x, const char *text)
{
    answer(x, "application/json", text, strlen(text));
}

static void refuse_while_draining(exchange *x)
{
    api_response_problem(&x->response, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                         "The service is shutting down. Try again shortly.");
}

void dispatch_refuse_without_memory(api_response *response)
{
    api_response_problem(response, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                         "The machine is out of memory. Try again shortly.");
}

/* Outside the budget, as metrics matter most when it is spent. */
static void answer_metrics(exchange *x)
{
    size_t size = 0;
    FILE *out = open_memstream(&x->own_text, &size);
    if (out)
        server_print_metrics(out, x->server);
    if (out && fclose(out) == 0 && x->own_text)
        answer(x, "text/plain; version=0.0.4; charset=utf-8", x->own_text, size);
    else
        dispatch_refuse_without_memory(&x->response);
}

static void answer_get(exchange *x)
{
    route_id route = x->record.route;
    if (route == ROUTE_PAGE) {
        const page_asset *asset = page_find(x->address.path);
        answer(x, asset->content_type, asset->bytes, asset->size);
    } else if (route == ROUTE_OPENAPI) {
        answer_json(x, api_openapi(x->server->api));
    } else if (route == ROUTE_METRICS) {
        answer_metrics(x);
    } else if (x->server->phase == SERVER_SERVING) {
        answer_json(x, "{\"status\":\"ok\",\"version\":\"" FL_VERSION "\"}\n");
    } else {
        refuse_while_draining(x);
    }
}

static void accept_post(exchange *x)
{
    const char *transfer = exchange_header(x, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    x->coding = coding_named(exchange_header(x, MHD_HTTP_HEADER_CONTENT_ENCODING));
    if (x->coding == CODING_UNKNOWN || (transfer && strcasecmp(transfer, "chunked") != 0)) {
        api_response_problem(
            &x->response, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, NULL,
            "Send the body uncompressed or with Content-Encoding: gzip, and with no "
            "Transfer-Encoding but chunked.");
        return;
    }
    /* Counted before the phase is read, so that a drain cannot miss it. */
    x->server->accepted++;
    x->accepted = x->server->phase != SERVER_DRAINING;
    if (x->accepted) {
        work_admit(x);
    } else {
        x->server->accepted--;
        refuse_while_draining(x);
    }
}

static bool method_is(const exchange *x, const char *method)
{
    return strcmp(x->record.method, method) == 0;
}

static bool is_allowed_preflight(const exchange *x)
{
    return method_is(x, MHD_HTTP_METHOD_OPTIONS) &&
           access_allowed_origin(&x->server->access, exchange_header(x, MHD_HTTP_HEADER_ORIGIN));
}

static bool lacks_token(const exchange *x)
{
    return strncmp(x->address.path, "/v1/", 4) == 0 && !method_is(x, MHD_HTTP_METHOD_OPTIONS) &&
           !access_admits(&x->server->access, exchange_header(x, MHD_HTTP_HEADER_AUTHORIZATION));
}

static bool is_from_foreign_page(const exchange *x)
{
    const char *origin = exchange_header(x, MHD_HTTP_HEADER_ORIGIN);
    return origin && !access_allowed_origin(&x->server->access, origin) &&
           !access_is_own_origin(origin, exchange_header(x, "Sec-Fetch-Site"), &x->address);
}

static void refuse_host(exchange *x)
{
    enum { MOST_SHOWN = 256 };
    size_t size = x->address.host_size;
    api_response_problem(&x->response, MHD_HTTP_FORBIDDEN, NULL,
                         "This service does not answer to the host \"%.*s\". Call it as localhost, "
                         "or add the name to --allowed-hosts.",
                         size < MOST_SHOWN ? (int)size : MOST_SHOWN, x->address.host);
}

static void refuse_method(exchange *x)
{
    route_id route = x->record.route;
    api_response_problem(&x->response, MHD_HTTP_METHOD_NOT_ALLOWED, NULL, "%s takes only %s.%s",
                         x->address.path, dispatch_allowed_methods(route),
                         route >= ROUTE_API ? " Send the data as the body: /openapi.json has an "
                                              "example."
                                            : "");
}

void dispatch(exchange *x)
{
    route_id route = x->record.route;
    if (!access_admits_host(&x->server->access, &x->address))
        refuse_host(x);
    else if (is_from_foreign_page(x))
        api_response_problem(&x->response, MHD_HTTP_FORBIDDEN, NULL,
                             "Pages from \"%.256s\" may not call this service. To let them, name "
                             "the origin in --cors.",
                             exchange_header(x, MHD_HTTP_HEADER_ORIGIN));
    /* Even for an unknown path, so that the page that asks can go on to read its 404. */
    else if (is_allowed_preflight(x))
        x->response.status = MHD_HTTP_NO_CONTENT;
    else if (lacks_token(x))
        api_response_problem(
            &x->response, MHD_HTTP_UNAUTHORIZED, NULL,
            "Send this service's token in the header Authorization: Bearer TOKEN.");
    else if (route == ROUTE_UNKNOWN)
        api_response_not_found(&x->response, x->address.path);
    else if (route >= ROUTE_API && method_is(x, MHD_HTTP_METHOD_POST))
        accept_post(x);
    else if (route < ROUTE_API &&
             (method_is(x, MHD_HTTP_METHOD_GET) || method_is(x, MHD_HTTP_METHOD_HEAD)))
        answer_get(x);
    else
        refuse_method(x);
}
