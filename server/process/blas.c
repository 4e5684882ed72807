#include "server/process/blas.h"

#include <sched.h>
#include <stdbool.h>

/* OpenBLAS exports these, but declares them in no installed header. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

void blas_reserve_buffers(size_t count)
{
    void *buffers[BLAS_MOST_CALLERS];
    for (size_t i = 0; i < count; i++)
        buffers[i] = blas_memory_alloc(0);
    for (size_t i = 0; i < count; i++)
        blas_memory_free(buffers[i]);
}

/* As it loads, OpenBLAS starts a thread with a buffer for each further CPU, though the service uses
 * none. It is too early then to set OPENBLAS_NUM_THREADS, so it is shown only one CPU. */
static cpu_set_t own_cpus;
static bool cpus_hidden;

static void hide_cpus(void)
{
    int current = sched_getcpu();
    if (current < 0 || sched_getaffinity(0, sizeof own_cpus, &own_cpus) != 0)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)current, &one);
    cpus_hidden = sched_setaffinity(0, sizeof one, &one) == 0;
}

/* These run before any library's constructor, and after all of them. */
__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(void) = hide_cpus;

__attribute__((constructor)) static void after_libraries(void)
{
    if (cpus_hidden)
        sched_setaffinity(0, sizeof own_cpus, &own_cpus);
}
