/* X is the pseudo-inverse of the bidiagonal matrix B that takes differences: B = V D^-1 U'. B maps
 * signals that are even about their middle to odd differences, and odd signals to even ones. In
 * the orthonormal bases (e[i] +- e[last - i]) / sqrt(2) it is therefore two bidiagonal blocks of
 * half the size, which LAPACK's dbdsdc decomposes in a quarter of the time and half the memory. */
#include "core/preconditioned/svd.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { EVEN, ODD, PARITIES };

/* One block, as V diag(s) U' in column-major order. The even block gets a last row of zeros to make
 * it square, and so a last singular value of 0, which belongs to the constant signal. */
typedef struct {
    size_t size;
    double *s, *v, *ut;
} block;

static size_t block_size(size_t n, size_t parity)
{
    return parity == EVEN ? (n + 1) / 2 : n / 2;
}

static size_t block_values(size_t size)
{
    return size + 2 * size * size;
}

static block block_of(const fl_svd *svd, size_t parity)
{
    size_t size = block_size(svd->n, parity);
    double *s = svd->factors + (parity == ODD ? block_values(block_size(svd->n, EVEN)) : 0);
    return (block){.size = size, .s = s, .v = s + size, .ut = s + size + size * size};
}

size_t fl_svd_size(size_t n)
{
    return block_values(block_size(n, EVEN)) + block_values(block_size(n, ODD));
}

/* Rows are (-1, 1), but for those that meet the middle of the signal. */
static void write_bidiagonal(size_t n, size_t parity, double *diagonal, double *above)
{
    size_t size = block_size(n, parity);
    for (size_t i = 0; i < size; i++) {
        diagonal[i] = -1;
        above[i] = 1;
    }
    if (parity == EVEN)
        diagonal[size - 1] = 0;
    if (parity == EVEN && n % 2 == 1 && size > 1)
        above[size - 2] = M_SQRT2;
    if (parity == ODD && n % 2 == 0)
        diagonal[size - 1] = -M_SQRT2;
}

typedef struct {
    const fl_context *ctx;
    const fl_svd *svd;
} decomposition_job;

static fl_status decompose_block(void *shared, size_t parity, size_t worker)
{
    (void)worker;
    const decomposition_job *job = shared;
    block b = block_of(job->svd, parity);
    if (b.size == 0)
        return FL_OK;
    double *above = fl_alloc(job->ctx, b.size + (3 * b.size + 4) * b.size, sizeof *above);
    lapack_int *indices = fl_alloc(job->ctx, 8 * b.size, sizeof *indices);
    fl_status status = FL_ENOMEM;
    if (above && indices) {
        write_bidiagonal(job->svd->n, parity, b.s, above);
        lapack_int size = (lapack_int)b.size;
        lapack_int info =
            LAPACKE_dbdsdc_work(LAPACK_COL_MAJOR, 'U', 'I', size, b.s, above, b.v, size, b.ut, size,
                                NULL, NULL, above + b.size, indices);
        status = info == 0 ? FL_OK : FL_ENOCONVERGE;
    }
    fl_free(job->ctx, above);
    fl_free(job->ctx, indices);
    return status;
}

fl_status fl_svd_compute(const fl_context *ctx, const fl_svd *svd)
{
    /* Blocks this small take less time than starting a thread. */
    enum { LEAST_FOR_THREADS = 64 };
    decomposition_job job = {ctx, svd};
    if (svd->n >= LEAST_FOR_THREADS)
        return fl_parallel_for(ctx, PARITIES, decompose_block, &job);
    fl_status status = decompose_block(&job, EVEN, 0);
    return status == FL_OK ? decompose_block(&job, ODD, 0) : status;
}

/* The k-th singular vector of B, counted from its least value, changes sign k times. So the values
 * come from the two blocks in turn. */
void fl_svd_singular_values(const fl_svd *svd, double *values)
{
    for (size_t k = 1; k < svd->n; k++) {
        block b = block_of(svd, k % 2);
        values[k - 1] = 1 / b.s[b.size - 1 - k / 2];
    }
}

/* The coordinates of n values in the basis of one parity. */
static void fold(size_t n, const double *values, size_t parity, double *half)
{
    double mirror = parity == EVEN ? 1 : -1;
    for (size_t i = 0; i < n / 2; i++)
        half[i] = M_SQRT1_2 * (values[i] + mirror * values[n - 1 - i]);
    if (parity == EVEN && n % 2 == 1)
        half[n / 2] = values[n / 2];
}

static void add_unfolded(size_t n, const double *half, size_t parity, double *values)
{
    double mirror = parity == EVEN ? 1 : -1;
    for (size_t i = 0; i < n / 2; i++) {
        values[i] += M_SQRT1_2 * half[i];
        values[n - 1 - i] += mirror * M_SQRT1_2 * half[i];
    }
    if (parity == EVEN && n % 2 == 1)
        values[n / 2] += half[n / 2];
}

static void multiply(size_t size, CBLAS_TRANSPOSE transpose, const double *matrix, const double *in,
                     double *out)
{
    blasint order = (blasint)size;
    cblas_dgemv(CblasColMajor, transpose, order, order, 1, matrix, order, in, 1, 0, out, 1);
}

/* With c = D^-1 U'y: a = U c, and as Z = U V', scores = V c. */
fl_status fl_svd_transform(const fl_context *ctx, const fl_svd *svd, const double *y, double *a,
                           double *scores)
{
    size_t n = svd->n, longest = block_size(n, EVEN);
    double *half = fl_alloc_zeroed(ctx, 2 * longest, sizeof *half);
    if (!half)
        return FL_ENOMEM;
    double *c = half + longest;
    memset(scores, 0, (n - 1) * sizeof *scores);
    if (a)
        memset(a, 0, n * sizeof *a);
    for (size_t parity = EVEN; parity < PARITIES && n > 1; parity++) {
        block b = block_of(svd, parity);
        fold(n, y, parity, half);
        multiply(b.size, CblasNoTrans, b.ut, half, c);
        for (size_t k = 0; k < b.size; k++)
            c[k] *= b.s[k];
        if (a) {
            multiply(b.size, CblasTrans, b.ut, c, half);
            add_unfolded(n, half, parity, a);
        }
        multiply(b.size, CblasNoTrans, b.v, c, half);
        add_unfolded(n - 1, half, !parity, scores);
    }
    fl_free(ctx, half);
    return FL_OK;
}
