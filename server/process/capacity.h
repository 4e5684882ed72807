/* How much the service takes on at once, from its options and the limits of its process. */
#ifndef SERVER_CAPACITY_H
#define SERVER_CAPACITY_H

#include <stdbool.h>

#include "server/process/options.h"

/* Of a connection's thread. Under a huge page, lest the kernel give it one. */
enum { STACK_BYTES = 1 << 20 };

typedef struct {
    size_t connections, quick_lanes;
    size_t request_memory; /* --max-memory, less what connections take */
    bool narrowed;         /* to fit a limited address space */
} server_capacity;

/* Call it before any thread starts. Where the address space is limited, it lowers --threads,
 * --max-memory and --svd-cache to what fits, or complains that nothing does. */
bool capacity_plan(server_options *options, server_capacity *capacity);

#endif
