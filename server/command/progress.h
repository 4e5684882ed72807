/* A line on standard error, if that is a terminal, that counts files and seconds. Any thread may
 * call these. */
#ifndef SERVER_PROGRESS_H
#define SERVER_PROGRESS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    pthread_mutex_t lock;
    size_t total;
    atomic_size_t done;
    double started;
    _Atomic double next_showing; /* infinite with no terminal */
    int shown_width;
} progress_line;

/* It shows at once for several files, and after a second for one. */
void progress_start(progress_line *progress, size_t files);

/* Shows it again if that is due. `now` is by fl_seconds. */
void progress_update(progress_line *progress, double now);

/* Wipes the line, and keeps it away until progress_resume, so that something else can be said. */
void progress_pause(progress_line *progress);
void progress_resume(progress_line *progress);

#endif
