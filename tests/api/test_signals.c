/* Missing values, groups, positions and batches, and the shape of a fit, through /v1/flsa. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/host.h"
#include "tests/support/requests.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

static const struct {
    const char *request, *reply;
} fits[] = {
    {"{'y': [0, 0, null, 4, 4], 'lambda2': 1}",
     "{'n': 5, 'estimate': [0.5, 0.5, 0.5, 3.5, 3.5], 'jump_signs': [0, 0, 1, 0],"
     " 'segments': [{'start': 0, 'end': 3}, {'start': 3, 'end': 5}], 'objective': 3.5}"},
    {"{'y': [null, 0, 4, null], 'lambda2': 1}",
     "{'estimate': [1, 1, 3, 3], 'segments': [{'start': 0, 'end': 2}, {'start': 2, 'end': 4}]}"},
    {"{'y': [0, 99, 0], 'weights': [1, 0, 1], 'lambda2': 1}", "{'estimate': [0, 0, 0]}"},
    {"{'y': [0, 2, 10, 12], 'groups': ['chr1', 'chr1', 'chr2', 'chr2'], 'lambda2': 100}",
     "{'estimate': [1, 1, 11, 11], 'jump_signs': [0, 0, 0], 'objective': 2,"
     " 'segments': [{'group': 'chr1'}, {'group': 'chr2'}]}"},
    {"{'y': [5, 5], 'groups': [7, 'X\\t\\'\\u00e9'], 'lambda2': 1}",
     "{'segments': [{'end': 1, 'group': 7}, {'start': 1, 'group': 'X\\t\\'\xc3\xa9'}]}"},
    {"{'y': [1, 3], 'groups': [9007199254740992, 9007199254740993], 'lambda2': 9}",
     "{'estimate': [1, 3]}"},
    {"{'y': [1, null, null, null, 3], 'groups': [1, 2, 2, 3, 3], 'lambda2': 1}",
     "{'estimate': [1, null, null, 3, 3], 'jump_signs': [0, 0, 0, 0],"
     " 'segments': [{'start': 0, 'end': 1, 'group': 1}, {'start': 3, 'end': 5, 'group': 3}]}"},
    {"{'y': [4, 0, 4, 0], 'positions': [30, 10, 40, 20], 'lambda2': 1}",
     "{'estimate': [3.5, 0.5, 3.5, 0.5], 'jump_signs': [0, 1, 0], 'order': [1, 3, 0, 2],"
     " 'segments': [{'start_position': 10, 'end_position': 20},"
     "              {'start_position': 30, 'end_position': 40}]}"},
    {"{'y': [1, 8, 3, 6], 'groups': ['b', 'a', 'b', 'a'], 'positions': [5, 0, 5, -1],"
     " 'end_positions': [6, 2, 7, 0], 'lambda2': 9}",
     "{'estimate': [2, 7, 2, 7], 'order': [0, 2, 3, 1], 'segments': ["
     " {'group': 'b', 'start_position': 5, 'end_position': 7},"
     " {'group': 'a', 'start_position': -1, 'end_position': 2}]}"},
    {"{'y': [[1, 3], [7], [0, null, 4]], 'lambda2': 0.5, 'fields': ['estimate']}",
     "{'results': [{'estimate': [1.5, 2.5]}, {'estimate': [7]}, {'estimate': [0.5, 0.5, 3.5]}]}"},
    {"{'y': [[0, 10], [10, 0]], 'weights': [1, 4], 'positions': [2, 1], 'lambda2': 1}",
     "{'results': [{'estimate': [1, 9.75], 'order': [1, 0]}, {'estimate': [9, 0.25]}]}"},
    {"{'y': [0, 0.30000000000000004], 'lambda1': 0.3, 'lambda2': 0}", "{'jump_signs': [0]}"},
    {"{'y': [0, 1.7e308, 0], 'lambda2': 1}", "{'estimate': [1, 1.7e308, 1], 'objective': null}"},
};

START_TEST(fits_worked_by_hand)
{
    assert_reply("/v1/flsa", fits[_i].request, fits[_i].reply);
    char *body = with_double_quotes(fits[_i].request);
    assert_request_survives_faults(&(test_request){.target = "/v1/flsa", .body = body});
    free(body);
}
END_TEST

START_TEST(a_reply_reads_well)
{
    test_reply reply = send_request(
        NULL, &(test_request){.target = "/v1/flsa?fields=n,estimate,jump_signs,segments,order",
                              .body = "{\"y\": [4, 4, 0], \"lambda2\": 1}"});
    ck_assert_str_eq(reply.body, "{\"n\":3,\"estimate\":[3.5,3.5,1],\"jump_signs\":[0,-1],"
                                 "\"segments\":[{\"start\":0,\"end\":2,\"value\":3.5},"
                                 "{\"start\":2,\"end\":3,\"value\":1}]}\n");
    free(reply.body);
}
END_TEST

enum { LONG = 120000 };

/* Long enough for several runs of input, blocks of output and threads. */
static char *long_request(double *y, size_t rows)
{
    fl_random random = {rows};
    static double groups[LONG], positions[LONG];
    draw_signal(&random, SHAPE_STEPS, LONG, y);
    for (size_t i = 0; i < LONG; i++) {
        groups[i] = floor((double)i / 1000 + fl_random_uniform(&random) / 10);
        positions[i] = (double)fl_random_below(&random, 1000000);
    }
    cJSON *request = cJSON_CreateObject();
    if (rows == 0) {
        add_numbers(request, "y", y, LONG);
        add_numbers(request, "groups", groups, LONG);
        add_numbers(request, "positions", positions, LONG);
    } else {
        cJSON *batch = cJSON_AddArrayToObject(request, "y");
        for (size_t row = 0; row < rows; row++)
            add_numbers(batch, "", y + row * (LONG / rows), LONG / rows);
    }
    char *body = cJSON_PrintUnformatted(request);
    cJSON_Delete(request);
    return body;
}

START_TEST(a_long_signal_comes_back_digit_for_digit)
{
    static double y[LONG], estimate[LONG];
    char *body = long_request(y, 0);
    cJSON *reply = post_json("/v1/flsa?lambda2=0&fields=estimate", body);
    numbers_of(reply, "estimate", estimate, LONG);
    for (size_t i = 0; i < LONG; i++)
        if (estimate[i] != y[i])
            ck_abort_msg("y[%zu] was %.17g and came back as %.17g", i, y[i], estimate[i]);
    cJSON_Delete(reply);
    free(body);
}
END_TEST

START_TEST(threads_do_not_change_a_byte)
{
    static double y[LONG];
    char *body = long_request(y, _i == 0 ? 0 : 300);
    test_request request = {.target = "/v1/flsa?lambda2=0.5", .body = body};
    test_host host;
    test_reply one = send_request(NULL, &request);
    test_reply three = send_request(test_host_init(&host, 3), &request);
    ck_assert_uint_eq(one.status, 200);
    ck_assert(one.size == three.size && memcmp(one.body, three.body, one.size) == 0);
    ck_assert_uint_eq(host.live_blocks, 0);

    /* Allocations that only threads make. Their order varies, so any may be the one refused. */
    for (size_t k = host.allocations, step = k / 16 + 1; k > step; k -= step) {
        test_host_init(&host, 3);
        host.failing_allocation = k;
        test_reply reply = send_request(&host.ctx, &request);
        ck_assert_uint_eq(reply.status, host.allocations >= k ? 503 : 200);
        ck_assert_uint_eq(host.live_blocks, 0);
        free(reply.body);
    }
    free(one.body);
    free(three.body);
    free(body);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, fits_worked_by_hand, 0, COUNT(fits));
    tcase_add_test(tests, a_reply_reads_well);
    tcase_add_test(tests, a_long_signal_comes_back_digit_for_digit);
    tcase_add_loop_test(tests, threads_do_not_change_a_byte, 0, 2);
}
