/* Numbers as text that reads well (3, 0.5, 1e-9) and parses back to the same double. */
#ifndef API_NUMBER_H
#define API_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/bits.h"

/* A number takes at most API_NUMBER_LENGTH bytes, but is written in whole words, which may spoil
 * the rest of API_NUMBER_ROOM. */
enum { API_NUMBER_LENGTH = 24, API_NUMBER_ROOM = 48 };

/* Each returns the end of what it wrote, and adds no terminator. The value is finite. */
char *api_format_number(char *out, double value);
char *api_format_index(char *out, uint32_t value);

/* Whether two values have the same text. Unlike ==, it tells 0 from -0 and matches NaN. */
static inline bool api_same_bits(double a, double b)
{
    return fl_bits_of(a) == fl_bits_of(b);
}

/* For messages: printf("%s", api_show_number(x).text). Accepts any value. */
typedef struct {
    char text[API_NUMBER_ROOM];
} api_number_text;
api_number_text api_show_number(double value);

#endif
