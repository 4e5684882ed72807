/* Bodies and files in gzip (RFC 1952), of one member or of many, as bgzip writes them. */
#ifndef SERVER_GZIP_UNPACK_H
#define SERVER_GZIP_UNPACK_H

#include "api/api.h"

typedef enum {
    GZIP_OK,
    GZIP_BROKEN,    /* the response says how */
    GZIP_TOO_LARGE, /* past the limit */
    GZIP_REFUSED    /* the context gave no memory, or said to stop */
} gzip_verdict;

/* Replaces the request's body with what it holds, once if `is_declared` (by Content-Encoding) and
 * once if it is then a .gz file. The body comes from ctx, with room for its padding, and is still
 * the caller's afterwards. Unpacking ends as soon as it passes `limit` bytes. */
gzip_verdict gzip_unpack(const fl_context *ctx, api_request *request, bool is_declared,
                         size_t limit, api_response *response);

#endif
