#include <stdlib.h>

#include "tests/server/fixture.h"

static void start_with_defaults(void)
{
    start_server("");
}

START_TEST(serves_fits_on_one_connection)
{
    for (int i = 0; i < 3; i++)
        assert_serves_a_fit(&client);
    ck_assert(client.connected);
    assert_header("Content-Type", "application/json");
    assert_header("X-Content-Type-Options", "nosniff");
    int length = 0;
    const char *timing = http_header(&client, "Server-Timing");
    sscanf(timing, "parse;dur=%*u.%*3u, solve;dur=%*u.%*3u, encode;dur=%*u.%*3u%n", &length);
    ck_assert_msg(length > 0 && !timing[length], "%s", timing);
}
END_TEST

static const struct {
    const char *path, *type, *part;
} documents[] = {
    {"/healthz", "application/json", "\"ok\""},
    {"/openapi.json", "application/json", "/v1/flsa"},
    {"/", "text/html", "<html"},
};

START_TEST(serves_documents_by_get_and_head)
{
    ck_assert_uint_eq(http_get(&client, documents[_i].path), 200);
    assert_contains(client.body, documents[_i].part);
    size_t size = client.body_size;
    http_request head = {.method = "HEAD", .target = documents[_i].path};
    ck_assert_uint_eq(http_call(&client, &head), 200);
    assert_contains(http_header(&client, "Content-Type"), documents[_i].type);
    ck_assert_uint_eq(strtoul(http_header(&client, "Content-Length"), NULL, 10), size);
    ck_assert(client.connected);
    assert_serves_a_fit(&client);
}
END_TEST

START_TEST(guards_the_page_with_a_policy)
{
    ck_assert_uint_eq(http_get(&client, "/?from=bookmark"), 200);
    assert_contains(http_header(&client, "Content-Security-Policy"), "default-src");
}
END_TEST

static const struct {
    http_request request;
    unsigned status;
    const char *detail, *allow;
} refusals[] = {
    {{.target = "/v1/flas", .body = SMALL_FIT}, 404, "/v1/flsa", ""},
    {{.target = "/../etc/passwd"}, 404, "", ""},
    {{.target = "/v1/flsa"}, 405, "only POST", "POST"},
    {{.method = "BREW", .target = "/v1/flsa"}, 405, "only POST", "POST"},
    {{.target = "/healthz", .body = "{}"}, 405, "only GET", "GET, HEAD"},
    {{.target = "/v1/flsa", .body = SMALL_FIT, .headers = "Content-Encoding: br\r\n"},
     415,
     "uncompressed",
     ""},
    {{.target = "/v1/flsa", .body = ""}, 400, "", ""},
    {{.target = "/v1/flsa", .body = "{\"y\": [1, 2"}, 400, "", ""},
    {{.target = "/v1/flsa?lamda1=1", .body = SMALL_FIT}, 400, "lamda1", ""},
};

START_TEST(refuses_and_goes_on)
{
    http_call(&client, &refusals[_i].request);
    assert_problem(refusals[_i].status, refusals[_i].detail);
    assert_header("Allow", refusals[_i].allow);
    ck_assert(client.connected);
    assert_serves_a_fit(&client);
}
END_TEST

START_TEST(decodes_the_query)
{
    http_post(&client, "/v1/flsa?&lambda2=1%2E5&&", "{\"y\": [0, 0, 0, 4, 4, 4]}");
    assert_contains(client.body, SMALL_ESTIMATE);
}
END_TEST

START_TEST(takes_a_chunked_body)
{
    http_send_text(
        &client, "POST /v1/flsa HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n");
    for (const char *letter = SMALL_FIT; *letter; letter++)
        http_send_text(&client, "1\r\n%c\r\n", *letter);
    http_send_text(&client, "0\r\n\r\n");
    ck_assert_uint_eq(http_receive(&client), 200);
    assert_contains(client.body, SMALL_ESTIMATE);
}
END_TEST

START_TEST(answers_pipelined_requests_in_order)
{
    http_send_text(&client, "GET /nowhere HTTP/1.1\r\nHost: localhost\r\n\r\nGET /healthz "
                            "HTTP/1.1\r\nHost: localhost\r\n\r\n");
    ck_assert_uint_eq(http_receive(&client), 404);
    ck_assert_uint_eq(http_receive(&client), 200);
}
END_TEST

START_TEST(survives_what_is_not_http)
{
    http_send_text(&client,
                   "POST /v1/flsa HTTP/1.1\r\nHost: localhost\r\nContent-Length: -1\r\n\r\n");
    ck_assert_uint_eq(http_receive(&client), 400);
    http_send_text(&client,
                   "POST /v1/flsa HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
                   "1\r\n{\r\nnonsense\r\n");
    ck_assert_uint_eq(http_receive(&client), 400);
    assert_serves_a_fit(&client);
}
END_TEST

/* With no penalty the estimate is y itself, so every byte is checked both ways. */
START_TEST(carries_a_large_body_intact)
{
    enum { N = 1500000 };
    static double y[N];
    for (int i = 0; i < N; i++)
        y[i] = i;
    http_request request = fit_of_zeros(N);
    request.target = "/v1/flsa?lambda2=0&format=binary";
    request.body = y;
    for (int round = 0; round < 2; round++) {
        request.asks_to_start = round == 0;
        ck_assert_uint_eq(http_call(&client, &request), 200);
        ck_assert_uint_eq(client.body_size, sizeof y);
        ck_assert_int_eq(memcmp(client.body, request.body, sizeof y), 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_with_defaults, stop_server);
    tcase_add_test(tests, serves_fits_on_one_connection);
    tcase_add_loop_test(tests, serves_documents_by_get_and_head, 0, COUNT(documents));
    tcase_add_test(tests, guards_the_page_with_a_policy);
    tcase_add_loop_test(tests, refuses_and_goes_on, 0, COUNT(refusals));
    tcase_add_test(tests, decodes_the_query);
    tcase_add_test(tests, takes_a_chunked_body);
    tcase_add_test(tests, answers_pipelined_requests_in_order);
    tcase_add_test(tests, survives_what_is_not_http);
    tcase_add_test(tests, carries_a_large_body_intact);
}
