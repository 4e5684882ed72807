#include "core/regression/puffer_design.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/regression/regression.h"
#include "core/signal/levels.h"

typedef struct {
    int n, p, k; /* k = min(n, p) */
    int rank;
    double *d;           /* k */
    double *vt;          /* k x p, row-major */
    double *u;           /* n x k, row-major */
    double *coordinates; /* k: D^-1 U' y */
} decomposition;

bool fl_puffer_design_fits(size_t n, size_t p)
{
    double cells = (double)n * (double)p;
    return cells <= FL_PUFFER_MAX_CELLS && p <= FL_REGRESSION_MAX_COLUMNS &&
           cells * (double)(n < p ? n : p) <= FL_PUFFER_MAX_WORK;
}

/* To LAPACK, X by rows is X' = V D U' by columns. A size of -1 only asks for the best size. */
static int call_lapack(decomposition *svd, double *x, double *work, int size, int *integers)
{
    return LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, 'S', svd->p, svd->n, x, svd->p, svd->d, svd->vt,
                               svd->p, svd->u, svd->k, work, size, integers);
}

static fl_status decompose(const fl_context *ctx, const double *x, decomposition *svd)
{
    double size = 0;
    call_lapack(svd, NULL, &size, -1, NULL);
    size_t cells = (size_t)svd->n * (size_t)svd->p;
    double *copy = fl_alloc(ctx, cells + (size_t)size, sizeof *copy);
    int *integers = fl_alloc(ctx, 8 * (size_t)svd->k, sizeof *integers);
    fl_status status = FL_ENOMEM;
    if (copy && integers) {
        memcpy(copy, x, cells * sizeof *copy);
        status = call_lapack(svd, copy, copy + cells, (int)size, integers) ? FL_ENOCONVERGE : FL_OK;
    }
    fl_free(ctx, copy);
    fl_free(ctx, integers);
    return status;
}

static bool all_finite(int count, const double *values)
{
    for (int i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

static fl_status transform(decomposition *svd, const double *y, fl_puffer out)
{
    int n = svd->n, p = svd->p, k = svd->k;
    double negligible = svd->d[0] * DBL_EPSILON * (n > p ? n : p);
    while (svd->rank < k && svd->d[svd->rank] > negligible)
        svd->rank++;
    cblas_dgemv(CblasRowMajor, CblasTrans, n, k, 1, svd->u, k, y, 1, 0, svd->coordinates, 1);
    for (int i = 0; i < k; i++)
        svd->coordinates[i] = i < svd->rank ? svd->coordinates[i] / svd->d[i] : 0;

    cblas_dgemv(CblasRowMajor, CblasTrans, k, p, 1, svd->vt, p, svd->coordinates, 1, 0, out.scores,
                1);
    if (out.a)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, n, k, 1, svd->u, k, svd->coordinates, 1, 0, out.a,
                    1);
    if (out.singular_values)
        cblas_dcopy(svd->rank, svd->d, 1, out.singular_values, 1);
    return isfinite(svd->d[0]) && all_finite(k, svd->coordinates) ? FL_OK : FL_ERANGE;
}

/* U has orthonormal columns, so |a - Z theta| = |D^-1 U'y - V' theta|: a problem of `rank` rows. */
static fl_status lasso(const fl_context *ctx, const decomposition *svd, double lambda,
                       fl_puffer out)
{
    size_t p = (size_t)svd->p;
    /* At lambda 0 the scores are the shortest of the many solutions. */
    if (svd->rank == svd->p || svd->rank == 0 || lambda == 0) {
        memcpy(out.coefficients, out.scores, p * sizeof(double));
        fl_levels_shrink(p, lambda, out.coefficients);
        return FL_OK;
    }
    fl_regression data = {.n = (size_t)svd->rank, .p = p, .x = svd->vt, .y = svd->coordinates};
    fl_grid grid = fl_grid_of((fl_penalty){lambda / svd->rank, 0});
    fl_regression_fit fit = {.scaled_coefficients = out.coefficients};
    return fl_regression_solve(ctx, &data, &grid, (fl_new_rows){0}, &fit);
}

fl_status fl_puffer_design(const fl_context *ctx, size_t n, size_t p, const double *x,
                           const double *y, double lambda, fl_puffer out, size_t *rank)
{
    size_t k = n < p ? n : p;
    if (k == 0 || !fl_puffer_design_fits(n, p) || !(lambda >= 0))
        return FL_EINVAL;
    double *block = fl_alloc_zeroed(ctx, k, (n + p + 2) * sizeof *block);
    if (!block)
        return FL_ENOMEM;
    decomposition svd = {(int)n, (int)p, (int)k, .d = block, .coordinates = block + k};
    svd.vt = block + 2 * k;
    svd.u = svd.vt + k * p;

    fl_status status = decompose(ctx, x, &svd);
    if (status == FL_OK)
        status = fl_should_stop(ctx) ? FL_ESTOPPED : transform(&svd, y, out);
    if (status == FL_OK && out.coefficients)
        status = lasso(ctx, &svd, lambda, out);
    *rank = (size_t)svd.rank;
    fl_free(ctx, block);
    return status;
}
