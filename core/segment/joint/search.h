/* The shared boundaries, for channels whose noise is known. Windows of doubling length are scanned
 * for a jump, so that near ones are parted before far ones are sought. After each length, every
 * jump moves to its best place between its neighbours, and those without the odds go. Each length
 * costs half the one before, so the time is near linear however few the jumps are. */
#ifndef FL_JOINT_SEARCH_H
#define FL_JOINT_SEARCH_H

#include "core/segment/joint/panel.h"

/* From the groups alone, or if `resume`, from the boundaries as they are and with no scan. */
fl_status fl_joint_search(const fl_panel *panel, size_t min_length, bool resume,
                          fl_boundaries *boundaries);

/* What the sum and the largest of the channels' z^2 each pass, in noise, about once in e^nats. */
typedef struct {
    double sum, largest;
} fl_bounds;

static inline fl_bounds fl_bounds_of(const fl_panel *panel, double nats)
{
    /* This bound on a chi-square's tail is loose by about a nat. */
    double count = (double)panel->count, x = nats - 1;
    return (fl_bounds){count + 2 * sqrt(count * x) + 2 * x, 2 * (log(count) + nats)};
}

/* Of a jump at any one place, going by so many jumps in the panel. */
static inline double fl_log_rate(const fl_panel *panel, size_t jumps)
{
    return log((double)(jumps > 0 ? jumps : 1) / (double)panel->n);
}

#endif
