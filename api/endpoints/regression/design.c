#include "api/endpoints/regression/design.h"

#include <string.h>

#include "api/base/number.h"
#include "api/endpoints/regression/names.h"

const api_param api_param_design = {
    .name = "X",
    .type = API_MATRIX,
    .required = true,
    .doc = "The predictors: a row for each observation, and columns in an order that means "
           "something, such as wavelength."};

const api_param api_param_row_weights = {
    .name = "weights",
    .type = API_VECTOR,
    .sign = API_NON_NEGATIVE,
    .doc =
        "The weight of each row, 1 if omitted. Only their ratios matter. Zero leaves a row out."};

const api_param api_param_column_groups = {
    .name = "groups",
    .type = API_LABELS,
    .per_column = true,
    .doc = "A label for each column of X, such as its chromosome. Groups are never fused. For a "
           "table, the word `names` takes them from names such as chr1:12500 or chr1_12500."};

const api_param api_param_column_positions = {
    .name = "positions",
    .type = API_VECTOR,
    .per_column = true,
    .doc = "Where each column of X lies. Decides which columns are neighbours, and labels the "
           "segments. Without it, numbers in a table's names label them, as in nm900."};

const api_param api_param_standardize = {
    .name = "standardize",
    .type = API_FLAG,
    .has_default = true,
    .fallback = 1,
    .doc = "Penalise the coefficients of the columns scaled to variance 1."};

const api_param api_param_intercept = {.name = "intercept",
                                       .type = API_FLAG,
                                       .has_default = true,
                                       .fallback = 1,
                                       .doc = "Fit an intercept, which is not penalised."};

const api_param api_param_new_rows = {
    .name = "X_new", .type = API_MATRIX, .doc = "Rows to predict, with the same columns as X."};

static fl_status check_limits(api_call *call, size_t n, size_t p)
{
    if (p > FL_REGRESSION_MAX_COLUMNS)
        return api_refuse_as(call, 413, "X", "X has %zu columns, and the limit is %d.", p,
                             FL_REGRESSION_MAX_COLUMNS);
    if (n > FL_REGRESSION_MAX_RANK && p > FL_REGRESSION_MAX_RANK)
        return api_refuse_as(call, 413, "X",
                             "X is %zu by %zu, and the limit on its shorter side is %d.", n, p,
                             FL_REGRESSION_MAX_RANK);
    return FL_OK;
}

static fl_status check_shapes(api_call *call, size_t n, size_t p)
{
    FL_TRY(api_check_length(call, &api_param_response, n, "rows in X"));
    FL_TRY(api_check_length(call, &api_param_row_weights, n, "rows in X"));
    FL_TRY(api_check_length(call, &api_param_column_positions, p, "columns in X"));
    const api_array *new_rows = &api_arg_of(call, &api_param_new_rows)->array;
    if (new_rows->count != new_rows->rows * p)
        return api_refuse(call, "X_new",
                          "The rows of X_new have length %zu, but those of X have %zu. Send the "
                          "same columns in both.",
                          new_rows->row_start[1], p);
    return check_limits(call, n, p);
}

static fl_status sort_columns(const api_call *call, const fl_layout *layout,
                              const api_array *matrix)
{
    if (!layout->order)
        return FL_OK;
    size_t p = layout->n;
    double *sent = fl_alloc(call->ctx, p, sizeof *sent);
    if (!sent)
        return FL_ENOMEM;
    for (size_t i = 0; i < matrix->rows; i++) {
        double *row = matrix->values + i * p;
        memcpy(sent, row, p * sizeof *sent);
        for (size_t j = 0; j < p; j++)
            row[j] = sent[layout->order[j]];
    }
    return FL_OK;
}

/* Positions in names only label the columns, which stay in the order that the query chose. */
static fl_status read_coordinates(api_call *call, size_t p, api_design *design)
{
    const api_arg *x = api_arg_of(call, &api_param_design);
    api_arg *groups = (api_arg *)api_arg_of(call, &api_param_column_groups);
    const double *positions = api_arg_of(call, &api_param_column_positions)->array.values,
                 *named = NULL;
    if (x->table && groups->labels.count == 1 &&
        api_text_is(groups->labels.distinct->text, "names"))
        FL_TRY(api_groups_in_names(call, x, groups, &named));
    else if (x->table && !positions)
        FL_TRY(api_positions_in_names(call, x, &named));
    FL_TRY(api_check_length(call, &api_param_column_groups, p, "columns in X"));
    design->columns.coordinates =
        (api_coordinates){.groups = groups->given ? &groups->labels : NULL,
                          .positions = positions ? positions : named};
    FL_TRY(fl_layout_sort(call->ctx, p, groups->labels.ids, groups->labels.distinct_count,
                          positions, &design->layout));
    design->data.group_start = design->layout.n_groups > 1 ? design->layout.group_start : NULL;
    return FL_OK;
}

fl_status api_read_design(api_call *call, api_design *design)
{
    const api_array *x = &api_arg_of(call, &api_param_design)->array;
    const api_array *new_rows = &api_arg_of(call, &api_param_new_rows)->array;
    size_t n = x->rows, p = x->row_start[1];
    FL_TRY(check_shapes(call, n, p));
    *design = (api_design){.data = {n, p, x->values,
                                    .w = api_arg_of(call, &api_param_row_weights)->array.values,
                                    .standardize = api_flag(call, &api_param_standardize),
                                    .intercept = api_flag(call, &api_param_intercept)},
                           .new_rows = {new_rows->rows, new_rows->values}};
    FL_TRY(api_read_response(call, &design->data, &design->classes));
    design->rows_used = fl_regression_rows_used(&design->data);
    FL_TRY(read_coordinates(call, p, design));
    FL_TRY(sort_columns(call, &design->layout, x));
    FL_TRY(sort_columns(call, &design->layout, new_rows));
    return fl_signal_gather(call->ctx, &design->layout, x->values, NULL, false,
                            &design->columns.samples);
}

fl_status api_refuse_wild_value(api_call *call, const api_design *design, fl_wild_value wild,
                                const char *harm)
{
    const fl_regression *data = &design->data;
    bool in_x = wild.column < data->p;
    const api_arg *arg = api_arg_of(call, in_x ? &api_param_design : &api_param_response);
    size_t sent =
        in_x ? wild.row * data->p + fl_layout_sent_index(&design->layout, wild.column) : wild.row;
    double value = in_x ? data->x[wild.row * data->p + wild.column] : data->y[wild.row];
    return api_refuse_as(
        call, 422, arg->param->name,
        "%s is %s, which dwarfs the other rows and %s. If it stands for a missing value, remove "
        "that row or make its y missing. Otherwise transform the column, as by a logarithm.",
        api_show_place(arg, sent).text, api_show_number(value).text, harm);
}
