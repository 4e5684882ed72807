#include <stdint.h>
#include <unistd.h>

#include "tests/support/host.h"
#include "tests/support/suite.h"

enum { TASKS = 1000, THREADS = 4 };

typedef struct {
    int runs[TASKS];
    size_t by_worker[THREADS]; /* unguarded: the thread sanitizer sees a shared worker */
    size_t failing_index;
} tally;

static fl_status count_run(void *shared, size_t index, size_t worker)
{
    tally *counts = shared;
    counts->runs[index]++;
    counts->by_worker[worker]++;
    return index == counts->failing_index ? FL_ERANGE : FL_OK;
}

START_TEST(each_task_runs_once)
{
    test_host host;
    tally counts = {.failing_index = TASKS};
    ck_assert_int_eq(fl_parallel_for(test_host_init(&host, THREADS), TASKS, count_run, &counts),
                     FL_OK);
    for (size_t i = 0; i < TASKS; i++)
        ck_assert_int_eq(counts.runs[i], 1);
    ck_assert_uint_eq(host.lent_threads, 0);
}
END_TEST

typedef struct {
    test_host host;
    size_t slow_worker;
    atomic_size_t begun;
} uneven_tasks;

/* Each worker gets one task. The slow one ends only when all other threads have been given back. */
static fl_status outlast_the_others(void *shared, size_t index, size_t worker)
{
    (void)index;
    uneven_tasks *tasks = shared;
    tasks->begun++;
    while (tasks->begun < THREADS || (worker == tasks->slow_worker && tasks->host.lent_threads > 0))
        usleep(1000);
    return FL_OK;
}

START_TEST(a_thread_with_no_task_left_is_given_back_at_once)
{
    uneven_tasks tasks = {.slow_worker = (size_t)_i};
    const fl_context *ctx = test_host_init(&tasks.host, THREADS);
    ck_assert_int_eq(fl_parallel_for(ctx, THREADS, outlast_the_others, &tasks), FL_OK);
    ck_assert_uint_eq(tasks.host.lent_threads, 0);
}
END_TEST

START_TEST(a_failure_ends_the_loop)
{
    tally counts = {.failing_index = 3};
    ck_assert_int_eq(fl_parallel_for(NULL, TASKS, count_run, &counts), FL_ERANGE);
    ck_assert_uint_eq(counts.by_worker[0], 4);
}
END_TEST

START_TEST(a_stop_ends_the_loop)
{
    test_host host;
    test_host_init(&host, 1);
    host.stopping_poll = 2;
    tally counts = {.failing_index = TASKS};
    ck_assert_int_eq(fl_parallel_for(&host.ctx, TASKS, count_run, &counts), FL_ESTOPPED);
    ck_assert_uint_eq(counts.by_worker[0], 2);
}
END_TEST

START_TEST(an_overflowing_size_is_refused)
{
    ck_assert_ptr_null(fl_alloc(NULL, SIZE_MAX / 8 + 2, 8));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_task_runs_once);
    tcase_add_loop_test(tests, a_thread_with_no_task_left_is_given_back_at_once, 0, THREADS);
    tcase_add_test(tests, a_failure_ends_the_loop);
    tcase_add_test(tests, a_stop_ends_the_loop);
    tcase_add_test(tests, an_overflowing_size_is_refused);
}
