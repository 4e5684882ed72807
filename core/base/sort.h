#ifndef FL_SORT_H
#define FL_SORT_H

#include <stdint.h>

#include "core/base/context.h"

/* Fills order with 0 to n - 1 so that keys[order[i]] ascends; ties keep their order. No key is NaN.
 * A radix sort: O(n) time, and 20 bytes a key of scratch. */
fl_status fl_sort_order(const fl_context *ctx, size_t n, const double *keys, uint32_t *order);

#endif
