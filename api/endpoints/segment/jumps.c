#include "api/endpoints/segment/jumps.h"

#include "api/signal/segments.h"

static const api_member index_column = {
    .name = "index",
    .type = API_OUT_INDICES,
    .required = true,
    .doc = "The sorted index of the first sample after it, where a segment starts."};
static const api_member group_column = {
    .name = "group", .type = API_OUT_LABELS, .doc = "Its label in groups."};
static const api_member position_column = {
    .name = "position", .type = API_OUT_POSITIONS, .doc = "The position of the sample at index."};
const api_member api_jump_size = {
    .name = "size",
    .type = API_OUT_NUMBERS,
    .required = true,
    .nullable = true,
    .doc = "The level after it, less the level before: 0 unless changes has level. Null if it is "
           "too large for a double."};
const api_member api_jump_std_error = {.name = "std_error",
                                       .type = API_OUT_NUMBERS,
                                       .required = true,
                                       .nullable = true,
                                       .doc = "The standard error of its size."};
static const api_member low_column = {.name = "low",
                                      .type = API_OUT_INDICES,
                                      .required = true,
                                      .doc = "The least index in a 95% interval for index."};
static const api_member high_column = {.name = "high",
                                       .type = API_OUT_INDICES,
                                       .required = true,
                                       .doc = "The greatest index in that interval."};
static const api_member low_position_column = {
    .name = "low_position", .type = API_OUT_POSITIONS, .doc = "The position of the sample at low."};
static const api_member high_position_column = {.name = "high_position",
                                                .type = API_OUT_POSITIONS,
                                                .doc = "The position of the sample at high."};
static const api_member probability_column = {.name = "probability",
                                              .type = API_OUT_NUMBERS,
                                              .required = true,
                                              .doc =
                                                  "The probability that a real change lies there."};

const api_member api_member_jumps = {
    .name = "jumps",
    .type = API_OUT_TABLE,
    .row_name = "Jump",
    .members = (const api_member *const[]){&index_column, &group_column, &position_column,
                                           &api_jump_size, &api_jump_std_error, &low_column,
                                           &high_column, &low_position_column,
                                           &high_position_column, &probability_column, NULL},
    .doc = "The boundaries inside groups, in sorted order, with how sure each is."};

static fl_status put_sorted_jumps(const fl_context *ctx, const api_signal *signal,
                                  const fl_jumps *jumps, api_object *result)
{
    if (!api_wants(result, &api_member_jumps))
        return FL_OK;
    size_t count = jumps->count;
    api_object *table = api_put_table(ctx, result, &api_member_jumps, count, 0, NULL);
    if (!table)
        return FL_ENOMEM;
    api_put_items(table, &index_column, jumps->index, count);
    api_put_items(table, &low_column, jumps->low, count);
    api_put_items(table, &high_column, jumps->high, count);
    api_put_items(table, &api_jump_size, jumps->size, count);
    api_put_items(table, &api_jump_std_error, jumps->std_error, count);
    api_put_items(table, &probability_column, jumps->probability, count);
    FL_TRY(api_put_group_column(ctx, signal, jumps->index, count, &group_column, table));
    FL_TRY(api_put_position_column(ctx, signal, jumps->index, count, &position_column, table));
    FL_TRY(api_put_position_column(ctx, signal, jumps->low, count, &low_position_column, table));
    return api_put_position_column(ctx, signal, jumps->high, count, &high_position_column, table);
}

fl_status api_put_jumps(const fl_context *ctx, const api_signal *signal, const fl_jumps *jumps,
                        api_object *result)
{
    const fl_signal *samples = &signal->samples;
    fl_jumps sorted = *jumps;
    if (samples->sorted_index) {
        if (!(sorted.index = fl_alloc(ctx, jumps->count, 3 * sizeof(uint32_t))))
            return FL_ENOMEM;
        sorted.low = sorted.index + jumps->count;
        sorted.high = sorted.low + jumps->count;
        for (size_t j = 0; j < jumps->count; j++) {
            sorted.index[j] = samples->sorted_index[jumps->index[j]];
            /* The change may have come at any missing sample since the last observed one. */
            sorted.low[j] = samples->sorted_index[jumps->low[j] - 1] + 1;
            sorted.high[j] = samples->sorted_index[jumps->high[j]];
        }
    }
    return put_sorted_jumps(ctx, signal, &sorted, result);
}
