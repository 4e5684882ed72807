/* The formats that a reply can take, and the choice among them. */
#ifndef API_FORMAT_H
#define API_FORMAT_H

#include "api/reply/writer.h"

typedef struct {
    const char *media_type;
    const char *doc;
    /* Both are NULL if it suits any reply and follows `fields`. */
    bool (*suits)(const api_endpoint *endpoint);
    void (*select)(api_call *call); /* the members that it is written from */
    bool takes_batch;
    void (*write)(api_writer *writer);
} api_format;

/* In the order of api_param_format's choices. */
enum { API_FORMAT_COUNT = 4 };
extern const api_format api_formats[API_FORMAT_COUNT];
extern const api_param api_param_format, api_param_id;

/* Whether the endpoint can answer with CSV, and so takes `rows` and `id`. */
bool api_has_rows(const api_endpoint *endpoint);
/* Makes `id`, if given, the request's name. */
fl_status api_read_id(api_call *call);

bool api_format_suits(const api_format *format, const api_endpoint *endpoint);
/* Its media type without the charset. */
api_short_text api_format_type(const api_format *format);

/* Chooses by `format` or `rows`, or else by the Accept header (or NULL), and narrows
 * call->selection to what the format needs. */
fl_status api_choose_format(api_call *call, const char *accept, const api_format **format);

#endif
