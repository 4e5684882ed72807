#include "api/table/first_rows.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "api/base/timestamp.h"
#include "api/table/header.h"
#include "api/table/options.h"
#include "api/table/top_row.h"

/* Settings are few: at least LONGER times as many samples follow them. Among FEWEST_ALIKE rows, a
 * way of writing is a habit and no longer chance. */
enum { TOP_ROWS = 128, LONGER = 3, FEWEST_ALIKE = 7 };

/* A row's first cell and its last filled one, which in a setting are its name and its value. */
typedef struct {
    size_t line;
    api_short_text label;
    bool is_named; /* the label is a word or is empty, and no other row has it */
    bool follows_gap;
    double value;
    bool is_whole; /* written with no decimal mark */
    bool is_long;  /* with more digits than R or a spreadsheet writes */
} row_ends;

typedef struct {
    row_ends rows[TOP_ROWS];
    size_t count;
    bool first_counts; /* 0, 1, 2 and so on, as pandas heads unnamed columns */
} table_top;

static size_t significant_digits(api_text number)
{
    size_t digits = 0;
    for (size_t i = 0; i < number.size && (number.bytes[i] | ' ') != 'e'; i++)
        digits += api_is_digit(number.bytes[i]) && (digits > 0 || number.bytes[i] != '0');
    return digits;
}

static row_ends ends_of(const api_table *table, const api_row *row)
{
    api_text first = row->cells[0], last = row->cells[row->filled - 1];
    api_timestamp time;
    row_ends ends = {.line = row->line, .label = api_show_text(first)};
    ends.is_named = row->filled > 1 && !api_is_timestamp(first, &time) &&
                    (first.size == 0 || api_kind_in_table(table, first) == API_CELL_TEXT);
    if (api_read_cell(last, &ends.value) == API_CELL_NUMBER) {
        ends.is_whole = !strpbrk(api_show_text(last).text, ".,eE");
        ends.is_long = significant_digits(last) > DBL_DIG;
    }
    return ends;
}

static fl_status read_top(const api_call *call, const api_table *table, table_top *top)
{
    enum { MOST_BYTES = 1 << 17 };
    api_rows rows = api_table_rows(call->ctx, table);
    const api_row *row = &rows.row;
    top->count = 0;
    for (bool gap = false; top->count < TOP_ROWS && rows.at - table->at < MOST_BYTES &&
                           api_next_row(&rows) && !row->fault;
         gap = row->filled == 0) {
        if (row->filled == 0 || api_is_note(table, row))
            continue;
        if (top->count == 0)
            top->first_counts = api_counts_from(row, row->count, 0);
        row_ends *ends = &top->rows[top->count++];
        *ends = ends_of(table, row);
        ends->follows_gap = gap;
        for (row_ends *other = ends; ends->is_named && other-- > top->rows;)
            if (strcmp(other->label.text, ends->label.text) == 0)
                other->is_named = ends->is_named = false;
    }
    return api_rows_close(&rows);
}

/* The rows from one on, as a whole. */
typedef struct {
    size_t count, numbers, whole, named, repeats_of_first;
    bool any_long;
    double low, high, largest_step;
} rest_summary;

static bool has_odd_label(const row_ends *row)
{
    return row->is_named && !api_is_serial_label(row->label.text);
}

static rest_summary summarise(const table_top *top, size_t from)
{
    rest_summary rest = {.count = top->count - from, .low = INFINITY, .high = -INFINITY};
    for (const row_ends *row = top->rows + from; row < top->rows + top->count; row++) {
        rest.numbers += isnan(row->value) ? 0 : 1;
        rest.whole += row->is_whole;
        rest.named += row->is_named;
        rest.repeats_of_first += row->value == top->rows->value;
        rest.any_long |= row->is_long;
        rest.low = fmin(rest.low, row->value);
        rest.high = fmax(rest.high, row->value);
        if (row > top->rows + from)
            rest.largest_step = fmax(rest.largest_step, fabs(row->value - row[-1].value));
    }
    return rest;
}

static bool is_far_from(const rest_summary *rest, double value)
{
    double margin = LONGER * (rest->high - rest->low);
    return rest->numbers >= LONGER && margin > 0 &&
           (value < rest->low - margin || value > rest->high + margin);
}

static bool names_setting(const char *label)
{
    static const char *const words[] = {"",       "n",      "fs",       "dt",        "rate",
                                        "gain",   "scale",  "offset",   "interval",  "frequency",
                                        "points", "length", "samples",  "threshold", "version",
                                        "range",  "period", "exposure", NULL};
    const char *last_word = strrchr(label, ' '), *mark = strpbrk(label, ":=");
    return (mark && !mark[1]) || strstr(label, "Hz") ||
           api_is_one_of(api_text_of(last_word ? last_word + 1 : label), words);
}

/* Whether the first `count` rows, which all have names, stand apart from the rest. */
static bool could_be_settings(const api_table *table, const table_top *top, size_t count)
{
    const row_ends *last = &top->rows[count - 1], *next = last + 1;
    api_timestamp time;
    if (api_is_timestamp(api_text_of(next->label.text), &time))
        return true;
    rest_summary rest = summarise(top, count);
    /* Below a header, labelled samples often come in blocks. */
    bool is_block = table->has_header && table->columns->content == API_HOLDS_TEXT;
    if (rest.count < LONGER * count || is_block)
        return false;
    if (next->follows_gap)
        return true;
    if (table->has_header || count > FEWEST_ALIKE)
        return false;
    bool are_only_whole = rest.whole == 0 && summarise(top, 0).whole == count;
    return names_setting(last->label.text) || (has_odd_label(last) && rest.named == 0) ||
           (are_only_whole && rest.numbers > (size_t)2 * FEWEST_ALIKE) ||
           (count == 1 && is_far_from(&rest, last->value));
}

/* Why the first row could be a header or a lone setting, or NULL. A program that writes fractions
 * seldom writes just one number without, and a 0 that comes only first is seldom a sample, unless
 * the others rise from it. */
static const char *why_no_sample(const api_table *table, const table_top *top)
{
    const row_ends *first = top->rows;
    rest_summary rest = summarise(top, 1);
    bool is_far = is_far_from(&rest, first->value), are_many = rest.numbers >= FEWEST_ALIKE;
    bool is_lone_whole = first->is_whole && rest.whole == 0 && rest.numbers > 0;
    bool is_unrepeated = rest.whole == rest.numbers && rest.repeats_of_first == 0 &&
                         fabs(first[1].value - first->value) > rest.largest_step;
    bool heads_labels = table->columns->content != API_HOLDS_NUMBERS && rest.count >= LONGER &&
                        (has_odd_label(first) || strcmp(first->label.text, "0") == 0);
    if (top->first_counts && ((is_lone_whole && (are_many || rest.any_long)) ||
                              (is_unrepeated && are_many) || is_far || heads_labels))
        return "pandas numbers unnamed columns like this, from 0";
    if (is_lone_whole && is_far)
        return "it ends in the only whole number, which is far from the others";
    bool is_outside = are_many && (first->value < rest.low || first->value > rest.high);
    if (table->listed_width == 1 && (is_lone_whole || is_outside) && are_many &&
        first->value == (double)api_count_lines(table->at, table->end) - 1)
        return "it holds the number of the lines below it";
    return NULL;
}

fl_status api_check_first_rows(api_call *call, const api_table *table)
{
    if (table->column_lines || table->holds_intervals || api_given(call, &api_param_header))
        return FL_OK;
    table_top top;
    FL_TRY(read_top(call, table, &top));
    if (top.count < 2)
        return FL_OK;
    const char *cause = table->has_header ? NULL : why_no_sample(table, &top);
    if (cause)
        return api_refuse_unclear_header(call, top.rows->line, cause);
    const row_ends *last = NULL;
    for (size_t count = 1; count < top.count && top.rows[count - 1].is_named; count++) {
        if (could_be_settings(table, &top, count))
            last = &top.rows[count - 1];
        else if (last)
            break;
    }
    if (!last)
        return FL_OK;
    return api_refuse(call, api_param_skip.name,
                      "The rows down to line %zu (\"%s\") could be settings or samples. Add "
                      "skip=%zu to the query if they are settings, or header=%s if they are not.",
                      last->line, last->label.text, last->line,
                      table->has_header ? "true" : "false");
}
