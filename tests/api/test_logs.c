/* Files as instruments and loggers write them, and tables that hold many signals. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/suite.h"
#include "tests/support/tables.h"

/* Each has the samples 5, 6 and 2. */
static const struct {
    const char *query, *table;
} tops[] = {
    {"y=v", "t,v\ns,mV\n0,5\n1,6\n2,2\n"},
    {"y=2", "t,v\nticks,furlongs\n0,5\n1,6\n2,2\n"},
    {"y=I", "t,I\ns,nA\n0,5\n1,6\n2,2\n"},
    {"y=I", "t,I\n,nA\n0,5\n1,6\n2,2\n"},
    {"y=v", "t,v\nsec,\n0,5\n1,6\n2,2\n"},
    {"y=v", "t,v\n[s],-\n0,5\n1,6\n2,2\n"},
    {"y=v", "t,v\nyyyy-mm-dd,NA\n2025-01-13,5\n2025-01-14,6\n2025-01-15,2\n"},
    {"", "k,v\nunits,\na,5\nb,6\nc,2\n"},
    {"", "force\n(kN)\n5\n6\n2\n"},
    {"y=v", "t v\n---------\n0 5\n1 6\n2 2\n"},
    {"y=v", "# t v\n# s mV\n0 5\n1 6\n2 2\n"},
    /* Channels that are named by numbers. */
    {"y=2", "x,1,2\nsecond,Volt,Volt\n0,9,5\n1,8,6\n2,9,2\n"},
    {"y=1", "x,1\ns,V\n0,5\n1,6\n2,2\n"},
    {"y=2&positions=1", "Version,1\nt,v\n0,5\n1,6\n2,2\n"},
    /* Headers that name more than the rows hold. */
    {"y=B", "A,B,From,Step,\nVolt,Volt,-1e-3,1e-4\n9,5,\n8,6,\n9,2,\n"},
    {"y=b", "t\ta\tb\tRemark\n0\t9\t5\n1\t8\t6\tlid open\n2\t9\t2\n"},
    /* Settings above the header, some of them shaped like data. */
    {"y=2", "Log\t2\n3\t2\n\"Mode=fast\"\n\"Time (s)\"\t\"Trace (pA)\"\n0\t5\n1\t6\n2\t2\n"},
    {"y=2", "Count\t3\t3\t\nDay\t2025/01/02\t2025/01/02\t\nStep\t0.1\t0.1\t\nEnd\t\t\t\n"
            "X\tLoad\tStrain\tRemark\n0\t5\t9\n1\t6\t8\n2\t2\t9\n"},
    {"y=T", "\"Log\",\"Site\",\"M1\",\"77\",\"x\"\n\"When\",\"N\",\"T\"\n\"TS\",\"RN\",\"C\"\n"
            "\"\",\"\",\"Avg\"\n\"2025-01-02 00:00\",0,5\n\"2025-01-02 00:30\",1,6\n"
            "\"2025-01-02 01:00\",2,2\n"},
    {"y=v", "t,v\n0,5\n1,6\n2,2\n\nEnd of data\n[END]\n"},
    {"", "state,v\nCA,5\nCA,6\nSD,2\n"},
    {"y=v&na=-", "k,v\n,-\na,5\nb,6\nc,2\n"},
    {"y=2", "Title,,\n,,\na,5,x\nb,6,y\nc,2,z\n"},
    {"y=v", "Title,,\n,,\n# t,v,k\n0,5,x\n1,6,y\n2,2,z\n"},
    {"y=3", "Gain,3\n\na,10:00,5,x\nb,10:01,6,y\nc,10:02,2,z\n"},
    {"y=v", "t,v\ns,1\n0,5\n1,6\n2,2\n"},
    {"y=v", "k,v,w\n,,NTU\na,5,1\nb,6,1\nc,2,1\n"},
    {"y=v", "k,day,v\n5s,10d,14n\na,2025-01-01,5\na,2025-01-02,6\na,2025-01-03,2\n"},
    {"y=A", "A,From,Step,\nVolt,-1e-3,1e-4\n5,\n6,\n2,\n"},
    {"y=2", "\"n\",\"T, in\",\"On\",\"Off\"\n1,5,yes\n2,6\n3,2\n"},
    {"y=v&positions=when", "when v\n2025-01-01 10:00 5\n2025-01-01 11:00 6\n2025-01-01 12:00 2\n"},
    {"y=2", "Some Log\t\nVersion\t2\nEnd\t\t\nX\tLoad\tRemark\n0\t5\n1\t6\n2\t2\n"},
    {"y=2&skip=2", "1,2.5\n3,4\n0,5\n1,6\n2,2\n"},
    {"skip=1", "Gain,3\n\na,5\nb,6\nc,2\n"},
    {"", "a,5\n\nb,6\n\nc,2\n"},
    {"", "sample,v\nblank,5\n# 1,6\n# a note\n# 2,2\n"},
    {"y=2", "# 1,5\n# 2,6\n# 3,2\n"},
    {"y=v", "t,v\n0,5\n# 7,1\n#8.5,1\n1,6\n2,2\n"},
    {"", "#part 1\nchr1\t0\t5\t5\nchr1\t5\t9\t6\n#part 2\nchr1\t9\t12\t2\n"},
    {"y=v", "T (\xb0"
            "C),v\n\xff,5\n1,6\n1,2\n"},
};

START_TEST(the_data_is_found_below_any_top)
{
    char target[100];
    snprintf(target, sizeof target, "/v1/flsa?lambda2=0&%s", tops[_i].query);
    assert_table_reply(target, tops[_i].table, "{'estimate': [5, 6, 2]}");
}
END_TEST

static const char cohort[] = "who,chr,at,v\nA,1,20,2\nB,2,5,7\nA,1,10,1\nB,1,5,8\nA,2,10,3\n";

static const struct {
    const char *target, *table, *reply;
} readings[] = {
    {"/v1/table?y=v&na=off,<LOD,-999", "t,v\n0,OFF\n1,<LOD\n2,-999.0\n3,4\n",
     "{'y': [null, null, null, 4]}"},
    {"/v1/table?y=2&positions=1&na=-1", "t,v\n-1,-1\n0,3\n",
     "{'y': [null, 3], 'positions': [-1, 0]}"},
    {"/v1/table?header=false", "a,3\n\nb,5\nc,6\nd,2\n", "{'y': [3, 5, 6, 2]}"},
    {"/v1/table", "k,v\na,3\n\nb,5\nc,6\nd,2\n", "{'y': [3, 5, 6, 2]}"},
    {"/v1/table", "site,v\nA,\nB,3\n", "{'y': [null, 3]}"},
    {"/v1/table?y=v", "v,id\n,x\n1,7\n2,x\n3,7\n", "{'y': [null, 1, 2, 3]}"},
    {"/v1/flsa?lambda2=0&y=3:", "a,b,c,d\n1,2,3,4\n", "{'columns': {'y': ['c', 'd']}}"},
    {"/v1/flsa?lambda2=0&y=:b", ",a,b,c\n0,2,3,4\n", "{'columns': {'y': ['a', 'b']}}"},
    {"/v1/table", "@HD\tVN:1\nCONTIG\tSTART\tEND\tRATIO\n1\t1\t9\t0.5\n2\t1\t9\t1\n",
     "{'y': [0.5, 1], 'groups': ['1', '2'], 'positions': [1, 1]}"},
    {"/v1/table?y=4", "2024-01-01,12,19,0.5\n2024-01-02,12,19,1\n",
     "{'columns': {'y': '4', 'positions': '1'}, 'positions': ['2024-01-01', '2024-01-02']}"},
    {"/v1/flsa?lambda2=9&y=4", "mo,1,9,0\ntu,2,9,0\nwe,3,9,0\nth,4,9,0\nfr,5,9,5\n",
     "{'estimate': [1, 1, 1, 1, 1]}"},
    /* Parts that sorting does not mix, and a wish to mix them. */
    {"/v1/flsa?lambda2=0&y=v&positions=t", "run,t,v\nb,4,0\nb,5,0\nb,6,0\na,1,0\na,2,0\na,3,0\n",
     "{'order': [3, 4, 5, 0, 1, 2]}"},
    {"/v1/flsa?lambda2=0&y=v&positions=t&groups=", "run,t,v\na,1,0\na,2,0\nb,1,0\nb,2,0\n",
     "{'order': [0, 2, 1, 3]}"},
    {"/v1/flsa?lambda2=0&y=v&positions=at&batch=who", cohort,
     "{'columns': {'y': 'v', 'batch': 'who'}, 'results': ["
     " {'name': 'A', 'estimate': [2, 1, 3], 'order': [1, 0, 2], 'segments': ["
     "  {'group': '1', 'start_position': 10}, {'start_position': 20}, {'group': '2'}]},"
     " {'name': 'B', 'estimate': [7, 8], 'segments': [{'group': '2'}, {'group': '1'}]}]}"},
    {"/v1/flsa?lambda2=9&batch=k&weights=w&fields=estimate", "k,v,w\na,0,3\nb,NA,\na,4,1\nb,2,1\n",
     "{'results': [{'name': 'a', 'estimate': [1, 1]}, {'name': 'b', 'estimate': [2, 2]}]}"},
    {"/v1/flsa?lambda2=0&transpose=true", "1 3 2\n6 4 5\n",
     "{'results': [{'name': '1', 'estimate': [1, 3, 2]}, {'name': '2', 'estimate': [6, 4, 5]}]}"},
    {"/v1/flsa?lambda2=0&transpose=true", "1,3,2", "{'results': [{'estimate': [1, 3, 2]}]}"},
    {"/v1/flsa?lambda2=0&transpose=true", "A title\nwell,t0,t1,t2\n\"a, \"\"b\"\"\",1,,2\nc,6,4\n",
     "{'results': [{'name': 'a, \\'b\\'', 'estimate': [1, 1, 2]}, {'estimate': [6, 4, 4]}]}"},
    {"/v1/flsa?lambda2=0&transpose=true", ",0,1,2\n0,1.5,3,2\n1,6,4,5\n",
     "{'results': [{'name': '0', 'estimate': [1.5, 3, 2]}, {'name': '1'}]}"},
    {"/v1/flsa?lambda2=9&transpose=true&y=b&positions=t", "t;30;10\na;0;0\nb;1,5;2,5\n",
     "{'estimate': [2, 2], 'segments': [{'start_position': 10, 'end_position': 30}]}"},
    {"/v1/flsa?lambda2=9&transpose=true", "id,2025-01-02,2025-01-01\na,1,3\n",
     "{'results': [{'name': 'a', 'segments': [{'start_position': '2025-01-01'}]}]}"},
};

START_TEST(a_log_is_read_as_meant)
{
    assert_table_reply(readings[_i].target, readings[_i].table, readings[_i].reply);
    test_request request = table_request(readings[_i].target, readings[_i].table);
    assert_request_survives_faults(&request);
}
END_TEST

static const struct {
    const char *query, *table, *field, *mention;
} refusals[] = {
    {"y=2", "x,1,2\nticks,foo,bar\n0,9,5\n1,8,6\n", "skip", "also a name in line 1"},
    {"y=c", "t,Temp, in,c,d\n0,1,2,3\n1,2,3,4\n", "y", "\"c\", which the table does not have"},
    {"y=c", "a,b,c\n1,2\n3,4\n", NULL, "Line 2 has 2 cells"},
    {"y=v", "t,v\n0,OVER\n1,2\n2,3\n", "y", "List it in na"},
    {"", "k,v\na,1\nb,3\nc,5\nSD,2\n", NULL, "holds the standard deviation"},
    {"y=v", "t,v\n0,1\n1,3\n2\n", NULL, "Line 4 has 1 cell"},
    {"", "Gain,3\n\na,5\nb,6\nc,2\n", "skip", "Add skip=1 to the query if they are settings"},
    {"y=2", "Key,Value\nGain,3\n,\n\n0,5\n1,6\n2,2\n", "skip", "line 2 (\"Gain\")"},
    {"", "Key,Value\nGain,3\n2025-01-13,5\n2025-01-14,6\n2025-01-15,2\n", "skip", "skip=2"},
    {"y=2", "a,1\nb,1\nc,1\nd,1\n2025-01-13,5\n2025-01-14,6\n2025-01-15,2\n", "skip", "skip=4"},
    {"skip=3", "1\n2\n", "skip", "only 2 lines"},
    {"", "t,c\n0,<LOD\n1,<LOD\n2,<LOD\n3,4\n", "y", "column 2 has \"<LOD\""},
    {"", "t,c\n0,OVER\n1,OVER\n2,OVER\n3,OVER\n", "y", "column 2 has \"OVER\""},
    {"", "c,t\nNA,0\nNA,1\nNA,2\nNA,3\n", "y", "column 1 has \"NA\""},
    {"", "t,c\n0,\n1,\n2,\n3,\n", "y", "not clear which column"},
    {"", "t,c\n5,low\n1,low\n7,0.5\n", "y", "column 2 has \"low\""},
    {"y=v&positions=t", "gene,run,t,v\nx,a,1,0\nx,a,2,0\ny,a,3,0\nz,b,1,0\nz,b,2,0\nz,b,3,0\n",
     "groups", "line 5, column 3 (t) starts again where column run changes"},
    {"y=3&positions=2", "1 9 0\n1 5 0\n1 1 0\n2 8 0\n2 4 0\n2 2 0\n", "groups", "groups=1"},
    {"y=v&positions=t",
     "who,chr,t,v\nA,1,1,0\nA,1,2,0\nA,2,1,0\nA,2,2,0\nB,1,1,0\nB,1,2,0\nB,2,1,0\nB,2,2,0\n",
     "batch", "batch=who"},
    {"", "id,t,v\na,2025-01-01,1\na,2025-01-02,3\nb,2025-01-01,2\nb,2025-01-02,1\n", "groups",
     "batch=id"},
    {"", "track name=a\nchr1 0 5 1\ntrack name=b\nchr1 0 5 2\n", NULL,
     "Line 3 starts another track"},
    {"", "fixedStep chrom=1 step=5\n1\n2\nfixedStep chrom=2 step=5\n3\n", NULL, "as bedGraph"},
    {"y=at,v&batch=who", cohort, "batch", "splits one column"},
    {"y=v&batch=k&weights=w", "k,v,w\na,1,1\nb,1,-1\na,1,1\n", "weights", "line 3, column 3 (w)"},
    {"transpose=true", "sep=0\n0\n", NULL, "No rows of numbers"},
    {"transpose=true", "1 2 3 4\n5 7 6 7\n", "header", "line 1 run in order"},
    {"transpose=true", "a 1 3 2\n\nb 5 x 6\n", "y", "line 3, column 3 (b) is \"x\""},
    {"y=T \u00b0C",
     "t,T \xb0"
     "C\n0,1\n",
     "y", "give the charset"},
};

START_TEST(a_doubtful_log_is_refused)
{
    char target[100];
    snprintf(target, sizeof target, "/v1/flsa?%s", refusals[_i].query);
    assert_table_refused(target, refusals[_i].table, refusals[_i].field, refusals[_i].mention);
}
END_TEST

START_TEST(a_named_column_finds_the_header_below_any_settings)
{
    char table[20000], *out = table;
    for (int i = 0; i < 900; i++)
        out += sprintf(out, "level%d,%d\n", i, i);
    char *last = out + sprintf(out, "t,v\n0,5\n1,");
    sprintf(last, "6\n");
    assert_table_reply("/v1/table?y=v", table, "{'y': [5, 6]}");
    sprintf(last, "x\n");
    assert_table_refused("/v1/table?y=v", table, "y", "line 903, column 2 (v)");
}
END_TEST

START_TEST(a_declared_charset_is_honoured)
{
    static const char target[] = "/v1/table?y=T \u00b0C&fields=y";
    const test_request requests[] = {{target,
                                      "t,T \xb0"
                                      "C\n0,1\n",
                                      0, "text/csv; charset=windows-1252", NULL},
                                     {target,
                                      "\xff\xfeT\0 \0\xb0\0C\0\n\0"
                                      "1\0\n\0",
                                      16, "text/csv;Charset=\"UTF-16\"", NULL},
                                     {"/v1/table?fields=y", "{\"y\": [1], \"groups\": [\"\xb5\"]}",
                                      0, "application/json; charset=latin1", NULL}};
    for (int i = 0; i < COUNT(requests); i++) {
        test_reply reply = send_request(NULL, &requests[i]);
        ck_assert_str_eq(reply.body, "{\"y\":[1]}\n");
        free(reply.body);
        assert_request_survives_faults(&requests[i]);
    }
    assert_problem(&(test_request){target, "1\n", 0, "text/csv; charset=runes", NULL}, 415, NULL,
                   "\"runes\" is not known");
    assert_problem(&(test_request){target, "1\n\x81", 0, "text/csv; charset=cp1252", NULL}, 400,
                   NULL, "at byte 2");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_data_is_found_below_any_top, 0, COUNT(tops));
    tcase_add_loop_test(tests, a_log_is_read_as_meant, 0, COUNT(readings));
    tcase_add_loop_test(tests, a_doubtful_log_is_refused, 0, COUNT(refusals));
    tcase_add_test(tests, a_named_column_finds_the_header_below_any_settings);
    tcase_add_test(tests, a_declared_charset_is_honoured);
}
