#include "tests/server/fixture.h"

#include <unistd.h>

#include "core/base/clock.h"

running_program server;
http_client client;

void start_server(const char *arguments)
{
    if (!program_start(&server, arguments))
        ck_abort_msg("the server exited with %d", program_stop(&server));
    client.port = server.port;
}

void stop_server(void)
{
    http_close(&client);
    ck_assert_int_eq(program_stop(&server), 0);
}

void assert_problem(unsigned status, const char *part_of_detail)
{
    ck_assert_uint_eq(client.status, status);
    assert_header("Content-Type", "application/problem+json");
    assert_contains(client.body, part_of_detail);
    if (status == 503)
        assert_header("Retry-After", "1");
}

void assert_serves_a_fit(http_client *caller)
{
    ck_assert_uint_eq(http_post(caller, "/v1/flsa", SMALL_FIT), 200);
    assert_contains(caller->body, SMALL_ESTIMATE);
}

http_request fit_of_zeros(size_t n)
{
    static double zeros[MOST_SAMPLES];
    ck_assert_uint_le(n, MOST_SAMPLES);
    return (http_request){.target = "/v1/flsa?lambda2=1&format=binary",
                          .headers = "Content-Type: application/octet-stream\r\n",
                          .body = zeros,
                          .body_size = n * sizeof(double)};
}

void send_endless_job(http_client *caller)
{
    enum { N = 300 };
    static char body[2 * N + 100];
    char *end = stpcpy(body, "{\"sigma\": 1, \"trials\": 1000000, \"truth\": [0");
    for (int i = 1; i < N; i++)
        end = stpcpy(end, i < N / 2 ? ",0" : ",1");
    stpcpy(end, "]}");
    ck_assert(http_send(caller, &(http_request){.target = "/v1/simulate", .body = body}));
}

void start_upload(http_client *caller, http_request request)
{
    request.asks_to_start = true;
    do
        http_send(caller, &request);
    while (http_receive(caller) == 0);
    ck_assert_uint_eq(caller->status, 100);
}

void await_metric(const char *name, double least, double most)
{
    char full_name[200];
    snprintf(full_name, sizeof full_name, "fused_lasso_%s", name);
    for (double deadline = fl_seconds() + 60;; usleep(5000)) {
        double value = program_metric(&server, full_name);
        if (value >= least && value <= most)
            return;
        ck_assert_msg(fl_seconds() < deadline, "%s stays at %g", name, value);
    }
}
