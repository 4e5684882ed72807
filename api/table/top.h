/* Tells the titles, notes and header at the top of a table from its data. */
#ifndef API_TOP_H
#define API_TOP_H

#include "api/table/sample.h"

typedef struct {
    const char *start;
    size_t line;
    bool is_header;
    bool is_short; /* a header with no cell above the row names */
} api_first_row;

/* The header, or else the first row of data. Refuses a row that could be either. The table's
 * columns must have their tallies. */
fl_status api_find_first_row(api_call *call, const api_table *table, const api_shape *shape,
                             api_first_row *first);

#endif
