/* Large blocks, straight from the kernel and kept for reuse: touching a fresh page costs more than
 * solving the samples on it. With malloc alone, JSON of 10^6 samples takes twice the processor
 * time.
 *
 * A block is a power of two up to a huge page, or a run of huge pages. Runs are kept as single
 * pages and remapped into the next run, whatever its size. So steady traffic touches no fresh
 * pages, growth copies nothing, and huge pages never outnumber the most that were in use at once.
 */
#ifndef SERVER_PAGES_H
#define SERVER_PAGES_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum {
    PAGES_SMALLEST = 64 << 10,
    PAGES_SIZES = 6,
    PAGES_HUGE = PAGES_SMALLEST << (PAGES_SIZES - 1),
    PAGES_MOST_KEPT = 4096
};

/* Safe to share among threads. Zeroed, with its lock initialised, it is empty. */
typedef struct {
    pthread_mutex_t lock;
    atomic_size_t kept_bytes;
    struct free_list {
        size_t count;
        size_t fewest; /* the least count since pages_expire last looked */
        void *pieces[PAGES_MOST_KEPT];
    } lists[PAGES_SIZES];
} page_store;

/* The size of the least block that holds so many bytes. */
size_t pages_round_up(size_t bytes);

/* As realloc, but told the old size. Sizes come from pages_round_up, or are 0 for no block. */
void *pages_resize(page_store *store, void *block, size_t old_size, size_t size);

/* Gives kept pages back to the kernel until at most so many bytes remain. */
void pages_trim(page_store *store, size_t bytes);

/* Gives back those that nothing has needed since the last call. */
void pages_expire(page_store *store);

#endif
