#include "api/endpoints/regression/fit.h"

#include "api/endpoints/regression/tables.h"

const api_member api_member_regression_lambda1 = {
    .name = "lambda1", .type = API_OUT_NUMBER, .doc = "The penalty on the coefficients."};

const api_member api_member_regression_lambda2 = {
    .name = "lambda2",
    .type = API_OUT_NUMBER,
    .doc = "The penalty on the differences of neighbouring coefficients."};

const api_member api_member_intercept = {
    .name = "intercept",
    .type = API_OUT_NUMBER,
    .doc = "In the units of y, of its log-odds or of its logarithm; 0 if none is fitted."};

const api_member api_member_coefficients = {
    .name = "coefficients",
    .type = API_OUT_NUMBERS,
    .doc = "One for each column of X, in its order and units."};

const api_member api_member_scaled_coefficients = {
    .name = "scaled_coefficients",
    .type = API_OUT_NUMBERS,
    .doc = "The coefficients of the standardised columns, in the order of X. The penalties, "
           "jump_signs, segments and objective refer to these."};

const api_member api_member_regression_gap = {
    .name = "gap",
    .type = API_OUT_NUMBER,
    .doc = "The duality gap, relative to the objective less that of a perfect fit. At most 1e-9."};

const api_member api_member_kkt_residual = {
    .name = "kkt_residual",
    .type = API_OUT_NUMBER,
    .doc = "The relative size of beta - prox(beta - gradient), which is 0 at the optimum."};

const api_member api_member_fitted = {
    .name = "fitted",
    .type = API_OUT_NUMBERS,
    .doc =
        "The predicted mean for each row of X. For classes, the probability of the one coded 1."};

const api_member api_member_predictions = {
    .name = "predictions",
    .type = API_OUT_NUMBERS,
    .doc = "The same for each row of X_new, if that was given."};

enum { MAX_REPLY_VALUES = 100000000 };

fl_status api_explain_regression(api_call *call, fl_status status)
{
    if (status == FL_ENOCONVERGE)
        return api_refuse_as(call, 422, NULL,
                             "The fit did not converge: the columns of X are too nearly collinear, "
                             "or too unequal in size, for penalties this small. Raise lambda1.");
    if (status == FL_EUNBOUNDED)
        return api_refuse_as(
            call, 422, "lambda1",
            "There is no best fit with lambda1 = 0: X separates the classes or the "
            "zero counts, wholly or in part, so coefficients grow without limit. "
            "Raise lambda1, or leave it out.");
    if (status == FL_ERANGE)
        return api_refuse_as(call, 422, NULL,
                             "The coefficients, the penalties or the ratios of the columns are out "
                             "of the range of doubles. Change the units of X or y.");
    return status;
}

static double *take(double **room, size_t count)
{
    *room += count;
    return count > 0 ? *room - count : NULL;
}

/* With room for what each result wants. */
static fl_status new_fits(api_call *call, const api_design *design, const api_object *result,
                          size_t count, fl_regression_fit **fits)
{
    bool lists_coefficients = api_wants(call->results, &api_table_of_coefficients);
    bool lists_fitted = api_wants(call->results, &api_table_of_fitted);
    size_t p = design->data.p;
    size_t coefficients = lists_coefficients || api_wants(result, &api_member_coefficients) ? p : 0;
    size_t fitted = lists_fitted || api_wants(result, &api_member_fitted) ? design->data.n : 0;
    size_t predictions = api_wants(result, &api_member_predictions) ? design->new_rows.count : 0;
    size_t values = count * (p + coefficients + fitted + predictions);
    if (count > 1 && values > MAX_REPLY_VALUES)
        return api_refuse_as(call, 413, NULL,
                             "The %zu solutions would hold %zu values, and the limit is %d. Send "
                             "fewer penalties, or ask for fewer fields.",
                             count, values, MAX_REPLY_VALUES);
    *fits = fl_alloc(call->ctx, count, sizeof **fits);
    double *room = fl_alloc(call->ctx, values, sizeof *room);
    if (!*fits || !room)
        return FL_ENOMEM;
    for (fl_regression_fit *fit = *fits; fit < *fits + count; fit++) {
        fit->scaled_coefficients = take(&room, p);
        fit->coefficients = take(&room, coefficients);
        fit->fitted = take(&room, fitted);
        fit->predictions = take(&room, predictions);
        fit->wants_kkt_residual = api_wants(result, &api_member_kkt_residual);
    }
    return FL_OK;
}

static fl_status put_columns(const api_call *call, const api_design *design, api_object *result,
                             const api_member *member, double *sorted)
{
    size_t p = design->data.p;
    double *sent = sorted;
    if (sorted && design->layout.order && api_wants(result, member)) {
        sent = fl_alloc(call->ctx, p, sizeof *sent);
        if (!sent)
            return FL_ENOMEM;
        for (size_t j = 0; j < p; j++)
            sent[design->layout.order[j]] = sorted[j];
    }
    api_put_items(result, member, sent, p);
    return FL_OK;
}

static fl_status put_fit(const api_call *call, const api_design *design,
                         const fl_regression_fit *fit, api_object *result)
{
    api_put_number(result, &api_member_regression_lambda1, fit->penalty.lambda1);
    api_put_number(result, &api_member_regression_lambda2, fit->penalty.lambda2);
    api_put_number(result, &api_member_intercept, fit->intercept);
    api_put_number(result, &api_member_objective, fit->objective);
    api_put_number(result, &api_member_regression_gap, fit->gap);
    api_put_number(result, &api_member_kkt_residual, fit->kkt_residual);
    api_put_items(result, &api_member_fitted, fit->fitted, design->data.n);
    if (fit->predictions)
        api_put_items(result, &api_member_predictions, fit->predictions, design->new_rows.count);
    FL_TRY(api_put_fit(call, &design->columns, &(api_fit){.x = fit->scaled_coefficients}, result));
    FL_TRY(put_columns(call, design, result, &api_member_coefficients, fit->coefficients));
    return put_columns(call, design, result, &api_member_scaled_coefficients,
                       fit->scaled_coefficients);
}

/* Names the value that kept the fits from being certified, if one did. */
static fl_status blame_hiding_value(api_call *call, const api_design *design, const fl_grid *grid)
{
    fl_design scaled;
    fl_wild_value wild;
    FL_TRY(fl_design_init(call->ctx, &design->data, (fl_holdout){0}, &scaled));
    FL_TRY(fl_find_hiding_value(call->ctx, &design->data, &scaled, grid, &wild));
    if (!wild.found)
        return FL_OK;
    return api_refuse_wild_value(call, design, wild,
                                 design->data.w ? "with these weights hides them in its rounding"
                                                : "hides them in its rounding");
}

fl_status api_put_regression_fits(api_call *call, const api_design *design, const fl_grid *grid,
                                  const double *held_out, api_object *results)
{
    size_t count = grid->lambda1.count * grid->lambda2.count;
    fl_regression_fit *fits = NULL;
    fl_status status = new_fits(call, design, results, count, &fits);
    if (status == FL_OK)
        status = fl_regression_solve(call->ctx, &design->data, grid, design->new_rows, fits);
    if (status == FL_ENOCONVERGE)
        FL_TRY(blame_hiding_value(call, design, grid));
    if (status == FL_OK && fits)
        status = api_put_coefficient_table(call, design, fits, count);
    if (status == FL_OK && fits)
        status = api_put_fitted_table(call, design, fits->fitted, held_out);
    for (size_t k = 0; status == FL_OK && fits && k < count; k++)
        status = put_fit(call, design, &fits[k], &results[k]);
    return api_explain_regression(call, status);
}
