#include <sys/resource.h>

#include "tests/server/fixture.h"

START_TEST(stops_a_job_at_the_timeout)
{
    start_server("--timeout 0.2");
    send_endless_job(&client);
    http_receive(&client);
    assert_problem(422, "0.2 seconds (--timeout)");
    await_metric("threads_busy", 0, 0);
    stop_server();
}
END_TEST

START_TEST(stops_a_job_whose_client_left)
{
    start_server("--timeout 1000 --threads 2");
    send_endless_job(&client);
    await_metric("threads_busy", 1, 2);
    http_close(&client);
    await_metric("requests_total{route=\"/v1/simulate\",status=\"499\"}", 1, 1);
    await_metric("threads_busy", 0, 0);
    await_metric("memory_used_bytes", 0, 0);
    stop_server();
}
END_TEST

START_TEST(other_requests_pass_endless_ones)
{
    start_server("--timeout 1000 --threads 2");
    http_client hogs[3] = {{.port = server.port}, {.port = server.port}, {.port = server.port}};
    for (int i = 0; i < COUNT(hogs); i++)
        send_endless_job(&hogs[i]);
    await_metric("queue_length", 1, 2);
    await_metric("threads_busy", 2, 2);

    ck_assert_uint_eq(http_get(&client, "/healthz"), 200);
    assert_serves_a_fit(&client);
    http_request large = fit_of_zeros(1000000);
    ck_assert_uint_eq(http_call(&client, &large), 200);
    for (int i = 0; i < COUNT(hogs); i++)
        http_close(&hogs[i]);
    stop_server();
}
END_TEST

START_TEST(a_full_queue_refuses_all_but_brief_work)
{
    /* The queue is half of the connections, which are half of the descriptors. */
    enum { QUEUE = 16, DESCRIPTORS = 4 * QUEUE };
    static http_client hogs[1 + QUEUE];
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS});
    start_server("--timeout 1000 --threads 1");
    for (int i = 0; i < COUNT(hogs); i++) {
        hogs[i].port = server.port;
        send_endless_job(&hogs[i]);
    }
    await_metric("queue_length", QUEUE, QUEUE);

    send_endless_job(&client);
    http_receive(&client);
    assert_problem(503, "--threads");
    http_request large = fit_of_zeros(1000000);
    http_call(&client, &large);
    assert_problem(503, "--threads");
    assert_serves_a_fit(&client);

    for (int i = 0; i < COUNT(hogs); i++)
        http_close(&hogs[i]);
    await_metric("requests_in_flight", 0, 0);
    stop_server();
}
END_TEST

START_TEST(a_burst_queues_while_there_is_memory)
{
    enum { BURST = 100 };
    static http_client crowd[BURST];
    start_server("--timeout 1000 --threads 1 --max-memory 1G");
    for (int i = 0; i < BURST; i++) {
        crowd[i].port = server.port;
        send_endless_job(&crowd[i]);
    }
    await_metric("queue_length", BURST - 1, BURST);
    for (int i = 0; i < BURST; i++)
        http_close(&crowd[i]);
    stop_server();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, stops_a_job_at_the_timeout);
    tcase_add_test(tests, stops_a_job_whose_client_left);
    tcase_add_test(tests, other_requests_pass_endless_ones);
    tcase_add_test(tests, a_full_queue_refuses_all_but_brief_work);
    tcase_add_test(tests, a_burst_queues_while_there_is_memory);
}
