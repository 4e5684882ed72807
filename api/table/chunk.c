#include "api/table/chunk.h"

#include <math.h>
#include <string.h>

#include "api/base/arena.h"
#include "api/base/converters.h"
#include "api/request/labels.h"

typedef struct {
    const api_read_plan *plan;
    api_chunk *chunk;
    const api_row *row;
    const char *const *row_end;
} reader;

static fl_status refuse_row(const reader *read)
{
    const api_table *table = read->plan->table;
    const api_row *row = read->row;
    api_call *call = read->plan->call;
    if (!read->chunk->is_whole)
        return FL_EINVAL;
    if (row->fault == API_ROW_TOO_WIDE)
        return api_refuse_as(call, 413, NULL, "Line %zu has more than the limit of %d columns.",
                             row->line, API_MAX_COLUMNS);
    if (row->starts_track)
        return api_refuse(call, NULL,
                          "Line %zu starts another track or section. Send one track at a time, as "
                          "bedGraph.",
                          row->line);
    api_short_text place = api_show_cell(table, row->line, row->count);
    if (row->fault == API_ROW_STRAY_QUOTE)
        return api_refuse(call, NULL,
                          "Text follows the closing quote at %s. Write a quote inside a quoted "
                          "cell twice.",
                          place.text);
    if (row->fault == API_ROW_OPEN_QUOTE)
        return api_refuse(call, NULL,
                          "The quote that opens at %s is not closed at the end of a cell, within "
                          "the limit of %d bytes. Close it.",
                          place.text, API_MAX_QUOTED_BYTES);
    bool is_short = row->count < table->needed_width;
    size_t count = is_short ? row->count : row->filled;
    return api_refuse(call, NULL, "Line %zu has %zu cell%s, but the table has %zu columns. %s",
                      row->line, count, count == 1 ? "" : "s", table->listed_width,
                      is_short ? "Write NA for a missing value, and start a note with \"# \"."
                               : "Put quotes around a cell that holds the separator.");
}

static fl_status refuse_cell(const reader *read, const api_target *target, api_text cell,
                             const char *fault)
{
    if (!read->chunk->is_whole)
        return FL_EINVAL;
    const char *name = target->arg->param->name;
    return api_refuse(read->plan->call, name, "%s at %s is \"%s\", %s", name,
                      api_show_cell(read->plan->table, read->row->line, target->column).text,
                      api_show_text(cell).text, fault);
}

/* Remembers the first cell with this decimal mark: under the kind `sure`, or under the next kind if
 * the mark could separate thousands. */
static inline void note_mark(const reader *read, const api_target *target, api_text cell, char mark,
                             size_t sure)
{
    api_noted_cell *first = &read->chunk->noted[sure];
    if (first->line || !memchr(cell.bytes, mark, cell.size))
        return;
    first += api_could_be_thousands(cell, mark);
    if (!first->line)
        *first = (api_noted_cell){read->row->line, target->column, api_show_text(cell)};
}

static fl_status read_unusual_number(const reader *read, const api_target *target, api_text cell,
                                     double *value)
{
    const api_table *table = read->plan->table;
    api_cell_kind kind = api_read_cell(cell, value);
    switch (kind >= API_CELL_GARBLED && table->na_count ? api_kind_in_table(table, cell) : kind) {
    case API_CELL_NUMBER:
        note_mark(read, target, cell, ',', API_SAW_COMMA);
        return FL_OK;
    case API_CELL_GARBLED:
        return refuse_cell(
            read, target, cell,
            "which is not a plain, finite number. Write it as in -1234.5, with no "
            "unit and no thousands separator, or add na=MARK if it marks a missing value.");
    case API_CELL_TEXT:
        if (target->arg->param->time_ok)
            return refuse_cell(read, target, cell,
                               "which is not a number, nor in a column of timestamps. Write all "
                               "as numbers, or all as in 2025-03-04T12:00:00Z.");
        return refuse_cell(read, target, cell,
                           "which is not a number. List it in na if it marks a missing value, or "
                           "remove its row, or add skip=N to pass over lines above the header.");
    default:
        read->chunk->any_missing[target->arg - read->plan->call->args] = true;
        return FL_OK;
    }
}

/* A timestamp has no quote in it, so even libcsv's copy is somewhere in the row as it stands. */
static inline const char *in_body(const reader *read, api_text cell)
{
    const char *start = read->row->start, *end = read->chunk->end;
    if (cell.bytes >= start && cell.bytes < end)
        return cell.bytes;
    return memmem(start, (size_t)(*read->row_end - start), cell.bytes, cell.size);
}

static inline void keep_span(const reader *read, const api_target *target, size_t row)
{
    api_text cell = api_cell_at(read->row, target->column);
    const char *begin = cell.size > 0 ? in_body(read, cell) : NULL, *last = begin;
    if (begin && api_joins_next(read->plan->table, target->column)) {
        cell = api_cell_at(read->row, target->column + 1);
        last = cell.size > 0 ? in_body(read, cell) : NULL;
    }
    size_t size = last && last >= begin ? (size_t)(last - begin) + cell.size : 0;
    target->spans[row] =
        api_span_of(&target->arg->written, (api_text){size ? begin : read->row->start, size});
}

static inline fl_status read_number(const reader *read, const api_target *target, size_t row)
{
    api_text cell = api_cell_at(read->row, target->column);
    const char *end = cell.bytes + cell.size;
    double *value = &target->values[row * target->stride];
    note_mark(read, target, cell, '.', API_SAW_POINT);
    if (cell.size == 0 || api_parse_double(cell.bytes, end, value) != end || !isfinite(*value))
        FL_TRY(read_unusual_number(read, target, cell, value));
    for (size_t i = 0; i < read->plan->na_number_count; i++)
        if (*value == read->plan->na_numbers[i] && !target->arg->param->time_ok)
            return read_unusual_number(read, target, api_text_of(""), value);
    return FL_OK;
}

/* pandas writes chromosome 1 as 1.0 once its column has held a NaN. */
static inline api_text without_zero_fraction(api_text cell)
{
    bool has_one = cell.size > 2 && memcmp(cell.bytes + cell.size - 2, ".0", 2) == 0 &&
                   api_kind_of_cell(cell) == API_CELL_NUMBER;
    return (api_text){cell.bytes, cell.size - (has_one ? 2 : 0)};
}

static fl_status read_label(const reader *read, const api_target *target, api_label_list *list,
                            size_t row)
{
    api_text cell = api_cell_at(read->row, target->column);
    target->sizes[row] = 0;
    cell = without_zero_fraction(cell);
    if (cell.size > 0 && cell.size == list->last_size &&
        memcmp(list->bytes + list->size - cell.size, cell.bytes, cell.size) == 0)
        return FL_OK;
    if (target->arg->param->labels_ok &&
        api_kind_in_table(read->plan->table, cell) <= API_CELL_MISSING)
        cell = api_text_of(API_NO_LABEL);
    else if (api_kind_of_cell(cell) <= API_CELL_MISSING || api_is_spreadsheet_error(cell))
        return refuse_cell(read, target, cell,
                           "which stands for no value. Give every row a label.");
    /* Enough of a long label for it to be refused when labels are numbered. */
    cell.size = cell.size <= API_MAX_LABEL_BYTES ? cell.size : API_MAX_LABEL_BYTES + 1;
    if (list->size + cell.size > list->room) {
        list->room = 2 * (list->size + cell.size);
        list->bytes = fl_resize(read->plan->call->ctx, list->bytes, list->room, 1);
        if (!list->bytes)
            return FL_ENOMEM;
    }
    memcpy(list->bytes + list->size, cell.bytes, cell.size);
    list->size += list->last_size = cell.size;
    target->sizes[row] = (uint32_t)cell.size;
    return FL_OK;
}

static fl_status mark_line(const reader *read)
{
    api_chunk *chunk = read->chunk;
    chunk->marks =
        api_grow(read->plan->call->ctx, chunk->marks, chunk->mark_count, sizeof *chunk->marks);
    if (!chunk->marks)
        return FL_ENOMEM;
    chunk->marks[chunk->mark_count++] = (api_line_mark){chunk->rows, read->row->line};
    return FL_OK;
}

static inline fl_status read_row(const reader *read, api_tally *tallies)
{
    const api_read_plan *plan = read->plan;
    const api_row *row = read->row;
    api_chunk *chunk = read->chunk;
    size_t needed = plan->table->needed_width, at = chunk->first_row + chunk->rows;
    bool is_blank = row->filled == 0 && !row->fault;
    if (row->starts_track)
        return refuse_row(read);
    /* In an image, a whole row of empty cells is a row of missing pixels. */
    bool is_gap =
        is_blank && plan->table->listed_width > 1 &&
        !(row->count >= needed && plan->number_count > 1 && plan->targets->arg->param->image_ok);
    if (((row->is_comment || *row->start == '#') && api_is_note(plan->table, row)) || is_gap)
        return FL_OK;
    if (row->fault || (!is_blank && row->count < needed) || row->filled > plan->table->width)
        return refuse_row(read);
    if (row->line != chunk->next_line)
        FL_TRY(mark_line(read));
    chunk->next_line = row->line + 1;

    for (size_t i = 0; i < plan->number_count; i++) {
        if (plan->targets[i].spans)
            keep_span(read, &plan->targets[i], at);
        else
            FL_TRY(read_number(read, &plan->targets[i], at));
    }
    for (size_t i = plan->number_count; i < plan->target_count; i++)
        FL_TRY(read_label(read, &plan->targets[i], &chunk->labels[i - plan->number_count], at));
    for (size_t i = 0; i < plan->watched_count; i++)
        api_tally_cell(plan->table, &tallies[i], api_cell_at(row, plan->watched[i]));

    chunk->rows++;
    /* pandas writes "" for a missing sample that is alone on its line. */
    if (!is_blank || row->has_quotes) {
        chunk->filled_rows = chunk->rows;
        chunk->last_rows[1] = chunk->last_rows[0];
        chunk->last_rows[0] = row->start;
    }
    return FL_OK;
}

fl_status api_read_chunk(const api_read_plan *plan, api_chunk *chunk, api_tally *tallies)
{
    enum { POLL_BYTES = 1 << 20 };
    const fl_context *ctx = plan->call->ctx;
    api_rows rows = api_rows_from(ctx, plan->table->separator, chunk->begin, chunk->end,
                                  chunk->is_whole ? plan->table->line : 1);
    rows.numbers_are_labels = plan->table->numbers_its_rows;
    const reader read = {plan, chunk, &rows.row, &rows.at};
    for (const char *polled = rows.at; api_next_row(&rows);) {
        FL_TRY(read_row(&read, tallies));
        if (rows.at - polled < POLL_BYTES)
            continue;
        polled = rows.at;
        if (fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    chunk->lines = rows.line - 1;
    return api_rows_close(&rows);
}
