/* /v1/flsa and its path. */
#include <math.h>

#include "api/endpoints/path.h"
#include "api/endpoints/registry.h"
#include "core/flsa/path.h"
#include "core/flsa/tune.h"

static const api_param lambda1_param = {
    .name = "lambda1",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .has_default = true,
    .word = "auto",
    .doc = "The penalty on levels, which pulls them to 0. \"auto\" chooses it by select."};
static const api_param lambda2_param = {
    .name = "lambda2",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The penalty on jumps: more gives fewer segments. Chosen by select if omitted."};
static const api_param edge_weights_param = {
    .name = "edge_weights",
    .type = API_VECTOR,
    .sign = API_NON_NEGATIVE,
    .missing_ok = true,
    .empty_ok = true,
    .doc = "What multiplies lambda2 after each sorted sample but the last, 1 if omitted. Zero cuts "
           "the chain. A table's column has that after each row's own sample. Those that end a "
           "group are ignored, and may be missing."};
static const api_param select_param = {
    .name = "select",
    .type = API_CHOICE,
    .choices =
        (const char *const[]){
            [FL_FLSA_BIC] = "bic", [FL_FLSA_AIC] = "aic", [FL_FLSA_CV] = "cv", NULL},
    .has_default = true,
    .fallback = FL_FLSA_BIC,
    .doc = "How to choose a penalty that is not given: by an information criterion, or by "
           "cross-validation on five interleaved folds."};
static const api_param refit_param = {
    .name = "refit",
    .type = API_FLAG,
    .has_default = true,
    .doc = "Keep the boundaries, and give each segment that lambda1 has not zeroed its mean."};

static const api_member lambda1_member = {
    .name = "lambda1", .type = API_OUT_NUMBER, .doc = "The penalty on levels, given or chosen."};
static const api_member lambda2_member = {
    .name = "lambda2", .type = API_OUT_NUMBER, .doc = "The penalty on jumps, given or chosen."};
static const api_member select_member = {
    .name = "select", .type = API_OUT_TEXT, .doc = "The criterion, if it was used or given."};
static const api_member refit_member = {
    .name = "refit", .type = API_OUT_FLAG, .doc = "Present if refit was given."};

static const api_member *const fit_members[] = {&api_member_n,   &lambda1_member,   &lambda2_member,
                                                &select_member,  &api_member_sigma, &refit_member,
                                                API_FIT_MEMBERS, &api_member_order, NULL};
static const api_member solutions_member = {.name = "solutions",
                                            .type = API_OUT_OBJECTS,
                                            .members = fit_members,
                                            .doc = "The fit for each of lambdas as lambda2."};

/* Sets *e to the edge weights of the signal's series. */
static fl_status gather_edges(api_call *call, const api_signal *signal, size_t index, double **e)
{
    const api_arg *arg = api_arg_of(call, &edge_weights_param);
    const fl_layout *layout = signal->samples.layout;
    if (!call->table)
        FL_TRY(
            api_check_length(call, &edge_weights_param, layout->n - 1, "pairs of neighbours in y"));
    *e = arg->array.values;
    if (!call->table && !arg->array.any_missing && !signal->samples.sorted_index)
        return FL_OK;
    if (!(*e = fl_alloc(call->ctx, layout->n, sizeof **e)))
        return FL_ENOMEM;
    size_t start = arg->follows_batch ? api_signal_as_sent(call, index).start : 0;
    for (size_t g = 0; g < layout->n_groups; g++)
        for (size_t i = fl_layout_group_start(layout, g);
             i + 1 < fl_layout_group_start(layout, g + 1); i++) {
            size_t sent = call->table ? start + fl_layout_sent_index(layout, i) : i;
            (*e)[i] = arg->array.values[sent];
            if (isnan((*e)[i]))
                return api_refuse(call, edge_weights_param.name,
                                  "%s is missing. Use 1 for a plain edge, or 0 to cut the chain.",
                                  api_show_place(arg, sent).text);
        }
    fl_signal_gather_edges(&signal->samples, *e, *e);
    return FL_OK;
}

static fl_status settle_penalties(const api_call *call, const api_signal *signal, const double *e,
                                  fl_penalty *penalties, api_object *fit)
{
    bool choosing = isnan(penalties->lambda1) || isnan(penalties->lambda2);
    fl_flsa_criterion criterion = (fl_flsa_criterion)api_integer(call, &select_param);
    if (choosing || api_given(call, &api_param_sigma)) {
        double sigma;
        FL_TRY(api_signal_sigma(call, signal, &sigma));
        FL_TRY(fl_flsa_tune(call->ctx, &signal->samples.series, e, criterion, sigma, penalties));
        api_put_number(fit, &api_member_sigma, sigma);
    }
    if (choosing || api_given(call, &select_param))
        api_put_text(fit, &select_member, select_param.choices[criterion]);
    api_put_number(fit, &lambda1_member, penalties->lambda1);
    api_put_number(fit, &lambda2_member, penalties->lambda2);
    return FL_OK;
}

/* A lambda2 of NaN is chosen. */
static fl_status put_fit(api_call *call, const api_signal *signal, double lambda2, api_object *fit)
{
    const fl_series *series = &signal->samples.series;
    fl_penalty penalties = {api_number(call, &lambda1_param), lambda2};
    bool refit = api_flag(call, &refit_param);
    double *e = NULL;
    if (api_given(call, &edge_weights_param))
        FL_TRY(gather_edges(call, signal, (size_t)(fit - call->results), &e));
    FL_TRY(settle_penalties(call, signal, e, &penalties, fit));
    FL_TRY(fl_flsa_fit(call->ctx, series, e, penalties, refit, signal->x));
    if (api_given(call, &refit_param))
        api_put_number(fit, &refit_member, refit);
    if (api_wants(fit, &api_member_objective))
        api_put_number(fit, &api_member_objective,
                       fl_flsa_objective(series, e, penalties, signal->x));
    return api_put_fit(call, signal, &(api_fit){.x = signal->x}, fit);
}

static fl_status fit_signal(api_call *call, const api_signal *signal, api_object *result)
{
    return put_fit(call, signal, api_number(call, &lambda2_param), result);
}

static fl_status trace_signal(api_call *call, const api_signal *signal, api_object *result)
{
    static const api_lasso flsa = {fl_flsa_path, put_fit, &solutions_member};
    return api_put_path(call, signal, &flsa, result);
}

static fl_status solve_fits(api_call *call)
{
    return api_solve_signals(call, fit_signal);
}

static fl_status solve_paths(api_call *call)
{
    return api_solve_signals(call, trace_signal);
}

const api_endpoint api_flsa = {
    .path = "/v1/flsa",
    .summary = "Fit the fused lasso to a signal",
    .description =
        "Minimises 1/2 sum w (y - x)^2 + lambda1 sum w |x| + lambda2 sum e |x[i+1] - x[i]| "
        "exactly, where e is edge_weights, and chooses lambda2 if it is omitted.",
    .params = (const api_param *const[]){API_SIGNAL_PARAMS, &edge_weights_param, &lambda1_param,
                                         &lambda2_param, &select_param, &api_param_sigma,
                                         &refit_param, NULL},
    .reply = fit_members,
    .example = "{\"y\": [0, 0, 0, 4, 4, 4], \"lambda2\": 1.5}",
    .solve = solve_fits};

const api_endpoint api_flsa_path = {
    .path = "/v1/flsa/path",
    .summary = "Find the whole path of the fused lasso",
    .description =
        "Gives the lambda2 at which each jump closes, for lambda1 = 0. With y, that fixes "
        "the exact fit at any penalty. The other settings apply to the solutions.",
    .params = (const api_param *const[]){API_SIGNAL_PARAMS, &api_param_lambdas, &lambda1_param,
                                         &select_param, &api_param_sigma, &refit_param, NULL},
    .reply = (const api_member *const[]){API_PATH_MEMBERS, &solutions_member, NULL},
    .example = "{\"y\": [0, 1, 0, 4, 5, 4], \"lambdas\": [0.25, 1.5]}",
    .solve = solve_paths};
