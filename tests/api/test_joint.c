/* /v1/segment with joint=true. The core's suites judge the fits, and this one their way in and out.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"
#include "tests/support/requests.h"
#include "tests/support/suite.h"

#define JOINT "/v1/segment?joint=true"
#define PLAIN JOINT "&penalty=1"
#define TWO "'y': [[0, 0, 4, 4], [5, 5, 3, 3]]"

static const struct {
    const char *request, *reply;
} answers[] = {
    {"{" TWO "}", "{'n': 4, 'penalty': 1, 'objective': 1, 'loss': 'squared', 'outlier_threshold': "
                  "null, 'estimate': [[0, 0, 4, 4], [5, 5, 3, 3]],"
                  " 'jump_signs': [[0, 1, 0], [0, -1, 0]], 'outliers': [[], []], 'model': "
                  "[{'baseline': 'flat'}, {}],"
                  " 'segments': [{'end': 2, 'value': [0, 5], 'duration': 2}, {'end': 4, 'value': "
                  "[4, 3]}], 'jumps': [{'index': 2, 'size': [4, -2]}]}"},
    /* Neither channel alone would repay the jump. */
    {"{'y': [[0, 0, 0.8, 0.8], [0, 0, 0.8, 0.8]]}", "{'segments': [{'end': 2}, {'end': 4}]}"},
    {"{'y': [[0, 0, 4, 4]]}", "{'estimate': [[0, 0, 4, 4]], 'segments': [{'value': [0]}, {}]}"},
    {"{'y': [[4, 4, null, 0, 0, 7], [3, null, null, 5, 9, null]], 'weights': [1, 1, null, 1, 0, "
     "1], 'groups': ['a', 'a', 'a', 'a', 'a', 'b'],"
     " 'positions': ['2025-01-05', '2025-01-04', '2025-01-03', '2025-01-02', '2025-01-01', "
     "'2025-01-01']}",
     "{'order': [4, 3, 2, 1, 0, 5], 'estimate': [[4, 4, 0, 0, 0, 7], [3, 3, 5, 5, 5, null]],"
     " 'segments': [{'end': 3, 'duration': 259200}, {'end': 5}, {'group': 'b', 'value': [7, "
     "null]}],"
     " 'jumps': [{'index': 3, 'group': 'a', 'position': '2025-01-04'}]}"},
};

START_TEST(small_requests_get_their_answers)
{
    assert_reply(PLAIN, answers[_i].request, answers[_i].reply);
}
END_TEST

#define WIDE "t,a,b\n1,0,5\n2,0,5\n3,4,3\n4,4,3\n"
/* Sensor v starts late, has no y, and logs twice at 10:03. */
#define LONG                                                                                       \
    "at,site,k,level\n10:01,x,u,0\n10:02,x,v,5\n10:02,x,u,0\n10:03,x,v,3\n10:03,x,v,3\n10:01,y,u," \
    "7\n10:04,x,u,4\n10:03,x,u,4\n"
#define BY_LABEL PLAIN "&batch=k&y=level&groups=site&positions=at"

static const struct {
    const char *target, *table, *reply;
} tables[] = {
    {PLAIN "&y=a,b&id=run&fields=names,estimate,columns", WIDE,
     "{'name':'run','columns':{'y':['a','b']},'estimate':[[0,0,4,4],[5,5,3,3]],'names':['a','b']}"
     "\n"},
    {PLAIN "&transpose=true&fields=names,estimate", "a,0,0,4,4\nb,5,5,3,3\n",
     "{'estimate':[[0,0,4,4],[5,5,3,3]],'names':['a','b']}\n"},
    {PLAIN "&batch=k&fields=estimate", "k,v\na,0\nb,5\nb,3\na,4\n", "{'estimate':[[0,4],[5,3]]}\n"},
    {BY_LABEL "&fields=n,estimate,names,groups,positions", LONG,
     "{'n':6,'estimate':[[0,0,4,4,4,7],[5,5,3,3,3,null]],'names':['u','v'],'groups':['x','x','x','"
     "x','x','y'],"
     "'positions':['10:01','10:02','10:03','10:03','10:04','10:01']}\n"},
    {BY_LABEL "&format=seg", LONG,
     "ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean\nu\tx\t10:01\t10:02\t2\t0\nu\tx\t10:03\t10:"
     "04\t2\t4\nu\ty\t10:01\t10:01\t1\t7\n"
     "v\tx\t10:01\t10:02\t1\t5\nv\tx\t10:03\t10:04\t2\t3\n"},
    {PLAIN "&batch=k&y=v&positions=p&weights=w&format=csv", "k,p,v,w\na,2,1,2\nb,1,3,1\nb,2,9,0\n",
     "signal,index,position,y,weight,estimate,outlier\na,0,1,,1,1,0\na,1,2,1,2,1,0\nb,0,1,3,1,3,"
     "0\nb,1,2,,2,3,0\n"},
    {PLAIN "&y=a,b&positions=t&sigma=0&rows=segments", WIDE,
     "signal,start,end,value,std_error,duration,start_position,end_position\na,0,2,0,0,2,1,2\na,2,"
     "4,4,0,2,3,4\nb,0,2,5,0,2,1,2\nb,2,4,3,0,2,3,4\n"},
};

START_TEST(tables_go_in_and_out)
{
    test_request request = {tables[_i].target, tables[_i].table, .content_type = "text/csv"};
    test_reply reply = send_request(NULL, &request);
    char *expected = with_double_quotes(tables[_i].reply);
    ck_assert_str_eq(reply.body, expected);
    free(expected);
    free(reply.body);
    assert_request_survives_faults(&request);
}
END_TEST

static const test_refusal refusals[] = {
    {JOINT, "{'y': [1, 2, 3]}", 400, "joint", "array of arrays"},
    {JOINT, "{'y': [[1, 2, 3], [1, 2, 3, 4]]}", 400, "y", "y[1] has length 4"},
    {JOINT, "{'y': [[null, null, null], [null, null, null]]}", 400, "y", "Every sample"},
    {JOINT, "{" TWO ", 'weights': [1, 1]}", 400, "weights", "length 2"},
    {JOINT, "{" TWO ", 'changes': 'slope'}", 400, "changes", "joint"},
    {JOINT, "{" TWO ", 'outlier_threshold': 2}", 400, "outlier_threshold", "squared"},
    {PLAIN, "{" TWO ", 'strictness': 2}", 400, "strictness", "penalty"},
    {JOINT, "{" TWO ", 'n_segments': 5}", 400, "n_segments", "y has 4"},
    {JOINT, "{" TWO ", 'min_length': 5}", 400, "min_length", "only 4"},
    {JOINT, "{" TWO ", 'period': 9}", 400, "period", "spans 3"},
    {JOINT, "{" TWO ", 'baseline': 'cycle'}", 422, "baseline", "too short"},
    {JOINT, "{'y': [[1, null, 3], [1, -2, 3]], 'noise': 'counts'}", 400, "noise", "sample 1"},
    {JOINT "&format=binary", "{" TWO "}", 400, "format", "json"},
};

START_TEST(impossible_requests_are_refused)
{
    assert_refusal(&refusals[_i]);
}
END_TEST

START_TEST(long_tables_that_do_not_match_are_refused)
{
    test_request request = {JOINT "&batch=k", "k,v\na,1\na,2\nb,3\n", .content_type = "text/csv"};
    assert_problem(&request, 400, "positions", "unequal");
    request = (test_request){JOINT "&batch=k&y=v&weights=w", "k,v,w\na,1,1\nb,2,3\n",
                             .content_type = "text/csv"};
    assert_problem(&request, 400, "weights", "line 3");
}
END_TEST

/* Too many channels, and then channels that share no position. */
START_TEST(limits_are_refused_at_once)
{
    int labels = _i ? 5000 : 10001, rows = _i ? 25000 : labels;
    char *table = malloc(20 * (size_t)rows), *end = stpcpy(table, "k,p,v\n");
    for (int row = 0; row < rows; row++)
        end += sprintf(end, "c%d,%d,1\n", row % labels, row);
    test_request request = {JOINT "&batch=k&y=v&positions=p", table, .content_type = "text/csv"};
    assert_problem(&request, 413, "y", _i ? "25000 different positions" : "10001 channels");
    free(table);
}
END_TEST

/* Only the first channel has a cycle, and only the last a wild sample. */
START_TEST(the_automatic_fit_finds_a_faint_shared_jump)
{
    enum { CHANNELS = 12, N = 400 };
    cJSON *request = cJSON_CreateObject(), *rows = cJSON_AddArrayToObject(request, "y");
    fl_random random = fl_random_stream(1, 0);
    for (int c = 0; c < CHANNELS; c++) {
        double y[N];
        for (int i = 0; i < N; i++)
            y[i] = pow(10, c - 6) *
                   (0.8 * (i >= 150) + fl_random_normal(&random) + (c == 0) * 8 * sin(i / 4.0) +
                    50 * (c == CHANNELS - 1 && i == 30));
        cJSON_AddItemToArray(rows, cJSON_CreateDoubleArray(y, N));
    }
    cJSON *reply = post_object(JOINT, request);
    const cJSON *jumps = member_of(reply, "jumps");
    ck_assert_int_eq(cJSON_GetArraySize(jumps), 1);
    ck_assert(number_of(jumps->child, "low") <= 150 && number_of(jumps->child, "high") >= 150);
    double size[CHANNELS], error[CHANNELS];
    numbers_of(jumps->child, "size", size, CHANNELS);
    numbers_of(jumps->child, "std_error", error, CHANNELS);
    for (int c = 0; c < CHANNELS; c++)
        ck_assert_double_eq_tol(size[c], 0.8 * pow(10, c - 6), 4 * error[c]);
    assert_contains(member_of(reply, "model")->child, "{'baseline': 'cycle'}");
    ck_assert_int_eq(cJSON_GetArraySize(member_of(reply, "baseline")), CHANNELS);
    assert_contains(cJSON_GetArrayItem(member_of(reply, "outliers"), CHANNELS - 1)->child, "30");
    cJSON_Delete(request);
    cJSON_Delete(reply);
}
END_TEST

START_TEST(one_channel_gets_the_answer_of_one_signal)
{
#define STEP "0.1, -0.1, 0, 0.2, 30, -0.2, null, 0, 5.1, 4.9, 5, 5.2, 4.8, 5"
    assert_reply("/v1/segment", "{'y': [" STEP "]}", "{'outliers': [4], 'jumps': [{'index': 8}]}");
    assert_reply(JOINT, "{'y': [[" STEP "]]}", "{'outliers': [[4]], 'jumps': [{'index': 8}]}");
}
END_TEST

START_TEST(channels_share_their_states)
{
    assert_reply(
        JOINT "&states=2", "{'y': [[null, null, null, null, null, null], [7, 7, 7, 1, 1, 1]]}",
        "{'states': [{'value': 1}, {'value': 7}], 'state_values': [[null, 1], [null, 7]]}");
    assert_reply(
        JOINT "&states=2",
        "{'y': [[1, 1, 1, 1, 7, 7, 7, 7, 1, 1, 1, 1], [9, 9, 9, 9, 2, 2, 2, 2, 9, 9, 9, 9]]}",
        "{'model': [{'states': 2}, {'states': 2}], 'states': [{'value': 1}, {}], 'state_values': "
        "[[1, 9], [7, 2]],"
        " 'segments': [{'state': 0, 'value': [1, 9]}, {'state': 1, 'value': [7, 2]}, {'state': "
        "0}]}");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, small_requests_get_their_answers, 0, COUNT(answers));
    tcase_add_loop_test(tests, tables_go_in_and_out, 0, COUNT(tables));
    tcase_add_loop_test(tests, impossible_requests_are_refused, 0, COUNT(refusals));
    tcase_add_test(tests, long_tables_that_do_not_match_are_refused);
    tcase_add_loop_test(tests, limits_are_refused_at_once, 0, 2);
    tcase_add_test(tests, one_channel_gets_the_answer_of_one_signal);
    tcase_add_test(tests, channels_share_their_states);
    tcase_add_test(tests, the_automatic_fit_finds_a_faint_shared_jump);
}
