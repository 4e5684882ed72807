#include "server/resources/pages.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

size_t pages_round_up(size_t bytes)
{
    if (bytes > PAGES_HUGE)
        return (bytes + PAGES_HUGE - 1) / PAGES_HUGE * PAGES_HUGE;
    size_t size = PAGES_SMALLEST;
    while (size < bytes)
        size *= 2;
    return size;
}

static struct free_list *list_for(page_store *store, size_t size)
{
    return &store->lists[__builtin_ctzl(size / PAGES_SMALLEST)];
}

/* NULL if none of this size is kept. */
static void *take_piece(page_store *store, size_t size)
{
    struct free_list *list = list_for(store, size);
    void *piece = NULL;
    pthread_mutex_lock(&store->lock);
    if (list->count > 0) {
        piece = list->pieces[--list->count];
        store->kept_bytes -= size;
        if (list->fewest > list->count)
            list->fewest = list->count;
    }
    pthread_mutex_unlock(&store->lock);
    return piece;
}

static void keep_piece(page_store *store, void *piece, size_t size)
{
    struct free_list *list = list_for(store, size);
    pthread_mutex_lock(&store->lock);
    bool fits = list->count < PAGES_MOST_KEPT;
    if (fits) {
        list->pieces[list->count++] = piece;
        store->kept_bytes += size;
    }
    pthread_mutex_unlock(&store->lock);
    if (!fits)
        munmap(piece, size);
}

static bool drop_piece(page_store *store, size_t size)
{
    void *piece = take_piece(store, size);
    if (piece)
        munmap(piece, size);
    return piece != NULL;
}

/* From the end, so that the start, which is surest to have been touched, is taken first. */
static void keep_block(page_store *store, char *block, size_t size)
{
    size_t piece = size < PAGES_HUGE ? size : PAGES_HUGE;
    for (; size > 0; size -= piece)
        keep_piece(store, block + size - piece, piece);
}

static char *map_fresh(size_t size)
{
    char *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

/* Only aligned addresses get huge pages. */
static char *map_fresh_run(size_t size)
{
    char *wider = map_fresh(size + PAGES_HUGE);
    if (!wider)
        return NULL;
    size_t before = -(uintptr_t)wider % PAGES_HUGE;
    if (before > 0)
        munmap(wider, before);
    munmap(wider + before + size, PAGES_HUGE - before);
    madvise(wider + before, size, MADV_HUGEPAGE);
    return wider + before;
}

/* Remapping fails only when the process is near its limit of mappings. */
static void move_huge_page(char *from, char *to)
{
    if (mremap(from, PAGES_HUGE, PAGES_HUGE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == MAP_FAILED) {
        memcpy(to, from, PAGES_HUGE);
        munmap(from, PAGES_HUGE);
    }
}

/* A run made of the pages of a shorter one, then of kept pages, then of fresh ones. */
static char *assemble_run(page_store *store, char *shorter, size_t shorter_size, size_t size)
{
    char *run = map_fresh_run(size);
    for (size_t at = 0; run && at < size; at += PAGES_HUGE) {
        char *page = at < shorter_size ? shorter + at : take_piece(store, PAGES_HUGE);
        if (!page)
            break;
        move_huge_page(page, run + at);
    }
    return run;
}

static char *new_block(page_store *store, size_t size)
{
    if (size > PAGES_HUGE)
        return assemble_run(store, NULL, 0, size);
    char *kept = take_piece(store, size);
    if (kept)
        return kept;
    return size == PAGES_HUGE ? map_fresh_run(size) : map_fresh(size);
}

void *pages_resize(page_store *store, void *block, size_t old_size, size_t size)
{
    if (old_size >= PAGES_HUGE && size > old_size)
        return assemble_run(store, block, old_size, size);
    if (size >= PAGES_HUGE && size <= old_size) {
        keep_block(store, (char *)block + size, old_size - size);
        return block;
    }
    char *moved = size > 0 ? new_block(store, size) : NULL;
    if (moved && block)
        memcpy(moved, block, size < old_size ? size : old_size);
    if (moved || size == 0)
        keep_block(store, block, old_size);
    return moved;
}

void pages_trim(page_store *store, size_t bytes)
{
    for (size_t size = PAGES_HUGE; size >= PAGES_SMALLEST && store->kept_bytes > bytes;)
        if (!drop_piece(store, size))
            size /= 2;
}

void pages_expire(page_store *store)
{
    for (size_t size = PAGES_SMALLEST; size <= PAGES_HUGE; size *= 2) {
        struct free_list *list = list_for(store, size);
        pthread_mutex_lock(&store->lock);
        size_t unneeded = list->fewest;
        list->fewest = list->count;
        pthread_mutex_unlock(&store->lock);
        while (unneeded > 0 && drop_piece(store, size))
            unneeded--;
    }
}
