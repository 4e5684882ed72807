/* A double as its 64 bits, and back. */
#ifndef FL_BITS_H
#define FL_BITS_H

#include <stdint.h>
#include <string.h>

static inline uint64_t fl_bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double fl_double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
