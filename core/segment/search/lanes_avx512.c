#include "core/segment/search/kernel.h"

#ifdef __x86_64__
#define TARGET __attribute__((target("avx512f,avx512dq,avx512vl")))
#define KERNEL fl_search_avx512
#include "core/segment/search/kernel_table.h"
#endif
