/* /v1/preconditioned and its path. */
#include <math.h>

#include "api/endpoints/path.h"
#include "api/endpoints/registry.h"
#include "core/preconditioned/fit.h"
#include "core/preconditioned/puffer.h"
#include "core/preconditioned/tune.h"
#include "core/signal/levels.h"

enum { DIRECT, SVD };

static const api_param lambda_param = {
    .name = "lambda",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The penalty on jumps: only larger differences make one. Chosen if omitted."};
static const api_param replicates_param = {
    .name = "replicates",
    .type = API_INTEGER,
    .min = 1,
    .max = 1e9,
    .doc = "How many measurements each sample is the mean of. An omitted lambda is then "
           "sigma sqrt(ln(n + 1) sqrt(replicates)), where sigma is the noise of such a mean."};
static const api_param refit_param = {
    .name = "refit",
    .type = API_FLAG,
    .doc = "Keep the boundaries, and give each segment its mean. If omitted, this is done when "
           "lambda is chosen and not when it is given."};
static const api_param lambda1_param = {.name = "lambda1",
                                        .type = API_NUMBER,
                                        .sign = API_NON_NEGATIVE,
                                        .has_default = true,
                                        .doc = "Soft-thresholds the final levels by this much."};
static const api_param solver_param = {
    .name = "solver",
    .type = API_CHOICE,
    .choices = (const char *const[]){[DIRECT] = "direct", [SVD] = "svd", NULL},
    .has_default = true,
    .fallback = DIRECT,
    .doc = "Both give the same fit. direct takes linear time. svd goes by way of the Puffer "
           "transformation, for up to 4,096 samples in each group."};

static const api_member lambda_member = {
    .name = "lambda", .type = API_OUT_NUMBER, .doc = "The penalty on jumps, given or chosen."};
static const api_member lambda1_member = {
    .name = "lambda1", .type = API_OUT_NUMBER, .doc = "The threshold on levels."};
static const api_member replicates_member = {
    .name = "replicates", .type = API_OUT_INTEGER, .doc = "Present if replicates was given."};
static const api_member refit_member = {
    .name = "refit", .type = API_OUT_FLAG, .doc = "Whether the segments were given their means."};

static const api_member *const fit_members[] = {
    &api_member_n,      &lambda_member,    &lambda1_member,
    &replicates_member, &api_member_sigma, &refit_member,
    API_FIT_MEMBERS,    &api_member_order, NULL};
static const api_member solutions_member = {.name = "solutions",
                                            .type = API_OUT_OBJECTS,
                                            .members = fit_members,
                                            .doc = "The fit for each of lambdas."};

static fl_status check_solver(api_call *call, const fl_series *series)
{
    for (size_t g = 0; g < series->n_groups && api_integer(call, &solver_param) == SVD; g++)
        if (fl_group(series, g).n > FL_SVD_MAX_LENGTH)
            return api_refuse_as(call, 413, solver_param.name,
                                 "The svd solver takes up to %d samples in a group, not %zu. Use "
                                 "the solver \"direct\", which gives the same fit at any length.",
                                 FL_SVD_MAX_LENGTH, fl_group(series, g).n);
    return FL_OK;
}

static fl_status settle_lambda(const api_call *call, const api_signal *signal, double *lambda,
                               api_object *fit)
{
    const fl_series *series = &signal->samples.series;
    double replicates = api_number(call, &replicates_param), sigma = 0;
    if (isnan(*lambda) || api_given(call, &api_param_sigma)) {
        FL_TRY(api_signal_sigma(call, signal, &sigma));
        api_put_number(fit, &api_member_sigma, sigma);
    }
    if (isnan(*lambda) && isnan(replicates))
        FL_TRY(fl_preconditioned_tune(call->ctx, series, sigma, lambda));
    else if (isnan(*lambda))
        *lambda = fl_preconditioned_replicate_lambda(series->n, replicates, sigma);
    if (!isnan(replicates))
        api_put_number(fit, &replicates_member, replicates);
    api_put_number(fit, &lambda_member, *lambda);
    return FL_OK;
}

/* A lambda of NaN is chosen. */
static fl_status put_fit(api_call *call, const api_signal *signal, double lambda, api_object *fit)
{
    const fl_series *series = &signal->samples.series;
    double *x = signal->x, lambda1 = api_number(call, &lambda1_param);
    bool refit = api_given(call, &refit_param) ? api_flag(call, &refit_param) : isnan(lambda);
    FL_TRY(settle_lambda(call, signal, &lambda, fit));
    FL_TRY(api_integer(call, &solver_param) == SVD
               ? fl_puffer_fit(call->ctx, call->svd_cache, series, lambda, x)
               : fl_preconditioned_fit(call->ctx, series, lambda, x));
    if (refit)
        fl_preconditioned_refit(series, lambda, x);
    if (lambda1 > 0)
        fl_levels_shrink_fit(series, lambda1, x);

    api_put_number(fit, &lambda1_member, lambda1);
    api_put_number(fit, &refit_member, refit);
    if (api_wants(fit, &api_member_objective))
        api_put_number(fit, &api_member_objective, fl_preconditioned_objective(series, lambda, x));
    return api_put_fit(call, signal, &(api_fit){.x = x}, fit);
}

static fl_status fit_signal(api_call *call, const api_signal *signal, api_object *result)
{
    FL_TRY(check_solver(call, &signal->samples.series));
    return put_fit(call, signal, api_number(call, &lambda_param), result);
}

/* Whatever the solver: knots that were off by a rounding would split the ties in the data. */
static fl_status find_path(const fl_context *ctx, const fl_series *series, fl_path path)
{
    (void)ctx;
    return fl_preconditioned_path(series, path);
}

static fl_status trace_signal(api_call *call, const api_signal *signal, api_object *result)
{
    static const api_lasso preconditioned = {find_path, put_fit, &solutions_member};
    FL_TRY(check_solver(call, &signal->samples.series));
    return api_put_path(call, signal, &preconditioned, result);
}

static fl_status solve_fits(api_call *call)
{
    return api_solve_signals(call, fit_signal);
}

static fl_status solve_paths(api_call *call)
{
    return api_solve_signals(call, trace_signal);
}

const api_endpoint api_preconditioned = {
    .path = "/v1/preconditioned",
    .summary = "Fit the preconditioned fused lasso to a signal",
    .description = "The lasso after the Puffer transformation (Qian and Jia), which shrinks each "
                   "difference of y by lambda. It can recover staircases, on which the fused lasso "
                   "makes false jumps.",
    .params = (const api_param *const[]){API_UNWEIGHTED_SIGNAL_PARAMS, &lambda_param,
                                         &replicates_param, &api_param_sigma, &refit_param,
                                         &lambda1_param, &solver_param, NULL},
    .reply = fit_members,
    .example = "{\"y\": [0.1, 0, -0.1, 0, 2, 2.1, 1.9, 2, 4.1, 4, 3.9, 4]}",
    .solve = solve_fits};

const api_endpoint api_preconditioned_path = {
    .path = "/v1/preconditioned/path",
    .summary = "Find the whole path of the preconditioned fused lasso",
    .description =
        "Gives the lambda at which each jump closes, which is the size of the difference "
        "in y. The other settings apply to the solutions.",
    .params = (const api_param *const[]){API_UNWEIGHTED_SIGNAL_PARAMS, &api_param_lambdas,
                                         &refit_param, &lambda1_param, &solver_param, NULL},
    .reply = (const api_member *const[]){API_PATH_MEMBERS, &solutions_member, NULL},
    .example = "{\"y\": [0, 1, 0, 4, 5, 4], \"lambdas\": [0.25, 1.5]}",
    .solve = solve_paths};
