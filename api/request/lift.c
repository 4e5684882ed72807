#include "api/request/lift.h"

#include <string.h>

#include "api/base/arena.h"
#include "api/base/number.h"

/* A run is about one task of parallel reading. */
enum { BLOCK = 64, LONG_BLOCK = 240, RUN_BYTES = 1 << 18 };

typedef struct {
    api_call *call;
    const char *body, *at, *end;
    api_text key; /* the last string outside any array, for messages */
} scanner;

static fl_status refuse_syntax(const scanner *scan, const char *fault)
{
    api_short_text key = api_show_text(scan->key);
    return api_refuse(scan->call, scan->key.size ? key.text : NULL,
                      "The array %s is not valid at byte %zu: %s.", key.text,
                      (size_t)(scan->at - scan->body), fault);
}

/* Counts the commas of a block, unless it holds a quote or a bracket. Compilers vectorise it. */
static inline bool count_plain_block(const char *block, size_t size, size_t *commas)
{
    unsigned char count = 0, special = 0;
    for (size_t i = 0; i < size; i++) {
        count = (unsigned char)(count + (block[i] == ','));
        special |= (unsigned char)((block[i] == '"') | (block[i] == '[') | (block[i] == ']'));
    }
    *commas += special ? 0 : count;
    return !special;
}

/* Moves to the next bracket outside a string, or to the first comma after RUN_BYTES. Returns the
 * number of commas passed. */
static size_t skip_run(scanner *scan)
{
    const char *at = scan->at, *end = scan->end;
    const char *enough = end - at > RUN_BYTES ? at + RUN_BYTES : end;
    size_t commas = 0;
    while (at < end) {
        while (enough - at >= LONG_BLOCK && count_plain_block(at, LONG_BLOCK, &commas))
            at += LONG_BLOCK;
        while (enough - at >= BLOCK && count_plain_block(at, BLOCK, &commas))
            at += BLOCK;
        for (const char *block = at; at < end && at - block < BLOCK;) {
            if (*at == '[' || *at == ']' || (*at == ',' && at >= enough)) {
                scan->at = at;
                return commas;
            }
            commas += *at == ',';
            at = *at == '"' ? api_skip_json_string(at, end) : at + 1;
        }
    }
    scan->at = end;
    return commas;
}

/* From an opening bracket to just past its closing one. */
static fl_status scan_flat(scanner *scan, api_lifted_array *array)
{
    scan->at = api_skip_json_space(scan->at + 1);
    for (bool closed = *scan->at == ']'; !closed; scan->at += !closed) {
        api_item_run run = {.begin = scan->at, .first = array->shape.count};
        run.count = skip_run(scan) + 1;
        run.end = scan->at;
        if (scan->at == scan->end)
            return refuse_syntax(scan, "the body ends before its closing ]");
        if (*scan->at == '[')
            return refuse_syntax(scan, "an array holds either values or flat arrays, so the limit "
                                       "of nesting is 2");
        array->runs = api_grow(scan->call->ctx, array->runs, array->run_count, sizeof run);
        if (!array->runs)
            return FL_ENOMEM;
        array->runs[array->run_count++] = run;
        array->shape.count += run.count;
        closed = *scan->at == ']';
    }
    scan->at++;
    return FL_OK;
}

static fl_status mark_row_start(const scanner *scan, api_array *shape)
{
    shape->row_start = api_grow(scan->call->ctx, shape->row_start, shape->rows, sizeof(size_t));
    if (!shape->row_start)
        return FL_ENOMEM;
    shape->row_start[shape->rows] = shape->count;
    return FL_OK;
}

static fl_status scan_rows(scanner *scan, api_lifted_array *array)
{
    api_array *shape = &array->shape;
    do {
        scan->at = api_skip_json_space(scan->at + 1);
        if (*scan->at != '[')
            return refuse_syntax(scan, "its first item is an array, so each item must be one");
        if (shape->rows == API_MAX_ROWS) {
            api_short_text key = api_show_text(scan->key);
            return api_refuse_as(scan->call, 413, key.text,
                                 "%s has more than the limit of %d rows.", key.text, API_MAX_ROWS);
        }
        FL_TRY(mark_row_start(scan, shape));
        FL_TRY(scan_flat(scan, array));
        shape->rows++;
        scan->at = api_skip_json_space(scan->at);
    } while (*scan->at == ',');
    if (*scan->at != ']')
        return refuse_syntax(scan, "a comma or a closing ] must follow a row");
    scan->at++;
    return mark_row_start(scan, shape);
}

static fl_status lift_array(scanner *scan, api_lifted *lifted)
{
    api_lifted_array array = {0};
    bool has_rows = *api_skip_json_space(scan->at + 1) == '[';
    FL_TRY(has_rows ? scan_rows(scan, &array) : scan_flat(scan, &array));

    char *out = lifted->envelope + lifted->envelope_size;
    *out = '[';
    out = api_format_index(out + 1, (uint32_t)lifted->array_count);
    *out++ = ']';
    array.envelope_end = lifted->envelope_size = (size_t)(out - lifted->envelope);
    array.body_end = (size_t)(scan->at - scan->body);

    lifted->arrays = api_grow(scan->call->ctx, lifted->arrays, lifted->array_count, sizeof array);
    if (!lifted->arrays)
        return FL_ENOMEM;
    lifted->arrays[lifted->array_count++] = array;
    return FL_OK;
}

/* Copies a string or a single byte, if the envelope has room. */
static void copy_to_envelope(scanner *scan, api_lifted *lifted)
{
    const char *next = *scan->at == '"' ? api_skip_json_string(scan->at, scan->end) : scan->at + 1;
    size_t size = (size_t)(next - scan->at);
    if (size > 1)
        scan->key = (api_text){scan->at + 1, size - 2};
    if (lifted->envelope_size + size <= API_MAX_ENVELOPE)
        memcpy(lifted->envelope + lifted->envelope_size, scan->at, size);
    lifted->envelope_size += size;
    scan->at = next;
}

fl_status api_lift(api_call *call, api_text body, api_lifted *lifted)
{
    scanner scan = {call, body.bytes, body.bytes, body.bytes + body.size, {"", 0}};
    lifted->body = body.bytes;
    lifted->arrays = NULL;
    lifted->array_count = lifted->envelope_size = 0;
    while (scan.at < scan.end) {
        if (*scan.at == '[')
            FL_TRY(lift_array(&scan, lifted));
        else
            copy_to_envelope(&scan, lifted);
        if (lifted->envelope_size > API_MAX_ENVELOPE)
            return api_refuse_as(call, 413, NULL,
                                 "Outside its arrays, the JSON passes the limit of %d bytes. Send "
                                 "samples as arrays of numbers.",
                                 API_MAX_ENVELOPE);
    }
    lifted->envelope[lifted->envelope_size] = '\0';
    return FL_OK;
}

size_t api_lifted_body_offset(const api_lifted *lifted, size_t envelope_offset)
{
    for (size_t k = lifted->array_count; k-- > 0;)
        if (lifted->arrays[k].envelope_end <= envelope_offset)
            return lifted->arrays[k].body_end + envelope_offset - lifted->arrays[k].envelope_end;
    return envelope_offset;
}
