/* The kernel on AVX2. lanes_portable.c says what each operation does. */
#include "core/chain/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 4
#define TARGET __attribute__((target("avx2,fma,popcnt")))
#define KERNEL fl_kernel_avx2
#define KERNEL_NAME "avx2"
#include "core/base/lanes.h"

typedef words mask;

static bool is_supported(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

INLINE mask above(vec a, vec b)
{
    return (mask)(a > b);
}

INLINE mask differs(vec a, vec b)
{
    return (mask)(a != b);
}

INLINE mask first_lanes(size_t count)
{
    return (mask)_mm256_cmpgt_epi64(_mm256_set1_epi64x((long long)count), (__m256i)lane_numbers());
}

INLINE unsigned bits_of(mask m)
{
    return (unsigned)_mm256_movemask_pd((vec)m);
}

INLINE vec pick(mask m, vec yes, vec no)
{
    return (vec)((m & (words)yes) | (~m & (words)no));
}

INLINE vec larger(vec a, vec b)
{
    return _mm256_max_pd(a, b);
}

INLINE vec smaller(vec a, vec b)
{
    return _mm256_min_pd(a, b);
}

INLINE vec larger_size(vec size, vec v)
{
    return larger(size, size_of(v));
}

INLINE vec further(vec a, vec b)
{
    /* The larger in size of two numbers is the larger one if their sum is positive. */
    return _mm256_blendv_pd(larger(a, b), smaller(a, b), a + b);
}

INLINE vec multiply_add(vec a, vec b, vec c)
{
    return _mm256_fmadd_pd(a, b, c);
}

INLINE vec load_masked(const double *from, mask m)
{
    return _mm256_maskload_pd(from, (__m256i)m);
}

INLINE void store_masked(double *to, mask m, vec v)
{
    _mm256_maskstore_pd(to, (__m256i)m, v);
}

INLINE vec gather(const double *from, words index)
{
    return (vec){from[index[0]], from[index[1]], from[index[2]], from[index[3]]};
}

INLINE vec packed(mask m, vec v)
{
    /* For each mask, the halves of its lanes in order, one to a byte. */
    static const uint64_t halves[16] = {
        0,          0x0100,         0x0302,         0x03020100,        0x0504,     0x05040100,
        0x05040302, 0x050403020100, 0x0706,         0x07060100,        0x07060302, 0x070603020100,
        0x07060504, 0x070605040100, 0x070605040302, 0x0706050403020100};
    __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&halves[bits_of(m)]));
    return (vec)_mm256_permutevar8x32_epi32((__m256i)v, order);
}

INLINE vec running_sum(vec v)
{
    v += _mm256_unpacklo_pd(splat(0), v);
    vec pairs = _mm256_unpackhi_pd(v, v);
    return v + _mm256_permute2f128_pd(pairs, pairs, 0x08);
}

INLINE vec last_lane(vec v)
{
    return _mm256_permute4x64_pd(v, 0xff);
}

INLINE vec_pair unzip(vec a, vec b, size_t stage)
{
    if (stage == 0)
        return (vec_pair){_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)};
    return (vec_pair){_mm256_permute2f128_pd(a, b, 0x20), _mm256_permute2f128_pd(a, b, 0x31)};
}

#include "core/chain/kernel_table.h"
#endif
