/* The loss of a sliding window of samples, as a function of their common level. With a minimum
 * length, these are the samples that a segment must still take before it may end. */
#ifndef FL_SLIDING_WINDOW_H
#define FL_SLIDING_WINDOW_H

#include "core/base/context.h"
#include "core/segment/exact/problem.h"

typedef struct fl_sliding_window fl_sliding_window;

/* For windows of min_length - 1 samples, at least 1, and the levels from low to high. NULL if
 * memory is refused. */
fl_sliding_window *fl_sliding_window_new(const fl_context *ctx, const fl_problem *problem,
                                         double low, double high);
/* Accepts NULL. */
void fl_sliding_window_free(const fl_context *ctx, fl_sliding_window *window);

/* The pieces of the window that begins at sample `first`, which is one more than in the call
 * before. They last until the next call. O(1) time if the threshold exceeds the range of the
 * levels, and otherwise in proportion to the window; that amount is added to *work. */
const fl_piece *fl_sliding_window_at(fl_sliding_window *window, size_t first, size_t *work);

#endif
