#include "api/table/header.h"

#include <stdio.h>
#include <string.h>

#include "api/request/labels.h"
#include "api/table/cell.h"
#include "api/table/place.h"
#include "api/table/top.h"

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

static fl_status take_names(api_call *call, api_table *table, const api_first_row *header)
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

/* In a table of one column, only the blank lines between samples are samples. */
static fl_status skip_blank_rows(const fl_context *ctx, api_table *table)
{
    api_rows rows = api_rows_from(ctx, table->separator, table->at, table->end, table->line);
    while (rows.line < API_MAX_PREAMBLE && api_next_row(&rows) &&
           (rows.row.is_comment || (rows.row.filled == 0 && !rows.row.has_quotes))) {
        table->at = rows.at;
        table->line = rows.line;
    }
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
    api_first_row first;
    FL_TRY(api_find_first_row(call, table, shape, &first));
    table->at = first.start;
    table->line = first.line;
    FL_TRY(first.is_header ? take_names(call, table, &first) : keep_names(call->ctx, table));
    return skip_blank_rows(call->ctx, table);
}
