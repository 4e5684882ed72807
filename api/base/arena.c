#include "api/base/arena.h"

#include <pthread.h>

/* Stands before each block, and keeps malloc's alignment. */
typedef struct link {
    _Alignas(max_align_t) struct link *previous;
    struct link *next;
} link;

struct api_arena {
    fl_context ctx;
    const fl_context *parent;
    pthread_mutex_t lock;
    link ring;
};

static void remember(api_arena *arena, link *block)
{
    pthread_mutex_lock(&arena->lock);
    *block = (link){&arena->ring, arena->ring.next};
    block->previous->next = block->next->previous = block;
    pthread_mutex_unlock(&arena->lock);
}

static void forget(api_arena *arena, link *block)
{
    pthread_mutex_lock(&arena->lock);
    block->previous->next = block->next;
    block->next->previous = block->previous;
    pthread_mutex_unlock(&arena->lock);
}

static void *resize(void *host, void *block, size_t bytes)
{
    api_arena *arena = host;
    link *old = block ? (link *)block - 1 : NULL;
    if (old)
        forget(arena, old);
    if (bytes == 0) {
        fl_free(arena->parent, old);
        return NULL;
    }
    link *resized = fl_resize(arena->parent, old, sizeof(link) + bytes, 1);
    if (resized || old)
        remember(arena, resized ? resized : old);
    return resized ? resized + 1 : NULL;
}

static bool should_stop(void *host)
{
    return fl_should_stop(((api_arena *)host)->parent);
}

/* Never called with a NULL parent, which has one thread. */
static size_t borrow_threads(void *host, size_t wanted)
{
    const fl_context *parent = ((api_arena *)host)->parent;
    return parent->borrow_threads(parent->host, wanted);
}

static void return_threads(void *host, size_t count)
{
    const fl_context *parent = ((api_arena *)host)->parent;
    parent->return_threads(parent->host, count);
}

api_arena *api_arena_new(const fl_context *parent)
{
    api_arena *arena = fl_alloc(parent, 1, sizeof *arena);
    if (arena)
        *arena = (api_arena){.ctx = {.resize = resize,
                                     .should_stop = should_stop,
                                     .borrow_threads = borrow_threads,
                                     .return_threads = return_threads,
                                     .max_threads = fl_max_threads(parent),
                                     .host = arena},
                             .parent = parent,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .ring = {&arena->ring, &arena->ring}};
    return arena;
}

const fl_context *api_arena_context(api_arena *arena)
{
    return &arena->ctx;
}

void api_arena_free(api_arena *arena)
{
    if (!arena)
        return;
    for (link *block = arena->ring.next, *next; block != &arena->ring; block = next) {
        next = block->next;
        fl_free(arena->parent, block);
    }
    pthread_mutex_destroy(&arena->lock);
    fl_free(arena->parent, arena);
}

void *api_grow(const fl_context *ctx, void *items, size_t count, size_t size)
{
    enum { FIRST_CAPACITY = 8 };
    if (count == 0)
        return fl_resize(ctx, items, FIRST_CAPACITY, size);
    bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    return full ? fl_resize(ctx, items, 2 * count, size) : items;
}
