/* A CSV or TSV body, and what is known of it so far. read.h has the steps that fill it. */
#ifndef API_TABLE_H
#define API_TABLE_H

#include "api/base/cell.h"
#include "api/call/param.h"
#include "api/table/rows.h"

typedef struct {
    size_t numbers;   /* cells that are numbers, or were meant to be */
    size_t fractions; /* those of them with a decimal mark */
    size_t words, missing;
} api_tally;

/* What most of a column's sampled cells are. An empty column may yet hold numbers. */
typedef enum {
    API_HOLDS_NUMBERS,
    API_HOLDS_TEXT,
    API_HOLDS_DATES,
    API_HOLDS_CLOCKS,
    API_HOLDS_TIMESTAMPS
} api_content;

typedef struct {
    api_text name; /* UTF-8; its number from 1 if the file gives none */
    bool is_named;
    bool has_long_epochs; /* in most of the sample */
    api_content content;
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
    const api_text *na; /* the query's marks for missing values */
    size_t na_count;

    char separator;
    api_column *columns;
    size_t width;        /* no row fills more cells */
    size_t listed_width; /* less the unnamed, empty columns at the end */
    size_t needed_width; /* no row has fewer cells */
    bool is_sparse;      /* so few rows hold a number that a sample has to look for them */
    bool has_header;
    bool has_row_names;    /* in the first column, as R and pandas write them */
    bool numbers_its_rows; /* "# 1" is a label here, and starts no comment */
    bool holds_points;     /* the sample has a number with a decimal point */
    bool holds_intervals;  /* the sample is like the rows of a bedGraph */
    bool starts_from_zero; /* the positions are the starts of a bedGraph or a .cnr */

    size_t rows;
    api_line_mark *marks;
    size_t mark_count;
    const char *last_rows[2];      /* the last that is filled, and the one before, or NULL */
    const size_t *column_lines;    /* if transposed: the line that each column was */
    const uint32_t *order;         /* if sorted into a batch: the row that each sample was */
    const api_label *signal_names; /* with `batch` or `transpose` */
} api_table;

static inline bool api_is_numeric(const api_column *column)
{
    return column->tally.numbers > 0 && column->tally.numbers >= column->tally.words;
}

/* Whether the column's dates go on in the next, with their times of day. */
static inline bool api_joins_next(const api_table *table, size_t column)
{
    return table->columns[column].content == API_HOLDS_DATES && column + 1 < table->width &&
           table->columns[column + 1].content == API_HOLDS_CLOCKS && !table->column_lines;
}

/* The rows that are left to read. */
api_rows api_table_rows(const fl_context *ctx, const api_table *table);
/* The last of them that is not empty. */
api_text api_last_line(const api_table *table);

/* As api_kind_of_cell, but the query's marks are missing values too. */
api_cell_kind api_kind_in_table(const api_table *table, api_text cell);
void api_tally_cell(const api_table *table, api_tally *tally, api_text cell);

/* A comment, or a row that starts with # and cannot be data. */
bool api_is_note(const api_table *table, const api_row *row);
/* As api_next_row, but past notes and empty rows. */
bool api_next_sample(const api_table *table, api_rows *rows);

/* For messages, as in "line 5, column 4 (log2)", where `column` is 3. Lines and columns count from
 * 1, as in an editor. */
api_short_text api_show_cell(const api_table *table, size_t line, size_t column);
size_t api_line_of_row(const api_table *table, size_t row);
/* api_show_place, for an argument that came from a table. */
api_short_text api_show_table_place(const api_arg *arg, size_t index);

#endif
