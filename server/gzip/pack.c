#include "server/gzip/pack.h"

#include <endian.h>
#include <stdint.h>

#include "api/base/arena.h"
#include "server/gzip/memory.h"
#include "server/message.h"

/* A few milliseconds of work. Starting afresh so seldom makes the result under 1% larger. */
enum { CHUNK_BYTES = 256 << 10 };

/* zlib's default, and what Z_SYNC_FLUSH may add to deflateBound. */
enum { MEMORY_LEVEL = 8, FLUSH_BYTES = 16 };

typedef struct {
    const api_piece *piece; /* it starts here */
    size_t offset, size;
    uLong crc;
} chunk;

typedef struct {
    const fl_context *ctx;
    chunk *chunks;
    size_t count;
    api_piece *packed; /* one for each chunk */
} packing;

static fl_status deflate_chunk(void *shared, size_t index, size_t worker)
{
    (void)worker;
    const packing *work = shared;
    chunk *own = &work->chunks[index];
    z_stream stream = gzip_stream(work->ctx);
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return FL_ENOMEM;
    stream.avail_out = (unsigned)deflateBound(&stream, own->size) + FLUSH_BYTES;
    unsigned char *bytes = stream.next_out = fl_alloc(work->ctx, stream.avail_out, 1);
    int last_flush = index + 1 == work->count ? Z_FINISH : Z_SYNC_FLUSH;
    const api_piece *piece = own->piece;
    for (size_t left = own->size, offset = own->offset; bytes && left > 0; piece++, offset = 0) {
        size_t size = piece->size - offset < left ? piece->size - offset : left;
        if (size == 0)
            continue;
        left -= size;
        stream.next_in = (const unsigned char *)piece->bytes + offset;
        stream.avail_in = (unsigned)size;
        own->crc = crc32_z(own->crc, stream.next_in, size);
        deflate(&stream, left > 0 ? Z_NO_FLUSH : last_flush);
    }
    size_t size = stream.total_out;
    deflateEnd(&stream);
    work->packed[index] = (api_piece){bytes ? fl_resize(work->ctx, bytes, size, 1) : NULL, size};
    return work->packed[index].bytes ? FL_OK : FL_ENOMEM;
}

static void cut_into_chunks(const api_piece *piece, size_t size, chunk *out)
{
    for (size_t offset = 0; size > 0; size -= out++->size, offset += CHUNK_BYTES) {
        while (offset >= piece->size)
            offset -= piece++->size;
        *out = (chunk){piece, offset, size < CHUNK_BYTES ? size : CHUNK_BYTES, 0};
    }
}

/* The header, the chunks and the trailer, or NULL. ctx is an arena. */
static const api_piece *pack(const fl_context *ctx, const api_response *response, size_t *count)
{
    /* Deflated, with no name or time, by the fastest method, on Unix. */
    static const char header[10] = "\x1f\x8b\x08\0\0\0\0\0\x04\x03";
    size_t size = response_size(response);
    packing work = {.ctx = ctx, .count = (size + CHUNK_BYTES - 1) / CHUNK_BYTES};
    work.chunks = fl_alloc(ctx, work.count, sizeof *work.chunks);
    api_piece *pieces = fl_alloc(ctx, work.count + 2, sizeof *pieces);
    uint32_t *trailer = fl_alloc(ctx, 2, sizeof *trailer);
    if (size == 0 || !work.chunks || !pieces || !trailer)
        return NULL;
    work.packed = pieces + 1;
    cut_into_chunks(response->pieces, size, work.chunks);
    if (fl_parallel_for(ctx, work.count, deflate_chunk, &work) != FL_OK)
        return NULL;

    uLong crc = 0;
    for (const chunk *each = work.chunks; each < work.chunks + work.count; each++)
        crc = crc32_combine(crc, each->crc, (z_off_t)each->size);
    trailer[0] = htole32((uint32_t)crc);
    trailer[1] = htole32((uint32_t)size);
    pieces[0] = (api_piece){header, sizeof header};
    pieces[work.count + 1] = (api_piece){(const char *)trailer, 2 * sizeof *trailer};
    *count = work.count + 2;
    return pieces;
}

bool gzip_pack(const fl_context *ctx, api_response *response)
{
    api_arena *memory = api_arena_new(ctx);
    size_t count = 0;
    const api_piece *pieces = memory ? pack(api_arena_context(memory), response, &count) : NULL;
    if (!pieces) {
        api_arena_free(memory);
        return false;
    }
    api_response_release(response);
    response->memory = memory;
    response->pieces = pieces;
    response->piece_count = count;
    return true;
}
