/* The kernel on AVX-512. lanes_portable.c says what each operation does. */
#include "core/chain/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 8
#define TARGET __attribute__((target("avx512f,avx512dq,bmi2,popcnt")))
#define KERNEL fl_kernel_avx512
#define KERNEL_NAME "avx512"
#include "core/base/lanes.h"

typedef __mmask8 mask;

static bool is_supported(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("bmi2");
}

INLINE mask above(vec a, vec b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ);
}

INLINE mask differs(vec a, vec b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ);
}

INLINE mask first_lanes(size_t count)
{
    return (mask)_bzhi_u32(0xff, (unsigned)count);
}

INLINE unsigned bits_of(mask m)
{
    return m;
}

INLINE vec pick(mask m, vec yes, vec no)
{
    return _mm512_mask_mov_pd(no, m, yes);
}

INLINE vec larger(vec a, vec b)
{
    return _mm512_max_pd(a, b);
}

INLINE vec smaller(vec a, vec b)
{
    return _mm512_min_pd(a, b);
}

INLINE vec larger_size(vec size, vec v)
{
    enum { LARGER_MAGNITUDE_UNSIGNED = 0xb };
    return _mm512_range_pd(size, v, LARGER_MAGNITUDE_UNSIGNED);
}

INLINE vec further(vec a, vec b)
{
    enum { LARGER_MAGNITUDE_SIGNED = 0x7 };
    return _mm512_range_pd(a, b, LARGER_MAGNITUDE_SIGNED);
}

INLINE vec multiply_add(vec a, vec b, vec c)
{
    return _mm512_fmadd_pd(a, b, c);
}

INLINE vec load_masked(const double *from, mask m)
{
    return _mm512_maskz_loadu_pd(m, from);
}

INLINE void store_masked(double *to, mask m, vec v)
{
    _mm512_mask_storeu_pd(to, m, v);
}

INLINE vec gather(const double *from, words index)
{
    return _mm512_i64gather_pd((__m512i)index, from, sizeof *from);
}

INLINE vec packed(mask m, vec v)
{
    return _mm512_mask_compress_pd(v, m, v);
}

INLINE vec running_sum(vec v)
{
    __m512i zero = _mm512_setzero_si512();
    v += (vec)_mm512_alignr_epi64((__m512i)v, zero, 7);
    v += (vec)_mm512_alignr_epi64((__m512i)v, zero, 6);
    return v + (vec)_mm512_alignr_epi64((__m512i)v, zero, 4);
}

INLINE vec last_lane(vec v)
{
    return _mm512_permutexvar_pd(_mm512_set1_epi64(LANES - 1), v);
}

INLINE vec_pair unzip(vec a, vec b, size_t stage)
{
    if (stage == 0)
        return (vec_pair){_mm512_unpacklo_pd(a, b), _mm512_unpackhi_pd(a, b)};
    return (vec_pair){_mm512_shuffle_f64x2(a, b, 0x88), _mm512_shuffle_f64x2(a, b, 0xdd)};
}

#include "core/chain/kernel_table.h"
#endif
