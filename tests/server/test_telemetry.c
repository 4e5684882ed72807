#include <cJSON.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/server/fixture.h"

static const char *text_of(const cJSON *line, const char *name)
{
    return cJSON_GetStringValue(cJSON_GetObjectItem(line, name));
}

static double number_of(const cJSON *line, const char *name)
{
    return cJSON_GetNumberValue(cJSON_GetObjectItem(line, name));
}

START_TEST(logs_a_line_of_json_for_each_request)
{
    start_server("");
    assert_serves_a_fit(&client);
    char id[100];
    snprintf(id, sizeof id, "%s", http_header(&client, "X-Request-Id"));
    size_t reply_size = client.body_size;
    http_post(&client, "/v1/flsa?private=1", "{\"private\": 1}");
    http_call(&client, &(http_request){.method = "PRIVATE", .target = "/private%22%0A"});
    stop_server();

    char *log = program_output(&server), *rest = log;
    ck_assert_ptr_null(strcasestr(log, "private"));
    assert_contains(strsep(&rest, "\n"), "listening on http://127.0.0.1:");
    static const unsigned statuses[] = {200, 400, 404};
    for (int i = 0; i < COUNT(statuses); i++) {
        cJSON *line = cJSON_ParseWithOpts(strsep(&rest, "\n"), NULL, true);
        ck_assert_double_eq(number_of(line, "status"), statuses[i]);
        ck_assert_pstr_eq(text_of(line, "route"), i < 2 ? "/v1/flsa" : "other");
        ck_assert_pstr_eq(text_of(line, "client"), "127.0.0.1");
        ck_assert_int_eq(strcmp(text_of(line, "id"), id) == 0, i == 0);
        if (i == 0) {
            ck_assert_double_eq(number_of(line, "bytes_in"), sizeof SMALL_FIT - 1);
            ck_assert_double_eq(number_of(line, "bytes_out"), (double)reply_size);
        }
        cJSON_Delete(line);
    }
    ck_assert_str_eq(rest, "");
    free(log);
}
END_TEST

static const char *id_returned_for(const char *id)
{
    http_send_text(&client, "GET /healthz HTTP/1.1\r\nHost: localhost\r\nX-Request-Id: %s\r\n\r\n",
                   id);
    ck_assert_uint_eq(http_receive(&client), 200);
    return http_header(&client, "X-Request-Id");
}

START_TEST(keeps_only_a_harmless_id)
{
    static const char *const harmful[] = {
        "",
        "a\",\"status\":\"",
        "a b",
        "\x1b[2J",
        "caf\xc3\xa9",
        "01234567890123456789012345678901234567890123456789012345678901234"};
    start_server("");
    ck_assert_str_eq(id_returned_for("Run-7_a.b:c"), "Run-7_a.b:c");
    for (int i = 0; i < COUNT(harmful); i++)
        ck_assert_uint_eq(strspn(id_returned_for(harmful[i]), "0123456789abcdef"), 16);
    stop_server();
}
END_TEST

/* Returns the end of the pipe to read from. */
static int start_logging_to_a_pipe(void)
{
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    fcntl(ends[0], F_SETPIPE_SZ, 4096);
    server = (running_program){.pid = program_spawn("--port 0", ends[1]), .output = tmpfile()};
    close(ends[1]);
    char line[100] = "";
    ck_assert_int_gt(read(ends[0], line, sizeof line - 1), 0);
    client.port = server.port = program_announced_port(line);
    return ends[0];
}

START_TEST(outlives_a_log_that_is_not_read)
{
    start_logging_to_a_pipe();
    for (int i = 0; i < 500; i++)
        assert_serves_a_fit(&client);
    stop_server();
}
END_TEST

START_TEST(outlives_a_log_that_is_closed)
{
    close(start_logging_to_a_pipe());
    assert_serves_a_fit(&client);
    await_metric("log_lines_dropped_total", 1, INFINITY);
    assert_serves_a_fit(&client);
    stop_server();
}
END_TEST

START_TEST(counts_requests_under_bounded_labels)
{
    start_server("");
    assert_serves_a_fit(&client);
    assert_serves_a_fit(&client);
    http_get(&client, "/private");
    await_metric("requests_total{route=\"other\",status=\"404\"}", 1, 1);
    await_metric("requests_total{route=\"/v1/flsa\",status=\"200\"}", 2, 2);
    await_metric("request_duration_seconds_bucket{route=\"/v1/flsa\",le=\"+Inf\"}", 2, 2);
    await_metric("received_bytes_total", 2 * (sizeof SMALL_FIT - 1), 2 * (sizeof SMALL_FIT - 1));
    await_metric("memory_used_bytes", 0, 0);
    http_get(&client, "/metrics");
    ck_assert_ptr_null(strstr(client.body, "private"));
    stop_server();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, logs_a_line_of_json_for_each_request);
    tcase_add_test(tests, keeps_only_a_harmless_id);
    tcase_add_test(tests, outlives_a_log_that_is_not_read);
    tcase_add_test(tests, outlives_a_log_that_is_closed);
    tcase_add_test(tests, counts_requests_under_bounded_labels);
}
