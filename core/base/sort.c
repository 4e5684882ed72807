#include "core/base/sort.h"

#include <string.h>

#include "core/base/bits.h"

enum { DIGIT_BITS = 11, BUCKETS = 1 << DIGIT_BITS };

typedef struct {
    uint64_t *ranks;
    uint32_t *indices;
} column_pair;

/* An integer that sorts in the same order as the double. 0 and -0 are equal. */
static uint64_t rank_of(double key)
{
    uint64_t bits = fl_bits_of(key);
    const uint64_t sign = UINT64_C(1) << 63;
    return bits & sign ? -bits : bits | sign;
}

static void sort_by_digit(size_t n, unsigned shift, column_pair from, column_pair to)
{
    uint32_t next[BUCKETS] = {0};
    for (size_t i = 0; i < n; i++)
        next[(from.ranks[i] >> shift) % BUCKETS]++;
    for (uint32_t bucket = 0, total = 0; bucket < BUCKETS; bucket++) {
        total += next[bucket];
        next[bucket] = total - next[bucket];
    }
    for (size_t i = 0; i < n; i++) {
        uint32_t slot = next[(from.ranks[i] >> shift) % BUCKETS]++;
        to.ranks[slot] = from.ranks[i];
        to.indices[slot] = from.indices[i];
    }
}

fl_status fl_sort_order(const fl_context *ctx, size_t n, const double *keys, uint32_t *order)
{
    uint64_t *scratch = fl_alloc(ctx, n, 2 * sizeof(uint64_t) + sizeof(uint32_t));
    if (!scratch)
        return FL_ENOMEM;
    column_pair sorted = {scratch, order}, spare = {scratch + n, (uint32_t *)(scratch + 2 * n)};

    uint64_t varying = 0;
    for (size_t i = 0; i < n; i++) {
        sorted.ranks[i] = rank_of(keys[i]);
        order[i] = (uint32_t)i;
        varying |= sorted.ranks[i] ^ sorted.ranks[0];
    }

    /* Bits that all keys share cost no pass: whole numbers share most of theirs. */
    fl_status status = FL_OK;
    while (varying != 0 && status == FL_OK) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        varying &= ~((uint64_t)(BUCKETS - 1) << shift);
        sort_by_digit(n, shift, sorted, spare);
        column_pair previous = sorted;
        sorted = spare;
        spare = previous;
        status = fl_should_stop(ctx) ? FL_ESTOPPED : FL_OK;
    }
    if (sorted.indices != order)
        memcpy(order, sorted.indices, n * sizeof *order);
    fl_free(ctx, scratch);
    return status;
}
