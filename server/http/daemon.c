#include "server/http/daemon.h"

#include "server/http/dispatch.h"
#include "server/http/reply.h"
#include "server/http/work.h"
#include "server/process/address.h"
#include "server/process/capacity.h"

/* An early reply ends the connection, so a short unwanted body is read instead. */
static bool is_worth_cutting_short(const exchange *x)
{
    return x->chunked || x->declared_size > HEAD_BUFFER_BYTES ||
           exchange_header(x, MHD_HTTP_HEADER_EXPECT);
}

static enum MHD_Result on_headers(exchange *x)
{
    if (!head_is_valid(x->http, x->client->target, &x->response)) {
        reply_interrupt(x);
        return MHD_NO;
    }
    dispatch(x);
    x->cut_short = x->response.status && is_worth_cutting_short(x);
    return x->cut_short ? reply_queue(x) : MHD_YES;
}

static enum MHD_Result on_body_part(exchange *x, const char *bytes, size_t size)
{
    if (x->response.status)
        return MHD_YES;
    work_receive(x, bytes, size);
    if (!x->response.status || !is_worth_cutting_short(x))
        return MHD_YES;
    reply_interrupt(x);
    return MHD_NO;
}

static enum MHD_Result on_body_end(exchange *x)
{
    if (!x->response.status)
        work_run(x);
    return reply_queue(x);
}

static int socket_of(struct MHD_Connection *http)
{
    return MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/* NULL if there was no memory for it. */
static connection *client_of(struct MHD_Connection *http)
{
    return MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Only this callback sees the target undecoded. It lies in the connection's buffer, yet to be
 * parsed. */
static void *on_target(void *unused, const char *target, struct MHD_Connection *http)
{
    (void)unused;
    connection *client = client_of(http);
    if (client)
        client->target = target ? head_screen_target((char *)target) : TARGET_VALID;
    return NULL;
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *http, const char *target,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **state)
{
    (void)version;
    if (!*state) {
        connection *client = client_of(http);
        *state = client ? exchange_open(server, http, client, method, target) : NULL;
        if (*state)
            return on_headers(*state);
        reply_without_exchange(socket_of(http));
        return MHD_NO;
    }
    size_t part_size = *size;
    *size = 0;
    return part_size > 0 ? on_body_part(*state, bytes, part_size) : on_body_end(*state);
}

static void on_request_end(void *unused, struct MHD_Connection *http, void **state,
                           enum MHD_RequestTerminationCode how)
{
    (void)unused;
    (void)http;
    if (*state)
        exchange_close(*state, how == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    *state = NULL;
}

static void on_connection(void *table, struct MHD_Connection *http, void **client,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        connections_remove(table, *client);
        return;
    }
    *client = connections_add(
        table, socket_of(http),
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
}

struct MHD_Daemon *daemon_start(http_server *server, int listener)
{
    server->access.on_loopback = address_is_loopback(listener);
    /* libmicrohttpd also counts the connections that we have dropped and it has yet to close. */
    unsigned connection_limit = 2 * (unsigned)server->connections.limit;
    /* clang-format off */
    return MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_URI_LOG_CALLBACK, on_target, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, &server->connections,
        MHD_OPTION_CONNECTION_LIMIT, connection_limit,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BUFFER_BYTES,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
        MHD_OPTION_END);
    /* clang-format on */
}
