#include "api/request/charset.h"

#include <iconv.h>
#include <string.h>

static api_text declared_charset(api_text parameters)
{
    while (parameters.bytes) {
        api_text value = api_text_trim(api_text_split(&parameters, ';'));
        if (!api_text_is_any_case(api_text_split(&value, '='), "charset") || !value.bytes)
            continue;
        bool is_quoted = value.size > 1 && value.bytes[0] == '"';
        return is_quoted ? (api_text){value.bytes + 1, value.size - 2} : value;
    }
    return api_text_of("");
}

fl_status api_convert_charset(api_call *call, api_text parameters, char **body, size_t *size)
{
    /* A byte becomes at most three, as the euro sign does. */
    enum { MOST_GROWTH = 3 };
    static const char *const unchanged[] = {"", "utf-8", "utf8", "utf-8-sig", "us-ascii", NULL};
    api_text charset = declared_charset(parameters);
    if (api_is_one_of(charset, unchanged))
        return FL_OK;
    size_t left = *size, room = MOST_GROWTH * left;
    char *in = *body, *text = fl_alloc(call->ctx, room + API_BODY_PADDING, 1), *out = text;
    if (!text)
        return FL_ENOMEM;
    api_short_text name = api_show_text(charset);
    iconv_t converter = iconv_open("UTF-8", name.text);
    if (converter == (iconv_t)-1)
        return api_refuse_as(call, 415, NULL,
                             "The charset \"%s\" is not known. Send UTF-8, or a name such as "
                             "windows-1252 or utf-16.",
                             name.text);
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    if (left > 0)
        return api_refuse(call, NULL,
                          "The body is not %s at byte %zu. Name its charset in Content-Type.",
                          name.text, *size - left);
    memset(out, 0, API_BODY_PADDING);
    *size = (size_t)(out - text);
    *body = fl_resize(call->ctx, text, *size + API_BODY_PADDING, 1);
    return *body ? FL_OK : FL_ENOMEM;
}
