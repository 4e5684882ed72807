/* Files as people save them, read through /v1/table and the endpoints that fit them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/endpoints/registry.h"
#include "tests/support/suite.h"
#include "tests/support/tables.h"

/* One table, saved in many ways. */
static const char *const same_table[] = {
    "chr,pos,value\nA,10,1.5\nA,20,NA\nB,30,-0.25\n",
    "chr,pos,value\nA,10,1.5\nA,20,\nB,30,-0.25",
    "chr\tpos\tvalue\nA\t10\t1.5\nA\t20\t\nB\t30\t-0.25\n",
    "chr;pos;value\r\nA;10;1,5\r\nA;20;#N/A\r\nB;30;-0,25\r\n",
    "chr;pos;value\nA;10;1.5\nA;20;NaN\nB;30;-0.25\n",
    "chr,pos,value\nA,10,\"1,5\"\nA,20,\"\"\nB,30,\"-0,25\"\n",
    "  chr   pos  value\n  A      10    1.5\n  A \t20     NA  \n  B      30  -0.25\n",
    "chr pos value\nA 10 1,5\nA 20 NA\nB 30 -0,25\n",
    "chr, pos, value\nA, 10, +1.5\nA, 20, n/a\nB, 30, -2.5E-1\n",
    "chr,pos,value\nA,10,1.5\nA,20,null\nB,30,\u22120.25\n",
    "\xef\xbb\xbf\"CHR\",Pos,VALUE\r\"A\",\"10\",\"1.5\"\rA,20,\"nan\"\r\"B\",30,-.25\r",
    "Day,today,\nBy,Ann,Lee\nSite,North,East\nchr,pos,value\nA,10,1.5\nA,20,\nB,30,-0.25\n",
    "Gain,3,\nRate,100,\n,,\nchr,pos,value\nA,10,1.5\nA,20,\nB,30,-0.25\n",
    "chr,pos,value\nr1,A,10,1.5\nr2,A,20,NA\nr3,B,30,-0.25\n",
    "chr,pos,value\r\r\nA,10,1.5\r\r\nA,20,NA\r\r\nB,30,-0.25\r\r\n",
    "sep=|\nchr|pos|value\nA|10|1.5\nA|20|\nB|30|-0.25\n",
    "Run 5, plate 2\nExported, by hand\n\nchr;pos;value\nA;10;1,5\nA;20;\nB;30;-0,25\n",
    "Results,,\nGain,high,\n,,\nchr,pos,value\nA,10,1.5\n,,\nA,20,\nB,30,-0.25\n,,\n,,\n",
    "\"Big\" run\nRows,3\nchr,pos,value\n\nA,10,1.5\n  \nA,20,NA\nB,30,-0.25\n\n\n",
    "# made by \"a tool, v2\n##\nchr,pos,value\nA,10,1.5\n# 1,2,3\nA,20,NA\nB,30,-0.25\n# end\n",
    "# chr pos value\nA 10 1.5\nA 20 nan\nB 30 -0.25\n",
    "#chr\tpos\tvalue\nA\t10\t1.5\nA\t20\tNA\nB\t30\t-0.25\n",
    "chr,pos,value,\nA,10,1.5,\nA,20,,\nB,30,-0.25,\n",
    "chr,pos,value\nA,10,1.5,\nA,20,NA,\nB,30,-0.25,\n",
    "chr,pos,value,\nA,10,1.5\nA,20,NA\nB,30,-0.25,,\n",
    "\"\",\"chr\",\"pos\",\"value\"\n\"1\",\"A\",10,1.5\n\"2\",\"A\",20,NA\n\"3\",\"B\",30,-0.25\n",
    "\"chr\" \"pos\" \"value\"\n\"1\" \"A\" 10 1.5\n\"r 2\"\t\"A\"  20 NA\n\"3\" \"B\" 30 -0.25\n",
    "chr\tpos\tvalue\n4\tA\t10\t1.5\n7\tA\t20\tNA\n9\tB\t30\t-0.25\n",
    ",chr,pos,value\n0,A,10,1.5\n1,A,20,\n2,B,30,-0.25\n",
    "Unnamed: 0,chr,pos,value\n0,A,10,1.5\n1,A,20,\n2,B,30,-0.25\n",
    "value,tags,pos,chr\n1.5,x;1;y,10,A\nNA,x;2;y,20,A\n-0.25,x;3;y,30,B\n",
    "chr,pos,value,note\nA,10,1.5,\"two\nlines, \"\"5\"\"\"\nA,20,NA,a 5\" disk\nB,30,-0.25,\n",
};

START_TEST(every_saving_gives_the_same_signal)
{
    assert_table_reply("/v1/table?positions=pos", same_table[_i],
                       "{'y': [1.5, null, -0.25], 'groups': ['A', 'A', 'B'],"
                       " 'positions': [10, 20, 30]}");
}
END_TEST

#define TWELVE_TIMES(row) row row row row row row row row row row row row

static const struct {
    const char *query, *table, *reply;
} readings[] = {
    {"", "1\n2\n3\n", "{'y': [1, 2, 3], 'columns': {'y': '1'}}"},
    {"", "7\n", "{'y': [7]}"},
    {"", "\nv\n\n1\n\n \n2\n\n\n", "{'y': [1, null, null, 2], 'names': ['v']}"},
    {"", "v\n\"\"\n1\n\"\"\n", "{'y': [null, 1, null]}"},
    {"", "NA\n1\n#N/A\n", "{'y': [null, 1, null]}"},
    {"", "v,\n1,\n,\n2,\n,\n", "{'y': [1, null, 2]}"},
    {"", "My first run\nv\n1\n2\n", "{'y': [1, 2], 'names': ['v']}"},
    {"y=2", "Day: Monday\nBy: Ann\n\nt v\n1 4\n2 5\n", "{'y': [4, 5], 'names': ['t', 'v']}"},
    {"", "\"An open quote\nk,v\na,4\n", "{'y': [4]}"},
    {"", "v\n1,5\n1,25\n", "{'y': [1.5, 1.25]}"},
    {"", "1,5\n2\n-0,5\n", "{'y': [1.5, 2, -0.5]}"},
    {"", "v\n1,234\n1,5\n", "{'y': [1.234, 1.5]}"},
    {"decimal=comma", "1,234\n2,345\n", "{'y': [1.234, 2.345]}"},
    {"y=2&decimal=point", "a;1.234\nb;2.345\n", "{'y': [1.234, 2.345]}"},
    {"y=2", "1,5\n2,7\n", "{'y': [5, 7]}"},
    {"y=1&separator=comma", "1,5\n2,7\n", "{'y': [1, 2]}"},
    {"y=1", "1,5\n2,7\n3,-1\n", "{'y': [1, 2, 3]}"},
    {"y=a", "a,b\n1,05\n2,07\n", "{'y': [1, 2]}"},
    {"", ",0\n0,1.5\n1,2.5\n", "{'y': [1.5, 2.5]}"},
    {"", "\"\",\"0\"\n\"0\",1.5\n\"1\",2.5\n", "{'y': [1.5, 2.5]}"},
    {"header=true", "0\n0.1257302210933933\n", "{'y': [0.1257302210933933]}"},
    {"", "0\n0.5\n1.0\n", "{'y': [0, 0.5, 1]}"},
    {"", "0\n-0.0125730221093393\n", "{'y': [0, -0.0125730221093393]}"},
    {"", "0\n0.1257302210933933\n0\n", "{'y': [0, 0.1257302210933933, 0]}"},
    {"", "0.0\n0.1257302210933933\n", "{'y': [0, 0.1257302210933933]}"},
    {"", "0\n" TWELVE_TIMES("1.5\n2\n"), "{'n': 25}"},
    {"", "0\n" TWELVE_TIMES("1\n0\n"), "{'n': 25}"},
    {"", "9999\n" TWELVE_TIMES("1\n2\n"), "{'n': 25}"},
    {"", "ann,5\nbob,6.5\neve,2.5\nmax,1.5\n", "{'n': 4}"},
    {"", "a,5\nb,6.5\nc,2.5\nd,1.5\n", "{'n': 4}"},
    {"y=v", "k,v\nAML,1\nAML,2\nAML,4\nALL,3\n", "{'n': 4}"},
    {"y=v&groups=k", "k,v\nmean,9\nAll,2\nmean,4\nAll,1\n", "{'n': 4}"},
    {"y=p", "t,p\n1,1013\n2,1014\n3,1012\n,1013.2\n", "{'n': 4}"},
    {"y=v", "wind,v\nW,1\nE,2\nSE,4\nN,3\n", "{'n': 4}"},
    {"y=v", "k,v\ns1,1\ns2,2\ns3,4\ns4,7\n", "{'n': 4}"},
    {"y=v", "k,v\nann,1\nbob,0\neve,0\ntom,1\n", "{'n': 4}"},
    {"", "A report,\n,\na,4\nb,5\n", "{'y': [4, 5]}"},
    {"", "A report\t\t\t\n\t\t\t\nchr1\t0\t5\t1\nchr1\t5\t9\t2\n", "{'positions': [0, 5]}"},
    {"", "\"x\"\n\"1\" 4\n\"2\" 5\n", "{'y': [4, 5], 'columns': {'y': 'x'}}"},
    {"", "day,v\n2024-01-01 10:00,4\n02.01.2024,5\n", "{'y': [4, 5], 'numeric': [0, 1]}"},
    {"y=2", "A,\nB,5\n", "{'y': [null, 5]}"},
    {"y=2", "A,\n\nB,5\n", "{'y': [null, 5]}"},
    {"", "nA\n1.5\n2.5\n", "{'y': [1.5, 2.5]}"},
    {"y=Na", "Na,K\n1,2\nna,4\n", "{'y': [1, null]}"},
    {"y=2", "#1,4\n#2,5\n", "{'y': [4, 5]}"},
    {"y=v", "k,v\nmean,4\nmean,5\n", "{'y': [4, 5]}"},
    {"", "chrom,v\n1,4\n1.0,5\nX,6\n", "{'y': [4, 5, 6], 'groups': ['1', '1', 'X']}"},
    {"groups=&y=v", "chrom,v\n1,4\n", "{'columns': {'y': 'v'}, 'n': 1}"},
    {"y=1&header=true", "3,1,x\n4,5,a\n", "{'y': [5], 'columns': {'y': '1'}}"},
    {"", "0\n1\n2\n3\n4\n6\n7\n8\n9\n", "{'y': [0, 1, 2, 3, 4, 6, 7, 8, 9]}"},
    {"", "control,2.5\ns1,1.5\ns2,2.5\ns3,0.5\n", "{'y': [2.5, 1.5, 2.5, 0.5]}"},
    {"y=v", "k,v\nann,1\nbob,2\ncy,3\ndee,6\n", "{'y': [1, 2, 3, 6]}"},
    {"y=1&header=false", "900,902,904\n4,7,5\n", "{'y': [900, 4]}"},
    {"y=A", "a,A,a\n1,2,3\n", "{'y': [2]}"},
    {"y=a, b: c", "\"a, b: c\",d\n1,2\n", "{'y': [1]}"},
    {"", "chromosome\tstart\tend\tgene\tlog2\tdepth\tweight\nchr1\t0\t9\t-\t-1.5\t80\t0.5\n",
     "{'y': [-1.5], 'groups': ['chr1'], 'positions': [0], 'end_positions': [9], 'weights': [0.5]}"},
    {"y=depth", "weight,depth,LOG2,End,Start,Chromosome\n0.5,80,-1.5,9,0,1\n",
     "{'y': [80], 'groups': ['1'], 'positions': [0], 'end_positions': [9], 'weights': [0.5]}"},
    {"", "1\t0\t100\t200\n1\t100\t250\t3\n", "{'y': [200, 3], 'end_positions': [100, 250]}"},
    {"",
     "browser position chr1:1-9\ntrack type=bedGraph name=\"a, b\" priority=20\nchr1 0 5 1\n"
     "chr2 0 5 2\n",
     "{'y': [1, 2], 'groups': ['chr1', 'chr2'], 'positions': [0, 0]}"},
    {"", "# four words of comment\nchr1 0 5 1\n", "{'y': [1], 'positions': [0]}"},
    {"", "#chrom\tchromStart\tchromEnd\tscore\nchr1\t0\t5\t1\n", "{'y': [1], 'positions': [0]}"},
};

START_TEST(a_table_is_read_as_meant)
{
    char target[100];
    snprintf(target, sizeof target, "/v1/table?%s", readings[_i].query);
    assert_table_reply(target, readings[_i].table, readings[_i].reply);
}
END_TEST

static const struct {
    const char *query, *table, *field, *mention;
} refusals[] = {
    {"", "a,b\n1,2\n", "y", "The columns are: a, b."},
    {"", "t,v\n1,5 mV\n2,6 mV\n", "y", "not clear which column"},
    {"", "Title\n1.5,2\n2.5,3\n", "y", "not clear which column"},
    {"", "v\n1 234,5\n1 240,25\n", "y", "not clear which column"},
    {"y=c", "a,b\n1,2\n", "y", "\"c\", which the table does not have"},
    {"y=3", "a,b\n1,2\n", "y", "\"3\", which"},
    {"y=0", "a,b\n1,2\n", "y", "\"0\", which"},
    {"y=a,1", "a,b\n1,2\n", "y", "column 1 twice"},
    {"y=a", "a,b,a\n1,2,3\n", "y", "Columns 1 and 3 are both named"},
    {"y=v", "chr,chrom,v\n1,2,3\n", "groups", "Columns 1 and 2 could both be groups"},
    {"y=a&weights=a:b", "a,b\n1,2\n", "weights", "one column here, not 2"},
    {"", "1,234\n", "decimal", "\"1,234\", at line 1"},
    {"y=1", "1,25 well 7\n2,5 well 8\n", "separator", "separator=space"},
    {"y=1", "1,5\n2,7\n", "decimal", "separator=comma"},
    {"", "v\n1,5\n2,7\n", "decimal", "separator=comma"},
    {"y=v", "k;v\na;7\nb;1,234\n", "decimal", "line 3, column 2 (v) is \"1,234\""},
    {"y=v&positions=k", "k;v\n900;7\n1.234;8\n", "decimal", "line 3, column 1 (k)"},
    {"y=v", "k;v\na;0,5\nb;1.234\n", NULL, "one decimal mark"},
    {"y=v&decimal=point", "k;v\na;0,5\n", "decimal", "the other mark"},
    {"y=v", "k,v\na,1\nb,\"1,234.5\"\n", "y", "no thousands separator"},
    {"y=b", "a,b\n1,2\n3\n4,5\n", NULL, "Line 3 has 1 cell, but the table has 2"},
    {"", "a,b\n1,2\n3\n4\n5\n", NULL, "Line 3 has 1 cell"},
    {"y=b", "a,b\n1,2\n3,4,5\n6,7\n", NULL, "Line 3 has 3 cells"},
    {"y=b", "a,b\n1,2,5\n3,4\n6,7\n", NULL, "Line 2 has 3 cells"},
    {"y=1", "1.5\n2.5,3\n4.5,5\n", NULL, "Line 1 has 1 cell"},
    {"y=b", "a,b\n1.5,2,3\n2.5,4,5\n", NULL, "one name short"},
    {"y=b", "a,b\n1,2,5\n2,3,5\n", NULL, "semicolons with decimal commas"},
    {"y=b", "a\tb\nx\t2\t5\nx\t3\t5\n", NULL, "one name short"},
    {"y=b", "a,b\nx,1\n\"y,2\nz,3\n", NULL, "opens at line 3, column 1 (a)"},
    {"y=b", "a,b\nx,1\n\"y,2\nz,3\n\"w\",4\n", NULL, "opens at line 3"},
    {"y=b", "a,b\nx,1\ny,\"2\"3\n", NULL, "closing quote at line 3, column 2 (b)"},
    {"y=v", "k,v\na,1\nb,2\nTotal,3\n", NULL, "line 4, is labelled \"Total\""},
    {"y=v", "k,v\na,1\nb,2\nc,4\n,7\n", NULL, "line 5, holds the sum"},
    {"", "k,v\na,oops\nb,2\nc,3\n", "y", "line 2, column 2 (v) is \"oops\""},
    {"", "v\noops\n2\n3\n", "y", "line 2, column 1 (v) is \"oops\""},
    {"", "v\n1\n\n# note\nInf\n", "y", "line 5, column 1 (v) is \"Inf\""},
    {"", "v\r\n1\r\n1e999\r\n", "y", "line 3"},
    {"", "#DIV/0!\n1\n2\n", "header", "Line 1 could be"},
    {"", "None\n1\n2\n", "header", "column 1 holds \"None\""},
    {"", "log2 ratio\nn.d.\n2\n3\n", "y", "line 2, column 1 (log2 ratio) is \"n.d.\""},
    {"", "A\t1,000,000\t1\nA\t2,000,000\t2\n", "header", "\"1,000,000\", not a plain number"},
    {"", "0\n0.1257302210933933\n", "header", "pandas"},
    {"", "0\n" TWELVE_TIMES("1.250\n"), "header", "pandas"},
    {"", "0\n" TWELVE_TIMES("1.25\n-0.5\n"), "header", "pandas"},
    {"", "0\n" TWELVE_TIMES("7\n3\n"), "header", "pandas"},
    {"", "0\n103\n98\n101\n", "header", "pandas"},
    {"y=3", "site,day,0\n" TWELVE_TIMES("x,mo,3\n"), "header", "pandas"},
    {"", "gene,0\nabc,1\nxyz,0\npqr,2\n", "header", "pandas"},
    {"", "0,1\na,1\nb,0\nc,2\n", "header", "pandas"},
    {"", "100\n1.5\n2.5\n0.5\n", "header", "the only whole number"},
    {"", "12\n" TWELVE_TIMES("1\n"), "header", "the number of the lines"},
    {"", "rate,2\nann,1.5\nbob,2.5\neve,0.5\n", "skip", "line 1 (\"rate\")"},
    {"", "lot,700\nann,1\nbob,2\neve,4\n", "skip", "line 1 (\"lot\")"},
    {"", "lot,2\nrun,3\n" TWELVE_TIMES("drug,1.5\n"), "skip", "skip=2"},
    {"y=2", ",2024\n1,5.5\n2,6\n3,2\n", "skip", "skip=1"},
    {"y=a", "k,a,b,All\nx,1,2,3\ny,3,4,7\nAll,2,3,5\n", NULL, "labelled \"All\""},
    {"y=v", "k,v\nTotal,7\na,1\nb,2\nc,4\n", NULL, "first row, at line 2, holds the sum"},
    {"y=v", "k,v\na,1\nb,3\nMean,2\nSE,1\nN,2\n", NULL, "line 6, is labelled \"N\""},
    {"y=v", "k,v\nann,1\nbob,2\neve,4\nida,1\njo,1\nkim,3\nSumme,12\n", NULL, "holds the sum"},
    {"y=v", "t,v\n1,1\n2,2\n3,4\nMittel,2.333\n", NULL, "holds the mean"},
    {"", "gene,0\nA,0.1257302210933933\n", "header", "pandas"},
    {"y=1", "0,1\n0.5,0.1257302210933933\n", "header", "pandas"},
    {"", "date,0\n2024-01-01,4\n2024-01-02,5\n", "header", "column 1 holds \"date\""},
    {"y=2", "octane,900,902\n87,0.1,0.3\n", "header", "column 1 holds \"octane\""},
    {"y=2", "id,900,902,904\na,0.1,0.3,0.2\n", "header", "wavelengths"},
    {"y=v&weights=w", "v,w\n1,1\n\n2,-1\n", "weights", "weights at line 4, column 2 (w) must be"},
    {"y=v&positions=p", "v,p\n1,1\n2,\n", "positions", "at line 3, column 2 (p) is missing"},
    {"", "chr,v\nA,1\n,2\n", "groups", "line 3, column 1 (chr)"},
    {"", "chr,v\nA,1\n#N/A,2\n", "groups", "line 3, column 1 (chr)"},
    {"", "chr,v\nA,1\n\xb5,2\n", "groups", "line 3, column 1 (chr) is not UTF-8"},
    {"", "a,b\n", NULL, "No rows of numbers"},
    {"header=true", "1\n", NULL, "no rows below its header"},
    {"", " \n", NULL, "empty"},
    {"", "123", NULL, "--data-binary @FILE"},
    {"", "data/run 1.csv", NULL, "--data-binary @data/run 1.csv"},
    {"", "{\"y\": [1]}\n", NULL, "application/json"},
    {"", "PK\3\4\n", NULL, "spreadsheet"},
    {"", "\x1f\x8b\n", NULL, "gzip"},
    {"", "\xff\xfev", NULL, "UTF-16"},
};

START_TEST(a_doubtful_table_is_refused)
{
    char target[100];
    snprintf(target, sizeof target, "/v1/flsa?%s", refusals[_i].query);
    assert_table_refused(target, refusals[_i].table, refusals[_i].field, refusals[_i].mention);
}
END_TEST

START_TEST(a_mistake_with_curl_gets_the_right_command)
{
    static const char form[] = "application/x-www-form-urlencoded";
    static const char command[] = "curl -H 'Content-Type: text/csv' --data-binary @";
    assert_problem(&(test_request){"/v1/flsa?y=b", "a,b\n1,2\n", 0, form, NULL}, 400, NULL,
                   command);
    assert_problem(&(test_request){"/v1/flsa", "1.52.53.5", 0, form, NULL}, 400, NULL, command);
    assert_problem(&(test_request){"/v1/flsa", "y.json", 0, form, NULL}, 400, NULL,
                   "application/json' --data-binary @y.json");
    assert_problem(&(test_request){"/v1/flsa", "--x", 0, "multipart/form-data; boundary=x", NULL},
                   415, NULL, command);
    assert_problem(&(test_request){"/v1/flsa", "v\0\n\0", 4, "text/csv", NULL}, 400, NULL,
                   "UTF-16");
}
END_TEST

START_TEST(a_file_does_not_pass_for_float64)
{
    static const char binary[] = "application/octet-stream";
    assert_problem(&(test_request){"/v1/flsa", "1.5\n2.5\n3.5\n4.5\n", 0, binary, NULL}, 400, NULL,
                   "text/csv");
    assert_problem(&(test_request){"/v1/flsa", "{\"y\":[1,2,3,44]}", 0, binary, NULL}, 400, NULL,
                   "application/json");
    assert_problem(&(test_request){"/v1/flsa", "\x93NUMPY\1\0", 8, binary, NULL}, 400, NULL,
                   ".npy");

    /* Every byte of these is printable. */
    static const double samples[][2] = {{64.0 / 3, 0x1.4333333333333p+4},
                                        {0x1.5555555555555p+20, 0x1.5555555555555p+20}};
    for (int i = 0; i < COUNT(samples); i++) {
        test_request request = {"/v1/flsa?lambda2=1", (const char *)samples[i], sizeof *samples,
                                binary, NULL};
        test_reply reply = send_request(NULL, &request);
        ck_assert_uint_eq(reply.status, 200);
        free(reply.body);
    }
}
END_TEST

START_TEST(an_unclear_table_lists_its_columns)
{
    test_request request = table_request("/v1/flsa", "a,\"b \"\"2\"\"\",\n1,2,3\n");
    test_reply reply = send_request(NULL, &request);
    cJSON *problem = cJSON_Parse(reply.body);
    assert_contains(problem, "{'status': 400, 'columns': ['a', 'b \\'2\\'', '3']}");
    cJSON_Delete(problem);
    free(reply.body);

    cJSON *described = post_table("/v1/table", request.body);
    ck_assert_ptr_null(cJSON_GetObjectItem(described, "y"));
    ck_assert_ptr_null(member_of(described, "columns")->child);
    cJSON_Delete(described);
}
END_TEST

START_TEST(several_columns_are_a_batch)
{
    static const char table[] = "a,b,c\n0,4,1\n\n4,NA,1\n";
    assert_table_reply("/v1/flsa?y=b,a&lambda2=1", table,
                       "{'columns': {'y': ['b', 'a']},"
                       " 'results': [{'estimate': [4, 4]}, {'estimate': [1, 3]}]}");
    assert_table_reply("/v1/flsa?y=c:a&lambda2=1&fields=columns", table,
                       "{'columns': {'y': ['c', 'b', 'a']}}");
}
END_TEST

START_TEST(a_cnr_gives_weights_only_where_they_are_taken)
{
    static const char cnr[] =
        "chromosome\tstart\tend\tlog2\tweight\nA\t0\t5\t0\t3\nA\t5\t9\t4\t1\n";
    assert_table_reply("/v1/flsa?lambda2=100", cnr, "{'estimate': [1, 1]}");
    assert_table_reply("/v1/flsa?lambda2=100&weights=", cnr, "{'estimate': [2, 2]}");
    assert_table_reply("/v1/preconditioned?lambda=100", cnr, "{'estimate': [2, 2]}");
}
END_TEST

static const char spectra[] =
    "id,fat,nm900,nm902,nm904\na,1,1,0,2\nb,3,2,1,0\nc,2,0,3,1\nd,7,4,2,2\n";

START_TEST(a_design_is_as_in_json)
{
    static const char *const queries[] = {"y=fat", "y=2&X=3:5", "X=nm900,nm902:NM904"};
    char target[200];
    snprintf(target, sizeof target, "/v1/regression?lambda1=0.1&lambda2=0.2&positions=3,1,2&%s",
             queries[_i]);
    cJSON *from_table = post_table(target, spectra);
    cJSON *from_json = post_json("/v1/regression?lambda1=0.1&lambda2=0.2",
                                 "{'y': [1, 3, 2, 7], 'positions': [3, 1, 2],"
                                 " 'X': [[1, 0, 2], [2, 1, 0], [0, 3, 1], [4, 2, 2]]}");
    assert_contains(from_table, "{'columns': {'y': 'fat', 'X': ['nm900', 'nm902', 'nm904']}}");
    cJSON_DeleteItemFromObject(from_table, "columns");
    ck_assert(cJSON_Compare(from_table, from_json, true));
    cJSON_Delete(from_table);
    cJSON_Delete(from_json);
}
END_TEST

START_TEST(a_design_is_guessed_only_when_plain)
{
    static const char target[] = "/v1/regression?lambda1=1&lambda2=1&y=fat";
    assert_table_reply(target, "fat,900,902\n1,2,3\n2,4,1\n", "{'columns': {'X': ['900', '902']}}");
    assert_table_refused(target, "fat,water,nm1,nm2\n1,2,3,4\n", "X", "X=FIRST:LAST");
    assert_table_refused(target, "nm1,fat,nm2\n1,2,3\n", "X", "X=FIRST:LAST");
    assert_table_refused(target, "fat,nm1,nm2\n1,2,3\n2,3,NA\n", "X",
                         "X at line 3, column 3 (nm2)");
    assert_table_refused("/v1/regression?y=fat&X=2:5", spectra, "X", "Column 2 is y");

    assert_table_reply("/v1/puffer?y=fat", spectra,
                       "{'columns': {'X': ['nm900', 'nm902', 'nm904']}}");
    cJSON *one_of_many = post_table("/v1/puffer?y=s1", "s1,s2,s3\n1,2,3\n2,4,1\n");
    ck_assert_ptr_null(cJSON_GetObjectItem(member_of(one_of_many, "columns"), "X"));
    cJSON_Delete(one_of_many);
}
END_TEST

/* A scalar, or the items of a flat array. */
static void print_cells(FILE *out, const cJSON *value, char separator)
{
    if (cJSON_IsString(value))
        fputs(value->valuestring, out);
    else if (cJSON_IsNumber(value))
        fprintf(out, "%.17g", value->valuedouble);
    else if (!cJSON_IsArray(value))
        fputs(cJSON_IsNull(value) ? "NA" : cJSON_IsTrue(value) ? "true" : "false", out);
    for (const cJSON *item = value->child; item; item = item->next) {
        print_cells(out, item, separator);
        if (item->next)
            fputc(separator, out);
    }
}

/* Writes the arrays of an endpoint's example as columns, and the rest as a query. */
static void example_as_table(const api_endpoint *endpoint, FILE *target, FILE *table)
{
    cJSON *example = cJSON_Parse(endpoint->example);
    const cJSON *columns[API_MAX_PARAMS];
    int count = 0, width = 0;
    fprintf(target, "%s?header=false&separator=tab", endpoint->path);
    for (const api_param *const *param = endpoint->params; *param; param++) {
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(example, (*param)->name);
        if (!value || strcmp((*param)->name, "X_new") == 0)
            continue;
        fprintf(target, "&%s=", (*param)->name);
        if (api_takes_columns(*param)) {
            int taken = (*param)->type == API_MATRIX ? cJSON_GetArraySize(value->child) : 1;
            fprintf(target, "%d:%d", width + 1, width + taken);
            width += taken;
            columns[count++] = value;
        } else {
            print_cells(target, value, ',');
        }
    }
    for (int row = 0; count > 0 && row < cJSON_GetArraySize(columns[0]); row++) {
        for (int k = 0; k < count; k++) {
            print_cells(table, cJSON_GetArrayItem(columns[k], row), '\t');
            fputc(k + 1 < count ? '\t' : '\n', table);
        }
    }
    cJSON_Delete(example);
}

START_TEST(every_endpoint_takes_its_example_as_a_table)
{
    const api_endpoint *endpoint = api_endpoint_at((size_t)_i);
    char target[1000], table[10000];
    FILE *target_file = fmemopen(target, sizeof target, "w");
    FILE *table_file = fmemopen(table, sizeof table, "w");
    example_as_table(endpoint, target_file, table_file);
    fclose(target_file);
    fclose(table_file);

    cJSON *from_table = post_table(target, table);
    cJSON *from_json = post_json(endpoint->path, endpoint->example);
    cJSON_DeleteItemFromObject(from_json, "predictions");
    for (const cJSON *member = from_json->child; member; member = member->next)
        ck_assert_msg(cJSON_Compare(member, member_of(from_table, member->string), true),
                      "%s of %s", member->string, target);
    cJSON_Delete(from_table);
    cJSON_Delete(from_json);
}
END_TEST

START_TEST(a_table_survives_every_fault)
{
    const test_request requests[] = {
        table_request("/v1/table?positions=pos", same_table[COUNT(same_table) - 1]),
        table_request("/v1/flsa?lambda2=1", "v\n1,5\n\n-0,25\n"),
        table_request("/v1/regression?y=fat&lambda1=1&lambda2=1", spectra)};
    assert_request_survives_faults(&requests[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_saving_gives_the_same_signal, 0, COUNT(same_table));
    tcase_add_loop_test(tests, a_table_is_read_as_meant, 0, COUNT(readings));
    tcase_add_loop_test(tests, a_doubtful_table_is_refused, 0, COUNT(refusals));
    tcase_add_test(tests, a_mistake_with_curl_gets_the_right_command);
    tcase_add_test(tests, a_file_does_not_pass_for_float64);
    tcase_add_test(tests, an_unclear_table_lists_its_columns);
    tcase_add_test(tests, several_columns_are_a_batch);
    tcase_add_test(tests, a_cnr_gives_weights_only_where_they_are_taken);
    tcase_add_loop_test(tests, a_design_is_as_in_json, 0, 3);
    tcase_add_test(tests, a_design_is_guessed_only_when_plain);
    tcase_add_loop_test(tests, every_endpoint_takes_its_example_as_a_table, 0,
                        (int)api_endpoint_count());
    tcase_add_loop_test(tests, a_table_survives_every_fault, 0, 3);
}
