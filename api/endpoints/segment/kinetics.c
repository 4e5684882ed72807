#include "api/endpoints/segment/kinetics.h"

static const api_member value_column = {
    .name = "value", .type = API_OUT_NUMBERS, .required = true, .doc = "Its level."};
static const api_member share_column = {.name = "share",
                                        .type = API_OUT_NUMBERS,
                                        .required = true,
                                        .doc = "The share of the time that is spent in it."};
static const api_member mean_dwell_column = {
    .name = "mean_dwell",
    .type = API_OUT_NUMBERS,
    .required = true,
    .nullable = true,
    .doc = "The mean length of a stay, in the unit of duration, counting stays too short to be "
           "segments. Null if it is never left."};

const api_member api_member_states = {
    .name = "states",
    .type = API_OUT_TABLE,
    .row_name = "State",
    .members = (const api_member *const[]){&value_column, &share_column, &mean_dwell_column, NULL},
    .doc = "The levels that recur, if any do, in ascending order. Groups share them."};

const api_member api_member_rates = {
    .name = "rates",
    .type = API_OUT_MATRIX,
    .nullable = true,
    .doc = "If levels recur: the rate from the state of each row to that of each column, for each "
           "unit of duration. The diagonal makes each row sum to 0."};

static const api_member from_column = {.name = "from", .type = API_OUT_INDICES, .required = true};
static const api_member to_column = {.name = "to", .type = API_OUT_INDICES, .required = true};
static const api_member rate_column = {.name = "rate", .type = API_OUT_NUMBERS, .required = true};

const api_member api_member_rate_table = {
    .name = "rates",
    .type = API_OUT_TABLE,
    .csv_only = true,
    .members = (const api_member *const[]){&from_column, &to_column, &rate_column, NULL}};

bool api_wants_kinetics(const api_object *result)
{
    return api_wants(result, &api_member_states) || api_wants(result, &api_member_rates) ||
           api_wants(result, &api_member_rate_table);
}

/* A row for each pair of different states. */
static fl_status put_rate_table(const fl_context *ctx, const fl_kinetics *kinetics,
                                api_object *result)
{
    size_t count = kinetics->count, rows = count * (count - 1);
    void *room;
    api_object *table = api_put_table(ctx, result, &api_member_rate_table, rows,
                                      sizeof(double) + 2 * sizeof(uint32_t), &room);
    if (!table)
        return FL_ENOMEM;
    double *rates = room;
    uint32_t *from = (uint32_t *)(rates + rows), *to = from + rows;
    for (size_t cell = 0, row = 0; cell < count * count; cell++) {
        if (cell / count == cell % count)
            continue;
        from[row] = (uint32_t)(cell / count);
        to[row] = (uint32_t)(cell % count);
        rates[row++] = kinetics->rates[cell];
    }
    api_put_items(table, &from_column, from, rows);
    api_put_items(table, &to_column, to, rows);
    api_put_items(table, &rate_column, rates, rows);
    return FL_OK;
}

fl_status api_put_kinetics(const fl_context *ctx, const fl_kinetics *kinetics, api_object *result)
{
    if (!kinetics)
        return FL_OK;
    size_t count = kinetics->count;
    api_object *table = api_put_table(ctx, result, &api_member_states, count, 0, NULL);
    api_matrix *rates = fl_alloc(ctx, 1, sizeof *rates);
    if (!table || !rates)
        return FL_ENOMEM;
    api_put_items(table, &value_column, kinetics->value, count);
    api_put_items(table, &share_column, kinetics->share, count);
    api_put_items(table, &mean_dwell_column, kinetics->mean_dwell, count);
    *rates = (api_matrix){count, count, kinetics->rates};
    api_put_items(result, &api_member_rates, rates, 1);
    return put_rate_table(ctx, kinetics, result);
}
