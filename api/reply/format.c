#include "api/reply/format.h"

#include <string.h>

#include "api/base/converters.h"
#include "api/base/utf8.h"
#include "api/reply/delimited.h"
#include "api/reply/json.h"
#include "api/reply/rows.h"
#include "api/request/labels.h"
#include "api/signal/fit.h"

/* Selects those of the named members that the endpoint has. The names end with NULL. */
static void select_named(api_call *call, const char *const *names)
{
    for (call->selection.members = 0; *names; names++)
        call->selection.members |= UINT32_C(1) << api_member_named(call->endpoint->reply, *names);
}

static bool has_estimate(const api_endpoint *endpoint)
{
    return api_member_is_in(endpoint->reply, &api_member_estimate);
}

static void select_binary(api_call *call)
{
    select_named(call, (const char *const[]){"estimate", NULL});
}

static void write_binary(api_writer *writer)
{
    const api_value *estimate = api_get(writer->call->results, &api_member_estimate);
    api_write_in_place(writer, estimate->items, estimate->count * sizeof(double));
}

bool api_has_rows(const api_endpoint *endpoint)
{
    api_rows_param room;
    return api_describe_rows(endpoint, &room);
}

static void select_csv(api_call *call)
{
    const api_member *table = api_listed_table(call);
    if (!table) {
        select_named(call, (const char *const[]){"estimate", "outliers", "baseline", NULL});
        return;
    }
    size_t place = api_member_place(call->endpoint->reply, table);
    call->selection.members = UINT32_C(1) << place;
    call->selection.nested[place] = UINT32_MAX;
}

static void write_csv(api_writer *writer)
{
    const api_member *table = api_listed_table(writer->call);
    if (table)
        api_write_csv_table(writer, table);
    else
        api_write_csv(writer);
}

static bool has_segments(const api_endpoint *endpoint)
{
    return api_lists_samples(endpoint) &&
           endpoint->reply[api_member_named(endpoint->reply, api_member_segments.name)];
}

/* Without the columns that the endpoint adds to those of every fit. */
static void select_seg(api_call *call)
{
    select_named(call, (const char *const[]){"segments", "order", NULL});
    size_t place = api_member_named(call->endpoint->reply, api_member_segments.name);
    call->selection.nested[place] = 0;
    for (const api_member *const *column = api_member_segments.members; *column; column++)
        call->selection.nested[place] |=
            UINT32_C(1) << api_member_place(call->endpoint->reply[place]->members, *column);
}

enum { CSV = 2 };

const api_format api_formats[] = {
    {.media_type = "application/json", .takes_batch = true, .write = api_write_json},
    {.media_type = "application/octet-stream",
     .doc = "The estimate as little-endian float64, with NaN for null.",
     .suits = has_estimate,
     .select = select_binary,
     .write = write_binary},
    [CSV] =
        {.media_type = "text/csv; charset=utf-8",
         .doc =
             "The table that rows chooses. Samples are in the order sent, each with its estimate.",
         .suits = api_has_rows,
         .select = select_csv,
         .takes_batch = true,
         .write = write_csv},
    {.media_type = "text/tab-separated-values; charset=utf-8",
     .doc = "A SEG file for IGV: a row for each segment, with coordinates from 1.",
     .suits = has_segments,
     .select = select_seg,
     .takes_batch = true,
     .write = api_write_seg},
};

const api_param api_param_format = {
    .name = "format",
    .type = API_CHOICE,
    .choices = (const char *const[]){"json", "binary", "csv", "seg", NULL},
    .doc = "The format of the reply. If omitted, the Accept header decides, and then it is JSON."};

const api_param api_param_id = {
    .name = "id",
    .type = API_TEXT,
    .doc = "A name for the signal: the ID in SEG, `signal` in CSV and `name` in JSON. The signals "
           "of a batch are ID:SIGNAL."};

fl_status api_read_id(api_call *call)
{
    const api_text *id = api_arg_of(call, &api_param_id)->words;
    if (!id)
        return FL_OK;
    if (id->size == 0 || id->size > API_MAX_LABEL_BYTES || api_utf8_prefix(*id) < id->size ||
        memchr(id->bytes, '\0', id->size))
        return api_refuse(call, api_param_id.name, "id must be 1 to %d bytes of UTF-8 text.",
                          API_MAX_LABEL_BYTES);
    char *name = fl_alloc_zeroed(call->ctx, id->size + 1, 1);
    call->request_name = name ? memcpy(name, id->bytes, id->size) : NULL;
    return name ? FL_OK : FL_ENOMEM;
}

bool api_format_suits(const api_format *format, const api_endpoint *endpoint)
{
    return !format->suits || format->suits(endpoint);
}

api_short_text api_format_type(const api_format *format)
{
    api_text type = api_text_of(format->media_type);
    return api_show_text(api_text_split(&type, ';'));
}

static double quality_in(api_text parameters)
{
    double quality = 1;
    while (parameters.bytes) {
        api_text value = api_text_trim(api_text_split(&parameters, ';'));
        if (api_text_is_any_case(api_text_split(&value, '='), "q") && value.bytes)
            api_parse_double(value.bytes, value.bytes + value.size, &quality);
    }
    return quality;
}

/* How much Accept wants a type, by the most specific range that covers it (RFC 9110, 12.5.1). */
typedef struct {
    double quality;
    enum { UNCOVERED, BY_ANY_TYPE, BY_ANY_SUBTYPE, BY_NAME } coverage;
    size_t place; /* of that range in the header */
} preference;

static preference preference_for(const api_format *format, api_text accept)
{
    api_short_text type = api_format_type(format), family = type;
    memcpy(strchr(family.text, '/'), "/*", sizeof "/*");
    const char *const ranges[] = {
        [BY_ANY_TYPE] = "*/*", [BY_ANY_SUBTYPE] = family.text, [BY_NAME] = type.text};
    preference found = {0};
    for (size_t place = 0; accept.bytes; place++) {
        api_text entry = api_text_split(&accept, ',');
        api_text range = api_text_trim(api_text_split(&entry, ';'));
        for (unsigned coverage = BY_NAME; coverage > found.coverage; coverage--)
            if (api_text_is_any_case(range, ranges[coverage]))
                found = (preference){quality_in(entry), coverage, place};
    }
    return found;
}

static bool is_preferred(preference one, preference other)
{
    if (one.quality != other.quality)
        return one.quality > other.quality;
    return one.coverage != other.coverage ? one.coverage > other.coverage : one.place < other.place;
}

/* The most wanted format that the endpoint can give, or JSON if none is wanted. */
static size_t accepted_format(const api_endpoint *endpoint, api_text accept)
{
    size_t best = 0;
    preference best_preference = {0};
    for (size_t i = 0; i < sizeof api_formats / sizeof *api_formats; i++) {
        preference own = preference_for(&api_formats[i], accept);
        if (own.quality > 0 && is_preferred(own, best_preference) &&
            api_format_suits(&api_formats[i], endpoint)) {
            best = i;
            best_preference = own;
        }
    }
    return best;
}

fl_status api_choose_format(api_call *call, const char *accept, const api_format **format)
{
    bool has_rows_given = api_given(call, &call->rows.param);
    size_t choice = api_given(call, &api_param_format) ? api_integer(call, &api_param_format)
                    : has_rows_given
                        ? CSV
                        : accepted_format(call->endpoint, api_text_of(accept ? accept : ""));
    const char *name = api_param_format.choices[choice];
    *format = &api_formats[choice];
    if (!api_format_suits(*format, call->endpoint))
        return api_refuse(call, api_param_format.name,
                          "The %s format cannot hold what %s returns. Use json%s.", name,
                          call->endpoint->path, api_has_rows(call->endpoint) ? " or csv" : "");
    if (has_rows_given && choice != CSV)
        return api_refuse(
            call, call->rows.param.name,
            "rows chooses what CSV lists, but the format is %s. Leave out one of them.", name);
    if (call->is_batch && !(*format)->takes_batch)
        return api_refuse(call, api_param_format.name,
                          "The %s format cannot hold a batch. Use json, or send one signal.", name);
    if ((*format)->select)
        (*format)->select(call);
    return FL_OK;
}
