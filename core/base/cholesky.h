/* A Cholesky solver for a dozen unknowns or so, where a call of LAPACK would reserve its large
 * buffers. */
#ifndef FL_CHOLESKY_H
#define FL_CHOLESKY_H

#include <stdbool.h>
#include <stddef.h>

/* Solves A x = b, where A is symmetric and n by n, in rows `stride` apart. Reads its lower triangle
 * and overwrites that with the factor, and b with x. False if A is not positive definite. */
bool fl_cholesky_solve(size_t n, double *a, size_t stride, double *b);

#endif
