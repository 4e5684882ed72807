/* Tables that are read in chunks, on several threads, and judged by a sample of their rows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/table/rows.h"
#include "core/base/random.h"
#include "tests/support/host.h"
#include "tests/support/suite.h"
#include "tests/support/tables.h"

enum { ROWS = 60000 };

/* Row i is `usual`, printed with i, but for one that is `odd`. */
static char *table_with(const char *header, const char *usual, size_t odd_row, const char *odd)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(header, out);
    for (size_t i = 0; i < ROWS; i++)
        fprintf(out, i == odd_row ? odd : usual, i);
    fclose(out);
    return text;
}

/* Asserts the same reply on one thread and on four, and returns it. */
static test_reply send_on_threads(const char *target, const char *table)
{
    test_request request = table_request(target, table);
    test_host host;
    test_reply alone = send_request(NULL, &request);
    test_reply shared = send_request(test_host_init(&host, 4), &request);
    ck_assert_uint_eq(host.live_blocks, 0);
    ck_assert(strcmp(alone.body, shared.body) == 0);
    free(shared.body);
    return alone;
}

/* One row decides how each is read. The mention of a fault is printed with its line. */
static const struct {
    const char *query, *header, *usual, *odd, *mention;
} lone_evidence[] = {
    {"y=2", "", "row%zu;1,234\n", "x;0,5\n", "1.234,"},
    {"", "level\n", "%zu\n", "0,5\n", "0.5"},
    {"y=1", "", "%zu,234\n", "-7,0.5\n", "-7"},
    {"", "k,v\n", "row%zu,\n", "x,-7\n", "-7"},
    {"", "k,u,v\n", "row,,%zu\n", "x,-7,1\n", "not clear which column"},
    {"y=v", "k,v\n", "a row,%zu\r\n", "x,oops\r\n", "line %zu, column 2 (v)"},
    {"y=v", "k,v\n", "a row,%zu\r", "x\r", "Line %zu has 1 cell"},
    {"y=v", "k,v\n", "a row,%zu\n", "\"x,1\n", "opens at line %zu"},
    {"y=v", "k;v\n", "a row;%zu\n", "x;1,234\n", "line %zu, column 2 (v) is"},
    {"y=v&weights=v", "k,v\n", "a row,%zu\n", "x,-1\n", "line %zu, column 2 (v) must"},
};

START_TEST(the_place_of_the_evidence_does_not_matter)
{
    static const size_t places[] = {0, ROWS / 2 + 17, ROWS - 1};
    char target[100], mention[100];
    snprintf(target, sizeof target, "/v1/flsa?lambda2=0&fields=estimate&%s",
             lone_evidence[_i].query);
    for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
        char *table = table_with(lone_evidence[_i].header, lone_evidence[_i].usual, places[k],
                                 lone_evidence[_i].odd);
        test_reply reply = send_on_threads(target, table);
        snprintf(mention, sizeof mention, lone_evidence[_i].mention, places[k] + 2);
        ck_assert_msg(strstr(reply.body, mention), "row %zu: %.300s", places[k], reply.body);
        free(reply.body);
        free(table);
    }
}
END_TEST

/* With `_i`, most lines are inside quoted cells, where some cut is sure to fall. */
START_TEST(skipped_lines_leave_no_gaps)
{
    char *table, *expected;
    size_t size;
    FILE *in = open_memstream(&table, &size), *out = open_memstream(&expected, &size);
    fl_random random = {1};
    fputs("chr,a,note,b\n", in);
    for (size_t i = 0; i < ROWS; i++) {
        uint64_t draw = fl_random_bits(&random) % 64;
        fputs(draw == 0 ? "\n" : draw == 1 ? ",,,\r\n" : draw == 2 ? "# a note\n" : "", in);
        fprintf(in, "g%zu,%zu,%s,-%zu.5\n", i / 7 % 5, i, _i ? "\"\ng,1,,2\ng,3,,4\n\"" : "-", i);
    }
    fclose(in);
    fputs("signal,index,group,y,estimate\n", out);
    for (size_t i = 0; i < ROWS; i++)
        fprintf(out, "a,%zu,g%zu,%zu,%zu\n", i, i / 7 % 5, i, i);
    for (size_t i = 0; i < ROWS; i++)
        fprintf(out, "b,%zu,g%zu,-%zu.5,-%zu.5\n", i, i / 7 % 5, i, i);
    fclose(out);

    test_reply reply = send_on_threads("/v1/flsa?y=a,b&lambda2=0&format=csv", table);
    ck_assert_msg(strcmp(reply.body, expected) == 0, "%.300s", reply.body);
    free(reply.body);
    free(table);
    free(expected);
}
END_TEST

static size_t peak_bytes(const char *target, const char *table)
{
    test_request request = table_request(target, table);
    test_host host;
    test_reply reply = send_request(test_host_init(&host, 2), &request);
    ck_assert_msg(reply.status == 200, "%.300s", reply.body);
    free(reply.body);
    return host.peak_bytes;
}

START_TEST(memory_is_the_body_and_the_arrays)
{
    char *table = table_with("chr,note,v\n", "chr1,\"not, used\",%zu\n", ROWS, "");
    size_t arrays = ROWS * (sizeof(double) + sizeof(uint32_t));
    ck_assert_uint_lt(peak_bytes("/v1/table?fields=n", table),
                      strlen(table) + arrays + (256 << 10));
    free(table);
}
END_TEST

START_TEST(blank_lines_in_a_wide_table_claim_little_memory)
{
    enum { COLUMNS = 10000 };
    char *table;
    size_t size;
    FILE *out = open_memstream(&table, &size);
    for (size_t i = 0; i < (size_t)2 * COLUMNS; i++)
        fprintf(out, "%s%zu%c", i < COLUMNS ? "s" : "", i, (i + 1) % COLUMNS ? ',' : '\n');
    for (size_t i = 0; i < ROWS; i++)
        fputc('\n', out);
    fclose(out);
    ck_assert_uint_lt(peak_bytes("/v1/flsa?y=s0:s9999&lambda2=1&fields=n", table), 16 << 20);
    assert_table_refused("/v1/flsa", table, "y", "s15, ..., s9999.");
    free(table);
}
END_TEST

/* Each line closes one quoted cell and opens the next, so that no row ever ends. */
START_TEST(endless_rows_are_refused_in_linear_time)
{
    char *table = table_with("", "\",\"\n", ROWS, "");
    assert_table_refused("/v1/flsa", table, NULL, "No rows of numbers");
    free(table);
}
END_TEST

START_TEST(the_limits_are_named)
{
    enum { SIZE = 2 * API_MAX_COLUMNS + 4 };
    char *table = calloc(SIZE + 1, 1);
    for (size_t i = 0; i < SIZE; i++)
        table[i] = "1;"[i % 2];
    table[SIZE - 1] = '\n';
    test_request request = table_request("/v1/flsa?y=1", table);
    assert_problem(&request, 413, NULL, "limit of 1000000 columns");

    memset(stpcpy(table, "k,v\na,1\n\","), 'x', API_MAX_QUOTED_BYTES);
    stpcpy(table + API_MAX_QUOTED_BYTES + strlen("k,v\na,1\n\","), "\",2\n");
    assert_table_refused("/v1/flsa", table, NULL, "limit of 65536 bytes");
    free(table);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_place_of_the_evidence_does_not_matter, 0, COUNT(lone_evidence));
    tcase_add_loop_test(tests, skipped_lines_leave_no_gaps, 0, 2);
    tcase_add_test(tests, endless_rows_are_refused_in_linear_time);
    tcase_add_test(tests, the_limits_are_named);
    tcase_add_test(tests, memory_is_the_body_and_the_arrays);
    tcase_add_test(tests, blank_lines_in_a_wide_table_claim_little_memory);
}
