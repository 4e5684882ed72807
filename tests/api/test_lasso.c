/* The two lassos, their paths and the Puffer transformation of a signal. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/requests.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

#define STEP "'y': [0, 0, 0, 4, 4, 4]"
#define NOISY_STEP "'y': [1, 1.1, 0.9, 1, 5, 5.1, 4.9, 5]"

static const test_answer answers[] = {
    {"/v1/flsa", "{" STEP ", 'lambda2': 1.5}",
     "{'n': 6, 'lambda1': 0, 'lambda2': 1.5, 'objective': 5.25, 'jump_signs': [0, 0, 1, 0, 0],"
     " 'segments': [{'start': 0, 'end': 3, 'value': 0.5}, {'start': 3, 'end': 6, 'value': 3.5}]}"},
    {"/v1/flsa", "{'y': [7], 'lambda2': 0.5}", "{'estimate': [7], 'jump_signs': []}"},
    {"/v1/flsa", "{'y': [3, 1], 'lambda2': 0.25}",
     "{'estimate': [2.75, 1.25], 'jump_signs': [-1]}"},
    {"/v1/flsa", "{'y': [5, 5, 5], 'lambda2': 2}", "{'estimate': [5, 5, 5], 'jump_signs': [0, 0]}"},
    {"/v1/flsa", "{'y': [1e10, 1e10, 10000000002, 10000000002], 'lambda2': 1}",
     "{'estimate': [10000000000.5, 10000000000.5, 10000000001.5, 10000000001.5]}"},
    {"/v1/flsa", "{" STEP ", 'lambda2': 6}", "{'segments': [{'start': 0, 'end': 6, 'value': 2}]}"},
    {"/v1/flsa", "{'y': [0.1, 0.1, 0.1, 0.7, 0.7, 0.7, 1.3, 1.3, 1.3], 'lambda2': 0.3}",
     "{'segments': [{'end': 3, 'value': 0.2}, {'end': 6, 'value': 0.7}, {'end': 9, 'value': "
     "1.2}]}"},
    {"/v1/flsa", "{'y': [0, 10], 'weights': [2, 4], 'lambda2': 1}", "{'estimate': [0.5, 9.75]}"},
    {"/v1/flsa", "{'y': [0.1, 9e15, -1e-300], 'lambda2': 0}", "{'estimate': [0.1, 9e15, -1e-300]}"},
    {"/v1/flsa", "{" STEP ", 'lambda1': 1, 'lambda2': 1.5}",
     "{'estimate': [0, 0, 0, 2.5, 2.5, 2.5], 'objective': 14.625}"},
    {"/v1/flsa", "{'y': [0.5, 0.5, 4, 4], 'lambda1': 1, 'lambda2': 0.5, 'refit': true}",
     "{'estimate': [0, 0, 4, 4], 'refit': true, 'objective': 10.25}"},
    {"/v1/flsa",
     "{'y': [0.1, 0.2, -9, 0, 0], 'groups': [1, 1, 2, 2, 2], 'lambda1': 0.15, 'lambda2': 9}",
     "{'estimate': [0, 0, -2.85, -2.85, -2.85]}"},
    {"/v1/flsa", "{'y': [-1, -1, -1, -1, -1, 5.2], 'lambda1': 0.2, 'lambda2': 5}",
     "{'jump_signs': [0, 0, 0, 0, 0]}"},
    {"/v1/flsa", "{'y': [-1, -1, -1, -1, -1, 5.2], 'lambda1': 0.2, 'lambda2': 5, 'refit': true}",
     "{'segments': [{'end': 6, 'value': 0}]}"},
    {"/v1/flsa", "{'y': [-1, -1, -1, -1, -1, 5.200000000001], 'lambda1': 0.2, 'lambda2': 5}",
     "{'jump_signs': [0, 0, 0, 0, 1]}"},
    {"/v1/flsa", "{'y': [3e15, -3e15, 9], 'lambda1': 1, 'lambda2': 1e17}",
     "{'estimate': [2, 2, 2]}"},

    {"/v1/flsa", "{" STEP ", 'edge_weights': [9, 9, 0.5, 9, 9], 'lambda2': 3}",
     "{'estimate': [0.5, 0.5, 0.5, 3.5, 3.5, 3.5], 'objective': 5.25}"},
    /* A jump against the step in y. */
    {"/v1/flsa", "{'y': [3], 'edge_weights': []}", "{'estimate': [3]}"},
    {"/v1/flsa", "{'y': [0, 5, 4, 9], 'edge_weights': [9, 1, 9], 'lambda2': 1}",
     "{'estimate': [3, 3, 6, 6], 'jump_signs': [0, 1, 0], 'objective': 16}"},
    {"/v1/flsa",
     "{'y': [0, 5, 4, 9], 'edge_weights': [9, 1, 9], 'lambda2': 1, 'lambda1': 4, 'refit': true}",
     "{'estimate': [0, 0, 6.5, 6.5]}"},
    {"/v1/flsa", "{'y': [1, 3, 8], 'edge_weights': [1, 0], 'weights': [3, 1, 1], 'lambda2': 1e300}",
     "{'estimate': [1.5, 1.5, 8], 'objective': 1.5}"},
    /* Equal levels at a cut are refitted apart. */
    {"/v1/flsa", "{'y': [1, 0, 9], 'edge_weights': [0, 1], 'lambda2': 1, 'refit': true}",
     "{'estimate': [1, 0, 9]}"},
    {"/v1/flsa",
     "{'y': [0, null, null, 4, null, 9], 'edge_weights': [5, 1, 5, 0, 0], 'lambda2': 1}",
     "{'estimate': [1, 1, 3, 3, 3, 9], 'segments': [{'end': 2}, {'end': 5}, {'end': 6}], "
     "'objective': 3}"},
    {"/v1/flsa",
     "{'y': [4, 0, 8, 0], 'groups': [1, 2, 2, 1], 'positions': [2, 1, 2, 1], 'edge_weights': [1, "
     "null, 2], 'lambda2': 1}",
     "{'estimate': [3, 2, 6, 1]}"},
    {"/v1/flsa", "{'y': [[0, 4], [8, 0]], 'edge_weights': [0.5], 'lambda2': 2}",
     "{'results': [{'estimate': [1, 3]}, {'estimate': [7, 1]}]}"},
    {"/v1/flsa", "{" NOISY_STEP ", 'edge_weights': [1, 1, 1, 0, 1, 1, 1], 'sigma': 0.2}",
     "{'estimate': [1, 1, 1, 1, 5, 5, 5, 5]}"},

    {"/v1/flsa", "{'y': [7]}", "{'estimate': [7], 'lambda2': 0, 'sigma': 0, 'select': 'bic'}"},
    {"/v1/flsa", "{'y': [2, 2, 2], 'lambda1': 'auto', 'select': 'cv'}",
     "{'estimate': [2, 2, 2], 'lambda1': 0, 'lambda2': 0, 'select': 'cv'}"},
    {"/v1/flsa", "{" STEP "}", "{'estimate': [0, 0, 0, 4, 4, 4]}"},
    {"/v1/flsa", "{" STEP ", 'sigma': 10}", "{'sigma': 10, 'segments': [{'value': 2}]}"},
    {"/v1/flsa", "{" NOISY_STEP ", 'refit': true, 'sigma': 0.2}",
     "{'estimate': [1, 1, 1, 1, 5, 5, 5, 5]}"},

    {"/v1/flsa/path", "{" STEP "}",
     "{'n': 6, 'lambda_max': 6, 'fuse_lambda': [0, 0, 6, 0, 0], 'jump_signs': [0, 0, 1, 0, 0]}"},
    {"/v1/flsa/path", "{'y': [7], 'lambdas': 1}",
     "{'lambda_max': 0, 'fuse_lambda': [], 'jump_signs': [], 'solutions': [{'estimate': [7]}]}"},
    {"/v1/flsa/path",
     "{'y': [null, 0, null, 4, 9, 7], 'groups': [1, 1, 1, 1, 2, 2], 'lambdas': [1, 0]}",
     "{'fuse_lambda': [0, 0, 2, 0, 1], 'jump_signs': [0, 0, 1, 0, -1], 'solutions':"
     " [{'lambda2': 1, 'estimate': [1, 1, 1, 3, 8, 8]}, {'estimate': [0, 0, 0, 4, 9, 7]}]}"},
    {"/v1/flsa/path", "{'y': [[0, 2], [3, 0, 0]]}",
     "{'results': [{'lambda_max': 1}, {'lambda_max': 2}]}"},
    {"/v1/flsa/path?fields=solutions.segments", "{" STEP ", 'lambdas': [3, 6]}",
     "{'solutions': [{'segments': [{'value': 1}, {'value': 3}]}, {'segments': [{'value': 2}]}]}"},

    {"/v1/preconditioned", "{" STEP ", 'lambda': 1}",
     "{'estimate': [0.5, 0.5, 0.5, 3.5, 3.5, 3.5], 'objective': 3.5, 'refit': false}"},
    {"/v1/preconditioned", "{'y': [2, 2, 2, 5, 5, 4], 'lambda': 0, 'solver': 'svd'}",
     "{'jump_signs': [0, 0, 1, 0, -1]}"},
    {"/v1/preconditioned", "{'y': [7], 'solver': 'svd'}", "{'estimate': [7], 'lambda': 0}"},
    {"/v1/preconditioned", "{" STEP "}", "{'estimate': [0, 0, 0, 4, 4, 4], 'sigma': 0}"},
    {"/v1/preconditioned", "{" NOISY_STEP "}",
     "{'estimate': [1, 1, 1, 1, 5, 5, 5, 5], 'refit': true}"},
    {"/v1/preconditioned", "{" NOISY_STEP ", 'lambda1': 1.5}",
     "{'estimate': [0, 0, 0, 0, 3.5, 3.5, 3.5, 3.5]}"},
    {"/v1/preconditioned", "{" STEP ", 'replicates': 16, 'sigma': 0.5}",
     "{'lambda': 1.3949588341794583, 'replicates': 16, 'sigma': 0.5, 'refit': true}"},
    {"/v1/preconditioned",
     "{'y': [0.1, 0.2, 0.3, 0.4, 0.5, 0.2, 0.3, 0.4], 'lambda': 0.2, 'refit': true}",
     "{'segments': [{'value': 0.3}]}"},
    {"/v1/preconditioned",
     "{'y': [8.4, -8, 9.5, -4, -5.5], 'lambda': 17, 'lambda1': 0.2, 'refit': true}",
     "{'jump_signs': [0, 0, 0, 0]}"},
    {"/v1/preconditioned/path", "{'y': [0, 1, 1, -3], 'solver': 'svd', 'lambdas': [1]}",
     "{'lambda_max': 4, 'fuse_lambda': [1, 0, 4], 'jump_signs': [1, 0, -1],"
     " 'solutions': [{'lambda': 1, 'estimate': [0.5, 0.5, 0.5, -2.5]}]}"},

    {"/v1/puffer", "{'y': [7]}", "{'singular_values': [], 'a': [0], 'scores': []}"},
    {"/v1/puffer", "{'y': [1, 3], 'lambda': 0.5, 'sigma': 0.125}",
     "{'singular_values': [0.7071067811865476], 'a': [-1.4142135623730951, 1.4142135623730951],"
     " 'scores': [2], 'coefficients': [1.5], 'bound': 0.9633687222225317}"},
    {"/v1/puffer", "{'y': [0.1, 0.1, 0.4, 9.9e37, 0], 'lambda': 0.3, 'sigma': 9}",
     "{'scores': [0, 0.3, 9.9e37, -9.9e37], 'coefficients': [0, 0, 9.9e37, -9.9e37], 'bound': 0}"},
};

START_TEST(answers_worked_by_hand)
{
    assert_reply(answers[_i].target, answers[_i].request, answers[_i].reply);
}
END_TEST

static const test_refusal refusals[] = {
    {"/v1/flsa", "{'y': [1, 2], 'edge_weights': [1, 1]}", 400, "edge_weights", "neighbours"},
    {"/v1/flsa", "{'y': [1, 2], 'edge_weights': [-1]}", 400, "edge_weights", "-1"},
    {"/v1/flsa", "{'y': [1, 2, 3], 'edge_weights': [1, null]}", 400, "edge_weights",
     "[1] is missing"},
    {"/v1/flsa/path", "{'y': [1, 2], 'edge_weights': [1]}", 400, "edge_weights", "does not take"},
    {"/v1/flsa", "{" STEP ", 'lamda2': 1}", 400, "lamda2", "lambda2"},
    {"/v1/flsa", "{" STEP ", 'lambda2': -1}", 400, "lambda2", "-1"},
    {"/v1/flsa", "{" STEP ", 'lambda1': 'best'}", 400, "lambda1", "auto"},
    {"/v1/flsa", "{" STEP ", 'select': 'gcv'}", 400, "select", "cv"},
    {"/v1/flsa/path", "{" STEP ", 'lambda2': 1}", 400, "lambda2", "lambda"},
    {"/v1/flsa/path", "{" STEP ", 'lambdas': [1, -2]}", 400, "lambdas", "-2"},
    {"/v1/flsa/path", "{'y': [0, 0, 0, 1.7e308, 1.7e308, 1.7e308]}", 422, "y", "double"},
    {"/v1/flsa/path", "{'y': [-9.9e37, -1.4, 9.9e37, -9.9e37, 9.9e37]}", 422, "y", "null"},
    {"/v1/flsa/path", "{'y': [0, 3e-300, 0], 'weights': [1, 1e-30, 1]}", 422, "weights",
     "weight 0"},
    {"/v1/preconditioned", "{'y': [1, 2], 'weights': [1, 2]}", 400, "weights", "weights"},
    {"/v1/preconditioned", "{" STEP ", 'replicates': 0}", 400, "replicates", "1"},
    {"/v1/puffer", "{'y': [1, null, 3]}", 400, "y", "y[1]"},
    {"/v1/puffer", "{" STEP ", 'sigma': 1}", 400, "sigma", "lambda"},
};

START_TEST(bad_requests_are_refused)
{
    assert_refusal(&refusals[_i]);
}
END_TEST

START_TEST(a_column_of_edge_weights_follows_its_rows)
{
    test_request request = {
        .target = "/v1/flsa?y=y&positions=at&edge_weights=e&batch=id&lambda2=1&fields=estimate",
        .body = "id,at,y,e\na,2,4,\nb,1,0,2\na,1,0,1\nb,2,8,7\n",
        .content_type = "text/csv"};
    test_reply reply = send_request(NULL, &request);
    cJSON *parsed = cJSON_Parse(reply.body);
    assert_contains(parsed, "{'results': [{'estimate': [3, 1]}, {'estimate': [2, 6]}]}");
    cJSON_Delete(parsed);
    free(reply.body);
    assert_request_survives_faults(&request);
}
END_TEST

static void assert_too_large(const char *target, size_t n, const char *field, const char *mention)
{
    double *zeros = calloc(n, sizeof *zeros);
    test_request request = {.target = target,
                            .body = (const char *)zeros,
                            .size = n * sizeof(double),
                            .content_type = "application/octet-stream"};
    assert_problem(&request, 413, field, mention);
    free(zeros);
}

START_TEST(limits_name_themselves_and_the_way_round)
{
    assert_too_large("/v1/preconditioned?solver=svd", 4097, "solver", "4096 samples");
    assert_too_large("/v1/preconditioned/path?solver=svd", 4097, "solver", "direct");
    assert_too_large("/v1/puffer", 4097, "y", "4096 samples");

    char target[1000];
    int length = sprintf(target, "/v1/flsa/path?lambdas=1");
    for (int k = 0; k < 400; k++)
        length += sprintf(target + length, ",1");
    assert_too_large(target, 250000, "lambdas", "at most 400");
}
END_TEST

static cJSON *paper_request(uint64_t seed)
{
    double y[PAPER_LENGTH];
    fl_random random = fl_random_stream(seed, 0);
    draw_paper_signal(&random, 0.2, y);
    y[40] = NAN;
    cJSON *request = cJSON_CreateObject();
    add_numbers(request, "y", y, PAPER_LENGTH);
    return request;
}

static void assert_same_fit(const cJSON *a, const cJSON *b)
{
    const char *const names[] = {"estimate", "jump_signs", "segments", "objective"};
    for (int k = 0; k < COUNT(names); k++)
        ck_assert_msg(cJSON_Compare(member_of(a, names[k]), member_of(b, names[k]), true), "%s",
                      names[k]);
}

static const struct {
    const char *choosing, *penalty, *fit, *path;
} round_trips[] = {
    {"/v1/flsa", "lambda2", "/v1/flsa", "/v1/flsa/path"},
    {"/v1/flsa?select=aic&lambda1=0.1", "lambda2", "/v1/flsa", "/v1/flsa/path"},
    {"/v1/flsa?lambda1=auto", "lambda2", "/v1/flsa", "/v1/flsa/path"},
    {"/v1/flsa?lambda1=auto&select=cv", "lambda2", "/v1/flsa", "/v1/flsa/path"},
    {"/v1/preconditioned", "lambda", "/v1/preconditioned?refit=true&solver=svd",
     "/v1/preconditioned/path?refit=true"},
    {"/v1/preconditioned?replicates=9&refit=false", "lambda", "/v1/preconditioned",
     "/v1/preconditioned/path?solver=svd"},
};

START_TEST(chosen_penalties_give_the_same_fit_when_sent_back)
{
    cJSON *request = paper_request(1);
    cJSON *chosen = post_object(round_trips[_i].choosing, request);
    double lambda1 = number_of(chosen, "lambda1"),
           lambda = number_of(chosen, round_trips[_i].penalty);
    ck_assert_double_gt(lambda, 0);
    ck_assert_double_eq_tol(number_of(chosen, "sigma"), 0.2, 0.03);

    add_numbers(request, "lambda1", &lambda1, 1);
    add_numbers(request, round_trips[_i].penalty, &lambda, 1);
    cJSON *given = post_object(round_trips[_i].fit, request);
    assert_same_fit(chosen, given);

    cJSON_DeleteItemFromObject(request, round_trips[_i].penalty);
    add_numbers(request, "lambdas", &lambda, 1);
    cJSON *path = post_object(round_trips[_i].path, request);
    ck_assert(cJSON_Compare(member_of(path, "solutions")->child, given, true));
    cJSON_Delete(path);
    cJSON_Delete(given);
    cJSON_Delete(chosen);
    cJSON_Delete(request);
}
END_TEST

START_TEST(the_papers_signal_comes_back_with_its_levels)
{
    const double levels[] = {0, -2, -0.1, 2, 0.1, -2, 0};
    cJSON *request = paper_request(2), *reply = post_object("/v1/preconditioned", request);
    assert_contains(reply, "{'segments': [{'end': 100}, {'end': 110}, {'end': 210}, {'end': 220},"
                           " {'end': 320}, {'end': 330}, {'end': 430}]}");
    for (int k = 0; k < COUNT(levels); k++)
        ck_assert_double_eq_tol(
            number_of(cJSON_GetArrayItem(member_of(reply, "segments"), k), "value"), levels[k],
            0.2);
    cJSON_Delete(reply);
    cJSON_Delete(request);
}
END_TEST

START_TEST(a_length_is_decomposed_once_for_all_endpoints)
{
    const char *const targets[] = {"/v1/puffer", "/v1/preconditioned?solver=svd",
                                   "/v1/preconditioned/path?solver=svd&lambdas=1"};
    fl_svd_cache_stats before = api_svd_cache_stats(test_service());
    for (int k = 0; k < COUNT(targets); k++)
        cJSON_Delete(post_json(targets[k], "{'y': [1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5]}"));
    fl_svd_cache_stats after = api_svd_cache_stats(test_service());
    ck_assert_uint_eq(after.misses - before.misses, 1);
    ck_assert_uint_eq(after.hits - before.hits, 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, answers_worked_by_hand, 0, COUNT(answers));
    tcase_add_test(tests, a_column_of_edge_weights_follows_its_rows);
    tcase_add_loop_test(tests, bad_requests_are_refused, 0, COUNT(refusals));
    tcase_add_test(tests, limits_name_themselves_and_the_way_round);
    tcase_add_loop_test(tests, chosen_penalties_give_the_same_fit_when_sent_back, 0,
                        COUNT(round_trips));
    tcase_add_test(tests, the_papers_signal_comes_back_with_its_levels);
    tcase_add_test(tests, a_length_is_decomposed_once_for_all_endpoints);
}
