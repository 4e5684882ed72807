#include <unistd.h>

#include "core/base/clock.h"
#include "server/resources/job.h"
#include "tests/support/suite.h"

static job_resources resources;

static void provide(size_t threads, double timeout)
{
    budget_init(&resources.memory, 64 << 20);
    slots_init(&resources.slots, threads, 8, 100);
    resources.timeout = timeout;
}

static const fl_context *begin(request_job *job)
{
    job_init(job, &resources, -1);
    ck_assert(job_begin(job));
    return &job->context;
}

START_TEST(takes_a_slot_only_to_grow_large)
{
    request_job job;
    provide(2, 100);
    const fl_context *ctx = begin(&job);
    fl_free(ctx, fl_alloc(ctx, 1000, 1));
    ck_assert_uint_eq(resources.slots.busy, 0);
    fl_free(ctx, fl_alloc(ctx, 2, LARGE_ACCOUNT));
    ck_assert_uint_eq(resources.slots.busy, 1);
    job_end(&job);
    ck_assert_uint_eq(resources.slots.busy, 0);
}
END_TEST

/* Otherwise a few dozen requests that wait for one SVD would hold up every small request. */
START_TEST(leaves_the_quick_lane_even_if_it_only_waits)
{
    request_job job;
    provide(2, 100);
    const fl_context *ctx = begin(&job);
    for (int checks = 0; checks < 20; checks++) {
        usleep(2000);
        ck_assert(!fl_should_stop(ctx));
    }
    ck_assert_uint_eq(resources.slots.busy, 1);
    job_end(&job);
}
END_TEST

START_TEST(stays_brief_if_the_machine_sets_it_aside)
{
    request_job job;
    provide(2, 1000);
    const fl_context *ctx = begin(&job);
    usleep(150000);
    ck_assert(!fl_should_stop(ctx));
    ck_assert_uint_eq(resources.slots.busy, 0);
    job_end(&job);
}
END_TEST

START_TEST(borrows_only_idle_threads)
{
    request_job first, second;
    provide(4, 100);
    ck_assert_uint_eq(begin(&first)->borrow_threads(&first, 2), 2);
    ck_assert_uint_eq(begin(&second)->borrow_threads(&second, 3), 0);
    first.context.return_threads(&first, 2);
    job_end(&first);
    ck_assert_uint_eq(second.context.borrow_threads(&second, 9), 3);
}
END_TEST

static void *release_after_a_wait(void *unused)
{
    while (resources.slots.queued == 0)
        usleep(1000);
    usleep(300000);
    slots_release(&resources.slots, 1);
    return unused;
}

START_TEST(time_in_the_queue_is_not_computing)
{
    request_job job;
    pthread_t holder;
    provide(1, 0.2);
    double start = fl_seconds();
    slots_take_idle(&resources.slots, 1);
    pthread_create(&holder, NULL, release_after_a_wait, NULL);
    const fl_context *ctx = begin(&job);
    fl_free(ctx, fl_alloc(ctx, 2, LARGE_ACCOUNT));
    pthread_join(holder, NULL);
    ck_assert_double_ge(job.seconds_queued, 0.3);
    bool stopped = fl_should_stop(ctx);
    /* A busy machine may really have held it up for that long outside the queue. */
    ck_assert(!stopped || fl_seconds() - start - job.seconds_queued > resources.timeout);
    usleep(250000);
    ck_assert(fl_should_stop(ctx));
    ck_assert_int_eq(job.state, JOB_TIMED_OUT);
}
END_TEST

static atomic_int tasks_begun;
static pthread_t owner;

/* Each of two threads gets a task. The owner's ends at once, and the other must then queue. */
static fl_status queue_if_borrowed(void *shared, size_t index, size_t worker)
{
    (void)index, (void)worker;
    request_job *job = shared;
    for (tasks_begun++; tasks_begun < 2;)
        usleep(1000);
    while (!pthread_equal(pthread_self(), owner) && job->seconds_queued < 0.3) {
        if (fl_should_stop(&job->context))
            return FL_ESTOPPED;
        usleep(1000);
    }
    return FL_OK;
}

static bool never(void *unused)
{
    (void)unused;
    return false;
}

static void *hold_both_slots(void *unused)
{
    while (tasks_begun < 2)
        usleep(1000);
    slots_take(&resources.slots, never, NULL);
    slots_take(&resources.slots, never, NULL);
    release_after_a_wait(NULL);
    slots_release(&resources.slots, 1);
    return unused;
}

START_TEST(nor_is_the_time_that_a_borrowed_thread_queues)
{
    request_job job;
    pthread_t holder;
    provide(2, 30);
    owner = pthread_self();
    pthread_create(&holder, NULL, hold_both_slots, NULL);
    ck_assert_int_eq(fl_parallel_for(begin(&job), 2, queue_if_borrowed, &job), FL_OK);
    pthread_join(holder, NULL);
    ck_assert_double_ge(job.seconds_queued, 0.3);
    job_end(&job);
    ck_assert_uint_eq(resources.slots.busy, 0);
}
END_TEST

static atomic_bool has_had_turn;

static void *take_one_turn(void *unused)
{
    has_had_turn = slots_take(&resources.slots, never, NULL);
    slots_release(&resources.slots, 1);
    return unused;
}

START_TEST(the_clock_runs_while_any_thread_works)
{
    request_job job;
    pthread_t holder;
    provide(2, 1000);
    const fl_context *ctx = begin(&job);
    ck_assert_uint_eq(ctx->borrow_threads(&job, 1), 1);
    pthread_create(&holder, NULL, take_one_turn, NULL);
    while (!has_had_turn) {
        ck_assert(!fl_should_stop(ctx));
        usleep(1000);
    }
    pthread_join(holder, NULL);
    ck_assert_double_eq(job.seconds_queued, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, takes_a_slot_only_to_grow_large);
    tcase_add_test(tests, leaves_the_quick_lane_even_if_it_only_waits);
    tcase_add_test(tests, stays_brief_if_the_machine_sets_it_aside);
    tcase_add_test(tests, borrows_only_idle_threads);
    tcase_add_test(tests, time_in_the_queue_is_not_computing);
    tcase_add_test(tests, nor_is_the_time_that_a_borrowed_thread_queues);
    tcase_add_test(tests, the_clock_runs_while_any_thread_works);
}
