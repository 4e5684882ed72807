#include "api/table/guess.h"

#include "api/table/options.h"
#include "api/table/roles.h"
#include "api/table/select.h"

/* As times and row numbers do: they move one way only, and in at least half of the rows. */
static bool runs_in_order(const double *values, size_t count)
{
    enum { FEWEST = 4 };
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < count && !(rises && falls); i++) {
        rises += values[i] > values[i - 1];
        falls += values[i] < values[i - 1];
    }
    return count >= FEWEST && !(rises && falls) && 2 * (rises + falls) >= count;
}

static fl_status refuse_rival(api_call *call, const api_table *table, const api_arg *samples,
                              size_t rival)
{
    api_short_text word = api_show_text(api_text_of("NA"));
    api_rows rows = api_table_rows(call->ctx, table);
    while (table->columns[rival].tally.words > 0 && api_next_sample(table, &rows)) {
        api_text cell = api_cell_at(&rows.row, rival);
        word = api_show_text(cell);
        if (api_kind_in_table(table, cell) == API_CELL_TEXT)
            break;
    }
    FL_TRY(api_rows_close(&rows));
    const char *name = samples->param->name;
    return api_refuse_columns(call, table, name,
                              "It is not clear which column is %s: column %u holds numbers, and "
                              "column %zu has \"%s\" in their place. Name it, as in %s=%zu, and "
                              "add na=MARK for any mark of a missing value.",
                              name, *samples->columns + 1, rival + 1, word.text, name, rival + 1);
}

fl_status api_check_guess(api_call *call, const api_table *table, const api_arg *samples)
{
    if (samples->column_count == 0 || samples->labels.ids || call->endpoint->describes_table ||
        api_is_image(samples))
        return FL_OK;
    bool is_ordered = runs_in_order(samples->array.values, table->rows);
    if (table->column_lines)
        return is_ordered && *samples->columns == 0 && samples->column_count > 1 &&
                       !api_given(call, &api_param_header)
                   ? api_refuse(call, api_param_header.name,
                                "The numbers in line %zu run in order, as times do. Add "
                                "positions=1 or header=true, or header=false if it is a signal.",
                                *table->column_lines)
                   : FL_OK;
    const bool *in_use = api_columns_in_use(call, table);
    for (size_t i = table->has_row_names; in_use && i < table->width; i++) {
        const api_column *column = &table->columns[i];
        const api_tally *tally = &column->tally;
        bool follows = i > *samples->columns && (tally->words > 0 || column->is_named);
        if (!in_use[i] && column->content <= API_HOLDS_TEXT &&
            (tally->fractions > 0 ||
             (is_ordered && (follows || tally->numbers + tally->missing))) &&
            !api_names_chromosomes(column->name))
            return refuse_rival(call, table, samples, i);
    }
    return in_use ? FL_OK : FL_ENOMEM;
}
