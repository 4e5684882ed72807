#include "core/regression/quantised.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Each vector is scaled to this length. Rounding adds at most sqrt(n) / 2, so by Cauchy and Schwarz
 * no sum of products passes 2^31. */
static const double LENGTH = 32767;

/* Columns are padded with zeros to whole blocks, whose fixed size lets the compiler vectorise. */
enum { BLOCK = 64 };

static size_t stride_of(const fl_least_squares *problem)
{
    return (problem->n + BLOCK - 1) / BLOCK * BLOCK;
}

bool fl_quantised_pays(const fl_least_squares *problem)
{
    return problem->n >= BLOCK && problem->n * problem->p >= 1 << 19;
}

static void round_vector(const fl_least_squares *problem, const double *vector, double norm,
                         int16_t *quantised)
{
    /* Below this, the norm's square may have underflowed. */
    double scale = norm > 1e-150 && norm <= DBL_MAX ? LENGTH / norm : 0;
    size_t n = scale > 0 ? problem->n : 0;
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        quantised[i] = (int16_t)((int32_t)(vector[i] * scale + 32768.5) - 32768);
    memset(quantised + n, 0, (stride_of(problem) - n) * sizeof *quantised);
}

/* The column after the last is room for the residual. */
fl_status fl_quantised_new(const fl_context *ctx, const fl_least_squares *problem,
                           int16_t **quantised)
{
    size_t stride = stride_of(problem);
    *quantised = fl_alloc(ctx, problem->p + 1, stride * sizeof **quantised);
    if (!*quantised)
        return FL_ENOMEM;
    fl_pace pace = {.ctx = ctx};
    for (size_t j = 0; j < problem->p; j++) {
        round_vector(problem, problem->a + j * problem->n, problem->norms[j],
                     *quantised + j * stride);
        if (fl_pace_should_stop(&pace, 2 * stride))
            return FL_ESTOPPED;
    }
    return FL_OK;
}

__attribute__((always_inline)) static inline void
multiply(size_t blocks, size_t p, const int16_t *quantised, const int16_t *vector, double *products)
{
    for (size_t j = 0; j < p; j++, quantised += blocks * BLOCK) {
        int32_t sum = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < blocks * BLOCK; i++)
            sum += quantised[i] * vector[i];
        products[j] = sum;
    }
}

#ifdef __x86_64__
/* The sums are exact, so the result does not depend on the instruction set. */
__attribute__((target("avx2"))) static void multiply_by_avx2(size_t blocks, size_t p,
                                                             const int16_t *quantised,
                                                             const int16_t *vector,
                                                             double *products)
{
    multiply(blocks, p, quantised, vector, products);
}
#endif

void fl_quantised_correlate(const fl_least_squares *problem, int16_t *quantised,
                            const double *residual, double *correlations)
{
    size_t stride = stride_of(problem);
    int16_t *rounded = quantised + problem->p * stride;
    double norm = sqrt(fl_squared_length(problem->n, residual)), unit = norm / (LENGTH * LENGTH);
    round_vector(problem, residual, norm, rounded);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        multiply_by_avx2(stride / BLOCK, problem->p, quantised, rounded, correlations);
    else
#endif
        multiply(stride / BLOCK, problem->p, quantised, rounded, correlations);
    for (size_t j = 0; j < problem->p; j++)
        correlations[j] *= unit * problem->norms[j];
}
