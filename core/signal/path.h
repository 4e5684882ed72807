/* A whole solution path in O(n) memory, for methods whose segments only merge as the penalty grows.
 * Boundary i lies between samples i and i + 1. It is a jump of sign jump_signs[i] while the penalty
 * is below fuse_lambda[i], and fused from there on. Both are 0 between equal samples and between
 * groups. */
#ifndef FL_PATH_H
#define FL_PATH_H

#include <stdint.h>

#include "core/signal/series.h"

/* The caller owns the arrays, of n - 1 values each. */
typedef struct {
    double *fuse_lambda;
    int8_t *jump_signs;
} fl_path;

/* Sets the signs to those of the differences in y, and each fuse_lambda to 0. */
void fl_path_start(const fl_series *series, fl_path path);

/* The least penalty that fuses each group of a series of n samples. */
double fl_path_lambda_max(size_t n, fl_path path);

#endif
