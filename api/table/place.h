/* Names a place in a table, for messages. Lines and columns count from 1, as in an editor. */
#ifndef API_PLACE_H
#define API_PLACE_H

#include "api/table/table.h"

/* As in "line 5, column 4 (log2)", where `column` is 3. */
api_short_text api_show_cell(const api_table *table, size_t line, size_t column);

size_t api_line_of_row(const api_table *table, size_t row);

/* api_show_place, for an argument that came from a table. */
api_short_text api_show_table_place(const api_arg *arg, size_t index);

#endif
