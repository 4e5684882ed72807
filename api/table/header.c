/* A header is a row with text above columns of numbers. */
#include "api/table/header.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/request/labels.h"
#include "api/table/cell.h"
#include "api/table/place.h"
#include "api/table/roles.h"

/* A row near the top, judged by its cells above the columns that hold numbers. */
typedef struct {
    const char *start; /* NULL for no row */
    size_t line, next_line;
    size_t numbers, words, garbled, blanks;
    size_t odd_column; /* the first of those that holds no number */
    bool fits;         /* as wide as the data, or one short as above R's row names */
    bool is_short;
    bool is_known;       /* has a name that the query or a format uses */
    bool is_prose;       /* reads as a title */
    double first_number; /* its first cell, or NaN if that is text or quoted */
    int axis;            /* see axis_likeness */
} top_row;

/* How much the numbers are like wavelengths or times used as names: 2 if evenly spaced, 1 if many
 * and in order, and otherwise 0. */
static int axis_likeness(const api_row *row)
{
    enum { FEWEST_EVEN = 3, FEWEST_IN_ORDER = 8 };
    double last = 0, first_step = 0, value;
    size_t count = 0;
    bool even = true;
    for (size_t i = 0; i < row->filled; i++) {
        if (api_read_cell(row->cells[i], &value) != API_CELL_NUMBER)
            continue;
        double step = value - last;
        first_step = count == 1 ? step : first_step;
        if (count > 0 && !(step * first_step > 0))
            return 0;
        even &= count == 0 || fabs(step - first_step) <= 1e-6 * fabs(step);
        last = value;
        count++;
    }
    return even && count >= FEWEST_EVEN ? 2 : count >= FEWEST_IN_ORDER;
}

static top_row judge(const api_call *call, const api_table *table, const api_shape *shape,
                     const api_rows *rows)
{
    const api_row *row = &rows->row;
    top_row top = {.start = row->start, .line = row->line, .next_line = rows->line};
    top.is_short = row->count + 1 == shape->filled_width;
    top.fits = row->count + top.is_short >= shape->filled_width && row->filled <= shape->width;
    for (size_t i = 0; i < row->count && i + top.is_short < shape->filled_width; i++) {
        api_cell_kind kind = api_kind_of_cell(row->cells[i]);
        api_tally below = table->columns[i + top.is_short].tally;
        top.is_known |= kind >= API_CELL_GARBLED && api_is_known_name(call, row->cells[i]);
        if (below.words > below.numbers)
            continue;
        if (kind >= API_CELL_GARBLED && top.words + top.garbled == 0)
            top.odd_column = i + top.is_short;
        top.numbers += kind == API_CELL_NUMBER || kind == API_CELL_MISSING;
        top.words += kind == API_CELL_TEXT;
        top.garbled += kind == API_CELL_GARBLED;
        top.blanks += kind == API_CELL_EMPTY && i > 0;
    }
    api_text first = row->cells[0];
    top.is_prose = *row->start == '#' || (row->filled == 1 && memchr(first.bytes, ' ', first.size));
    api_read_cell(row->has_quotes ? (api_text){0} : first, &top.first_number);
    top.axis = axis_likeness(row);
    return top;
}

/* Of two rows with text, whether the upper is only a title. If not, the lower is a fault in the
 * data, which must not pass for a header. */
static bool is_title_of(const top_row *upper, const top_row *lower)
{
    if (upper->is_known || lower->is_known)
        return !upper->is_known;
    if (lower->numbers > 0 || lower->words == 0)
        return upper->is_short && !lower->is_short && upper->is_prose;
    return upper->next_line < lower->line || upper->is_prose || upper->is_short > lower->is_short ||
           upper->numbers + upper->blanks > 0;
}

typedef struct {
    top_row names;   /* the likeliest header */
    top_row comment; /* the last comment that could be one, as numpy writes it */
    top_row first;   /* the first row that could be data */
    top_row data[2]; /* the first that have only numbers where numbers belong */
} top_rows;

/* False once the data has begun. */
static bool place_row(top_rows *top, const top_row *row)
{
    bool has_text = row->words + row->garbled > 0;
    if (top->data[0].start) {
        top->data[1] = *row;
        return false;
    }
    bool is_data = row->numbers > 0 && !has_text;
    if (!top->first.start && (is_data || (row->fits && !row->is_short)))
        top->first = *row;
    if (is_data)
        top->data[0] = *row;
    if (!has_text || !row->fits)
        return true;
    if (top->names.start && !is_title_of(&top->names, row))
        return false;
    top->names = *row;
    return true;
}

static fl_status read_top(api_call *call, const api_table *table, const api_shape *shape,
                          top_rows *top)
{
    *top = (top_rows){0};
    api_rows rows = api_rows_from(call->ctx, table->separator, table->at, table->end, table->line);
    for (bool more = true; more && rows.line <= API_MAX_PREAMBLE && api_next_row(&rows);) {
        if (rows.row.filled == 0 && !rows.row.fault)
            continue;
        /* Left for the values to refuse, unless a header follows. */
        if (rows.row.fault) {
            if (!top->first.start)
                top->first = (top_row){.start = rows.row.start, .line = rows.row.line};
            continue;
        }
        top_row row = judge(call, table, shape, &rows);
        if (!rows.row.is_comment)
            more = place_row(top, &row);
        else if (!top->first.start && *row.start == '#' && row.fits && !row.is_short)
            top->comment = row.numbers == 0 && row.words > 0 ? row : top->comment;
    }
    return api_rows_close(&rows);
}

/* pandas' own names for an index and its columns: ",0,1,2". */
static bool is_pandas_header(const top_row *row, char separator)
{
    const char *at = row->start;
    for (size_t column = 0; *at == separator; column++) {
        char name[24];
        size_t size = (size_t)snprintf(name, sizeof name, "%zu", column);
        if (strncmp(at + 1, name, size) != 0)
            return false;
        at += size + 1;
    }
    return at > row->start && api_is_line_end(*at) && separator != ' ';
}

/* Whether a header that is one name short can be R's, which has none for the row names. Above two
 * columns it could as well be a title, so there it takes more. */
static bool is_above_row_names(const top_rows *top, size_t width)
{
    double first = top->data[0].first_number;
    if (width > 2 || top->names.is_known)
        return isnan(first) || first == floor(first);
    return !top->names.is_prose && (isnan(first) || (first == 1 && top->data[1].first_number == 2));
}

static fl_status refuse_unclear(api_call *call, const top_row *row, const char *cause)
{
    return api_refuse(call, api_param_header.name,
                      "Line %zu could be the names of the columns or data: %s. Add header=true or "
                      "header=false to the query.",
                      row->line, cause);
}

/* Leaves *header NULL if there is none. */
static fl_status choose_header(api_call *call, const api_table *table, const top_rows *top,
                               const top_row **header)
{
    const top_row *names = &top->names, *data = top->data;
    bool has_names =
        names->start && (!names->is_short || is_above_row_names(top, table->needed_width));
    if (names->start && !has_names && (table->needed_width > 2 || names->is_known))
        return api_refuse(call, NULL,
                          "The header, at line %zu, is one name short of the %zu columns below it. "
                          "Name every column.",
                          names->line, table->needed_width);
    if (api_given(call, &api_param_header)) {
        if (api_flag(call, &api_param_header))
            *header = has_names ? names : &top->first;
        return FL_OK;
    }
    if (has_names && !names->is_known && (names->numbers > 0 || names->words == 0)) {
        api_short_text cause;
        snprintf(cause.text, sizeof cause.text, "column %zu holds %s", names->odd_column + 1,
                 names->numbers > 0 ? "text, but others hold numbers" : "what is nearly a number");
        return refuse_unclear(call, names, cause.text);
    }
    if (has_names)
        *header = names;
    else if (data[0].start && (data[0].is_known || is_pandas_header(data, table->separator)))
        *header = data;
    else if (top->comment.start)
        *header = &top->comment;
    else if (data[1].start && data[0].axis > data[1].axis && !table->holds_intervals)
        return refuse_unclear(call, data, "its numbers run in order, as wavelengths do");
    return FL_OK;
}

static fl_status name_column(api_call *call, api_table *table, size_t line, size_t column,
                             api_text name)
{
    if (api_utf8_prefix(name) < name.size)
        return api_refuse(call, NULL, "The name at %s is not UTF-8. Save the file as UTF-8.",
                          api_show_cell(table, line, column).text);
    if (name.size > API_MAX_LABEL_BYTES)
        return api_refuse(call, NULL, "The name at %s is longer than the limit of %d bytes.",
                          api_show_cell(table, line, column).text, API_MAX_LABEL_BYTES);
    table->columns[column].name = name;
    table->columns[column].is_named = name.size > 0;
    return FL_OK;
}

/* Copies the names out of the body, and numbers the columns that have none. */
static fl_status keep_names(const fl_context *ctx, api_table *table)
{
    size_t size = 0;
    for (const api_column *column = table->columns; column < table->columns + table->width;
         column++)
        size += column->is_named ? column->name.size : sizeof "1000000";
    char *out = fl_alloc(ctx, size, 1);
    for (size_t i = 0; out && i < table->width; i++) {
        api_text *name = &table->columns[i].name;
        if (table->columns[i].is_named)
            memcpy(out, name->bytes, name->size);
        else
            name->size = (size_t)sprintf(out, "%zu", i + 1);
        name->bytes = out;
        out += name->size;
    }
    return out ? FL_OK : FL_ENOMEM;
}

static fl_status take_names(api_call *call, api_table *table, const top_row *header)
{
    static const char *const index_names[] = {"", "Unnamed: 0", "...1", NULL};
    api_rows rows =
        api_rows_from(call->ctx, table->separator, header->start, table->end, header->line);
    if (!api_next_row(&rows))
        return FL_ENOMEM;
    const api_row *row = &rows.row;
    size_t shift = header->is_short;
    if (row->count + shift < table->width)
        table->width = row->count + shift;
    for (size_t i = 0; i < row->count && i + shift < table->width; i++) {
        api_text name = row->cells[i];
        if (i == 0 && name.size > 1 && name.bytes[0] == '#')
            name = api_text_trim((api_text){name.bytes + 1, name.size - 1});
        FL_TRY(name_column(call, table, row->line, i + shift, name));
    }
    if (row->filled + shift > table->needed_width)
        table->needed_width = row->filled + shift;
    table->has_header = true;
    table->has_row_names =
        table->needed_width > 1 && (header->is_short || api_is_one_of(row->cells[0], index_names));
    table->at = rows.at;
    table->line = rows.line;
    FL_TRY(keep_names(call->ctx, table));
    return api_rows_close(&rows);
}

fl_status api_read_header(api_call *call, api_table *table, const api_shape *shape)
{
    table->width = shape->width;
    table->needed_width = shape->filled_width;
    table->columns = fl_alloc_zeroed(call->ctx, table->width, sizeof *table->columns);
    if (!table->columns)
        return FL_ENOMEM;
    FL_TRY(api_sample_columns(call->ctx, table, shape));
    top_rows top;
    FL_TRY(read_top(call, table, shape, &top));
    const top_row *header = NULL;
    FL_TRY(choose_header(call, table, &top, &header));
    if (header && header->fits)
        return take_names(call, table, header);
    if (top.first.start) {
        table->at = top.first.start;
        table->line = top.first.line;
    }
    return keep_names(call->ctx, table);
}
