/* Tells the titles, header and units at the top of a table from its data. */
#ifndef API_HEADER_H
#define API_HEADER_H

#include "api/call/call.h"
#include "api/table/sample.h"

/* Makes the table's columns, and moves it to its first row of data. Refuses a row that could be
 * either names or data. */
fl_status api_read_header(api_call *call, api_table *table, const api_shape *shape);

/* `cause` follows "Line 1 could be the names of the columns or data:". */
fl_status api_refuse_unclear_header(api_call *call, size_t line, const char *cause);

#endif
