#include "api/base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

api_text api_text_of(const char *string)
{
    return (api_text){string, strlen(string)};
}

fl_status api_text_copy(const fl_context *ctx, api_text text, api_text *copy)
{
    char *bytes = fl_alloc(ctx, text.size, 1);
    if (!bytes)
        return FL_ENOMEM;
    *copy = (api_text){memcpy(bytes, text.bytes, text.size), text.size};
    return FL_OK;
}

bool api_text_same(api_text a, api_text b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

bool api_text_is(api_text text, const char *string)
{
    return api_text_same(text, api_text_of(string));
}

bool api_text_is_any_case(api_text text, const char *string)
{
    return api_text_same_any_case(text, api_text_of(string));
}

bool api_text_same_any_case(api_text a, api_text b)
{
    return a.size == b.size && strncasecmp(a.bytes, b.bytes, a.size) == 0;
}

bool api_is_one_of(api_text text, const char *const *words)
{
    /* The first byte, less its letter case, settles most comparisons. */
    int first = (text.size > 0 ? text.bytes[0] : 0) | ' ';
    while (*words && ((**words | ' ') != first || !api_text_is_any_case(text, *words)))
        words++;
    return *words;
}

uint64_t api_text_hash(api_text text, uint64_t seed)
{
    for (size_t i = 0; i < text.size; i++)
        seed = (seed ^ (unsigned char)text.bytes[i]) * UINT64_C(0x100000001b3);
    return seed;
}

api_text api_text_trim(api_text text)
{
    while (text.size > 0 && isblank((unsigned char)text.bytes[0]))
        text = (api_text){text.bytes + 1, text.size - 1};
    while (text.size > 0 && isblank((unsigned char)text.bytes[text.size - 1]))
        text.size--;
    return text;
}

const char *api_skip_bom(const char *string)
{
    static const char bom[] = "\xef\xbb\xbf";
    return string + (strncmp(string, bom, strlen(bom)) == 0 ? strlen(bom) : 0);
}

api_text api_text_split(api_text *rest, char separator)
{
    const char *found = memchr(rest->bytes, separator, rest->size);
    api_text part = {rest->bytes, found ? (size_t)(found - rest->bytes) : rest->size};
    *rest = found ? (api_text){found + 1, rest->size - part.size - 1} : (api_text){0};
    return part;
}

api_short_text api_show_text(api_text text)
{
    api_short_text shown;
    size_t room = sizeof shown.text - sizeof "...", size = text.size < room ? text.size : room;
    for (size_t i = 0; i < size; i++)
        shown.text[i] = (char)(text.bytes[i] ? text.bytes[i] : '?');
    snprintf(shown.text + size, sizeof "...", "%s", size < text.size ? "..." : "");
    return shown;
}
