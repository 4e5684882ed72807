/* A row is judged by its cells above the columns that hold numbers or times. Data has values there,
 * a header has words, and so have titles above the header and units below it. */
#include "api/table/header.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/base/number.h"
#include "api/base/timestamp.h"
#include "api/request/labels.h"
#include "api/table/options.h"
#include "api/table/roles.h"

/* How a row's width suits a header. R writes no name above its row names, and some instruments
 * name columns that their rows leave out. */
typedef enum { MISFIT, ONE_SHORT, WIDER, EXACT } row_fit;

typedef struct {
    const char *start; /* NULL for no row */
    size_t line;
    row_fit fit;
    size_t values, missing, words, garbled, blanks;
    size_t units;
    size_t known; /* names that the query or a format uses */
    bool starts_with_word, follows_gap, is_prose, has_quotes;
    bool is_lone;   /* has only a first cell, and that is above text */
    bool counts;    /* 0, 1, 2 and so on, perhaps after a name, as pandas heads unnamed columns */
    bool renumbers; /* as a header, it would give a number in the query to another column */
    int axis;       /* like wavelengths: 2 if evenly spaced, 1 if many and in order, otherwise 0 */
    size_t odd_column; /* the first that holds no value */
    api_short_text first_cell, odd_cell;
} top_row;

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

static bool counts_from_zero(const api_row *row)
{
    size_t first = api_kind_of_cell(row->cells[0]) != API_CELL_NUMBER;
    for (size_t i = first; i < row->count; i++)
        if (!api_text_is(row->cells[i], api_show_number((double)(i - first)).text))
            return false;
    return row->count > first;
}

/* What stands in for a number that was not measured must not pass for a name, and sodium and
 * nanoamperes must not pass for NA. */
static api_cell_kind kind_in_top_row(const api_table *table, size_t column, api_text cell)
{
    static const char *const stand_ins[] = {"-",    "--",   "---",  ".",       "?",    "n.d.",
                                            "n.a.", "<NA>", "None", "missing", "<LOD", NULL};
    api_timestamp time;
    if (api_text_is(cell, "Na") || api_text_is(cell, "nA"))
        return API_CELL_TEXT;
    if (table->columns[column].content > API_HOLDS_TEXT && api_is_timestamp(cell, &time))
        return API_CELL_NUMBER;
    api_cell_kind kind = api_kind_in_table(table, cell);
    return kind == API_CELL_TEXT && api_is_one_of(cell, stand_ins) ? API_CELL_GARBLED : kind;
}

/* A name with a separator and a space in it has been cut in two, and so may any name between
 * spaces. Neither makes a header that is wider than its data. */
static row_fit fit_of(const api_table *table, const api_row *row)
{
    if (row->filled <= table->width)
        return row->count >= table->needed_width       ? EXACT
               : row->count + 1 == table->needed_width ? ONE_SHORT
                                                       : MISFIT;
    const char cut[] = {table->separator, ' '};
    size_t size = (size_t)(api_next_line(row->start) - row->start);
    return table->separator == ' ' || table->needed_width == 1 ||
                   memmem(row->start, size, cut, sizeof cut)
               ? MISFIT
               : WIDER;
}

static top_row judge(const api_call *call, const api_table *table, const api_row *row)
{
    api_text first = row->cells[0];
    top_row top = {.start = row->start,
                   .line = row->line,
                   .fit = fit_of(table, row),
                   .is_prose = *row->start == '#' ||
                               (row->filled == 1 && memchr(first.bytes, ' ', first.size)),
                   .has_quotes = row->has_quotes,
                   .counts = counts_from_zero(row),
                   .axis = axis_likeness(row),
                   .first_cell = api_show_text(first)};
    size_t shift = top.fit == ONE_SHORT;
    for (size_t i = 0, column = shift; i < row->count && column < table->width; i++, column++) {
        api_text cell = row->cells[i];
        api_cell_kind kind = kind_in_top_row(table, column, cell);
        top.known += kind >= API_CELL_GARBLED && api_is_known_name(call, cell);
        api_content content = table->columns[column].content;
        top.units += api_text_is_any_case(cell, "unit") || api_text_is_any_case(cell, "units");
        if (content == API_HOLDS_TEXT || column >= table->needed_width ||
            (content != API_HOLDS_NUMBERS && top.fit <= ONE_SHORT))
            continue;
        top.units +=
            kind == API_CELL_TEXT ? api_is_unit(cell) : first.size == 0 && api_text_is(cell, "-");
        if (kind >= API_CELL_GARBLED && top.words + top.garbled == 0) {
            top.odd_column = column;
            top.odd_cell = api_show_text(cell);
        }
        top.renumbers |= kind == API_CELL_NUMBER && top.starts_with_word &&
                         !api_text_is(cell, api_show_number((double)column + 1).text) &&
                         api_is_known_name(call, cell);
        top.starts_with_word |= column == 0 && kind == API_CELL_TEXT;
        top.values += kind == API_CELL_NUMBER;
        top.missing += kind == API_CELL_MISSING;
        top.words += kind == API_CELL_TEXT;
        top.garbled += kind == API_CELL_GARBLED;
        top.blanks += kind == API_CELL_EMPTY && i > 0;
    }
    top.is_lone = row->filled == 1 && top.values + top.missing + top.words + top.garbled == 0;
    return top;
}

static bool is_data(const top_row *row)
{
    return row->values + row->missing > 0 && row->words + row->garbled + row->units == 0;
}

static bool is_all_words(const top_row *row)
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
static bool is_between(const api_table *table, const top_row *row)
{
    if (row->values > 0 || row->units > 0)
        return row->values == 0;
    if (row->fit <= ONE_SHORT)
        return !starts_as_sample(table, row->first_cell.text);
    return table->columns->content != API_HOLDS_TEXT && table->needed_width > 1 && row->words > 0 &&
           (row->starts_with_word || !row->first_cell.text[0]);
}

typedef struct {
    top_row names;   /* the likeliest header */
    top_row comment; /* the likeliest comment to be one, as numpy writes it */
    top_row first;   /* the first row that could be data, were there no header */
    top_row below;   /* the first below the header that is not between it and the data */
    top_row data[2];
    size_t data_rows, full_rows; /* in `data`, and all so far of the table's width */
    size_t rival_line;
    bool has_units, is_broken; /* the data so far has a gap, or a row of another width */
} top_rows;

/* Of two rows with text, whether the lower is the header and the upper only a title. */
static bool is_title_of(const top_row *upper, const top_row *lower)
{
    if (upper->known != lower->known)
        return lower->known > upper->known;
    if (upper->known)
        return upper->fit < lower->fit ||
               upper->values + upper->blanks > lower->values + lower->blanks ||
               (lower->follows_gap && is_all_words(lower));
    if (!is_all_words(lower))
        return upper->fit == ONE_SHORT && lower->fit == EXACT && upper->is_prose;
    if (lower->units >= lower->words && upper->fit > ONE_SHORT && upper->blanks == 0 &&
        !lower->follows_gap && !(upper->is_prose && upper->words == 1))
        return false;
    return lower->follows_gap || upper->is_prose || upper->fit < lower->fit ||
           upper->values + upper->blanks > 0;
}

static void place_text(const api_table *table, top_rows *top, const top_row *row)
{
    const top_row *names = &top->names;
    bool could_be_names = row->fit != MISFIT && row->words + row->garbled > 0 &&
                          (row->fit != WIDER || row->known || is_all_words(row));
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

static void place_row(const api_table *table, top_rows *top, const top_row *row)
{
    /* Settings such as "Gain,3" pass for data, until a better header ends them. */
    enum { MOST_SETTINGS = 8 };
    const top_row *names = &top->names;
    top->is_broken |= top->data_rows > 0 && row->follows_gap;
    if (top->data_rows > 0 && is_all_words(row) && row->fit > ONE_SHORT &&
        (row->known > names->known ||
         (top->is_broken && top->full_rows <= (row->words > 1 ? MOST_SETTINGS : 0) &&
          !(is_all_words(names) && names->fit == EXACT && names->blanks == 0))))
        *top = (top_rows){.first = top->first};
    if (!top->first.start && (is_data(row) || row->fit == EXACT))
        top->first = *row;
    if (top->data_rows == 0 && !is_data(row)) {
        place_text(table, top, row);
        return;
    }
    top->is_broken |= row->fit != EXACT;
    top->full_rows += row->fit == EXACT;
    if (top->data_rows < 2)
        top->data[top->data_rows] = *row;
    top->data_rows += top->data_rows < 2;
    top->below = top->below.start ? top->below : *row;
}

static void place_comment(top_rows *top, const top_row *row)
{
    if (row->follows_gap && row->fit == EXACT && row->known > top->names.known + top->comment.known)
        *top = (top_rows){.first = top->first};
    if (top->data_rows == 0 && *row->start == '#' && row->fit == EXACT && is_all_words(row) &&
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
        top_row broken = {.start = row->start, .line = row->line};
        if (row->fault && !top->first.start)
            top->first = broken;
        if (row->fault && top->names.start && !top->below.start)
            top->below = broken;
        /* A spreadsheet pads a title, and the empty row below it, with empty cells. */
        if (row->filled == 0 && row->count > 1 && top->data_rows == 0 && top->first.is_lone)
            top->first = (top_row){0};
        gap |= row->filled == 0;
        if (row->fault || row->filled == 0)
            continue;
        if (top->data_rows > 1 && row->count == table->width &&
            api_kind_of_cell(row->cells[row->filled - 1]) == API_CELL_NUMBER) {
            top->full_rows++;
            continue;
        }
        top_row judged = judge(call, table, row);
        judged.follows_gap = gap;
        if (row->is_comment)
            place_comment(top, &judged);
        else
            place_row(table, top, &judged);
        gap = row->is_comment ? gap : judged.fit == MISFIT;
    }
    return api_rows_close(&rows);
}

/* Whether a header that is one name short can be R's, which has none for the row names. Those are
 * distinct, and text or whole numbers. A title above two columns looks much the same, and so do
 * decimal commas between commas, so those take more. */
static bool is_above_row_names(const api_table *table, const top_rows *top)
{
    const char *first = top->data[0].first_cell.text, *second = top->data[1].first_cell.text;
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

static fl_status refuse_unclear(api_call *call, const top_row *row, const char *cause)
{
    return api_refuse(call, api_param_header.name,
                      "Line %zu could be the names of the columns or data: %s. Add header=true or "
                      "header=false to the query, or skip=%zu if it is neither.",
                      row->line, cause, row->line);
}

/* Leaves *header NULL if there is none. */
static fl_status choose_header(api_call *call, const api_table *table, const top_rows *top,
                               const top_row **header)
{
    const top_row *names = &top->names, *data = top->data;
    const top_row *comment = &top->comment;
    bool yields = comment->line > names->line && comment->known >= names->known &&
                  (comment->known > names->known || names->fit != EXACT || names->blanks > 0);
    bool has_names =
        names->start && !yields && (names->fit != ONE_SHORT || is_above_row_names(table, top));
    if (names->start && !has_names && !yields && (table->needed_width > 2 || names->known))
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
        return refuse_unclear(call, names, cause.text);
    }
    if (has_names)
        *header = names;
    else if (data->start && (data->known || (data->counts && !data->first_cell.text[0])))
        *header = data;
    else if (comment->start && (comment->known || !table->holds_intervals))
        *header = comment;
    else if (data[1].start && !table->holds_intervals && data[0].axis > data[1].axis)
        return refuse_unclear(call, data, "its numbers run in order, as wavelengths do");
    else if (data[1].start && !table->holds_intervals && data->counts && table->spells_zero_out)
        return refuse_unclear(call, data, "pandas numbers unnamed columns like this, from 0");
    return FL_OK;
}

/* A byte that is not UTF-8 becomes U+FFFD, so that the other columns can still be used. */
static char *copy_name(char *out, api_text name)
{
    for (;;) {
        size_t good = api_utf8_prefix(name);
        out = mempcpy(out, name.bytes, good);
        if (good == name.size)
            return out;
        out = stpcpy(out, "\ufffd");
        name = (api_text){name.bytes + good + 1, name.size - good - 1};
    }
}

fl_status api_name_columns(api_call *call, api_table *table, bool is_header, bool shift)
{
    static const char *const index_names[] = {"", "Unnamed: 0", "...1", NULL};
    api_rows rows = api_table_rows(call->ctx, table);
    const api_row *row = &rows.row;
    if (is_header && !api_next_row(&rows))
        return FL_ENOMEM;
    if (is_header) {
        size_t named = row->filled + shift, cells = row->count + shift;
        table->columns = fl_resize(call->ctx, table->columns,
                                   named > table->width ? named : table->width, sizeof(api_column));
        if (!table->columns)
            return FL_ENOMEM;
        while (table->width < named)
            table->columns[table->width++] = (api_column){0};
        table->width = cells < table->width ? cells : table->width;
        table->listed_width = named > table->listed_width ? named : table->listed_width;
        table->has_header = true;
        table->has_row_names =
            table->listed_width > 1 && (shift || api_is_one_of(row->cells[0], index_names));
    }
    size_t room = 3 * (size_t)(rows.at - table->at) + table->width * sizeof "1000000";
    char *out = fl_alloc(call->ctx, room, 1);
    for (size_t i = 0; out && i < table->width; i++) {
        api_text name = is_header && i >= shift ? row->cells[i - shift] : api_text_of("");
        if (i == shift && name.size > 1 && name.bytes[0] == '#')
            name = api_text_trim((api_text){name.bytes + 1, name.size - 1});
        char *end = name.size > 0 ? copy_name(out, name) : out + sprintf(out, "%zu", i + 1);
        if (end - out > API_MAX_LABEL_BYTES)
            return api_refuse(call, NULL, "The name at %s is longer than the limit of %d bytes.",
                              api_show_cell(table, row->line, i).text, API_MAX_LABEL_BYTES);
        table->columns[i].name = (api_text){out, (size_t)(end - out)};
        table->columns[i].is_named = name.size > 0;
        out = end;
    }
    table->at = rows.at;
    table->line = rows.line;
    return out ? api_rows_close(&rows) : FL_ENOMEM;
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
    const top_row *header = NULL;
    FL_TRY(choose_header(call, table, &top, &header));
    bool is_header = header && header->fit != MISFIT;
    const top_row *first = is_header ? header : &top.first;
    if (first->start) {
        table->at = first->start;
        table->line = first->line;
    }
    FL_TRY(api_name_columns(call, table, is_header, is_header && header->fit == ONE_SHORT));
    table->numbers_its_rows &= !api_names_chromosomes(table->columns[0].name);
    cut_footer(table);
    return skip_to_data(call->ctx, table, &top, header == &top.names);
}
