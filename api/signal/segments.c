#include "api/signal/segments.h"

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

fl_status api_put_group_column(const fl_context *ctx, const api_signal *signal,
                               const uint32_t *indices, size_t count, const api_member *column,
                               api_object *table)
{
    const api_labels *of_samples = signal->coordinates.groups;
    if (!of_samples)
        return FL_OK;
    api_labels *groups = fl_alloc(ctx, sizeof *groups + count * sizeof(uint32_t), 1);
    if (!groups)
        return FL_ENOMEM;
    *groups = (api_labels){(uint32_t *)(groups + 1), count, of_samples->distinct,
                           of_samples->distinct_count};
    for (size_t k = 0; k < count; k++)
        groups->ids[k] = of_samples->ids[fl_layout_sent_index(signal->samples.layout, indices[k])];
    api_put_items(table, column, groups, 1);
    return FL_OK;
}

/* For `are_ends`, it is the end of the sample before each index. */
static fl_status put_positions(const fl_context *ctx, const api_signal *signal,
                               const uint32_t *indices, size_t count, bool are_ends,
                               const api_member *column, api_object *table)
{
    if (!signal->coordinates.positions)
        return FL_OK;
    api_positions *positions = fl_alloc(ctx, sizeof *positions + count * sizeof(uint32_t), 1);
    if (!positions)
        return FL_ENOMEM;
    uint32_t *samples = (uint32_t *)(positions + 1);
    for (size_t k = 0; k < count; k++)
        samples[k] = (uint32_t)fl_layout_sent_index(signal->samples.layout, indices[k] - are_ends);
    *positions = (are_ends ? api_ends_of : api_starts_of)(&signal->coordinates, samples);
    api_put_items(table, column, positions, count);
    return FL_OK;
}

fl_status api_put_position_column(const fl_context *ctx, const api_signal *signal,
                                  const uint32_t *indices, size_t count, const api_member *column,
                                  api_object *table)
{
    return put_positions(ctx, signal, indices, count, false, column, table);
}

static fl_status fill_table(const fl_context *ctx, const api_signal *signal, const fl_spans *spans,
                            api_object *table)
{
    size_t count = spans->count;
    api_put_items(table, &api_segment_start, spans->starts, count);
    api_put_items(table, &api_segment_end, spans->ends, count);
    api_put_items(table, &api_segment_value, spans->values, count);
    FL_TRY(api_put_group_column(ctx, signal, spans->starts, count, &api_segment_group, table));
    FL_TRY(put_positions(ctx, signal, spans->starts, count, false, &api_segment_start_position,
                         table));
    return put_positions(ctx, signal, spans->ends, count, true, &api_segment_end_position, table);
}

fl_status api_put_spans(const fl_context *ctx, const api_signal *signal, const fl_spans *spans,
                        api_object *result)
{
    const api_member *member = api_member_of(result, api_member_segments.name);
    if (!api_wants(result, member))
        return FL_OK;
    api_object *table = api_put_table(ctx, result, member, spans->count, 0, NULL);
    return table ? fill_table(ctx, signal, spans, table) : FL_ENOMEM;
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
    return fill_table(ctx, signal, &spans, table);
}
