/* Numbers for headers and the log, without printf. OpenBLAS loads libquadmath, whose format hooks
 * put every printf on a slow path. Each function returns its end, and adds no terminator. */
#ifndef SERVER_DIGITS_H
#define SERVER_DIGITS_H

#include <stdint.h>

/* With leading zeros up to the width, in a base of at most 16. */
static inline char *put_digits(char *out, uint64_t value, unsigned base, int width)
{
    int count = 1;
    for (uint64_t rest = value / base; rest > 0 || count < width; rest /= base)
        count++;
    for (int i = count - 1; i >= 0; i--, value /= base)
        out[i] = "0123456789abcdef"[value % base];
    return out + count;
}

static inline char *put_count(char *out, uint64_t value)
{
    return put_digits(out, value, 10, 1);
}

/* To three decimals. */
static inline char *put_milliseconds(char *out, double seconds)
{
    uint64_t microseconds = (uint64_t)(1e6 * seconds);
    out = put_count(out, microseconds / 1000);
    *out++ = '.';
    return put_digits(out, microseconds % 1000, 10, 3);
}

#endif
