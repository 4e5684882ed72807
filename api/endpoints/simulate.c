#include "core/recovery/simulate.h"

#include <math.h>

#include "api/base/number.h"
#include "api/endpoints/registry.h"
#include "api/endpoints/truth.h"

/* Work is the number of samples fitted. A short fit costs more than its length suggests. */
enum { MOST_TRIALS = 1000000, MOST_SIGMAS = 100, MOST_WORK = 1000000000, LEAST_LENGTH = 100 };

static const char *const method_names[FL_METHODS + 1] = {[FL_METHOD_FLSA] = "flsa",
                                                         [FL_METHOD_PRECONDITIONED] =
                                                             "preconditioned",
                                                         [FL_METHOD_SEGMENT] = "segment"};

static const api_param sigma_param = {
    .name = "sigma",
    .type = API_NUMBER_LIST,
    .required = true,
    .sign = API_NON_NEGATIVE,
    .max_count = MOST_SIGMAS,
    .doc = "The standard deviation of the noise, or several to try in turn."};
static const api_param trials_param = {
    .name = "trials",
    .type = API_INTEGER,
    .has_default = true,
    .fallback = 1000,
    .min = 1,
    .max = MOST_TRIALS,
    .doc = "How many noisy copies of the truth to fit at each sigma."};
static const api_param seed_param = {.name = "seed",
                                     .type = API_INTEGER,
                                     .has_default = true,
                                     .max = 0x1p53,
                                     .doc = "The same seed gives the same noise."};
static const api_param methods_param = {.name = "methods",
                                        .type = API_CHOICE_LIST,
                                        .choices = method_names,
                                        .doc = "The methods to try. If omitted, all three."};

static const api_member method_member = {
    .name = "method", .type = API_OUT_TEXT, .doc = "The method."};
static const api_member sigma_member = {
    .name = "sigma", .type = API_OUT_NUMBER, .doc = "The standard deviation of the noise."};
static const api_member recovery_member = {.name = "recovery",
                                           .type = API_OUT_NUMBER,
                                           .doc =
                                               "The share of trials with every jump sign right."};
static const api_member std_error_member = {
    .name = "std_error", .type = API_OUT_NUMBER, .doc = "The binomial standard error of recovery."};
static const api_member loss_member = {.name = "mean_pattern_loss",
                                       .type = API_OUT_NUMBER,
                                       .doc = "The mean number of wrong jump signs."};
static const api_member results_member = {
    .name = "results",
    .type = API_OUT_OBJECTS,
    .members = (const api_member *const[]){&method_member, &sigma_member, &recovery_member,
                                           &std_error_member, &loss_member, NULL},
    .doc = "A row for each method and, within it, each sigma, in the order given."};
static const api_member trials_member = {
    .name = "trials", .type = API_OUT_INTEGER, .doc = "The number of trials behind each row."};
static const api_member seed_member = {
    .name = "seed", .type = API_OUT_INTEGER, .doc = "The seed of the noise."};

typedef struct {
    fl_method items[FL_METHODS];
    size_t count;
} method_list;

/* Lists the methods in the order given, and marks them in the experiment. */
static fl_status choose_methods(api_call *call, fl_experiment *experiment, method_list *methods)
{
    const api_array *given = &api_arg_of(call, &methods_param)->array;
    for (size_t i = 0; i < (given->count ? given->count : FL_METHODS); i++) {
        fl_method method = given->count ? (fl_method)given->values[i] : (fl_method)i;
        if (experiment->runs[method])
            return api_refuse(call, methods_param.name, "methods has %s twice. Name it once.",
                              method_names[method]);
        experiment->runs[method] = true;
        methods->items[methods->count++] = method;
    }
    return FL_OK;
}

static fl_status check_work(api_call *call, const fl_experiment *experiment, size_t methods)
{
    size_t length = experiment->n > LEAST_LENGTH ? experiment->n : LEAST_LENGTH;
    size_t each_trial = experiment->n_sigmas * methods * length;
    if (experiment->trials * each_trial <= MOST_WORK)
        return FL_OK;
    return api_refuse_as(call, 413, each_trial > MOST_WORK ? sigma_param.name : trials_param.name,
                         "trials x sigmas x methods x samples (at least %d) is %zu x %zu x %zu x "
                         "%zu, and the limit is %d. That leaves room for %zu trials. Ask for fewer "
                         "trials, sigmas or methods, or shorten truth.",
                         LEAST_LENGTH, experiment->trials, experiment->n_sigmas, methods, length,
                         MOST_WORK, MOST_WORK / each_trial);
}

static fl_status refuse_distant_level(api_call *call, const fl_experiment *experiment)
{
    size_t furthest = 0;
    for (size_t i = 1; i < experiment->n; i++)
        if (fabs(experiment->truth[i]) > fabs(experiment->truth[furthest]))
            furthest = i;
    return api_refuse_as(call, 422, api_param_truth.name,
                         "%s is %s, over 1e12 times sigma, so double precision would lose its "
                         "noise. Bring that level nearer to the others, or raise sigma.",
                         api_show_place(api_arg_of(call, &api_param_truth), furthest).text,
                         api_show_number(experiment->truth[furthest]).text);
}

static fl_status put_results(api_call *call, const fl_experiment *experiment,
                             const method_list *methods)
{
    size_t n_sigmas = experiment->n_sigmas;
    fl_outcome *outcomes = fl_alloc(call->ctx, FL_METHODS * n_sigmas, sizeof *outcomes);
    api_object *row =
        api_put_objects(call->ctx, call->results, &results_member, methods->count * n_sigmas);
    if (!outcomes || !row)
        return FL_ENOMEM;
    fl_status status = fl_simulate(call->ctx, experiment, outcomes);
    FL_TRY(status == FL_ERANGE ? refuse_distant_level(call, experiment) : status);
    for (size_t m = 0; m < methods->count; m++) {
        for (size_t s = 0; s < n_sigmas; s++, row++) {
            fl_outcome outcome = outcomes[methods->items[m] * n_sigmas + s];
            api_put_text(row, &method_member, method_names[methods->items[m]]);
            api_put_number(row, &sigma_member, experiment->sigmas[s]);
            api_put_number(row, &recovery_member, outcome.recovery);
            api_put_number(row, &std_error_member, outcome.std_error);
            api_put_number(row, &loss_member, outcome.mean_pattern_loss);
        }
    }
    return FL_OK;
}

static fl_status solve(api_call *call)
{
    const api_array *truth = &api_arg_of(call, &api_param_truth)->array;
    const api_array *sigmas = &api_arg_of(call, &sigma_param)->array;
    fl_experiment experiment = {.n = truth->count,
                                .truth = truth->values,
                                .n_sigmas = sigmas->count,
                                .sigmas = sigmas->values,
                                .trials = api_integer(call, &trials_param),
                                .seed = api_integer(call, &seed_param)};
    method_list methods = {0};
    FL_TRY(choose_methods(call, &experiment, &methods));
    FL_TRY(check_work(call, &experiment, methods.count));
    api_put_number(call->results, &trials_member, (double)experiment.trials);
    api_put_number(call->results, &seed_member, (double)experiment.seed);
    return api_wants(call->results, &results_member) ? put_results(call, &experiment, &methods)
                                                     : FL_OK;
}

const api_endpoint api_simulate = {
    .path = "/v1/simulate",
    .summary = "Measure how often each method recovers a pattern",
    .description =
        "Adds white Gaussian noise to the truth and fits it, many times. Each lasso is judged by "
        "the best fit on its whole path, and segment by its one untuned fit. The product of "
        "trials, sigmas, methods and samples (counted as at least 100) may be up to 10^9.",
    .params = (const api_param *const[]){&api_param_truth, &sigma_param, &trials_param, &seed_param,
                                         &methods_param, NULL},
    .reply = (const api_member *const[]){&trials_member, &seed_member, &results_member, NULL},
    .example =
        "{\"truth\": [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2], \"sigma\": [0.1, 0.2], \"trials\": 10}",
    .solve = solve};
