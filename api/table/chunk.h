/* Converts a chunk of a table's rows. Chunks are independent, so they can run in parallel. */
#ifndef API_CHUNK_H
#define API_CHUNK_H

#include "api/table/options.h"
#include "api/table/table.h"

/* Where a column goes: row r to values[r * stride], to spans[r] if it is kept as written, or, for
 * labels, to sizes[r]. */
typedef struct {
    api_arg *arg;
    size_t column;
    double *values;
    size_t stride;
    api_span *spans;
    /* The length of the row's label, whose bytes are next in the chunk's own list, or 0 if it
     * repeats the row before. */
    uint32_t *sizes;
} api_target;

typedef struct {
    api_call *call;
    const api_table *table;
    const api_target *targets; /* numbers, and then labels */
    size_t number_count, target_count;
    const uint32_t *watched; /* columns that are only tallied */
    size_t watched_count;
    double na_numbers[API_MAX_NA_MARKS]; /* the marks that are numbers, such as -999 */
    size_t na_number_count;
} api_read_plan;

typedef struct {
    char *bytes;
    size_t size, room, last_size;
} api_label_list;

/* What a number says about the table's decimal mark. */
enum {
    API_SAW_POINT,
    API_SAW_DOUBTFUL_POINT,
    API_SAW_COMMA,
    API_SAW_DOUBTFUL_COMMA,
    API_NOTED_KINDS
};

typedef struct {
    size_t line; /* 0 if there was none */
    size_t column;
    api_short_text text;
} api_noted_cell;

typedef struct {
    const char *begin, *end;
    size_t first_row; /* where it writes */
    /* A chunk that is not the whole table cannot tell a fault from a cut through a quoted cell,
     * and does not know its lines. It counts them from 1, and fails with no message. */
    bool is_whole;

    /* Rows and lines of its own. Blank rows are samples in a table of one column. */
    size_t rows, filled_rows, lines, next_line;
    const char *last_rows[2]; /* the last that is filled, and the one before */
    api_line_mark *marks;
    size_t mark_count;
    api_label_list labels[API_MAX_PARAMS];
    api_noted_cell noted[API_NOTED_KINDS];
    bool any_missing[API_MAX_PARAMS];
} api_chunk;

/* Adds to `tallies`, which has one for each watched column. */
fl_status api_read_chunk(const api_read_plan *plan, api_chunk *chunk, api_tally *tallies);

#endif
