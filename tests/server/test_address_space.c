/* The service under ulimit -v and ulimit -d, which it inherits from the test. */
#include <stdlib.h>
#include <sys/resource.h>

#include "core/base/random.h"
#include "tests/server/fixture.h"

static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};

static void limit_to(int resource, rlim_t mebibytes)
{
    ck_assert_int_eq(setrlimit(resource, &(struct rlimit){mebibytes << 20, mebibytes << 20}), 0);
}

/* Large enough that OpenBLAS wants its buffers. */
static const char *regression(void)
{
    enum { ROWS = 100, COLUMNS = 400 };
    static char table[2 * ROWS * (COLUMNS + 1) + 1];
    fl_random random = fl_random_stream(1, 0);
    char *out = table;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j <= COLUMNS; j++) {
            *out++ = (char)('0' + fl_random_below(&random, 10));
            *out++ = j < COLUMNS ? ',' : '\n';
        }
    return table;
}

START_TEST(answers_regressions_side_by_side)
{
    limit_to(resources[_i], 512);
    start_server("--threads 8 --timeout 1000");
    http_request request = {.target = "/v1/regression?y=1&X=2:401&header=false&lambda2=0.01,0.1",
                            .headers = "Content-Type: text/csv\r\n",
                            .body = regression()};
    http_client callers[6];
    for (int i = 0; i < COUNT(callers); i++) {
        callers[i] = (http_client){.port = server.port};
        ck_assert(http_send(&callers[i], &request));
    }
    for (int i = 0; i < COUNT(callers); i++) {
        ck_assert_msg(http_receive(&callers[i]) == 200, "%s", callers[i].body);
        http_close(&callers[i]);
    }
    stop_server();
}
END_TEST

START_TEST(refuses_for_good_what_could_never_be_mapped)
{
    limit_to(resources[_i], 512);
    start_server("--max-memory 8G");
    http_request request = fit_of_zeros(1000000);
    ck_assert_uint_eq(http_call(&client, &request), 200);
    request.target = "/v1/flsa/path?lambdas=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20";
    http_call(&client, &request);
    assert_problem(413, "--max-memory");
    stop_server();
    char *output = program_output(&server);
    assert_contains(output, "running with --threads 1 --max-memory");
    free(output);
}
END_TEST

START_TEST(does_not_start_without_room_for_the_buffers)
{
    limit_to(resources[_i], 200);
    ck_assert(!program_start(&server, ""));
    ck_assert_int_eq(program_wait(server.pid), 1);
    char *output = program_output(&server);
    assert_contains(output, "ulimit -v");
    free(output);
}
END_TEST

void add_tests(TCase *tests)
{
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    const int limits = 0; /* these sanitizers map terabytes */
#else
    const int limits = COUNT(resources);
#endif
    tcase_add_loop_test(tests, answers_regressions_side_by_side, 0, limits);
    tcase_add_loop_test(tests, refuses_for_good_what_could_never_be_mapped, 0, limits);
    tcase_add_loop_test(tests, does_not_start_without_room_for_the_buffers, 0, limits);
}
