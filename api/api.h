/* The service without its sockets: the bytes of a request in, a status and bytes out. */
#ifndef API_H
#define API_H

#include <stdbool.h>
#include <stddef.h>

#include "core/base/context.h"
#include "core/preconditioned/svd_cache.h"

/* What outlives a request: the SVD cache and the OpenAPI document. Safe to share among threads. */
typedef struct api_service api_service;

typedef struct {
    size_t svd_cache_bytes;
    bool needs_token;   /* only for the OpenAPI document to say so */
    bool omits_openapi; /* for a quicker start; api_openapi is then NULL */
} api_settings;

/* NULL if out of memory. Call it before any other thread starts: it sets the process-wide options
 * of cJSON and OpenBLAS. */
api_service *api_service_new(const api_settings *settings);
void api_service_free(api_service *service);

/* The OpenAPI document, as a string that lives as long as the service. */
const char *api_openapi(const api_service *service);

fl_svd_cache_stats api_svd_cache_stats(api_service *service);

/* The endpoints under /v1/, all POST, are numbered from 0. */
size_t api_endpoint_count(void);
const char *api_endpoint_path(size_t endpoint);
/* api_endpoint_count() if the path names none. */
size_t api_endpoint_find(const char *path);

/* Already percent-decoded. The value is NULL for a name with no "=". */
typedef struct {
    const char *name;
    size_t name_size;
    const char *value;
    size_t value_size;
} api_query_pair;

/* Parsers read ahead in whole words and vectors, so this many zero bytes follow a body. */
enum { API_BODY_PADDING = 64 };

typedef struct {
    size_t endpoint;
    const char *content_type; /* the header, or NULL */
    const char *accept;       /* the header, or NULL */
    const api_query_pair *query;
    size_t query_count;
    /* From the context's allocator, with its padding. api_handle frees it, as early as it can. */
    char *body;
    size_t body_size;
    /* NULL, or UTF-8 that sets the reply apart from others that it will be joined to. It is `name`
     * in JSON and the signal's name in CSV and SEG, where those of a batch are NAME:SIGNAL. */
    const char *name;
} api_request;

typedef struct {
    const char *bytes;
    size_t size;
} api_piece;

enum { API_PROBLEM_BYTES = 8192 };

/* It may point into itself, so it is never copied. */
typedef struct {
    unsigned status;
    const char *content_type;
    /* The body is these, joined. Large replies are written in parts, side by side. */
    const api_piece *pieces;
    size_t piece_count;
    /* FL_ENOMEM or FL_ESTOPPED if the context ended the request. The host knows why, and may word
     * a better problem. */
    fl_status cause;
    double parse_seconds, solve_seconds, encode_seconds;

    /* Private. A problem needs no allocation, so it cannot fail. */
    struct api_arena *memory;
    api_piece problem_piece;
    char problem[API_PROBLEM_BYTES];
} api_response;

/* Always fills the response, with a problem if need be. All memory comes from ctx, which must stay
 * valid until api_response_release. Safe on many threads at once. */
void api_handle(api_service *service, const fl_context *ctx, const api_request *request,
                api_response *response);

/* Whether the query could be right for some body, which is not looked at. If not, the response is
 * the problem. It needs no release. */
bool api_check_query(const api_request *request, api_response *response);

/* Makes a zeroed or filled response an RFC 9457 problem, keeping its timings. `field` may be NULL.
 * Any bytes may go into the text: they are escaped, and cut to fit. */
void api_response_problem(api_response *response, unsigned status, const char *field,
                          const char *detail_format, ...) __attribute__((format(printf, 4, 5)));

/* The 404 for a path that names nothing, with the nearest endpoint as a hint. */
void api_response_not_found(api_response *response, const char *path);

/* Frees the body. Accepts a zeroed response. */
void api_response_release(api_response *response);

#endif
