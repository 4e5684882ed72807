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

bool api_text_is(api_text text, const char *string)
{
    return text.size == strlen(string) && memcmp(text.bytes, string, text.size) == 0;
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

/* The length of the character at `at`, or 0 if it is not UTF-8 (RFC 3629). */
static size_t character_length(api_text text, size_t at)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t code = (unsigned char)text.bytes[at];
    if (code < 0x80)
        return 1;
    size_t length = code >= 0xf0 ? 4 : code >= 0xe0 ? 3 : 2;
    if (code < 0xc0 || code >= 0xf8 || length > text.size - at)
        return 0;
    code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        uint32_t byte = (unsigned char)text.bytes[at + i];
        if (byte >> 6 != 2)
            return 0;
        code = code << 6 | (byte & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

size_t api_utf8_prefix(api_text text)
{
    size_t at = 0;
    for (size_t length; at < text.size && (length = character_length(text, at)) > 0;)
        at += length;
    return at;
}

char *api_quote_json(char *out, api_text text)
{
    *out++ = '"';
    for (size_t at = 0, length; at < text.size; at += length ? length : 1) {
        unsigned char byte = (unsigned char)text.bytes[at];
        length = character_length(text, at);
        if (length == 0 || byte < ' ') {
            out += sprintf(out, "\\u%04x", length ? byte : 0xfffdU);
            continue;
        }
        if (byte == '"' || byte == '\\')
            *out++ = '\\';
        for (size_t i = 0; i < length; i++)
            *out++ = text.bytes[at + i];
    }
    *out++ = '"';
    return out;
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

static size_t least_of(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance, ignoring letter case, between the first bytes of each. */
static size_t edit_distance(api_text given, api_text name)
{
    enum { LONGEST = 64 };
    size_t row[LONGEST + 1], width = least_of(name.size, LONGEST);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < least_of(given.size, LONGEST); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < width; j++) {
            size_t swapped = diagonal + (strncasecmp(given.bytes + i, name.bytes + j, 1) != 0);
            diagonal = row[j + 1];
            row[j + 1] = least_of(swapped, least_of(row[j], diagonal) + 1);
        }
    }
    return row[width];
}

void api_hint_offer(api_hint *hint, const char *name)
{
    size_t distance = edit_distance(hint->given, api_text_of(name));
    if (!hint->nearest || distance < hint->distance) {
        hint->nearest = name;
        hint->distance = distance;
    }
    size_t used = strlen(hint->names);
    snprintf(hint->names + used, sizeof hint->names - used, "%s%s", used ? ", " : "", name);
}

const char *api_hint_sentence(api_hint *hint)
{
    if (hint->nearest && 2 * hint->distance <= strlen(hint->nearest))
        snprintf(hint->sentence, sizeof hint->sentence, "Did you mean %s?", hint->nearest);
    else
        snprintf(hint->sentence, sizeof hint->sentence, "Use one of: %s.", hint->names);
    return hint->sentence;
}
