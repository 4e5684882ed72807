/* Vectors of LANES doubles, and what C itself can do with them. The including file defines LANES,
 * and TARGET as the attribute that enables its instruction set. */
#ifndef FL_LANES_H
#define FL_LANES_H

#include <stdint.h>
#include <string.h>

#define INLINE TARGET __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 16")

typedef double vec __attribute__((vector_size(8 * LANES)));
/* A cast between vec and words keeps the bits. */
typedef uint64_t words __attribute__((vector_size(8 * LANES)));

typedef struct {
    vec first, second;
} vec_pair;

static const uint64_t SIGN_BIT = UINT64_C(1) << 63;

INLINE vec splat(double value)
{
    return value - (vec){0};
}

INLINE vec load(const void *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(void *to, vec v)
{
    memcpy(to, &v, sizeof v);
}

INLINE words lane_numbers(void)
{
    static const uint64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return (words)load(numbers);
}

/* For integers below 2^52. AVX2 has no such conversion. */
INLINE vec to_double(words integers)
{
    return (vec)(integers | (words)splat(0x1p52)) - 0x1p52;
}

INLINE vec size_of(vec v)
{
    return (vec)((words)v & ~SIGN_BIT);
}

/* Flips v where `sign` is negative. */
INLINE vec signed_as(vec v, vec sign)
{
    return (vec)((words)v ^ ((words)sign & SIGN_BIT));
}

#endif
