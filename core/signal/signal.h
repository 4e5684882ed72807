/* From samples as they were sent to the series that methods fit, and back.
 *
 * A sample has three indices: as sent, sorted (see layout.h), and observed, which counts the sorted
 * samples that are not missing. A missing sample joins the segment of the observed sample before it
 * in its group, or the group's first segment. */
#ifndef FL_SIGNAL_H
#define FL_SIGNAL_H

#include "core/signal/layout.h"
#include "core/signal/series.h"

typedef struct {
    fl_series series;
    const fl_layout *layout;
    uint32_t *sorted_index; /* of each observed sample; NULL if none is missing */

    /* Private: what the series points to, unless that is the caller's own arrays. */
    double *values;
    size_t *group_start;
} fl_signal;

/* y and w (or NULL) hold layout->n values as sent, and must outlive the signal. A NaN in y or a
 * zero in w is a missing sample; if the caller knows of none, and the samples came sorted, this
 * costs O(1). FL_EINVAL if none is observed. Release the signal whatever the status. */
fl_status fl_signal_gather(const fl_context *ctx, const fl_layout *layout, const double *y,
                           const double *w, bool any_missing, fl_signal *signal);
void fl_signal_release(const fl_context *ctx, fl_signal *signal);

static inline size_t fl_signal_sorted_index(const fl_signal *signal, size_t observed_index)
{
    return signal->sorted_index ? signal->sorted_index[observed_index] : observed_index;
}

static inline size_t fl_signal_sent_index(const fl_signal *signal, size_t observed_index)
{
    return fl_layout_sent_index(signal->layout, fl_signal_sorted_index(signal, observed_index));
}

/* Turns the weights of the layout->n - 1 sorted edges into series.n - 1 for the series, which may
 * be in place. Across missing samples a jump takes the lightest edge, or the last of several. The
 * missing samples after it then join the later segment, whose sorted_index moves back to the first
 * of them. */
void fl_signal_gather_edges(const fl_signal *signal, const double *sorted, double *e);

/* Widens, in place, an estimate of the series to all layout->n sorted samples. A group with no
 * observed sample gets NaN. */
void fl_signal_spread(const fl_signal *signal, double *x);

/* Widens, in place, an array of series.n - 1 items of `size` bytes, one for each boundary of the
 * series, to layout->n - 1. The boundaries that this adds get zero bytes. */
void fl_signal_spread_boundaries(const fl_signal *signal, void *items, size_t size);

/* Segments, as three arrays of `count` values. The indices are sorted ones, and the ends exclusive.
 */
typedef struct {
    size_t count;
    uint32_t *starts, *ends;
    double *values;
} fl_spans;

/* Fills the columns with the segments of an estimate x of the series. They are its runs, of which
 * there are fl_levels_count, unless `ends` gives the observed index at which each segment ends. */
void fl_signal_spans(const fl_signal *signal, const double *x, const uint32_t *ends,
                     const fl_spans *spans);

#endif
