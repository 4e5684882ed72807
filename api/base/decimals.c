/* Three passes find the commas, join the digits and round. In each, no item waits for the one
 * before, so the processor works on many at once. */
#include "api/base/decimals.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <math.h>
#include <stdint.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,fma,popcnt")))

enum { WIDTH = 32 };

/* An item is its digits divided by `divisor`, which is a signed power of ten, or else NaN. */
typedef struct {
    int32_t eights[API_DECIMALS_AT_ONCE][4]; /* 32 digits, in groups of eight */
    double divisor[API_DECIMALS_AT_ONCE];
} fractions;

AVX2 static inline __m256i load(const char *bytes)
{
    return _mm256_loadu_si256((const __m256i *)bytes);
}

/* A bit for each byte that is c. */
AVX2 static inline uint32_t find(__m256i bytes, char c)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c)));
}

/* Starts are written four at a time, whether or not there are so many, as a branch on their
 * number would be mispredicted (as in Langdale and Lemire's simdjson). */
AVX2 static void find_starts(const char *at, size_t count, const char **starts)
{
    *starts++ = at;
    for (size_t found = 0; found < count; at += (size_t)2 * WIDTH) {
        uint64_t commas = find(load(at), ',') | (uint64_t)find(load(at + WIDTH), ',') << WIDTH;
        const char **out = starts + found;
        found += (size_t)_mm_popcnt_u64(commas);
        do {
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++, commas = _blsr_u64(commas))
                *out++ = at + 1 + (_tzcnt_u64(commas) & 63);
        } while (commas);
    }
}

/* All ones in the last `count` bytes. */
AVX2 static inline __m256i last_bytes(size_t count)
{
    static const uint64_t halves[8] = {0, 0, 0, 0, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return load((const char *)halves + count);
}

/* Fills `eights` from the item between begin and end, and returns its divisor. */
AVX2 static inline double join_digits(const char *begin, const char *end, int32_t eights[4])
{
    /* By the places after the point, or WIDTH if there is none. Powers past 1e22 are not exact. */
    static const double powers[WIDTH + 1] = {NAN,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,
                                             1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17,
                                             1e18, 1e19, 1e20, 1e21, 1e22, NAN,  NAN,  NAN,  NAN,
                                             NAN,  NAN,  NAN,  NAN,  NAN,  1};
    static const double signs[2] = {1, -1};
    begin += *begin == ' ';
    size_t negative = *begin == '-', size = (size_t)(end - begin) - negative;
    if (size - 1 >= WIDTH - 1)
        return NAN;
    __m256i bytes = load(end - WIDTH), zero = _mm256_set1_epi8('0');
    __m256i digits = _mm256_sub_epi8(bytes, zero);
    __m256i is_digit = _mm256_cmpeq_epi8(_mm256_min_epu8(digits, _mm256_set1_epi8(9)), digits);
    uint32_t own = UINT32_MAX << (WIDTH - size), point = find(bytes, '.') & own;
    if ((~(uint32_t)_mm256_movemask_epi8(is_digit) & own) != _blsi_u32(point))
        return NAN;
    /* The digits before the point move up into its place. With no point, all stay. */
    size_t places = point ? WIDTH - 1 - _tzcnt_u32(point) : WIDTH;
    digits = _mm256_blendv_epi8(_mm256_sub_epi8(load(end - WIDTH - 1), zero), digits,
                                last_bytes(places));
    digits = _mm256_and_si256(digits, last_bytes(size - (point != 0)));
    __m256i twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
    __m128i halves =
        _mm_packus_epi32(_mm256_castsi256_si128(fours), _mm256_extracti128_si256(fours, 1));
    _mm_storeu_si128((__m128i *)eights, _mm_madd_epi16(halves, _mm_set1_epi32(1 << 16 | 10000)));
    return powers[places] * signs[negative];
}

/* The digits are exactly whole + rest, and the divisor is exact. So is the remainder of the rounded
 * quotient q, which puts the true value at q + correction, to within 2^-100 q. If both ends of a
 * wider interval round alike, so does the true value. */
AVX2 static void divide(const fractions *items, size_t count, double *values)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double high =
            fma(fma(items->eights[i][0], 1e8, items->eights[i][1]), 1e8, items->eights[i][2]);
        double low = items->eights[i][3], divisor = fabs(items->divisor[i]);
        double whole = fma(high, 1e8, low), rest = fma(high, 1e8, -whole) + low;
        double q = whole / divisor, correction = (fma(-q, divisor, whole) + rest) / divisor;
        double above = q + (correction + 0x1p-90 * q), below = q + (correction - 0x1p-90 * q);
        int is_sure = (above == below) & (high < 0x1p53);
        values[i] = is_sure ? copysign(above, items->divisor[i]) : NAN;
    }
}

AVX2 static void read_decimals(const char *at, size_t count, double *values, const char **starts)
{
    fractions items;
    find_starts(at, count, starts);
    for (size_t i = 0; i < count; i++) {
        _mm_storeu_si128((__m128i *)items.eights[i], _mm_setzero_si128());
        items.divisor[i] = join_digits(starts[i], starts[i + 1] - 1, items.eights[i]);
    }
    divide(&items, count, values);
}

size_t api_read_decimals(const char *body, const char *at, size_t count, double *values,
                         const char *starts[API_STARTS_ROOM])
{
    if (at - body <= WIDTH || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("fma"))
        return 0;
    count = count < API_DECIMALS_AT_ONCE ? count : API_DECIMALS_AT_ONCE;
    read_decimals(at, count, values, starts);
    return count;
}

#else

size_t api_read_decimals(const char *body, const char *at, size_t count, double *values,
                         const char *starts[API_STARTS_ROOM])
{
    (void)body, (void)at, (void)count, (void)values, (void)starts;
    return 0;
}

#endif
