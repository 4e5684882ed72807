#include "server/resources/job.h"

#include <poll.h>

#include "core/base/clock.h"
#include "server/resources/wait.h"

/* In seconds. */
static const double check_interval = 0.001, client_check_interval = 0.05;
static const double quick_allowance = 0.005;
static const double turn_length = 0.2, longest_wait = 30;

enum { MOST_CHECKS_IN_QUICK_LANE = 10 };

static void stop(request_job *job, job_state why)
{
    job_state running = JOB_RUNNING;
    atomic_compare_exchange_strong(&job->state, &running, why);
}

/* libmicrohttpd does not look at the socket while a handler runs. */
static void check_client(request_job *job, double now)
{
    if (now < job->next_client_check)
        return;
    job->next_client_check = now + client_check_interval;
    if (poll(&(struct pollfd){.fd = job->socket, .events = POLLRDHUP}, 1, 0) > 0)
        stop(job, JOB_ABANDONED);
}

/* The job's clock runs while any of its threads works. */
static void count_working(request_job *job, ptrdiff_t change)
{
    pthread_mutex_lock(&job->clock_lock);
    double now = fl_seconds();
    if (job->threads_working == 0)
        job->seconds_queued = job->seconds_queued + (now - job->all_waiting_since);
    job->threads_working += change;
    job->all_waiting_since = now;
    pthread_mutex_unlock(&job->clock_lock);
}

typedef struct {
    request_job *job;
    double since;
} queue_visit;

static bool gives_up(void *argument)
{
    const queue_visit *visit = argument;
    request_job *job = visit->job;
    double now = fl_seconds();
    check_client(job, now);
    /* One that has had a turn is sure of another, and its work should not be lost. */
    if (!job->has_slot && now - visit->since > longest_wait)
        stop(job, JOB_CROWDED_OUT);
    if (budget_wants_back(&job->resources->memory, &job->account))
        stop(job, JOB_DISPLACED);
    return job->state != JOB_RUNNING;
}

static void leave_quick_lane(request_job *job)
{
    if (job->in_quick_lane)
        slots_leave_quick_lane(&job->resources->slots);
    job->in_quick_lane = false;
}

/* Slots are all alike, so a borrowed thread can give up its turn just as the owner can. */
static void wait_for_turn(request_job *job)
{
    compute_slots *slots = &job->resources->slots;
    queue_visit visit = {job, fl_seconds()};
    count_working(job, -1);
    if (job->has_slot) {
        slots_yield(slots, gives_up, &visit);
    } else {
        leave_quick_lane(job);
        job->has_slot = slots_take(slots, gives_up, &visit);
        if (!job->has_slot)
            stop(job, JOB_CROWDED_OUT);
    }
    job->turn_started = fl_seconds();
    count_working(job, 1);
}

/* A patient wait may take seconds, so it must keep no one from computing. */
static bool wait_for_memory(void *host, bool patient)
{
    request_job *job = host;
    count_working(job, -1);
    pause_for(check_interval);
    count_working(job, 1);
    check_client(job, fl_seconds());
    bool in_the_way = job->in_quick_lane || job->resources->slots.queued > 0;
    if (job->state == JOB_RUNNING && patient && in_the_way)
        wait_for_turn(job);
    return job->state == JOB_RUNNING;
}

/* By processor time, as on a busy machine a brief job may be long under way. That clock costs a
 * system call, so it is first read at the first check. */
static bool has_outrun_allowance(request_job *job)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    double cpu = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (job->cpu_when_first_seen == 0)
        job->cpu_when_first_seen = cpu;
    return cpu - job->cpu_when_first_seen > quick_allowance;
}

static bool must_wait(request_job *job, double now)
{
    if (job->has_slot)
        return job->resources->slots.queued > 0 && now - job->turn_started > turn_length;
    /* A job that waits for another's SVD uses no processor, but must not keep its lane. Unlike one
     * that the kernel has merely set aside, it goes on checking. */
    return has_outrun_allowance(job) || ++job->checks_in_quick_lane > MOST_CHECKS_IN_QUICK_LANE;
}

static bool should_stop(void *host)
{
    request_job *job = host;
    double now = fl_seconds();
    if (now >= job->next_check) {
        job->next_check = now + check_interval;
        if (now - job->started - job->seconds_queued > job->resources->timeout)
            stop(job, JOB_TIMED_OUT);
        check_client(job, now);
        if (job->state == JOB_RUNNING && must_wait(job, now))
            wait_for_turn(job);
    }
    return job->state != JOB_RUNNING;
}

static size_t borrow_threads(void *host, size_t wanted)
{
    request_job *job = host;
    compute_slots *slots = &job->resources->slots;
    if (!job->has_slot) {
        if (slots_take_idle(slots, 1) == 0)
            return 0;
        leave_quick_lane(job);
        job->has_slot = true;
    }
    size_t taken = slots_take_idle(slots, wanted);
    count_working(job, (ptrdiff_t)taken);
    return taken;
}

static void return_threads(void *host, size_t count)
{
    request_job *job = host;
    count_working(job, -(ptrdiff_t)count);
    slots_release(&job->resources->slots, count);
}

/* A job queues before it grows large, so that those who wait hold little. */
static void *resize(void *host, void *block, size_t bytes)
{
    request_job *job = host;
    if (job->in_quick_lane && bytes > 0 && job->account.held + bytes > LARGE_ACCOUNT)
        wait_for_turn(job);
    if (bytes > 0 && job->state != JOB_RUNNING)
        return NULL;
    return budget_resize(&job->resources->memory, &job->account, block, bytes);
}

void job_init(request_job *job, job_resources *resources, int socket)
{
    *job = (request_job){
        .context = {resize, should_stop, borrow_threads, return_threads, resources->slots.count,
                    job},
        .resources = resources,
        .socket = socket,
        .clock_lock = PTHREAD_MUTEX_INITIALIZER,
        .threads_working = 1,
    };
}

bool job_begin(request_job *job)
{
    budget_begin_job(&job->resources->memory, &job->account, wait_for_memory, job);
    job->in_quick_lane = job->account.held <= LARGE_ACCOUNT;
    if (job->in_quick_lane)
        slots_enter_quick_lane(&job->resources->slots);
    job->turn_started = job->started = fl_seconds();
    job->next_check = job->started + check_interval;
    job->next_client_check = job->started + client_check_interval;
    if (!job->in_quick_lane)
        wait_for_turn(job);
    return job->state == JOB_RUNNING;
}

void job_end(request_job *job)
{
    budget_end_job(&job->resources->memory, &job->account);
    leave_quick_lane(job);
    if (job->has_slot)
        slots_release(&job->resources->slots, 1);
    job->has_slot = false;
}
