#include "core/recovery/diagnose.h"
#include "api/endpoints/registry.h"
#include "api/endpoints/truth.h"
#include "core/recovery/pattern.h"
#include "core/signal/levels.h"

const api_param api_param_truth = {.name = "truth",
                                   .type = API_VECTOR,
                                   .required = true,
                                   .doc = "A signal without noise, such as the estimate of a fit. "
                                          "Any two unequal neighbours are a jump."};
static const api_param sigma_param = {
    .name = "sigma",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc = "The standard deviation of white Gaussian noise, for the bounds."};
static const api_param lambda_param = {
    .name = "lambda",
    .type = API_NUMBER,
    .sign = API_NON_NEGATIVE,
    .doc =
        "The penalty of both bounds. If omitted, each takes the largest that its theorem allows."};
static const api_param estimate_param = {
    .name = "estimate", .type = API_VECTOR, .doc = "A fit to compare with the truth."};

static const api_member irrepresentable_member = {
    .name = "irrepresentable",
    .type = API_OUT_FLAG,
    .doc = "Whether the irrepresentable condition holds. If not, the FLSA recovers the pattern at "
           "most half of the time, however small the noise."};
static const api_member strong_member = {
    .name = "strong_irrepresentable",
    .type = API_OUT_FLAG,
    .doc = "Whether it would hold whatever the signs of the jumps."};
static const api_member norm_member = {.name = "irrepresentable_norm",
                                       .type = API_OUT_NUMBER,
                                       .doc = "From 0 to 1. The condition is that it is below 1."};
static const api_member start_member = {
    .name = "start", .type = API_OUT_INTEGER, .doc = "The block's first sample, counted from 0."};
static const api_member end_member = {
    .name = "end", .type = API_OUT_INTEGER, .doc = "One past its last sample."};
static const api_member staircases_member = {
    .name = "staircases",
    .type = API_OUT_OBJECTS,
    .members = (const api_member *const[]){&start_member, &end_member, NULL},
    .doc = "The blocks that break the condition: two or more samples between jumps of one sign."};
static const api_member min_jump_member = {
    .name = "min_jump", .type = API_OUT_NUMBER, .doc = "The size of the smallest jump."};

static const api_member lambda_member = {
    .name = "lambda", .type = API_OUT_NUMBER, .doc = "The penalty that the bound is for."};
static const api_member lower_member = {
    .name = "lower",
    .type = API_OUT_NUMBER,
    .doc = "Recovery is at least this likely. 0 if the theorem promises nothing."};
static const api_member upper_member = {
    .name = "upper", .type = API_OUT_NUMBER, .doc = "Recovery is at most this likely."};
static const api_member *const bound_members[] = {&lambda_member, &lower_member, &upper_member,
                                                  NULL};
static const api_member flsa_bound_member = {
    .name = "flsa_bound",
    .type = API_OUT_OBJECT,
    .members = bound_members,
    .doc = "With sigma: the chance that the FLSA recovers the pattern (Theorems 1 and 2)."};
static const api_member preconditioned_bound_member = {
    .name = "preconditioned_bound",
    .type = API_OUT_OBJECT,
    .members = bound_members,
    .doc = "With sigma: the chance that the preconditioned fit does (Theorem 6)."};
static const api_member loss_member = {
    .name = "pattern_loss",
    .type = API_OUT_INTEGER,
    .doc = "With estimate: the number of its jump signs that differ from the truth's."};

static fl_status put_staircases(api_call *call, const fl_diagnosis *diagnosis)
{
    api_object *rows =
        api_put_objects(call->ctx, call->results, &staircases_member, diagnosis->staircases);
    if (!rows)
        return FL_ENOMEM;
    fl_block block = {0};
    for (size_t found = 0; found < diagnosis->staircases;) {
        block = fl_block_next(diagnosis->n, diagnosis->truth, block);
        if (fl_is_staircase(block)) {
            api_put_number(&rows[found], &start_member, (double)block.start);
            api_put_number(&rows[found++], &end_member, (double)block.end);
        }
    }
    return FL_OK;
}

static fl_status put_bound(api_call *call, const api_member *member, fl_bound bound)
{
    api_object *object = api_put_objects(call->ctx, call->results, member, 1);
    if (!object)
        return FL_ENOMEM;
    api_put_number(object, &lambda_member, bound.lambda);
    api_put_number(object, &lower_member, bound.lower);
    api_put_number(object, &upper_member, bound.upper);
    return FL_OK;
}

static fl_status put_bounds(api_call *call, const fl_diagnosis *diagnosis)
{
    double sigma = api_number(call, &sigma_param), lambda = api_number(call, &lambda_param);
    if (api_wants(call->results, &flsa_bound_member)) {
        fl_bound bound;
        FL_TRY(fl_flsa_bound(call->ctx, diagnosis, sigma, lambda, &bound));
        FL_TRY(put_bound(call, &flsa_bound_member, bound));
    }
    return put_bound(call, &preconditioned_bound_member,
                     fl_preconditioned_bound(diagnosis, sigma, lambda));
}

static fl_status put_loss(api_call *call, const api_array *truth)
{
    int8_t *pattern = fl_alloc(call->ctx, truth->count, sizeof *pattern);
    if (!pattern)
        return FL_ENOMEM;
    fl_levels_signs(truth->count, truth->values, pattern);
    const double *estimate = api_arg_of(call, &estimate_param)->array.values;
    api_put_number(call->results, &loss_member,
                   (double)fl_pattern_loss(truth->count, pattern, estimate));
    return FL_OK;
}

static fl_status solve(api_call *call)
{
    const api_array *truth = &api_arg_of(call, &api_param_truth)->array;
    FL_TRY(api_check_length(call, &estimate_param, truth->count, "samples in truth"));
    if (api_given(call, &lambda_param) && !api_given(call, &sigma_param))
        return api_refuse(call, sigma_param.name,
                          "lambda is only for the bounds, which need sigma. Give sigma too, or "
                          "leave lambda out.");
    fl_diagnosis diagnosis = fl_diagnose(truth->count, truth->values);
    if (diagnosis.jumps == 0)
        return api_refuse(call, api_param_truth.name,
                          "truth has no jump, and the theorems need one. Send a signal with a "
                          "step, or ask /v1/simulate, which takes a flat one.");

    api_object *result = call->results;
    api_put_number(result, &irrepresentable_member, diagnosis.staircases == 0);
    api_put_number(result, &strong_member, diagnosis.strong);
    api_put_number(result, &norm_member, diagnosis.norm);
    api_put_number(result, &min_jump_member, diagnosis.min_jump);
    if (api_wants(result, &staircases_member))
        FL_TRY(put_staircases(call, &diagnosis));
    if (api_given(call, &sigma_param))
        FL_TRY(put_bounds(call, &diagnosis));
    if (api_given(call, &estimate_param) && api_wants(result, &loss_member))
        FL_TRY(put_loss(call, truth));
    return FL_OK;
}

const api_endpoint api_diagnose = {
    .path = "/v1/diagnose",
    .summary = "Say whether a pattern of jumps can be recovered",
    .description = "Applies the theorems of Qian and Jia (arXiv:1211.5194) to a noiseless signal. "
                   "A fit recovers the pattern if it has the same jumps, with the same signs.",
    .params = (const api_param *const[]){&api_param_truth, &sigma_param, &lambda_param,
                                         &estimate_param, NULL},
    .reply = (const api_member *const[]){&irrepresentable_member, &strong_member, &norm_member,
                                         &staircases_member, &min_jump_member, &flsa_bound_member,
                                         &preconditioned_bound_member, &loss_member, NULL},
    .example =
        "{\"truth\": [0, 0, 1, 1, 2, 2], \"sigma\": 0.05, \"estimate\": [0, 0, 1, 1.1, 2, 2]}",
    .solve = solve};
