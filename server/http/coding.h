/* Content-Encoding and Accept-Encoding (RFC 9110, 8.4 and 12.5.3). */
#ifndef SERVER_CODING_H
#define SERVER_CODING_H

#include <stdbool.h>

typedef enum { CODING_NONE, CODING_GZIP, CODING_UNKNOWN } content_coding;

/* Each takes the header's value, or NULL. */
content_coding coding_named(const char *content_encoding);
bool coding_prefers_gzip(const char *accept_encoding);

#endif
