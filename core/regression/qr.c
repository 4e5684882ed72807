#include "core/regression/qr.h"

#include <lapacke.h>

enum { ROWS = 256, REFLECTORS = 16 };

fl_status fl_qr_absorb(const fl_context *ctx, size_t n, size_t k, const double *a, double *upper)
{
    double *rows = fl_alloc(ctx, k, (ROWS + 2 * REFLECTORS) * sizeof *rows);
    if (!rows)
        return FL_ENOMEM;
    double *reflectors = rows + k * ROWS, *work = reflectors + k * REFLECTORS;
    int width = (int)k, block = k < REFLECTORS ? width : REFLECTORS;

    fl_status status = FL_OK;
    for (size_t first = 0; first < n && status == FL_OK; first += ROWS) {
        int height = (int)(n - first < ROWS ? n - first : ROWS);
        LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', height, width, a + first, (int)n, rows, height);
        if (LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, height, width, 0, block, upper, width, rows,
                                height, reflectors, block, work) != 0)
            status = FL_EINVAL;
        else if (fl_should_stop(ctx))
            status = FL_ESTOPPED;
    }
    fl_free(ctx, rows);
    return status;
}
