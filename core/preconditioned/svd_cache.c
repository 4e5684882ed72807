#include "core/preconditioned/svd_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

enum { POLL_NANOSECONDS = 2000000, NANOSECONDS = 1000000000 };

typedef struct entry {
    fl_svd svd; /* first, so that a loan leads back to its entry */
    TAILQ_ENTRY(entry) by_age;
    size_t borrowers;
    bool cached; /* otherwise it is in its only borrower's memory */
    bool ready;
    double factors[];
} entry;

struct fl_svd_cache {
    pthread_mutex_t lock; /* over all that follows; never held while computing or polling */
    pthread_cond_t settled;
    size_t budget;
    size_t lent_bytes;
    fl_svd_cache_stats stats;
    TAILQ_HEAD(, entry) oldest_first;
    entry *by_length[FL_SVD_MAX_LENGTH + 1];
};

static size_t entry_bytes(size_t n)
{
    return sizeof(entry) + fl_svd_size(n) * sizeof(double);
}

static entry *entry_new(const fl_context *ctx, size_t n)
{
    entry *e = fl_alloc(ctx, 1, entry_bytes(n));
    if (e)
        *e = (entry){.svd = {n, e->factors}};
    return e;
}

static void discard(fl_svd_cache *cache, entry *e)
{
    TAILQ_REMOVE(&cache->oldest_first, e, by_age);
    cache->by_length[e->svd.n] = NULL;
    cache->stats.bytes -= entry_bytes(e->svd.n);
    cache->stats.entries--;
    free(e);
}

static void lend(fl_svd_cache *cache, entry *e)
{
    if (e->borrowers++ == 0)
        cache->lent_bytes += entry_bytes(e->svd.n);
}

static void take_back(fl_svd_cache *cache, entry *e)
{
    if (--e->borrowers == 0)
        cache->lent_bytes -= entry_bytes(e->svd.n);
    TAILQ_REMOVE(&cache->oldest_first, e, by_age);
    TAILQ_INSERT_TAIL(&cache->oldest_first, e, by_age);
}

/* A new entry, on loan and not yet ready. NULL if there is no room. */
static entry *admit(fl_svd_cache *cache, size_t n)
{
    size_t bytes = entry_bytes(n);
    if (bytes > cache->budget - cache->lent_bytes)
        return NULL;
    for (entry *e = TAILQ_FIRST(&cache->oldest_first), *next;
         bytes > cache->budget - cache->stats.bytes; e = next) {
        next = TAILQ_NEXT(e, by_age);
        if (e->borrowers == 0) {
            discard(cache, e);
            cache->stats.evictions++;
        }
    }
    entry *e = entry_new(NULL, n);
    if (!e)
        return NULL;
    e->cached = true;
    TAILQ_INSERT_TAIL(&cache->oldest_first, e, by_age);
    cache->by_length[n] = e;
    cache->stats.bytes += bytes;
    cache->stats.entries++;
    lend(cache, e);
    return e;
}

/* Waits while length n is being computed. Called with the lock, and returns with it. */
static fl_status await_length(fl_svd_cache *cache, const fl_context *ctx, size_t n)
{
    while (cache->by_length[n] && !cache->by_length[n]->ready) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        long nanoseconds = until.tv_nsec + POLL_NANOSECONDS;
        until.tv_sec += nanoseconds / NANOSECONDS;
        until.tv_nsec = nanoseconds % NANOSECONDS;
        pthread_cond_timedwait(&cache->settled, &cache->lock, &until);

        pthread_mutex_unlock(&cache->lock);
        bool stop = fl_should_stop(ctx);
        pthread_mutex_lock(&cache->lock);
        if (stop)
            return FL_ESTOPPED;
    }
    return FL_OK;
}

static fl_status compute_cached(fl_svd_cache *cache, const fl_context *ctx, entry *e,
                                const fl_svd **svd)
{
    fl_status status = fl_svd_compute(ctx, &e->svd);
    pthread_mutex_lock(&cache->lock);
    if (status == FL_OK) {
        e->ready = true;
        *svd = &e->svd;
    } else {
        take_back(cache, e);
        discard(cache, e);
    }
    pthread_cond_broadcast(&cache->settled);
    pthread_mutex_unlock(&cache->lock);
    return status;
}

static fl_status compute_uncached(const fl_context *ctx, size_t n, const fl_svd **svd)
{
    entry *e = entry_new(ctx, n);
    fl_status status = e ? fl_svd_compute(ctx, &e->svd) : FL_ENOMEM;
    if (status == FL_OK)
        *svd = &e->svd;
    else
        fl_free(ctx, e);
    return status;
}

fl_status fl_svd_cache_borrow(fl_svd_cache *cache, const fl_context *ctx, size_t n,
                              const fl_svd **svd)
{
    if (n < 1 || n > FL_SVD_MAX_LENGTH)
        return FL_EINVAL;
    pthread_mutex_lock(&cache->lock);
    fl_status status = await_length(cache, ctx, n);
    entry *found = cache->by_length[n], *admitted = NULL;
    if (status == FL_OK && found) {
        cache->stats.hits++;
        lend(cache, found);
        *svd = &found->svd;
    } else if (status == FL_OK) {
        cache->stats.misses++;
        admitted = admit(cache, n);
    }
    pthread_mutex_unlock(&cache->lock);

    if (status != FL_OK || found)
        return status;
    return admitted ? compute_cached(cache, ctx, admitted, svd) : compute_uncached(ctx, n, svd);
}

void fl_svd_cache_return(fl_svd_cache *cache, const fl_context *ctx, const fl_svd *svd)
{
    entry *e = (entry *)svd;
    if (!e->cached) {
        fl_free(ctx, e);
        return;
    }
    pthread_mutex_lock(&cache->lock);
    take_back(cache, e);
    pthread_mutex_unlock(&cache->lock);
}

fl_svd_cache *fl_svd_cache_new(size_t budget_bytes)
{
    fl_svd_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->budget = budget_bytes;
    TAILQ_INIT(&cache->oldest_first);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&cache->settled, &attributes);
    pthread_condattr_destroy(&attributes);
    return cache;
}

void fl_svd_cache_free(fl_svd_cache *cache)
{
    if (!cache)
        return;
    for (size_t n = 1; n <= FL_SVD_MAX_LENGTH; n++)
        free(cache->by_length[n]);
    pthread_cond_destroy(&cache->settled);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

fl_svd_cache_stats fl_svd_cache_read_stats(fl_svd_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    fl_svd_cache_stats stats = cache->stats;
    pthread_mutex_unlock(&cache->lock);
    return stats;
}
