#include "api/table/top_row.h"

#include <math.h>
#include <string.h>

#include "api/base/number.h"
#include "api/base/timestamp.h"
#include "api/table/roles.h"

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

bool api_counts_from(const api_row *row, size_t cells, size_t start)
{
    size_t first = 0;
    while (first < cells && api_kind_of_cell(row->cells[first]) != API_CELL_NUMBER)
        first++;
    for (size_t i = first; i < cells; i++)
        if (!api_text_is(row->cells[i], api_show_number((double)(start + i - first)).text))
            return false;
    return cells > first;
}

/* The top of a plate: a corner above the rows' letters, or an empty one, and then 1, 2, 3. */
static bool numbers_wells(const api_call *call, const api_table *table, const api_row *row)
{
    return call->args->param->image_ok && row->filled > 2 &&
           (row->cells[0].size == 0 || table->columns->content == API_HOLDS_TEXT) &&
           api_kind_of_cell(row->cells[0]) != API_CELL_NUMBER &&
           api_counts_from(row, row->filled, 1);
}

/* A placeholder such as n.d. is a bad value and not a name. Na (sodium) and nA (nanoamperes) are
 * names and not missing values. */
static api_cell_kind kind_in_top_row(const api_table *table, size_t column, api_text cell)
{
    static const char *const placeholders[] = {"-",    "--",   "---",  ".",       "?",    "n.d.",
                                               "n.a.", "<NA>", "None", "missing", "<LOD", NULL};
    api_timestamp time;
    if (api_text_is(cell, "Na") || api_text_is(cell, "nA"))
        return API_CELL_TEXT;
    if (table->columns[column].content > API_HOLDS_TEXT && api_is_timestamp(cell, &time))
        return API_CELL_NUMBER;
    api_cell_kind kind = api_kind_in_table(table, cell);
    return kind == API_CELL_TEXT && api_is_one_of(cell, placeholders) ? API_CELL_GARBLED : kind;
}

/* A name with a separator and a space in it has been cut in two, and so may any name between
 * spaces. Neither makes a header that is wider than its data. */
static api_row_fit fit_of(const api_table *table, const api_row *row)
{
    if (row->filled <= table->width)
        return row->count >= table->needed_width       ? API_EXACT
               : row->count + 1 == table->needed_width ? API_ONE_SHORT
                                                       : API_MISFIT;
    const char cut[] = {table->separator, ' '};
    size_t size = (size_t)(api_next_line(row->start) - row->start);
    bool is_cut = !row->has_quotes && memmem(row->start, size, cut, sizeof cut);
    return table->separator == ' ' || table->width == 1 || is_cut ? API_MISFIT : API_WIDER;
}

api_top_row api_judge_row(const api_call *call, const api_table *table, const api_row *row)
{
    api_text first = row->cells[0];
    api_top_row top = {.start = row->start,
                       .line = row->line,
                       .fit = fit_of(table, row),
                       .is_prose = *row->start == '#' ||
                                   (row->filled == 1 && memchr(first.bytes, ' ', first.size)),
                       .has_quotes = row->has_quotes,
                       .counts = api_counts_from(row, row->count, 0),
                       .numbers_wells = numbers_wells(call, table, row),
                       .axis = axis_likeness(row),
                       .first_cell = api_show_text(first)};
    size_t shift = top.fit == API_ONE_SHORT;
    for (size_t i = 0, column = shift; i < row->count && column < table->width; i++, column++) {
        api_text cell = row->cells[i];
        api_cell_kind kind = kind_in_top_row(table, column, cell);
        top.known += kind >= API_CELL_GARBLED && api_is_known_name(call, cell);
        api_content content = table->columns[column].content;
        top.units += api_text_is_any_case(cell, "unit") || api_text_is_any_case(cell, "units");
        if (content == API_HOLDS_TEXT || column >= table->needed_width ||
            (content != API_HOLDS_NUMBERS && top.fit <= API_ONE_SHORT))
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
        top.lacks_time |= content != API_HOLDS_NUMBERS && kind >= API_CELL_GARBLED;
        top.has_usual_word |= kind == API_CELL_TEXT && column > 0 && content == API_HOLDS_NUMBERS &&
                              table->columns[column].tally.words > 0;
        top.ones += api_text_is(cell, "1");
        top.values += kind == API_CELL_NUMBER;
        top.missing += kind == API_CELL_MISSING;
        top.words += kind == API_CELL_TEXT;
        top.garbled += kind == API_CELL_GARBLED;
        top.blanks += kind == API_CELL_EMPTY && i > 0;
    }
    top.is_lone = row->filled == 1 && top.values + top.missing + top.words + top.garbled == 0;
    return top;
}
