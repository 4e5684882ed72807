/* The balancer keeps the service's limits and replies. */
#include <arpa/inet.h>
#include <poll.h>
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

START_TEST(urls_pass_up_to_the_services_limit)
{
    enum { LONGEST_URL = 60000 };
    static char target[LONGEST_URL + 2];
    start_cluster("");
    char *end = stpcpy(target, "/v1/flsa?lambda1=0.");
    memset(end, '0', (size_t)(target + LONGEST_URL - end));
    ck_assert_uint_eq(http_post(&client, target, SMALL_FIT), 200);
    target[LONGEST_URL] = '0';
    http_post(&client, target, SMALL_FIT);
    assert_problem(414, "60000 bytes");
    stop_cluster();
}
END_TEST

START_TEST(the_replicas_see_the_clients_host_and_origin)
{
    start_cluster("--allowed-hosts lab.example");
    http_request request = {.target = "/v1/flsa",
                            .host = "lab.example:8080",
                            .headers = "Origin: http://lab.example:8080\r\n",
                            .body = SMALL_FIT};
    ck_assert_uint_eq(http_call(&client, &request), 200);
    request.host = "other.example";
    http_call(&client, &request);
    assert_problem(403, "--allowed-hosts");
    stop_cluster();
}
END_TEST

START_TEST(a_large_reply_takes_little_of_its_memory)
{
    start_cluster("");
    http_request request = fit_of_zeros(1000000);
    request.target = "/v1/flsa/path?lambdas=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20";
    ck_assert_uint_eq(http_call(&client, &request), 200);
    ck_assert_uint_gt(client.body_size, 80000000);
    ck_assert_uint_lt(balancer_peak_memory(), client.body_size / 2);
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

/* Takes a replica's place, and sends the request until it arrives there. Returns its connection. */
static int intercept(const http_request *request)
{
    end_replica(&replicas[0], SIGKILL);
    int listener = bind_loopback(&replicas[0].port);
    ck_assert_int_eq(listen(listener, 1), 0);
    for (;;) {
        ck_assert(http_send(&client, request));
        struct pollfd ready[] = {{listener, POLLIN, 0}, {client.socket, POLLIN, 0}};
        ck_assert_int_gt(poll(ready, COUNT(ready), -1), 0);
        if (ready[0].revents)
            break;
        ck_assert_uint_eq(http_receive(&client), 200);
    }
    int connection = accept(listener, NULL, NULL);
    close(listener);
    return connection;
}

START_TEST(an_upload_cut_short_is_sent_again)
{
    start_cluster("");
    http_request request = fit_of_zeros(3000000);
    int dying = intercept(&request);
    char start[4096];
    ck_assert_int_eq(recv(dying, start, sizeof start, MSG_WAITALL), sizeof start);
    close(dying);

    ck_assert_uint_eq(http_receive(&client), 200);
    ck_assert_uint_eq(client.body_size, request.body_size);
    /* A repeat that stalls is dropped, and only then succeeds. */
    for (int i = 1; i < REPLICAS; i++)
        ck_assert(program_metric(&replicas[i], "fused_lasso_connections_dropped_total") == 0);
    stop_cluster();
}
END_TEST

START_TEST(a_reply_cut_off_is_visibly_short)
{
    static const char half[] = "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{\"n\":6,";
    start_cluster("");
    int dying = intercept(&(http_request){.target = "/v1/flsa", .body = SMALL_FIT});
    ck_assert_int_eq(write(dying, half, sizeof half - 1), sizeof half - 1);
    shutdown(dying, SHUT_WR);

    ck_assert_uint_eq(http_receive(&client), 0);
    assert_serves_a_fit(&client);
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
    tcase_add_test(tests, urls_pass_up_to_the_services_limit);
    tcase_add_test(tests, the_replicas_see_the_clients_host_and_origin);
    tcase_add_test(tests, a_large_reply_takes_little_of_its_memory);
    tcase_add_test(tests, a_job_may_take_its_whole_timeout);
    tcase_add_test(tests, a_job_stops_when_its_client_leaves);
    tcase_add_test(tests, an_upload_cut_short_is_sent_again);
    tcase_add_test(tests, a_reply_cut_off_is_visibly_short);
    tcase_add_test(tests, with_no_replica_it_says_to_try_again);
}
