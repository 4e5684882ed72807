#include "api/reply/json_arrays.h"

#include <math.h>
#include <string.h>

#include "api/base/number.h"
#include "api/base/utf8.h"
#include "api/request/labels.h"

/* Room is reserved for this many items at a time, which keeps checks out of the inner loops. */
enum { STRIDE = 128 };

#define APPEND(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

static size_t stride_end(size_t from, size_t to)
{
    return to - from < STRIDE ? to : from + STRIDE;
}

static char *format_or_null(api_writer *writer, const api_member *member, char *out, double number)
{
    if (isfinite(number))
        return api_format_number(out, number);
    if (!member->nullable)
        writer->status = api_refuse_as(writer->call, 422, NULL,
                                       "The reply's %s does not fit in double precision. Rescale "
                                       "the data, or leave it out with fields.",
                                       member->name);
    return APPEND(out, "null");
}

void api_write_json_number(api_writer *writer, const api_member *member, double number)
{
    char *out = api_reserve(writer, API_NUMBER_ROOM);
    if (out)
        writer->at = format_or_null(writer, member, out, number);
}

/* Each item writer puts a comma after every item, and the last one becomes the bracket. */
typedef struct {
    const api_member *member;
    const void *items;
    size_t count;
} array_source;

static void write_array(api_writer *writer, api_item_writer *write, array_source source,
                        size_t item_bytes)
{
    api_write(writer, "[");
    if (source.count > 0) {
        api_write_items(writer, write, &source, source.count - 1, item_bytes);
        write(writer, &source, source.count - 1, source.count);
        if (writer->status == FL_OK)
            writer->at--;
    }
    api_write(writer, "]");
}

/* An estimate is piecewise constant, so each run is converted once and then copied. No loop
 * branches on the length of a run, which the processor could not predict. */
static void write_numbers(api_writer *writer, const void *opaque, size_t from, size_t to)
{
    enum { COPIED = 32 };
    const array_source *source = opaque;
    for (char *out; from < to && (out = api_reserve(writer, (size_t)STRIDE * COPIED));) {
        const double *numbers = (const double *)source->items + from;
        size_t count = stride_end(from, to) - from, last_run = 0;
        double levels[STRIDE];
        uint8_t run_of[STRIDE], sizes[STRIDE];
        levels[0] = numbers[0];
        run_of[0] = 0;
        for (size_t i = 1; i < count; i++) {
            last_run += !api_same_bits(numbers[i], numbers[i - 1]);
            levels[last_run] = numbers[i];
            run_of[i] = (uint8_t)last_run;
        }
        char texts[STRIDE][API_NUMBER_ROOM];
        for (size_t run = 0; run <= last_run; run++) {
            char *end = format_or_null(writer, source->member, texts[run], levels[run]);
            *end = ',';
            sizes[run] = (uint8_t)(end + 1 - texts[run]);
        }
        for (size_t i = 0; i < count; i++)
            out = (char *)memcpy(out, texts[run_of[i]], COPIED) + sizes[run_of[i]];
        writer->at = out;
        from += count;
    }
}

void api_write_json_numbers(api_writer *writer, const api_member *member, const double *numbers,
                            size_t count)
{
    write_array(writer, write_numbers, (array_source){member, numbers, count}, 20);
}

static void write_signs(api_writer *writer, const void *opaque, size_t from, size_t to)
{
    static const char texts[3][4] = {"-1,", "0,", "1,"};
    const int8_t *signs = ((const array_source *)opaque)->items;
    for (char *out; from < to && (out = api_reserve(writer, STRIDE * sizeof *texts));) {
        for (size_t end = stride_end(from, to); from < end; from++) {
            int8_t sign = signs[from];
            memcpy(out, texts[sign + 1], sizeof *texts);
            out += 2 + (sign < 0);
        }
        writer->at = out;
    }
}

void api_write_json_signs(api_writer *writer, const int8_t *signs, size_t count)
{
    write_array(writer, write_signs, (array_source){NULL, signs, count}, 2);
}

static void write_indices(api_writer *writer, const void *opaque, size_t from, size_t to)
{
    const uint32_t *indices = ((const array_source *)opaque)->items;
    for (char *out; from < to && (out = api_reserve(writer, API_NUMBER_ROOM)); from++) {
        out = api_format_index(out, indices[from]);
        *out++ = ',';
        writer->at = out;
    }
}

void api_write_json_indices(api_writer *writer, const uint32_t *indices, size_t count)
{
    write_array(writer, write_indices, (array_source){NULL, indices, count}, 8);
}

char *api_format_json_label(char *out, const api_label *label)
{
    return label->numeric ? mempcpy(out, label->text.bytes, label->text.size)
                          : api_quote_json(out, label->text);
}

enum { POSITION_ROOM = API_QUOTED_ROOM(sizeof(api_short_text)) };

static char *format_position(char *out, const api_positions *positions, size_t k)
{
    if (!positions->written.spans)
        return api_format_number(out, positions->values[api_position_index(positions, k)]);
    api_short_text room;
    api_label label = {api_position_text(positions, k, &room), positions->written.are_numbers};
    return api_format_json_label(out, &label);
}

static void write_positions(api_writer *writer, const void *opaque, size_t from, size_t to)
{
    for (char *out; from < to && (out = api_reserve(writer, POSITION_ROOM)); from++) {
        out = format_position(out, ((const array_source *)opaque)->items, from);
        *out++ = ',';
        writer->at = out;
    }
}

void api_write_json_positions(api_writer *writer, const api_positions *positions, size_t count)
{
    write_array(writer, write_positions, (array_source){NULL, positions, count}, 20);
}

static char *format_index_or_null(char *out, uint32_t index)
{
    return index == API_NULL_INDEX ? APPEND(out, "null") : api_format_index(out, index);
}

/* A column that is present, with its key ready to be copied in one move. */
typedef struct {
    char key[API_MAX_COLUMN_NAME + 4]; /* {"name": or ,"name": */
    size_t key_size;
    const api_member *member;
    const void *items; /* or those of each channel */
    size_t channels;   /* 0 unless it has an item for each */
} keyed_column;

typedef struct {
    keyed_column columns[API_MAX_MEMBERS];
    size_t count, row_room;
} keyed_table;

static char *format_channels(char *out, const keyed_column *column, size_t row)
{
    for (size_t c = 0; c < column->channels; c++) {
        double number = ((const double *const *)column->items)[c][row];
        *out++ = c ? ',' : '[';
        out = isfinite(number) ? api_format_number(out, number) : APPEND(out, "null");
    }
    return APPEND(out, "]");
}

/* False, with the writer failed, if there is no memory. */
static bool gather_channels(api_writer *writer, const api_member *table, keyed_column *column)
{
    const api_call *call = writer->call;
    const void **items = fl_alloc(call->ctx, call->result_count, sizeof *items);
    if (!items) {
        api_writer_fail(writer, FL_ENOMEM);
        return false;
    }
    for (size_t c = 0; c < call->result_count; c++)
        items[c] = api_items_of(api_items_of(&call->results[c], table), column->member);
    column->items = items;
    column->channels = call->result_count;
    return true;
}

static void write_rows(api_writer *writer, const void *opaque, size_t from, size_t to)
{
    const array_source *source = opaque;
    const keyed_table *table = source->items;
    const keyed_column *end = table->columns + table->count;
    for (char *out; from < to && (out = api_reserve(writer, table->row_room)); from++) {
        for (const keyed_column *column = table->columns; column < end; column++) {
            const api_member *member = column->member;
            out = (char *)memcpy(out, column->key, sizeof column->key) + column->key_size;
            if (column->channels > 0)
                out = format_channels(out, column, from);
            else if (member->type == API_OUT_INDICES)
                out = format_index_or_null(out, ((const uint32_t *)column->items)[from]);
            else if (member->type == API_OUT_LABELS)
                out = api_format_json_label(out, api_label_at(column->items, from));
            else if (member->type == API_OUT_POSITIONS)
                out = format_position(out, column->items, from);
            else /* A refusal names the table, as that is what `fields` can leave out. */
                out = format_or_null(writer, member->nullable ? member : source->member, out,
                                     ((const double *)column->items)[from]);
        }
        writer->at = APPEND(out, "},");
    }
}

void api_write_json_table(api_writer *writer, const api_member *member, const api_object *table,
                          size_t rows)
{
    keyed_table keyed;
    size_t channels = 0;
    keyed.count = 0;
    keyed.row_room = sizeof "},";
    for (size_t place = 0; table->members[place]; place++) {
        if (!(table->present >> place & 1))
            continue;
        keyed_column *column = &keyed.columns[keyed.count];
        *column = (keyed_column){.key = {keyed.count++ ? ',' : '{', '"'},
                                 .member = table->members[place],
                                 .items = table->values[place].items};
        char *end = APPEND(stpcpy(column->key + 2, column->member->name), "\":");
        column->key_size = (size_t)(end - column->key);
        if (api_is_per_channel(writer->call, column->member) &&
            !gather_channels(writer, member, column))
            return;
        keyed.row_room += column->channels * (API_NUMBER_LENGTH + 1);
        channels += column->channels;
        bool is_label = column->member->type == API_OUT_LABELS;
        keyed.row_room +=
            sizeof column->key + (is_label ? API_QUOTED_ROOM(API_MAX_LABEL_BYTES)
                                  : column->member->type == API_OUT_POSITIONS ? POSITION_ROOM
                                                                              : API_NUMBER_ROOM);
    }
    write_array(writer, write_rows, (array_source){member, &keyed, rows},
                20 * (keyed.count + channels));
}
