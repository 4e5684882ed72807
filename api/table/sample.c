#include "api/table/sample.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "api/table/cell.h"

enum { TOP_ROWS = 12, SPREAD_ROWS = 28, SAMPLE_ROWS = TOP_ROWS + SPREAD_ROWS };
/* Of a very wide table, a few rows are enough. */
enum { FEWEST_ROWS = 6, SAMPLE_BYTES = 1 << 17 };

typedef struct {
    size_t count, filled;
    bool is_data, is_pure, has_words, has_comma;
} row_look;

static row_look look_at(const api_row *row, char separator)
{
    row_look look = {.count = row->count, .filled = row->filled, .is_pure = true};
    if (row->count == 1 && separator != API_NO_SEPARATOR)
        return look;
    for (size_t i = 0; i < row->filled; i++) {
        api_text cell = row->cells[i];
        api_cell_kind kind = api_kind_of_cell(cell);
        /* The space in "1, 2" is not what separates. */
        if (separator == ' ' && kind == API_CELL_GARBLED &&
            (cell.bytes[cell.size - 1] == ',' || cell.bytes[cell.size - 1] == ';'))
            return (row_look){.count = row->count};
        look.is_data |= kind == API_CELL_NUMBER || kind == API_CELL_MISSING;
        look.has_comma |= kind == API_CELL_NUMBER && memchr(cell.bytes, ',', cell.size);
        look.has_words |= kind == API_CELL_TEXT;
        look.is_pure &= kind < API_CELL_GARBLED;
    }
    return look;
}

typedef struct {
    api_rows rows;
    const api_table *table;
    size_t taken, passed, bytes;
    row_look look; /* of the last row taken */
} sampler;

static sampler start_sampling(const fl_context *ctx, const api_table *table, char separator)
{
    return (sampler){.rows = api_rows_from(ctx, separator, table->at, table->end, 0),
                     .table = table};
}

/* The next row with something in it, or NULL. */
static const api_row *next_sample(sampler *sample)
{
    api_rows *rows = &sample->rows;
    const api_table *table = sample->table;
    if (sample->taken == SAMPLE_ROWS ||
        (sample->taken >= FEWEST_ROWS && sample->bytes > SAMPLE_BYTES))
        return NULL;
    if (sample->taken >= TOP_ROWS && !table->is_sparse) {
        size_t size = (size_t)(rows->end - table->at);
        const char *target = table->at + size * (sample->taken - TOP_ROWS) / SPREAD_ROWS;
        if (target > rows->at)
            rows->at = api_next_line(target);
    }
    while (sample->passed++ < API_MAX_PREAMBLE && api_next_row(rows)) {
        const api_row *row = &rows->row;
        if (row->is_comment || row->filled == 0 || (row->fault && row->fault != API_ROW_TOO_WIDE))
            continue;
        sample->look = look_at(row, rows->separator);
        if (table->is_sparse && !sample->look.is_data)
            continue;
        sample->taken++;
        sample->bytes += (size_t)(rows->at - row->start);
        return row;
    }
    return NULL;
}

static api_shape shape_at_width(const row_look *looks, size_t count, size_t width)
{
    api_shape shape = {.width = width};
    for (size_t i = 0; i < count; i++) {
        shape.data_rows += looks[i].is_data;
        if (!looks[i].is_data || looks[i].count != width)
            continue;
        if (shape.fitting_rows++ == 0 && i > 0)
            shape.header_fits =
                looks[i - 1].has_words && !looks[i - 1].is_data && looks[i - 1].count == width;
        shape.comma_rows += looks[i].has_comma;
        shape.pure_rows += looks[i].is_pure;
        if (looks[i].filled > shape.filled_width)
            shape.filled_width = looks[i].filled;
    }
    return shape;
}

fl_status api_sample_shape(const fl_context *ctx, const api_table *table, char separator,
                           api_shape *shape)
{
    row_look looks[SAMPLE_ROWS];
    size_t count = 0;
    sampler sample = start_sampling(ctx, table, separator);
    while (next_sample(&sample))
        looks[count++] = sample.look;

    *shape = (api_shape){0};
    for (size_t i = 0; i < count; i++) {
        if (!looks[i].is_data || looks[i].count == shape->width)
            continue;
        api_shape other = shape_at_width(looks, count, looks[i].count);
        if (other.fitting_rows + other.header_fits > shape->fitting_rows + shape->header_fits)
            *shape = other;
    }
    shape->separator = separator;
    FL_TRY(api_rows_close(&sample.rows));
    return table->is_sparse && fl_should_stop(ctx) ? FL_ESTOPPED : FL_OK;
}

void api_tally_cell(api_tally *tally, api_text cell)
{
    api_cell_kind kind = api_kind_of_cell(cell);
    tally->numbers += kind == API_CELL_NUMBER || kind == API_CELL_GARBLED;
    tally->words += kind == API_CELL_TEXT;
}

static bool is_interval(const api_row *row, char separator)
{
    enum { MOST_CHROMOSOMES = 99 };
    double chromosome, start, end;
    /* With a number for its chromosome, only the format's own separators make it likely. */
    if (api_read_cell(row->cells[0], &chromosome) == API_CELL_NUMBER &&
        (chromosome < 1 || chromosome > MOST_CHROMOSOMES || chromosome != floor(chromosome) ||
         (separator != '\t' && separator != ' ')))
        return false;
    api_read_cell(row->cells[1], &start);
    api_read_cell(row->cells[2], &end);
    return start >= 0 && start < end && start == floor(start) && end == floor(end);
}

/* How the numbers of a column are written. */
typedef struct {
    size_t whole;   /* 3 */
    size_t padded;  /* 3.0 or 0.250 */
    size_t precise; /* with more digits than R or a spreadsheet writes */
} spelling;

static void note_spelling(spelling *seen, api_text cell)
{
    if (api_kind_of_cell(cell) != API_CELL_NUMBER)
        return;
    size_t size = 0, digits = 0;
    bool has_mark = false;
    for (; size < cell.size && tolower((unsigned char)cell.bytes[size]) != 'e'; size++) {
        char c = cell.bytes[size];
        has_mark |= c == '.' || c == ',';
        digits += api_is_digit(c) && (digits > 0 || c != '0');
    }
    seen->whole += !has_mark && size == cell.size;
    seen->padded += has_mark && cell.bytes[size - 1] == '0';
    seen->precise += digits > DBL_DIG;
}

/* One whole number may be the header. A few rows may be typed by hand, in any mix of styles. */
static bool spells_zero_out(const spelling *seen, size_t rows)
{
    return seen->whole <= 1 && (seen->precise > 0 || (seen->padded > 0 && rows > TOP_ROWS));
}

fl_status api_sample_columns(const fl_context *ctx, api_table *table, const api_shape *shape)
{
    size_t rows = 0, intervals = 0;
    spelling last_column = {0};
    sampler sample = start_sampling(ctx, table, shape->separator);
    for (const api_row *row; (row = next_sample(&sample));) {
        if (row->count != shape->width || !sample.look.is_data)
            continue;
        for (size_t i = 0; i < row->filled; i++) {
            api_text cell = row->cells[i];
            api_tally_cell(&table->columns[i].tally, cell);
            if (!table->holds_points && memchr(cell.bytes, '.', cell.size))
                table->holds_points = api_kind_of_cell(cell) == API_CELL_NUMBER;
        }
        note_spelling(&last_column, row->cells[shape->filled_width - 1]);
        rows++;
        intervals += shape->filled_width == 4 && is_interval(row, shape->separator);
    }
    table->spells_zero_out = spells_zero_out(&last_column, rows);
    table->holds_intervals = 2 * intervals > rows && 10 * (intervals + 1) >= 9 * rows;
    return api_rows_close(&sample.rows);
}
