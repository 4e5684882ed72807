#include "core/signal/path.h"

#include <string.h>

#include "core/signal/levels.h"

void fl_path_start(const fl_series *series, fl_path path)
{
    memset(path.fuse_lambda, 0, (series->n - 1) * sizeof *path.fuse_lambda);
    fl_levels_signs(series->n, series->y, path.jump_signs);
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
