/* /v1/puffer. */
#include "core/preconditioned/puffer.h"
#include "api/endpoints/registry.h"

static const api_param y_param = {.name = "y",
                                  .type = API_VECTOR,
                                  .required = true,
                                  .doc = "The signal: up to 4,096 samples, none of them missing."};
static const api_param lambda_param = {
    .name = "lambda",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The penalty of the lasso on the transformed problem, if its coefficients are wanted."};
static const api_param sigma_param = {
    .name = "sigma",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The standard deviation of the noise in y, if the bound is wanted. Needs lambda."};

static const api_member lambda_member = {
    .name = "lambda", .type = API_OUT_NUMBER, .doc = "The penalty, as given."};
static const api_member sigma_member = {
    .name = "sigma", .type = API_OUT_NUMBER, .doc = "The noise level, as given."};
static const api_member singular_values_member = {
    .name = "singular_values", .type = API_OUT_NUMBERS, .doc = "The diagonal of D, descending."};
static const api_member a_member = {
    .name = "a", .type = API_OUT_NUMBERS, .doc = "The transformed response, F y."};
static const api_member scores_member = {
    .name = "scores", .type = API_OUT_NUMBERS, .doc = "Z'a, one for each column of the design."};
static const api_member coefficients_member = {
    .name = "coefficients",
    .type = API_OUT_NUMBERS,
    .doc = "The minimiser of 1/2 |a - Z b|^2 + lambda |b|_1. Present if lambda is given."};
static const api_member bound_member = {
    .name = "bound",
    .type = API_OUT_NUMBER,
    .doc = "The coefficients have the true signs with at least this probability, if each true one "
           "is 0 or at least 2 lambda in size (Theorem 5 of Qian and Jia). Present if sigma is "
           "given."};

static fl_status transform_signal(api_call *call, const api_array *y, api_object *result)
{
    size_t n = y->count, columns = n - 1;
    if (n > FL_SVD_MAX_LENGTH)
        return api_refuse_as(
            call, 413, y_param.name,
            "The transformation takes up to %d samples, not %zu. For the fit at any "
            "length, use /v1/preconditioned with the solver \"direct\".",
            FL_SVD_MAX_LENGTH, n);
    double *room = fl_alloc(call->ctx, n, 4 * sizeof *room);
    if (!room)
        return FL_ENOMEM;
    fl_puffer out = {.singular_values = room,
                     .a = api_wants(result, &a_member) ? room + n : NULL,
                     .scores = room + 2 * n,
                     .coefficients = room + 3 * n};
    double lambda = api_given(call, &lambda_param) ? api_number(call, &lambda_param) : 0;
    FL_TRY(fl_puffer_signal(call->ctx, call->svd_cache, n, y->values, lambda, out));

    api_put_items(result, &singular_values_member, out.singular_values, columns);
    api_put_items(result, &a_member, out.a, n);
    api_put_items(result, &scores_member, out.scores, columns);
    if (api_given(call, &lambda_param))
        api_put_items(result, &coefficients_member, out.coefficients, columns);
    if (api_given(call, &sigma_param))
        api_put_number(result, &bound_member,
                       fl_puffer_bound(columns, columns > 0 ? out.singular_values[columns - 1] : 1,
                                       lambda, api_number(call, &sigma_param)));
    return FL_OK;
}

static fl_status solve(api_call *call)
{
    api_object *result = call->results;
    if (api_given(call, &sigma_param) && !api_given(call, &lambda_param))
        return api_refuse(call, sigma_param.name,
                          "sigma is for the bound, which also needs lambda. Send both.");
    if (api_given(call, &lambda_param))
        api_put_number(result, &lambda_member, api_number(call, &lambda_param));
    if (api_given(call, &sigma_param))
        api_put_number(result, &sigma_member, api_number(call, &sigma_param));
    return transform_signal(call, &api_arg_of(call, &y_param)->array, result);
}

const api_endpoint api_puffer = {
    .path = "/v1/puffer",
    .summary = "Apply the Puffer transformation",
    .description =
        "With the design X = U D V', gives a = F y and Z'a for F = U D^-1 U' and Z = F X. "
        "The design is the centred step matrix, and y is centred.",
    .params = (const api_param *const[]){&y_param, &lambda_param, &sigma_param, NULL},
    .reply = (const api_member *const[]){&lambda_member, &sigma_member, &singular_values_member,
                                         &a_member, &scores_member, &coefficients_member,
                                         &bound_member, NULL},
    .example = "{\"y\": [0, 0.1, 0, 4, 4.1, 4], \"lambda\": 1, \"sigma\": 0.1}",
    .solve = solve};
