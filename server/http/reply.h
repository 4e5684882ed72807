/* Sends an exchange's response, with the headers that its status, route and origin call for. */
#ifndef SERVER_REPLY_H
#define SERVER_REPLY_H

#include "server/http/exchange.h"

/* Before the upload or after it. The body is not copied. */
enum MHD_Result reply_queue(exchange *x);

/* During the upload, when libmicrohttpd takes no reply: writes the problem to the socket itself.
 * The connection must then be closed. */
void reply_interrupt(exchange *x);

#endif
