/* Slices of text that came from a user. */
#ifndef API_TEXT_H
#define API_TEXT_H

#include <stdint.h>

#include "core/base/context.h"

/* Not terminated, and owned by someone else. */
typedef struct {
    const char *bytes;
    size_t size;
} api_text;

api_text api_text_of(const char *string);
fl_status api_text_copy(const fl_context *ctx, api_text text, api_text *copy);
bool api_text_same(api_text a, api_text b);
bool api_text_is(api_text text, const char *string);
bool api_text_is_any_case(api_text text, const char *string);
bool api_text_same_any_case(api_text a, api_text b);
/* Whether the text is one of the words, in any letter case. They end with NULL. */
bool api_is_one_of(api_text text, const char *const *words);
/* FNV-1a, from the given state. */
uint64_t api_text_hash(api_text text, uint64_t seed);
/* Without the spaces and tabs around it. */
api_text api_text_trim(api_text text);
/* Takes the text up to the next separator off the front of `rest`. After the last part,
 * rest->bytes is NULL. */
api_text api_text_split(api_text *rest, char separator);

static inline bool api_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Past UTF-8's byte order mark, if the string starts with one. */
const char *api_skip_bom(const char *string);

/* For messages: printf("%s", api_show_text(text).text). Long text is cut short. */
typedef struct {
    char text[84];
} api_short_text;
api_short_text api_show_text(api_text text);

#endif
