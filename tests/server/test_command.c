/* The command line, as a shell in an empty folder runs it. */
#include <limits.h>
#include <pty.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/endpoints/registry.h"
#include "api/service/service.h"
#include "tests/server/fixture.h"

static char folder[] = "/tmp/fused-lasso-XXXXXX";
static char *out, *errors;

static char *contents(FILE *file)
{
    char *text = program_output(&(running_program){.output = file});
    fclose(file);
    return text;
}

/* In the script, `f` is the program. Fills `out` and `errors`. */
static void run(int status, const char *script)
{
    FILE *printed = tmpfile(), *complaints = tmpfile();
    char *text;
    ck_assert_int_gt(asprintf(&text, "f() { \"$PROGRAM\" \"$@\"; }\n%s", script), 0);
    pid_t pid = fork();
    if (pid == 0) {
        freopen("/dev/null", "r", stdin);
        dup2(fileno(printed), STDOUT_FILENO);
        dup2(fileno(complaints), STDERR_FILENO);
        execlp("bash", "bash", "-c", text, NULL);
        _exit(127);
    }
    int ended = program_wait(pid);
    free(text);
    free(out);
    free(errors);
    out = contents(printed);
    errors = contents(complaints);
    ck_assert_msg(ended == status, "%s gave %d: %.1000s", script, ended, errors);
}

static void assert_prints(const char *script, const char *expected)
{
    run(0, script);
    ck_assert_str_eq(errors, "");
    ck_assert_str_eq(out, expected);
}

static void enter_folder(void)
{
    char program[PATH_MAX];
    ck_assert_ptr_nonnull(realpath(getenv("PROGRAM"), program));
    setenv("PROGRAM", program, 1);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    run(0,
        "printf 'level\\n0\\n0\\n4\\n4\\n' >a.csv; printf 'level\\n-1\\n-1\\n' | gzip >b.tsv.gz\n"
        "printf 't,u,v\\n1,0,5\\n2,0,5\\n' >wide.csv");
}

static void remove_folder(void)
{
    char script[64];
    snprintf(script, sizeof script, "rm -r %s", folder);
    run(0, script);
}

START_TEST(prints_what_the_service_sends)
{
    const api_endpoint *endpoint = api_endpoint_at((size_t)_i);
    start_server("");
    ck_assert_uint_eq(http_post(&client, endpoint->path, endpoint->example), 200);
    setenv("EXAMPLE", endpoint->example, 1);
    setenv("COMMAND", endpoint->path + strlen("/v1/"), 1);
    assert_prints("echo \"$EXAMPLE\" | f $COMMAND", client.body);
    stop_server();
}
END_TEST

START_TEST(has_help_for_every_parameter)
{
    api_call call = {.endpoint = api_endpoint_at((size_t)_i)};
    api_declare_all(&call);
    setenv("COMMAND", call.endpoint->path + strlen("/v1/"), 1);
    run(0, "f $COMMAND --nonsense --help");
    assert_contains(out, call.endpoint->summary);
    for (size_t i = 0; i < call.arg_count; i++) {
        char entry[80];
        snprintf(entry, sizeof entry, "\n  --%s ", call.args[i].param->name);
        if (!call.args[i].param->per_edge)
            assert_contains(out, entry);
    }
    assert_prints(
        "f $COMMAND -h | grep -E '/v1/|query|Accept|curl'; f --help | grep -cx \"  $COMMAND\"",
        "1\n");
}
END_TEST

#define FIT " --lambda2 1 --fields estimate"
#define ESTIMATE "{\"estimate\":[0.5,0.5,3.5,3.5]}\n"
#define REFIT "{\"estimate\":[0,0,4,4]}\n"
#define SEG_HEADER "ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean\n"

static const struct {
    const char *script, *output;
} uses[] = {
    {"f flsa a.csv" FIT, ESTIMATE},
    {"f flsa --y=level" FIT " - <a.csv", ESTIMATE},
    {"(head -n 2 a.csv | gzip; tail -n 3 a.csv | gzip) | f flsa" FIT, ESTIMATE},
    {"cp a.csv ./--odd; f flsa" FIT " -- --odd", ESTIMATE},
    {"echo '{\"y\": [0, 0, 4, 4]}' | gzip | f flsa" FIT, ESTIMATE},
    {"(echo '[Run 1]'; echo; cat a.csv) | f flsa" FIT, ESTIMATE},
    {"f flsa a.csv --lambda2 1 --format binary | f flsa --input binary --lambda2 0 --fields "
     "estimate",
     ESTIMATE},
    {"iconv -t utf-16 a.csv | gzip | f flsa --charset utf-16" FIT, ESTIMATE},
    {"f flsa --refit a.csv" FIT, REFIT},
    {"f flsa --refit True a.csv" FIT, REFIT},
    {"f flsa a.csv --refit false" FIT, ESTIMATE},
    {"f segment a.csv --n-segments 2 --min_length 2 --fields estimate --groups ''", REFIT},
    {"FUSED_LASSO_PORT=none f flsa a.csv --threads 1 --max-body 14" FIT, ESTIMATE},

    {"f flsa a.csv b.tsv.gz" FIT, "{\"results\":[{\"name\":\"a\",\"estimate\":[0.5,0.5,3.5,3.5]},{"
                                  "\"name\":\"b\",\"estimate\":[-1,-1]}]}\n"},
    {"f flsa a.csv b.tsv.gz --lambda2 1 --format seg",
     SEG_HEADER "a\t1\t1\t2\t2\t0.5\na\t1\t3\t4\t2\t3.5\nb\t1\t1\t2\t2\t-1\n"},
    {"printf 'log2\\n3\\n3\\n' | tee c.csv | f flsa - c.csv --lambda2 1 --format seg",
     "#type=GENE_EXPRESSION\n" SEG_HEADER "stdin\t1\t1\t2\t2\t3\nc\t1\t1\t2\t2\t3\n"},
    {"printf 'log2\\n3\\n3\\n' | f flsa - b.tsv.gz --lambda2 1 --format seg",
     SEG_HEADER "stdin\t1\t1\t2\t2\t3\nb\t1\t1\t2\t2\t-1\n"},
    {"mkdir x; cp wide.csv x; f flsa wide.csv x/wide.csv --y u,v --lambda2 1 --format seg | grep "
     "-v '^#' | cut -f 1",
     "ID\nwide.csv:u\nwide.csv:v\nx/wide.csv:u\nx/wide.csv:v\n"},
    {"cp b.tsv.gz '=1,2.gz'; echo '{\"y\": [7], \"groups\": [\"p,\\\"\\nq\"]}' >$'\\xff.json'\n"
     "f flsa =* *.json --lambda2 1 --format csv",
     "signal,index,group,y,estimate\n\"'=1,2\",0,,-1,-1\n\"'=1,2\",1,,-1,-1\n?,0,\"p,\"\"\nq\",7,"
     "7\n"},
    {"f segment b.tsv.gz a.csv --penalty 1 --rows jumps | cut -d , -f 1-3",
     "signal,index,size\na,2,4\n"},
    {"printf 'v\\n5\\n5\\n3\\n3\\n' | f segment a.csv - --penalty 1 --format csv |"
     " f segment --joint --batch signal --y y --penalty 1 --rows segments | cut -d , -f 1-4",
     "signal,start,end,value\na,0,2,0\na,2,4,4\nstdin,0,2,5\nstdin,2,4,3\n"},
    {"echo '{\"y\": [7], \"groups\": [\"p,\\nq\"]}' >g; echo '{\"y\": [8], \"weights\": [2]}' >w\n"
     "TMPDIR=/no/such f flsa g w --lambda2 1 --format csv",
     "signal,index,group,y,weight,estimate\ng,0,\"p,\nq\",7,,7\nw,0,,8,2,8\n"},
};

START_TEST(prints_the_result)
{
    assert_prints(uses[_i].script, uses[_i].output);
}
END_TEST

static const struct {
    const char *script, *message;
} mistakes[] = {
    {"f segmnet a.csv", "unknown command \"segmnet\". Did you mean segment?"},
    {"f flsa a.csv --lamda2 1", "flsa has no option --lamda2. Did you mean --lambda2?"},
    {"f flsa a.csv -y level", "Did you mean --y?"},
    {"f flsa a.csv --port 1", "has no option --port."},
    {"f flsa a.csv --penalty 1", "flsa does not take --penalty, though segment does."},
    {"f flsa a.csv --lambda2", "--lambda2 needs a value."},
    {"f flsa a.csv --y --lambda2 1", "--y needs a value."},
    {"f segment a.csv --min-length 1 --min_length 2", "--min_length is given twice."},
    {"f flsa no such files --lambda2 -1", "fused-lasso: --lambda2 must be 0 or more, not -1."},
    {"f flsa a.csv --format send", "--format cannot be \"send\"."},
    {"f flsa a.csv --input csv", "Use one of: table, json, binary."},
    {"f flsa a.csv --threads 0", "--threads takes a whole number"},
    {"f flsa - -", "only once"},
    {"f flsa a.csv b.tsv.gz --format binary", "cannot be joined"},
    {"f flsa/path a.csv --format seg", "cannot hold what flsa/path returns"},
    {"f segment a.csv --penalty 1 --n_segments 2", "a.csv: --n_segments takes the place of"},
    {"printf 'a,\\260C\\n1,2\\n3,4\\n' | f flsa", "with --charset."},
    {"iconv -t utf-16 a.csv | f flsa", "add --charset utf-16."},
    {"printf 'a\\n1\\n2\\noff\\n3\\n' | f flsa", "in --na"},
    {"printf 'body,t,v\\nA,1,0\\nA,2,0\\nA,3,0\\nB,1,5\\nB,2,5\\nB,3,5\\n' | f flsa --y v "
     "--positions t",
     "--batch body"},
    {"f flsa a.csv b.tsv.gz --id one", "several files go by their own names"},
    {"f simulate a.csv", "a.csv: --sigma is required."},
    {"f flsa missing.csv", "missing.csv: No such file or directory."},
    {"f flsa .", ".: Is a directory."},
    {"f flsa", "standard input: It is empty."},
    {"f flsa wide.csv", "--y NAME"},
    {"printf 'body,y=send\\n1,2\\n3,4\\n' | f flsa", "body, y=send."},
    {"printf 'a\\n1\\n2\\n\\033[2J\\n3\\n' | f flsa", "?[2J"},
    {"printf '1,5\\n2,5\\n' | f flsa", "--decimal comma"},
    {"echo '{\"y\": [1], \"lambda2\": -1}' | f flsa", "standard input: lambda2 must be"},
    {"echo '{\"y\": [1], \"lambda2\": 1}' | f flsa --lambda2 1", "as an option and in the file"},
    {"echo '{\"y\": [1]}' | f flsa --y level", "give a table"},
    {"echo '{\"y\": [1]}' | f flsa --input table", "--input says a table"},
    {"echo '[1, 2]' | f flsa", "must be a JSON object"},
    {"printf 1,2,3 | f flsa", "a single line"},
    {"printf 123 | f flsa --input binary", "8 little-endian bytes"},
    {"echo '{\"y\": [0.1, 0.2, 0.3, -7.3]}' | f flsa --lambda2 0.013 --format binary | f segment",
     "looks like float64 samples, not text. Save them as CSV, or give float64 samples with "
     "--input binary"},
    {"printf '{abc\\1e\\360?abc\\2ef\\0@' | f segment", "looks like float64"},
    {"head -c 20 b.tsv.gz | f flsa", "The file is gzip that was cut short."},
    {"f flsa a.csv --max-body 13", "limit of 13 (--max-body)"},
    {"yes 1 | head -n 9999 | gzip | f flsa --max-body 1K", "limit of 1K (--max-body)"},
    {"yes 1 2>&- | f flsa --max-memory 16M", "limit of 16M (--max-memory)"},
    {"seq 300 | f simulate --sigma 1 --trials 1000000 --timeout 0.05", "0.05 seconds (--timeout)"},
};

START_TEST(refuses_in_one_line_of_its_own_words)
{
    run(2, mistakes[_i].script);
    assert_contains(errors, mistakes[_i].message);
    ck_assert_str_eq(strchr(errors, '\n'), "\n");
    ck_assert_str_eq(out, "");
    static const char *const foreign[] = {"query",    "curl",         "/v1/",    "Send",
                                          "text/csv", "Content-Type", "The body"};
    for (int i = 0; i < COUNT(foreign); i++)
        ck_assert_msg(!strstr(errors, foreign[i]), "%s", errors);
}
END_TEST

START_TEST(goes_on_past_a_refused_file)
{
    run(2, "echo '{\"y\": [1], \"format\": \"csv\"}' >c.json\n"
           "f flsa missing a.csv wide.csv c.json --lambda2 1 --fields n");
    ck_assert_str_eq(out, "{\"results\":[{\"name\":\"a\",\"n\":4}]}\n");
    assert_contains(errors, "missing: No such file");
    assert_contains(errors, "wide.csv: ");
    assert_contains(errors, "c.json: It asks for another format");
    assert_contains(errors, "lacks 3 of the 4 files");
}
END_TEST

START_TEST(fails_if_the_output_is_lost)
{
    run(1, "f flsa a.csv >/dev/full");
    assert_contains(errors, "cannot write the output: No space left");
}
END_TEST

/* Each file needs over half of the smaller budget. */
START_TEST(gives_one_output_whatever_the_threads_and_memory)
{
    assert_prints("for i in 1 2 3 4 5 6; do seq ${i}000000 ${i}200000 >$i.txt; done\n"
                  "g() { f flsa ?.txt --lambda2 1e12 --format csv \"$@\"; }\n"
                  "g --threads 1 >one && g --threads 6 --max-memory 24M >six && cmp one six &&\n"
                  "cut -d , -f 1 six | uniq -c | xargs",
                  "1 signal 200001 1 200001 2 200001 3 200001 4 200001 5 200001 6\n");
}
END_TEST

START_TEST(shows_progress_on_a_terminal_and_wipes_it)
{
    int screen, terminal;
    ck_assert_int_eq(openpty(&screen, &terminal, NULL, NULL, NULL), 0);
    char script[64], shown[4096] = "";
    snprintf(script, sizeof script, "f flsa a.csv b.tsv.gz 2>&%d", terminal);
    run(0, script);
    close(terminal);
    size_t size = 0;
    for (ssize_t count; (count = read(screen, shown + size, sizeof shown - 1 - size)) > 0;)
        size += (size_t)count;
    assert_contains(shown, "\r0 of 2 files done");
    ck_assert_str_eq(shown + size - 3, "  \r");
    ck_assert_ptr_null(strchr(out, '\r'));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, prints_what_the_service_sends, 0, (int)api_endpoint_count());
    tcase_add_loop_test(tests, has_help_for_every_parameter, 0, (int)api_endpoint_count());
    tcase_add_loop_test(tests, prints_the_result, 0, COUNT(uses));
    tcase_add_loop_test(tests, refuses_in_one_line_of_its_own_words, 0, COUNT(mistakes));
    tcase_add_test(tests, goes_on_past_a_refused_file);
    tcase_add_test(tests, fails_if_the_output_is_lost);
    tcase_add_test(tests, gives_one_output_whatever_the_threads_and_memory);
    tcase_add_test(tests, shows_progress_on_a_terminal_and_wipes_it);
}
