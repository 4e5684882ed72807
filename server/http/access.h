/* Who may call: the bearer token of --token-file, the browser origins of --cors, and the names of
 * --allowed-hosts. */
#ifndef SERVER_ACCESS_H
#define SERVER_ACCESS_H

#include <stdbool.h>

#include "server/http/head.h"
#include "server/process/options.h"

enum { TOKEN_BYTES = 4096 };

typedef struct {
    char token[TOKEN_BYTES]; /* padded with zeros, and empty if none is needed */
    const char *origins;     /* NULL if no other origin may call */
    const char *hosts;       /* or NULL */
    const char *own_host;    /* --host */
    bool on_loopback;        /* to be set once the service listens */
} access_rules;

/* The rules start zeroed. Complains if the options make no sense. */
bool access_load(access_rules *rules, const server_options *options);

/* `authorization` is the header, or NULL. The time taken does not depend on the token. */
bool access_admits(const access_rules *rules, const char *authorization);

/* What to send as Access-Control-Allow-Origin, or NULL. `origin` is the header, or NULL. */
const char *access_allowed_origin(const access_rules *rules, const char *origin);

/* Whether a request with this Origin comes from the service's own page. `fetch_site` is the header
 * Sec-Fetch-Site, or NULL: by it a browser vouches for a page behind a proxy that rewrites Host. */
bool access_is_own_origin(const char *origin, const char *fetch_site,
                          const request_address *address);

/* Any site can point its name at 127.0.0.1, and its pages then pass for the service's own. So on
 * loopback, or with --allowed-hosts, only local and listed names are admitted. */
bool access_admits_host(const access_rules *rules, const request_address *address);

#endif
