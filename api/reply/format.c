#include "api/reply/format.h"

#include "api/base/converters.h"
#include "api/endpoints/fit.h"
#include "api/reply/json.h"

static void write_binary(api_writer *writer)
{
    const api_value *estimate = api_get(writer->call->results, &api_member_estimate);
    api_write_in_place(writer, estimate->items, estimate->count * sizeof(double));
}

const api_format api_formats[] = {
    {.media_type = "application/json", .takes_batch = true, .write = api_write_json},
    {.media_type = "application/octet-stream",
     .doc = "The estimate as little-endian float64, with NaN for null.",
     .member = &api_member_estimate,
     .write = write_binary},
};

const api_param api_param_format = {
    .name = "format",
    .type = API_CHOICE,
    .choices = (const char *const[]){"json", "binary", NULL},
    .doc = "The format of the reply. If omitted, the Accept header decides, and then it is JSON."};

bool api_format_suits(const api_format *format, const api_endpoint *endpoint)
{
    return !format->member || api_member_place(endpoint->reply, format->member) < API_MAX_MEMBERS;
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

/* The first of the best liked types that the endpoint can give, or JSON. */
static size_t accepted_format(const api_endpoint *endpoint, api_text accept)
{
    size_t best = 0;
    double best_quality = 0;
    while (accept.bytes) {
        api_text entry = api_text_split(&accept, ',');
        api_text type = api_text_trim(api_text_split(&entry, ';'));
        double quality = quality_in(entry);
        for (size_t i = 0; i < sizeof api_formats / sizeof *api_formats; i++) {
            if (quality > best_quality && api_text_is_any_case(type, api_formats[i].media_type) &&
                api_format_suits(&api_formats[i], endpoint)) {
                best = i;
                best_quality = quality;
            }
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
        return api_refuse(call, api_param_format.name,
                          "The %s format holds %s, which %s does not return. Use json.", name,
                          (*format)->member->name, call->endpoint->path);
    if (call->is_batch && !(*format)->takes_batch)
        return api_refuse(call, api_param_format.name,
                          "The %s format cannot hold a batch. Use json, or send one signal.", name);
    if ((*format)->member)
        call->selection.members = UINT32_C(1)
                                  << api_member_place(call->endpoint->reply, (*format)->member);
    return FL_OK;
}
