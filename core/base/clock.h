#ifndef FL_CLOCK_H
#define FL_CLOCK_H

#include <time.h>

/* Seconds on a clock that never goes back. For hosts and timings: no result depends on it. */
static inline double fl_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
