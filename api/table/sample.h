/* A few dozen rows from all over a table, which tell its shape at a cost that does not grow with
 * it. All rows of a valid table share that shape, so it does not matter which are drawn. */
#ifndef API_SAMPLE_H
#define API_SAMPLE_H

#include "api/table/table.h"

/* The most lines of title and comments above a header. */
enum { API_MAX_PREAMBLE = 100000 };

/* How the sample looks when cut at one separator. A data row has a number or an NA, and, unless
 * the table has one column, a separator. */
typedef struct {
    size_t data_rows;
    size_t width;        /* the commonest among the data rows */
    size_t filled_width; /* the same, less the columns at the end that are always empty */
    size_t fitting_rows; /* data rows of that width */
    size_t pure_rows;    /* those of them with no text */
    size_t comma_rows;   /* those of them with a decimal comma */
    bool header_fits;    /* the row above the first of them is as wide, and is not data */
    char separator;
} api_shape;

fl_status api_sample_shape(const fl_context *ctx, const api_table *table, char separator,
                           api_shape *shape);

/* Makes the table's columns, with no names yet, and notes what the sample says of them. */
fl_status api_sample_columns(const fl_context *ctx, api_table *table, const api_shape *shape);

#endif
