/* libcsv reads each row in which quotes matter. Any other row needs only cutting at its separators,
 * which is done where it lies: copying every row through libcsv doubles the cost of a request. */
#include "api/table/rows.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

/* The lowest bit set, if any, is in the first byte of the word that equals `byte`. */
static uint64_t find_in_word(uint64_t word, char byte)
{
    word ^= EACH_BYTE(byte);
    return (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
}

/* The first line end, or either of two other bytes. */
static inline const char *find_stop(const char *at, char one, char other)
{
    for (uint64_t word;; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t found = find_in_word(word, '\n') | find_in_word(word, '\r') |
                         find_in_word(word, one) | find_in_word(word, other);
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
}

/* Python's csv module on Windows often ends lines with CR CR LF. */
static const char *skip_line_end(const char *at)
{
    if (at[0] == '\n')
        return at + 1;
    return at + (at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 1);
}

const char *api_next_line(const char *at)
{
    return skip_line_end(find_stop(at, '\n', '\n'));
}

size_t api_count_lines(const char *at, const char *end)
{
    /* A fixed length and a narrow sum let the compiler use vectors. */
    enum { BLOCK = 128 };
    size_t count = 0;
    for (; end - at >= BLOCK; at += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block += (uint8_t)((at[i] == '\n') | ((at[i] == '\r') & (at[i + 1] != '\n')));
        count += in_block;
    }
    for (; at < end; at++)
        count += at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
    return count;
}

static bool make_room_for_cell(api_rows *rows)
{
    size_t room = rows->cell_room ? 2 * rows->cell_room : 16;
    room = room < API_MAX_COLUMNS ? room : API_MAX_COLUMNS;
    if (room == rows->cell_room) {
        rows->row.fault = API_ROW_TOO_WIDE;
        return false;
    }
    api_text *cells = fl_resize(rows->ctx, rows->row.cells, room, sizeof *cells);
    if (!cells) {
        rows->status = FL_ENOMEM;
        return false;
    }
    rows->row.cells = cells;
    rows->cell_room = room;
    return true;
}

static inline void add_cell(api_rows *rows, api_text cell)
{
    api_row *row = &rows->row;
    if (row->count == rows->cell_room && !make_room_for_cell(rows))
        return;
    row->cells[row->count++] = cell;
    if (cell.size > 0)
        row->filled = row->count;
}

static inline api_text trimmed(api_text cell)
{
    bool clean = cell.size == 0 || ((unsigned char)cell.bytes[0] > ' ' &&
                                    (unsigned char)cell.bytes[cell.size - 1] > ' ');
    return clean ? cell : api_text_trim(cell);
}

/* As R writes every label: between two quotes, with no other inside. */
static inline bool is_simply_quoted(api_text cell)
{
    return cell.size > 2 && find_stop(cell.bytes + 1, '"', '"') == cell.bytes + cell.size - 1;
}

/* False, with the row unfinished, if it needs libcsv. */
static bool cut_plain_row(api_rows *rows, const char *at)
{
    char separator = rows->separator, other = (char)(separator == ' ' ? '\t' : separator);
    for (;; at++) {
        const char *stop = find_stop(at, separator, other);
        api_text cell = trimmed((api_text){at, (size_t)(stop - at)});
        if (cell.size > 0 && cell.bytes[0] == '"' && !rows->row.is_comment) {
            if (!is_simply_quoted(cell))
                return false;
            cell = trimmed((api_text){cell.bytes + 1, cell.size - 2});
            rows->row.has_quotes = true;
            add_cell(rows, cell);
        } else if (cell.size > 0 || separator != ' ') {
            add_cell(rows, cell);
        }
        at = stop;
        if (api_is_line_end(*at))
            break;
    }
    rows->at = skip_line_end(at);
    rows->line++;
    return true;
}

/* The bytes may yet move, so the cell gets its address when the row is whole. */
static void take_cell(void *bytes, size_t size, void *reader)
{
    api_rows *rows = reader;
    if (!bytes && rows->separator == ' ')
        return;
    api_text cell = trimmed(bytes ? (api_text){bytes, size} : (api_text){"", 0});
    if (cell.size > 0)
        memcpy(rows->unquoted + rows->unquoted_size, cell.bytes, cell.size);
    rows->unquoted_size += cell.size;
    add_cell(rows, cell);
}

static void end_row(int terminator, void *reader)
{
    ((api_rows *)reader)->row_ended = terminator != '\t';
}

/* libcsv has one delimiter, so between runs of spaces a tab ends a cell by ending a false row. */
static int is_line_end_or_tab(unsigned char c)
{
    return api_is_line_end((char)c) || c == '\t';
}

static int is_never_space(unsigned char c)
{
    (void)c;
    return false;
}

static void *refuse_to_grow(void *block, size_t size)
{
    (void)block, (void)size;
    return NULL;
}

/* libcsv's allocator takes no context, so it is handed one buffer and refused any more. */
static bool start_parser(api_rows *rows)
{
    struct csv_parser *parser = &rows->parser;
    unsigned char *buffer = parser->entry_buf;
    csv_init(parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
    csv_set_delim(parser, (unsigned char)rows->separator);
    csv_set_realloc_func(parser, refuse_to_grow);
    if (rows->separator == ' ') {
        csv_set_term_func(parser, is_line_end_or_tab);
        csv_set_space_func(parser, is_never_space);
    }
    parser->entry_buf = buffer ? buffer : fl_alloc(rows->ctx, API_MAX_QUOTED_BYTES, 1);
    parser->entry_size = API_MAX_QUOTED_BYTES;
    return parser->entry_buf;
}

static bool make_room_for_text(api_rows *rows, size_t size)
{
    if (size <= rows->unquoted_room)
        return true;
    char *text = fl_resize(rows->ctx, rows->unquoted, 2, size);
    if (text) {
        rows->unquoted = text;
        rows->unquoted_room = 2 * size;
    }
    return text;
}

/* Feeds libcsv a line at a time until the row ends. */
static fl_status parse_quoted_row(api_rows *rows)
{
    api_row *row = &rows->row;
    row->count = row->filled = rows->unquoted_size = 0;
    row->has_quotes = true;
    rows->row_ended = false;
    if (!start_parser(rows))
        return FL_ENOMEM;
    while (!rows->row_ended && !row->fault) {
        const char *line = rows->at;
        rows->at = api_next_line(line);
        rows->line++;
        if (!make_room_for_text(rows, (size_t)(rows->at - row->start)))
            return FL_ENOMEM;
        size_t size = (size_t)(rows->at - line);
        if (csv_parse(&rows->parser, line, size, take_cell, end_row, rows) < size)
            row->fault = csv_error(&rows->parser) == CSV_EPARSE && line == row->start
                             ? API_ROW_STRAY_QUOTE
                             : API_ROW_OPEN_QUOTE;
        else if (!rows->row_ended && rows->at == rows->end)
            row->fault = API_ROW_OPEN_QUOTE;
    }
    /* Going back keeps a stray quote in a title from hiding the table. Always doing so would take
     * quadratic time. */
    enum { MOST_RETURNS = 4 };
    if (row->fault && rows->returns++ < MOST_RETURNS) {
        rows->at = api_next_line(row->start);
        rows->line = row->line + 1;
    }
    for (size_t i = 0, offset = 0; i < row->count; offset += row->cells[i++].size)
        row->cells[i].bytes = rows->unquoted + offset;
    return rows->status;
}

static bool starts_with_any(const char *line, const char *const *starts)
{
    while (*starts && (**starts != *line || strncmp(line, *starts, strlen(*starts)) != 0))
        starts++;
    return *starts;
}

/* Past the # of a comment. It needs a space or a line end after it, as #N/A and #12 are cells. */
static const char *skip_comment_sign(const api_rows *rows, const char *line)
{
    const char *after = line + strspn(line, "#");
    if (*after != ' ')
        return after == line + 1 && api_is_line_end(*after) ? after : line;
    size_t digits = strspn(after + 1, "0123456789");
    return rows->numbers_are_labels && digits > 0 && after[1 + digits] == rows->separator &&
                   rows->separator != ' '
               ? line
               : after;
}

bool api_next_row(api_rows *rows)
{
    static const char *const tracks[] = {"track ", "track\t", "fixedStep", "variableStep", NULL};
    static const char *const settings[] = {"browser position",
                                           "browser hide",
                                           "browser dense",
                                           "browser pack",
                                           "browser full",
                                           "browser squish",
                                           NULL};
    const char *at = rows->at;
    if (at >= rows->end)
        return false;
    api_row *row = &rows->row;
    *row = (api_row){.start = at, .line = rows->line, .cells = row->cells};
    if (*at == '#' || *at == 't' || *at == 'b' || *at == 'f' || *at == 'v') {
        row->starts_track = starts_with_any(at, tracks) && *find_stop(at, '=', '=') == '=';
        at = *at == '#' ? skip_comment_sign(rows, at) : at;
        row->is_comment = at > rows->at || row->starts_track || starts_with_any(at, settings);
    }
    if (!cut_plain_row(rows, at) && rows->status == FL_OK)
        rows->status = parse_quoted_row(rows);
    return rows->status == FL_OK;
}

api_rows api_rows_from(const fl_context *ctx, char separator, const char *at, const char *end,
                       size_t line)
{
    return (api_rows){.ctx = ctx, .separator = separator, .at = at, .end = end, .line = line};
}

fl_status api_rows_close(api_rows *rows)
{
    fl_free(rows->ctx, rows->row.cells);
    fl_free(rows->ctx, rows->parser.entry_buf);
    fl_free(rows->ctx, rows->unquoted);
    return rows->status;
}
