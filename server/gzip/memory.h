#ifndef SERVER_GZIP_MEMORY_H
#define SERVER_GZIP_MEMORY_H

#define ZLIB_CONST
#include <zlib.h>

#include "core/base/context.h"

static inline void *gzip_allocate(void *ctx, unsigned count, unsigned size)
{
    return fl_alloc(ctx, count, size);
}

static inline void gzip_free(void *ctx, void *block)
{
    fl_free(ctx, block);
}

/* A stream whose memory comes from the context, and so counts against the budget. */
static inline z_stream gzip_stream(const fl_context *ctx)
{
    return (z_stream){.zalloc = gzip_allocate, .zfree = gzip_free, .opaque = (void *)ctx};
}

#endif
