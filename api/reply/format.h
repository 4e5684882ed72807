/* The formats that a reply can take, and the choice among them. */
#ifndef API_FORMAT_H
#define API_FORMAT_H

#include "api/reply/writer.h"

typedef struct {
    const char *media_type;
    const char *doc;
    /* The one member that it is written from, or NULL if it follows `fields`. */
    const api_member *member;
    bool takes_batch;
    void (*write)(api_writer *writer);
} api_format;

/* In the order of api_param_format's choices. */
extern const api_format api_formats[];
extern const api_param api_param_format;

bool api_format_suits(const api_format *format, const api_endpoint *endpoint);

/* Chooses by `format`, or else by the Accept header (or NULL), and narrows call->selection to what
 * the format needs. */
fl_status api_choose_format(api_call *call, const char *accept, const api_format **format);

#endif
