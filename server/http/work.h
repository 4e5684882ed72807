/* A request for api/: its body gathered within the limits, and its job run. Any step may fill in
 * the response with a refusal that names the limit, after which the rest must be skipped. */
#ifndef SERVER_WORK_H
#define SERVER_WORK_H

#include "server/http/exchange.h"

/* Refuses at once what the declared size shows to be hopeless. */
void work_admit(exchange *x);

void work_receive(exchange *x, const char *bytes, size_t size);

/* Always fills in the response. */
void work_run(exchange *x);

#endif
