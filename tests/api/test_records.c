/* Rows of a time and a value are not a batch, and real batches still are. */
#include <stdlib.h>

#include "tests/support/requests.h"
#include "tests/support/suite.h"

#define FLSA "/v1/flsa?lambda2=1"
#define COUNTED "[[0, 5], [1, 4], [2, 6], [2, 5], [4, 9], [5, null], [6, 8], [7, 9]]"

static const char *const records[][2] = {
    {"/v1/segment", "{'y': [[0.5, 3], [0.2, 4], [0.9, 1]]}"},
    {"/v1/segment?penalty=1", "{'y': [[1, 3]]}"},
    {"/v1/segment", "{'y': [[1, 3], [2, 4], [3, 1]], 'weights': [1, 1, 1]}"},
    {"/v1/segment", "{'y': [[1.7e9, 3, 30], [1700000060, 4, 20]]}"},
    {FLSA, "{'y': " COUNTED "}"},
    {"/v1/flsa/path", "{'y': " COUNTED "}"},
    /* Graphite has the time last, and some send the newest first. */
    {"/v1/preconditioned", "{'y': [[3, 1.8e12], [null, 1.7e12]]}"},
};

START_TEST(records_are_refused_with_the_way_to_send_them)
{
    assert_refused(records[_i][0], records[_i][1], 400, "y", "positions");
}
END_TEST

static const char *const batches[][2] = {
    {"/v1/segment?penalty=1", "{'y': [[1, 3], [2, 4]], 'positions': [0, 1]}"},
    {"/v1/segment?penalty=1", "{'y': [[1, 3], [2, 4, 5]]}"},
    {"/v1/segment?penalty=1", "{'y': [[1, 3, 3], [2, 4, 5]]}"},
    {FLSA, "{'y': " COUNTED ", 'weights': [1, 1]}"},
    {FLSA, "{'y': [[1, 3], [2, 4], [3, 5]]}"},
    {FLSA, "{'y': [[0, 5], [0, 4], [0, 6], [0, 5], [0, 9], [0, 1], [0, 8], [0, 9]]}"},
    {FLSA, "{'y': [[2.4e9, 2.5e9, 2.5e9], [2.6e9, 2.6e9, 2.7e9]]}"},
};

START_TEST(batches_are_solved)
{
    cJSON *reply = post_json(batches[_i][0], batches[_i][1]);
    ck_assert_int_ge(cJSON_GetArraySize(member_of(reply, "results")), 2);
    cJSON_Delete(reply);
}
END_TEST

START_TEST(a_table_of_two_rows_is_a_batch)
{
    test_request request = {"/v1/segment?y=a,b&penalty=1", "a,b\n1,2\n3,4\n",
                            .content_type = "text/csv"};
    test_reply reply = send_request(NULL, &request);
    ck_assert_uint_eq(reply.status, 200);
    free(reply.body);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, records_are_refused_with_the_way_to_send_them, 0, COUNT(records));
    tcase_add_loop_test(tests, batches_are_solved, 0, COUNT(batches));
    tcase_add_test(tests, a_table_of_two_rows_is_a_batch);
}
