#include "api/table/separator.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/table/options.h"

/* In the order of api_param_separator's choices. A tie goes to the earlier, which is rarer inside
 * cells. */
static const char separators[] = {'\t', ';', ',', ' ', API_NO_SEPARATOR};
enum { TABS, COMMAS = 2, SPACES, ONE_COLUMN };
enum { FEW_SETTINGS = 4 };

/* The separator that Excel's first line names, or 0. */
static char take_sep_line(api_table *table)
{
    const char *line = table->at + (*table->at == '"');
    if (strncasecmp(line, "sep=", 4) != 0 || api_is_line_end(line[4]) || line[4] == '"')
        return 0;
    table->at = api_next_line(line);
    table->line++;
    return line[4];
}

static bool is_better(const api_shape *shape, const api_shape *best)
{
    if (shape->header_fits != best->header_fits)
        return shape->header_fits;
    if (shape->fitting_rows != best->fitting_rows)
        return shape->fitting_rows > best->fitting_rows;
    return shape->pure_rows > best->pure_rows;
}

/* Chooses among the separators that find numbers in most of the rows where any does. */
static api_shape vote(const api_shape *shapes)
{
    size_t most_rows = 0;
    for (size_t i = 0; i < sizeof separators; i++)
        if (shapes[i].data_rows > most_rows)
            most_rows = shapes[i].data_rows;
    api_shape best = {0};
    for (size_t i = 0; i < sizeof separators; i++)
        if (2 * shapes[i].data_rows > most_rows && is_better(&shapes[i], &best))
            best = shapes[i];
    return best;
}

/* What the whole of a table says about lines such as 1,5: one number, or two? */
typedef struct {
    bool has_name, has_two_names; /* in the line above the first number */
    bool has_other_line;          /* that cannot be one number */
    bool has_fraction;            /* 1,05 or -0,5, which nobody writes for two whole numbers */
    bool falls;                   /* the parts before the commas do not rise as an index would */
    size_t with_comma, without_comma;
    long last_whole;
    size_t first_line;
    api_short_text first;
} comma_evidence;

/* The comma of a cell that is only digits around one, or NULL. Far quicker than reading it. */
static const char *comma_between_digits(api_text cell)
{
    const char *comma = NULL, *at = cell.bytes + (cell.bytes[0] == '-');
    const char *first = at, *end = cell.bytes + cell.size;
    for (; at < end; at++) {
        if (api_is_digit(*at))
            continue;
        if (comma || *at != ',' || at == first || at + 1 == end)
            return NULL;
        comma = at;
    }
    return comma;
}

static void note_number(comma_evidence *seen, const api_row *row, const char *comma)
{
    api_text cell = row->cells[0];
    if (!comma) {
        seen->without_comma++;
        return;
    }
    if (seen->with_comma++ == 0) {
        seen->first_line = row->line;
        seen->first = api_show_text(cell);
    }
    seen->has_fraction |= (comma[1] == '0' && api_is_digit(comma[2])) ||
                          (cell.bytes[0] == '-' && cell.bytes[1] == '0');
    if (!seen->falls) {
        long whole = strtol(cell.bytes, NULL, 10);
        seen->falls = seen->with_comma > 1 && whole <= seen->last_whole;
        seen->last_whole = whole;
    }
}

static void note_row(const api_table *table, comma_evidence *seen, const api_row *row)
{
    api_text cell = row->cells[0];
    const char *comma = comma_between_digits(cell);
    api_cell_kind kind = comma ? API_CELL_NUMBER : api_kind_in_table(table, cell);
    if (!comma && !row->has_quotes)
        comma = memchr(cell.bytes, ',', cell.size);
    if (kind == API_CELL_NUMBER || kind == API_CELL_MISSING) {
        note_number(seen, row, row->has_quotes ? NULL : comma);
    } else if (kind == API_CELL_TEXT && seen->with_comma + seen->without_comma == 0) {
        seen->has_name = true;
        seen->has_two_names = comma;
    } else {
        seen->has_other_line = true;
    }
}

static fl_status gather_evidence(const fl_context *ctx, const api_table *table,
                                 comma_evidence *seen)
{
    enum { POLL_LINES = 1 << 16, PLENTY = 1000 };
    *seen = (comma_evidence){0};
    api_rows rows = api_rows_from(ctx, API_NO_SEPARATOR, table->at, table->end, table->line);
    /* So many numbers with a fraction among them settle it, and any other line is then a fault. */
    while (!seen->has_other_line && !(seen->has_fraction && seen->with_comma > PLENTY) &&
           api_next_row(&rows)) {
        if (rows.row.fault)
            seen->has_other_line = true;
        else if (rows.row.filled > 0 && !rows.row.is_comment)
            note_row(table, seen, &rows.row);
        if (rows.line % POLL_LINES == 0 && fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    return api_rows_close(&rows);
}

static bool asks_for_second_column(const api_call *call)
{
    for (const api_arg *arg = call->args; arg < call->args + call->arg_count; arg++)
        if (arg->selector.size > 0 && arg->selector.size <= strlen("1,2") &&
            api_is_digit(arg->selector.bytes[0]) &&
            arg->selector.bytes[arg->selector.size - 1] == '2')
            return true;
    return false;
}

/* Two columns of whole numbers look like one column with decimal commas. */
static fl_status settle_commas(api_call *call, const api_table *table, char *separator)
{
    comma_evidence seen;
    FL_TRY(gather_evidence(call->ctx, table, &seen));
    if (seen.has_other_line && seen.has_two_names)
        *separator = ',';
    if (seen.has_other_line || seen.with_comma == 0)
        return FL_OK;
    if (api_given(call, &api_param_decimal))
        *separator =
            api_integer(call, &api_param_decimal) == API_DECIMAL_COMMA ? API_NO_SEPARATOR : ',';
    else if (seen.has_two_names || asks_for_second_column(call))
        *separator = ',';
    else if (seen.has_fraction || seen.without_comma > 1 ||
             (seen.has_name && (seen.falls || seen.without_comma > 0)))
        *separator = API_NO_SEPARATOR;
    else
        return api_refuse(call, api_param_decimal.name,
                          "The comma in \"%s\", at line %zu, could be a decimal comma or separate "
                          "two columns. Add decimal=comma or separator=comma to the query.",
                          seen.first.text, seen.first_line);
    return FL_OK;
}

static fl_status guess(api_call *call, const api_table *table, api_shape *shape)
{
    api_shape shapes[sizeof separators];
    for (size_t i = 0; i < sizeof separators; i++)
        FL_TRY(api_sample_shape(call->ctx, table, separators[i], &shapes[i]));
    /* A tab beside an empty cell is trimmed away, which leaves what looks like one column. */
    if (shapes[TABS].data_rows > shapes[ONE_COLUMN].data_rows + FEW_SETTINGS)
        shapes[ONE_COLUMN] = (api_shape){0};
    *shape = vote(shapes);
    /* Tabs count as spaces too, but only tabs keep empty cells and names with spaces. */
    if (shape->separator == ' ' && shapes[TABS].filled_width == shape->width &&
        (!shape->header_fits || table->at[strcspn(table->at, "\t\r\n")] == '\t') &&
        2 * shapes[TABS].data_rows > shape->data_rows)
        *shape = shapes[TABS];
    char separator = shape->separator;
    if (separator == ',' && !shape->header_fits &&
        shapes[SPACES].fitting_rows >= shape->fitting_rows && shapes[SPACES].comma_rows > 0)
        return api_refuse(call, api_param_separator.name,
                          "The rows could be cut at their commas, or at their spaces with decimal "
                          "commas. Add separator=comma or separator=space to the query.");

    bool is_narrow = separator == API_NO_SEPARATOR || (separator == ',' && shape->width == 2);
    if (is_narrow && shapes[ONE_COLUMN].data_rows > 0 &&
        memchr(table->at, ',', (size_t)(table->end - table->at)))
        FL_TRY(settle_commas(call, table, &separator));
    const api_shape *settled = &shapes[separator == ',' ? COMMAS : ONE_COLUMN];
    if (separator != shape->separator && settled->data_rows > 0)
        *shape = *settled;
    shape->separator = separator;
    return FL_OK;
}

/* A stated separator may well be absent from a table of one column. */
static fl_status find_shape(api_call *call, const api_table *table, char stated, api_shape *shape)
{
    if (!stated)
        return guess(call, table, shape);
    FL_TRY(api_sample_shape(call->ctx, table, stated, shape));
    if (shape->data_rows == 0)
        FL_TRY(api_sample_shape(call->ctx, table, API_NO_SEPARATOR, shape));
    shape->separator = stated;
    return FL_OK;
}

fl_status api_find_separator(api_call *call, api_table *table, api_shape *shape)
{
    char stated = take_sep_line(table);
    if (api_given(call, &api_param_separator))
        stated = separators[api_integer(call, &api_param_separator)];
    FL_TRY(find_shape(call, table, stated, shape));
    table->is_sparse = shape->data_rows == 0;
    if (table->is_sparse)
        FL_TRY(find_shape(call, table, stated, shape));
    table->separator = shape->separator;
    if (shape->data_rows > 0)
        return FL_OK;
    return api_refuse(call, NULL,
                      "No rows of numbers were found. The last line is \"%s\". Send plain numbers, "
                      "with no units, between commas, tabs, semicolons or spaces.",
                      api_show_text(api_last_line(table)).text);
}
