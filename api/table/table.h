/* A CSV or TSV body. Any vector, matrix or labels of any endpoint can come from its columns.
 *
 * It is read in four steps: the separator (separator.h), the header (header.h), the column of each
 * parameter (roles.h), and the values (values.h). The first three go by a sample of rows, and the
 * last holds every row to what they found. */
#ifndef API_TABLE_H
#define API_TABLE_H

#include "api/call.h"

/* The settings that a table adds to every endpoint's parameters. They end with NULL. */
extern const api_param api_param_header, api_param_separator, api_param_decimal;
extern const api_param *const api_table_params[];

enum { API_DECIMAL_POINT, API_DECIMAL_COMMA };

typedef struct {
    size_t numbers; /* cells that are numbers, or were meant to be */
    size_t words;
} api_tally;

typedef struct {
    api_text name; /* UTF-8; its number from 1 if the file gives none */
    bool is_named;
    api_tally tally; /* of the sample, until the values are read */
} api_column;

/* From this row on, rows stand on consecutive lines. */
typedef struct {
    size_t row, line;
} api_line_mark;

typedef struct api_table {
    /* What is left of the body to read, and the number of its first line. Only while decoding. */
    const char *at, *end;
    size_t line;

    char separator;
    api_column *columns;
    size_t width;
    size_t needed_width; /* a row may lack the unnamed, empty columns after these */
    bool is_sparse;      /* so few rows hold a number that a sample has to look for them */
    bool has_header;
    bool has_row_names;    /* in the first column, as R and pandas write them */
    bool holds_points;     /* the sample has a number with a decimal point */
    bool spells_zero_out;  /* in the sample's last column a zero would be 0.0, as from pandas */
    bool holds_intervals;  /* the sample is like the rows of a bedGraph */
    bool starts_from_zero; /* the positions are the starts of a bedGraph or a .cnr */

    size_t rows;
    api_line_mark *marks;
    size_t mark_count;
} api_table;

static inline bool api_is_numeric(const api_column *column)
{
    return column->tally.numbers > 0 && column->tally.numbers >= column->tally.words;
}

/* Fills the call's data and call->table, once the query is decoded. The body must be padded, as in
 * api.h, and its padding is written to. Nothing points into it afterwards. */
fl_status api_decode_table(api_call *call, char *body, size_t size);

#endif
