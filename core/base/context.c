#include "core/base/context.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Well under the 128 concurrent callers that OpenBLAS allows. */
enum { MOST_WORKERS = 64 };

void *fl_resize(const fl_context *ctx, void *block, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    if (bytes == 0)
        bytes = 1;
    return ctx ? ctx->resize(ctx->host, block, bytes) : realloc(block, bytes);
}

void *fl_alloc(const fl_context *ctx, size_t count, size_t size)
{
    return fl_resize(ctx, NULL, count, size);
}

void *fl_alloc_zeroed(const fl_context *ctx, size_t count, size_t size)
{
    void *block = fl_alloc(ctx, count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

void fl_free(const fl_context *ctx, void *block)
{
    if (!ctx)
        free(block);
    else if (block)
        ctx->resize(ctx->host, block, 0);
}

bool fl_should_stop(const fl_context *ctx)
{
    return ctx && ctx->should_stop(ctx->host);
}

size_t fl_max_threads(const fl_context *ctx)
{
    if (!ctx)
        return 1;
    return ctx->max_threads < MOST_WORKERS ? ctx->max_threads : MOST_WORKERS;
}

typedef struct {
    const fl_context *ctx;
    fl_task *task;
    void *shared;
    size_t count;
    atomic_size_t next_index;
    atomic_size_t next_worker;
    atomic_size_t working; /* the caller's thread and the borrowed ones, until each retires */
    _Atomic fl_status status;
} task_queue;

/* The host counts threads and does not tell them apart. So each that runs out of tasks is given
 * back at once, except the last, which stands for the caller's thread. */
static void retire(task_queue *queue)
{
    if (--queue->working > 0)
        queue->ctx->return_threads(queue->ctx->host, 1);
}

static void *work_through(void *argument)
{
    task_queue *queue = argument;
    size_t worker = queue->next_worker++;
    for (size_t index; queue->status == FL_OK && (index = queue->next_index++) < queue->count;) {
        fl_status none = FL_OK;
        fl_status status = index > 0 && fl_should_stop(queue->ctx)
                               ? FL_ESTOPPED
                               : queue->task(queue->shared, index, worker);
        if (status != FL_OK)
            atomic_compare_exchange_strong(&queue->status, &none, status);
    }
    retire(queue);
    return NULL;
}

fl_status fl_parallel_for(const fl_context *ctx, size_t count, fl_task *task, void *shared)
{
    task_queue queue = {.ctx = ctx, .task = task, .shared = shared, .count = count};
    size_t useful = count < fl_max_threads(ctx) ? count : fl_max_threads(ctx);
    size_t borrowed = ctx && useful > 1 ? ctx->borrow_threads(ctx->host, useful - 1) : 0;
    queue.working = 1 + borrowed;

    /* A thread that cannot start only leaves more for the others. */
    pthread_t threads[MOST_WORKERS];
    size_t started = 0;
    while (started < borrowed && pthread_create(&threads[started], NULL, work_through, &queue) == 0)
        started++;
    for (size_t i = started; i < borrowed; i++)
        retire(&queue);
    work_through(&queue);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return queue.status;
}
