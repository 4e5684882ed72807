/* The contexts of a command. Its files share the memory and the threads, and nothing queues: a
 * thread with no file left to start is lent to those that are under way. */
#ifndef SERVER_HOST_H
#define SERVER_HOST_H

#include "core/base/context.h"
#include "server/command/progress.h"
#include "server/process/options.h"
#include "server/resources/budget.h"
#include "server/resources/slots.h"

typedef struct {
    memory_budget memory;
    compute_slots slots;
    progress_line progress;
} command_host;

typedef struct {
    fl_context context;
    command_host *host;
    memory_account account;
    double deadline; /* by fl_seconds, and at first infinite */
} host_share;

/* The host starts zeroed. The calling thread counts as one of its threads. */
void host_init(command_host *host, const server_options *limits);

/* The share must not move afterwards. */
void host_share_init(host_share *share, command_host *host);

#endif
