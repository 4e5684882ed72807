/* What a row near the top of a table looks like. It is judged by its cells above the columns that
 * hold numbers or times. */
#ifndef API_TOP_ROW_H
#define API_TOP_ROW_H

#include "api/call/call.h"
#include "api/table/table.h"

/* How a row's width suits a header. R writes no name above its row names, and some instruments
 * name columns that their rows leave out. */
typedef enum { API_MISFIT, API_ONE_SHORT, API_WIDER, API_EXACT } api_row_fit;

typedef struct {
    const char *start; /* NULL for no row */
    size_t line;
    api_row_fit fit;
    size_t values, missing, words, garbled, blanks; /* its cells of each kind */
    size_t units;                                   /* cells such as mV */
    size_t ones;                                    /* cells of 1, which is the unit of a ratio */
    size_t known;                                   /* names that the query or a format uses */
    bool starts_with_word, has_quotes;
    bool lacks_time;     /* it has text above a column of times */
    bool follows_gap;    /* the row before is empty, or has the wrong width */
    bool is_prose;       /* a comment, or one cell with a space in it */
    bool has_usual_word; /* it has a word in a column that has words among its numbers */
    bool is_lone;        /* it has only a first cell, and that is above text */
    bool counts;         /* 0, 1, 2 and so on, as pandas heads unnamed columns */
    bool numbers_wells;  /* 1, 2, 3 and so on after a corner cell, as above a microplate */
    bool renumbers;      /* as a header, it would give a number in the query to another column */
    int axis; /* like wavelengths: 2 if evenly spaced, 1 if many and in order, otherwise 0 */
    size_t odd_column; /* the first that holds no value */
    api_short_text first_cell, odd_cell;
} api_top_row;

/* The row has a filled cell. follows_gap is left to the caller. */
api_top_row api_judge_row(const api_call *call, const api_table *table, const api_row *row);

/* Whether its first `cells` are any names and then start, start + 1 and so on. */
bool api_counts_from(const api_row *row, size_t cells, size_t start);

#endif
