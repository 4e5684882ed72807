/* A setting such as "rate,100", or a header of numbers such as the 0 that pandas writes, has the
 * shape of a sample. Only comparing it with the rows below can tell it from one. */
#ifndef API_FIRST_ROWS_H
#define API_FIRST_ROWS_H

#include "api/call/call.h"
#include "api/table/table.h"

/* Refuses first rows that may not be samples. Call it before the values are read. */
fl_status api_check_first_rows(api_call *call, const api_table *table);

#endif
