/* The order in which samples are fitted: by group, then by position. A batch shares one layout. */
#ifndef FL_LAYOUT_H
#define FL_LAYOUT_H

#include <stdint.h>

#include "core/base/context.h"

typedef struct {
    size_t n;
    uint32_t *order; /* the sent index of each sorted sample; NULL if they came sorted */
    size_t n_groups;
    size_t *group_start; /* n_groups + 1 sorted indices; NULL if no groups were given */
} fl_layout;

/* groups holds n ids below n_groups, numbered by first appearance; positions holds n finite values,
 * and ties keep their order. Either may be NULL. O(n). Release the layout whatever the status. */
fl_status fl_layout_sort(const fl_context *ctx, size_t n, const uint32_t *groups, size_t n_groups,
                         const double *positions, fl_layout *layout);
void fl_layout_release(const fl_context *ctx, fl_layout *layout);

/* For g up to n_groups, where it gives n. */
static inline size_t fl_layout_group_start(const fl_layout *layout, size_t g)
{
    if (layout->group_start)
        return layout->group_start[g];
    return g == 0 ? 0 : layout->n;
}

static inline size_t fl_layout_sent_index(const fl_layout *layout, size_t sorted_index)
{
    return layout->order ? layout->order[sorted_index] : sorted_index;
}

#endif
