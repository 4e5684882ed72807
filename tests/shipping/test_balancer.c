/* The balancer keeps the service's limits and replies. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/shipping/cluster.h"

#define DEFAULT_MAX_BODY ((size_t)512 << 20)

START_TEST(replies_pass_with_their_headers)
{
    start_cluster("--cors https://lab.example");
    http_request request = {.target = "/v1/flsa?fields=estimate",
                            .headers = "Origin: https://lab.example\r\nX-Request-Id: run-7\r\n",
                            .body = SMALL_FIT};
    ck_assert_uint_eq(http_call(&client, &request), 200);
    ck_assert_str_eq(client.body, "{\"estimate\":" SMALL_ESTIMATE "}\n");
    assert_header("Content-Type", "application/json");
    assert_header("Access-Control-Allow-Origin", "https://lab.example");
    assert_header("X-Request-Id", "run-7");
    assert_contains(http_header(&client, "Server-Timing"), "solve;dur=");

    http_post(&client, "/v1/flsa", "{\"y\": [1], \"lamda2\": 1}");
    assert_problem(400, "lambda2");
    ck_assert_uint_eq(http_get(&client, "/"), 200);
    assert_contains(client.body, "<html");
    stop_cluster();
}
END_TEST

START_TEST(bodies_pass_up_to_the_default_limit)
{
    static const char start[] = "{\"y\": [0, 0, 0,", end[] = "4, 4, 4], \"lambda2\": 1.5}";
    start_cluster("--max-memory 2G");
    char *body = malloc(DEFAULT_MAX_BODY + 1);
    ck_assert_ptr_nonnull(body);
    memset(body, ' ', DEFAULT_MAX_BODY + 1);
    memcpy(body, start, sizeof start - 1);
    memcpy(body + DEFAULT_MAX_BODY - (sizeof end - 1), end, sizeof end - 1);
    http_request request = {.target = "/v1/flsa", .body = body, .body_size = DEFAULT_MAX_BODY};
    ck_assert_uint_eq(http_call(&client, &request), 200);
    assert_contains(client.body, SMALL_ESTIMATE);

    request.body_size++;
    request.asks_to_start = true;
    http_call(&client, &request);
    assert_problem(413, "client_max_body_size");
    free(body);
    stop_cluster();
}
END_TEST

/* nginx would give up after 60 s by default, which is the service's default too. */
START_TEST(a_job_may_take_its_whole_timeout)
{
    start_cluster(getenv("THOROUGH") ? "--threads 1 --timeout 65" : "--timeout 0.5");
    send_endless_job(&client);
    http_receive(&client);
    assert_problem(422, "time");
    stop_cluster();
}
END_TEST

START_TEST(a_job_stops_when_its_client_leaves)
{
    start_cluster("--timeout 600");
    send_endless_job(&client);
    server = *await_replica_with("fused_lasso_threads_busy", 1);
    http_close(&client);
    await_metric("threads_busy", 0, 0);
    stop_cluster();
}
END_TEST

static int listen_in_place_of(running_program *replica)
{
    end_replica(replica, SIGKILL);
    int listener = bind_loopback(&replica->port);
    ck_assert_int_eq(listen(listener, 1), 0);
    return listener;
}

START_TEST(a_reply_cut_short_is_asked_for_again)
{
    static const char half[] = "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{\"n\":6,";
    start_cluster("");
    int listener = listen_in_place_of(&replicas[0]);
    end_replica(&replicas[1], SIGKILL);
    end_replica(&replicas[2], SIGKILL);
    ck_assert(http_send(&client, &(http_request){.target = "/v1/flsa", .body = SMALL_FIT}));
    int dying = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    close(listener);
    start_replica(&replicas[1]);
    ck_assert_int_eq(write(dying, half, sizeof half - 1), sizeof half - 1);
    shutdown(dying, SHUT_WR);

    ck_assert_uint_eq(http_receive(&client), 200);
    assert_contains(client.body, SMALL_ESTIMATE);
    close(dying);
    stop_cluster();
}
END_TEST

START_TEST(with_no_replica_it_says_to_try_again)
{
    start_cluster("");
    for (int i = 0; i < REPLICAS; i++)
        end_replica(&replicas[i], SIGKILL);
    http_post(&client, "/v1/flsa", SMALL_FIT);
    assert_problem(503, "No replica");
    start_replica(&replicas[0]);
    assert_serves_a_fit(&client);
    stop_cluster();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, replies_pass_with_their_headers);
    tcase_add_test(tests, bodies_pass_up_to_the_default_limit);
    tcase_add_test(tests, a_job_may_take_its_whole_timeout);
    tcase_add_test(tests, a_job_stops_when_its_client_leaves);
    tcase_add_test(tests, a_reply_cut_short_is_asked_for_again);
    tcase_add_test(tests, with_no_replica_it_says_to_try_again);
}
