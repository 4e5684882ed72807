#ifndef API_HEADER_H
#define API_HEADER_H

#include "api/table/sample.h"

/* Makes the table's columns, and moves it past the title, comments and header to its first row of
 * data. Refuses a first row that could be either names or data. */
fl_status api_read_header(api_call *call, api_table *table, const api_shape *shape);

#endif
