#include "api/request/items.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "api/base/cell.h"
#include "api/base/cjson.h"
#include "api/base/converters.h"
#include "api/base/decimals.h"
#include "api/base/number.h"
#include "api/base/timestamp.h"
#include "api/request/bind.h"
#include "api/request/labels.h"

enum { TASK_ITEMS = 16384 };

typedef struct {
    api_call *call;
    const api_lifted *lifted;
    const api_lifted_array *array;
    api_arg *arg;
} reader;

/* cJSON reads a \u with a bad digit as \u0000. */
static bool escapes_nul(const char *digits, size_t size)
{
    for (size_t i = 0; i < 4; i++)
        if (i == size || !isxdigit((unsigned char)digits[i]))
            return true;
    return memcmp(digits, "0000", 4) == 0;
}

bool api_holds_nul(api_text json)
{
    for (size_t i = 0; i < json.size; i++) {
        if (json.bytes[i] == '\\' && ++i < json.size && json.bytes[i] == 'u' &&
            escapes_nul(json.bytes + i + 1, json.size - i - 1))
            return true;
    }
    return memchr(json.bytes, '\0', json.size);
}

/* Takes the next item of a run as it was written, with no space around it, and moves past its
 * comma. */
static api_text take_item(const char **at, const api_item_run *run)
{
    const char *begin = api_skip_json_space(*at), *end = begin;
    while (end < run->end && *end != ',')
        end = *end == '"' ? api_skip_json_string(end, run->end) : end + 1;
    *at = end + 1;
    while (end > begin && api_is_json_space(end[-1]))
        end--;
    return (api_text){begin, (size_t)(end - begin)};
}

static fl_status refuse_item(const reader *read, size_t index, api_text item, const char *rule)
{
    return api_refuse(read->call, read->arg->param->name, "%s, at byte %zu, is %s. %s",
                      api_show_place(read->arg, index).text,
                      (size_t)(item.bytes - read->lifted->body),
                      item.size ? api_show_text(item).text : "empty", rule);
}

static bool read_whole_number(api_text item, double *number)
{
    const char *end = item.bytes + item.size;
    return item.size > 0 && api_parse_double(item.bytes, end, number) == end;
}

/* Only a string with escapes needs cJSON. The text is NULL if the string is not valid. */
static fl_status decode_string(const fl_context *ctx, api_text item, api_text *text)
{
    *text = (api_text){0};
    const char *end = item.bytes + item.size;
    if (item.size < 2 || api_skip_json_string(item.bytes, end + 1) != end || api_holds_nul(item))
        return FL_OK;
    if (!memchr(item.bytes, '\\', item.size)) {
        *text = (api_text){item.bytes + 1, item.size - 2};
        return FL_OK;
    }
    api_cjson_enter(ctx);
    const cJSON *string = cJSON_ParseWithLength(item.bytes, item.size);
    if (string)
        *text = api_text_of(string->valuestring);
    return api_cjson_leave();
}

static fl_status read_token(const reader *read, size_t index, api_text item, api_token *token)
{
    *token = (api_token){.text = item};
    if (item.size > 0 && item.bytes[0] == '"') {
        token->kind = API_TOKEN_STRING;
        FL_TRY(decode_string(read->call->ctx, item, &token->text));
    } else if (api_text_is(item, "null")) {
        token->kind = API_TOKEN_NULL;
    } else if (api_text_is(item, "true") || api_text_is(item, "false")) {
        token->kind = API_TOKEN_FLAG;
    } else if (!read_whole_number(item, &token->number)) {
        token->text.bytes = NULL;
    }
    if (!token->text.bytes)
        return refuse_item(read, index, item, "Send a number or a valid JSON string.");
    return FL_OK;
}

static fl_status bind_setting(const reader *read)
{
    size_t count = read->array->shape.count;
    const char *name = read->arg->param->name;
    if (read->array->shape.rows > 0)
        return api_refuse(read->call, name, "%s cannot be an array of arrays.", name);
    FL_TRY(api_check_count(read->call, read->arg, count));
    api_token *tokens = fl_alloc(read->call->ctx, count, sizeof *tokens);
    if (!tokens)
        return FL_ENOMEM;
    for (size_t r = 0; r < read->array->run_count; r++) {
        const api_item_run *run = &read->array->runs[r];
        const char *at = run->begin;
        for (size_t i = run->first; i < run->first + run->count; i++)
            FL_TRY(read_token(read, i, take_item(&at, run), &tokens[i]));
    }
    return api_bind_setting(read->call, read->arg, tokens, count);
}

static bool is_missing(api_text item)
{
    return api_text_is(item, "null") || api_text_is(item, "\"NA\"") ||
           api_text_is(item, "\"NaN\"") || api_text_is(item, "NaN");
}

/* Among classes, so is any string that a table would have for a missing value, such as "". */
static bool is_missing_label(api_text item)
{
    bool is_string = item.size > 1 && item.bytes[0] == '"' && item.bytes[item.size - 1] == '"';
    return is_string ? api_kind_of_cell(api_text_trim((api_text){item.bytes + 1, item.size - 2})) <=
                           API_CELL_MISSING
                     : is_missing(item);
}

static fl_status read_label(const reader *read, api_label_index *index, size_t i, api_text item)
{
    if (read->arg->param->labels_ok && is_missing_label(item))
        item = api_text_of("\"" API_NO_LABEL "\"");
    api_token token;
    FL_TRY(read_token(read, i, item, &token));
    api_label label = {token.text, token.kind == API_TOKEN_NUMBER};
    if (token.kind == API_TOKEN_NULL || (label.numeric && !isfinite(token.number)))
        return refuse_item(read, i, item, "Give every sample a label: a string or a number.");
    /* 1 and 1.0 are one label. Whole numbers too long for a double keep their own digits. */
    api_number_text number;
    bool long_integer = fabs(token.number) >= 0x1p53 && item.bytes[0] != '0' &&
                        strspn(item.bytes, "0123456789") == item.size;
    if (label.numeric && !long_integer) {
        number = api_show_number(token.number + 0.0);
        label.text = api_text_of(number.text);
    }
    return api_label_id(index, label, i, &read->arg->labels.ids[i]);
}

static fl_status bind_labels(const reader *read)
{
    api_labels *labels = &read->arg->labels;
    labels->count = read->array->shape.count;
    labels->ids = fl_alloc(read->call->ctx, labels->count, sizeof *labels->ids);
    if (!labels->ids)
        return FL_ENOMEM;
    api_label_index index = {.call = read->call, .arg = read->arg};
    for (size_t r = 0; r < read->array->run_count; r++) {
        const api_item_run *run = &read->array->runs[r];
        const char *at = run->begin, *previous = at;
        for (size_t i = run->first; i < run->first + run->count; i++) {
            /* Most samples repeat the one before, byte for byte up to its comma. */
            size_t stride = (size_t)(at - previous);
            bool repeats = stride > 0 && stride <= (size_t)(run->end - at) &&
                           memcmp(previous, at, stride) == 0;
            previous = at;
            if (repeats) {
                labels->ids[i] = labels->ids[i - 1];
                at += stride;
            } else {
                FL_TRY(read_label(read, &index, i, take_item(&at, run)));
            }
        }
        if (r > 0 && fl_should_stop(read->call->ctx))
            return FL_ESTOPPED;
    }
    fl_free(read->call->ctx, index.buckets);
    return FL_OK;
}

/* Reads the item at *at and moves past it. False, with the item in *bad, unless it is a finite
 * number or missing. */
static inline bool read_sample(const char **at, const api_item_run *run, double *value,
                               bool *any_missing, api_text *bad)
{
    const char *begin = api_skip_json_space(*at), *end = api_parse_double(begin, run->end, value);
    if (*end == ',' && end > begin && isfinite(*value)) {
        *at = end + 1;
        return true;
    }
    *bad = take_item(at, run);
    if (is_missing(*bad))
        *value = NAN;
    else if (!read_whole_number(*bad, value) || isinf(*value))
        return false;
    *any_missing |= isnan(*value);
    return true;
}

/* Returns how many items it read. If that is not all, `bad` is the next. */
static size_t read_samples(const char *body, const api_item_run *run, double *values,
                           bool *any_missing, api_text *bad)
{
    const char *at = run->begin, *starts[API_STARTS_ROOM];
    bool are_plain = true; /* most of them, so far */
    for (size_t i = 0; i < run->count;) {
        size_t count =
            are_plain ? api_read_decimals(body, at, run->count - 1 - i, values + i, starts) : 0;
        if (count == 0) {
            if (!read_sample(&at, run, &values[i], any_missing, bad))
                return i;
            i++;
            continue;
        }
        size_t others = 0;
        for (size_t k = 0; k < count; k++, i++) {
            if (!isnan(values[i]))
                continue;
            others++;
            if (!read_sample(&starts[k], run, &values[i], any_missing, bad))
                return i;
        }
        at = starts[count];
        are_plain = 2 * others <= count;
    }
    return run->count;
}

typedef struct {
    const char *body;
    const api_lifted_array *array;
    double *values;
    size_t task_count;
    atomic_bool any_missing;
} sample_job;

static fl_status read_sample_runs(void *shared, size_t task, size_t worker)
{
    (void)worker;
    sample_job *job = shared;
    size_t runs = job->array->run_count;
    bool any_missing = false;
    for (size_t r = task * runs / job->task_count; r < (task + 1) * runs / job->task_count; r++) {
        const api_item_run *run = &job->array->runs[r];
        api_text bad;
        if (read_samples(job->body, run, job->values + run->first, &any_missing, &bad) < run->count)
            return FL_EINVAL;
    }
    if (any_missing)
        job->any_missing = true;
    return FL_OK;
}

/* Reads again in order, so that the message names the first fault whatever the threads did. */
static fl_status refuse_first_bad_sample(const reader *read)
{
    api_array *samples = &read->arg->array;
    const api_item_run *run = read->array->runs;
    api_text bad = {0};
    size_t good;
    while ((good = read_samples(read->lifted->body, run, samples->values + run->first,
                                &samples->any_missing, &bad)) == run->count)
        run++;
    return refuse_item(read, run->first + good, bad,
                       read->arg->param->missing_ok
                           ? "Send a finite number without quotes, or null for a missing value."
                           : "Send a finite number without quotes.");
}

static fl_status bind_samples(const reader *read)
{
    api_array *samples = &read->arg->array;
    samples->values = fl_alloc(read->call->ctx, samples->count, sizeof(double));
    if (!samples->values)
        return FL_ENOMEM;
    sample_job job = {read->lifted->body, read->array, samples->values,
                      samples->count / TASK_ITEMS + 1, false};
    fl_status status = fl_parallel_for(read->call->ctx, job.task_count, read_sample_runs, &job);
    samples->any_missing = job.any_missing;
    return status == FL_EINVAL ? refuse_first_bad_sample(read) : status;
}

static fl_status find_spans(void *shared, size_t index, size_t worker)
{
    (void)worker;
    const reader *read = shared;
    const api_item_run *run = &read->array->runs[index];
    api_written *written = &read->arg->written;
    const char *at = run->begin;
    for (size_t i = run->first; i < run->first + run->count; i++) {
        api_text item = take_item(&at, run);
        if (!written->are_numbers && item.size > 1 && item.bytes[0] == '"' &&
            item.bytes[item.size - 1] == '"')
            item = (api_text){item.bytes + 1, item.size - 2};
        written->spans[i] = api_span_of(written, item);
    }
    return FL_OK;
}

/* The first item tells timestamps and long epochs, which times.h reads, from plain numbers. */
static fl_status bind_positions(const reader *read)
{
    const char *at = read->array->runs->begin;
    api_text first = take_item(&at, read->array->runs);
    bool are_epochs = api_is_long_epoch(first);
    if (!are_epochs && (first.size == 0 || first.bytes[0] != '"'))
        return bind_samples(read);
    api_span *spans = fl_alloc(read->call->ctx, read->arg->array.count, sizeof *spans);
    read->arg->written = (api_written){spans, read->lifted->body, .are_numbers = are_epochs};
    return spans
               ? fl_parallel_for(read->call->ctx, read->array->run_count, find_spans, (void *)read)
               : FL_ENOMEM;
}

/* Whether the first item that is not missing is a string, true or false. */
static bool starts_with_label(const api_lifted_array *array)
{
    for (const api_item_run *run = array->runs; run < array->runs + array->run_count; run++) {
        const char *at = run->begin;
        for (size_t i = 0; i < run->count; i++) {
            api_text item = take_item(&at, run);
            if (!is_missing_label(item))
                return item.size > 0 &&
                       (*item.bytes == '"' || *item.bytes == 't' || *item.bytes == 'f');
        }
    }
    return false;
}

fl_status api_bind_array(api_call *call, const api_lifted *lifted, const api_lifted_array *array,
                         api_arg *arg)
{
    const reader read = {call, lifted, array, arg};
    if (!api_is_data(arg->param))
        return bind_setting(&read);
    arg->array = array->shape;
    FL_TRY(api_check_shape(call, arg));
    if (arg->param->time_ok)
        return bind_positions(&read);
    if (arg->param->type == API_LABELS || (arg->param->labels_ok && starts_with_label(array)))
        return bind_labels(&read);
    return bind_samples(&read);
}
