#include "server/http/reply.h"

#include <assert.h>
#include <string.h>

#include "server/http/dispatch.h"
#include "server/message.h"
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
            "Authorization, Content-Encoding, Content-Type, X-Request-Id, *");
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
    if (x->packed && response->status == MHD_HTTP_OK) {
        add(headers, "Content-Encoding", "gzip");
        add(headers, "Vary", "Accept-Encoding");
    }
    if (x->coding == CODING_UNKNOWN)
        add(headers, "Accept-Encoding", "gzip");
}

static_assert(sizeof(api_piece) == sizeof(struct MHD_IoVec) &&
                  offsetof(api_piece, size) == offsetof(struct MHD_IoVec, iov_len),
              "pieces are passed as they are");

static bool wants_body(const exchange *x)
{
    return strcmp(x->record.method, MHD_HTTP_METHOD_HEAD) != 0;
}

static enum MHD_Result queue(exchange *x)
{
    const api_response *response = &x->response;
    struct MHD_Response *reply = MHD_create_response_from_iovec(
        (const struct MHD_IoVec *)response->pieces, (unsigned)response->piece_count, NULL, NULL);
    if (!reply)
        return MHD_NO;
    if (wants_body(x))
        x->record.bytes_out = response_size(response);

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

/* Straight to the socket, and with no allocation. */
static bool send_problem(int socket, const header_list *headers, const api_response *response,
                         bool with_body)
{
    enum { LONGEST_VALUE = 512 };
    const api_piece *problem = &response->pieces[0];
    char text[MOST_HEADERS * (LONGEST_VALUE + 64) + API_PROBLEM_BYTES];
    char *out = text + sprintf(text, "HTTP/1.1 %u %s\r\n", response->status,
                               MHD_get_reason_phrase_for(response->status));
    for (size_t i = 0; i < headers->count; i++)
        out += sprintf(out, "%s: %.*s\r\n", headers->items[i].name, LONGEST_VALUE,
                       headers->items[i].value);
    out += sprintf(out, "Content-Length: %zu\r\n\r\n%.*s", problem->size,
                   with_body ? (int)problem->size : 0, problem->bytes);
    return send(socket, text, (size_t)(out - text), MSG_NOSIGNAL) == out - text;
}

void reply_interrupt(exchange *x)
{
    header_list headers;
    x->cut_short = true;
    list_headers(&headers, x);
    x->sent = send_problem(x->client->socket, &headers, &x->response, wants_body(x));
    x->record.bytes_out = wants_body(x) ? x->response.pieces[0].size : 0;
}

enum MHD_Result reply_queue(exchange *x)
{
    if (queue(x) == MHD_YES)
        return MHD_YES;
    dispatch_refuse_without_memory(&x->response);
    reply_interrupt(x);
    return MHD_NO;
}

void reply_without_exchange(int socket)
{
    api_response response = {0};
    dispatch_refuse_without_memory(&response);
    header_list headers = {0};
    add(&headers, "Content-Type", response.content_type);
    add(&headers, "Retry-After", "1");
    add(&headers, "Connection", "close");
    if (send_problem(socket, &headers, &response, true))
        connection_linger(socket);
}
