/* Rows of totals and means, as spreadsheets and pandas' margins add them. */
#ifndef API_TOTALS_H
#define API_TOTALS_H

#include "api/call/call.h"
#include "api/table/table.h"

/* Refuses a first or last row that sums up the others. Call it once the values are read. */
fl_status api_check_totals(api_call *call, const api_table *table);

#endif
