/* Who may call: the bearer token of --token-file and the browser origins of --cors. */
#ifndef SERVER_ACCESS_H
#define SERVER_ACCESS_H

#include <stdbool.h>

#include "server/process/options.h"

enum { TOKEN_BYTES = 4096 };

typedef struct {
    char token[TOKEN_BYTES]; /* padded with zeros, and empty if none is needed */
    const char *origins;     /* NULL if no other origin may call */
} access_rules;

/* The rules start zeroed. Complains if the options make no sense. */
bool access_load(access_rules *rules, const server_options *options);

/* `authorization` is the header, or NULL. The time taken does not depend on the token. */
bool access_admits(const access_rules *rules, const char *authorization);

/* What to send as Access-Control-Allow-Origin, or NULL. `origin` is the header, or NULL. */
const char *access_allowed_origin(const access_rules *rules, const char *origin);

#endif
