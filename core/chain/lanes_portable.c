/* The kernel on two lanes: SSE2 or NEON, which every x86-64 or arm64 processor has, or else plain
 * C. These are the operations that each instruction set supplies. */
#include "core/chain/kernel.h"

#if defined __SSE2__
#include <emmintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif

#define LANES 2
#define TARGET
#define KERNEL fl_kernel_portable
#define KERNEL_NAME "portable"
#include "core/base/lanes.h"

/* A choice of lanes, to be combined with &, | and ~. */
typedef words mask;

static bool is_supported(void)
{
    return true;
}

INLINE mask above(vec a, vec b)
{
    return (mask)(a > b);
}

/* True for NaN. */
INLINE mask differs(vec a, vec b)
{
    return (mask)(a != b);
}

/* For a count up to 255. */
INLINE mask first_lanes(size_t count)
{
    static const uint64_t edge[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return (mask)load(edge + (count < LANES ? LANES - count : 0));
}

INLINE unsigned bits_of(mask m)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_pd((vec)m);
#else
    return (unsigned)((m[0] & 1) | (m[1] & 2));
#endif
}

INLINE vec pick(mask m, vec yes, vec no)
{
    return (vec)((m & (words)yes) | (~m & (words)no));
}

INLINE vec larger(vec a, vec b)
{
#if defined __SSE2__
    return _mm_max_pd(a, b);
#elif defined __aarch64__
    return vmaxnmq_f64(a, b);
#else
    return pick(above(a, b), a, b);
#endif
}

INLINE vec smaller(vec a, vec b)
{
#if defined __SSE2__
    return _mm_min_pd(a, b);
#elif defined __aarch64__
    return vminnmq_f64(a, b);
#else
    return pick(above(b, a), a, b);
#endif
}

/* The larger of size, which is not negative, and |v|. */
INLINE vec larger_size(vec size, vec v)
{
    return larger(size, size_of(v));
}

/* Whichever is further from zero. */
INLINE vec further(vec a, vec b)
{
    return pick(above(size_of(a), size_of(b)), a, b);
}

/* a b + c. It may round once or twice, so it is used only in searches and never for a level. */
INLINE vec multiply_add(vec a, vec b, vec c)
{
    return a * b + c;
}

/* The other lanes are zero, and their memory is not touched. */
INLINE vec load_masked(const double *from, mask m)
{
    static const double zeros[LANES];
    const double *sources[] = {zeros, from};
    unsigned bits = bits_of(m);
    return (vec){sources[bits & 1][0], sources[bits >> 1][1]};
}

INLINE void store_masked(double *to, mask m, vec v)
{
    double spare[LANES], *targets[] = {spare, to};
    unsigned bits = bits_of(m);
    targets[bits & 1][0] = v[0];
    targets[bits >> 1][1] = v[1];
}

INLINE vec gather(const double *from, words index)
{
    return (vec){from[index[0]], from[index[1]]};
}

/* Moves the chosen lanes to the front. The others are unspecified. */
INLINE vec packed(mask m, vec v)
{
    return pick(m, v, (vec){v[1], v[1]});
}

INLINE vec running_sum(vec v)
{
    return v + (vec){0, v[0]};
}

/* The last lane's value, copied to every lane. */
INLINE vec last_lane(vec v)
{
    return (vec){v[1], v[1]};
}

/* One stage of transposing LANES vectors: see fold in kernel_lanes.h. */
INLINE vec_pair unzip(vec a, vec b, size_t stage)
{
    (void)stage;
    return (vec_pair){{a[0], b[0]}, {a[1], b[1]}};
}

#include "core/chain/kernel_table.h"
