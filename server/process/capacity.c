#include "server/process/capacity.h"

#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <sys/resource.h>

#include "server/process/blas.h"
#include "server/process/complain.h"
#include "server/process/machine.h"

/* A connection's buffer, stack and thread-local storage. The first few hundred are part of the
 * program's fixed size; more take a sixteenth of --max-memory. */
enum { CONNECTION_BYTES = 192 << 10, FREE_CONNECTIONS = 256, MOST_CONNECTIONS = 4096 };

static size_t at_most(size_t value, double limit)
{
    return (double)value > limit ? (size_t)limit : value;
}

static size_t connection_limit(size_t max_memory)
{
    size_t limit = at_most(FREE_CONNECTIONS + max_memory / 16 / CONNECTION_BYTES, MOST_CONNECTIONS);
    /* Half of the descriptors are left for connections that are closing. */
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return at_most(limit, (double)files.rlim_max / 2);
}

/* If --threads leaves CPUs for other programs, brief work keeps to it as well. Otherwise the lanes
 * only bound the callers of OpenBLAS. */
static size_t quick_lane_count(size_t threads)
{
    enum { MOST_LANES = 32 };
    bool leaves_cpus = threads < machine_limits_read("").cpus;
    return leaves_cpus ? at_most(threads, MOST_LANES) : MOST_LANES;
}

/* Any thread that computes may call OpenBLAS, so each needs a buffer. They get up to half of the
 * room. Brief work has a quarter of them or what --threads leaves, but no more than long work.
 * Returns the room left. */
static double reserve_blas_buffers(double room, size_t *threads, size_t *quick_lanes)
{
    double affordable = fmax(2, floor(room / 2 / BLAS_BUFFER_BYTES));
    *threads = at_most(*threads, affordable - (double)at_most(*quick_lanes, ceil(affordable / 4)));
    *quick_lanes = at_most(*quick_lanes, fmin((double)*threads, affordable - (double)*threads));
    blas_reserve_buffers(*threads + *quick_lanes);
    return room - (double)(*threads + *quick_lanes) * BLAS_BUFFER_BYTES;
}

/* Each further arena of malloc reserves 64 MiB, and a thread's stack 8 MiB. */
static void shrink_reservations(void)
{
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

/* Of what the buffers leave, requests get a third, as a block that grows is mapped twice for a
 * moment. The cache gets a twelfth, and the stacks of connections the rest. */
static bool fit_address_space(double room, server_options *options, server_capacity *capacity)
{
    double shortfall = 2.0 * BLAS_BUFFER_BYTES + 3.0 * LEAST_MEMORY - room;
    if (shortfall > 0)
        return complain("the address space is too small for OpenBLAS's buffers: raise its limit "
                        "(ulimit -v, ulimit -d or strict overcommit) by %.0fM",
                        ceil(shortfall / (1 << 20)));
    shrink_reservations();
    room = reserve_blas_buffers(room, &options->threads, &capacity->quick_lanes);
    options->max_memory = at_most(options->max_memory, room / 3);
    options->svd_cache = at_most(options->svd_cache, room / 12);
    capacity->connections =
        at_most(connection_limit(options->max_memory), room / 4 / (STACK_BYTES + CONNECTION_BYTES));
    return true;
}

bool capacity_plan(server_options *options, server_capacity *capacity)
{
    capacity->quick_lanes = quick_lane_count(options->threads);
    capacity->connections = connection_limit(options->max_memory);
    /* The budget cannot see what malloc keeps. Let it keep little, but enough that small requests
     * make no system calls. */
    mallopt(M_ARENA_MAX, 8);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    double room = machine_address_space("");
    capacity->narrowed = isfinite(room);
    if (capacity->narrowed && !fit_address_space(room, options, capacity))
        return false;
    size_t charged = capacity->connections - at_most(capacity->connections, FREE_CONNECTIONS);
    capacity->request_memory = options->max_memory - charged * CONNECTION_BYTES;
    return true;
}
