#include <math.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "tests/server/fixture.h"

static const char *const beginnings[] = {
    "",
    "POST /v1/flsa HTTP/1.1\r\nHost: localhost\r\nContent-",
    "POST /v1/flsa HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n{\"y\": [",
};

START_TEST(drops_a_stalled_client)
{
    start_server("--client-timeout 0.3");
    ck_assert(http_send_text(&client, "%s", beginnings[_i]));
    ck_assert_uint_eq(http_receive(&client), 0);
    stop_server();
}
END_TEST

START_TEST(drops_a_client_that_drips)
{
    start_server("--client-timeout 0.3");
    http_send_text(&client, "%s", beginnings[_i]);
    for (int drips = 0; http_send_text(&client, "1"); drips++) {
        ck_assert_int_lt(drips, 2000);
        usleep(20000);
    }
    stop_server();
}
END_TEST

static void await_a_long_reply(void)
{
    http_request request = fit_of_zeros(MOST_SAMPLES / 2);
    /* The peek sees the reply begin. A busy machine may get the client dropped before that. */
    while (!http_send(&client, &request) || recv(client.socket, &(char){0}, 1, MSG_PEEK) != 1)
        http_close(&client);
}

START_TEST(drops_a_client_that_does_not_read)
{
    start_server("--client-timeout 1");
    await_a_long_reply();
    await_metric("requests_total{route=\"/v1/flsa\",status=\"408\"}", 1, INFINITY);
    await_metric("memory_used_bytes", 0, 0);
    stop_server();
}
END_TEST

/* It reads by the clock, and so makes up for any time that a busy machine takes from it. The server
 * sees nothing move for seconds, while the client empties its buffer. */
START_TEST(keeps_a_slow_but_steady_reader)
{
    enum { BYTES_A_SECOND = 20 << 10, SECONDS = 9 };
    start_server("--client-timeout 2");
    await_a_long_reply();
    char part[1024];
    double start = fl_seconds();
    for (int bytes = 0; bytes < SECONDS * BYTES_A_SECOND; bytes += (int)sizeof part) {
        while (bytes > BYTES_A_SECOND * (fl_seconds() - start))
            usleep(10000);
        ck_assert_int_eq(recv(client.socket, part, sizeof part, MSG_WAITALL), sizeof part);
    }
    await_metric("requests_in_flight", 1, 1);
    stop_server();
}
END_TEST

/* Over more than a second and a half. Returns the longest pause that it really made. */
static double upload_slowly(void)
{
    enum { PARTS = 40, PART_SAMPLES = 2000 };
    http_request request = fit_of_zeros((size_t)PARTS * PART_SAMPLES);
    double last = fl_seconds(), longest_pause = 0;
    start_upload(&client, request);
    for (int i = 0; i < PARTS && client.connected; i++) {
        usleep(40000);
        http_send_bytes(&client, request.body, PART_SAMPLES * sizeof(double));
        double now = fl_seconds();
        longest_pause = fmax(longest_pause, now - last);
        last = now;
    }
    http_receive(&client);
    return fmax(longest_pause, fl_seconds() - last);
}

START_TEST(keeps_a_slow_but_steady_upload)
{
    start_server("--client-timeout 1");
    /* An upload that a busy machine held up was not steady. */
    while (upload_slowly() > 0.4 && client.status != 200)
        http_close(&client);
    ck_assert_uint_eq(client.status, 200);
    stop_server();
}
END_TEST

START_TEST(a_thousand_stalled_clients_do_not_keep_one_out)
{
    enum { CROWD = 1000 };
    static http_client crowd[CROWD];
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    start_server("--max-memory 64M --client-timeout 1000");
    for (int i = 0; i < CROWD; i++) {
        crowd[i].port = server.port;
        ck_assert(http_send_text(&crowd[i], "%s", beginnings[i % COUNT(beginnings)]));
    }
    assert_serves_a_fit(&client);
    await_metric("connections_dropped_total", CROWD / 2.0, CROWD);
    for (int i = 0; i < CROWD; i++)
        http_close(&crowd[i]);
    stop_server();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, drops_a_stalled_client, 0, COUNT(beginnings));
    tcase_add_loop_test(tests, drops_a_client_that_drips, 1, COUNT(beginnings));
    tcase_add_test(tests, drops_a_client_that_does_not_read);
    tcase_add_test(tests, keeps_a_slow_but_steady_reader);
    tcase_add_test(tests, keeps_a_slow_but_steady_upload);
    tcase_add_test(tests, a_thousand_stalled_clients_do_not_keep_one_out);
}
