#include "server/command/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/clock.h"

/* In seconds. */
static const double interval = 0.1, delay_for_one_file = 1;

void progress_start(progress_line *progress, size_t files)
{
    double now = fl_seconds(), first = files > 1 ? now : now + delay_for_one_file;
    *progress = (progress_line){.lock = PTHREAD_MUTEX_INITIALIZER,
                                .total = files,
                                .started = now,
                                .next_showing = isatty(STDERR_FILENO) ? first : INFINITY};
    progress_update(progress, now);
}

void progress_update(progress_line *progress, double now)
{
    if (now < progress->next_showing || pthread_mutex_trylock(&progress->lock) != 0)
        return;
    progress->next_showing = now + interval;
    progress->shown_width =
        fprintf(stderr, "\r%zu of %zu file%s done, %.0f s", (size_t)progress->done, progress->total,
                progress->total > 1 ? "s" : "", fabs(now - progress->started));
    pthread_mutex_unlock(&progress->lock);
}

void progress_pause(progress_line *progress)
{
    pthread_mutex_lock(&progress->lock);
    if (progress->shown_width > 0)
        fprintf(stderr, "\r%*s\r", progress->shown_width, "");
    progress->shown_width = 0;
}

void progress_resume(progress_line *progress)
{
    pthread_mutex_unlock(&progress->lock);
}
