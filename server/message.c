#include "server/message.h"

#include <string.h>

#include "api/base/text.h"

bool media_type_is(const char *content_type, const char *type)
{
    api_text header = api_text_of(content_type ? content_type : "");
    return api_text_is_any_case(api_text_trim(api_text_split(&header, ';')), type);
}

const char *media_type_guess(const char *body)
{
    static const char space[] = " \t\r\n";
    const char *start = api_skip_bom(body);
    start += strspn(start, space);
    if (*start != '[')
        return *start == '{' ? MEDIA_TYPE_JSON : MEDIA_TYPE_TABLE;
    /* A table may start with a bracket too, as in "[Header]" or "[2025-03-04 12:00]". */
    const char *after = start + 1 + strspn(start + 1, " \t\r\n0123456789.eE+-");
    return *after && strchr(",[{", *after) ? MEDIA_TYPE_JSON : MEDIA_TYPE_TABLE;
}

size_t response_size(const api_response *response)
{
    size_t size = 0;
    for (size_t i = 0; i < response->piece_count; i++)
        size += response->pieces[i].size;
    return size;
}
