#ifndef SERVER_RECORD_H
#define SERVER_RECORD_H

#include <netinet/in.h>
#include <stddef.h>
#include <time.h>

#include "server/routes.h"

enum { REQUEST_ID_BYTES = 65 };

/* As nginx logs them, for exchanges that ended without their whole reply. */
enum { STATUS_CLIENT_STALLED = 408, STATUS_CLIENT_LEFT = 499 };

/* All that the log and the metrics learn of a request. None of it needs escaping in JSON. */
typedef struct {
    struct timespec ended;
    char id[REQUEST_ID_BYTES], client[INET6_ADDRSTRLEN];
    const char *method; /* static */
    route_id route;
    unsigned status;
    size_t bytes_in, bytes_out, peak_memory;
    double seconds, seconds_queued;
} request_record;

#endif
