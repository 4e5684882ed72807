/* Timestamps as positions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api/base/timestamp.h"
#include "tests/support/host.h"
#include "tests/support/suite.h"
#include "tests/support/tables.h"

/* 2025-03-14T15:09:00Z and the midnight before it. */
#define INSTANT 1741964940.0
#define MIDNIGHT 1741910400.0

static const struct {
    const char *text;
    double seconds;
} spellings[] = {
    {"2025-03-14T15:09:00Z", INSTANT},
    {"2025-03-14t15:09z", INSTANT},
    {"2025-03-14 15:09:26.5", INSTANT + 26.5},
    {"2025-03-14 15:09:26,250", INSTANT + 26.25},
    {"2025-03-14T20:39:00+05:30", INSTANT},
    {"2025-03-14 07:09:00 -0800", INSTANT},
    {"2025-03-14 16:09:00+01", INSTANT},
    {"2025-03-14 15:09:00 UTC", INSTANT},
    {"20250314T150900Z", INSTANT},
    {"2025-03-14T15", INSTANT - 540},
    {"2025/3/14 15:09", INSTANT},
    {"2025-03-14", MIDNIGHT},
    {"2025-03", MIDNIGHT - 13 * 86400},
    {"14.03.2025 15:09", INSTANT},
    {"14.3.25, 15:09", INSTANT},
    {"14/03/2025", MIDNIGHT},
    {"3/14/25 3:09 PM", INSTANT},
    {"3/14/2025, 12:00:00\u202fAM", MIDNIGHT},
    {"03/14/2025 12:00:00pm", MIDNIGHT + 43200},
    {"14-Mar-2025 15:09:00", INSTANT},
    {"14-MAR-25", MIDNIGHT},
    {"March 14, 2025 3:09 PM", INSTANT},
    {"Fri, 14 Mar 2025 15:09:00 GMT", INSTANT},
    {"14/Mar/2025:15:09:00 +0000", INSTANT},
    {"Fri Mar 14 15:09:00 2025", INSTANT},
    {"Fri Mar 14 15:09:00 UTC 2025", INSTANT},
    {"14/03/2025 15:09:26:250", INSTANT + 26.25},
    {"3/14/2025 3:09 p.m.", INSTANT},
    {"2025-03-14 15:09 CET", INSTANT},
    {"1969-12-31T23:59:59.75Z", -0.25},
    {"15:09:26", 54566},
    {"100:00:01.5", 360001.5},
    {"02:03.5", 123.5},
};

START_TEST(each_spelling_gives_its_instant)
{
    api_timestamp time;
    ck_assert_msg(api_is_timestamp(api_text_of(spellings[_i].text), &time), "%s",
                  spellings[_i].text);
    ck_assert_double_eq((double)time.whole + time.fraction, spellings[_i].seconds);
}
END_TEST

START_TEST(other_text_is_no_timestamp)
{
    static const char *const texts[] = {"2025-02-30",
                                        "2025-13-01",
                                        "1.2.3",
                                        "12-345",
                                        "20250314",
                                        "chr1:100",
                                        "3:2",
                                        "2025-03-14 25:00",
                                        "2025-03-14 13:00 PM",
                                        "10:61",
                                        "2025-03-14 10:00 sharp",
                                        "",
                                        "=1-2-2025",
                                        "-1-2-2025"};
    api_timestamp time;
    for (int i = 0; i < COUNT(texts); i++)
        ck_assert_msg(!api_is_timestamp(api_text_of(texts[i]), &time), "%s", texts[i]);
}
END_TEST

START_TEST(json_timestamps_sort_as_instants)
{
    assert_reply("/v1/flsa?lambda2=9",
                 "{'y': [1, 2, 3], 'positions': ['2025-01-01T00:30:00Z',"
                 " '2025-01-01T01:00:00+02:00', '2024-12-31T19:00:00.000000001-05:00']}",
                 "{'order': [1, 2, 0], 'segments': [{'start_position': '2025-01-01T01:00:00+02:00',"
                 " 'end_position': '2025-01-01T00:30:00Z'}]}");
    assert_reply("/v1/flsa?lambda2=9",
                 "{'y': [1], 'positions': ['2025-01-01'], 'end_positions': ['2025-01-02']}",
                 "{'segments': [{'start_position': '2025-01-01', 'end_position': '2025-01-02'}]}");
    assert_reply("/v1/flsa?lambda2=9",
                 "{'y': [1, 2], 'positions': [1741053600000000002, 1741053600000000001]}",
                 "{'order': [1, 0]}");
    assert_reply("/v1/flsa?lambda2=9", "{'y': [1, 2], 'positions': [1234567890.1234567, -1e-3]}",
                 "{'order': [1, 0]}");
    assert_table_reply("/v1/flsa?y=v&positions=t",
                       "t,v\n1741053600.000000002,1\n1741053600.000000001,2\n",
                       "{'order': [1, 0]}");
}
END_TEST

static const test_refusal json_refusals[] = {
    {"/v1/flsa", "{'y': [1, 2], 'positions': ['2025-01-01', 5]}", 400, "positions",
     "positions[1] is \"5\", which is not a date"},
    {"/v1/flsa", "{'y': [1], 'positions': ['01/02/2025']}", 400, "positions", "with its year"},
    {"/v1/flsa", "{'y': [1, 2], 'positions': ['2025-01-01T00:00Z', '2025-01-01T00:00']}", 400,
     "positions", "an offset"},
    {"/v1/flsa",
     "{'y': [1, 2, 3], 'positions': ['2025-03-30 01:00 CET', '2025-03-30 03:00 CEST', '2025-03-30 "
     "04:00 EST']}",
     400, "positions", "positions[2]"},
    {"/v1/flsa", "{'y': [1], 'positions': ['2025-01-02'], 'end_positions': ['2025-01-01']}", 400,
     "end_positions", "2025-01-01, which is before its start, 2025-01-02"},
    {"/v1/flsa", "{'y': [1], 'positions': ['2025-01-02'], 'end_positions': [5]}", 400,
     "end_positions", "written as positions are"},
    {"/v1/flsa", "{'y': [1], 'positions': [5], 'end_positions': ['2025-01-02']}", 400,
     "end_positions", "need positions that are too"},
};

START_TEST(bad_json_timestamps_are_refused)
{
    assert_refusal(&json_refusals[_i]);
}
END_TEST

static const struct {
    const char *query, *table, *reply;
} readings[] = {
    {"", "t,v\n1970-01-02 00:00,1\n", "{'seconds': [86400], 'times': [1, 0], 'numeric': [0, 1]}"},
    {"", "t,v\n02/01/1970,1\n13/01/1970,2\n", "{'seconds': [86400, 1036800]}"},
    {"", "t,v\n01/02/1970,1\n01/13/1970,2\n", "{'seconds': [86400, 1036800]}"},
    {"", "t;v\n02.01.1970;1\n01.02.1970;2\n", "{'seconds': [86400, 2678400]}"},
    {"dates=mdy", "t,v\n02/01/70,1\n01/02/70,2\n", "{'seconds': [2678400, 86400]}"},
    {"", "t,v\n70-01-02,1\n", "{'seconds': [86400]}"},
    /* The other reading would leap a month at midnight. */
    {"", "t,v\n01/01/70 23:00,1\n01/02/70 00:00,2\n", "{'seconds': [82800, 86400]}"},
    {"", "d,t,v\n\"1970-01-02\",\"00:01\",1\n",
     "{'positions': ['1970-01-02 00:01'], 'seconds': [86460]}"},
    {"", "1970-01-02 00:01:00 5\n1970-01-02 00:00:00 6\n",
     "{'y': [5, 6], 'seconds': [86460, 86400]}"},
    {"", "n,t,v\n\"a,b\",\"Jan 2, 1970\",1\n", "{'positions': ['Jan 2, 1970']}"},
    /* Clocks that go back while time goes on. */
    {"positions=t", "t,v\n23:59,1\n00:00,2\n00:01,3\n", "{'seconds': [86340, 86400, 86460]}"},
    {"positions=t", "t,v\n00:01,1\n00:00,2\n23:59,3\n", "{'seconds': [60, 0, -60]}"},
    {"", "t,v\n1970-01-01 2:00,1\n1970-01-01 2:30,1\n1970-01-01 2:00,1\n1970-01-01 2:30,1\n",
     "{'seconds': [7200, 9000, 10800, 12600]}"},
};

START_TEST(a_column_of_times_is_read_as_meant)
{
    char target[100];
    snprintf(target, sizeof target, "/v1/table?%s", readings[_i].query);
    assert_table_reply(target, readings[_i].table, readings[_i].reply);
    test_request request = table_request(target, readings[_i].table);
    assert_request_survives_faults(&request);
}
END_TEST

START_TEST(only_one_whole_column_of_timestamps_is_taken_unasked)
{
    static const char *const cases[][2] = {{"/v1/table?positions=", "t,v\n2025-01-01,1\n"},
                                           {"/v1/table?groups=t", "t,v\n2025-01-01,1\n"},
                                           {"/v1/table", "a,b,v\n2025-01-01,2025-01-02,1\n"},
                                           {"/v1/table", "t,v\n10:00,1\n"},
                                           {"/v1/table", "t,v\n2025-01-01,1\n,2\n2025-01-03,4\n"}};
    cJSON *reply = post_table(cases[_i][0], cases[_i][1]);
    ck_assert_ptr_null(cJSON_GetObjectItem(member_of(reply, "columns"), "positions"));
    ck_assert_ptr_nonnull(cJSON_GetObjectItem(reply, "y"));
    cJSON_Delete(reply);
}
END_TEST

START_TEST(doubtful_dates_are_refused)
{
    assert_table_refused("/v1/flsa", "t,v\n01/02/2025,1\n02/01/2025,2\n", "dates",
                         "dates=dmy or dates=mdy");
    assert_table_refused("/v1/segment?period=2", "t,v\n01/02/2025,1\n02/02/2025,2\n", "dates",
                         "tells the day from the month");
    assert_table_refused("/v1/flsa", "t,v\n2025-01-03,1\n?,2\n2025-01-01,4\n", "positions",
                         "An empty positions=");
    assert_table_refused("/v1/trend", "t,v\n2025-01-01,1\n?,2\n2025-01-09,4\n", "positions",
                         "An empty positions=");
    assert_table_refused("/v1/flsa?dates=mdy", "t,v\n01/02/2025,1\n13/02/2025,2\n", "positions",
                         "line 3, column 1 (t) is \"13/02/2025\", which has its day and month");
    assert_table_refused("/v1/flsa?positions=t", "t,v\n2025-01-01,1\n2025-02-30,2\n2025-03-01,1\n",
                         "positions", "line 3, column 1 (t) is \"2025-02-30\"");
}
END_TEST

/* Newest first, every seven hours from 1970 on, so that every task meets many dates. */
START_TEST(a_long_log_is_read_on_threads)
{
    enum { ROWS = 50000, STEP = 7 * 3600 };
    char *table, text[40];
    size_t size;
    FILE *out = open_memstream(&table, &size);
    for (time_t row = ROWS; row-- > 0;) {
        strftime(text, sizeof text, "%m/%d/%Y %I:%M %p", gmtime(&(time_t){row * STEP}));
        fprintf(out, "%s,1\n%s", text, row % 100 ? "" : "\n");
    }
    fclose(out);
    test_host host;
    test_request request = table_request("/v1/table?fields=seconds", table);
    test_reply reply = send_request(test_host_init(&host, 4), &request);
    cJSON *parsed = cJSON_Parse(reply.body);
    double *seconds = malloc(ROWS * sizeof *seconds);
    numbers_of(parsed, "seconds", seconds, ROWS);
    for (size_t i = 0; i < ROWS; i++)
        if (seconds[i] != (double)(ROWS - 1 - i) * STEP)
            ck_abort_msg("row %zu is at %.0f", i, seconds[i]);
    free(seconds);
    cJSON_Delete(parsed);
    free(reply.body);
    free(table);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_spelling_gives_its_instant, 0, COUNT(spellings));
    tcase_add_test(tests, other_text_is_no_timestamp);
    tcase_add_test(tests, json_timestamps_sort_as_instants);
    tcase_add_loop_test(tests, bad_json_timestamps_are_refused, 0, COUNT(json_refusals));
    tcase_add_loop_test(tests, a_column_of_times_is_read_as_meant, 0, COUNT(readings));
    tcase_add_loop_test(tests, only_one_whole_column_of_timestamps_is_taken_unasked, 0, 5);
    tcase_add_test(tests, doubtful_dates_are_refused);
    tcase_add_test(tests, a_long_log_is_read_on_threads);
}
