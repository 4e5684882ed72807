/* Scratch memory for a method of many steps, freed by scope so that no step needs a clean-up. */
#ifndef FL_SCRATCH_H
#define FL_SCRATCH_H

#include "core/base/context.h"

typedef struct {
    const fl_context *ctx;
    union fl_scratch_block *newest;
} fl_scratch;

/* Declares scratch whose blocks are freed when the enclosing scope ends. */
#define FL_SCRATCH(name, context)                                                                  \
    __attribute__((cleanup(fl_scratch_free))) fl_scratch name = {.ctx = (context)}

/* As fl_alloc and fl_alloc_zeroed. */
void *fl_scratch_take(fl_scratch *scratch, size_t count, size_t size);
void *fl_scratch_zeroed(fl_scratch *scratch, size_t count, size_t size);

void fl_scratch_free(fl_scratch *scratch);

#endif
