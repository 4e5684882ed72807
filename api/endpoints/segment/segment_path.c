#include "api/base/number.h"
#include "api/endpoints/registry.h"
#include "api/endpoints/segment/plain.h"
#include "core/segment/plain.h"

static const api_param min_penalty_param = {
    .name = "min_penalty",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The least cost of a jump, in the square of y's unit. If omitted, half of the penalty "
           "that the plain model would choose, or of max_penalty if that is less."};
static const api_param max_penalty_param = {
    .name = "max_penalty",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The greatest. If omitted, the path goes on until no jump is left."};

static const api_member min_penalty_member = {
    .name = "min_penalty",
    .type = API_OUT_NUMBER,
    .nullable = true,
    .doc = "Where the path starts. Null if that is beyond the range of a double."};
static const api_member max_penalty_member = {.name = "max_penalty",
                                              .type = API_OUT_NUMBER,
                                              .nullable = true,
                                              .doc = "Where it ends. Null if it has no end."};
static const api_member threshold_member = {.name = "outlier_threshold",
                                            .type = API_OUT_NUMBER,
                                            .nullable = true,
                                            .doc = "The distance at which the loss is capped, all "
                                                   "along the path. Null with the squared loss."};

static const api_member count_member = {
    .name = "n_segments", .type = API_OUT_INTEGER, .doc = "Its segments, in all groups together."};
static const api_member loss_member = {
    .name = "loss",
    .type = API_OUT_NUMBER,
    .nullable = true,
    .doc = "Its objective without the penalty. Null if that is beyond the range of a double."};
static const api_member range_member = {
    .name = "penalty",
    .type = API_OUT_NUMBERS,
    .nullable = true,
    .doc = "The least and the greatest penalty at which it is optimal. Null stands for no end, or "
           "for one beyond the range of a double."};
static const api_member ends_member = {
    .name = "ends",
    .type = API_OUT_INDICES,
    .doc = "The sorted index after the last sample of each segment."};
static const api_member solutions_member = {
    .name = "solutions",
    .type = API_OUT_OBJECTS,
    .members =
        (const api_member *const[]){&count_member, &loss_member, &range_member, &ends_member, NULL},
    .doc = "Every optimal segmentation, in order of rising penalty."};

static const api_member count_column = {.name = "n_segments", .type = API_OUT_INDICES};
static const api_member loss_column = {.name = "loss", .type = API_OUT_NUMBERS};
static const api_member min_penalty_column = {.name = "min_penalty", .type = API_OUT_NUMBERS};
static const api_member max_penalty_column = {.name = "max_penalty", .type = API_OUT_NUMBERS};
static const api_member solutions_table = {
    .name = "solutions",
    .type = API_OUT_TABLE,
    .csv_only = true,
    .members = (const api_member *const[]){&count_column, &loss_column, &min_penalty_column,
                                           &max_penalty_column, NULL}};

static fl_status put_table(const fl_context *ctx, const fl_penalty_path *path, api_object *result)
{
    api_object *table = api_put_table(ctx, result, &solutions_table, path->count, 0, NULL);
    if (!table)
        return FL_ENOMEM;
    api_put_items(table, &count_column, path->segments, path->count);
    api_put_items(table, &loss_column, path->losses, path->count);
    api_put_items(table, &min_penalty_column, path->penalties, path->count);
    api_put_items(table, &max_penalty_column, path->penalties + 1, path->count);
    return FL_OK;
}

static fl_status put_solutions(const fl_context *ctx, const fl_signal *samples,
                               const fl_penalty_path *path, api_object *result)
{
    api_object *solutions = api_put_objects(ctx, result, &solutions_member, path->count);
    double *unused = fl_alloc(ctx, path->most_segments, sizeof(double) + sizeof(uint32_t));
    if (!solutions || !unused)
        return FL_ENOMEM;
    uint32_t *ends = path->ends;
    for (size_t k = 0; k < path->count; k++) {
        size_t count = path->segments[k];
        api_put_number(&solutions[k], &count_member, (double)count);
        api_put_number(&solutions[k], &loss_member, path->losses[k]);
        api_put_items(&solutions[k], &range_member, path->penalties + k, 2);
        if (!ends)
            continue;
        /* From observed indices to sorted ones, in place. */
        fl_signal_spans(samples, samples->series.y, ends,
                        &(fl_spans){count, (uint32_t *)(unused + count), ends, unused});
        api_put_items(&solutions[k], &ends_member, ends, count);
        ends += count;
    }
    fl_free(ctx, unused);
    return FL_OK;
}

static fl_status refuse_long_path(api_call *call, const fl_series *series,
                                  const fl_plain_path *found)
{
    return api_refuse_as(
        call, 413, min_penalty_param.name,
        "From a penalty of %s, the path falls from %zu segments to %zu, and each count between may "
        "take a fit of up to %zu samples. The limits are %d fitted samples and %d ends. Raise "
        "min_penalty, or lower max_penalty.",
        api_show_number(found->min_penalty).text, found->path.most_segments,
        found->path.fewest_segments, series->n, FL_PATH_MOST_SAMPLES, FL_PATH_MOST_ENDS);
}

static fl_status trace_signal(api_call *call, const api_signal *signal, api_object *result)
{
    const fl_series *series = &signal->samples.series;
    fl_segment_options options;
    FL_TRY(api_read_loss(call, &options));
    FL_TRY(api_check_min_length(call, series));
    FL_TRY(api_signal_sigma(call, signal, &options.sigma));
    options.penalty = api_number(call, &min_penalty_param);
    double high =
        api_given(call, &max_penalty_param) ? api_number(call, &max_penalty_param) : INFINITY;
    bool wants_ends = api_wants_column(result, &solutions_member, &ends_member);
    fl_plain_path found;
    fl_status status = fl_segment_path(call->ctx, series, &options, high, wants_ends, &found);
    if (status == FL_ETOOSLOW)
        return found.path.most_segments > 0 ? refuse_long_path(call, series, &found)
                                            : api_refuse_slow_min_length(call);
    FL_TRY(status);
    api_put_number(result, &min_penalty_member, found.min_penalty);
    api_put_number(result, &max_penalty_member, high);
    api_put_loss(&options, result);
    api_put_number(result, &threshold_member, found.outlier_threshold);
    api_put_number(result, &api_member_sigma, options.sigma);
    if (api_wants(result, &solutions_table))
        return put_table(call->ctx, &found.path, result);
    return put_solutions(call->ctx, &signal->samples, &found.path, result);
}

static fl_status solve(api_call *call)
{
    double low = api_number(call, &min_penalty_param), high = api_number(call, &max_penalty_param);
    if (low > high)
        return api_refuse(call, max_penalty_param.name,
                          "max_penalty is %s, which is below min_penalty, %s.",
                          api_show_number(high).text, api_show_number(low).text);
    return api_solve_signals(call, trace_signal);
}

const api_endpoint api_segment_path = {
    .path = "/v1/segment/path",
    .summary = "Find the plain model's steps for every penalty in a range",
    .description = "Every exact minimiser of sum w min((y - x)^2, outlier_threshold^2) + penalty * "
                   "jumps, by CROPS (Haynes, Eckley and Fearnhead 2017). The threshold is the same "
                   "for every penalty, so give it to /v1/segment with a penalty to get a "
                   "solution's levels. The samples of each group, times the jumps that it loses "
                   "along the path, may sum to 2 * 10^9, and the solutions may hold 5 * 10^7 ends.",
    .params = (const api_param *const[]){API_SIGNAL_PARAMS, &min_penalty_param, &max_penalty_param,
                                         API_LOSS_PARAMS, NULL},
    .reply = (const api_member *const[]){&api_member_n, &min_penalty_member, &max_penalty_member,
                                         &api_member_min_length, &api_member_loss,
                                         &threshold_member, &api_member_sigma, &solutions_member,
                                         &solutions_table, &api_member_order, NULL},
    .example = "{\"y\": [0.1, -0.1, 0, 1.1, 0.9, 1, 5.1, 4.9, 5], \"loss\": \"squared\"}",
    .solve = solve};
