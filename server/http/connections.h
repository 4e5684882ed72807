/* The open connections, and the watch that keeps slow or idle clients from holding the service.
 *
 * While the server waits on a client, the client falls behind by a second each second, and catches
 * up by moving bytes. One that lags too far is dropped. libmicrohttpd's own timeout is no use here:
 * any byte resets it, and it spins through its last second. */
#ifndef SERVER_CONNECTIONS_H
#define SERVER_CONNECTIONS_H

#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include "server/http/head.h"

typedef enum {
    CONNECTION_IDLE,         /* between requests, or in one's headers */
    CONNECTION_TRANSFERRING, /* a body or a reply */
    CONNECTION_COMPUTING
} connection_phase;

typedef struct connection {
    int socket;
    char address[INET6_ADDRSTRLEN];
    atomic_bool dropped;
    target_fault target; /* of its latest request */

    /* Private. */
    LIST_ENTRY(connection) link;
    bool counted;
    _Atomic connection_phase phase;
    _Atomic double phase_started;
    double caught_up_to;
    uint64_t bytes_sent, bytes_read; /* by the client */
} connection;

typedef struct {
    pthread_mutex_t lock;
    LIST_HEAD(, connection) all;
    size_t limit;
    atomic_size_t count;   /* not counting those about to close */
    atomic_size_t dropped; /* so far */
    atomic_bool crowded;   /* a newcomer is waiting for room */
} connection_table;

/* The table starts zeroed. */
void connections_init(connection_table *table, size_t limit);

/* At the limit, this waits until it can drop the client that lags most. NULL if out of memory. */
connection *connections_add(connection_table *table, int socket, const struct sockaddr *address);

/* Says that it is about to close. A newcomer that waits for room holds up the thread that closes
 * connections, so the room must be given now. */
void connections_retire(connection_table *table, connection *client);

/* Call it before the socket is closed. Accepts NULL. */
void connections_remove(connection_table *table, connection *client);

/* Drops the clients that lag by more than so many seconds. Call it a few times a second. */
void connections_watch(connection_table *table, double idle_patience, double transfer_patience);

void connection_enter(connection *client, connection_phase phase);

/* After a reply that came before the end of the upload, discards the rest. Closing with bytes
 * unread would reset the connection, and the client would never read the reply. */
void connection_linger(int socket);

#endif
