#include "api/table/top_row.h"

#include <math.h>
#include <string.h>

#include "api/base/number.h"
#include "api/table/cell.h"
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
static api_cell_kind kind_in_top_row(api_text cell)
{
    static const char *const stand_ins[] = {"-",    "--",   "---",  ".",       "?", "n.d.",
                                            "n.a.", "<NA>", "None", "missing", NULL};
    if (api_text_is(cell, "Na") || api_text_is(cell, "nA"))
        return API_CELL_TEXT;
    return api_is_one_of(cell, stand_ins) ? API_CELL_GARBLED : api_kind_of_cell(cell);
}

api_top_row api_judge_row(const api_call *call, const api_table *table, const api_shape *shape,
                          const api_row *row)
{
    api_top_row top = {.start = row->start, .line = row->line};
    top.is_short = row->count + 1 == shape->filled_width;
    top.fits = row->count + top.is_short >= shape->filled_width && row->filled <= shape->width;
    for (size_t i = 0; i < row->count && i + top.is_short < shape->filled_width; i++) {
        api_cell_kind kind = kind_in_top_row(row->cells[i]);
        api_tally below = table->columns[i + top.is_short].tally;
        top.is_known |= kind >= API_CELL_GARBLED && api_is_known_name(call, row->cells[i]);
        if (below.words > below.numbers)
            continue;
        if (kind >= API_CELL_GARBLED && top.words + top.garbled == 0) {
            top.odd_column = i + top.is_short;
            top.odd_cell = api_show_text(row->cells[i]);
        }
        top.numbers += kind == API_CELL_NUMBER || kind == API_CELL_MISSING;
        top.words += kind == API_CELL_TEXT;
        top.garbled += kind == API_CELL_GARBLED;
        top.blanks += kind == API_CELL_EMPTY && i > 0;
    }
    api_text first = row->cells[0];
    top.is_prose = *row->start == '#' || (row->filled == 1 && memchr(first.bytes, ' ', first.size));
    top.is_lone = row->filled == 1 && top.numbers + top.words + top.garbled == 0;
    top.counts = counts_from_zero(row);
    top.has_quotes = row->has_quotes;
    top.first_cell = api_show_text(first);
    top.axis = axis_likeness(row);
    return top;
}
