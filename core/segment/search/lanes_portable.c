#define TARGET
#define KERNEL fl_search_portable
#include "core/segment/search/kernel_table.h"

const fl_search_kernel *fl_search_kernel_best(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return &fl_search_avx512;
    if (__builtin_cpu_supports("avx2"))
        return &fl_search_avx2;
#endif
    return &fl_search_portable;
}
