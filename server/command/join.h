#ifndef SERVER_JOIN_H
#define SERVER_JOIN_H

#include "server/command/spool.h"

/* Prints the named results of several files as one: JSON as the `results` of a batch, and CSV or
 * SEG under one header, which has every column that any of them has. All must be of the type given.
 * Complains if it fails. */
bool join_results(const result_spool *spool, const spooled_result *results, size_t count,
                  const char *content_type);

#endif
