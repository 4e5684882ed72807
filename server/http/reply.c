#include "server/http/reply.h"

#include <assert.h>
#include <string.h>

#include "server/http/dispatch.h"
#include "server/page/page.h"
#include "server/telemetry/digits.h"

enum { MOST_HEADERS = 16 };

typedef struct {
    struct {
        const char *name, *value;
    } items[MOST_HEADERS];
    size_t count;
    char timing[128];
} header_list;

static void add(header_list *headers, const char *name, const char *value)
{
    assert(headers->count < MOST_HEADERS);
    headers->items[headers->count].name = name;
    headers->items[headers->count++].value = value;
}

static void add_timing(header_list *headers, const api_response *response)
{
    char *out = put_milliseconds(stpcpy(headers->timing, "parse;dur="), response->parse_seconds);
    out = put_milliseconds(stpcpy(out, ", solve;dur="), response->solve_seconds);
    out = put_milliseconds(stpcpy(out, ", encode;dur="), response->encode_seconds);
    *out = '\0';
    add(headers, "Server-Timing", headers->timing);
}

static void add_cors(header_list *headers, const exchange *x)
{
    const access_rules *rules = &x->server->access;
    if (!rules->origins)
        return;
    add(headers, "Vary", "Origin");
    const char *origin = access_allowed_origin(rules, exchange_header(x, "Origin"));
    if (!origin)
        return;
    add(headers, "Access-Control-Allow-Origin", origin);
    if (x->response.status == MHD_HTTP_NO_CONTENT) {
        add(headers, "Access-Control-Allow-Methods", "GET, HEAD, POST");
        /* The wildcard does not cover Authorization. */
        add(headers, "Access-Control-Allow-Headers",
            "Authorization, Content-Type, X-Request-Id, *");
        add(headers, "Access-Control-Max-Age", "7200");
    } else {
        add(headers, "Access-Control-Expose-Headers", "Server-Timing, X-Request-Id, Retry-After");
        add(headers, "Timing-Allow-Origin", origin);
    }
}

static void list_headers(header_list *headers, exchange *x)
{
    const api_response *response = &x->response;
    headers->count = 0;
    if (response->content_type)
        add(headers, "Content-Type", response->content_type);
    add(headers, "X-Content-Type-Options", "nosniff");
    add(headers, "X-Request-Id", x->record.id);
    if (x->computed)
        add_timing(headers, response);
    if (x->record.route < ROUTE_API)
        add(headers, "Cache-Control", "no-cache");
    if (x->record.route == ROUTE_PAGE)
        add(headers, "Content-Security-Policy", PAGE_POLICY);
    if (response->status == MHD_HTTP_UNAUTHORIZED)
        add(headers, "WWW-Authenticate", "Bearer");
    if (response->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        add(headers, "Allow", dispatch_allowed_methods(x->record.route));
    if (response->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        add(headers, "Retry-After", "1");
    /* Saying so is safer than closing later, just as the client sends its next request. */
    x->last = x->cut_short || x->server->phase != SERVER_SERVING || x->server->connections.crowded;
    if (x->last)
        add(headers, "Connection", "close");
    add_cors(headers, x);
}

static_assert(sizeof(api_piece) == sizeof(struct MHD_IoVec) &&
                  offsetof(api_piece, size) == offsetof(struct MHD_IoVec, iov_len),
              "pieces are passed as they are");

enum MHD_Result reply_queue(exchange *x)
{
    const api_response *response = &x->response;
    struct MHD_Response *reply = MHD_create_response_from_iovec(
        (const struct MHD_IoVec *)response->pieces, (unsigned)response->piece_count, NULL, NULL);
    if (!reply)
        return MHD_NO;
    if (strcmp(x->record.method, MHD_HTTP_METHOD_HEAD) != 0)
        for (size_t i = 0; i < response->piece_count; i++)
            x->record.bytes_out += response->pieces[i].size;

    header_list headers;
    list_headers(&headers, x);
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; i < headers.count && result == MHD_YES; i++)
        result = MHD_add_response_header(reply, headers.items[i].name, headers.items[i].value);
    if (result == MHD_YES)
        result = MHD_queue_response(x->http, response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

void reply_interrupt(exchange *x)
{
    const api_piece *problem = &x->response.pieces[0];
    unsigned status = x->response.status;
    header_list headers;
    list_headers(&headers, x);

    char text[API_PROBLEM_BYTES + 2048];
    FILE *out = fmemopen(text, sizeof text, "w");
    if (!out)
        return;
    fprintf(out, "HTTP/1.1 %u %s\r\n", status, MHD_get_reason_phrase_for(status));
    for (size_t i = 0; i < headers.count; i++)
        fprintf(out, "%s: %s\r\n", headers.items[i].name, headers.items[i].value);
    fprintf(out, "Content-Length: %zu\r\n\r\n%.*s", problem->size, (int)problem->size,
            problem->bytes);
    fclose(out);
    size_t size = strnlen(text, sizeof text);
    x->sent = send(x->client->socket, text, size, MSG_NOSIGNAL) == (ssize_t)size;
    x->record.bytes_out = problem->size;
}
