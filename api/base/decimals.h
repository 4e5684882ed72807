/* Reading a list of plain decimals, which is most of a large request, in vectors. */
#ifndef API_DECIMALS_H
#define API_DECIMALS_H

#include <stddef.h>

/* The starts of items are written in whole blocks, so they need more room than there are items. */
enum { API_DECIMALS_AT_ONCE = 128, API_STARTS_ROOM = API_DECIMALS_AT_ONCE + 72 };

/* Reads items from `at` on that are each followed by a comma, of which there must be `count`.
 * Returns how many: at most API_DECIMALS_AT_ONCE, and 0 if the processor has no such vectors or
 * `at` is too near the start of the body. An item such as -12.5 or 7, after at most one space,
 * becomes the nearest double. Any other becomes NaN, as do a few that are hard to round. `starts`
 * gets where each item starts, and then the next.
 *
 * It loads whole vectors: any bytes of the body before `at`, and 63 past the last comma. */
size_t api_read_decimals(const char *body, const char *at, size_t count, double *values,
                         const char *starts[API_STARTS_ROOM]);

#endif
