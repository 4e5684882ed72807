/* Reads a table into a call's parameters. Any vector, matrix or labels can come from its columns.
 *
 * 1. The data is the long run of rows of one shape. A sample of them gives the separator, the width
 *    and what each column holds (separator.h, sample.h).
 * 2. The header is the row of names above that run. A column that the query names identifies it,
 *    and what lies between, such as units, is skipped (header.h).
 * 3. Each parameter gets the columns that the query names, or the only one that suits it (roles.h).
 * 4. Every row is held to that shape (values.h).
 * 5. Whatever is still doubtful is refused, with the parameter that settles it (first_rows.h,
 *    guess.h, totals.h, restarts.h). */
#ifndef API_TABLE_READ_H
#define API_TABLE_READ_H

#include "api/call/call.h"

/* Fills the call's data and call->table, once the query is decoded. The body must be padded, as in
 * api.h, and its padding is written to. Only positions that are kept as written point into it. */
fl_status api_read_table(api_call *call, char *body, size_t size);

#endif
