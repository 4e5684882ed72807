#include "api/endpoints/path.h"

enum { MOST_FITTED_VALUES = 100000000, SAMPLES_PER_POLL = 1 << 15 };

const api_param api_param_lambdas = {
    .name = "lambdas",
    .type = API_NUMBER_LIST,
    .sign = API_NON_NEGATIVE,
    .doc = "Penalties on jumps at which to return fits. Their number times that of the samples may "
           "be up to 100,000,000."};

const api_member api_member_lambda_max = {
    .name = "lambda_max", .type = API_OUT_NUMBER, .doc = "The least penalty that leaves no jump."};

const api_member api_member_fuse_lambda = {
    .name = "fuse_lambda",
    .type = API_OUT_NUMBERS,
    .doc = "For each sorted sample but the last, the penalty from which it is fused with the next. "
           "0 where there is never a jump, as between groups."};

const api_member api_member_path_signs = {
    .name = "jump_signs",
    .type = API_OUT_SIGNS,
    .doc = "The direction of each jump while the penalty is below its fuse_lambda."};

static fl_status put_knots(api_call *call, const api_signal *signal, const api_lasso *lasso,
                           api_object *result)
{
    const fl_signal *samples = &signal->samples;
    size_t boundaries = samples->layout->n - 1;
    fl_path path = {signal->x, fl_alloc(call->ctx, boundaries, sizeof(int8_t))};
    if (!path.jump_signs)
        return FL_ENOMEM;
    fl_status status = lasso->find_path(call->ctx, &samples->series, path);
    if (status == FL_ERANGE && samples->series.w)
        return api_refuse_as(call, 422, "weights",
                             "With these weights, the knots cannot be found in double precision. "
                             "Rescale y or the weights, and give a sample that should not count "
                             "weight 0 rather than a tiny one.");
    if (status == FL_ERANGE)
        return api_refuse_as(call, 422, "y",
                             "The knots cannot be found in double precision. Rescale y, and make "
                             "any value that stands for a missing one, such as 9.9e37, null.");
    FL_TRY(status);
    api_put_number(result, &api_member_lambda_max, fl_path_lambda_max(samples->series.n, path));
    fl_signal_spread_boundaries(samples, path.fuse_lambda, sizeof *path.fuse_lambda);
    fl_signal_spread_boundaries(samples, path.jump_signs, sizeof *path.jump_signs);
    api_put_items(result, &api_member_fuse_lambda, path.fuse_lambda, boundaries);
    api_put_items(result, &api_member_path_signs, path.jump_signs, boundaries);
    return FL_OK;
}

static fl_status put_solutions(api_call *call, const api_signal *signal, const api_lasso *lasso,
                               const api_array *lambdas, api_object *result)
{
    const fl_layout *layout = signal->samples.layout;
    api_object *fits = api_put_objects(call->ctx, result, lasso->solutions, lambdas->count);
    if (!fits)
        return FL_ENOMEM;
    /* Estimates that are not returned can take turns in one array. */
    bool kept = api_wants(fits, &api_member_estimate);
    double *estimates = fl_alloc(call->ctx, kept ? lambdas->count : 1, layout->n * sizeof(double));
    if (!estimates)
        return FL_ENOMEM;
    api_signal own = *signal;
    for (size_t k = 0; k < lambdas->count; k++) {
        if ((k + 1) % (SAMPLES_PER_POLL / layout->n + 1) == 0 && fl_should_stop(call->ctx))
            return FL_ESTOPPED;
        own.x = estimates + (kept ? k * layout->n : 0);
        api_put_number(&fits[k], &api_member_n, (double)layout->n);
        if (layout->order)
            api_put_items(&fits[k], &api_member_order, layout->order, layout->n);
        FL_TRY(lasso->put_fit(call, &own, lambdas->values[k], &fits[k]));
    }
    return FL_OK;
}

fl_status api_put_path(api_call *call, const api_signal *signal, const api_lasso *lasso,
                       api_object *result)
{
    const api_array *lambdas = &api_arg_of(call, &api_param_lambdas)->array;
    size_t samples = api_arg_of(call, &api_param_y)->array.count;
    if (lambdas->count > MOST_FITTED_VALUES / samples)
        return api_refuse_as(call, 413, api_param_lambdas.name,
                             "%zu lambdas for %zu samples are past the limit of %d fitted values. "
                             "Send at most %zu, or work the fits out from fuse_lambda.",
                             lambdas->count, samples, MOST_FITTED_VALUES,
                             MOST_FITTED_VALUES / samples);
    if (api_wants(result, &api_member_lambda_max) || api_wants(result, &api_member_fuse_lambda) ||
        api_wants(result, &api_member_path_signs))
        FL_TRY(put_knots(call, signal, lasso, result));
    if (lambdas->count > 0 && api_wants(result, lasso->solutions))
        FL_TRY(put_solutions(call, signal, lasso, lambdas, result));
    return FL_OK;
}
