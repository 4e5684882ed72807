/* Data has values above the columns that hold numbers or times. A header has words there, and so
 * have the titles above it and the units below it. */
#include "api/table/header.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/table/names.h"
#include "api/table/options.h"
#include "api/table/roles.h"
#include "api/table/top_row.h"

static bool is_data(const api_top_row *row)
{
    return row->values + row->missing > 0 && row->words + row->garbled + row->units == 0;
}

static bool is_all_words(const api_top_row *row)
{
    return row->words > 0 && row->values + row->missing == 0;
}

static bool starts_as_sample(const api_table *table, const char *row)
{
    return table->columns->content == API_HOLDS_TEXT ? isalnum((unsigned char)*row)
                                                     : api_is_digit(row[*row == '-']);
}

/* Whether a row below a header is no sample. One bad cell is a fault in the data, and must be
 * refused as such. */
static bool is_between(const api_table *table, const api_top_row *row)
{
    if (row->units > 0)
        return row->values == (row->starts_with_word ? row->ones : 0);
    if (row->values > 0)
        return false;
    if (row->fit <= API_ONE_SHORT)
        return !starts_as_sample(table, row->first_cell.text);
    return table->needed_width > 1 && row->words + row->garbled > 0 &&
           (!row->has_usual_word || row->starts_with_word) &&
           (row->starts_with_word || row->lacks_time ||
            (row->words > 0 && !row->first_cell.text[0]));
}

typedef struct {
    api_top_row names;   /* the likeliest header */
    api_top_row comment; /* the likeliest comment to be one, as numpy writes it */
    api_top_row first;   /* the first row that could be data, were there no header */
    api_top_row below;   /* the first below the header that is not between it and the data */
    api_top_row data[2];
    size_t data_rows, full_rows; /* in `data`, and all so far of the table's width */
    size_t rival_line;           /* of an earlier row whose numbers the query may mean as names */
    bool has_units, is_broken;   /* the data so far has a gap, or a row of another width */
} top_rows;

/* Of two rows with text, whether the lower is the header and the upper only a title. Names that the
 * query uses decide first. Otherwise the upper is the header, unless it is prose, has values or
 * blanks, fits the columns worse, or has a gap below it. A row of units is never the header. */
static bool is_title_of(const api_top_row *upper, const api_top_row *lower)
{
    if (upper->known != lower->known)
        return lower->known > upper->known;
    if (upper->known)
        return upper->fit < lower->fit ||
               upper->values + upper->blanks > lower->values + lower->blanks ||
               (lower->follows_gap && is_all_words(lower));
    if (!is_all_words(lower))
        return upper->fit == API_ONE_SHORT && lower->fit == API_EXACT && upper->is_prose;
    if (lower->units >= lower->words && upper->fit > API_ONE_SHORT && upper->blanks == 0 &&
        !lower->follows_gap && !(upper->is_prose && upper->words == 1))
        return false;
    return lower->follows_gap || upper->is_prose || upper->fit < lower->fit ||
           upper->values + upper->blanks > 0;
}

/* Takes a row with text, above any data, as the header, as units, or as a bad sample. */
static void place_text(const api_table *table, top_rows *top, const api_top_row *row)
{
    const api_top_row *names = &top->names;
    bool could_be_names =
        row->fit != API_MISFIT && row->words + row->garbled > 0 &&
        (row->fit != API_WIDER || row->known || (is_all_words(row) && table->needed_width > 1));
    /* Once a row has passed for a bad sample, only plain names make it part of a title. */
    bool is_title = top->below.start && !row->known && !row->follows_gap
                        ? !names->known && is_all_words(row) && row->words > 1
                        : is_title_of(names, row);
    if (could_be_names && (!names->start || is_title)) {
        bool has_rival = names->renumbers && names->values > 1 && names->line + 1 == row->line;
        *top = (top_rows){.names = *row,
                          .comment = top->comment,
                          .first = top->first,
                          .rival_line = has_rival && !row->known ? names->line : 0};
    } else if (names->start && !top->below.start && is_between(table, row)) {
        top->has_units |= row->units > 0;
    } else if (names->start && !top->below.start) {
        top->below = *row;
    }
}

static void place_row(const api_table *table, top_rows *top, const api_top_row *row)
{
    /* Settings such as "Gain,3" pass for data, until a better header ends them. */
    enum { MOST_SETTINGS = 8 };
    const api_top_row *names = &top->names;
    top->is_broken |= top->data_rows > 0 && row->follows_gap;
    if (top->data_rows > 0 && is_all_words(row) && row->fit > API_ONE_SHORT &&
        (row->known > names->known ||
         (top->is_broken && top->full_rows <= (row->words > 1 ? MOST_SETTINGS : 0) &&
          !(is_all_words(names) && names->fit == API_EXACT && names->blanks == 0))))
        *top = (top_rows){.first = top->first};
    if (!top->first.start && (is_data(row) || row->fit == API_EXACT))
        top->first = *row;
    if (top->data_rows == 0 && !is_data(row)) {
        place_text(table, top, row);
        return;
    }
    top->is_broken |= row->fit != API_EXACT;
    top->full_rows += row->fit == API_EXACT;
    if (top->data_rows < 2)
        top->data[top->data_rows] = *row;
    top->data_rows += top->data_rows < 2;
    top->below = top->below.start ? top->below : *row;
}

/* A comment may be the header. One with the query's names makes all above it a title. */
static void place_comment(top_rows *top, const api_top_row *row)
{
    if (row->follows_gap && row->fit == API_EXACT &&
        row->known > top->names.known + top->comment.known)
        *top = (top_rows){.first = top->first};
    if (top->data_rows == 0 && *row->start == '#' && row->fit == API_EXACT && is_all_words(row) &&
        (!top->comment.start || row->known > top->comment.known ||
         (row->known == top->comment.known && row->units < row->words)))
        top->comment = *row;
}

static fl_status read_top(api_call *call, const api_table *table, top_rows *top)
{
    enum { SETTINGS_BYTES = 4096 };
    *top = (top_rows){0};
    api_rows rows = api_table_rows(call->ctx, table);
    const api_row *row = &rows.row;
    for (bool gap = false; rows.line - table->line <= API_MAX_PREAMBLE && api_next_row(&rows);) {
        if (top->data_rows > 1 && ((top->names.known && is_all_words(&top->names)) ||
                                   rows.at - top->data[0].start > SETTINGS_BYTES))
            break;
        /* A broken row is left for the values to refuse, unless a header follows. */
        api_top_row broken = {.start = row->start, .line = row->line};
        if (row->fault && !top->first.start)
            top->first = broken;
        if (row->fault && top->names.start && !top->below.start)
            top->below = broken;
        /* A spreadsheet pads a title, and the empty row below it, with empty cells. */
        if (row->filled == 0 && row->count > 1 && top->data_rows == 0 && top->first.is_lone)
            top->first = (api_top_row){0};
        gap |= row->filled == 0;
        if (row->fault || row->filled == 0)
            continue;
        if (top->data_rows > 1 && row->count == table->width &&
            api_kind_of_cell(row->cells[row->filled - 1]) == API_CELL_NUMBER) {
            top->full_rows++;
            continue;
        }
        api_top_row judged = api_judge_row(call, table, row);
        judged.follows_gap = gap;
        if (row->is_comment)
            place_comment(top, &judged);
        else
            place_row(table, top, &judged);
        gap = row->is_comment ? gap : judged.fit == API_MISFIT;
    }
    return api_rows_close(&rows);
}

/* Whether a header that is one name short can be R's, which has none for the row names. Those are
 * distinct, and text or whole numbers. A title above two columns looks much the same, and so do
 * decimal commas between commas, so those cases need more evidence. */
static bool is_above_row_names(const api_table *table, const top_rows *top)
{
    const char *first = top->data[0].first_cell.text, *second = top->data[1].first_cell.text;
    if (api_joins_next(table, 0))
        return table->separator == ' ';
    bool could_be_title = table->needed_width == 2 && !top->names.known;
    if ((first[0] && strcmp(first, second) == 0) || (could_be_title && top->names.is_prose) ||
        (top->data[0].follows_gap && !top->names.known))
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

fl_status api_refuse_unclear_header(api_call *call, size_t line, const char *cause)
{
    return api_refuse(call, api_param_header.name,
                      "Line %zu could be the names of the columns or data: %s. Add header=true or "
                      "header=false to the query, or skip=%zu if it is neither.",
                      line, cause, line);
}

/* Leaves *header NULL if there is none. */
static fl_status choose_header(api_call *call, const api_table *table, const top_rows *top,
                               const api_top_row **header)
{
    const api_top_row *names = &top->names, *data = top->data;
    const api_top_row *comment = &top->comment;
    bool prefers_comment =
        comment->line > names->line && comment->known >= names->known &&
        (comment->known > names->known || names->fit != API_EXACT || names->blanks > 0);
    bool has_names = names->start && !prefers_comment &&
                     (names->fit != API_ONE_SHORT || is_above_row_names(table, top));
    if (names->start && !has_names && !prefers_comment && (table->needed_width > 2 || names->known))
        return api_refuse(call, NULL,
                          "The header, at line %zu, is one name short of the %zu columns below it. "
                          "Name every column, and use semicolons with decimal commas. If it is a "
                          "title, add skip=%zu.",
                          names->line, table->needed_width, names->line);
    if (api_given(call, &api_param_header)) {
        if (api_flag(call, &api_param_header))
            *header = has_names ? names : &top->first;
        return FL_OK;
    }
    if (top->rival_line)
        return api_refuse(call, api_param_skip.name,
                          "A number in the query is also a name in line %zu, which could be the "
                          "header. Choose the column by a name in line %zu, or add skip=%zu.",
                          top->rival_line, names->line, top->rival_line);
    if (has_names && !names->known && !is_all_words(names) && !top->has_units) {
        api_short_text cause;
        snprintf(cause.text, sizeof cause.text, "column %zu holds \"%.20s\", not a plain number",
                 names->odd_column + 1, names->odd_cell.text);
        return api_refuse_unclear_header(call, names->line, cause.text);
    }
    if (has_names)
        *header = names;
    else if (data->start &&
             (data->known || data->numbers_wells || (data->counts && !data->first_cell.text[0])))
        *header = data;
    else if (comment->start && (comment->known || !table->holds_intervals))
        *header = comment;
    else if (data[1].start && !table->holds_intervals && data[0].axis > data[1].axis)
        return api_refuse_unclear_header(call, data->line,
                                         "its numbers run in order, as wavelengths do");
    return FL_OK;
}

/* In a table of one column, only the blank lines between samples are samples. */
static fl_status skip_to_data(const fl_context *ctx, api_table *table, const top_rows *top,
                              bool has_names)
{
    api_rows rows = api_table_rows(ctx, table);
    const api_row *row = &rows.row;
    while (rows.line < API_MAX_PREAMBLE + top->first.line && api_next_row(&rows) && !row->fault &&
           (row->is_comment || (row->filled == 0 && !row->has_quotes) ||
            (has_names && row->filled > 0 && row->start < top->below.start))) {
        table->at = rows.at;
        table->line = rows.line;
    }
    return api_rows_close(&rows);
}

/* Leaves out the lines at the end that are one cell and no sample, such as [END]. */
static void cut_footer(api_table *table)
{
    const char stops[] = {table->separator, '"', '\r', '\n', '\0'};
    while (table->needed_width > 1 && table->separator != ' ') {
        api_text line = api_last_line(table);
        if (line.size == 0 || strcspn(line.bytes, stops) < line.size ||
            starts_as_sample(table, api_text_trim(line).bytes))
            return;
        table->end = line.bytes;
    }
}

fl_status api_read_header(api_call *call, api_table *table, const api_shape *shape)
{
    FL_TRY(api_sample_columns(call->ctx, table, shape));
    top_rows top;
    FL_TRY(read_top(call, table, &top));
    const api_top_row *header = NULL;
    FL_TRY(choose_header(call, table, &top, &header));
    bool is_header = header && header->fit != API_MISFIT;
    const api_top_row *first = is_header ? header : &top.first;
    if (first->start) {
        table->at = first->start;
        table->line = first->line;
    }
    FL_TRY(api_name_columns(call, table, is_header, is_header && header->fit == API_ONE_SHORT));
    table->numbers_its_rows &= !api_names_chromosomes(table->columns[0].name);
    cut_footer(table);
    return skip_to_data(call->ctx, table, &top, header == &top.names);
}
