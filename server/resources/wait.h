#ifndef SERVER_WAIT_H
#define SERVER_WAIT_H

#include <pthread.h>
#include <time.h>

/* The time of day some seconds from now, as timed waits take it. Callers wait briefly and judge
 * their deadlines by fl_seconds, which setting the clock does not move. */
static inline struct timespec time_after(double seconds)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long long nanoseconds = time.tv_nsec + (long long)(seconds * 1e9);
    time.tv_sec += (time_t)(nanoseconds / 1000000000);
    time.tv_nsec = (long)(nanoseconds % 1000000000);
    return time;
}

static inline void wait_at_most(pthread_cond_t *signal, pthread_mutex_t *lock, double seconds)
{
    struct timespec until = time_after(seconds);
    pthread_cond_timedwait(signal, lock, &until);
}

static inline void pause_for(double seconds)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

#endif
