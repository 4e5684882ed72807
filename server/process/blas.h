/* OpenBLAS maps a buffer for each thread that is inside it at once, and keeps them for later
 * callers. If it cannot map one, it tries again for ever. */
#ifndef SERVER_BLAS_H
#define SERVER_BLAS_H

#include <stddef.h>

/* The most that a buffer takes on any common architecture, with its guard page. */
enum { BLAS_BUFFER_BYTES = 129 << 20, BLAS_MOST_CALLERS = 128 };

/* Has it map so many now, which must fit. So many callers at once then never need another. */
void blas_reserve_buffers(size_t count);

#endif
