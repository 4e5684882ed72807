#include "api/endpoints/segments.h"

#include "core/signal/levels.h"

const api_member api_segment_start = {.name = "start",
                                      .type = API_OUT_INDICES,
                                      .required = true,
                                      .doc = "Its first sorted index, from 0."};
const api_member api_segment_end = {.name = "end",
                                    .type = API_OUT_INDICES,
                                    .required = true,
                                    .doc = "The sorted index after its last."};
const api_member api_segment_value = {
    .name = "value", .type = API_OUT_NUMBERS, .required = true, .doc = "Its level."};
const api_member api_segment_group = {
    .name = "group", .type = API_OUT_LABELS, .doc = "Its label in groups."};
const api_member api_segment_start_position = {
    .name = "start_position",
    .type = API_OUT_POSITIONS,
    .doc = "Where its first sample starts, as it was sent."};
const api_member api_segment_end_position = {.name = "end_position",
                                             .type = API_OUT_POSITIONS,
                                             .doc = "Where its last sample ends, as it was sent."};

const api_member api_member_segments = API_SEGMENTS("LassoSegment", &api_segment_value);

static fl_status put_groups(const fl_context *ctx, const api_signal *signal, const fl_spans *spans,
                            api_object *table)
{
    const api_labels *of_samples = signal->coordinates.groups;
    api_labels *groups = fl_alloc(ctx, sizeof *groups + spans->count * sizeof(uint32_t), 1);
    if (!groups)
        return FL_ENOMEM;
    *groups = (api_labels){(uint32_t *)(groups + 1), spans->count, of_samples->distinct,
                           of_samples->distinct_count};
    for (size_t k = 0; k < spans->count; k++)
        groups->ids[k] =
            of_samples->ids[fl_layout_sent_index(signal->samples.layout, spans->starts[k])];
    api_put_items(table, &api_segment_group, groups, 1);
    return FL_OK;
}

static fl_status put_positions(const fl_context *ctx, const api_signal *signal,
                               const fl_spans *spans, api_object *table)
{
    const fl_layout *layout = signal->samples.layout;
    api_positions *both = fl_alloc(ctx, 2, sizeof *both + spans->count * sizeof(uint32_t));
    if (!both)
        return FL_ENOMEM;
    uint32_t *firsts = (uint32_t *)(both + 2), *lasts = firsts + spans->count;
    for (size_t k = 0; k < spans->count; k++) {
        firsts[k] = (uint32_t)fl_layout_sent_index(layout, spans->starts[k]);
        lasts[k] = (uint32_t)fl_layout_sent_index(layout, spans->ends[k] - 1);
    }
    both[0] = api_starts_of(&signal->coordinates, firsts);
    both[1] = api_ends_of(&signal->coordinates, lasts);
    api_put_items(table, &api_segment_start_position, &both[0], spans->count);
    api_put_items(table, &api_segment_end_position, &both[1], spans->count);
    return FL_OK;
}

fl_status api_put_segments(const fl_context *ctx, const api_signal *signal, const double *x,
                           const uint32_t *ends, size_t count, api_object *result)
{
    const api_member *member = api_member_of(result, api_member_segments.name);
    if (!api_wants(result, member))
        return FL_OK;
    count = ends ? count : fl_levels_count(&signal->samples.series, x);
    void *room;
    api_object *table =
        api_put_table(ctx, result, member, count, sizeof(double) + 2 * sizeof(uint32_t), &room);
    if (!table)
        return FL_ENOMEM;
    double *values = room;
    uint32_t *indices = (uint32_t *)(values + count);
    fl_spans spans = {count, indices, indices + count, values};
    fl_signal_spans(&signal->samples, x, ends, &spans);
    api_put_items(table, &api_segment_start, spans.starts, count);
    api_put_items(table, &api_segment_end, spans.ends, count);
    api_put_items(table, &api_segment_value, spans.values, count);
    if (signal->coordinates.groups)
        FL_TRY(put_groups(ctx, signal, &spans, table));
    return signal->coordinates.positions ? put_positions(ctx, signal, &spans, table) : FL_OK;
}
