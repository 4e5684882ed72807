/* The request line and the headers. */
#include "tests/server/fixture.h"

#define LAB "https://lab.example"

static void start_with_cors(void)
{
    start_server("--cors " LAB);
}

/* It lasts until the next call. */
static const char *repeated(const char *start, const char *part, int count, const char *end)
{
    static char text[1 << 17];
    char *out = stpcpy(text, start);
    for (int i = 0; i < count; i++)
        out = stpcpy(out, part);
    stpcpy(out, end);
    return text;
}

static unsigned post(const char *target, const char *headers)
{
    return http_call(&client,
                     &(http_request){.target = target, .headers = headers, .body = SMALL_FIT});
}

START_TEST(refuses_any_excess_of_parameters)
{
    static const int counts[] = {65, 1000, 14000};
    for (int i = 0; i < COUNT(counts); i++) {
        post(repeated("/v1/flsa?", "a=1&", counts[i], ""), "Origin: " LAB "\r\n");
        assert_problem(400, "limit of 64 parameters");
        assert_header("Access-Control-Allow-Origin", LAB);
    }
    ck_assert_uint_eq(post(repeated("/v1/flsa?", "&", 5000, "fields=n"), NULL), 200);
    ck_assert_str_eq(client.body, "{\"n\":6}\n");
}
END_TEST

START_TEST(the_limit_of_a_url_is_exact)
{
    static const char start[] = "/v1/flsa?lambda1=0.";
    int zeros = 60000 - (int)strlen(start);
    ck_assert_uint_eq(post(repeated(start, "0", zeros, ""), NULL), 200);
    post(repeated(start, "0", zeros + 1, ""), NULL);
    assert_problem(414, "URI Too Long");
}
END_TEST

/* Each is a target or headers, and grows through the sizes at which libmicrohttpd's buffer fills.
 */
static const struct {
    const char *start, *part, *end;
    int from, to, step;
} growing[] = {
    {"/v1/flsa?lambda1=0.", "0", "", 59000, 66000, 23},
    {"X-Note: ", "0", "\r\n", 62000, 66000, 23},
    {"", "X: 1\r\n", "", 800, 1000, 1},
    {"Cookie: a=", "0", "\r\n", 31000, 33000, 11},
    {"Cookie: a=1", "; a=1", "\r\n", 750, 1000, 1},
};

START_TEST(a_head_of_any_size_gets_a_reply)
{
    for (int count = growing[_i].from; count <= growing[_i].to; count += growing[_i].step) {
        const char *text = repeated(growing[_i].start, growing[_i].part, count, growing[_i].end);
        unsigned status = *text == '/' ? post(text, NULL) : post("/v1/flsa", text);
        ck_assert_msg(status == 200 || status == 414 || status == 431, "%u at %d", status, count);
        ck_assert(count > growing[_i].from || status == 200);
        http_close(&client);
    }
    ck_assert_uint_ne(client.status, 200);
}
END_TEST

START_TEST(takes_a_target_in_absolute_form)
{
    ck_assert_uint_eq(post("http://localhost:8080/v1/flsa?fields=n", NULL), 200);
    ck_assert_str_eq(client.body, "{\"n\":6}\n");
    ck_assert_uint_eq(http_get(&client, "HTTP://127.0.0.1"), 200);
    assert_contains(client.body, "<html");
    post("http://lab.example/v1/flsa", NULL);
    assert_problem(403, "lab.example");
}
END_TEST

/* Later versions of libmicrohttpd refuse some of these themselves, in their own words. */
static const struct {
    const char *target, *headers;
} ambiguous[] = {
    {"/v1/flsa%00junk", NULL},
    {"/v1/flsa", "content-length: 3\r\n"},
    {"/v1/flsa", "Content-Length : 3\r\n"},
    {"/v1/flsa", "Transfer-Encoding: chunked\r\n"},
    {"/v1/flsa", "Host: lab.example\r\n"},
    {"/v1/flsa", "Content-Type: application/json\r\nContent-Type: text/csv\r\n"},
};

START_TEST(refuses_a_head_with_two_meanings_and_hangs_up)
{
    ck_assert_uint_eq(post(ambiguous[_i].target, ambiguous[_i].headers), 400);
    ck_assert(!client.connected);
}
END_TEST

START_TEST(takes_a_header_that_is_repeated_alike)
{
    ck_assert_uint_eq(post("/v1/flsa", repeated("", "Content-Type: application/json\r\n", 2, "")),
                      200);
}
END_TEST

static const struct {
    const char *accept, *type;
} negotiations[] = {
    {"*/*, text/csv;q=0.1", "application/json"},
    {"text/csv;q=0.5, application/*", "application/json"},
    {"text/html, application/xml;q=0.9, */*;q=0.8", "application/json"},
    {"text/csv;q=0", "application/json"},
    {"application/json, text/csv", "application/json"},
    {"text/csv, application/json", "text/csv"},
    {"*/*, text/csv", "text/csv"},
    {"text/*, */*;q=0.5", "text/csv"},
    {"application/*;q=0.2, */*", "text/csv"},
    {"text/*, TEXT/CSV;q=0", "text/tab-separated-values"},
};

START_TEST(the_most_specific_range_of_accept_decides)
{
    ck_assert_uint_eq(post("/v1/flsa", repeated("Accept: ", negotiations[_i].accept, 1, "\r\n")),
                      200);
    assert_contains(http_header(&client, "Content-Type"), negotiations[_i].type);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_with_cors, stop_server);
    tcase_add_test(tests, refuses_any_excess_of_parameters);
    tcase_add_test(tests, the_limit_of_a_url_is_exact);
    tcase_add_loop_test(tests, a_head_of_any_size_gets_a_reply, 0, COUNT(growing));
    tcase_add_test(tests, takes_a_target_in_absolute_form);
    tcase_add_loop_test(tests, refuses_a_head_with_two_meanings_and_hangs_up, 0, COUNT(ambiguous));
    tcase_add_test(tests, takes_a_header_that_is_repeated_alike);
    tcase_add_loop_test(tests, the_most_specific_range_of_accept_decides, 0, COUNT(negotiations));
}
