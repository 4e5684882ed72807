/* Sends an exchange's response, with the headers that its status, route and origin call for. */
#ifndef SERVER_REPLY_H
#define SERVER_REPLY_H

#include "server/http/exchange.h"

/* Before the upload or after it. The body is not copied. If libmicrohttpd has no memory for
 * the reply, a 503 is sent in its place and the result says to close. */
enum MHD_Result reply_queue(exchange *x);

/* Writes the problem to the socket itself, for when libmicrohttpd takes no reply (during the
 * upload) or may have no room for one. The connection must then be closed. */
void reply_interrupt(exchange *x);

/* A 503, for when there is no memory even for an exchange. The connection must then be closed. */
void reply_without_exchange(int socket);

#endif
