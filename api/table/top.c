/* A header is a row with text above columns of numbers. */
#include "api/table/top.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/table/cell.h"
#include "api/table/top_row.h"

/* Of two rows with text, whether the upper is only a title. If not, the lower is a fault in the
 * data, which must not pass for a header. */
static bool is_title_of(const api_top_row *upper, const api_top_row *lower)
{
    if (upper->is_known || lower->is_known)
        return !upper->is_known || (lower->is_known && upper->numbers > lower->numbers);
    if (lower->numbers > 0 || lower->words == 0)
        return upper->is_short && !lower->is_short && upper->is_prose;
    return lower->follows_blank || upper->is_prose || upper->is_short > lower->is_short ||
           upper->numbers + upper->blanks > 0;
}

typedef struct {
    api_top_row names;   /* the likeliest header */
    api_top_row comment; /* the last comment that could be one, as numpy writes it */
    api_top_row first;   /* the first row that could be data */
    api_top_row data[2]; /* the first that have only numbers where numbers belong */
    bool names_are_settled;
} top_rows;

static void place_row(top_rows *top, const api_top_row *row)
{
    bool has_text = row->words + row->garbled > 0, is_data = row->numbers > 0 && !has_text;
    bool could_be_names = has_text && row->fits;
    /* Settings such as "Gain,3" pass for data, until a blank line and a name that is asked for. */
    if (could_be_names && row->is_known && row->follows_blank && !top->names.is_known)
        *top = (top_rows){.first = top->first};
    if (top->data[0].start) {
        top->data[1] = top->data[1].start ? top->data[1] : *row;
        return;
    }
    if (!top->first.start && (is_data || (row->fits && !row->is_short)))
        top->first = *row;
    if (is_data)
        top->data[0] = *row;
    if (!could_be_names || (top->names_are_settled && !row->is_known && !row->follows_blank))
        return;
    top->names_are_settled = top->names.start && !is_title_of(&top->names, row);
    if (!top->names_are_settled)
        top->names = *row;
}

static void place_comment(top_rows *top, const api_top_row *row)
{
    if (!top->first.start && *row->start == '#' && row->fits && !row->is_short &&
        row->numbers == 0 && row->words > 0)
        top->comment = *row;
}

static bool has_seen_enough(const top_rows *top, const api_rows *rows)
{
    enum { SETTINGS_BYTES = 2048 };
    return rows->line > API_MAX_PREAMBLE ||
           (top->data[1].start &&
            (top->names.is_known || rows->at - top->data[0].start > SETTINGS_BYTES));
}

static fl_status read_top(api_call *call, const api_table *table, const api_shape *shape,
                          top_rows *top)
{
    *top = (top_rows){0};
    api_rows rows = api_rows_from(call->ctx, table->separator, table->at, table->end, table->line);
    const api_row *row = &rows.row;
    for (bool blank = false; !has_seen_enough(top, &rows) && api_next_row(&rows);
         blank = row->filled == 0) {
        /* A broken row is left for the values to refuse, unless a header follows. */
        if (row->fault && !top->first.start)
            top->first = (api_top_row){.start = row->start, .line = row->line};
        /* A spreadsheet pads a title, and the empty row below it, with empty cells. */
        if (top->first.is_lone && !top->data[0].start && row->filled == 0 && row->count > 1)
            top->first = (api_top_row){0};
        if (row->fault || row->filled == 0 || (top->data[1].start && !blank))
            continue;
        api_top_row judged = api_judge_row(call, table, shape, row);
        judged.follows_blank = blank;
        (row->is_comment ? place_comment : place_row)(top, &judged);
    }
    return api_rows_close(&rows);
}

/* Whether a header that is one name short can be R's, which has none for the row names. Those are
 * distinct, and text or whole numbers. A title above two columns looks much the same, and so do
 * decimal commas between commas, so those take more. */
static bool is_above_row_names(const api_table *table, const top_rows *top)
{
    const char *first = top->data[0].first_cell.text, *second = top->data[1].first_cell.text;
    bool could_be_title = table->needed_width == 2 && !top->names.is_known;
    if ((first[0] && strcmp(first, second) == 0) || (could_be_title && top->names.is_prose))
        return false;
    if (top->names.has_quotes && top->data[0].has_quotes)
        return true;
    if (table->separator == ',' && !table->holds_points)
        return false;
    double number;
    if (api_read_cell(api_text_of(first), &number) != API_CELL_NUMBER)
        return true;
    return could_be_title ? number == 1 && strcmp(second, "2") == 0 : number == floor(number);
}

static fl_status refuse_unclear(api_call *call, const api_top_row *row, const char *cause)
{
    return api_refuse(call, api_param_header.name,
                      "Line %zu could be the names of the columns or data: %s. Add header=true or "
                      "header=false to the query.",
                      row->line, cause);
}

static fl_status refuse_mixed_row(api_call *call, const api_top_row *row)
{
    api_short_text cause;
    if (row->words > 0)
        snprintf(cause.text, sizeof cause.text, "column %zu holds text, but others hold numbers",
                 row->odd_column + 1);
    else
        snprintf(cause.text, sizeof cause.text, "column %zu holds \"%.20s\", not a plain number",
                 row->odd_column + 1, row->odd_cell.text);
    return refuse_unclear(call, row, cause.text);
}

/* Refuses a first row of numbers that is unlike the rows below, in a way that names are. */
static fl_status check_is_data(api_call *call, const api_table *table, const api_top_row *data)
{
    if (!data[1].start || table->holds_intervals)
        return FL_OK;
    if (data[0].axis > data[1].axis)
        return refuse_unclear(call, data, "its numbers run in order, as wavelengths do");
    if (data[0].counts && table->spells_zero_out)
        return refuse_unclear(call, data, "pandas numbers unnamed columns like this, from 0");
    if (isalpha((unsigned char)data[0].first_cell.text[0]) &&
        api_starts_as_date(api_text_of(data[1].first_cell.text)))
        return refuse_unclear(call, data, "it starts with a word, above dates or times");
    return FL_OK;
}

/* Leaves *header NULL if there is none. */
static fl_status choose_header(api_call *call, const api_table *table, const top_rows *top,
                               const api_top_row **header)
{
    const api_top_row *names = &top->names, *data = top->data;
    bool has_names = names->start && (!names->is_short || is_above_row_names(table, top));
    if (names->start && !has_names && (table->needed_width > 2 || names->is_known))
        return api_refuse(call, NULL,
                          "The header, at line %zu, is one name short of the %zu columns below it. "
                          "Name every column, and use semicolons with decimal commas.",
                          names->line, table->needed_width);
    if (api_given(call, &api_param_header)) {
        if (api_flag(call, &api_param_header))
            *header = has_names ? names : &top->first;
        return FL_OK;
    }
    if (has_names && !names->is_known && (names->numbers > 0 || names->words == 0))
        return refuse_mixed_row(call, names);
    if (has_names)
        *header = names;
    else if (data[0].start && (data[0].is_known || (data[0].counts && !data[0].first_cell.text[0])))
        *header = data;
    else if (top->comment.start && (top->comment.is_known || !table->holds_intervals))
        *header = &top->comment;
    else
        return check_is_data(call, table, data);
    return FL_OK;
}

fl_status api_find_first_row(api_call *call, const api_table *table, const api_shape *shape,
                             api_first_row *first)
{
    top_rows top;
    FL_TRY(read_top(call, table, shape, &top));
    const api_top_row *header = NULL;
    FL_TRY(choose_header(call, table, &top, &header));
    if (header && header->fits)
        *first = (api_first_row){header->start, header->line, true, header->is_short};
    else if (top.first.start)
        *first = (api_first_row){.start = top.first.start, .line = top.first.line};
    else
        *first = (api_first_row){.start = table->at, .line = table->line};
    return FL_OK;
}
