#include "core/base/scratch.h"

#include <stdint.h>
#include <string.h>

union fl_scratch_block {
    union fl_scratch_block *older;
    max_align_t alignment;
};

void *fl_scratch_take(fl_scratch *scratch, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    union fl_scratch_block *block = fl_alloc(scratch->ctx, sizeof *block + bytes, 1);
    if (!block)
        return NULL;
    block->older = scratch->newest;
    scratch->newest = block;
    return block + 1;
}

void *fl_scratch_zeroed(fl_scratch *scratch, size_t count, size_t size)
{
    void *block = fl_scratch_take(scratch, count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

void fl_scratch_free(fl_scratch *scratch)
{
    while (scratch->newest) {
        union fl_scratch_block *block = scratch->newest;
        scratch->newest = block->older;
        fl_free(scratch->ctx, block);
    }
}
