/* Cuts text into rows of cells. Lines end in LF, CRLF or CR. */
#ifndef API_ROWS_H
#define API_ROWS_H

#include <csv.h>

#include "api/base/text.h"

enum { API_MAX_COLUMNS = 1000000, API_MAX_QUOTED_BYTES = 65536 };

/* A space stands for any run of spaces and tabs. This one stands for a table of one column. */
enum { API_NO_SEPARATOR = 0x1f };

typedef enum {
    API_ROW_GOOD,
    API_ROW_OPEN_QUOTE,  /* not closed before the end, or within API_MAX_QUOTED_BYTES */
    API_ROW_STRAY_QUOTE, /* text follows a closing quote */
    API_ROW_TOO_WIDE
} api_row_fault;

typedef struct {
    const char *start;
    size_t line;     /* the first that it covers */
    api_text *cells; /* unquoted and trimmed; they last until the next row is read */
    size_t count;
    size_t filled; /* the count without the empty cells at the end */
    bool has_quotes;
    bool is_comment;     /* "# ...", whose cells follow the sign, or a track or browser line */
    bool starts_track;   /* or a section of one, as in a wiggle file */
    api_row_fault fault; /* in the cell after the last */
} api_row;

/* Start it with api_rows_from. */
typedef struct {
    const fl_context *ctx;
    char separator;
    const char *at, *end;
    size_t line;             /* of the text at `at` */
    bool numbers_are_labels; /* a first cell such as "# 1" starts no comment */
    fl_status status;
    api_row row;

    /* Private. */
    size_t cell_room, returns;
    struct csv_parser parser;
    bool row_ended;
    char *unquoted;
    size_t unquoted_size, unquoted_room;
} api_rows;

/* The text ends with a line end, and eight readable bytes follow it. */
api_rows api_rows_from(const fl_context *ctx, char separator, const char *at, const char *end,
                       size_t line);
/* Reads rows->row. False at the end, and when memory is refused. */
bool api_next_row(api_rows *rows);
/* Returns FL_ENOMEM if that is why the rows ended. */
fl_status api_rows_close(api_rows *rows);

static inline api_text api_cell_at(const api_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : (api_text){"", 0};
}

static inline bool api_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

/* The start of the line after the one that holds `at`. */
const char *api_next_line(const char *at);
/* Exact, but that CR CR LF counts twice. */
size_t api_count_lines(const char *at, const char *end);

#endif
