#include "api/reply/json_arrays.h"

#include <math.h>
#include <string.h>

#include "api/base/number.h"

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

/* An estimate is piecewise constant, so each run is converted once and then copied. */
static void write_numbers(api_writer *writer, const void *opaque, size_t from, size_t to)
{
    const array_source *source = opaque;
    const double *numbers = source->items;
    for (char *out; from < to && (out = api_reserve(writer, (size_t)STRIDE * API_NUMBER_ROOM));) {
        for (size_t end = stride_end(from, to); from < end;) {
            char *first = out;
            double number = numbers[from++];
            out = format_or_null(writer, source->member, out, number);
            *out++ = ',';
            if (from == end || !api_same_bits(numbers[from], number))
                continue;
            char text[32];
            size_t length = (size_t)(out - first);
            memcpy(text, first, sizeof text);
            for (; from < end && api_same_bits(numbers[from], number); from++, out += length)
                memcpy(out, text, sizeof text);
        }
        writer->at = out;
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
    static const int8_t no_jumps[8] = {0};
    const int8_t *signs = ((const array_source *)opaque)->items;
    for (char *out; from < to && (out = api_reserve(writer, STRIDE * sizeof *texts));) {
        for (size_t end = stride_end(from, to); from < end;) {
            size_t count = end - from < sizeof no_jumps ? end - from : sizeof no_jumps;
            if (count == sizeof no_jumps && memcmp(signs + from, no_jumps, sizeof no_jumps) == 0) {
                out = APPEND(out, "0,0,0,0,0,0,0,0,");
            } else {
                for (size_t i = from; i < from + count; i++) {
                    memcpy(out, texts[signs[i] + 1], sizeof *texts);
                    out += 2 + (signs[i] < 0);
                }
            }
            from += count;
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

static void write_segments(api_writer *writer, const void *opaque, size_t from, size_t to)
{
    enum { ROOM = 128 + 6 * API_NUMBER_ROOM };
    const array_source *source = opaque;
    const api_segments *segments = source->items;
    for (size_t k = from; k < to; k++) {
        api_extent extent = api_segment_extent(segments, k);
        size_t label_room = extent.group ? API_QUOTED_ROOM(extent.group->text.size) : 0;
        char *out = api_reserve(writer, ROOM + label_room);
        if (!out)
            return;
        const fl_span *span = &segments->spans[k];
        out = api_format_index(APPEND(out, "{\"start\":"), span->start);
        out = api_format_index(APPEND(out, ",\"end\":"), span->end);
        out = format_or_null(writer, source->member, APPEND(out, ",\"value\":"), span->value);
        if (segments->std_errors)
            out = format_or_null(writer, source->member, APPEND(out, ",\"std_error\":"),
                                 segments->std_errors[k]);
        if (extent.group)
            out = api_format_json_label(APPEND(out, ",\"group\":"), extent.group);
        if (segments->coordinates.positions) {
            out = api_format_number(APPEND(out, ",\"start_position\":"), extent.start_position);
            out = api_format_number(APPEND(out, ",\"end_position\":"), extent.end_position);
        }
        writer->at = APPEND(out, "},");
    }
}

void api_write_json_segments(api_writer *writer, const api_member *member,
                             const api_segments *segments)
{
    write_array(writer, write_segments, (array_source){member, segments, segments->count}, 60);
}
