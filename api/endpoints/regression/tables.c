#include "api/endpoints/regression/tables.h"

#include <string.h>

#include "api/table/table.h"

#define COLUMN(NAME, TYPE)                                                                         \
    &(const api_member)                                                                            \
    {                                                                                              \
        .name = (NAME), .type = (TYPE), .nullable = true                                           \
    }

enum { INDEX, NAME, GROUP, POSITION, COEFFICIENT, SCALED, LAMBDA1, LAMBDA2, POSITIVE };

const api_member api_table_of_coefficients = {
    .name = "coefficients",
    .type = API_OUT_TABLE,
    .csv_only = true,
    .members = (const api_member *const[]){[INDEX] = COLUMN("index", API_OUT_INDICES),
                                           [NAME] = COLUMN("name", API_OUT_LABELS),
                                           [GROUP] = COLUMN("group", API_OUT_LABELS),
                                           [POSITION] = COLUMN("position", API_OUT_NUMBERS),
                                           [COEFFICIENT] = COLUMN("coefficient", API_OUT_NUMBERS),
                                           [SCALED] = COLUMN("scaled_coefficient", API_OUT_NUMBERS),
                                           [LAMBDA1] = COLUMN("lambda1", API_OUT_NUMBERS),
                                           [LAMBDA2] = COLUMN("lambda2", API_OUT_NUMBERS),
                                           [POSITIVE] = COLUMN("positive", API_OUT_LABELS),
                                           NULL}};

enum { OBSERVED, FITTED, HELD_OUT, FITTED_POSITIVE };

const api_member api_table_of_fitted = {
    .name = "fitted",
    .type = API_OUT_TABLE,
    .csv_only = true,
    .members = (const api_member *const[]){[OBSERVED] = COLUMN("y", API_OUT_NUMBERS),
                                           [FITTED] = COLUMN("fitted", API_OUT_NUMBERS),
                                           [HELD_OUT] = COLUMN("held_out", API_OUT_NUMBERS),
                                           [FITTED_POSITIVE] = COLUMN("positive", API_OUT_LABELS),
                                           NULL}};

/* A column of labels, all empty, whose ids are 0. NULL if refused. */
static api_labels *new_labels(const fl_context *ctx, size_t rows, size_t distinct)
{
    api_labels *labels = fl_alloc(ctx, 1, sizeof *labels);
    uint32_t *ids = fl_alloc_zeroed(ctx, rows, sizeof *ids);
    api_label *texts = fl_alloc(ctx, distinct, sizeof *texts);
    if (!labels || !ids || !texts)
        return NULL;
    for (size_t k = 0; k < distinct; k++)
        texts[k] = (api_label){api_text_of(""), false};
    *labels = (api_labels){ids, rows, texts, distinct};
    return labels;
}

static void put_column(const api_call *call, const api_member *table, size_t column,
                       const void *items)
{
    api_put_column(call->results, table, table->members[column], items);
}

/* If y is two classes, every row names the one that is coded 1. */
static fl_status put_positive(const api_call *call, const api_design *design,
                              const api_member *table, size_t column, size_t rows)
{
    if (!design->classes)
        return FL_OK;
    api_labels *positive = new_labels(call->ctx, rows, 1);
    if (!positive)
        return FL_ENOMEM;
    *positive->distinct = *api_label_at(design->classes, 1);
    put_column(call, table, column, positive);
    return FL_OK;
}

/* The columns that every fit repeats. Term 0 is the intercept, and term j + 1 is column j. */
static fl_status put_terms(const api_call *call, const api_design *design, size_t rows)
{
    const api_arg *x = api_arg_of(call, &api_param_design);
    const api_coordinates *given = &design->columns.coordinates;
    size_t terms = design->data.p + 1,
           group_count = given->groups ? given->groups->distinct_count : 0;
    uint32_t *indices = fl_alloc(call->ctx, rows, sizeof *indices);
    double *positions = fl_alloc(call->ctx, rows, sizeof *positions);
    api_labels *names = new_labels(call->ctx, rows, terms);
    api_labels *groups = new_labels(call->ctx, rows, group_count + 1);
    if (!indices || !positions || !names || !groups)
        return FL_ENOMEM;
    names->distinct[0].text = api_text_of("(intercept)");
    for (size_t j = 0; x->table && j < design->data.p; j++)
        names->distinct[j + 1].text = x->table->columns[x->columns[j]].name;
    if (given->groups)
        memcpy(groups->distinct, given->groups->distinct, group_count * sizeof(api_label));
    for (size_t row = 0; row < rows; row++) {
        uint32_t term = names->ids[row] = (uint32_t)(row % terms);
        indices[row] = term > 0 ? term - 1 : API_NULL_INDEX;
        positions[row] = term > 0 && given->positions ? given->positions[term - 1] : NAN;
        groups->ids[row] =
            term > 0 && given->groups ? given->groups->ids[term - 1] : (uint32_t)group_count;
    }
    const api_member *table = &api_table_of_coefficients;
    put_column(call, table, INDEX, indices);
    put_column(call, table, NAME, names);
    if (given->groups)
        put_column(call, table, GROUP, groups);
    if (given->positions)
        put_column(call, table, POSITION, positions);
    return put_positive(call, design, table, POSITIVE, rows);
}

fl_status api_put_coefficient_table(const api_call *call, const api_design *design,
                                    const fl_regression_fit *fits, size_t count)
{
    const api_member *table = &api_table_of_coefficients;
    if (!api_wants(call->results, table))
        return FL_OK;
    size_t terms = design->data.p + 1, rows = count * terms;
    void *room;
    if (!api_put_table(call->ctx, call->results, table, rows, 4 * sizeof(double), &room))
        return FL_ENOMEM;
    double *coefficients = room, *scaled = coefficients + rows;
    double *lambda1 = scaled + rows, *lambda2 = lambda1 + rows;
    for (size_t k = 0; k < count; k++)
        for (size_t term = 0; term < terms; term++) {
            size_t row =
                k * terms + (term > 0 ? 1 + fl_layout_sent_index(&design->layout, term - 1) : 0);
            coefficients[row] = term > 0 ? fits[k].coefficients[term - 1] : fits[k].intercept;
            scaled[row] = term > 0 ? fits[k].scaled_coefficients[term - 1] : NAN;
            lambda1[row] = fits[k].penalty.lambda1;
            lambda2[row] = fits[k].penalty.lambda2;
            if (!isfinite(coefficients[row]))
                return FL_ERANGE;
        }
    put_column(call, table, COEFFICIENT, coefficients);
    put_column(call, table, SCALED, scaled);
    put_column(call, table, LAMBDA1, lambda1);
    put_column(call, table, LAMBDA2, lambda2);
    return put_terms(call, design, rows);
}

fl_status api_put_fitted_table(const api_call *call, const api_design *design, const double *fitted,
                               const double *held_out)
{
    const api_member *table = &api_table_of_fitted;
    if (!api_wants(call->results, table))
        return FL_OK;
    if (!api_put_table(call->ctx, call->results, table, design->data.n, 0, NULL))
        return FL_ENOMEM;
    put_column(call, table, OBSERVED, design->data.y);
    put_column(call, table, FITTED, fitted);
    if (held_out)
        put_column(call, table, HELD_OUT, held_out);
    return put_positive(call, design, table, FITTED_POSITIVE, design->data.n);
}
