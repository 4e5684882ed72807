/* Merges a run of neighbouring segments in the order in which the FLSA's path does. Private to
 * core/flsa. */
#ifndef FL_FLSA_MERGE_H
#define FL_FLSA_MERGE_H

#include "core/base/context.h"
#include "core/signal/path.h"
#include "core/signal/pool.h"

/* The segments of one group at some penalty. At penalty 0 they are the samples, and the last two
 * arrays are NULL. */
typedef struct {
    double lambda;
    fl_series segments;       /* their means and weights */
    const double *residue;    /* what each mean lost in rounding */
    const uint32_t *boundary; /* the one that follows each segment */
} fl_stage;

static inline size_t fl_stage_boundary(const fl_stage *stage, size_t i)
{
    return stage->boundary ? stage->boundary[i] : i;
}

/* Zero it, then set the first three members. */
typedef struct {
    const fl_context *ctx;
    fl_path path;      /* of the group, with its signs already set */
    double *curvature; /* of the group, or NULL */
    /* Set if the order of two merges matters, and doubles cannot tell it. */
    bool is_ambiguous;
    /* The largest rounding of a level near 0 that decided the order of two merges. It matters only
     * if some samples are smaller than it. */
    double widest_tie;

    /* Scratch, which grows to fit the longest run: at most 64 bytes a segment. */
    struct fl_merge_node *nodes;
    uint32_t *winners;
    size_t capacity;
    size_t merges;
} fl_merger;

/* Merges segments start to end - 1 into one, which it returns, and records each knot. The
 * boundaries on either side of the run must last until `ceiling`, and those within it must not. */
fl_status fl_merge_run(fl_merger *merger, const fl_stage *stage, size_t start, size_t end,
                       double ceiling, fl_pool *merged);

/* Frees the scratch. The merger can be used again. */
void fl_merger_release(fl_merger *merger);

#endif
