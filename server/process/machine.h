/* What this process may use of the machine, within its affinity mask and its control groups. */
#ifndef SERVER_MACHINE_H
#define SERVER_MACHINE_H

#include <stddef.h>

typedef struct {
    size_t cpus; /* a fraction of one rounds up */
    size_t memory;
} machine_limits;

/* Reads control groups of version 1 or 2 under `root`, which is "" but in tests. */
machine_limits machine_limits_read(const char *root);

/* How many more bytes the process can map, under ulimit -v, ulimit -d and strict overcommit.
 * Infinite if none of them applies. */
double machine_address_space(const char *root);

#endif
