/* A small blocking HTTP/1.1 client for 127.0.0.1, for tests and benchmarks. */
#ifndef TESTS_CLIENT_H
#define TESTS_CLIENT_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as {.port = port}. It connects when it has to, and keeps the connection if it may. */
typedef struct {
    unsigned port;
    bool connected;
    int socket;

    /* The latest reply. Both texts end in a zero byte, and the body's buffer is reused. */
    unsigned status;
    char head[4096];
    char *body;
    size_t body_size, capacity;
    char value[1024];
} http_client;

typedef struct {
    const char *method;  /* NULL means POST if there is a body, else GET */
    const char *target;  /* the path and the query */
    const char *host;    /* NULL means 127.0.0.1 */
    const char *headers; /* lines that each end in "\r\n", or NULL */
    const void *body;
    size_t body_size;   /* 0 means that the body is a string */
    bool asks_to_start; /* with Expect: 100-continue, as curl does for large bodies */
} http_request;

/* The reply's status, or 0 if the connection failed. Like Python's clients, it reads nothing until
 * it has sent everything. */
unsigned http_call(http_client *client, const http_request *request);
unsigned http_get(http_client *client, const char *target);
unsigned http_post(http_client *client, const char *target, const char *body);

/* The halves of a call, and raw bytes, for clients that misbehave. */
bool http_send(http_client *client, const http_request *request);
bool http_send_bytes(http_client *client, const void *bytes, size_t size);
bool http_send_text(http_client *client, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
unsigned http_receive(http_client *client);

/* A header of the latest reply, or "". It lasts until the next call of this function. */
const char *http_header(http_client *client, const char *name);

/* Hangs up and frees the buffer. The client can be used again. */
void http_close(http_client *client);

#endif
