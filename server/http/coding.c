#include "server/http/coding.h"

#include <stdlib.h>

#include "api/base/text.h"

static content_coding coding_of(api_text name)
{
    name = api_text_trim(name);
    if (api_text_is_any_case(name, "gzip") || api_text_is_any_case(name, "x-gzip"))
        return CODING_GZIP;
    return name.size == 0 || api_text_is_any_case(name, "identity") ? CODING_NONE : CODING_UNKNOWN;
}

content_coding coding_named(const char *content_encoding)
{
    return content_encoding ? coding_of(api_text_of(content_encoding)) : CODING_NONE;
}

bool coding_prefers_gzip(const char *accept_encoding)
{
    double quality[] = {[CODING_NONE] = -1, [CODING_GZIP] = -1, [CODING_UNKNOWN] = -1}, others = 0;
    for (api_text rest = api_text_of(accept_encoding ? accept_encoding : ""); rest.bytes;) {
        api_text weight = api_text_split(&rest, ',');
        api_text name = api_text_trim(api_text_split(&weight, ';'));
        if (weight.bytes)
            api_text_split(&weight, '=');
        if (name.size > 0)
            *(api_text_is(name, "*") ? &others : &quality[coding_of(name)]) =
                weight.bytes ? strtod(weight.bytes, NULL) : 1;
    }
    double gzip = quality[CODING_GZIP] < 0 ? others : quality[CODING_GZIP];
    return gzip > 0 && gzip >= quality[CODING_NONE];
}
