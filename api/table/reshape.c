#include "api/table/reshape.h"

#include <string.h>

#include "api/base/arena.h"
#include "api/table/names.h"
#include "api/table/options.h"
#include "api/table/roles.h"
#include "api/table/sample.h"
#include "core/signal/layout.h"

typedef struct {
    api_text *cells;
    size_t *ends, *lines; /* of each row: where its cells end, and where it stood */
    size_t cell_count, rows, width, bytes;
    bool has_numbers, has_names;
} grid;

static fl_status keep_row(const fl_context *ctx, const api_table *table, const api_row *row,
                          grid *kept)
{
    kept->ends = api_grow(ctx, kept->ends, kept->rows, sizeof(size_t));
    kept->lines = api_grow(ctx, kept->lines, kept->rows, sizeof(size_t));
    for (size_t i = 0; i < row->filled; i++) {
        api_text cell = row->cells[i];
        if (cell.bytes < table->at || cell.bytes >= table->end)
            FL_TRY(api_text_copy(ctx, cell, &cell));
        kept->cells = api_grow(ctx, kept->cells, kept->cell_count, sizeof cell);
        if (!kept->cells)
            return FL_ENOMEM;
        kept->cells[kept->cell_count++] = cell;
        kept->bytes += cell.size;
    }
    if (!kept->ends || !kept->lines)
        return FL_ENOMEM;
    kept->ends[kept->rows] = kept->cell_count;
    kept->lines[kept->rows++] = row->line;
    kept->width = row->filled > kept->width ? row->filled : kept->width;
    return fl_should_stop(ctx) ? FL_ESTOPPED : FL_OK;
}

static bool has_digit(api_text text)
{
    while (text.size > 0 && !api_is_digit(text.bytes[text.size - 1]))
        text.size--;
    return text.size > 0;
}

/* Of the rows above the first with a number, the last is kept if it is as long: it names the
 * samples, or gives their times. */
static fl_status collect_rows(api_call *call, const api_table *table, grid *kept)
{
    api_rows rows = api_table_rows(call->ctx, table);
    rows.numbers_are_labels = true;
    for (const api_row *row = &rows.row; api_next_row(&rows);) {
        if (row->fault || kept->rows == API_MAX_COLUMNS)
            return api_refuse(call, api_param_transpose.name,
                              "Line %zu has a broken quote, or is past the limit of %d rows and "
                              "columns. Mend it, or send less.",
                              row->line, API_MAX_COLUMNS);
        if (row->is_comment || row->filled == 0)
            continue;
        bool has_number = false;
        for (size_t i = row->filled; i > 0 && !has_number; i--)
            has_number = api_kind_of_cell(row->cells[i - 1]) == API_CELL_NUMBER;
        if (!kept->has_numbers && (!has_number || kept->width < row->filled))
            *kept = (grid){0};
        FL_TRY(keep_row(call->ctx, table, row, kept));
        api_text first = row->cells[0];
        kept->has_numbers |= has_number;
        kept->has_names |=
            (kept->rows == 1 && first.size == 0) ||
            (has_number ? api_kind_in_table(table, first) == API_CELL_TEXT
                        : row->filled > 1 && !has_digit(first) && has_digit(row->cells[1]));
    }
    return api_rows_close(&rows);
}

/* Each cell stays on its line, so that line numbers still name columns. */
static char *write_cell(char *out, api_text cell, bool is_name)
{
    if (cell.size == 0)
        return stpcpy(out, is_name ? "\"\"" : "NA");
    *out++ = '"';
    for (size_t i = 0; i < cell.size; i++) {
        *out++ = (char)(api_is_line_end(cell.bytes[i]) ? ' ' : cell.bytes[i]);
        out = cell.bytes[i] == '"' ? stpcpy(out, "\"") : out;
    }
    return stpcpy(out, "\"");
}

fl_status api_transpose(api_call *call, api_table *table)
{
    grid kept = {0};
    FL_TRY(collect_rows(call, table, &kept));
    if (!kept.has_numbers)
        return api_refuse(call, NULL, "No rows of numbers were found. Check the separator.");
    if (kept.rows * kept.width > FL_MAX_SAMPLES)
        return api_refuse_as(call, 413, NULL, "The table has %zu cells, and the limit is %d.",
                             kept.rows * kept.width, FL_MAX_SAMPLES);
    /* Every byte may be a doubled quote, and a cell has two more and a separator. */
    char *text =
        fl_alloc(call->ctx, 2 * kept.bytes + 3 * kept.rows * kept.width + API_BODY_PADDING, 1);
    if (!text)
        return FL_ENOMEM;
    char *out = text, separator = table->separator == ';' ? ';' : '\t';
    for (size_t column = 0; column < kept.width; column++) {
        for (size_t row = 0; row < kept.rows; row++) {
            size_t at = (row ? kept.ends[row - 1] : 0) + column;
            out = write_cell(out, at < kept.ends[row] ? kept.cells[at] : api_text_of(""),
                             kept.has_names && column == 0);
            *out++ = (char)(row + 1 < kept.rows ? separator : '\n');
        }
    }
    memset(out, 0, API_BODY_PADDING);
    fl_free(call->ctx, kept.cells);
    *table = (api_table){.at = text,
                         .end = out,
                         .line = 1,
                         .na = table->na,
                         .na_count = table->na_count,
                         .separator = separator,
                         .column_lines = kept.lines};
    FL_TRY(api_sample_columns(call->ctx, table,
                              &(api_shape){.width = kept.rows, .filled_width = kept.rows}));
    FL_TRY(api_name_columns(call, table, kept.has_names, false));
    if (api_given(call, &api_param_header))
        table->has_row_names = api_flag(call, &api_param_header);
    return FL_OK;
}

/* Returns the items in their new order, or NULL. */
static void *reordered(const fl_context *ctx, const api_table *table, void *items, size_t size)
{
    char *sorted = fl_alloc(ctx, table->rows, size);
    for (size_t i = 0; sorted && i < table->rows; i++)
        memcpy(sorted + i * size, (char *)items + table->order[i] * size, size);
    fl_free(ctx, items);
    return sorted;
}

static fl_status reorder(const fl_context *ctx, const api_table *table, api_arg *arg)
{
    if (arg->param->type == API_LABELS) {
        arg->labels.ids = reordered(ctx, table, arg->labels.ids, sizeof(uint32_t));
        return arg->labels.ids ? FL_OK : FL_ENOMEM;
    }
    arg->array.values = reordered(ctx, table, arg->array.values, sizeof(double));
    if (!arg->array.values || !arg->written.spans)
        return arg->array.values ? FL_OK : FL_ENOMEM;
    arg->written.spans = reordered(ctx, table, arg->written.spans, sizeof(api_span));
    return arg->written.spans ? FL_OK : FL_ENOMEM;
}

/* Each signal numbers its own labels by first appearance, as if it were sent alone. */
static fl_status split_labels(const fl_context *ctx, const api_array *samples, api_arg *arg)
{
    const api_labels *all = &arg->labels;
    api_label *distinct = NULL;
    size_t count = 0, *latest = fl_alloc_zeroed(ctx, all->distinct_count, sizeof *latest);
    arg->signal_labels = fl_alloc(ctx, samples->rows, sizeof(api_labels));
    if (!latest || !arg->signal_labels)
        return FL_ENOMEM;
    for (size_t k = 0; k < samples->rows; k++) {
        size_t start = samples->row_start[k], end = samples->row_start[k + 1], before = count;
        for (uint32_t *id = all->ids + start; id < all->ids + end; id++) {
            if (latest[*id] <= before) {
                distinct = api_grow(ctx, distinct, count, sizeof *distinct);
                if (!distinct)
                    return FL_ENOMEM;
                distinct[count++] = all->distinct[*id];
                latest[*id] = count;
            }
            *id = (uint32_t)(latest[*id] - before - 1);
        }
        arg->signal_labels[k] = (api_labels){all->ids + start, end - start, NULL, count - before};
    }
    for (size_t k = 0; k < samples->rows; distinct += arg->signal_labels[k++].distinct_count)
        arg->signal_labels[k].distinct = distinct;
    return FL_OK;
}

static fl_status name_by_columns(const fl_context *ctx, api_table *table, const api_arg *samples)
{
    api_label *names = fl_alloc(ctx, samples->column_count, sizeof *names);
    for (size_t k = 0; names && k < samples->column_count; k++)
        names[k] = (api_label){table->columns[samples->columns[k]].name, false};
    table->signal_names = names;
    return names ? FL_OK : FL_ENOMEM;
}

fl_status api_split_signals(api_call *call, api_table *table)
{
    const api_arg *batch = api_arg_of(call, &api_param_batch);
    api_arg *samples = api_samples_role(call);
    if (!batch->given)
        return table->column_lines ? name_by_columns(call->ctx, table, samples) : FL_OK;
    if (samples->column_count > 1)
        return api_refuse(call, api_param_batch.name,
                          "batch splits one column, but %s has %zu. Name one.",
                          samples->param->name, samples->column_count);
    fl_layout layout;
    FL_TRY(fl_layout_sort(call->ctx, table->rows, batch->labels.ids, batch->labels.distinct_count,
                          NULL, &layout));
    table->order = layout.order;
    table->signal_names = batch->labels.distinct;
    samples->array.rows = layout.n_groups;
    samples->array.row_start = layout.group_start;
    for (api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        if (arg->column_count == 0 || arg == batch)
            continue;
        arg->follows_batch = true;
        if (table->order)
            FL_TRY(reorder(call->ctx, table, arg));
        if (arg->param->type == API_LABELS)
            FL_TRY(split_labels(call->ctx, &samples->array, arg));
    }
    return FL_OK;
}
