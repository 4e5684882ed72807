#include "core/regression/factor.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/regression/qr.h"

/* Well above the rounding of C'C, so that Cholesky's pivots stay positive. */
static const double USUAL_DAMPING = 1e-13;

/* Columns factored between two polls. */
enum { PANEL = 128 };

fl_factor fl_factor_empty(size_t n)
{
    return (fl_factor){.n = n, .damping = USUAL_DAMPING};
}

void fl_factor_release(const fl_context *ctx, fl_factor *factor)
{
    fl_free(ctx, factor->columns);
    fl_free(ctx, factor->slot);
    fl_free(ctx, factor->triangle);
}

static double *row(const fl_factor *factor, size_t i)
{
    return factor->triangle + i * factor->capacity;
}

double *fl_factor_column(const fl_factor *factor, size_t i)
{
    return factor->columns + factor->slot[i] * factor->n;
}

fl_status fl_factor_reserve(const fl_context *ctx, fl_factor *factor, size_t capacity)
{
    double *columns = fl_resize(ctx, factor->columns, capacity, factor->n * sizeof *columns);
    if (!columns)
        return FL_ENOMEM;
    factor->columns = columns;
    size_t *slot = fl_resize(ctx, factor->slot, capacity, sizeof *slot);
    if (!slot)
        return FL_ENOMEM;
    factor->slot = slot;

    /* The four vectors follow R in its block. */
    fl_factor grown = *factor;
    grown.capacity = capacity;
    grown.triangle = fl_alloc(ctx, capacity + 4, capacity * sizeof(double));
    if (!grown.triangle)
        return FL_ENOMEM;
    grown.size = row(&grown, capacity);
    grown.rhs = row(&grown, capacity + 1);
    grown.moved = row(&grown, capacity + 2);
    grown.scratch = row(&grown, capacity + 3);
    for (size_t i = 0; i < factor->factored; i++)
        memcpy(row(&grown, i) + i, row(factor, i) + i, (factor->factored - i) * sizeof(double));
    for (size_t i = 0; i < factor->count; i++) {
        grown.size[i] = factor->size[i];
        grown.rhs[i] = grown.moved[i] = 0;
    }
    fl_free(ctx, factor->triangle);
    *factor = grown;
    return FL_OK;
}

/* Removals leave holes among the columns, which are closed only when BLAS needs a matrix. */
static void close_holes(fl_factor *factor)
{
    if (factor->count == 0 || factor->slot[factor->count - 1] == factor->count - 1)
        return;
    for (size_t i = 0; i < factor->count; i++)
        if (factor->slot[i] != i) {
            memcpy(factor->columns + i * factor->n, fl_factor_column(factor, i),
                   factor->n * sizeof(double));
            factor->slot[i] = i;
        }
}

double *fl_factor_append(fl_factor *factor, double size)
{
    close_holes(factor);
    size_t i = factor->count++;
    factor->slot[i] = i;
    factor->size[i] = size;
    factor->rhs[i] = factor->moved[i] = 0;
    return fl_factor_column(factor, i);
}

/* One block step of Cholesky's method. To LAPACK, R by rows is L = R' by columns. False if a pivot
 * is not positive. */
static bool extend_by_cholesky(fl_factor *factor, size_t added)
{
    size_t first = factor->factored;
    int n = (int)factor->n, k = (int)first, m = (int)added, stride = (int)factor->capacity;
    const double *fresh = fl_factor_column(factor, first);
    double *side = factor->triangle + first, *corner = row(factor, first) + first;

    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, m, n, 1, fresh, n, 0, corner, stride);
    for (size_t i = first; i < first + added; i++)
        row(factor, i)[i] += factor->damping * factor->size[i] * factor->size[i];
    if (k > 0) {
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, k, n, 1, fresh, n, factor->columns,
                    n, 0, side, stride);
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, m, k, 1,
                    factor->triangle, stride, side, stride);
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, m, k, -1, side, stride, 1, corner,
                    stride);
    }
    factor->factored += added;
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', m, corner, stride) == 0;
}

/* R of the QR decomposition of C under the diagonal sqrt(damping) size. */
static fl_status rebuild_by_reflections(const fl_context *ctx, fl_factor *factor)
{
    size_t k = factor->count;
    double *upper = fl_alloc_zeroed(ctx, k, k * sizeof *upper);
    if (!upper)
        return FL_ENOMEM;
    for (size_t i = 0; i < k; i++)
        upper[i * k + i] = sqrt(factor->damping) * factor->size[i];
    fl_status status = fl_qr_absorb(ctx, factor->n, k, factor->columns, upper);
    for (size_t i = 0; i < k; i++)
        cblas_dcopy((int)(k - i), upper + i * k + i, (int)k, row(factor, i) + i, 1);
    factor->factored = k;
    fl_free(ctx, upper);
    return status;
}

fl_status fl_factor_update(const fl_context *ctx, fl_factor *factor)
{
    close_holes(factor);
    while (factor->factored < factor->count) {
        size_t missing = factor->count - factor->factored;
        if (factor->damping < USUAL_DAMPING ||
            !extend_by_cholesky(factor, missing < PANEL ? missing : PANEL))
            return rebuild_by_reflections(ctx, factor);
        if (missing > PANEL && fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    return FL_OK;
}

void fl_factor_cut_damping(fl_factor *factor, int cuts)
{
    if (cuts > 0 || factor->damping < USUAL_DAMPING)
        factor->factored = 0;
    factor->damping = USUAL_DAMPING * pow(1e-3, cuts);
}

static void solve_triangle(const fl_factor *factor, enum CBLAS_TRANSPOSE transpose, double *vector)
{
    cblas_dtrsv(CblasRowMajor, CblasUpper, transpose, CblasNonUnit, (int)factor->count,
                factor->triangle, (int)factor->capacity, vector, 1);
}

void fl_factor_begin_descent(fl_factor *factor)
{
    solve_triangle(factor, CblasTrans, factor->rhs);
}

const double *fl_factor_step(fl_factor *factor)
{
    memcpy(factor->scratch, factor->rhs, factor->count * sizeof(double));
    solve_triangle(factor, CblasNoTrans, factor->scratch);
    return factor->scratch;
}

void fl_factor_advance(fl_factor *factor, const double *step, double fraction)
{
    for (size_t i = 0; i < factor->count; i++) {
        factor->moved[i] += fraction * step[i];
        factor->rhs[i] *= 1 - fraction;
    }
}

static void accumulate(fl_factor *factor, double scale, const double *coefficients, double *product)
{
    close_holes(factor);
    int n = (int)factor->n;
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, (int)factor->count, scale, factor->columns, n,
                coefficients, 1, 1, product, 1);
}

void fl_factor_end_descent(fl_factor *factor, double *residual)
{
    accumulate(factor, -1, factor->moved, residual);
    memset(factor->moved, 0, factor->count * sizeof(double));
}

void fl_factor_correlate(fl_factor *factor, const double *vector)
{
    close_holes(factor);
    int n = (int)factor->n;
    cblas_dgemv(CblasColMajor, CblasTrans, n, (int)factor->count, 1, factor->columns, n, vector, 1,
                0, factor->rhs, 1);
}

void fl_factor_multiply(fl_factor *factor, const double *coefficients, double *product)
{
    accumulate(factor, 1, coefficients, product);
}

static void drop_entry(void *array, size_t size, size_t i, size_t count)
{
    char *entry = (char *)array + i * size;
    memmove(entry, entry + size, (count - i - 1) * size);
}

/* Without column i, R has one entry below the diagonal in each later row. Givens rotations of
 * neighbouring rows clear them. */
static void retriangulate(fl_factor *factor, size_t i)
{
    size_t k = factor->factored--;
    for (size_t r = 0; r <= i; r++)
        drop_entry(row(factor, r), sizeof(double), i, k);
    for (size_t r = i; r + 1 < k; r++) {
        double *upper = row(factor, r) + r, *lower = row(factor, r + 1) + r;
        drop_entry(lower, sizeof(double), 0, k - r);
        double length = sqrt(*upper * *upper + *lower * *lower);
        double cosine = *upper / length, sine = *lower / length;
        cblas_drot((int)(k - r - 1), upper, 1, lower, 1, cosine, sine);
        double *rhs = factor->rhs + r, first = rhs[0];
        rhs[0] = cosine * first + sine * rhs[1];
        rhs[1] = cosine * rhs[1] - sine * first;
    }
}

void fl_factor_remove(fl_factor *factor, size_t i, double *residual)
{
    cblas_daxpy((int)factor->n, -factor->moved[i], fl_factor_column(factor, i), 1, residual, 1);
    if (i < factor->factored)
        retriangulate(factor, i);
    drop_entry(factor->slot, sizeof(size_t), i, factor->count);
    drop_entry(factor->size, sizeof(double), i, factor->count);
    drop_entry(factor->moved, sizeof(double), i, factor->count);
    factor->count--;
}

void fl_factor_merge(fl_factor *factor, size_t i, size_t j, double *residual)
{
    for (size_t r = 0; r <= i; r++)
        row(factor, r)[j] += row(factor, r)[i];
    cblas_daxpy((int)factor->n, 1, fl_factor_column(factor, i), 1, fl_factor_column(factor, j), 1);
    factor->size[j] += factor->size[i];
    factor->moved[i] -= factor->moved[j];
    fl_factor_remove(factor, i, residual);
}
