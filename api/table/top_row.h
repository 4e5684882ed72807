/* What a row near the top of a table looks like, for top.h to tell names from data. */
#ifndef API_TOP_ROW_H
#define API_TOP_ROW_H

#include "api/table/sample.h"

/* The counts are of its cells above the columns that hold numbers. */
typedef struct {
    const char *start; /* NULL for no row */
    size_t line;
    size_t numbers, words, garbled, blanks;
    size_t odd_column; /* the first of those that holds no number */
    api_short_text odd_cell;
    bool fits; /* as wide as the data, or one short as above R's row names */
    bool is_short;
    bool follows_blank;
    bool is_known; /* has a name that the query or a format uses */
    bool is_prose; /* reads as a title */
    bool is_lone;  /* has only a first cell, and that is not above numbers */
    bool counts;   /* 0, 1, 2 and so on, perhaps after a name, as pandas heads unnamed columns */
    bool has_quotes;
    api_short_text first_cell;
    int axis; /* like wavelengths: 2 if evenly spaced, 1 if many and in order, otherwise 0 */
} api_top_row;

/* The row has a filled cell. follows_blank is left to the caller. */
api_top_row api_judge_row(const api_call *call, const api_table *table, const api_shape *shape,
                          const api_row *row);

#endif
