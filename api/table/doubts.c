#include "api/table/doubts.h"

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
    const api_sighting *point = first_sighting(stretches, count, API_SAW_POINT);
    const api_sighting *sure = first_sighting(stretches, count, API_SAW_COMMA);
    const api_sighting *comma =
        sure ? sure : first_sighting(stretches, count, API_SAW_DOUBTFUL_COMMA);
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
    if (comma && !sure)
        return refuse_number(call, table, comma,
                             "whose comma could be a decimal comma or separate thousands. Add "
                             "decimal=comma to the query, or remove the thousands separators.");
    return FL_OK;
}

/* Sets *word to the cell of the row that names a total, if any. */
static fl_status find_total(const fl_context *ctx, const api_table *table, const char *start,
                            api_short_text *word)
{
    static const char *const totals[] = {"total", "totals",  "grand total", "subtotal", "sum",
                                         "mean",  "average", "median",      NULL};
    api_rows rows = api_rows_from(ctx, table->separator, start, table->end, 0);
    word->text[0] = '\0';
    for (size_t i = 0, count = api_next_row(&rows) ? rows.row.filled : 0; i < count; i++) {
        api_text cell = rows.row.cells[i];
        cell.size -= cell.size > 0 && cell.bytes[cell.size - 1] == ':';
        if (api_is_one_of(cell, totals))
            *word = api_show_text(cell);
    }
    return api_rows_close(&rows);
}

fl_status api_check_last_row(api_call *call, const api_table *table, const api_stretch *stretches,
                             size_t count)
{
    api_short_text words[2] = {0};
    size_t found = 0;
    for (size_t k = count; k-- > 0 && found < 2;)
        for (size_t i = 0; i < 2 && found < 2 && stretches[k].last_rows[i]; i++)
            FL_TRY(find_total(call->ctx, table, stretches[k].last_rows[i], &words[found++]));
    /* In more rows than the last, the word is a label like any other. */
    if (!words[0].text[0] || api_text_is(api_text_of(words[0].text), words[1].text))
        return FL_OK;
    return api_refuse(call, NULL,
                      "The last row, at line %zu, is labelled \"%s\", so it is not a sample. "
                      "Remove it, or give it another label if it is one.",
                      api_line_of_row(table, table->rows - 1), words[0].text);
}
