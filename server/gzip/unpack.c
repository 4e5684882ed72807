#include "server/gzip/unpack.h"

#include <string.h>

#include "server/gzip/memory.h"
#include "server/message.h"

enum { GZIP_WRAPPER = 16 }; /* added to zlib's window bits */

/* Read or written between two looks at the context: under a millisecond of work. */
enum { STEP_BYTES = 128 << 10 };

typedef struct {
    const fl_context *ctx;
    const unsigned char *at, *end; /* what is left of the packed bytes */
    char *bytes;
    size_t size, capacity, limit;
    const char *fault; /* ends "The body ..." */
} unpacking;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool starts_member(const unsigned char *at, const unsigned char *end)
{
    return end - at >= 3 && memcmp(at, "\x1f\x8b\x08", 3) == 0;
}

/* The extra field of BGZF: section 4.1 of the SAM specification. */
static bool starts_bgzip_block(const unsigned char *at, const unsigned char *end)
{
    return end - at >= 16 && at[3] == 4 && memcmp(at + 12, "BC\2\0", 4) == 0;
}

static gzip_verdict broken(unpacking *work, const char *fault)
{
    work->fault = fault;
    return GZIP_BROKEN;
}

static bool resize(unpacking *work, size_t capacity)
{
    char *bytes = fl_resize(work->ctx, work->bytes, capacity + API_BODY_PADDING, 1);
    if (!bytes)
        return false;
    work->bytes = bytes;
    work->capacity = capacity;
    return true;
}

/* The size in the trailer is only a claim, so room grows with what has come out. One byte past the
 * limit shows that there is more. */
static bool make_room(unpacking *work)
{
    enum { LEAST_GROWTH = 16 << 10 };
    return resize(work, least(work->size + work->size / 4 + LEAST_GROWTH, work->limit + 1));
}

static gzip_verdict inflate_member(unpacking *work, z_stream *stream)
{
    for (int status = inflateReset(stream); status != Z_STREAM_END;) {
        if (fl_should_stop(work->ctx) || (work->size == work->capacity && !make_room(work)))
            return GZIP_REFUSED;
        stream->next_in = work->at;
        stream->avail_in = (unsigned)least((size_t)(work->end - work->at), STEP_BYTES);
        stream->next_out = (unsigned char *)work->bytes + work->size;
        stream->avail_out = (unsigned)least(work->capacity - work->size, STEP_BYTES);
        status = inflate(stream, Z_NO_FLUSH);
        work->at = stream->next_in;
        work->size = (size_t)((char *)stream->next_out - work->bytes);
        if (work->size > work->limit)
            return GZIP_TOO_LARGE;
        if (status == Z_MEM_ERROR)
            return GZIP_REFUSED;
        if (status == Z_BUF_ERROR)
            return broken(work, "is gzip that was cut short. Copy it again, in full");
        if (status != Z_OK && status != Z_STREAM_END)
            return broken(work, "is gzip that has been damaged. Copy it again, as binary data");
    }
    return GZIP_OK;
}

static gzip_verdict inflate_members(unpacking *work, z_stream *stream)
{
    /* bgzip writes whole members, so only its empty last one shows that none is missing. */
    bool lacks_last_block = false;
    while (starts_member(work->at, work->end)) {
        size_t size_before = work->size;
        bool is_block = starts_bgzip_block(work->at, work->end);
        gzip_verdict verdict = inflate_member(work, stream);
        if (verdict != GZIP_OK)
            return verdict;
        lacks_last_block = is_block && work->size > size_before;
    }
    if (lacks_last_block)
        return broken(work, "is from bgzip but lacks its last block, so it was cut short. Copy it "
                            "again, in full");
    /* Tapes and some archivers fill the last block with zeros. */
    size_t left = (size_t)(work->end - work->at);
    if (left > 0 && (*work->at != 0 || memcmp(work->at, work->at + 1, left - 1) != 0))
        return broken(work, "has other bytes after its gzip data. Compress all of it, in one go");
    return GZIP_OK;
}

/* One float64 in 2^24 starts as gzip does. Hardly any goes on to a header with known flags, level
 * and system. */
static bool could_be_samples(const api_request *request)
{
    if (!media_type_is(request->content_type, MEDIA_TYPE_BINARY) ||
        request->body_size % sizeof(double) != 0)
        return false;
    const unsigned char *header = (const unsigned char *)request->body;
    return request->body_size < 10 || header[3] > 31 || header[8] > 4 ||
           (header[9] > 19 && header[9] != 255);
}

static gzip_verdict unpack_layer(const fl_context *ctx, api_request *request, bool is_declared,
                                 size_t limit, api_response *response)
{
    const unsigned char *packed = (const unsigned char *)request->body;
    unpacking work = {.ctx = ctx, .at = packed, .end = packed + request->body_size, .limit = limit};
    z_stream stream = gzip_stream(ctx);
    gzip_verdict verdict = GZIP_REFUSED;
    if (!starts_member(work.at, work.end)) {
        if (!is_declared)
            return GZIP_OK;
        verdict = broken(&work, "is not gzip, though its Content-Encoding says so. Compress it, or "
                                "leave that header out");
    } else if (inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER) == Z_OK) {
        verdict = inflate_members(&work, &stream);
        inflateEnd(&stream);
    }

    if (verdict == GZIP_OK && !resize(&work, work.size))
        verdict = GZIP_REFUSED;
    if (verdict == GZIP_OK) {
        fl_free(ctx, request->body);
        request->body = work.bytes;
        request->body_size = work.size;
        return GZIP_OK;
    }
    fl_free(ctx, work.bytes);
    if (verdict == GZIP_BROKEN && !is_declared && could_be_samples(request))
        return GZIP_OK;
    if (verdict == GZIP_BROKEN)
        api_response_problem(response, 400, NULL, "The body %s.", work.fault);
    return verdict;
}

gzip_verdict gzip_unpack(const fl_context *ctx, api_request *request, bool is_declared,
                         size_t limit, api_response *response)
{
    gzip_verdict verdict =
        is_declared ? unpack_layer(ctx, request, true, limit, response) : GZIP_OK;
    return verdict == GZIP_OK ? unpack_layer(ctx, request, false, limit, response) : verdict;
}
