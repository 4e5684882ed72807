#include "server/http/exchange.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "server/telemetry/digits.h"

const char *exchange_header(const exchange *x, const char *name)
{
    return MHD_lookup_connection_value(x->http, MHD_HEADER_KIND, name);
}

static const char *known_method(const char *method)
{
    static const char *const known[] = {"POST", "GET", "HEAD", "OPTIONS", "PUT", "PATCH", "DELETE"};
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++)
        if (strcmp(method, known[i]) == 0)
            return known[i];
    return "other";
}

/* It goes into a header and the log as it is. */
static bool is_harmless_id(const char *id)
{
    size_t length = 0;
    while (isalnum((unsigned char)id[length]) || (id[length] && strchr("-_.:", id[length])))
        length++;
    return length > 0 && length < REQUEST_ID_BYTES && !id[length];
}

static void choose_id(exchange *x)
{
    const char *given = exchange_header(x, "X-Request-Id");
    if (given && is_harmless_id(given))
        memcpy(x->record.id, given, strlen(given) + 1);
    else
        *put_digits(x->record.id, x->server->next_request_id++, 16, 16) = '\0';
}

exchange *exchange_open(http_server *server, struct MHD_Connection *http, connection *client,
                        const char *method, const char *target)
{
    exchange *x = malloc(sizeof *x);
    if (!x)
        return NULL;
    request_address address = head_address(http, target);
    *x = (exchange){
        .server = server,
        .http = http,
        .client = client,
        .address = address,
        .started = fl_seconds(),
        .record = {.method = known_method(method), .route = route_find(address.path)},
    };
    choose_id(x);
    memcpy(x->record.client, client->address, sizeof x->record.client);
    job_init(&x->job, &server->resources, client->socket);

    /* libmicrohttpd has checked the length. */
    const char *length = exchange_header(x, MHD_HTTP_HEADER_CONTENT_LENGTH);
    x->chunked = exchange_header(x, MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL;
    x->declared_size = length ? strtoull(length, NULL, 10) : 0;

    server->exchanges++;
    connection_enter(client, CONNECTION_TRANSFERRING);
    return x;
}

static void report(exchange *x, bool completed)
{
    request_record *record = &x->record;
    if (completed && x->job.state != JOB_ABANDONED) {
        record->status = x->response.status;
    } else {
        record->status = x->client->dropped ? STATUS_CLIENT_STALLED : STATUS_CLIENT_LEFT;
        record->bytes_out = 0;
    }
    clock_gettime(CLOCK_REALTIME, &record->ended);
    record->seconds = fl_seconds() - x->started;
    record->seconds_queued = x->job.seconds_queued;
    record->peak_memory = x->job.account.peak;
    metrics_count(x->server->metrics, record);
    log_request(&x->server->log, record);
}

void exchange_close(exchange *x, bool completed)
{
    http_server *server = x->server;
    completed |= x->sent;
    api_response_release(&x->response);
    fl_free(&x->job.context, x->body);
    free(x->own_text);
    report(x, completed);
    if (x->accepted)
        server->accepted--;
    if (x->cut_short && completed)
        connection_linger(x->client->socket);
    if (x->last || !completed)
        connections_retire(&server->connections, x->client);
    connection_enter(x->client, CONNECTION_IDLE);
    server->exchanges--;
    free(x);
}
