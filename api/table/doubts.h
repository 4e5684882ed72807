/* Refuses tables whose every cell reads well, but which would still give a wrong result. The
 * stretches are all of the table's, once read. */
#ifndef API_DOUBTS_H
#define API_DOUBTS_H

#include "api/table/stretch.h"

/* Refuses decimal points among decimal commas, and marks that could all separate thousands. */
fl_status api_check_decimal_mark(api_call *call, const api_table *table,
                                 const api_stretch *stretches, size_t count);

/* Refuses a last row of totals. The arguments must have their values. */
fl_status api_check_last_row(api_call *call, const api_table *table, const api_stretch *stretches,
                             size_t count);

#endif
