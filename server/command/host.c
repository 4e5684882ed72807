#include "server/command/host.h"

#include <math.h>

#include "core/base/clock.h"

void host_init(command_host *host, const server_options *limits)
{
    budget_init(&host->memory, limits->max_memory);
    slots_init(&host->slots, limits->threads, 0, 0);
    slots_take_idle(&host->slots, 1);
}

static void *resize(void *argument, void *block, size_t bytes)
{
    host_share *share = argument;
    return budget_resize(&share->host->memory, &share->account, block, bytes);
}

static bool should_stop(void *argument)
{
    host_share *share = argument;
    double now = fl_seconds();
    progress_update(&share->host->progress, now);
    return now > share->deadline;
}

static size_t borrow_threads(void *share, size_t wanted)
{
    return slots_take_idle(&((host_share *)share)->host->slots, wanted);
}

static void return_threads(void *share, size_t count)
{
    slots_release(&((host_share *)share)->host->slots, count);
}

void host_share_init(host_share *share, command_host *host)
{
    *share = (host_share){
        .context = {resize, should_stop, borrow_threads, return_threads, host->slots.count, share},
        .host = host,
        .deadline = INFINITY};
}
