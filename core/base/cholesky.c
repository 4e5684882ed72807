#include "core/base/cholesky.h"

#include <math.h>

bool fl_cholesky_solve(size_t n, double *a, size_t stride, double *b)
{
    for (size_t i = 0; i < n; i++) {
        double *row = a + i * stride;
        for (size_t j = 0; j <= i; j++) {
            const double *above = a + j * stride;
            for (size_t k = 0; k < j; k++)
                row[j] -= row[k] * above[k];
            if (j == i && !(row[i] > 0))
                return false;
            row[j] = j < i ? row[j] / above[j] : sqrt(row[i]);
        }
        for (size_t k = 0; k < i; k++)
            b[i] -= row[k] * b[k];
        b[i] /= row[i];
    }
    for (size_t i = n; i-- > 0;) {
        for (size_t k = i + 1; k < n; k++)
            b[i] -= a[k * stride + i] * b[k];
        b[i] /= a[i * stride + i];
    }
    return true;
}
