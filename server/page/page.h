/* The page's files, which are compiled into the program. */
#ifndef SERVER_PAGE_H
#define SERVER_PAGE_H

#include <stddef.h>

/* The Content-Security-Policy header of every file of the page: it may run its own scripts and call
 * its own origin, and nothing else. */
#define PAGE_POLICY                                                                                \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

typedef struct {
    const char *path, *content_type, *bytes;
    size_t size;
} page_asset;

/* The file served at a URL's path, such as "/", or NULL. It lives as long as the process. */
const page_asset *page_find(const char *path);

#endif
