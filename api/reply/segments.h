/* The segments of a fit, with what is needed to name them as the user does. */
#ifndef API_SEGMENTS_H
#define API_SEGMENTS_H

#include "api/request/param.h"
#include "core/signal/signal.h"

/* What names a sample in a reply: arrays as sent, each NULL if not given. */
typedef struct {
    const api_labels *groups;
    const double *positions, *end_positions;
} api_coordinates;

typedef struct {
    size_t count;
    const fl_span *spans;
    const double *std_errors; /* or NULL */
    const uint32_t *order;    /* as in fl_layout */
    api_coordinates coordinates;
} api_segments;

typedef struct {
    const api_label *group;              /* or NULL */
    double start_position, end_position; /* 0 without positions */
} api_extent;

/* Where segment k lies, from its first and last sample. */
static inline api_extent api_segment_extent(const api_segments *segments, size_t k)
{
    const api_coordinates *given = &segments->coordinates;
    size_t first = segments->spans[k].start, last = segments->spans[k].end - 1;
    if (segments->order) {
        first = segments->order[first];
        last = segments->order[last];
    }
    api_extent extent = {0};
    if (given->groups)
        extent.group = &given->groups->distinct[given->groups->ids[first]];
    if (given->positions) {
        extent.start_position = given->positions[first];
        extent.end_position =
            (given->end_positions ? given->end_positions : given->positions)[last];
    }
    return extent;
}

#endif
