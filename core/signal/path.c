#include "core/signal/path.h"

void fl_path_start(const fl_series *series, fl_path path)
{
    const double *y = series->y;
    for (size_t i = 0, boundaries = series->n - 1; i < boundaries; i++) {
        path.jump_signs[i] = (int8_t)((y[i + 1] > y[i]) - (y[i + 1] < y[i]));
        path.fuse_lambda[i] = 0;
    }
    for (size_t g = 1; g < series->n_groups; g++)
        path.jump_signs[fl_group_start(series, g) - 1] = 0;
}

double fl_path_lambda_max(size_t n, fl_path path)
{
    double most = 0;
    for (size_t i = 0; i + 1 < n; i++)
        most = path.fuse_lambda[i] > most ? path.fuse_lambda[i] : most;
    return most;
}
