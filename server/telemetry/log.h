/* One JSON line a request, on standard error. A thread writes them in batches, so a reader that is
 * slow or gone costs lines, which are counted, and never delays a request. */
#ifndef SERVER_LOG_H
#define SERVER_LOG_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "server/telemetry/record.h"

enum { LOG_BATCH = 16384 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t work;
    pthread_t writer;
    bool closing;
    atomic_size_t dropped;
    /* Requests fill one batch while the writer prints the other. */
    size_t filling, count;
    request_record batches[2][LOG_BATCH];
} request_log;

/* The log starts zeroed. False if its thread cannot start. */
bool log_open(request_log *log);

void log_request(request_log *log, const request_record *record);

/* Writes what is left. A writer that stays blocked is abandoned, so the log must be static. */
void log_close(request_log *log);

#endif
