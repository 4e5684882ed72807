/* Decompositions (svd.h) kept by length, within a budget of bytes, least recently used out first.
 * Safe on many threads at once. */
#ifndef FL_SVD_CACHE_H
#define FL_SVD_CACHE_H

#include "core/base/context.h"
#include "core/preconditioned/svd.h"

typedef struct fl_svd_cache fl_svd_cache;

typedef struct {
    size_t bytes;   /* never above the budget */
    size_t entries; /* including those still being computed */
    size_t hits;    /* including those that waited for another caller's work */
    size_t misses;  /* decompositions begun */
    size_t evictions;
} fl_svd_cache_stats;

/* NULL if out of memory. The cache outlives requests, so its memory comes from malloc. */
fl_svd_cache *fl_svd_cache_new(size_t budget_bytes);
/* Accepts NULL. Nothing may still be on loan. */
void fl_svd_cache_free(fl_svd_cache *cache);

fl_svd_cache_stats fl_svd_cache_read_stats(fl_svd_cache *cache);

/* Lends the decomposition for length n, from 1 to FL_SVD_MAX_LENGTH, computing it if need be.
 *
 * Callers who want a length that is being computed wait for it, polling their own context, and one
 * of them takes over if that work fails. Other lengths never wait. A decomposition that does not
 * fit beside those on loan is made in the caller's memory, for that caller alone. */
fl_status fl_svd_cache_borrow(fl_svd_cache *cache, const fl_context *ctx, size_t n,
                              const fl_svd **svd);
/* Ends a loan, with the context that began it. */
void fl_svd_cache_return(fl_svd_cache *cache, const fl_context *ctx, const fl_svd *svd);

#endif
