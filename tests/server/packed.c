#include "tests/server/packed.h"

#include <check.h>
#include <zlib.h>

void add_member(packed_file *file, const void *bytes, size_t size, bool is_block)
{
    z_stream stream = {.next_in = (void *)bytes,
                       .avail_in = (unsigned)size,
                       .next_out = file->bytes + file->size,
                       .avail_out = (unsigned)(sizeof file->bytes - file->size)};
    ck_assert_int_eq(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    unsigned char extra[] = {'B', 'C', 2, 0, 0, 0};
    gz_header header = {.extra = extra, .extra_len = sizeof extra, .os = 255};
    if (is_block)
        deflateSetHeader(&stream, &header);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    file->size += stream.total_out;
    deflateEnd(&stream);
}
