/* Seeded random numbers: SplitMix64 (Steele, Lea and Flood 2014). */
#ifndef FL_RANDOM_H
#define FL_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} fl_random;

/* Streams of one seed are independent, so each parallel task can take its own. */
fl_random fl_random_stream(uint64_t seed, uint64_t stream);

uint64_t fl_random_bits(fl_random *random);
/* In [0, 1). */
double fl_random_uniform(fl_random *random);
/* In [0, bound), for a bound from 1 to 2^32. */
size_t fl_random_below(fl_random *random, size_t bound);
/* Standard normal. */
double fl_random_normal(fl_random *random);

#endif
