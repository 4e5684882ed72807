/* The results of several files, kept in a nameless temporary file until all are known. So no thread
 * waits for an earlier file, and memory does not grow with their number. */
#ifndef SERVER_SPOOL_H
#define SERVER_SPOOL_H

#include <stdatomic.h>

#include "api/api.h"
#include "api/base/text.h"

typedef struct {
    int descriptor;
    atomic_size_t size;
} result_spool;

/* Zeroed if its file has no result. */
typedef struct {
    const char *content_type;
    size_t offset, size;
} spooled_result;

/* Each of these complains if it fails. */
bool spool_open(result_spool *spool);

/* Safe on many threads at once. */
bool spool_add(result_spool *spool, const api_response *response, spooled_result *result);

/* Calls `visit` with the text of each result that there is, in order, until it returns false. */
typedef bool spool_visitor(void *argument, api_text text);
bool spool_visit(const result_spool *spool, const spooled_result *results, size_t count,
                 spool_visitor *visit, void *argument);

#endif
