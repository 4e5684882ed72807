#include <math.h>

#include "core/base/random.h"
#include "tests/support/requests.h"
#include "tests/support/suite.h"

#define SEGMENT "/v1/segment"

static const struct {
    const char *request, *reply;
} answers[] = {
    {"{'y': [7]}", "{'segments': [{'start': 0, 'end': 1, 'value': 7}], 'outliers': []}"},
    {"{'y': [3, 3, 3, 3, 3]}",
     "{'segments': [{'end': 5, 'value': 3, 'std_error': 0}], 'sigma': 0, 'objective': 0}"},
    {"{'y': [2, 2, 2, 8, 8, 8]}", "{'segments': [{'end': 3}, {'end': 6}], 'loss': 'robust'}"},
    {"{'y': [4, 4, 4, 4, 4, 4, 4, -1, -1, -1, -1]}", "{'segments': [{'end': 7}, {'end': 11}]}"},
    {"{'y': [1, 1, 1, 1, 900, 900, 900, 900, 900.1, 900.1, 900.1, 900.1]}",
     "{'segments': [{'value': 1}, {'value': 900}, {'value': 900.1}], 'outliers': []}"},
    {"{'y': [0, 2, 10, 12], 'penalty': 5, 'loss': 'squared', 'sigma': 2}",
     "{'estimate': [1, 1, 11, 11], 'jump_signs': [0, 1, 0], 'objective': 9, 'penalty': 5, "
     "'outlier_threshold': null, 'sigma': 2, 'segments': [{'std_error': 1.4142135623731}, {}]}"},
    {"{'y': [0, 50, 0, 4], 'weights': [1, 2, 2, 1], 'penalty': 99, 'outlier_threshold': 5}",
     "{'estimate': [1, 1, 1, 1], 'outliers': [1], 'objective': 62}"},
    {"{'y': [0, 0, 9, 0, 0, 3], 'penalty': 0, 'min_length': 3, 'loss': 'squared'}",
     "{'estimate': [3, 3, 3, 1, 1, 1], 'min_length': 3}"},
    /* Too few segments merge levels; they do not turn one into outliers. */
    {"{'y': [0, 0, 0, 0, 2, 2, 2, 2, 9, 9, 9, 9], 'n_segments': 2}",
     "{'segments': [{'end': 8, 'value': 1}, {'end': 12, 'value': 9}], 'outliers': []}"},
    /* A count is honoured even where the levels are equal. */
    {"{'y': [5, 5, 5, 5], 'n_segments': 2, 'min_length': 2}",
     "{'segments': [{'end': 2}, {'end': 4}], 'jump_signs': [0, 0, 0], 'penalty': null, "
     "'n_segments': 2}"},
    {"{'y': [1, 6, 6, 2, 2, 9], 'groups': [1, 1, 1, 2, 2, 2], 'n_segments': 2, 'loss': 'squared'}",
     "{'segments': [{'end': 1}, {'end': 3}, {'end': 5}, {'end': 6}], 'objective': 0}"},
    {"{'y': [1, 3, 0, 0, 0, 8, 8, 8], 'groups': [1, 1, 2, 2, 2, 2, 2, 2], 'min_length': 3, "
     "'penalty': 1, 'loss': 'squared'}",
     "{'estimate': [2, 2, 0, 0, 0, 8, 8, 8]}"},
    /* Outliers index y as sent, past missing samples and whatever the order. */
    {"{'y': [1, 70, null, 1, 1, -70, 1, 1, 1, 1], 'positions': [9, 8, 7, 6, 5, 4, 3, 2, 1, 0]}",
     "{'outliers': [1, 5], 'segments': [{'start': 0, 'end': 10, 'value': 1}]}"},
    {"{'y': [[0, 0, 0, 1, 1, 1], [4, 4, 4, 4, 4, 4]], 'fields': ['segments']}",
     "{'results': [{'segments': [{'end': 3}, {'end': 6}]}, {'segments': [{'end': 6}]}]}"},
    {"{'y': [1e300, 1e300, 1e300, -1e300, -1e300, -1e300]}",
     "{'segments': [{'value': 1e300}, {'value': -1e300}], 'penalty': null, 'objective': null}"},
};

START_TEST(small_requests_get_their_answers)
{
    assert_reply(SEGMENT, answers[_i].request, answers[_i].reply);
}
END_TEST

static const test_refusal refusals[] = {
    {SEGMENT, "{'y': [1, 2, null], 'n_segments': 3}", 400, "n_segments", "y has 2"},
    {SEGMENT, "{'y': [1, 2, 3, 4, 5], 'n_segments': 2, 'min_length': 3}", 400, "n_segments",
     "need 6"},
    {SEGMENT, "{'y': [1, 2, 3], 'groups': [1, 1, 2], 'n_segments': 2}", 400, "n_segments",
     "shortest group"},
    {SEGMENT, "{'y': [1, 2], 'n_segments': 0}", 400, "n_segments", "1"},
    {SEGMENT, "{'y': [1, 2], 'n_segments': 1, 'penalty': 1}", 400, "n_segments", "only one"},
    {SEGMENT, "{'y': [1, 2], 'min_length': 3}", 400, "min_length", "only 2"},
    {SEGMENT, "{'y': [1, 2], 'penalty': -1}", 400, "penalty", "-1"},
    {SEGMENT, "{'y': [1, 2], 'outlier_threshold': 0}", 400, "outlier_threshold", "0"},
    {SEGMENT, "{'y': [1, 2], 'outlier_threshold': 1, 'loss': 'squared'}", 400, "outlier_threshold",
     "robust"},
};

START_TEST(impossible_requests_are_refused)
{
    assert_refusal(&refusals[_i]);
}
END_TEST

START_TEST(too_large_a_table_is_refused)
{
    static const double zeros[100000];
    test_request request = {"/v1/segment?n_segments=50000", (const char *)zeros, sizeof zeros,
                            .content_type = "application/octet-stream"};
    assert_problem(&request, 413, "n_segments", "limit");
}
END_TEST

START_TEST(too_slow_a_min_length_is_refused)
{
    static double y[200000];
    for (size_t i = 1000; i < 100000; i++)
        y[i] = 1;
    test_request request = {"/v1/segment?min_length=50000&penalty=1&outlier_threshold=0.5",
                            (const char *)y, sizeof y, .content_type = "application/octet-stream"};
    assert_problem(&request, 413, "min_length", "squared");
}
END_TEST

/* A gain from 35 to 60 of 90, with one bin far below, in any unit. */
START_TEST(a_wild_bin_neither_hides_a_gain_nor_makes_a_segment)
{
    double y[90], unit = pow(1e9, _i - 1);
    fl_random random = fl_random_stream(1, 0);
    for (size_t i = 0; i < 90; i++)
        y[i] = unit * ((i >= 35 && i < 60) + 0.06 * fl_random_normal(&random));
    y[12] = -25 * unit;
    cJSON *request = cJSON_CreateObject();
    add_numbers(request, "y", y, 90);
    cJSON *reply = post_object(SEGMENT, request);
    assert_contains(reply,
                    "{'segments': [{'end': 35}, {'end': 60}, {'end': 90}], 'outliers': [12]}");

    const char *const chosen[] = {"penalty", "outlier_threshold"};
    for (int k = 0; k < COUNT(chosen); k++)
        add_numbers(request, chosen[k], &member_of(reply, chosen[k])->valuedouble, 1);
    cJSON *again = post_object(SEGMENT, request);
    ck_assert(cJSON_Compare(reply, again, true));
    cJSON_Delete(request);
    cJSON_Delete(reply);
    cJSON_Delete(again);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, small_requests_get_their_answers, 0, COUNT(answers));
    tcase_add_loop_test(tests, impossible_requests_are_refused, 0, COUNT(refusals));
    tcase_add_test(tests, too_large_a_table_is_refused);
    tcase_add_test(tests, too_slow_a_min_length_is_refused);
    tcase_add_loop_test(tests, a_wild_bin_neither_hides_a_gain_nor_makes_a_segment, 0, 3);
}
