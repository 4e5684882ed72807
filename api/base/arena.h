/* The memory of one request. It is a context that remembers each block it hands out, so code in
 * api/ frees a block early only when that is worth it, and has nothing to release on failure. */
#ifndef API_ARENA_H
#define API_ARENA_H

#include "core/base/context.h"

typedef struct api_arena api_arena;

/* NULL if the parent refuses. */
api_arena *api_arena_new(const fl_context *parent);
const fl_context *api_arena_context(api_arena *arena);
/* Frees every block that is left. Accepts NULL. */
void api_arena_free(api_arena *arena);

/* Makes room for item number `count` in a list that doubles as it grows, and is NULL while empty.
 * Returns where the list now is, or NULL if refused. */
void *api_grow(const fl_context *ctx, void *items, size_t count, size_t size);

#endif
