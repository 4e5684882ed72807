#include "api/table/decimal_mark.h"

static const api_noted_cell *first_noted(const api_chunk *chunks, size_t count, size_t what)
{
    for (size_t k = 0; k < count; k++)
        if (chunks[k].noted[what].line)
            return &chunks[k].noted[what];
    return NULL;
}

static fl_status refuse_number(api_call *call, const api_table *table, const api_noted_cell *number,
                               const char *fault)
{
    return api_refuse(call, api_param_decimal.name, "The number at %s is \"%s\", %s",
                      api_show_cell(table, number->line, number->column).text, number->text.text,
                      fault);
}

fl_status api_check_decimal_mark(api_call *call, const api_table *table, const api_chunk *chunks,
                                 size_t count)
{
    const api_noted_cell *first[API_NOTED_KINDS];
    for (size_t what = 0; what < API_NOTED_KINDS; what++)
        first[what] = first_noted(chunks, count, what);
    const api_noted_cell *point =
        first[first[API_SAW_POINT] ? API_SAW_POINT : API_SAW_DOUBTFUL_POINT];
    const api_noted_cell *comma =
        first[first[API_SAW_COMMA] ? API_SAW_COMMA : API_SAW_DOUBTFUL_COMMA];
    if (api_given(call, &api_param_decimal)) {
        const api_noted_cell *other =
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
