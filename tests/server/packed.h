/* Makes gzip for the tests, with zlib alone. */
#ifndef TESTS_SERVER_PACKED_H
#define TESTS_SERVER_PACKED_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. */
typedef struct {
    size_t size;
    unsigned char bytes[1 << 20];
} packed_file;

/* Appends a member, with bgzip's extra field if it is a block. */
void add_member(packed_file *file, const void *bytes, size_t size, bool is_block);

#endif
