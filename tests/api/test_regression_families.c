/* Classes, counts, groups of columns, and what regression makes of tables. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/suite.h"
#include "tests/support/tables.h"

#define FIT "/v1/regression"
#define PATH "/v1/regression/path"
#define FREE "?lambda1=0&lambda2=0"
/* One row in four is of the last class where x is 0, and three in four where x is 1. */
#define TABLE_OF(no, yes)                                                                          \
    "'X': [[0], [0], [1], [1], [1]], 'weights': [3, 1, 1, 3, 1], 'y': [" no "," yes "," no "," yes \
    ", null]"
#define RISING "'fitted': [0.25, 0.25, 0.75, 0.75, 0.75]"
#define FALLING "'fitted': [0.75, 0.75, 0.25, 0.25, 0.25]"
/* As in test_regression.c: the fit is the FLSA of (4, 3, 0). */
#define SQUARE "'X': [[1, -1, 1], [5, -1, -1], [1, 1, -1], [5, 1, 1]], 'y': [3, 11, 9, 17]"
#define SQUARE_ROWS "\n3,1,-1,1\n11,5,-1,-1\n9,1,1,-1\n17,5,1,1\n"
#define LINE "'X': [[0], [1], [2], [3]]"

static const test_answer answers[] = {
    {FIT FREE, "{" TABLE_OF("'aa'", "'ao'") ", 'X_new': [[0.5]]}",
     "{'family': 'binomial', 'classes': ['aa', 'ao'], 'observed': [0, 1, 0, 1, null], " RISING
     ", 'coefficients': [2.1972245773362196], 'intercept': -1.0986122886681098,"
     " 'predictions': [0.5], 'objective': 0.5623351446188083}"},
    {FIT FREE, "{" TABLE_OF("'yes'", "'no'") "}", "{'classes': ['no', 'yes'], " FALLING "}"},
    {FIT FREE "&positive=aa", "{" TABLE_OF("'aa'", "'ao'") "}",
     "{'classes': ['ao', 'aa'], " FALLING "}"},
    {FIT "?lambda1=9&lambda2=0", "{" LINE ", 'y': ['', 'no', 'yes', 'no']}",
     "{'observed': [null, 0, 1, 0]}"},
    {FIT FREE, "{" TABLE_OF("false", "true") "}", "{'classes': ['false', 'true'], " RISING "}"},
    {FIT FREE "&family=binomial", "{" TABLE_OF("-1", "1") "}", "{'classes': [-1, 1], " RISING "}"},
    {FIT FREE "&family=binomial&positive=1", "{" TABLE_OF("1", "2") "}",
     "{'classes': [2, 1], " FALLING "}"},
    {FIT FREE "&family=binomial", "{'X': [[0], [1]], 'y': [0.25, 0.75]}",
     "{'coefficients': [2.1972245773362196]}"},
    {FIT FREE, "{" TABLE_OF("0", "1") "}", "{'family': 'gaussian', 'coefficients': [0.5]}"},
    /* The objective is the mean of mu - y ln mu. */
    {FIT FREE "&family=poisson", "{'X': [[0], [0], [1]], 'y': [0, 2, 4], 'X_new': [[2]]}",
     "{'fitted': [1, 1, 4], 'predictions': [16], 'objective': 0.1516075185068125}"},
    {PATH "?lambda1=9,0&lambda2=0", "{" TABLE_OF("'a'", "'b'") "}",
     "{'classes': ['a', 'b'], 'solutions': [{'coefficients': [0]}, {" RISING "}]}"},
    {FIT "?lambda1=0&lambda2=9", "{" SQUARE ", 'groups': ['x', 'x', 7]}",
     "{'scaled_coefficients': [3.5, 3.5, 0], 'jump_signs': [0, 0], 'objective': 0.25, 'segments':"
     " [{'start': 0, 'end': 2, 'group': 'x'}, {'start': 2, 'end': 3, 'group': 7}]}"},
    {FIT "?lambda1=0&lambda2=9", "{" SQUARE ", 'groups': [1, 2, 1], 'positions': [5, 0, 4]}",
     "{'order': [2, 0, 1], 'scaled_coefficients': [2, 3, 2], 'segments':"
     " [{'group': 1, 'start_position': 4, 'end_position': 5}, {'group': 2}]}"},
    /* At lambda1 = 9 the folds' errors are 17 and 17. With the last row left out, they are 10
       and 9. */
    {FIT "?lambda1=9,0&lambda2=0", "{" LINE ", 'y': [0, 2, 4, 6], 'fold_ids': [1, 1, 2, 2]}",
     "{'held_out': [0, 2, 4, 6], 'grid': {'score': [[17], [0]], 'std_error': [[0], [0]]}}"},
    {FIT "?lambda1=9&lambda2=0&fields=held_out",
     "{" LINE ", 'y': [0, 2, 4, null], 'fold_ids': [1, 1, 2, 2]}", "{'held_out': [4, 4, 1, null]}"},
    {FIT "?lambda1=9,99&lambda2=0&select=cv1se",
     "{" LINE ", 'y': [0, 2, 4, null], 'fold_ids': [1, 1, 2, 2]}",
     "{'lambda1': 99, 'select': 'cv1se', 'grid': {'std_error': [[0.4714045207910317], "
     "[0.4714045207910317]]}}"},
};

START_TEST(worked_cases)
{
    assert_reply(answers[_i].target, answers[_i].request, answers[_i].reply);
}
END_TEST

static const test_refusal refusals[] = {
    {FIT, "{" LINE ", 'y': ['a', 'b', 'a', 'B']}", 400, "y", "y[3] is \"B\", a third label"},
    {FIT, "{" LINE ", 'y': ['a', 'a', null, 'a']}", 400, "y", "no label but \"a\""},
    {FIT, "{" LINE ", 'y': ['', 'a', ' ', 'N/A']}", 400, "y", "no label but \"a\""},
    {FIT, "{" LINE ", 'y': ['', 1, 2, 1]}", 400, "y", "null for a missing value"},
    {FIT, "{" LINE ", 'y': ['a', 'b']}", 400, "y", "4 rows"},
    {FIT "?family=poisson", "{" LINE ", 'y': ['a', 'b', 'a', 'b']}", 400, "y", "family=binomial"},
    {FIT "?family=logistic", "{" SQUARE "}", 400, "family", "binomial"},
    {FIT "?family=binomial", "{" LINE ", 'y': [0, 1, 2, 1]}", 400, "y", "y[2] is 2"},
    {FIT "?family=poisson", "{" LINE ", 'y': [0, -1, 2, 1]}", 400, "y", "y[1] is -1"},
    {FIT "?positive=c", "{" LINE ", 'y': ['a', 'b', 'a', 'b']}", 400, "positive",
     "\"a\" and \"b\""},
    {FIT "?positive=3", "{" SQUARE "}", 400, "positive", "two classes"},
    {FIT "?family=binomial", "{" LINE ", 'y': [1, 1, 1, 0], 'weights': [1, 1, 1, 0]}", 422, "y",
     "one class"},
    {FIT "?family=poisson", "{" LINE ", 'y': [0, 0, 0, 0]}", 422, "y", "count of 0"},
    {FIT "?folds=2", "{" LINE ", 'y': ['a', 'b', 'a', 'a']}", 422, "y", "select=bic"},
    {FIT, "{" LINE ", 'y': ['a', 'b', 'a', 'b'], 'fold_ids': [1, 2, 1, 2]}", 422, "fold_ids",
     "one class"},
    {FIT FREE, "{" LINE ", 'y': ['a', 'a', 'b', 'b']}", 422, "lambda1", "separates"},
    {FIT "?lambda1=0&folds=2", "{" LINE ", 'y': ['a', 'a', 'b', 'b']}", 422, "lambda1",
     "separates"},
    {PATH "?lambda1=1,0", "{" LINE ", 'y': ['a', 'a', 'b', 'b']}", 422, "lambda1", "separates"},
    {FIT FREE "&family=poisson", "{'X': [[0], [0], [1]], 'y': [1, 3, 0]}", 422, "lambda1",
     "zero counts"},
};

START_TEST(bad_requests)
{
    assert_refusal(&refusals[_i]);
}
END_TEST

#define ENDS(first, last) "{'segments': [{'start_position': " first ", 'end_position': " last "}]}"
#define FUSED FIT "?y=y&X=2:4&lambda1=0&lambda2=9&header=true"

static const test_answer tables[] = {
    {FIT FREE "&y=vowel&weights=w&na=?",
     "vowel,w,x1\nao,1,0\naa,3,0\naa,1,1\nao,3,1\n,1,1\n?,1,0\n",
     "{'classes': ['aa', 'ao'], 'fitted': [0.25, 0.25, 0.75, 0.75, 0.75, 0.25]}"},
    {FUSED, "y,nm998,nm1000,nm1002" SQUARE_ROWS, ENDS("998", "1002")},
    {FUSED, "y,4000.5 cm-1,3990.5 cm-1,3980.5 cm-1" SQUARE_ROWS, ENDS("4000.5", "3980.5")},
    {FUSED, "y,x.10,x.11,x.12" SQUARE_ROWS, ENDS("10", "12")},
    {FUSED, "y,S2_410,S2_420,S2_430" SQUARE_ROWS, ENDS("410", "430")},
    {FUSED, "y,-3,-2,-1" SQUARE_ROWS, ENDS("-3", "-1")},
    {FUSED "&positions=7,8,9", "y,a1,a2,a3" SQUARE_ROWS, ENDS("7", "9")},
    {FUSED "&groups=p,p,q", "y,a,b,c" SQUARE_ROWS,
     "{'segments': [{'group': 'p'}, {'group': 'q'}]}"},
    {FUSED "&groups=names", "y,chr1:10-19,chr1:20-29,chr_un_5" SQUARE_ROWS,
     "{'segments': [{'group': 'chr1', 'end_position': 20}, {'group': 'chr_un', 'end_position': "
     "5}]}"},
};

START_TEST(tables_give_classes_positions_and_groups)
{
    assert_table_reply(tables[_i].target, tables[_i].request, tables[_i].reply);
}
END_TEST

START_TEST(unlike_names_give_nothing)
{
    static const char table[] = "y,a1,b2,a3" SQUARE_ROWS;
    cJSON *reply = post_table(FUSED, table);
    ck_assert(!cJSON_HasObjectItem(member_of(reply, "segments")->child, "start_position"));
    cJSON_Delete(reply);
    assert_table_refused(FUSED "&groups=names", table, "groups", "column 2 is named \"a1\"");
    assert_table_refused(FUSED "&groups=p,q", table, "groups", "3 columns");
}
END_TEST

static const test_answer listings[] = {
    {FIT "?y=y&lambda1=5&lambda2=1&groups=p,q,p&format=csv", "y,nm4,nm5,nm6" SQUARE_ROWS,
     "index,name,group,position,coefficient,scaled_coefficient,lambda1,lambda2\n"
     ",(intercept),,,10,,5,1\n0,nm4,p,4,0,0,5,1\n1,nm5,q,5,0,0,5,1\n2,nm6,p,6,0,0,5,1\n"},
    {PATH "?y=y&X=x&lambda1=1,2&lambda2=0&format=csv", "y,x\nb,1\na,2\n",
     "index,name,coefficient,scaled_coefficient,lambda1,lambda2,positive\n"
     ",(intercept),0,,1,0,b\n0,x,0,0,1,0,b\n,(intercept),0,,2,0,b\n0,x,0,0,2,0,b\n"},
    {FIT "?y=y&X=x&lambda1=1&lambda2=0&rows=fitted", "y,x\nb,1\na,2\n",
     "y,fitted,positive\n1,0.5,b\n0,0.5,b\n"},
    {FIT "?y=y&X=x&fold_ids=f&lambda1=8,9&lambda2=0&rows=fitted",
     "y,x,f\n0,0,a\n2,1,a\n4,2,b\n6,3,b\n", "y,fitted,held_out\n0,3,5\n2,3,5\n4,3,1\n6,3,1\n"},
};

START_TEST(csv_lists_coefficients_and_fitted_values)
{
    test_request request = table_request(listings[_i].target, listings[_i].request);
    test_reply reply = send_request(NULL, &request);
    ck_assert_str_eq(reply.body, listings[_i].reply);
    free(reply.body);
    assert_request_survives_faults(&request);
}
END_TEST

START_TEST(csv_keeps_the_order_sent)
{
    test_request request =
        table_request(FIT FREE "&y=y&positions=3,1,2&format=csv", "y,a1,a2,a3" SQUARE_ROWS);
    test_reply reply = send_request(NULL, &request);
    const char *row = reply.body;
    static const char *const starts[] = {"0,a1,3,", "1,a2,1,", "2,a3,2,"};
    static const double expected[] = {2, 3, 0};
    for (size_t j = 0; j < 3; j++) {
        ck_assert_ptr_nonnull(row = strstr(row, starts[j]));
        ck_assert_double_eq_tol(strtod(row + strlen(starts[j]), NULL), expected[j], 1e-13);
    }
    free(reply.body);
}
END_TEST

START_TEST(faults_are_survived)
{
    test_request request =
        table_request(FIT "?y=y&X=2:3&groups=names&folds=2&lambda1=1,0.1&lambda2=1",
                      "y,c1:5,c2:5\na,1,0\nb,2,1\na,3,1\nb,4,0\n");
    assert_request_survives_faults(&request);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, worked_cases, 0, COUNT(answers));
    tcase_add_loop_test(tests, bad_requests, 0, COUNT(refusals));
    tcase_add_loop_test(tests, tables_give_classes_positions_and_groups, 0, COUNT(tables));
    tcase_add_test(tests, unlike_names_give_nothing);
    tcase_add_loop_test(tests, csv_lists_coefficients_and_fitted_values, 0, COUNT(listings));
    tcase_add_test(tests, csv_keeps_the_order_sent);
    tcase_add_test(tests, faults_are_survived);
}
