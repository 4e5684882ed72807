#include "api/base/number.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/base/converters.h"

#define EIGHT_DIGITS 100000000U
#define ZEROS UINT64_C(0x3030303030303030)

/* The eight digits of a value below 10^8, one to a byte and the first in the lowest. All lanes of
 * the word are divided at once: by 10^4, by 100, by 10. */
static inline uint64_t spread_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | (value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

static void store_digits(char *out, uint64_t spread)
{
    uint64_t word = htole64(spread | ZEROS);
    memcpy(out, &word, sizeof word);
}

static inline char *format_eight(char *out, uint64_t value)
{
    store_digits(out, spread_digits(value));
    return out + 8;
}

static inline char *format_up_to_eight(char *out, uint64_t value)
{
    uint64_t spread = spread_digits(value);
    int leading_zeros = __builtin_ctzll(spread | UINT64_C(1) << 56) / 8;
    store_digits(out, spread >> 8 * leading_zeros);
    return out + 8 - leading_zeros;
}

/* Below 10^17. The seventeenth digit comes and goes at random, so it takes no branch. */
static inline char *format_integer(char *out, uint64_t value)
{
    uint64_t high = value / EIGHT_DIGITS;
    if (high == 0)
        return format_up_to_eight(out, value);
    if (high < EIGHT_DIGITS / 10) {
        out = format_up_to_eight(out, high);
    } else {
        *out = (char)('0' + high / EIGHT_DIGITS);
        out = format_eight(out + (high >= EIGHT_DIGITS), high % EIGHT_DIGITS);
    }
    return format_eight(out, value % EIGHT_DIGITS);
}

char *api_format_index(char *out, uint32_t value)
{
    return format_integer(out, value);
}

static char *format_scientific(char *out, api_decimal decimal)
{
    char *end = format_integer(out + 1, decimal.digits);
    int exponent = decimal.exponent + (int)(end - out) - 2;
    out[0] = out[1];
    out[1] = '.';
    end -= end == out + 2;
    *end++ = 'e';
    *end = '-';
    return format_integer(end + (exponent < 0), (uint64_t)(exponent < 0 ? -exponent : exponent));
}

/* The digits hold a fraction. Written after enough zeros, every case is a cut at the point. */
static char *format_plain(char *out, api_decimal decimal)
{
    char padded[8 + 2 * API_NUMBER_LENGTH];
    store_digits(padded, 0);
    char *first = padded + 8, *point = format_integer(first, decimal.digits) + decimal.exponent;
    first = first < point ? first : point - 1;
    memcpy(out, first, 16);
    out += point - first;
    *out = '.';
    memcpy(out + 1, point, API_NUMBER_LENGTH);
    return out + 1 - decimal.exponent;
}

char *api_format_number(char *out, double value)
{
    *out = '-';
    out += signbit(value) != 0;
    double size = fabs(value);
    /* From 1e16 on, a language with big integers would not read the digits as this double. */
    if (size >= 1e16 || (size < 1e-5 && size > 0))
        return format_scientific(out, api_shortest_decimal(size));
    int64_t whole = (int64_t)size;
    if ((double)whole != size)
        return format_plain(out, api_shortest_decimal(size));
    /* Read as an integer, -0 would lose its sign. */
    return whole == 0 && signbit(value) ? stpcpy(out, "0.0") : format_integer(out, (uint64_t)whole);
}

api_number_text api_show_number(double value)
{
    api_number_text shown;
    if (isfinite(value))
        *api_format_number(shown.text, value) = '\0';
    else
        snprintf(shown.text, sizeof shown.text, "%g", value);
    return shown;
}
