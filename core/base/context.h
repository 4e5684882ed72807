/* What the core needs from its host: memory, threads and permission to go on. Every function that
 * takes a context also accepts NULL, which means malloc, one thread and no deadline. */
#ifndef FL_CONTEXT_H
#define FL_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "core/base/status.h"

/* The callbacks may run on several threads at once. */
typedef struct {
    /* As realloc; zero bytes frees the block. */
    void *(*resize)(void *host, void *block, size_t bytes);
    /* Costs about as much as reading a clock, and may block while other work has its turn. */
    bool (*should_stop)(void *host);
    /* Lends up to `wanted` threads beside the caller's without waiting, and says how many. */
    size_t (*borrow_threads)(void *host, size_t wanted);
    void (*return_threads)(void *host, size_t count);
    /* The most that one job can have at once, the caller's included. At least 1. */
    size_t max_threads;
    void *host;
} fl_context;

/* Uninitialised room for count items, aligned as by malloc. NULL if refused or if the size
 * overflows; a count of 0 still gives a block. */
void *fl_alloc(const fl_context *ctx, size_t count, size_t size);
void *fl_alloc_zeroed(const fl_context *ctx, size_t count, size_t size);
/* On failure returns NULL and leaves the block as it was. */
void *fl_resize(const fl_context *ctx, void *block, size_t count, size_t size);
/* Accepts NULL. */
void fl_free(const fl_context *ctx, void *block);

/* Long loops ask about once a millisecond, holding no lock, and return FL_ESTOPPED on true. */
bool fl_should_stop(const fl_context *ctx);

/* The same for a loop that has just gone from step `from` to step `to`. It asks only when that
 * passes a multiple of the period. */
static inline bool fl_should_stop_across(const fl_context *ctx, size_t from, size_t to,
                                         size_t period)
{
    return from / period != to / period && fl_should_stop(ctx);
}

/* Likewise, for a loop that takes its steps one by one. */
static inline bool fl_should_stop_every(const fl_context *ctx, size_t step, size_t period)
{
    return (step + 1) % period == 0 && fl_should_stop(ctx);
}

/* For loops whose steps vary in cost. It asks once for each millisecond of work, which the caller
 * estimates in nanoseconds. */
typedef struct {
    const fl_context *ctx;
    size_t unpolled;
} fl_pace;

static inline bool fl_pace_should_stop(fl_pace *pace, size_t work)
{
    pace->unpolled += work;
    if (pace->unpolled < 1000000)
        return false;
    pace->unpolled = 0;
    return fl_should_stop(pace->ctx);
}

size_t fl_max_threads(const fl_context *ctx);

/* `worker` is below fl_max_threads and below the task count, and no two running tasks share one,
 * so it can index scratch. */
typedef fl_status fl_task(void *shared, size_t index, size_t worker);

/* Runs the task for each index below count, on the caller's thread and on those it can borrow.
 * Indices are handed out in order, and none after a task fails or the context asks to stop;
 * returns the first such status. Each thread is given back as soon as no task is left for it. A
 * thread costs some 30 microseconds to start, so make each task much longer than that. */
fl_status fl_parallel_for(const fl_context *ctx, size_t count, fl_task *task, void *shared);

#endif
