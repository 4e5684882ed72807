/* Compresses a reply on several threads, as pigz does: each chunk is deflated alone and ends on a
 * byte, so that together they are one member of gzip. Many clients would read only the first of
 * several. */
#ifndef SERVER_GZIP_PACK_H
#define SERVER_GZIP_PACK_H

#include "api/api.h"

/* Replaces the response's body, and frees the old one. False, with the response as it was, if the
 * context gave no memory or said to stop. */
bool gzip_pack(const fl_context *ctx, api_response *response);

#endif
