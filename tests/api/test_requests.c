/* Decoding JSON, binary and the query, through /v1/flsa. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/requests.h"
#include "tests/support/suite.h"

static const struct {
    const char *query, *json;
} same_requests[] = {
    {"", "{'y': [1, null, 3], 'lambda2': 0.5}"},
    {"", "{'y':[1,'NA',3],'lambda2':[0.5],'refit':[false],'format':['json']}"},
    {"", "{'y': [1, NaN, 3], 'lambda2': 5e-1}"},
    {"", "\xef\xbb\xbf {\r\n 'y' : [\r\n\t1.0 ,\n 'NaN' ,\n 0.3E+1\n ] , 'lambda2' : 0.5 }\n"},
    {"", "{'\\u0079': [1, null, 3], 'lambda2': 0.5, 'fields': 'estimate'}"},
    {"", "{'y': [1, 77, 3], 'weights': [1, 0, 1], 'lambda2': 0.5}"},
    {"", "{'y': [1, null, 3], 'weights': [1, null, 1], 'lambda2': 0.5}"},
    {"", "{'y': [1, null, 3], 'groups': ['a]', 'a\\u005d', 'a]'], 'lambda2': 0.5}"},
    {"", "{'y': [1, null, 3], 'groups': [1, 1.0, 1e0], 'lambda2': 0.5}"},
    {"?lambda2=0.5&refit=False&fields=n,estimate", "{'y': [1, null, 3]}"},
    {"?lambda2=0.05e 01", "{'y': [1, null, 3]}"}, /* a bare + in a URL */
    {"?&lambda2=.5&", "{'y': [1, null, 3]}"},
};

START_TEST(each_spelling_gives_the_same_fit)
{
    char target[100];
    snprintf(target, sizeof target, "/v1/flsa%s", same_requests[_i].query);
    assert_reply(target, same_requests[_i].json, "{'estimate': [1.5, 1.5, 2.5]}");
}
END_TEST

static const struct {
    const char *query, *json, *field, *mention;
} bad_requests[] = {
    {"", "", NULL, "empty"},
    {"", "[1, 2, 3]", NULL, "JSON object"},
    {"", "{'y': [1, 2], 'lambda2': 1", NULL, "ends too soon"},
    {"", "{'y': [1, 2] 'lambda2': 1}", NULL, "byte 13"},
    {"", "{'y': [1, 2], 'lambda2': 1} x", NULL, "byte 28"},
    {"", "{'y\\u0000z': [1, 2], 'lambda2': 1}", NULL, "NUL"},
    {"", "{'y\\uZZZZ': [1, 2], 'lambda2': 1}", NULL, "escape"},
    {"", "{'y': [1, 2", "y", "closing ]"},
    {"", "{'y': [1, 2,], 'lambda2': 1}", "y", "y[2], at byte 12, is empty"},
    {"", "{'y': [1 2], 'lambda2': 1}", "y", "y[0]"},
    {"", "{'y': [1, '2'], 'lambda2': 1}", "y", "without quotes"},
    {"", "{'y': [1, true], 'lambda2': 1}", "y", "y[1]"},
    {"", "{'y': [1, 1e999, 2], 'lambda2': 1}", "y", "finite"},
    {"", "{'y': [-Infinity, 2], 'lambda2': 1}", "y", "y[0]"},
    {"", "{'y': [1, {'a': 2}], 'lambda2': 1}", "y", "y[1]"},
    {"", "{'y': [[1], [2, x]], 'lambda2': 1}", "y", "y[1][1]"},
    {"", "{'y': [[1], 2], 'lambda2': 1}", "y", "each item"},
    {"", "{'y': [1, [2]], 'lambda2': 1}", "y", "nesting"},
    {"", "{'y': [[[1]]], 'lambda2': 1}", "y", "nesting"},
    {"", "{'y': [[1] [2]], 'lambda2': 1}", "y", "comma"},
    {"", "{'y': [], 'lambda2': 1}", "y", "empty"},
    {"", "{'y': [[1], []], 'lambda2': 1}", "y", "y[1] is empty"},
    {"", "{'y': 5, 'lambda2': 1}", "y", "array"},
    {"", "{'lambda2': 1}", "y", "required"},
    {"", "{'y': [null, null], 'lambda2': 1}", "y", "missing"},
    {"", "{'y': [[1], [null]], 'lambda2': 1}", "y", "y[1]"},
    {"", "{'y': [1, 2], 'weights': [0, 0], 'lambda2': 1}", "y", "weight 0"},
    {"", "{'y': [1], 'y': [2], 'lambda2': 1}", "y", "twice"},
    {"", "{'Y': [1, 2], 'lambda2': 1}", "Y", "Did you mean y?"},
    {"", "{'y': [1, 2], 'lamda2': 1}", "lamda2", "Did you mean lambda2?"},
    {"", "{'y': [1, 2], 'colour': 1}", "colour", "positions"},
    {"", "{'y': [1, 2], 'a\\'\\n\xff': 1}", "a\"\n\xef\xbf\xbd", "no parameter"},
    {"", "{'y': [1, 2], 'lambda2': -1}", "lambda2", "0 or more"},
    {"", "{'y': [1, 2], 'lambda2': 1e999}", "lambda2", "finite"},
    {"", "{'y': [1, 2], 'lambda2': '1'}", "lambda2", "the string"},
    {"", "{'y': [1, 2], 'lambda2': null}", "lambda2", "Leave it out"},
    {"", "{'y': [1, 2], 'lambda2': [1, 2]}", "lambda2", "one value"},
    {"", "{'y': [1, 2], 'lambda2': [[1]]}", "lambda2", "array of arrays"},
    {"", "{'y': [1, 2], 'lambda2': {}}", "lambda2", "object"},
    {"", "{'y': [1, 2], 'lambda2': 1, 'refit': 1}", "refit", "true or false"},
    {"", "{'y': [1, 2, 9], 'weights': [1, 0.25], 'lambda2': 1}", "weights", "length 2"},
    {"", "{'y': [[1, 2], [3]], 'weights': [1, 1], 'lambda2': 1}", "weights", "length 2"},
    {"", "{'y': [1, 2], 'weights': [1, -1], 'lambda2': 1}", "weights", "weights[1]"},
    {"", "{'y': [1, 2], 'weights': [1, null], 'lambda2': 1}", "weights", "weights[1]"},
    {"", "{'y': [1, 2], 'weights': [[1, 1]], 'lambda2': 1}", "weights", "flat"},
    {"", "{'y': [1, 2], 'groups': ['a'], 'lambda2': 1}", "groups", "length 1"},
    {"", "{'y': [1, 2], 'groups': ['a', null], 'lambda2': 1}", "groups", "groups[1]"},
    {"", "{'y': [1, 2], 'groups': ['a', 'b\\x'], 'lambda2': 1}", "groups", "groups[1]"},
    {"", "{'y': [1, 2], 'groups': ['a', 'a\\u0000'], 'lambda2': 1}", "groups", "groups[1]"},
    {"", "{'y': [1, 2], 'groups': ['a', '\xc0\xaf'], 'lambda2': 1}", "groups", "UTF-8"},
    {"", "{'y': [1, 2], 'positions': [1, null], 'lambda2': 1}", "positions", "positions[1]"},
    {"", "{'y': [1], 'end_positions': [1], 'lambda2': 1}", "end_positions", "needs positions"},
    {"?lambda2=1", "{'y': [1], 'positions': [5], 'end_positions': [4]}", "end_positions", "before"},
    {"?lambda2=1", "{'y': [1], 'lambda2': 1}", "lambda2", "both"},
    {"?lambda2=1&lambda2=1", "{'y': [1]}", "lambda2", "twice"},
    {"?lambda2=1x", "{'y': [1]}", "lambda2", "\"1x\""},
    {"?lambda2=nan", "{'y': [1]}", "lambda2", "finite"},
    {"?lambda2=0,5", "{'y': [1]}", "lambda2", "one value"},
    {"?lambda2", "{'y': [1]}", "lambda2", "empty"},
    {"?lambda2=1&y=1,2", "{}", "y", "body"},
    {"?lambda2=1&fields=estimates", "{'y': [1]}", "fields", "Did you mean estimate?"},
    {"?lambda2=1&fields=n.x", "{'y': [1]}", "fields", "all of it"},
    {"?lambda2=1&format=xml", "{'y': [1]}", "format", "json"},
    {"?lambda2=1&format=binary", "{'y': [[1], [2]]}", "format", "batch"},
};

START_TEST(bad_input_names_the_field_and_the_fix)
{
    char target[100];
    snprintf(target, sizeof target, "/v1/flsa%s", bad_requests[_i].query);
    assert_refused(target, bad_requests[_i].json, 400, bad_requests[_i].field,
                   bad_requests[_i].mention);
}
END_TEST

/* The prefix, then the piece many times over, then the suffix. */
static char *repeated(const char *prefix, const char *piece, size_t count, const char *suffix)
{
    char *text = malloc(strlen(prefix) + count * strlen(piece) + strlen(suffix) + 1);
    char *out = stpcpy(text, prefix);
    while (count-- > 0)
        out = stpcpy(out, piece);
    stpcpy(out, suffix);
    return text;
}

static const struct {
    const char *prefix, *piece, *suffix;
    size_t count;
    unsigned status;
    const char *field, *mention;
} long_requests[] = {
    {"{'y': ", "[", "", 100000, 400, "y", "nesting"},
    {"{", "'a': {", "", 100000, 413, NULL, "limit"},
    {"{'y': [1], 'fields': ['n'", ",'n'", "]}", 100, 413, "fields", "limit is 100"},
    {"{'y': [1], 'groups': ['", "a", "']}", 1025, 400, "groups", "1024"},
    {"{'y': [", "0.125,", "x, 1, x]}", 200000, 400, "y", "y[200000], at byte 1200007"},
    {"{'lambda2': 1, 'y': [[1]", ",[1]", "]}", 1000000, 413, "y", "limit of a batch"},
};

START_TEST(long_input_is_refused_by_its_limit)
{
    char *json = repeated(long_requests[_i].prefix, long_requests[_i].piece,
                          long_requests[_i].count, long_requests[_i].suffix);
    assert_refused("/v1/flsa", json, long_requests[_i].status, long_requests[_i].field,
                   long_requests[_i].mention);
    free(json);
}
END_TEST

START_TEST(binary_goes_in_and_out)
{
    const double y[] = {0, 0, NAN, 4, 4}, expected[] = {0.5, 0.5, 0.5, 3.5, 3.5};
    test_request request = {"/v1/flsa?lambda2=1", (const char *)y, sizeof y,
                            "Application/Octet-Stream; x=y",
                            "application/json;q=0.5, application/octet-stream"};
    test_reply reply = send_request(NULL, &request);
    ck_assert_str_eq(reply.content_type, "application/octet-stream");
    ck_assert_uint_eq(reply.size, sizeof expected);
    ck_assert_mem_eq(reply.body, expected, sizeof expected);
    free(reply.body);
    assert_request_survives_faults(&request);
}
END_TEST

START_TEST(bad_binary_is_refused)
{
    const double y[] = {0, INFINITY};
    test_request request = {"/v1/flsa?lambda2=1", (const char *)y, sizeof y,
                            "application/octet-stream", NULL};
    assert_problem(&request, 400, "y", "y[1] is infinite");
    request.size = 9;
    assert_problem(&request, 400, "y", "9 bytes");
    request.content_type = "application/xml";
    assert_problem(&request, 415, NULL, "application/xml");
}
END_TEST

START_TEST(an_unknown_path_suggests_the_nearest)
{
    assert_refused("/v1/flas", "{}", 404, NULL, "Did you mean /v1/flsa?");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_spelling_gives_the_same_fit, 0, COUNT(same_requests));
    tcase_add_loop_test(tests, bad_input_names_the_field_and_the_fix, 0, COUNT(bad_requests));
    tcase_add_loop_test(tests, long_input_is_refused_by_its_limit, 0, COUNT(long_requests));
    tcase_add_test(tests, binary_goes_in_and_out);
    tcase_add_test(tests, bad_binary_is_refused);
    tcase_add_test(tests, an_unknown_path_suggests_the_nearest);
}
