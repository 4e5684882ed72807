#include "tests/support/client.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void hang_up(http_client *client)
{
    if (client->connected)
        close(client->socket);
    client->connected = false;
}

void http_close(http_client *client)
{
    hang_up(client);
    free(client->body);
    client->body = NULL;
    client->body_size = client->capacity = 0;
}

static bool connect_if_need_be(http_client *client)
{
    if (client->connected)
        return true;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)client->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    client->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    client->connected = client->socket >= 0;
    const int on = 1;
    setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(client->socket, (struct sockaddr *)&address, sizeof address) != 0)
        hang_up(client);
    return client->connected;
}

/* A blocking socket takes everything or fails. */
static bool send_parts(http_client *client, const void *first, size_t first_size,
                       const void *second, size_t second_size)
{
    struct iovec parts[] = {{(void *)first, first_size}, {(void *)second, second_size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    if (connect_if_need_be(client) &&
        sendmsg(client->socket, &message, MSG_NOSIGNAL) == (ssize_t)(first_size + second_size))
        return true;
    hang_up(client);
    return false;
}

bool http_send_bytes(http_client *client, const void *bytes, size_t size)
{
    return send_parts(client, bytes, size, NULL, 0);
}

bool http_send_text(http_client *client, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return false;
    bool sent = http_send_bytes(client, text, (size_t)size);
    free(text);
    return sent;
}

static size_t size_of_body(const http_request *request)
{
    return request->body && request->body_size == 0 ? strlen(request->body) : request->body_size;
}

bool http_send(http_client *client, const http_request *request)
{
    const char *usual_method = request->body ? "POST" : "GET";
    size_t size = size_of_body(request);
    char *head;
    int head_size = asprintf(&head, "%s %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %zu\r\n%s%s\r\n",
                             request->method ? request->method : usual_method, request->target,
                             request->host ? request->host : "127.0.0.1", size,
                             request->asks_to_start ? "Expect: 100-continue\r\n" : "",
                             request->headers ? request->headers : "");
    if (head_size < 0)
        return false;
    bool sent = send_parts(client, head, (size_t)head_size, request->body,
                           request->asks_to_start ? 0 : size);
    free(head);
    return sent;
}

const char *http_header(http_client *client, const char *name)
{
    char start[128];
    int length = snprintf(start, sizeof start, "\r\n%s: ", name);
    const char *line = strcasestr(client->head, start), *value = line ? line + length : "";
    snprintf(client->value, sizeof client->value, "%.*s", (int)strcspn(value, "\r"), value);
    return client->value;
}

/* Peeks, so as to leave the body in the socket to be read straight into its place. */
static bool receive_head(http_client *client)
{
    for (size_t size = 0;;) {
        char *next = client->head + size;
        ssize_t seen = recv(client->socket, next, sizeof client->head - 1 - size, MSG_PEEK);
        if (seen <= 0)
            return false;
        const char *end = memmem(client->head, size + (size_t)seen, "\r\n\r\n", 4);
        size_t wanted = end ? (size_t)(end + 4 - next) : (size_t)seen;
        if (recv(client->socket, next, wanted, 0) != (ssize_t)wanted)
            return false;
        size += wanted;
        client->head[size] = '\0';
        if (end)
            return true;
    }
}

static bool receive_body(http_client *client, size_t size)
{
    if (size >= client->capacity) {
        free(client->body);
        client->body = malloc(size + 1);
        client->capacity = client->body ? size + 1 : 0;
    }
    if (!client->body)
        return false;
    client->body[size] = '\0';
    client->body_size = size;
    return size == 0 || recv(client->socket, client->body, size, MSG_WAITALL) == (ssize_t)size;
}

static unsigned receive(http_client *client, bool has_body)
{
    bool whole = client->connected && receive_head(client);
    size_t size = whole && has_body ? strtoull(http_header(client, "Content-Length"), NULL, 10) : 0;
    whole = whole && receive_body(client, size);
    client->status = whole ? (unsigned)strtoul(client->head + strlen("HTTP/1.1"), NULL, 10) : 0;
    if (!whole || strcasecmp(http_header(client, "Connection"), "close") == 0)
        hang_up(client);
    return client->status;
}

unsigned http_receive(http_client *client)
{
    return receive(client, true);
}

unsigned http_call(http_client *client, const http_request *request)
{
    client->status = 0;
    if (!http_send(client, request))
        return 0;
    if (request->asks_to_start) {
        if (http_receive(client) != 100)
            return client->status;
        http_send_bytes(client, request->body, size_of_body(request));
    }
    return receive(client, !request->method || strcmp(request->method, "HEAD") != 0);
}

unsigned http_get(http_client *client, const char *target)
{
    return http_call(client, &(http_request){.target = target});
}

unsigned http_post(http_client *client, const char *target, const char *body)
{
    return http_call(client, &(http_request){.target = target, .body = body});
}
