#include "server/process/address.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/process/complain.h"

typedef bool socket_step(int fd, const struct addrinfo *address);

/* A socket on the first of the host's addresses for which the step works, or -1. */
static int open_socket(const server_options *options, socket_step *step, const char *verb)
{
    /* People copy IPv6 addresses from URLs, brackets and all. */
    char host[NI_MAXHOST], port[NI_MAXSERV];
    const char *bare = options->host + (options->host[0] == '[');
    snprintf(host, sizeof host, "%.*s", (int)strcspn(bare, "]"), bare);
    snprintf(port, sizeof port, "%zu", options->port);

    struct addrinfo *addresses, wanted = {.ai_socktype = SOCK_STREAM};
    int error = getaddrinfo(host, port, &wanted, &addresses);
    if (error) {
        complain("--host \"%s\" is not an address: %s", options->host, gai_strerror(error));
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 && step(fd, address))
            break;
        error = errno;
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(addresses);
    if (fd < 0)
        complain("cannot %s %s port %s: %s%s", verb, host, port, strerror(error),
                 error == EADDRINUSE ? "; choose another with --port" : "");
    return fd;
}

static bool start_listening(int fd, const struct addrinfo *address)
{
    const int on = 1, off = 0;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (address->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    return bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
}

int address_listen(const server_options *options)
{
    return open_socket(options, start_listening, "listen on");
}

typedef struct {
    char host[NI_MAXHOST], port[NI_MAXSERV];
} numeric_address;

static numeric_address address_of(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    numeric_address text = {"", ""};
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, text.host, sizeof text.host, text.port,
                sizeof text.port, NI_NUMERICHOST | NI_NUMERICSERV);
    return text;
}

bool address_is_loopback(int listener)
{
    numeric_address own = address_of(listener);
    return strncmp(own.host, "127.", 4) == 0 || strncmp(own.host, "::ffff:127.", 11) == 0 ||
           strcmp(own.host, "::1") == 0;
}

void address_announce(int listener)
{
    numeric_address own = address_of(listener);
    bool bracketed = strchr(own.host, ':');
    fprintf(stderr, "listening on http://%s%s%s:%s\n", bracketed ? "[" : "", own.host,
            bracketed ? "]" : "", own.port);
}

/* Linux takes a connection to 0.0.0.0 or :: to mean loopback. */
static bool connect_briefly(int fd, const struct addrinfo *address)
{
    const struct timeval patience = {.tv_sec = 3};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    return connect(fd, address->ai_addr, address->ai_addrlen) == 0;
}

bool address_is_healthy(const server_options *options)
{
    static const char request[] = "GET /healthz HTTP/1.0\r\n\r\n";
    int fd = open_socket(options, connect_briefly, "reach");
    if (fd < 0)
        return false;
    char reply[1024] = "";
    if (send(fd, request, sizeof request - 1, MSG_NOSIGNAL) > 0)
        recv(fd, reply, sizeof reply - 1, MSG_WAITALL);
    close(fd);
    reply[strcspn(reply, "\r\n")] = '\0';
    return strstr(reply, " 200 ") || complain("/healthz answered \"%s\"", reply);
}
