#include "core/segment/search/kernel.h"

#ifdef __x86_64__
#define TARGET __attribute__((target("avx2")))
#define KERNEL fl_search_avx2
#include "core/segment/search/kernel_table.h"
#endif
