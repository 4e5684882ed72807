/* One request and its reply, from the headers to the last byte sent. */
#ifndef SERVER_EXCHANGE_H
#define SERVER_EXCHANGE_H

#include <microhttpd.h>

#include "server/http/coding.h"
#include "server/http/server.h"

typedef struct {
    http_server *server;
    struct MHD_Connection *http;
    connection *client;
    request_address address;
    double started;
    request_record record; /* filled in as it becomes known */

    bool chunked;
    size_t declared_size; /* 0 if chunked */
    content_coding coding;
    char *body;
    size_t body_capacity;

    bool accepted;  /* for api/, so a drain must wait for it */
    bool computed;  /* by api/, so the response has timings */
    bool packed;    /* the response is in gzip */
    bool cut_short; /* the reply came before the end of the upload */
    bool last;      /* the reply said that the connection will close */
    bool sent;      /* straight to the socket, so libmicrohttpd reports a failure */
    request_job job;

    /* Its status is 0 until the answer is known. */
    api_response response;
    api_piece content; /* the one piece of an answer from outside api/ */
    char *own_text;    /* malloc's, if that piece is not static */
} exchange;

/* NULL if out of memory. */
exchange *exchange_open(http_server *server, struct MHD_Connection *http, connection *client,
                        const char *method, const char *target);

/* Logs and frees it. `completed` says that the whole reply was sent. */
void exchange_close(exchange *x, bool completed);

/* NULL if the request has no such header. */
const char *exchange_header(const exchange *x, const char *name);

#endif
