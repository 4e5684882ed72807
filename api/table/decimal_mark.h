/* 1,234 and 1.234 could each be a fraction or a thousand. The table's other numbers settle it. */
#ifndef API_DECIMAL_MARK_H
#define API_DECIMAL_MARK_H

#include "api/call/call.h"
#include "api/table/chunk.h"

/* Refuses decimal points among decimal commas, and marks that could all separate thousands. */
fl_status api_check_decimal_mark(api_call *call, const api_table *table, const api_chunk *chunks,
                                 size_t count);

#endif
