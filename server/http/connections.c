#include "server/http/connections.h"

#include <errno.h>
#include <linux/tcp.h>
#include <math.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "server/resources/wait.h"

static const double slowest_bytes_a_second = 16 << 10;
/* How far ahead of that pace a client may get, in bytes. Reading shows only in lumps, as the
 * client's kernel takes much at once and then nothing until a good part of its buffer is free. A
 * paced upload comes in lumps too, of 64 KiB from curl. */
static const double reading_lead = 512 << 10, sending_lead = 64 << 10;
static const double patience_when_crowded = 0.5, longest_linger = 300;

void connections_init(connection_table *table, size_t limit)
{
    pthread_mutex_init(&table->lock, NULL);
    LIST_INIT(&table->all);
    table->limit = limit;
}

void connection_enter(connection *client, connection_phase phase)
{
    client->phase_started = fl_seconds();
    client->phase = phase;
}

/* Negative for a client that is ahead. */
static double lag(const connection *client, double now)
{
    if (!client->counted || client->phase == CONNECTION_COMPUTING)
        return 0;
    return now - fmax(client->phase_started, client->caught_up_to);
}

static double after_moving(double lag, uint64_t bytes, double most_lead)
{
    double least = fmin(lag, -most_lead / slowest_bytes_a_second);
    return fmax(least, lag - (double)bytes / slowest_bytes_a_second);
}

/* The kernel counts for us, as libmicrohttpd does not tell how far a reply has got. */
static void credit_progress(connection *client, double now)
{
    struct tcp_info counts = {0};
    socklen_t size = sizeof counts;
    if (getsockopt(client->socket, IPPROTO_TCP, TCP_INFO, &counts, &size) != 0)
        return;
    /* The end of a reply may still be in the kernel when the connection is idle again. */
    bool reading = counts.tcpi_notsent_bytes > 0;
    double behind = after_moving(lag(client, now), counts.tcpi_bytes_received - client->bytes_sent,
                                 client->phase == CONNECTION_TRANSFERRING ? sending_lead : 0);
    behind = after_moving(behind, counts.tcpi_bytes_acked - client->bytes_read,
                          reading ? reading_lead : 0);
    if (!reading && client->phase == CONNECTION_IDLE)
        behind = fmax(behind, 0);
    client->caught_up_to = now - behind;
    client->bytes_sent = counts.tcpi_bytes_received;
    client->bytes_read = counts.tcpi_bytes_acked;
}

static void stop_counting(connection_table *table, connection *client)
{
    if (client->counted)
        table->count--;
    client->counted = false;
}

/* The connection's own thread sees the hang-up and cleans up. */
static void drop(connection_table *table, connection *client)
{
    /* Otherwise the kernel would go on holding the unread reply. */
    if (client->phase == CONNECTION_TRANSFERRING)
        setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
    client->dropped = true;
    shutdown(client->socket, SHUT_RDWR);
    stop_counting(table, client);
    table->dropped++;
}

void connections_watch(connection_table *table, double idle_patience, double transfer_patience)
{
    pthread_mutex_lock(&table->lock);
    double now = fl_seconds();
    for (connection *client = LIST_FIRST(&table->all); client; client = LIST_NEXT(client, link)) {
        credit_progress(client, now);
        double patience = client->phase == CONNECTION_IDLE ? idle_patience : transfer_patience;
        if (lag(client, now) > patience)
            drop(table, client);
    }
    pthread_mutex_unlock(&table->lock);
}

static bool drop_slowest(connection_table *table)
{
    double now = fl_seconds(), worst_lag = patience_when_crowded;
    connection *worst = NULL;
    for (connection *client = LIST_FIRST(&table->all); client; client = LIST_NEXT(client, link))
        if (lag(client, now) > worst_lag) {
            worst_lag = lag(client, now);
            worst = client;
        }
    if (worst)
        drop(table, worst);
    return worst != NULL;
}

/* Meanwhile later clients wait in the kernel's backlog. */
static void make_room(connection_table *table)
{
    while (table->count >= table->limit && !drop_slowest(table)) {
        table->crowded = true;
        pthread_mutex_unlock(&table->lock);
        pause_for(0.01);
        pthread_mutex_lock(&table->lock);
    }
    table->crowded = false;
}

connection *connections_add(connection_table *table, int socket, const struct sockaddr *address)
{
    connection *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    client->socket = socket;
    getnameinfo(address, sizeof(struct sockaddr_in6), client->address, sizeof client->address, NULL,
                0, NI_NUMERICHOST);

    pthread_mutex_lock(&table->lock);
    make_room(table);
    connection_enter(client, CONNECTION_IDLE);
    LIST_INSERT_HEAD(&table->all, client, link);
    client->counted = true;
    table->count++;
    pthread_mutex_unlock(&table->lock);
    return client;
}

void connections_retire(connection_table *table, connection *client)
{
    pthread_mutex_lock(&table->lock);
    stop_counting(table, client);
    pthread_mutex_unlock(&table->lock);
}

void connections_remove(connection_table *table, connection *client)
{
    if (!client)
        return;
    pthread_mutex_lock(&table->lock);
    LIST_REMOVE(client, link);
    stop_counting(table, client);
    pthread_mutex_unlock(&table->lock);
    free(client);
}

void connection_linger(int socket)
{
    double deadline = fl_seconds() + longest_linger;
    char unwanted[1 << 16]; /* MSG_TRUNC leaves it untouched */
    shutdown(socket, SHUT_WR);
    while (fl_seconds() < deadline) {
        poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 1000);
        ssize_t size = recv(socket, unwanted, sizeof unwanted, MSG_TRUNC | MSG_DONTWAIT);
        if (size == 0 || (size < 0 && errno != EAGAIN))
            return;
    }
}
