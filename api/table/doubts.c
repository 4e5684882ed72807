#include "api/table/doubts.h"

#include <math.h>
#include <string.h>

#include "api/table/cell.h"
#include "api/table/place.h"
#include "api/table/rows.h"

static const api_sighting *first_sighting(const api_stretch *stretches, size_t count, size_t what)
{
    for (size_t k = 0; k < count; k++)
        if (stretches[k].sightings[what].line)
            return &stretches[k].sightings[what];
    return NULL;
}

static fl_status refuse_number(api_call *call, const api_table *table, const api_sighting *number,
                               const char *fault)
{
    return api_refuse(call, api_param_decimal.name, "The number at %s is \"%s\", %s",
                      api_show_cell(table, number->line, number->column).text, number->text.text,
                      fault);
}

fl_status api_check_decimal_mark(api_call *call, const api_table *table,
                                 const api_stretch *stretches, size_t count)
{
    const api_sighting *first[API_SIGHTINGS];
    for (size_t what = 0; what < API_SIGHTINGS; what++)
        first[what] = first_sighting(stretches, count, what);
    const api_sighting *point =
        first[first[API_SAW_POINT] ? API_SAW_POINT : API_SAW_DOUBTFUL_POINT];
    const api_sighting *comma =
        first[first[API_SAW_COMMA] ? API_SAW_COMMA : API_SAW_DOUBTFUL_COMMA];
    if (api_given(call, &api_param_decimal)) {
        const api_sighting *other =
            api_integer(call, &api_param_decimal) == API_DECIMAL_COMMA ? point : comma;
        return other ? refuse_number(call, table, other,
                                     "but decimal names the other mark. Remove any thousands "
                                     "separators.")
                     : FL_OK;
    }
    if (comma && point)
        return api_refuse(
            call, NULL,
            "The number at %s is \"%s\", but the one at %s is \"%s\". Use one decimal "
            "mark throughout, and no thousands separators.",
            api_show_cell(table, comma->line, comma->column).text, comma->text.text,
            api_show_cell(table, point->line, point->column).text, point->text.text);
    if (comma && !first[API_SAW_COMMA])
        return refuse_number(call, table, comma,
                             "whose comma could be a decimal comma or separate thousands. Add "
                             "decimal=comma to the query, or remove the thousands separators.");
    /* Semicolons come from the countries that write a thousand as 1.000. */
    if (point && !first[API_SAW_POINT] && table->separator == ';')
        return refuse_number(call, table, point,
                             "whose point could be a decimal point or separate thousands. Add "
                             "decimal=point to the query, or remove the thousands separators.");
    return FL_OK;
}

typedef struct {
    api_short_text total; /* the cell that names one, or empty */
    bool is_unlabelled;
} row_label;

static fl_status read_row_label(const fl_context *ctx, const api_table *table, const char *start,
                                row_label *label)
{
    static const char *const totals[] = {"total", "totals", "grand total", "subtotal",
                                         "sum",   "mean",   "average",     "median",
                                         "sd",    "stdev",  NULL};
    api_rows rows = api_rows_from(ctx, table->separator, start, table->end, 0);
    for (size_t i = 0, count = api_next_row(&rows) ? rows.row.filled : 0; i < count; i++) {
        api_text cell = rows.row.cells[i];
        label->is_unlabelled |= i == 0 && cell.size == 0;
        cell.size -= cell.size > 0 && cell.bytes[cell.size - 1] == ':';
        if (api_is_one_of(cell, totals))
            label->total = api_show_text(cell);
    }
    return api_rows_close(&rows);
}

/* To the few digits that a spreadsheet may have shown. */
static bool ends_in_its_sum(const double *values, size_t count)
{
    enum { FEWEST_TERMS = 3 };
    double sum = 0;
    for (size_t i = 0; i + 1 < count; i++)
        sum += isnan(values[i]) ? 0 : values[i];
    return count > FEWEST_TERMS && fabs(values[count - 1] - sum) < 1e-3 * fabs(sum);
}

fl_status api_check_last_row(api_call *call, const api_table *table, const api_stretch *stretches,
                             size_t count)
{
    row_label labels[2] = {0}, *last = &labels[0], *before = &labels[1];
    size_t found = 0, line = api_line_of_row(table, table->rows - 1);
    for (size_t k = count; k-- > 0 && found < 2;)
        for (size_t i = 0; i < 2 && found < 2 && stretches[k].last_rows[i]; i++)
            FL_TRY(read_row_label(call->ctx, table, stretches[k].last_rows[i], &labels[found++]));
    /* In more rows than the last, the word is a label like any other. */
    if (last->total.text[0] && strcmp(last->total.text, before->total.text) != 0)
        return api_refuse(call, NULL,
                          "The last row, at line %zu, is labelled \"%s\", so it is not a sample. "
                          "Remove it, or give it another label if it is one.",
                          line, last->total.text);
    for (const api_arg *arg = call->args; arg < call->args + call->arg_count; arg++)
        if (last->is_unlabelled && !before->is_unlabelled && arg->column_count > 0 &&
            arg->param->type == API_VECTOR && ends_in_its_sum(arg->array.values, table->rows))
            return api_refuse(call, NULL,
                              "The last row, at line %zu, holds the sum of the others. Remove it, "
                              "or fill its first cell if it is a sample.",
                              line);
    return FL_OK;
}
