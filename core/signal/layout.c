#include "core/signal/layout.h"

#include <string.h>

#include "core/base/sort.h"

static bool is_sorted(size_t n, const uint32_t *groups, const double *positions)
{
    bool sorted = true;
    for (size_t i = 1; groups && i < n; i++)
        sorted &= groups[i] >= groups[i - 1];
    for (size_t i = 1; sorted && positions && i < n; i++)
        sorted = positions[i] >= positions[i - 1] || (groups && groups[i] != groups[i - 1]);
    return sorted;
}

static void find_group_starts(const uint32_t *groups, fl_layout *layout)
{
    /* Counting whole runs is faster than adding to the same counter for each sample. */
    for (size_t start = 0, end = 0; start < layout->n; start = end) {
        while (end < layout->n && groups[end] == groups[start])
            end++;
        layout->group_start[groups[start] + 1] += end - start;
    }
    for (size_t g = 0; g < layout->n_groups; g++)
        layout->group_start[g + 1] += layout->group_start[g];
}

/* A stable counting sort of the order so far. */
static fl_status sort_by_group(const fl_context *ctx, const uint32_t *groups, fl_layout *layout)
{
    uint32_t *order = fl_alloc(ctx, layout->n, sizeof *order);
    if (!order)
        return FL_ENOMEM;
    size_t *next = layout->group_start;
    for (size_t i = 0; i < layout->n; i++) {
        size_t sent = fl_layout_sent_index(layout, i);
        order[next[groups[sent]]++] = (uint32_t)sent;
    }
    /* Each start has moved on to the next group's. */
    memmove(next + 1, next, layout->n_groups * sizeof *next);
    next[0] = 0;
    fl_free(ctx, layout->order);
    layout->order = order;
    return FL_OK;
}

fl_status fl_layout_sort(const fl_context *ctx, size_t n, const uint32_t *groups, size_t n_groups,
                         const double *positions, fl_layout *layout)
{
    *layout = (fl_layout){.n = n, .n_groups = groups ? n_groups : 1};
    if (groups) {
        layout->group_start = fl_alloc_zeroed(ctx, n_groups + 1, sizeof(size_t));
        if (!layout->group_start)
            return FL_ENOMEM;
        find_group_starts(groups, layout);
    }
    if (is_sorted(n, groups, positions))
        return FL_OK;

    if (positions) {
        layout->order = fl_alloc(ctx, n, sizeof(uint32_t));
        FL_TRY(layout->order ? fl_sort_order(ctx, n, positions, layout->order) : FL_ENOMEM);
    }
    return groups ? sort_by_group(ctx, groups, layout) : FL_OK;
}

void fl_layout_release(const fl_context *ctx, fl_layout *layout)
{
    fl_free(ctx, layout->order);
    fl_free(ctx, layout->group_start);
}
