#include "api/table/place.h"

#include <stdio.h>

api_short_text api_show_cell(const api_table *table, size_t line, size_t column)
{
    api_short_text shown;
    if (column < table->width && table->columns[column].is_named)
        snprintf(shown.text, sizeof shown.text, "line %zu, column %zu (%.28s)", line, column + 1,
                 api_show_text(table->columns[column].name).text);
    else
        snprintf(shown.text, sizeof shown.text, "line %zu, column %zu", line, column + 1);
    return shown;
}

size_t api_line_of_row(const api_table *table, size_t row)
{
    const api_line_mark *mark = table->marks + table->mark_count - 1;
    while (mark->row > row)
        mark--;
    return mark->line + row - mark->row;
}

api_short_text api_show_table_place(const api_arg *arg, size_t index)
{
    const api_table *table = arg->table;
    bool by_rows = arg->param->type == API_MATRIX;
    size_t row = by_rows ? index / arg->column_count : index % table->rows;
    size_t column = arg->columns[by_rows ? index % arg->column_count : index / table->rows];
    api_short_text shown;
    snprintf(shown.text, sizeof shown.text, "%.15s at %.64s", arg->param->name,
             api_show_cell(table, api_line_of_row(table, row), column).text);
    return shown;
}
