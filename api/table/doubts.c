#include "api/table/doubts.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "api/table/options.h"
#include "api/table/roles.h"
#include "api/table/select.h"

/* Moves to the next row that is a sample, in a table of several columns. */
static bool next_sample(const api_table *table, api_rows *rows)
{
    while (api_next_row(rows))
        if (rows->row.filled > 0 && !api_is_note(table, &rows->row))
            return true;
    return false;
}

/* As times and row numbers do: one way, and at most steps. */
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
    while (table->columns[rival].tally.words > 0 && next_sample(table, &rows)) {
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
                              "list any marks for missing values in na.",
                              name, *samples->columns + 1, rival + 1, word.text, name, rival + 1);
}

fl_status api_check_guess(api_call *call, const api_table *table, const api_arg *samples)
{
    if (samples->column_count == 0 || call->endpoint->describes_table)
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
        bool follows = i > *samples->columns && tally->words > 0;
        if (!in_use[i] && column->content <= API_HOLDS_TEXT &&
            (tally->fractions > 0 ||
             (is_ordered && (follows || tally->numbers + tally->missing))) &&
            !api_names_chromosomes(column->name))
            return refuse_rival(call, table, samples, i);
    }
    return in_use ? FL_OK : FL_ENOMEM;
}

typedef struct {
    api_short_text total; /* the cell that names one, or empty */
    bool is_unlabelled;
} row_label;

static fl_status read_row_label(const fl_context *ctx, const api_table *table, const char *start,
                                row_label *label)
{
    static const char *const totals[] = {"total", "totals", "grand total", "subtotal",
                                         "sum",   "mean",   "average",     "median",
                                         "sd",    "stdev",  NULL};
    api_rows rows = api_rows_from(ctx, table->separator, start, table->end, 0);
    for (size_t i = 0, count = start && api_next_row(&rows) ? rows.row.filled : 0; i < count; i++) {
        api_text cell = rows.row.cells[i];
        label->is_unlabelled |= i == 0 && cell.size == 0;
        cell.size -= cell.size > 0 && cell.bytes[cell.size - 1] == ':';
        if (api_is_one_of(cell, totals))
            label->total = api_show_text(cell);
    }
    return api_rows_close(&rows);
}

/* Whether the last sample is the sum or the standard deviation of the others, to the few digits
 * that a spreadsheet may have shown. */
static bool ends_in_summary(const api_arg *samples, size_t rows, bool of_spread)
{
    enum { FEWEST_TERMS = 3 };
    const double *values = samples->array.values;
    double sum = 0, squares = 0, count = 0;
    for (size_t i = 0; i + 1 < rows && samples->column_count > 0; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        count += !isnan(values[i]);
    }
    if (count < FEWEST_TERMS)
        return false;
    for (size_t i = 0; i + 1 < rows; i++)
        squares += isnan(values[i]) ? 0 : pow(values[i] - sum / count, 2);
    double summary = of_spread ? sqrt(squares / (count - 1)) : sum;
    return fabs(values[rows - 1] - summary) < (of_spread ? 0.01 + 1 / count : 1e-3) * fabs(summary);
}

fl_status api_check_last_row(api_call *call, const api_table *table)
{
    row_label last = {0}, before = {0};
    FL_TRY(read_row_label(call->ctx, table, table->last_rows[0], &last));
    FL_TRY(read_row_label(call->ctx, table, table->last_rows[1], &before));
    const api_arg *samples = api_samples_role(call);
    size_t line = api_line_of_row(table, table->rows - 1);
    const char *row = table->column_lines ? "column, number" : "row, at line";
    /* In more rows than the last, the word is a label like any other. So may SD be. */
    if (last.total.text[0] && strcmp(last.total.text, before.total.text) != 0 &&
        (strcasecmp(last.total.text, "sd") != 0 || before.total.text[0] ||
         ends_in_summary(samples, table->rows, true)))
        return api_refuse(call, NULL,
                          "The last %s %zu, is labelled \"%s\", so it is not a sample. Remove it, "
                          "or give it another label if it is one.",
                          row, line, last.total.text);
    if (last.is_unlabelled && !before.is_unlabelled && ends_in_summary(samples, table->rows, false))
        return api_refuse(call, NULL,
                          "The last %s %zu, holds the sum of the others. Remove it, or fill its "
                          "first cell if it is a sample.",
                          row, line);
    return FL_OK;
}

/* The positions of one group so far, made to rise. */
typedef struct {
    size_t rows, last_row;
    double last, before_last, overlap_from,
        start; /* the starts of the run before, and of this one */
} group_run;

/* For each row that starts its group again, sets since[row] to the number, from 1, of the group's
 * row before it. A swap of neighbours is no restart. Sorting does harm if some later position lies
 * among earlier ones, and *first is then the first restart. */
static fl_status find_restarts(const api_call *call, const api_table *table,
                               const double *positions, uint32_t **since, size_t *first)
{
    const api_labels *groups = &api_arg_named(call, "groups")->labels;
    const uint32_t *signals = api_arg_of(call, &api_param_batch)->labels.ids;
    size_t rises = 0, falls = 0, restart = 0;
    for (size_t i = 1; i < table->rows; i++) {
        rises += positions[i] > positions[i - 1];
        falls += positions[i] < positions[i - 1];
    }
    group_run *runs = fl_alloc_zeroed(call->ctx, groups->distinct_count + 1, sizeof *runs);
    for (size_t i = 0; runs && (rises && falls) + (groups->ids != NULL) && i < table->rows; i++) {
        group_run *run = &runs[groups->ids ? groups->ids[i] : 0];
        double at = falls > rises ? -positions[i] : positions[i];
        if (run->rows == 0 || (signals && signals[i] != signals[run->last_row]))
            *run = (group_run){0, i, at, at, INFINITY, at};
        if (at < run->last && (at < run->before_last || at <= run->start)) {
            *since = *since ? *since : fl_alloc_zeroed(call->ctx, table->rows, sizeof **since);
            if (!*since)
                return FL_ENOMEM;
            (*since)[i] = (uint32_t)run->last_row + 1;
            restart = restart ? restart : i;
            run->overlap_from = run->start;
            run->start = run->last = at;
        }
        *first = at > run->overlap_from ? restart : *first;
        *run = (group_run){1, i, at, run->last, run->overlap_from, run->start};
    }
    return runs ? FL_OK : FL_ENOMEM;
}

/* A column that has changed at every restart so far. */
typedef struct {
    size_t column, changes, last_change;
    uint64_t hash; /* of its last cell */
} marker;

/* Keeps those that change at every restart, and in fewer than half of the rows. */
static fl_status sift_markers(const fl_context *ctx, const api_table *table, const uint32_t *since,
                              marker *markers, size_t *count)
{
    enum { GRACE = 16, POLL_ROWS = 1 << 14 };
    api_rows rows = api_table_rows(ctx, table);
    for (size_t row = 0; *count > 0 && row < table->rows && next_sample(table, &rows); row++) {
        size_t kept = 0;
        for (marker *at = markers; at < markers + *count; at++) {
            uint64_t hash = api_text_hash(api_cell_at(&rows.row, at->column), 0);
            if (row > 0 && hash != at->hash)
                *at = (marker){at->column, at->changes + 1, row, hash};
            at->hash = hash;
            if (at->last_change >= since[row] &&
                2 * at->changes <= row + (row + 1 < table->rows ? GRACE : 0))
                markers[kept++] = *at;
        }
        *count = kept;
        if (row % POLL_ROWS == POLL_ROWS - 1 && fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    return api_rows_close(&rows);
}

fl_status api_check_restarts(api_call *call, const api_table *table)
{
    const api_arg *positions = api_arg_named(call, "positions"),
                  *groups = api_arg_named(call, "groups");
    bool wants_one_group = groups->selector.bytes && groups->selector.size == 0;
    if (positions->column_count == 0 || wants_one_group || call->endpoint->describes_table)
        return FL_OK;
    uint32_t *since = NULL;
    size_t first = 0, count = 0;
    FL_TRY(find_restarts(call, table, positions->array.values, &since, &first));
    if (first == 0)
        return FL_OK;
    const bool *in_use = api_columns_in_use(call, table);
    marker *markers = fl_alloc(call->ctx, table->width, sizeof *markers);
    if (!in_use || !markers)
        return FL_ENOMEM;
    for (size_t i = 0; i < table->width; i++)
        if (!in_use[i])
            markers[count++] = (marker){.column = i};
    FL_TRY(sift_markers(call->ctx, table, since, markers, &count));
    fl_free(call->ctx, since);
    if (count == 0)
        return FL_OK;
    const marker *best = markers;
    for (const marker *at = markers; at < markers + count; at++)
        best = at->changes < best->changes ? at : best;
    api_short_text name = api_show_text(table->columns[best->column].name);
    return api_refuse(call, groups->given ? api_param_batch.name : "groups",
                      "%s starts again where column %s changes, so sorting would mix its parts. "
                      "Add batch=%s to make a signal of each, or groups=%s to fit them as parts of "
                      "one. An empty groups= sorts them together.",
                      api_show_place(positions, first).text, name.text, name.text, name.text);
}
