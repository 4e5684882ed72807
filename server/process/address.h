/* The sockets at --host and --port. Each function complains if it fails. */
#ifndef SERVER_ADDRESS_H
#define SERVER_ADDRESS_H

#include <stdbool.h>

#include "server/process/options.h"

/* A listening socket, or -1. */
int address_listen(const server_options *options);

/* Whether only this machine can reach the socket. */
bool address_is_loopback(int listener);

/* Writes "listening on http://HOST:PORT" to standard error. */
void address_announce(int listener);

/* Whether a service there answers /healthz with 200 within a few seconds. */
bool address_is_healthy(const server_options *options);

#endif
