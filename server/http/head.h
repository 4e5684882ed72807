/* The request line and the headers: their limits, and faults that libmicrohttpd lets through. */
#ifndef SERVER_HEAD_H
#define SERVER_HEAD_H

#include <microhttpd.h>

#include "api/api.h"

/* libmicrohttpd's buffer holds a request's head, then the reply's. */
enum { HEAD_BUFFER_BYTES = 64 << 10, MOST_QUERY_PAIRS = 64 };

typedef enum { TARGET_VALID, TARGET_TOO_LONG, TARGET_TOO_MANY_PAIRS, TARGET_HAS_ZERO } target_fault;

/* Takes the target as it came, before libmicrohttpd decodes it. A faulty one loses its query, as
 * libmicrohttpd hangs up with no reply if the parameters overflow its buffer. */
target_fault head_screen_target(char *target);

/* Whether the head is within the limits and has one meaning. If not, fills in the refusal. The
 * connection must then close, as there is no telling where the body ends. */
bool head_is_valid(struct MHD_Connection *http, target_fault fault, api_response *refusal);

typedef struct {
    const char *path;
    const char *host; /* with any port, and not terminated; NULL if the request names none */
    size_t host_size;
} request_address;

/* From the decoded target and Host. A target in absolute form overrides Host (RFC 9112, 3.2.2). */
request_address head_address(struct MHD_Connection *http, const char *target);

#endif
