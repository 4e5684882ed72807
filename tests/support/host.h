/* A host for the core that counts what it lends, and refuses when told to. */
#ifndef TESTS_HOST_H
#define TESTS_HOST_H

#include <stdatomic.h>

#include "core/base/context.h"

typedef struct {
    fl_context ctx;
    size_t failing_allocation; /* which one to refuse, counted from 1; 0 for none */
    size_t stopping_poll;      /* from which poll on to say stop, counted from 1; 0 for never */
    atomic_size_t allocations, polls, lent_threads, live_blocks, live_bytes, peak_bytes;
} test_host;

/* Resets the host and returns its context. */
const fl_context *test_host_init(test_host *host, size_t threads);

#endif
