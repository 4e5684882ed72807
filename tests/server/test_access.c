#include <stdlib.h>
#include <unistd.h>

#include "tests/server/fixture.h"

#define LAB "https://lab.example"

static void start_with_token(const char *more_arguments)
{
    char path[] = "/tmp/fused-lasso-test-XXXXXX", arguments[256];
    int file = mkstemp(path);
    dprintf(file, "open-sesame\r\n");
    close(file);
    snprintf(arguments, sizeof arguments, "--token-file %s %s", path, more_arguments);
    start_server(arguments);
    unlink(path);
}

static unsigned post_with(const char *headers)
{
    return http_call(&client,
                     &(http_request){.target = "/v1/flsa", .headers = headers, .body = SMALL_FIT});
}

static unsigned preflight(void)
{
    return http_call(&client,
                     &(http_request){.method = "OPTIONS",
                                     .target = "/v1/flsa",
                                     .headers = "Origin: " LAB "\r\n"
                                                "Access-Control-Request-Method: POST\r\n"});
}

START_TEST(needs_the_very_token)
{
    static const char *const wrong[] = {
        "",
        "Authorization: Bearer\r\n",
        "Authorization: Bearer \r\n",
        "Authorization: Bearer open-sesam\r\n",
        "Authorization: Bearer open-sesame2\r\n",
        "Authorization: Bearer OPEN-SESAME\r\n",
        "Authorization: Basic open-sesame\r\n",
        "Authorization: open-sesame\r\n",
    };
    start_with_token("");
    for (int i = 0; i < COUNT(wrong); i++) {
        post_with(wrong[i]);
        assert_problem(401, "Authorization: Bearer");
        assert_header("WWW-Authenticate", "Bearer");
    }
    ck_assert_uint_eq(http_post(&client, "http://localhost/v1/flsa", SMALL_FIT), 401);
    ck_assert_uint_eq(http_post(&client, "/%761/flsa", SMALL_FIT), 401);
    ck_assert_uint_eq(post_with("Authorization: Bearer open-sesame\r\n"), 200);
    ck_assert_uint_eq(post_with("authorization: bearer  open-sesame\r\n"), 200);
    stop_server();
    char *log = program_output(&server);
    ck_assert_ptr_null(strcasestr(log, "sesam"));
    free(log);
}
END_TEST

START_TEST(the_token_guards_only_v1)
{
    static const char *const open[] = {"/", "/healthz", "/metrics", "/openapi.json"};
    start_with_token("");
    for (int i = 0; i < COUNT(open); i++)
        ck_assert_uint_eq(http_get(&client, open[i]), 200);
    http_request upload = fit_of_zeros(MOST_SAMPLES);
    ck_assert_uint_eq(http_call(&client, &upload), 401);
    stop_server();
}
END_TEST

START_TEST(allows_no_other_origin_by_default)
{
    start_server("");
    preflight();
    assert_problem(403, "--cors");
    assert_header("Access-Control-Allow-Origin", "");
    /* A browser sends this one with no preflight. */
    post_with("Origin: " LAB "\r\nContent-Type: text/plain\r\n");
    assert_problem(403, LAB);
    assert_header("Access-Control-Allow-Origin", "");
    assert_header("Server-Timing", "");
    stop_server();
}
END_TEST

static const struct {
    const char *arguments, *host, *headers;
    const char *option; /* that the 403 names, or NULL if the request is served */
} callers[] = {
    {"", "localhost:8080", "Origin: http://localhost:8080\r\n", NULL},
    {"", "localhost:8080", "Origin: http://localhost:3000\r\n", "--cors"},
    {"", "localhost:8080", "Origin: http://localhost\r\nSec-Fetch-Site: same-site\r\n", "--cors"},
    {"", "localhost", "Origin: null\r\n", "--cors"},
    {"", "LocalHost.", NULL, NULL},
    {"", "steps.localhost:1", NULL, NULL},
    {"", "127.0.1.1:8080", NULL, NULL},
    {"", "[::1]:8080", NULL, NULL},
    {"", "[::1]", NULL, NULL},
    {"", "lab.example", NULL, "--allowed-hosts"},
    {"", "localhost.lab.example", NULL, "--allowed-hosts"},
    {"", "127.0.0.1.lab.example", NULL, "--allowed-hosts"},
    {"", "notlocalhost", NULL, "--allowed-hosts"},
    {"", "192.0.2.1", NULL, "--allowed-hosts"},
    {"", "[2001:db8::1]", NULL, "--allowed-hosts"},
    /* A page whose name now leads to this machine. */
    {"--cors *", "lab.example", "Origin: http://lab.example\r\n", "--allowed-hosts"},
    /* Proxies that rewrite Host, and that pass it on. */
    {"", "127.0.0.1:8080", "Origin: " LAB "\r\nSec-Fetch-Site: same-origin\r\n", NULL},
    {"--allowed-hosts a.example,lab.example", "Lab.example", "Origin: " LAB "\r\n", NULL},
    {"--allowed-hosts lab.example", "lab.example:8443", NULL, NULL},
    {"--allowed-hosts lab.example", "localhost", NULL, NULL},
    {"--allowed-hosts lab.example", "a.lab.example", NULL, "--allowed-hosts"},
    {"--allowed-hosts *", "lab.example", NULL, NULL},
    {"--allowed-hosts *", "lab.example", "Origin: https://a.example\r\n", "--cors"},
    /* On a network. */
    {"--host 0.0.0.0", "lab.example", NULL, NULL},
    {"--host 0.0.0.0", "lab.example", "Origin: https://a.example\r\n", "--cors"},
    {"--host 0.0.0.0 --allowed-hosts localhost", "lab.example", NULL, "--allowed-hosts"},
    {"--host 0.0.0.0 --allowed-hosts localhost", "192.0.2.1:8080", NULL, NULL},
};

START_TEST(serves_only_its_own_names_and_pages)
{
    start_server(callers[_i].arguments);
    http_call(&client, &(http_request){.target = "/v1/flsa",
                                       .host = callers[_i].host,
                                       .headers = callers[_i].headers,
                                       .body = SMALL_FIT});
    if (callers[_i].option)
        assert_problem(403, callers[_i].option);
    else
        assert_contains(client.body, SMALL_ESTIMATE);
    stop_server();
}
END_TEST

START_TEST(a_listed_origin_may_preflight_and_read_errors)
{
    start_with_token("--cors http://localhost:3000," LAB);
    ck_assert_uint_eq(preflight(), 204);
    assert_header("Access-Control-Allow-Origin", LAB);
    assert_contains(http_header(&client, "Access-Control-Allow-Methods"), "POST");
    assert_contains(http_header(&client, "Access-Control-Allow-Headers"), "Authorization");

    ck_assert_uint_eq(post_with("Origin: " LAB "\r\n"), 401);
    assert_header("Access-Control-Allow-Origin", LAB);
    assert_header("Access-Control-Expose-Headers", "Server-Timing, X-Request-Id, Retry-After");
    assert_header("Vary", "Origin");
    stop_server();
}
END_TEST

START_TEST(a_similar_origin_may_not)
{
    static const char *const others[] = {"", "Origin: " LAB ".example\r\n", "Origin: null\r\n",
                                         "Origin: https://lab\r\n", "Origin: " LAB ":444\r\n"};
    start_server("--cors " LAB);
    for (int i = 0; i < COUNT(others); i++) {
        ck_assert_uint_eq(post_with(others[i]), *others[i] ? 403 : 200);
        assert_header("Access-Control-Allow-Origin", "");
        assert_header("Vary", "Origin");
    }
    stop_server();
}
END_TEST

START_TEST(a_star_allows_any_origin)
{
    start_server("--cors *");
    ck_assert_uint_eq(post_with("Origin: " LAB "\r\n"), 200);
    assert_header("Access-Control-Allow-Origin", "*");
    stop_server();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, needs_the_very_token);
    tcase_add_test(tests, the_token_guards_only_v1);
    tcase_add_test(tests, allows_no_other_origin_by_default);
    tcase_add_loop_test(tests, serves_only_its_own_names_and_pages, 0, COUNT(callers));
    tcase_add_test(tests, a_listed_origin_may_preflight_and_read_errors);
    tcase_add_test(tests, a_similar_origin_may_not);
    tcase_add_test(tests, a_star_allows_any_origin);
}
