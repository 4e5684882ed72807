/* /v1/trend. */
#include "core/trend/trend.h"
#include "api/endpoints/registry.h"
#include "api/signal/fit.h"

/* A fit of this many takes seconds, and choosing its penalty up to a minute or more. */
enum { MAX_SAMPLES = 10000000 };

static const api_param order_param = {
    .name = "order",
    .type = API_INTEGER,
    .min = 0,
    .max = FL_TREND_MAX_ORDER,
    .has_default = true,
    .fallback = 1,
    .doc = "The degree of the pieces: 0 for steps, 1 for lines, 2 for parabolas, 3 for cubics."};
static const api_param lambda_param = {
    .name = "lambda",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The penalty: more gives fewer knots. Chosen for the least squared error if omitted."};
enum { INDEPENDENT, CORRELATED };
static const api_param noise_param = {
    .name = "noise",
    .type = API_CHOICE,
    .choices =
        (const char *const[]){[INDEPENDENT] = "independent", [CORRELATED] = "correlated", NULL},
    .has_default = true,
    .fallback = INDEPENDENT,
    .doc = "What an omitted lambda assumes. If correlated, short excursions count as noise, and "
           "there are fewer knots."};

static const api_member degree_member = {
    .name = "degree", .type = API_OUT_INTEGER, .doc = "The request's order."};
static const api_member lambda_member = {
    .name = "lambda", .type = API_OUT_NUMBER, .doc = "The penalty, given or chosen."};
static const api_member noise_member = {
    .name = "noise", .type = API_OUT_TEXT, .doc = "Present if noise was given."};
static const api_member knots_member = {
    .name = "knots",
    .type = API_OUT_INDICES,
    .doc = "The sorted index of the first sample on each polynomial but a group's first. For order "
           "1 these are the corners."};
static const api_member gap_member = {
    .name = "gap",
    .type = API_OUT_NUMBER,
    .doc = "A duality gap: the objective is above its least value by at most this share of itself, "
           "which is 1e-6 or less."};

static fl_status fit_signal(api_call *call, const api_signal *signal, api_object *result)
{
    size_t n = signal->samples.layout->n, order = api_integer(call, &order_param);
    if (n > MAX_SAMPLES)
        return api_refuse_as(call, 413, api_param_y.name,
                             "y has a signal of %zu samples, and the limit of a trend is %d.", n,
                             MAX_SAMPLES);
    size_t noise = api_integer(call, &noise_param);
    fl_trend trend = {.correlated = noise == CORRELATED,
                      .x = signal->x,
                      .knots = fl_alloc(call->ctx, n, sizeof *trend.knots)};
    if (!trend.knots)
        return FL_ENOMEM;
    fl_status status = fl_trend_fit(call->ctx, &signal->samples, signal->coordinates.positions,
                                    order, api_number(call, &lambda_param), &trend);
    if (status == FL_ENOCONVERGE)
        return api_refuse_as(
            call, 422, lambda_param.name,
            "Doubles cannot prove this fit to within %g of the optimum. Raise "
            "lambda, lower order, leave out wild samples, or part distant positions with groups.",
            FL_TREND_GAP);
    FL_TRY(status);
    api_put_number(result, &degree_member, (double)order);
    api_put_number(result, &lambda_member, trend.lambda);
    if (api_given(call, &noise_param))
        api_put_text(result, &noise_member, noise_param.choices[noise]);
    api_put_items(result, &api_member_estimate, trend.x, n);
    api_put_items(result, &knots_member, trend.knots, trend.n_knots);
    api_put_number(result, &api_member_objective, trend.objective);
    api_put_number(result, &gap_member, trend.gap);
    return FL_OK;
}

static fl_status solve(api_call *call)
{
    return api_solve_signals(call, fit_signal);
}

const api_endpoint api_trend = {
    .path = "/v1/trend",
    .summary = "Fit a piecewise polynomial trend to a signal",
    .description =
        "Trend filtering: minimises 1/2 sum w (y - x)^2 + lambda sum |D x|, where D takes "
        "differences order + 1 times, spaced by the positions as in glmgen. Samples at one "
        "position share a value, and a missing sample takes that of the trend where it lies.",
    .params = (const api_param *const[]){API_SIGNAL_PARAMS, &order_param, &lambda_param,
                                         &noise_param, NULL},
    .reply =
        (const api_member *const[]){&api_member_n, &degree_member, &lambda_member, &noise_member,
                                    &api_member_estimate, &knots_member, &api_member_objective,
                                    &gap_member, &api_member_order, NULL},
    .example = "{\"y\": [0, 1, 2, 3, 2, 1, 0], \"lambda\": 1.3}",
    .measures_positions = true,
    .solve = solve};
