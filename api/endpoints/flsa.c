#include "api/endpoints/fit.h"
#include "api/endpoints/registry.h"
#include "core/chain/chain.h"
#include "core/signal/levels.h"

static const api_param lambda1_param = {.name = "lambda1",
                                        .type = API_NUMBER,
                                        .sign = API_NON_NEGATIVE,
                                        .has_default = true,
                                        .doc = "The penalty on levels, which pulls them to 0."};
static const api_param lambda2_param = {.name = "lambda2",
                                        .type = API_NUMBER,
                                        .sign = API_NON_NEGATIVE,
                                        .required = true,
                                        .doc = "The penalty on jumps: more gives fewer segments."};
static const api_param refit_param = {.name = "refit",
                                      .type = API_FLAG,
                                      .has_default = true,
                                      .doc =
                                          "Keep the boundaries, and give each segment its mean."};

static const api_member lambda1_member = {
    .name = "lambda1", .type = API_OUT_NUMBER, .doc = "The penalty on levels."};
static const api_member lambda2_member = {
    .name = "lambda2", .type = API_OUT_NUMBER, .doc = "The penalty on jumps."};

static fl_status fit_signal(api_call *call, const api_signal *signal, api_object *result)
{
    const fl_series *series = &signal->samples.series;
    double lambda1 = api_number(call, &lambda1_param), lambda2 = api_number(call, &lambda2_param);
    double *x = signal->x;
    FL_TRY(fl_chain_fit(call->ctx, series, lambda2, x));
    if (lambda1 > 0)
        fl_levels_shrink(series->n, lambda1, x);
    if (api_flag(call, &refit_param))
        fl_levels_refit(series, lambda1 > 0, x);

    api_put_number(result, &lambda1_member, lambda1);
    api_put_number(result, &lambda2_member, lambda2);
    if (api_wants(result, &api_member_objective))
        api_put_number(result, &api_member_objective,
                       fl_levels_rss(series, x) / 2 +
                           (lambda1 > 0 ? lambda1 * fl_levels_magnitude(series, x) : 0) +
                           (lambda2 > 0 ? lambda2 * fl_levels_variation(series, x) : 0));
    return api_put_fit(call, signal, &(api_fit){.x = x}, result);
}

static fl_status solve(api_call *call)
{
    return api_solve_signals(call, fit_signal);
}

const api_endpoint api_flsa = {
    .path = "/v1/flsa",
    .summary = "Fit the fused lasso to a signal",
    .description =
        "Minimises 1/2 sum w (y - x)^2 + lambda1 sum w |x| + lambda2 sum |x[i+1] - x[i]| "
        "exactly.",
    .params = (const api_param *const[]){API_SIGNAL_PARAMS, &lambda1_param, &lambda2_param,
                                         &refit_param, NULL},
    .reply = (const api_member *const[]){&api_member_n, &lambda1_member, &lambda2_member,
                                         API_FIT_MEMBERS, &api_member_order, NULL},
    .example = "{\"y\": [0, 0, 0, 4, 4, 4], \"lambda2\": 1.5}",
    .solve = solve};
