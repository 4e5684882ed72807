#include "api/table/sample.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "api/base/timestamp.h"

enum { TOP_ROWS = 12, SPREAD_ROWS = 36, SAMPLE_ROWS = TOP_ROWS + SPREAD_ROWS };
/* Of a very wide table, a few rows are enough. */
enum { FEWEST_ROWS = 6, SAMPLE_BYTES = 1 << 17 };

typedef struct {
    size_t count, filled;
    bool is_data, is_pure, has_words, has_comma;
} row_summary;

static row_summary summarise_row(const api_table *table, const api_row *row, char separator)
{
    row_summary summary = {.count = row->count, .filled = row->filled, .is_pure = true};
    if (row->count == 1 && separator != API_NO_SEPARATOR)
        return summary;
    for (size_t i = 0; i < row->filled; i++) {
        api_text cell = row->cells[i];
        api_cell_kind kind = api_kind_in_table(table, cell);
        /* The space in "1, 2" is not what separates. */
        if (separator == ' ' && kind == API_CELL_GARBLED &&
            (cell.bytes[cell.size - 1] == ',' || cell.bytes[cell.size - 1] == ';'))
            return (row_summary){.count = row->count};
        summary.is_data |= kind == API_CELL_NUMBER || kind == API_CELL_MISSING;
        summary.has_comma |= kind == API_CELL_NUMBER && memchr(cell.bytes, ',', cell.size);
        summary.has_words |= kind == API_CELL_TEXT;
        summary.is_pure &= kind < API_CELL_GARBLED;
    }
    return summary;
}

typedef struct {
    api_rows rows;
    const api_table *table;
    size_t taken, passed, bytes;
    row_summary summary; /* of the last row taken */
} sampler;

static sampler start_sampling(const fl_context *ctx, const api_table *table, char separator)
{
    sampler sample = {.rows = api_table_rows(ctx, table), .table = table};
    sample.rows.separator = separator;
    sample.rows.numbers_are_labels = true;
    return sample;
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
        /* Denser towards the end, where no settings stand. */
        size_t size = (size_t)(rows->end - table->at), left = SAMPLE_ROWS - sample->taken;
        const char *target = rows->end - 1 - (size - 1) * left * left / SPREAD_ROWS / SPREAD_ROWS;
        if (target > rows->at)
            rows->at = api_next_line(target);
    }
    while (sample->passed++ < API_MAX_PREAMBLE && api_next_row(rows)) {
        const api_row *row = &rows->row;
        if (row->is_comment || row->filled == 0 || (row->fault && row->fault != API_ROW_TOO_WIDE))
            continue;
        sample->summary = summarise_row(table, row, rows->separator);
        if (table->is_sparse && !sample->summary.is_data)
            continue;
        sample->taken++;
        sample->bytes += (size_t)(rows->at - row->start);
        return row;
    }
    return NULL;
}

static api_shape shape_at_width(const row_summary *summaries, size_t count, size_t width)
{
    api_shape shape = {.width = width};
    for (size_t i = 0; i < count; i++) {
        shape.data_rows += summaries[i].is_data;
        if (!summaries[i].is_data || summaries[i].count != width)
            continue;
        if (shape.fitting_rows++ == 0 && i > 0)
            shape.header_fits = summaries[i - 1].has_words && !summaries[i - 1].is_data &&
                                summaries[i - 1].count == width;
        shape.comma_rows += summaries[i].has_comma;
        shape.pure_rows += summaries[i].is_pure;
        if (summaries[i].filled > shape.filled_width)
            shape.filled_width = summaries[i].filled;
    }
    return shape;
}

fl_status api_sample_shape(const fl_context *ctx, const api_table *table, char separator,
                           api_shape *shape)
{
    row_summary summaries[SAMPLE_ROWS];
    size_t count = 0;
    sampler sample = start_sampling(ctx, table, separator);
    while (next_sample(&sample))
        summaries[count++] = sample.summary;

    *shape = (api_shape){0};
    for (size_t i = 0; i < count; i++) {
        if (!summaries[i].is_data || summaries[i].count == shape->width)
            continue;
        api_shape other = shape_at_width(summaries, count, summaries[i].count);
        if (other.fitting_rows + other.header_fits > shape->fitting_rows + shape->header_fits)
            *shape = other;
    }
    shape->separator = separator;
    FL_TRY(api_rows_close(&sample.rows));
    return table->is_sparse && fl_should_stop(ctx) ? FL_ESTOPPED : FL_OK;
}

/* The rows that could be a bedGraph's. */
typedef struct {
    size_t count;
    bool advance; /* along something that is named like a chromosome, or lasts several rows */
    api_short_text last_name;
    double last_start;
} interval_tally;

static void note_interval(interval_tally *seen, const api_row *row, char separator)
{
    enum { MOST_CHROMOSOMES = 99 };
    double chromosome, start, end;
    /* With a number for its chromosome, only the format's own separators make it likely. */
    bool is_numbered = api_read_cell(row->cells[0], &chromosome) == API_CELL_NUMBER;
    if (is_numbered && (chromosome < 1 || chromosome > MOST_CHROMOSOMES ||
                        chromosome != floor(chromosome) || (separator != '\t' && separator != ' ')))
        return;
    api_read_cell(row->cells[1], &start);
    api_read_cell(row->cells[2], &end);
    if (!(start >= 0 && start < end && start == floor(start) && end == floor(end)))
        return;
    api_short_text name = api_show_text(row->cells[0]);
    seen->advance |= strncasecmp(name.text, "chr", 3) == 0 ||
                     (start != seen->last_start && strcmp(name.text, seen->last_name.text) == 0);
    *seen = (interval_tally){seen->count + 1, seen->advance, name, start};
}

/* The dates and times among a column's words, and the long epochs among its numbers. */
typedef struct {
    size_t count, epochs;
    bool has_date, has_clock;
} time_tally;

static void note_time(time_tally *seen, const api_tally *tally, api_text cell)
{
    enum { MOST_MISSES = 8 };
    api_timestamp time;
    if (tally->words - seen->count > seen->count + MOST_MISSES || !api_is_timestamp(cell, &time))
        return;
    seen->count++;
    seen->has_date |= time.has_date;
    seen->has_clock |= time.has_clock;
}

static api_content content_of(const api_tally *tally, const time_tally *times)
{
    if (tally->words <= tally->numbers)
        return API_HOLDS_NUMBERS;
    if (2 * times->count <= tally->words)
        return API_HOLDS_TEXT;
    return !times->has_clock ? API_HOLDS_DATES
           : times->has_date ? API_HOLDS_TIMESTAMPS
                             : API_HOLDS_CLOCKS;
}

fl_status api_sample_columns(const fl_context *ctx, api_table *table, const api_shape *shape)
{
    enum { FEW_ROWS = 4 };
    table->width = shape->width;
    table->listed_width = table->needed_width = shape->filled_width;
    api_column *columns = table->columns = fl_alloc_zeroed(ctx, table->width, sizeof *columns);
    time_tally *times = fl_alloc_zeroed(ctx, table->width, sizeof *times);
    if (!columns || !times)
        return FL_ENOMEM;
    size_t rows = 0;
    interval_tally intervals = {0};
    sampler sample = start_sampling(ctx, table, table->separator);
    for (const api_row *row; (row = next_sample(&sample));) {
        if (row->count != shape->width || !sample.summary.is_data)
            continue;
        for (size_t i = 0; i < row->filled; i++) {
            api_text cell = row->cells[i];
            size_t words = columns[i].tally.words;
            api_tally_cell(table, &columns[i].tally, cell);
            if (columns[i].tally.words > words)
                note_time(&times[i], &columns[i].tally, cell);
            times[i].epochs += api_is_long_epoch(cell);
            if (!table->holds_points && memchr(cell.bytes, '.', cell.size))
                table->holds_points = api_kind_of_cell(cell) == API_CELL_NUMBER;
        }
        rows++;
        if (shape->filled_width == 4)
            note_interval(&intervals, row, table->separator);
    }
    for (size_t i = 0; i < table->width; i++) {
        columns[i].content = content_of(&columns[i].tally, &times[i]);
        columns[i].has_long_epochs = 2 * times[i].epochs > rows;
    }
    table->numbers_its_rows = columns->tally.numbers == 0 && times->count == 0;
    table->holds_intervals = 2 * intervals.count > rows && 10 * (intervals.count + 1) >= 9 * rows &&
                             times->count == 0 && (intervals.advance || rows <= FEW_ROWS);
    fl_free(ctx, times);
    return api_rows_close(&sample.rows);
}
