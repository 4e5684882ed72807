#include "core/base/random.h"

#include <math.h>

uint64_t fl_random_bits(fl_random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

fl_random fl_random_stream(uint64_t seed, uint64_t stream)
{
    fl_random random = {seed};
    random.state = fl_random_bits(&random) ^ stream;
    random.state = fl_random_bits(&random);
    return random;
}

double fl_random_uniform(fl_random *random)
{
    return (double)(fl_random_bits(random) >> 11) * 0x1p-53;
}

size_t fl_random_below(fl_random *random, size_t bound)
{
    return (size_t)(fl_random_uniform(random) * (double)bound);
}

/* Marsaglia's polar method. */
double fl_random_normal(fl_random *random)
{
    for (;;) {
        double u = 2 * fl_random_uniform(random) - 1;
        double v = 2 * fl_random_uniform(random) - 1;
        double radius_squared = u * u + v * v;
        if (radius_squared > 0 && radius_squared < 1)
            return u * sqrt(-2 * log(radius_squared) / radius_squared);
    }
}
