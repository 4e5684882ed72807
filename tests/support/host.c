#include "tests/support/host.h"

#include <malloc.h>
#include <stdlib.h>

static void *resize(void *opaque, void *block, size_t bytes)
{
    test_host *host = opaque;
    size_t old_size = malloc_usable_size(block);
    if (bytes == 0) {
        host->live_blocks--;
        host->live_bytes -= old_size;
        free(block);
        return NULL;
    }
    if (++host->allocations == host->failing_allocation)
        return NULL;
    void *resized = realloc(block, bytes);
    if (!resized)
        return NULL;
    host->live_blocks += old_size == 0;
    host->live_bytes += malloc_usable_size(resized) - old_size;
    size_t live = host->live_bytes;
    size_t peak = host->peak_bytes;
    while (live > peak && !atomic_compare_exchange_weak(&host->peak_bytes, &peak, live))
        continue;
    return resized;
}

static bool should_stop(void *opaque)
{
    test_host *host = opaque;
    return ++host->polls >= host->stopping_poll && host->stopping_poll > 0;
}

static size_t borrow_threads(void *opaque, size_t wanted)
{
    test_host *host = opaque;
    size_t lent = host->lent_threads, granted;
    do {
        size_t spare = host->ctx.max_threads - 1 - lent;
        granted = wanted < spare ? wanted : spare;
    } while (!atomic_compare_exchange_weak(&host->lent_threads, &lent, lent + granted));
    return granted;
}

static void return_threads(void *opaque, size_t count)
{
    ((test_host *)opaque)->lent_threads -= count;
}

const fl_context *test_host_init(test_host *host, size_t threads)
{
    *host = (test_host){.ctx = {.resize = resize,
                                .should_stop = should_stop,
                                .borrow_threads = borrow_threads,
                                .return_threads = return_threads,
                                .max_threads = threads,
                                .host = host}};
    return &host->ctx;
}
