#include "api/endpoints/segment/align.h"

#include <math.h>

#include "api/request/labels.h"

/* The table's rows, in the order of their channels, and the samples that they make. */
typedef struct {
    size_t rows, samples;
    uint32_t *channel, *sample; /* of each row */
    uint32_t *first_row;        /* of each sample */
} alignment;

static api_arg *arg_to_change(api_call *call, const api_param *param)
{
    return api_given(call, param) ? call->args + (api_arg_of(call, param) - call->args) : NULL;
}

/* Each signal has numbered its own groups. This numbers them for all. */
static fl_status share_groups(api_call *call, const api_array *y, api_arg *groups)
{
    groups->labels = (api_labels){.ids = groups->labels.ids, .count = y->count};
    api_label_index index = {.call = call, .arg = groups};
    for (size_t c = 0; c < y->rows; c++) {
        const api_labels *own = &groups->signal_labels[c];
        uint32_t own_id = UINT32_MAX, id = 0;
        for (size_t i = 0; i < own->count; i++) {
            if (own->ids[i] != own_id)
                FL_TRY(api_label_id(&index, own->distinct[own_id = own->ids[i]],
                                    y->row_start[c] + i, &id));
            own->ids[i] = id;
        }
    }
    return FL_OK;
}

/* The sort is stable, so rows that tie are in the order of their channels. */
static void match_rows(const fl_layout *layout, const double *positions, alignment *match)
{
    for (size_t g = 0; g < layout->n_groups; g++) {
        size_t start = fl_layout_group_start(layout, g), first_of_tie = 0, next = 0;
        for (size_t i = start; i < fl_layout_group_start(layout, g + 1); i++) {
            size_t row = fl_layout_sent_index(layout, i);
            size_t before = i > start ? fl_layout_sent_index(layout, i - 1) : row;
            if (i == start || (positions && positions[row] != positions[before]))
                next = first_of_tie = match->samples;
            else if (match->channel[row] != match->channel[before])
                next = first_of_tie;
            if (next == match->samples)
                match->first_row[match->samples++] = (uint32_t)row;
            match->sample[row] = (uint32_t)next++;
        }
    }
}

static fl_status check_match(api_call *call, const alignment *match, size_t channels)
{
    if (!api_given(call, &api_param_positions) && match->samples * channels != match->rows)
        return api_refuse(call, "positions",
                          "The labels of batch have unequal numbers of rows, so joint cannot tell "
                          "which belong together. Name the column of positions.");
    if (match->samples * channels > FL_MAX_SAMPLES)
        return api_refuse_as(
            call, 413, "y",
            "The %zu channels have %zu different positions, which makes %zu values, and the limit "
            "is %d. Round the positions, so that channels share them.",
            channels, match->samples, match->samples * channels, FL_MAX_SAMPLES);
    return FL_OK;
}

/* A row of weight 0 becomes missing. The others of a sample must agree. */
static fl_status merge_weights(api_call *call, const alignment *match, double *y, api_arg *weights)
{
    double *merged = fl_alloc_zeroed(call->ctx, match->samples, sizeof *merged);
    if (!merged)
        return FL_ENOMEM;
    for (size_t row = 0; row < match->rows; row++) {
        double weight = weights->array.values[row], *shared = &merged[match->sample[row]];
        if (weight == 0)
            y[row] = NAN;
        if (isnan(y[row]))
            continue;
        if (*shared != 0 && *shared != weight)
            return api_refuse(call, "weights",
                              "With joint, channels share their weights, but %s differs from "
                              "another channel's there. Name no column, as in weights=.",
                              api_show_place(weights, row).text);
        *shared = weight;
    }
    weights->array = (api_array){.values = merged, .count = match->samples};
    weights->follows_batch = false;
    return FL_OK;
}

/* Gives each sample the label or the position of its first row. */
static fl_status keep_first_rows(const fl_context *ctx, const alignment *match, api_arg *arg)
{
    size_t n = match->samples;
    api_span *spans = fl_alloc(ctx, n, sizeof(api_span) + sizeof(double));
    if (!spans)
        return FL_ENOMEM;
    arg->follows_batch = false;
    if (arg->param->type == API_LABELS) {
        uint32_t *ids = (uint32_t *)spans;
        for (size_t i = 0; i < n; i++)
            ids[i] = arg->labels.ids[match->first_row[i]];
        arg->labels.ids = ids;
        arg->labels.count = n;
        return FL_OK;
    }
    double *values = (double *)(spans + n);
    for (size_t i = 0; i < n; i++) {
        values[i] = arg->array.values[match->first_row[i]];
        if (arg->written.spans)
            spans[i] = arg->written.spans[match->first_row[i]];
    }
    arg->array = (api_array){.values = values, .count = n};
    arg->written.spans = arg->written.spans ? spans : NULL;
    return FL_OK;
}

static fl_status widen(const fl_context *ctx, const alignment *match, api_array *y)
{
    size_t n = match->samples;
    double *values = fl_alloc(ctx, y->rows * n, sizeof *values);
    if (!values)
        return FL_ENOMEM;
    for (size_t i = 0; i < y->rows * n; i++)
        values[i] = NAN;
    for (size_t row = 0; row < match->rows; row++)
        values[match->channel[row] * n + match->sample[row]] = y->values[row];
    for (size_t c = 0; c <= y->rows; c++)
        y->row_start[c] = c * n;
    *y = (api_array){values, y->rows * n, y->rows, y->row_start, .any_missing = true};
    return FL_OK;
}

fl_status api_align_signals(api_call *call)
{
    api_array *y = &arg_to_change(call, &api_param_y)->array;
    api_arg *groups = arg_to_change(call, &api_param_groups),
            *weights = arg_to_change(call, &api_param_weights);
    const double *positions = api_arg_of(call, &api_param_positions)->array.values;
    uint32_t *room = fl_alloc(call->ctx, y->count, 3 * sizeof *room);
    if (!room)
        return FL_ENOMEM;
    alignment match = {y->count, 0, room, room + y->count, room + 2 * y->count};
    for (size_t c = 0; c < y->rows; c++)
        for (size_t row = y->row_start[c]; row < y->row_start[c + 1]; row++)
            match.channel[row] = (uint32_t)c;
    if (groups)
        FL_TRY(share_groups(call, y, groups));
    fl_layout layout;
    FL_TRY(fl_layout_sort(call->ctx, y->count, groups ? groups->labels.ids : NULL,
                          groups ? groups->labels.distinct_count : 0, positions, &layout));
    match_rows(&layout, positions, &match);
    fl_layout_release(call->ctx, &layout);
    FL_TRY(check_match(call, &match, y->rows));

    if (weights)
        FL_TRY(merge_weights(call, &match, y->values, weights));
    api_arg *shared[] = {groups, arg_to_change(call, &api_param_positions),
                         arg_to_change(call, &api_param_end_positions)};
    for (size_t k = 0; k < 3; k++)
        if (shared[k])
            FL_TRY(keep_first_rows(call->ctx, &match, shared[k]));
    FL_TRY(widen(call->ctx, &match, y));
    fl_free(call->ctx, room);
    return FL_OK;
}
