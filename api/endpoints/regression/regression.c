#include <string.h>

#include "api/endpoints/registry.h"
#include "api/endpoints/regression/fit.h"
#include "api/endpoints/regression/tables.h"
#include "api/reply/fields.h"
#include "core/regression/grid.h"
#include "core/regression/tune.h"

static const api_param lambda1_param = {
    .name = "lambda1",
    .type = API_NUMBER_LIST,
    .sign = API_NON_NEGATIVE,
    .max_count = FL_REGRESSION_MAX_AXIS,
    .doc = "The penalty on the coefficients: one value, several, or none for an automatic grid."};

static const api_param lambda2_param = {
    .name = "lambda2",
    .type = API_NUMBER_LIST,
    .sign = API_NON_NEGATIVE,
    .max_count = FL_REGRESSION_MAX_AXIS,
    .doc = "The penalty on the differences of neighbouring coefficients: one value, several, or "
           "none for an automatic grid."};

static const char *const criteria[] = {
    [FL_BY_CV] = "cv", [FL_BY_AIC] = "aic", [FL_BY_BIC] = "bic", [FL_BY_CV_1SE] = "cv1se", NULL};

static const api_param select_param = {
    .name = "select",
    .type = API_CHOICE,
    .choices = criteria,
    .has_default = true,
    .fallback = FL_BY_CV,
    .doc = "How to choose among the penalties. cv1se raises those of cv for as many steps of the "
           "grid as stay within one standard error of the best score."};

static const api_param folds_param = {.name = "folds",
                                      .type = API_INTEGER,
                                      .min = 2,
                                      .max = FL_REGRESSION_MAX_FOLDS,
                                      .has_default = true,
                                      .fallback = 5,
                                      .doc = "The number of folds in cross-validation."};

static const api_param seed_param = {
    .name = "seed",
    .type = API_INTEGER,
    .max = 0x1p53,
    .has_default = true,
    .doc = "Decides which rows share a fold. Each class is spread evenly over the folds."};

static const api_param fold_ids_param = {
    .name = "fold_ids",
    .type = API_LABELS,
    .doc = "A label for each row, in place of random folds. Rows with the same label are held out "
           "together."};

static const api_member order_member = {.name = "order",
                                        .type = API_OUT_INDICES,
                                        .doc = "The index in X of each sorted column. Present only "
                                               "if groups or positions reorder the columns."};

static const api_member select_member = {
    .name = "select", .type = API_OUT_TEXT, .doc = "How the penalties were chosen, if they were."};

static const api_member folds_member = {.name = "folds",
                                        .type = API_OUT_INTEGER,
                                        .doc = "The number of folds, after cross-validation."};

static const api_member seed_member = {
    .name = "seed", .type = API_OUT_INTEGER, .doc = "The seed of the folds, if they were random."};

static const api_member axis1_member = {
    .name = "lambda1", .type = API_OUT_NUMBERS, .doc = "As given, or falling if automatic."};

static const api_member axis2_member = {
    .name = "lambda2", .type = API_OUT_NUMBERS, .doc = "As given, or falling if automatic."};

static const api_member score_member = {
    .name = "score",
    .type = API_OUT_MATRIX,
    .nullable = true,
    .doc = "A row for each lambda1: the mean held-out deviance, which for the gaussian family is "
           "the squared error, or the criterion. Null if it is too large for a double, or if the "
           "pair has no best fit."};

static const api_member std_error_member = {.name = "std_error",
                                            .type = API_OUT_MATRIX,
                                            .nullable = true,
                                            .doc = "After cross-validation: the standard error of "
                                                   "each score, from its spread over the folds."};

static const api_member held_out_member = {
    .name = "held_out",
    .type = API_OUT_NUMBERS,
    .nullable = true,
    .doc = "Each row's prediction from the other folds, at the penalties returned. Null for a row "
           "that is left out. Present after cross-validation, or if fields names it."};

static const api_member scored_grid_member = {
    .name = "grid",
    .type = API_OUT_OBJECT,
    .members = (const api_member *const[]){&axis1_member, &axis2_member, &score_member,
                                           &std_error_member, NULL},
    .doc = "The penalties that were tried, if there was a choice."};

static const api_member grid_member = {
    .name = "grid",
    .type = API_OUT_OBJECT,
    .members = (const api_member *const[]){&axis1_member, &axis2_member, NULL},
    .doc = "The penalties of the solutions."};

static const api_member solutions_member = {
    .name = "solutions",
    .type = API_OUT_OBJECTS,
    .members = (const api_member *const[]){API_REGRESSION_FIT_MEMBERS, NULL},
    .doc = "A fit for each pair of penalties: every lambda2 with the first lambda1, and so on."};

static void read_axis(const api_call *call, const api_param *param, fl_axis *axis)
{
    const api_array *given = &api_arg_of(call, param)->array;
    for (axis->count = 0; axis->count < given->count; axis->count++)
        axis->values[axis->count] = given->values[axis->count];
}

/* A sentinel such as 9.9e37 would set the scale of its column, or the penalties, and so zero every
 * coefficient. With neither left to the data, the fit is the optimum that was asked for. */
static fl_status check_values(api_call *call, const api_design *design, const fl_grid *grid)
{
    if (!design->data.standardize && grid->lambda1.count == 1 && grid->lambda2.count == 1)
        return FL_OK;
    fl_wild_value wild;
    FL_TRY(fl_find_outlying_value(call->ctx, &design->data, &wild));
    return wild.found ? api_refuse_wild_value(call, design, wild, "would decide the fit alone")
                      : FL_OK;
}

/* An automatic grid would never let the small columns in, and might choose the empty model. */
static fl_status check_grid_reaches(api_call *call, const api_design *design, const fl_grid *grid)
{
    if (design->data.standardize || (grid->lambda1.count > 0 && grid->lambda2.count > 0))
        return FL_OK;
    fl_column_spread spread;
    FL_TRY(api_explain_regression(call, fl_grid_column_spread(call->ctx, &design->data, &spread)));
    if (spread.ratio <= FL_GRID_MAX_RATIO)
        return FL_OK;
    size_t large = spread.longest, small = spread.shortest;
    if (design->layout.order) {
        large = design->layout.order[large];
        small = design->layout.order[small];
    }
    return api_refuse_as(call, 422, "X",
                         "Column %zu of X, counting from 1, is %.2g times the size of column %zu, "
                         "and an automatic grid spans at most %g. Remove any value that stands for "
                         "a missing one, set standardize=true, or give lambda1 and lambda2.",
                         large + 1, spread.ratio, small + 1, FL_GRID_MAX_RATIO);
}

static fl_status read_request(api_call *call, api_design *design, fl_grid *grid)
{
    FL_TRY(api_read_design(call, design));
    if (design->layout.order)
        api_put_items(call->results, &order_member, design->layout.order, design->data.p);
    read_axis(call, &lambda1_param, &grid->lambda1);
    read_axis(call, &lambda2_param, &grid->lambda2);
    FL_TRY(check_values(call, design, grid));
    return check_grid_reaches(call, design, grid);
}

/* The grid must last as long as the call. NULL if the memory is refused. */
static api_object *put_grid(const api_call *call, const api_member *member, const fl_grid *grid)
{
    api_object *object = api_put_objects(call->ctx, call->results, member, 1);
    if (object) {
        api_put_items(object, &axis1_member, grid->lambda1.values, grid->lambda1.count);
        api_put_items(object, &axis2_member, grid->lambda2.values, grid->lambda2.count);
    }
    return object;
}

static fl_status put_matrix(const api_call *call, const fl_grid *grid,
                            const double (*values)[FL_REGRESSION_MAX_AXIS],
                            const api_member *member, api_object *object)
{
    size_t rows = grid->lambda1.count, columns = grid->lambda2.count;
    api_matrix *matrix = fl_alloc(call->ctx, sizeof *matrix + rows * columns * sizeof(double), 1);
    if (!matrix)
        return FL_ENOMEM;
    double *cells = (double *)(matrix + 1);
    for (size_t i = 0; i < rows; i++)
        memcpy(cells + i * columns, values[i], columns * sizeof *cells);
    *matrix = (api_matrix){rows, columns, cells};
    api_put_items(object, member, matrix, 1);
    return FL_OK;
}

static fl_status put_scores(const api_call *call, const fl_tuning *tuning, bool has_errors)
{
    api_object *object = put_grid(call, &scored_grid_member, &tuning->grid);
    if (!object)
        return FL_ENOMEM;
    if (has_errors)
        FL_TRY(put_matrix(call, &tuning->grid, tuning->std_errors, &std_error_member, object));
    return put_matrix(call, &tuning->grid, tuning->scores, &score_member, object);
}

static fl_status check_fold_ids(api_call *call, const fl_regression *data, const api_labels *ids)
{
    FL_TRY(api_check_length(call, &fold_ids_param, data->n, "rows in X"));
    if (ids->distinct_count > FL_REGRESSION_MAX_FOLDS)
        return api_refuse_as(call, 413, "fold_ids",
                             "fold_ids names %zu folds, and the limit is %d.", ids->distinct_count,
                             FL_REGRESSION_MAX_FOLDS);
    if (api_given(call, &folds_param) && api_integer(call, &folds_param) != ids->distinct_count)
        return api_refuse(call, "folds", "folds is %zu, but fold_ids names %zu. Leave folds out.",
                          api_integer(call, &folds_param), ids->distinct_count);
    const uint32_t *first = NULL;
    for (size_t i = 0; i < data->n; i++) {
        if (!fl_regression_uses_row(data, i))
            continue;
        if (first && *first != ids->ids[i])
            return FL_OK;
        first = &ids->ids[i];
    }
    return api_refuse(call, "fold_ids",
                      "fold_ids puts every usable row in one fold. Use at least two labels.");
}

/* Folds that were asked for are checked even if they are not needed. */
static fl_status check_folds(api_call *call, const api_design *design, bool needed)
{
    const api_arg *ids = api_arg_of(call, &fold_ids_param);
    if (ids->given)
        return check_fold_ids(call, &design->data, &ids->labels);
    size_t folds = api_integer(call, &folds_param);
    if (folds <= design->rows_used || !(needed || api_given(call, &folds_param)))
        return FL_OK;
    return api_refuse(call, "folds",
                      "%zu folds need as many usable rows, but there are %zu. Lower folds, or give "
                      "one value each for lambda1 and lambda2.",
                      folds, design->rows_used);
}

static fl_status assign_folds(api_call *call, const fl_regression *data, fl_selection *selection)
{
    const api_labels *ids = &api_arg_of(call, &fold_ids_param)->labels;
    size_t *fold_of = fl_alloc(call->ctx, data->n, sizeof *fold_of);
    if (!fold_of)
        return FL_ENOMEM;
    selection->fold_of = fold_of;
    selection->folds = ids->ids ? ids->distinct_count : api_integer(call, &folds_param);
    api_put_number(call->results, &folds_member, (double)selection->folds);
    if (ids->ids) {
        for (size_t i = 0; i < data->n; i++)
            fold_of[i] = ids->ids[i];
        return api_check_training_sets(call, data, fold_of, fold_ids_param.name);
    }
    fl_regression_deal_folds(data, selection->folds, api_integer(call, &seed_param), fold_of);
    api_put_number(call->results, &seed_member, api_number(call, &seed_param));
    return api_check_training_sets(call, data, fold_of, "y");
}

/* Narrows the grid to its best pair. */
static fl_status choose(api_call *call, const fl_regression *data, const fl_selection *selection,
                        fl_grid *grid)
{
    api_put_text(call->results, &select_member, criteria[selection->criterion]);
    fl_tuning *tuning = fl_alloc(call->ctx, 1, sizeof *tuning);
    if (!tuning)
        return FL_ENOMEM;
    tuning->grid = *grid;
    FL_TRY(api_explain_regression(call, fl_regression_tune(call->ctx, data, selection, tuning)));
    *grid = fl_grid_of(tuning->best);
    return put_scores(call, tuning, fl_uses_folds(selection->criterion));
}

static fl_status put_held_out(api_call *call, const fl_regression *data,
                              const fl_selection *selection, const fl_grid *grid, double **held_out)
{
    *held_out = fl_alloc(call->ctx, data->n, sizeof **held_out);
    if (!*held_out)
        return FL_ENOMEM;
    api_put_items(call->results, &held_out_member, *held_out, data->n);
    fl_penalty penalty = {grid->lambda1.values[0], grid->lambda2.values[0]};
    return api_explain_regression(
        call, fl_predict_held_out(call->ctx, data, selection, penalty, *held_out));
}

static fl_status solve(api_call *call)
{
    api_design design;
    fl_grid grid;
    FL_TRY(read_request(call, &design, &grid));
    fl_selection selection = {.criterion =
                                  (fl_regression_criterion)api_integer(call, &select_param)};
    bool has_choice = grid.lambda1.count != 1 || grid.lambda2.count != 1;
    bool wants_held_out = api_wants(call->results, &held_out_member);
    bool needs_folds = (has_choice && fl_uses_folds(selection.criterion)) ||
                       (wants_held_out && api_given(call, &api_param_fields));
    FL_TRY(check_folds(call, &design, needs_folds));
    if (needs_folds)
        FL_TRY(assign_folds(call, &design.data, &selection));
    if (has_choice)
        FL_TRY(choose(call, &design.data, &selection, &grid));
    double *held_out = NULL;
    if (needs_folds && (wants_held_out || api_wants(call->results, &api_table_of_fitted)))
        FL_TRY(put_held_out(call, &design.data, &selection, &grid, &held_out));
    return api_put_regression_fits(call, &design, &grid, held_out, call->results);
}

static fl_status solve_path(api_call *call)
{
    api_design design;
    fl_grid *grid = fl_alloc(call->ctx, 1, sizeof *grid);
    if (!grid)
        return FL_ENOMEM;
    FL_TRY(read_request(call, &design, grid));
    FL_TRY(api_explain_regression(call, fl_grid_complete(call->ctx, &design.data, grid)));
    api_object *solutions = api_put_objects(call->ctx, call->results, &solutions_member,
                                            grid->lambda1.count * grid->lambda2.count);
    if (!solutions || !put_grid(call, &grid_member, grid))
        return FL_ENOMEM;
    if (!api_wants(call->results, &solutions_member) &&
        !api_wants(call->results, &api_table_of_coefficients))
        return FL_OK;
    return api_put_regression_fits(call, &design, grid, NULL, solutions);
}

#define EXAMPLE_DATA                                                                               \
    "\"X\": [[1, 0, 2, 1], [0, 1, 1, 3], [2, 2, 0, 1], [3, 1, 1, 0], [1, 3, 2, 2], "               \
    "[0, 0, 3, 1]], \"y\": [2.1, 1.9, 8.2, 7.9, 8, 0.1]"

const api_endpoint api_regression = {
    .path = "/v1/regression",
    .summary = "Fit the fused lasso to ordered predictors",
    .description =
        "Minimises 1/2 mean (y - intercept - X beta)^2 + lambda1 sum |beta| + lambda2 sum "
        "|beta[j+1] - beta[j]|, to within 1e-9 of the optimum by a duality gap. For classes or "
        "counts, the mean negative log-likelihood replaces the first term. Unless "
        "both penalties are single values, they are chosen by `select`.",
    .params =
        (const api_param *const[]){API_DESIGN_PARAMS, &lambda1_param, &lambda2_param, &select_param,
                                   &folds_param, &seed_param, &fold_ids_param, NULL},
    .reply = (const api_member *const[]){&api_table_of_coefficients, API_REGRESSION_FIT_MEMBERS,
                                         &api_table_of_fitted, &held_out_member,
                                         API_RESPONSE_MEMBERS, &order_member, &select_member,
                                         &folds_member, &seed_member, &scored_grid_member, NULL},
    .example = "{" EXAMPLE_DATA ", \"lambda1\": 0.1, \"lambda2\": 0.2}",
    .solve = solve};

const api_endpoint api_regression_path = {
    .path = "/v1/regression/path",
    .summary = "Fit the fused lasso to ordered predictors, for a grid of penalties",
    .description =
        "The fits of /v1/regression for every pair of lambda1 and lambda2, with no choice "
        "among them.",
    .params = (const api_param *const[]){API_DESIGN_PARAMS, &lambda1_param, &lambda2_param, NULL},
    .reply = (const api_member *const[]){&api_table_of_coefficients, API_RESPONSE_MEMBERS,
                                         &grid_member, &order_member, &solutions_member, NULL},
    .example = "{" EXAMPLE_DATA ", \"lambda1\": [1, 0.1], \"lambda2\": 0.2}",
    .solve = solve_path};
