#include <stdlib.h>

#include "tests/server/fixture.h"

/* Runs the program to its end. The output lasts until the next call. */
static const char *run(const char *arguments, int expected_status)
{
    static char *output;
    running_program program = {.output = tmpfile()};
    int status = program_wait(program_spawn(arguments, fileno(program.output)));
    free(output);
    output = program_output(&program);
    fclose(program.output);
    ck_assert_msg(status == expected_status, "\"%s\" gave %d: %s", arguments, status, output);
    return output;
}

static void assert_one_line(const char *output, const char *part)
{
    assert_contains(output, part);
    ck_assert_str_eq(strchr(output, '\n'), "\n");
}

START_TEST(prints_help_and_version)
{
    assert_contains(run("--help", 0), "--max-memory SIZE");
    ck_assert_str_eq(run("--version", 0), "fused-lasso " FL_VERSION "\n");
}
END_TEST

static const struct {
    const char *arguments;
    int status;
    const char *message;
} mistakes[] = {
    {"--prot 1", 2, "unknown option \"--prot\""},
    {"8080", 2, "unknown command \"8080\""},
    {"--threads 2 segment", 2, "a command must come first"},
    {"--port", 2, "--port needs a value"},
    {"--host --port 1", 2, "--host needs a value"},
    {"--token-file=", 2, "--token-file needs a value"},
    {"--port 65536", 2, "--port takes a whole number from 0 to 65535, not \"65536\""},
    {"--port=80.5", 2, "--port takes a whole number"},
    {"--port 0x50", 2, "--port takes a whole number"},
    {"--port 1 --port 2", 2, "--port is given twice"},
    {"--threads 0", 2, "--threads takes a whole number from 1"},
    {"--max-body -1", 2, "--max-body takes a size"},
    {"--max-body 1X", 2, "--max-body takes a size"},
    {"--max-body 99999999999G", 2, "--max-body takes a size"},
    {"--max-memory 512", 2, "at least 16M"},
    {"--timeout nan", 2, "--timeout takes seconds"},
    {"--timeout 1m", 2, "--timeout takes seconds"},
    {"--cors https://lab.example/", 1, "no path or final slash"},
    {"--cors https://a.example,b.example", 1, "not \"b.example\""},
    {"--cors https://*.lab.example", 1, "--cors takes"},
    {"--allowed-hosts https://lab.example", 1, "no scheme or port"},
    {"--allowed-hosts a.example,lab.example:80", 1, "not \"lab.example:80\""},
    {"--token-file /no/such/file", 1, "cannot read --token-file /no/such/file"},
    {"--token-file /dev/null", 1, "must hold one word"},
    {"--token-file /dev/zero", 1, "must hold one word"},
};

START_TEST(explains_a_mistake_in_one_line)
{
    assert_one_line(run(mistakes[_i].arguments, mistakes[_i].status), mistakes[_i].message);
}
END_TEST

START_TEST(flags_win_over_the_environment)
{
    setenv("FUSED_LASSO_THREADS", "many", 1);
    setenv("FUSED_LASSO_SVD_CACHE", "1.5k", 1);
    setenv("FUSED_LASSO_TIMEOUT", "", 1);
    assert_one_line(run("", 2), "FUSED_LASSO_THREADS takes a whole number");
    start_server("--threads=3");
    ck_assert_double_eq(program_metric(&server, "fused_lasso_threads_limit"), 3);
    ck_assert_double_eq(program_metric(&server, "fused_lasso_svd_cache_limit_bytes"), 1536);
    stop_server();
}
END_TEST

START_TEST(reports_a_busy_port)
{
    start_server("");
    char arguments[32];
    snprintf(arguments, sizeof arguments, "--port %u", server.port);
    assert_one_line(run(arguments, 1), "already in use; choose another with --port");
    stop_server();
}
END_TEST

START_TEST(checks_its_own_health)
{
    start_server("");
    char arguments[64];
    snprintf(arguments, sizeof arguments, "--check-health --port %u", server.port);
    ck_assert_str_eq(run(arguments, 0), "");
    stop_server();
    assert_one_line(run(arguments, 1), "cannot reach 127.0.0.1");
}
END_TEST

START_TEST(listens_on_ipv6)
{
    bool started = program_start(&server, "--host [::1]");
    char *output = program_output(&server);
    /* Many containers have no IPv6. */
    assert_one_line(output, started ? "listening on http://[::1]:" : "cannot listen on ::1");
    free(output);
    if (started) {
        char arguments[64];
        snprintf(arguments, sizeof arguments, "--check-health --host ::1 --port %u", server.port);
        run(arguments, 0);
    }
    ck_assert_int_eq(program_stop(&server), started ? 0 : 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, prints_help_and_version);
    tcase_add_loop_test(tests, explains_a_mistake_in_one_line, 0, COUNT(mistakes));
    tcase_add_test(tests, flags_win_over_the_environment);
    tcase_add_test(tests, reports_a_busy_port);
    tcase_add_test(tests, checks_its_own_health);
    tcase_add_test(tests, listens_on_ipv6);
}
