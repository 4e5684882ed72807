#include <signal.h>
#include <unistd.h>

#include "tests/server/fixture.h"

static void signal_and_await_effect(int number)
{
    http_close(&client);
    kill(server.pid, number);
    while (http_get(&client, "/healthz") == 200)
        usleep(5000);
    assert_problem(503, "shutting down");
}

static const int stop_signals[] = {SIGTERM, SIGINT};

START_TEST(finishes_what_it_accepted_and_refuses_the_rest)
{
    start_server("");
    http_client idle = {.port = server.port}, early = {.port = server.port};
    assert_serves_a_fit(&idle);
    start_upload(&early, (http_request){.target = "/v1/flsa", .body = SMALL_FIT});
    http_send_text(&early, "%.10s", SMALL_FIT);

    signal_and_await_effect(stop_signals[_i]);
    http_post(&client, "/v1/flsa", SMALL_FIT);
    assert_problem(503, "shutting down");

    http_send_text(&early, "%s", &SMALL_FIT[10]);
    ck_assert_uint_eq(http_receive(&early), 200);
    assert_contains(early.body, SMALL_ESTIMATE);
    ck_assert_str_eq(http_header(&early, "Connection"), "close");
    ck_assert_int_eq(program_wait(server.pid), 0);
    http_close(&idle);
    http_close(&early);
}
END_TEST

START_TEST(sends_a_large_reply_whole_before_it_exits)
{
    start_server("");
    http_client reader = {.port = server.port};
    http_request request = fit_of_zeros(MOST_SAMPLES / 2);
    http_send(&reader, &request);
    await_metric("requests_in_flight", 1, 1);
    signal_and_await_effect(SIGTERM);
    ck_assert_uint_eq(http_receive(&reader), 200);
    ck_assert_uint_eq(reader.body_size, request.body_size);
    ck_assert_int_eq(program_wait(server.pid), 0);
    http_close(&reader);
}
END_TEST

START_TEST(serves_through_the_drain_delay_unless_signalled_again)
{
    start_server("--drain-delay 1000");
    signal_and_await_effect(SIGTERM);
    assert_serves_a_fit(&client);
    assert_header("Connection", "close");
    kill(server.pid, SIGINT);
    ck_assert_int_eq(program_wait(server.pid), 128 + SIGINT);
}
END_TEST

START_TEST(a_stalled_client_does_not_hold_up_the_exit)
{
    start_server("--client-timeout 0.5");
    start_upload(&client, (http_request){.target = "/v1/flsa", .body = SMALL_FIT});
    ck_assert_int_eq(program_stop(&server), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finishes_what_it_accepted_and_refuses_the_rest, 0,
                        COUNT(stop_signals));
    tcase_add_test(tests, sends_a_large_reply_whole_before_it_exits);
    tcase_add_test(tests, serves_through_the_drain_delay_unless_signalled_again);
    tcase_add_test(tests, a_stalled_client_does_not_hold_up_the_exit);
}
