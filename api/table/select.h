/* Finds the columns that a query names. */
#ifndef API_SELECT_H
#define API_SELECT_H

#include "api/call/call.h"
#include "api/table/table.h"

/* Sets arg->columns from arg->selector: names in any letter case, numbers from 1 and ranges such as
 * a:b or 3:, with commas between. A name wins over any other reading. */
fl_status api_select_columns(api_call *call, const api_table *table, api_arg *arg);

/* Refuses with the cause, and lists the table's columns in the text and as `columns`. */
fl_status api_refuse_columns(api_call *call, const api_table *table, const char *field,
                             const char *cause_format, ...) __attribute__((format(printf, 4, 5)));

#endif
