#include "server/message.h"

#include <stdio.h>
#include <string.h>

#include "api/base/text.h"

bool media_type_is(const char *content_type, const char *type)
{
    api_text header = api_text_of(content_type ? content_type : "");
    return api_text_is_any_case(api_text_trim(api_text_split(&header, ';')), type);
}

/* A table may start with a bracket too, as in "[Header]" or "[s],[mV]". */
static bool looks_like_json(const char *body)
{
    static const char space[] = " \t\r\n";
    const char *start = api_skip_bom(body);
    start += strspn(start, space);
    if (*start != '{' && *start != '[')
        return false;
    char next = start[1 + strspn(start + 1, space)];
    return *start == '{' || (next && strchr("[{\"-0123456789", next));
}

void request_guess_type(api_request *request, const char *parameters, char room[CONTENT_TYPE_ROOM])
{
    snprintf(room, CONTENT_TYPE_ROOM, "%s%s",
             looks_like_json(request->body) ? MEDIA_TYPE_JSON : MEDIA_TYPE_TABLE, parameters);
    request->content_type = room;
}

size_t response_size(const api_response *response)
{
    size_t size = 0;
    for (size_t i = 0; i < response->piece_count; i++)
        size += response->pieces[i].size;
    return size;
}
