#include "server/http/work.h"

#include <stdio.h>
#include <string.h>

#include "core/base/clock.h"
#include "server/gzip/pack.h"
#include "server/gzip/unpack.h"
#include "server/message.h"

/* A smaller reply crosses a network in about one round trip, however it is sent. */
enum { LEAST_PACKED_REPLY = 16 << 10 };

/* The memory goes back at once, as the upload may go on for long. */
static void discard_body(exchange *x)
{
    fl_free(&x->job.context, x->body);
    x->body = NULL;
}

static void refuse_as_busy(exchange *x, const char *shortage, const char *option)
{
    api_response_problem(&x->response, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                         "The service is busy: other requests hold its %s (%s). Try again shortly.",
                         shortage, option);
}

static void refuse_for_memory(exchange *x, memory_verdict verdict)
{
    discard_body(x);
    if (verdict != MEMORY_TOO_LARGE) {
        refuse_as_busy(x, "memory", "--max-memory");
        return;
    }
    api_response_problem(
        &x->response, MHD_HTTP_CONTENT_TOO_LARGE, NULL,
        "This request needs more than the %s of memory that one may have under "
        "--max-memory %s. Send less data, ask for fewer fields, or raise the limit.",
        size_as_text(x->server->resources.memory.shared_limit).text,
        size_as_text(x->server->options.max_memory).text);
}

static void refuse_stopped_job(exchange *x)
{
    if (x->job.state == JOB_TIMED_OUT)
        api_response_problem(&x->response, MHD_HTTP_UNPROCESSABLE_CONTENT, NULL,
                             "The computation was stopped at the limit of %g seconds (--timeout). "
                             "Send a smaller problem, or raise the limit.",
                             x->server->options.timeout);
    else if (x->job.state == JOB_ABANDONED)
        api_response_problem(&x->response, MHD_HTTP_BAD_REQUEST, NULL,
                             "The computation was stopped because the client closed its side of "
                             "the connection. Keep it open until the reply.");
    else if (x->job.state == JOB_DISPLACED)
        refuse_for_memory(x, MEMORY_BUSY);
    else
        refuse_as_busy(x, "threads and queue", "--threads");
}

static void refuse_large_body(exchange *x, const char *subject)
{
    size_t limit = x->server->options.max_body;
    discard_body(x);
    api_response_problem(&x->response, MHD_HTTP_CONTENT_TOO_LARGE, NULL,
                         "%s is larger than the limit of %s, or %zu bytes (--max-body). Send "
                         "less at a time, or raise the limit.",
                         subject, size_as_text(limit).text, limit);
}

static bool within_max_body(exchange *x, size_t size)
{
    if (size <= x->server->options.max_body)
        return true;
    refuse_large_body(x, "The body");
    return false;
}

static bool worth_receiving(exchange *x, size_t size)
{
    job_resources *resources = &x->server->resources;
    memory_verdict verdict = budget_admits_body(&resources->memory, &x->job.account, size);
    if (verdict != MEMORY_GRANTED)
        refuse_for_memory(x, verdict);
    return verdict == MEMORY_GRANTED;
}

void work_admit(exchange *x)
{
    if (!within_max_body(x, x->declared_size) || !worth_receiving(x, x->declared_size))
        return;
    if (x->declared_size > LARGE_BODY && slots_queue_is_full(&x->server->resources.slots))
        refuse_as_busy(x, "threads and queue", "--threads");
}

static bool resize_body(exchange *x, size_t capacity)
{
    char *body = fl_resize(&x->job.context, x->body, capacity + API_BODY_PADDING, 1);
    if (!body) {
        refuse_for_memory(x, x->job.account.refusal);
        return false;
    }
    x->body = body;
    x->body_capacity = capacity;
    return true;
}

/* Room grows with what has arrived, so that a length that is only declared holds no memory. */
static bool grow_body(exchange *x, size_t needed)
{
    if (x->chunked)
        return worth_receiving(x, needed) && resize_body(x, needed + needed / 4);
    size_t capacity = 3 * needed < x->declared_size ? 3 * needed : x->declared_size;
    return worth_receiving(x, x->declared_size) && resize_body(x, capacity);
}

void work_receive(exchange *x, const char *bytes, size_t size)
{
    size_t needed = x->record.bytes_in + size;
    if (!within_max_body(x, needed) || (needed > x->body_capacity && !grow_body(x, needed)))
        return;
    memcpy(x->body + x->record.bytes_in, bytes, size);
    x->record.bytes_in = needed;
}

typedef struct {
    api_query_pair pairs[MOST_QUERY_PAIRS];
    size_t count;
} query_list;

static enum MHD_Result add_pair(void *argument, enum MHD_ValueKind kind, const char *name,
                                size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    query_list *query = argument;
    query->pairs[query->count++] = (api_query_pair){name, name_size, value, value_size};
    return query->count < MOST_QUERY_PAIRS ? MHD_YES : MHD_NO;
}

/* Takes over the exchange's body. False if it could not, with a response if it is at fault. */
static bool take_body(exchange *x, api_request *request)
{
    request->body = x->body;
    request->body_size = x->record.bytes_in;
    gzip_verdict verdict = gzip_unpack(&x->job.context, request, x->coding == CODING_GZIP,
                                       x->server->options.max_body, &x->response);
    x->body = verdict == GZIP_OK ? NULL : request->body;
    if (verdict == GZIP_OK)
        memset(request->body + request->body_size, 0, API_BODY_PADDING);
    if (verdict == GZIP_TOO_LARGE)
        refuse_large_body(x, "Once unpacked, the body");
    return verdict == GZIP_OK;
}

/* With no memory or time left for it, the reply goes as it is. */
static void pack_reply(exchange *x)
{
    if (x->response.status != MHD_HTTP_OK || response_size(&x->response) < LEAST_PACKED_REPLY ||
        !coding_prefers_gzip(exchange_header(x, MHD_HTTP_HEADER_ACCEPT_ENCODING)))
        return;
    double start = fl_seconds();
    x->packed = gzip_pack(&x->job.context, &x->response);
    x->response.encode_seconds += fl_seconds() - start;
}

static void compute(exchange *x)
{
    query_list query;
    query.count = 0;
    MHD_get_connection_values_n(x->http, MHD_GET_ARGUMENT_KIND, add_pair, &query);
    api_request request = {
        .endpoint = x->record.route - ROUTE_API,
        .content_type = exchange_header(x, MHD_HTTP_HEADER_CONTENT_TYPE),
        .accept = exchange_header(x, MHD_HTTP_HEADER_ACCEPT),
        .query = query.pairs,
        .query_count = query.count,
    };
    double start = fl_seconds();
    if (!take_body(x, &request))
        return;
    double unpacking = fl_seconds() - start;
    /* The type of a .gz file says nothing of what it holds. */
    char type[CONTENT_TYPE_ROOM];
    if (media_type_is(request.content_type, "application/gzip") ||
        media_type_is(request.content_type, "application/x-gzip")) {
        snprintf(type, sizeof type, "%s%s", media_type_guess(request.body),
                 strchrnul(request.content_type, ';'));
        request.content_type = type;
    }
    x->computed = true;
    api_handle(x->server->api, &x->job.context, &request, &x->response);
    x->response.parse_seconds += unpacking;
    pack_reply(x);
}

void work_run(exchange *x)
{
    if (!resize_body(x, x->record.bytes_in))
        return;

    connection_enter(x->client, CONNECTION_COMPUTING);
    if (job_begin(&x->job))
        compute(x);
    job_end(&x->job);
    discard_body(x);
    connection_enter(x->client, CONNECTION_TRANSFERRING);

    if (x->response.status && x->response.cause == FL_OK)
        return;
    if (x->job.state == JOB_RUNNING)
        refuse_for_memory(x, x->job.account.refusal);
    else
        refuse_stopped_job(x);
}
