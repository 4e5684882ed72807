/* /v1/diagnose and /v1/simulate. */
#include <math.h>

#include "tests/support/requests.h"
#include "tests/support/suite.h"

static const test_answer answers[] = {
    {"/v1/diagnose", "{'truth': [0, 0, 1, 1, 3, 3, 3, 6, 7], 'sigma': 0.01}",
     "{'irrepresentable': false, 'strong_irrepresentable': false, 'irrepresentable_norm': 1, "
     "'staircases': [{'start': 2, 'end': 4}, {'start': 4, 'end': 7}], 'min_jump': 1, 'flsa_bound': "
     "{'lower': 0, 'upper': 0.5}, 'preconditioned_bound': {'lambda': 0.5, 'lower': 1, 'upper': "
     "1}}"},
    {"/v1/diagnose", "{'truth': [0, 0, 0, 0, 2, 2, 0, 0], 'estimate': [0, 1, 1, 1, 0, 0, -1, -1]}",
     "{'irrepresentable': true, 'strong_irrepresentable': false, 'irrepresentable_norm': 0.75, "
     "'staircases': [], 'pattern_loss': 2}"},
    {"/v1/diagnose", "{'truth': [0, 0, 1, 2, 2]}",
     "{'irrepresentable': true, 'strong_irrepresentable': true, 'irrepresentable_norm': 0.5}"},
    {"/v1/diagnose", "{'truth': [0, 1], 'sigma': 0.01}",
     "{'irrepresentable_norm': 0, 'flsa_bound': {'lambda': 0, 'lower': 1, 'upper': 1}}"},
    {"/v1/diagnose", "{'truth': [0, 1], 'sigma': 0, 'lambda': 0.6}",
     "{'flsa_bound': {'lambda': 0.6, 'lower': 0}, 'preconditioned_bound': {'lambda': 0.6, 'lower': "
     "0}}"},
    {"/v1/diagnose", "{'truth': [0.1, 0.3], 'sigma': 0.001, 'lambda': 0.1}",
     "{'preconditioned_bound': {'lower': 1}}"},
    {"/v1/diagnose", "{'truth': [-1e308, 1e308, 0], 'sigma': 1e308}",
     "{'min_jump': 1e308, 'flsa_bound': {'lower': 0}, 'preconditioned_bound': {'lower': 0}}"},
    {"/v1/simulate", "{'truth': [5], 'sigma': 1}",
     "{'trials': 1000, 'seed': 0, 'results': [{'method': 'flsa', 'sigma': 1, 'recovery': 1, "
     "'std_error': 0, 'mean_pattern_loss': 0}, {'method': 'preconditioned', 'recovery': 1}, "
     "{'method': 'segment', 'recovery': 1}]}"},
    {"/v1/simulate?methods=segment,flsa&sigma=0.001,0",
     "{'truth': [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1], 'trials': 1}",
     "{'results': [{'method': 'segment', 'sigma': 0.001}, {'method': 'segment', 'sigma': 0, "
     "'recovery': 1}, {'method': 'flsa', 'sigma': 0.001, 'recovery': 1}, {'method': 'flsa', "
     "'sigma': 0, 'recovery': 1}]}"},
};

START_TEST(answers_are_as_worked_by_hand)
{
    assert_reply(answers[_i].target, answers[_i].request, answers[_i].reply);
}
END_TEST

START_TEST(theorem_6_is_as_stated)
{
    cJSON *reply = post_json("/v1/diagnose", "{'truth': [0, 0, 4], 'sigma': 0.25, 'lambda': 1.5}");
    ck_assert_double_eq_tol(number_of(member_of(reply, "preconditioned_bound"), "lower"),
                            1 - 6 * exp(-1.5 * 1.5 / (8 * 0.25 * 0.25)), 1e-14);
    cJSON_Delete(reply);
}
END_TEST

static const test_refusal refusals[] = {
    {"/v1/diagnose", "{'truth': [1, 1]}", 400, "truth", "no jump"},
    {"/v1/diagnose", "{'truth': [1]}", 400, "truth", "no jump"},
    {"/v1/diagnose", "{'truth': [1, null, 2]}", 400, "truth", "truth[1]"},
    {"/v1/diagnose", "{'truth': [1, 2], 'estimate': [1, 2, 3]}", 400, "estimate", "length 3"},
    {"/v1/diagnose", "{'truth': [1, 2], 'lambda': 1}", 400, "sigma", "Give sigma"},
    {"/v1/diagnose", "{'truth': [1, 2], 'sigma': -1}", 400, "sigma", "0 or more"},
    {"/v1/simulate", "{'truth': [1, 2]}", 400, "sigma", "required"},
    {"/v1/simulate", "{'truth': [1, 2], 'sigma': [1, -1]}", 400, "sigma", "0 or more"},
    {"/v1/simulate", "{'truth': [1, 2], 'sigma': 1, 'trials': 0}", 400, "trials", "1 to 1000000"},
    {"/v1/simulate", "{'truth': [1, 2], 'sigma': 1, 'methods': ['lasso']}", 400, "methods", "flsa"},
    {"/v1/simulate", "{'truth': [0, 1, 1e20, 1e20, 2e20], 'sigma': [0, 1e15, 1]}", 422, "truth",
     "truth[4]"},
    {"/v1/simulate?methods=flsa,flsa", "{'truth': [1, 2], 'sigma': 1}", 400, "methods", "twice"},
    {"/v1/simulate?sigma=1,2,3,4&trials=1000000", "{'truth': [1, 2]}", 413, "trials",
     "833333 trials"},
};

START_TEST(refusals_name_the_field)
{
    assert_refusal(&refusals[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, answers_are_as_worked_by_hand, 0, COUNT(answers));
    tcase_add_test(tests, theorem_6_is_as_stated);
    tcase_add_loop_test(tests, refusals_name_the_field, 0, COUNT(refusals));
}
