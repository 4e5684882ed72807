#include "api/endpoints/segment/joint.h"

#include <string.h>

#include "api/endpoints/segment/align.h"
#include "api/endpoints/segment/model.h"
#include "api/endpoints/segment/plain.h"
#include "api/endpoints/segment/steps.h"
#include "api/table/table.h"
#include "core/segment/joint/joint.h"

const api_param api_param_joint = {
    .name = "joint",
    .type = API_FLAG,
    .has_default = true,
    .doc = "Whether the signals of a batch are channels that share their boundaries: up to 10,000, "
           "in any units. The result is then one fit, and what differs between channels is an "
           "array with an item for each."};

const api_member api_member_channel_names = {
    .name = "names",
    .type = API_OUT_LABELS,
    .doc = "With joint and a table: the name of each channel."};
const api_member api_member_merged_groups = {
    .name = "groups",
    .type = API_OUT_LABELS,
    .doc = "With joint and batch, which merge the rows of one group and position into a sample: "
           "the group of each sample."};
const api_member api_member_merged_positions = {
    .name = "positions",
    .type = API_OUT_POSITIONS,
    .doc = "With joint and batch: the position of each sample."};
const api_member api_member_state_values = {
    .name = "state_values",
    .type = API_OUT_MATRIX,
    .nullable = true,
    .doc = "With joint, if levels recur: a row for each of states, with its level in each channel. "
           "In states, value is that of the first channel with samples."};

static fl_status check_options(api_call *call, size_t channels, const fl_segment_options *options)
{
    if (channels > 1 && options->changes != FL_CHANGE_LEVEL)
        return api_refuse(call, "changes",
                          "joint finds the changes of level that channels share. For changes of "
                          "noise or slope, leave out joint, and each channel gets its own.");
    if (isfinite(options->outlier_threshold))
        return api_refuse(call, "outlier_threshold",
                          "With joint, the plain model has the squared loss. Leave out "
                          "outlier_threshold.");
    if (options->strictness != 1 && fl_selects_plain(options))
        return api_refuse(call, "strictness",
                          "With joint, the plain model takes no strictness. Change penalty "
                          "instead, or leave out " API_PLAIN_PARAM_NAMES ".");
    return FL_OK;
}

static fl_status check_shape(api_call *call, const api_arg *y)
{
    const api_array *rows = &y->array;
    if (rows->rows == 0)
        return api_refuse(call, api_param_joint.name,
                          "joint needs channels, but y is one signal. %s",
                          call->table ? "Name their columns, as in y=a,b, or the column of their "
                                        "labels, as in batch=NAME."
                                      : "Send an array of arrays.");
    if (rows->rows > FL_MAX_CHANNELS)
        return api_refuse_as(call, 413, "y", "y holds %zu channels, and the limit of joint is %d.",
                             rows->rows, FL_MAX_CHANNELS);
    for (size_t c = 1; c < rows->rows && !y->follows_batch; c++)
        if (rows->row_start[c + 1] - rows->row_start[c] != rows->row_start[1])
            return api_refuse(call, "y",
                              "y[%zu] has length %zu, but y[0] has %zu. Make all channels as long, "
                              "with null where one has no sample.",
                              c, rows->row_start[c + 1] - rows->row_start[c], rows->row_start[1]);
    return FL_OK;
}

/* Finds the samples that any channel has. The least value at each stands for it, in the checks that
 * one signal gets. */
static fl_status gather_samples(api_call *call, const api_array *y, const double *w,
                                const fl_layout *layout, fl_signal *samples)
{
    size_t n = layout->n;
    double *least = fl_alloc(call->ctx, n, sizeof *least);
    if (!least)
        return FL_ENOMEM;
    memcpy(least, y->values, n * sizeof *least);
    for (const double *row = y->values + n; row < y->values + y->count; row += n)
        for (size_t i = 0; i < n; i++)
            least[i] = row[i] < least[i] || isnan(least[i]) ? row[i] : least[i];
    fl_status status = fl_signal_gather(call->ctx, layout, least, w, true, samples);
    if (status == FL_EINVAL)
        return api_refuse(call, "y",
                          "Every sample of every channel is missing. Send at least one value.");
    return status;
}

/* The channels' values at those samples, in order. */
static const double *gather_rows(const fl_context *ctx, const api_array *y,
                                 const fl_signal *samples)
{
    size_t n = samples->series.n;
    if (!samples->layout->order && !samples->sorted_index)
        return y->values;
    double *rows = fl_alloc(ctx, y->rows * n, sizeof *rows);
    for (size_t c = 0; rows && c < y->rows; c++)
        for (size_t i = 0; i < n; i++)
            rows[c * n + i] = y->values[c * samples->layout->n + fl_signal_sent_index(samples, i)];
    return rows;
}

static fl_status put_names(const api_call *call, api_object *result)
{
    size_t count = call->result_count;
    api_labels *names =
        fl_alloc(call->ctx, sizeof *names + count * (sizeof(api_label) + sizeof(uint32_t)), 1);
    if (!names)
        return FL_ENOMEM;
    api_label *labels = (api_label *)(names + 1);
    *names = (api_labels){(uint32_t *)(labels + count), count, labels, count};
    const api_table *table = call->table;
    const uint32_t *columns = api_arg_of(call, &api_param_y)->columns;
    for (uint32_t c = 0; c < count; c++) {
        names->ids[c] = c;
        labels[c] = (api_label){table->signal_names ? table->signal_names[c].text
                                                    : table->columns[columns[c]].name,
                                false};
    }
    api_put_items(result, &api_member_channel_names, names, 1);
    return FL_OK;
}

static fl_status put_merged_samples(const api_call *call, const api_signal *signal,
                                    api_object *result)
{
    const api_coordinates *given = &signal->coordinates;
    api_positions *positions = fl_alloc(call->ctx, 1, sizeof *positions);
    if (!positions)
        return FL_ENOMEM;
    *positions = api_starts_of(given, NULL);
    if (given->positions)
        api_put_items(result, &api_member_merged_positions, positions, signal->samples.layout->n);
    if (given->groups)
        api_put_items(result, &api_member_merged_groups, given->groups, 1);
    return FL_OK;
}

/* A channel with no sample has no levels, so it is then left with no states. But JSON takes them
 * from the first fit, which gets those of the first channel that has any. */
static fl_status put_state_values(const api_call *call, fl_segmentation *fits)
{
    size_t states = fits->kinetics->count, count = call->result_count;
    api_matrix *matrix = fl_alloc(call->ctx, 1, sizeof *matrix);
    double *values = fl_alloc(call->ctx, states * count, sizeof *values);
    if (!matrix || !values)
        return FL_ENOMEM;
    for (size_t cell = 0; cell < states * count; cell++)
        values[cell] = fits[cell % count].kinetics->value[cell / count];
    *matrix = (api_matrix){states, count, values};
    api_put_items(call->results, &api_member_state_values, matrix, 1);
    fl_kinetics *first = NULL;
    for (size_t c = count; c-- > 0;) {
        fits[c].kinetics = isnan(values[c]) ? NULL : fits[c].kinetics;
        first = fits[c].kinetics ? fits[c].kinetics : first;
    }
    fits->kinetics = first;
    return FL_OK;
}

/* The rows of signal->x are still as long as the series. If any channel has a baseline, a flat one
 * is 0. */
static fl_status put_channels(const api_call *call, const api_signal *signal, unsigned changes,
                              fl_segmentation *fits)
{
    size_t n = signal->samples.series.n, all = signal->samples.layout->n;
    if (fits->kinetics)
        FL_TRY(put_state_values(call, fits));
    bool has_baseline = false;
    for (size_t c = 0; c < call->result_count; c++)
        has_baseline |= fits[c].baseline && api_wants(call->results, &api_member_baseline);
    for (size_t c = call->result_count; c-- > 0;) {
        fl_segmentation *fit = &fits[c];
        api_object *result = &call->results[c];
        api_signal own = *signal;
        own.x = memmove(signal->x + c * all, signal->x + c * n, n * sizeof *own.x);
        if (has_baseline && !fit->baseline) {
            if (!(fit->baseline = fl_alloc(call->ctx, n, sizeof *fit->baseline)))
                return FL_ENOMEM;
            for (size_t i = 0; i < n; i++)
                fit->baseline[i] = isnan(own.x[i]) ? NAN : 0;
        }
        api_put_number(result, &api_member_n, (double)all);
        api_put_number(result, &api_member_penalty, fit->penalty);
        api_put_number(result, &api_member_objective, fit->objective);
        api_put_number(result, &api_member_sigma, fit->sigma);
        if (signal->samples.layout->order)
            api_put_items(result, &api_member_order, signal->samples.layout->order, all);
        FL_TRY(api_put_model(call, &fit->model, changes, result));
        FL_TRY(fl_should_stop(call->ctx) ? FL_ESTOPPED : api_put_steps(call, &own, fit, result));
    }
    if (call->table)
        FL_TRY(put_names(call, call->results));
    if (api_arg_of(call, &api_param_y)->follows_batch)
        FL_TRY(put_merged_samples(call, signal, call->results));
    return FL_OK;
}

fl_status api_solve_joint(api_call *call, fl_segment_options options)
{
    const api_arg *y = api_arg_of(call, &api_param_y);
    FL_TRY(check_options(call, y->array.rows, &options));
    FL_TRY(check_shape(call, y));
    FL_TRY(api_check_signals(call));
    if (y->follows_batch)
        FL_TRY(api_align_signals(call));
    /* A weight is missing only where every channel is. */
    const api_array *weights = &api_arg_of(call, &api_param_weights)->array;
    for (size_t i = 0; i < weights->count; i++)
        weights->values[i] = isnan(weights->values[i]) ? 0 : weights->values[i];

    api_sent_signal first = api_signal_as_sent(call, 0);
    fl_layout layout;
    FL_TRY(api_sort_samples(call, &first, &layout));
    api_signal signal = {.coordinates = first.coordinates};
    FL_TRY(gather_samples(call, &y->array, weights->values, &layout, &signal.samples));
    options.wants = api_wants_of_steps(call->results, options.changes);
    if (api_wants(call->results, &api_member_state_values))
        options.wants |= FL_WANT_KINETICS;
    FL_TRY(api_model_signal(call, &signal, &options));
    FL_TRY(api_check_room(call, &signal.samples.series, &options));

    size_t count = y->array.rows, cycles = 0;
    fl_series rows = signal.samples.series;
    rows.y = gather_rows(call->ctx, &y->array, &signal.samples);
    signal.x = fl_alloc(call->ctx, y->array.count, sizeof *signal.x);
    fl_segmentation *fits = fl_alloc(call->ctx, count, sizeof *fits);
    if (!rows.y || !signal.x || !fits)
        return FL_ENOMEM;
    fl_status status = fl_segment_joint(call->ctx, &rows, count, &options, signal.x, fits);
    if (status == FL_ETOOSLOW)
        return api_refuse_as(
            call, 413, options.n_segments > 0 ? "n_segments" : "penalty",
            "The exact joint fit would cut into noise, which takes time in the channels times the "
            "squared lengths of the segments, and that is past the limit of 2e10. %s",
            options.n_segments > 0
                ? "Ask for fewer segments, or give a penalty instead, or neither."
                : "Raise penalty to three times the sum of the channels' variances, or leave it "
                  "out.");
    FL_TRY(status);
    for (size_t c = 0; c < count; c++)
        cycles += fits[c].model.name.baseline == FL_BASELINE_CYCLE;
    if (options.model.baseline == FL_BASELINE_CYCLE && cycles == 0)
        return api_refuse_unseen_cycle(call);
    call->is_joint = true;
    return put_channels(call, &signal, options.changes, fits);
}
