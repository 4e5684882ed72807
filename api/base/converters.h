/* The calls into the C++ number converters, fast_float and Dragonbox. */
#ifndef API_CONVERTERS_H
#define API_CONVERTERS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the number that starts at `begin`, correctly rounded, and returns where it ends: `begin` if
 * there is none. It also reads "inf" and "nan", and overflows to infinity. */
const char *api_parse_double(const char *begin, const char *end, double *value);

typedef struct {
    uint64_t digits;
    int exponent;
} api_decimal;

/* The shortest digits * 10^exponent that reads back as `value`, which is finite and positive. */
api_decimal api_shortest_decimal(double value);

#ifdef __cplusplus
}
#endif

#endif
