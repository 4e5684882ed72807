#include "api/reply/format.h"

#include <string.h>

#include "api/base/converters.h"
#include "api/endpoints/fit.h"
#include "api/reply/delimited.h"
#include "api/reply/json.h"
#include "api/request/labels.h"

static void write_binary(api_writer *writer)
{
    const api_value *estimate = api_get(writer->call->results, &api_member_estimate);
    api_write_in_place(writer, estimate->items, estimate->count * sizeof(double));
}

const api_format api_formats[] = {
    {.media_type = "application/json", .takes_batch = true, .write = api_write_json},
    {.media_type = "application/octet-stream",
     .doc = "The estimate as little-endian float64, with NaN for null.",
     .members = (const char *const[]){"estimate", NULL},
     .write = write_binary},
    {.media_type = "text/csv; charset=utf-8",
     .doc = "A row for each sample, in the order sent, with its estimate.",
     .members = (const char *const[]){"estimate", "outliers", "baseline", NULL},
     .takes_batch = true,
     .write = api_write_csv},
    {.media_type = "text/tab-separated-values; charset=utf-8",
     .doc = "A SEG file for IGV: a row for each segment, with coordinates from 1.",
     .members = (const char *const[]){"segments", "order", NULL},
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

bool api_takes_id(const api_endpoint *endpoint)
{
    return api_format_suits(&api_formats[API_FORMAT_COUNT - 1], endpoint);
}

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
    return !format->members ||
           api_member_place(endpoint->reply, &api_member_estimate) < API_MAX_MEMBERS;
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

/* How well Accept likes a type: by the most specific range that covers it (RFC 9110, 12.5.1). */
typedef struct {
    double quality;
    enum { UNCOVERED, BY_ANY_TYPE, BY_ANY_SUBTYPE, BY_NAME } coverage;
    size_t place; /* of that range in the header */
} liking;

static liking liking_for(const api_format *format, api_text accept)
{
    api_short_text type = api_format_type(format), family = type;
    memcpy(strchr(family.text, '/'), "/*", sizeof "/*");
    const char *const ranges[] = {
        [BY_ANY_TYPE] = "*/*", [BY_ANY_SUBTYPE] = family.text, [BY_NAME] = type.text};
    liking found = {0};
    for (size_t place = 0; accept.bytes; place++) {
        api_text entry = api_text_split(&accept, ',');
        api_text range = api_text_trim(api_text_split(&entry, ';'));
        for (unsigned coverage = BY_NAME; coverage > found.coverage; coverage--)
            if (api_text_is_any_case(range, ranges[coverage]))
                found = (liking){quality_in(entry), coverage, place};
    }
    return found;
}

static bool is_preferred(liking one, liking other)
{
    if (one.quality != other.quality)
        return one.quality > other.quality;
    return one.coverage != other.coverage ? one.coverage > other.coverage : one.place < other.place;
}

/* The best liked format that the endpoint can give, or JSON if none is liked. */
static size_t accepted_format(const api_endpoint *endpoint, api_text accept)
{
    size_t best = 0;
    liking best_liking = {0};
    for (size_t i = 0; i < sizeof api_formats / sizeof *api_formats; i++) {
        liking own = liking_for(&api_formats[i], accept);
        if (own.quality > 0 && is_preferred(own, best_liking) &&
            api_format_suits(&api_formats[i], endpoint)) {
            best = i;
            best_liking = own;
        }
    }
    return best;
}

fl_status api_choose_format(api_call *call, const char *accept, const api_format **format)
{
    size_t choice = api_given(call, &api_param_format)
                        ? api_integer(call, &api_param_format)
                        : accepted_format(call->endpoint, api_text_of(accept ? accept : ""));
    const char *name = api_param_format.choices[choice];
    *format = &api_formats[choice];
    if (!api_format_suits(*format, call->endpoint))
        return api_refuse(
            call, api_param_format.name,
            "The %s format holds the estimate of a signal, which %s does not return. Use json.",
            name, call->endpoint->path);
    if (call->is_batch && !(*format)->takes_batch)
        return api_refuse(call, api_param_format.name,
                          "The %s format cannot hold a batch. Use json, or send one signal.", name);
    const char *const *members = (*format)->members;
    if (members)
        for (call->selection.members = 0; *members; members++)
            call->selection.members |= UINT32_C(1)
                                       << api_member_named(call->endpoint->reply, *members);
    return FL_OK;
}
