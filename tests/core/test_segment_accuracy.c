/* The untuned segmentation on few draws of each scenario. bench_detection.c takes many more. */
#include "tests/support/scores.h"
#include "tests/support/suite.h"

enum { SAMPLES = 20000 };
static const double NAMED = 0.9;

/* How far the mean of so many scores from 0 to 1 may fall short by chance. */
static double chance(double mean, double scores)
{
    return 2.5 * sqrt(mean * (1 - mean) / scores);
}

START_TEST(each_scenario_meets_its_target)
{
    const scenario *setup = &scenarios[_i];
    size_t draws = 2 + SAMPLES / (setup->how.n + 50);
    scenario_score score = score_scenario(setup, draws);
    /* An F1 is steadier than all or nothing: it is a mean over the jumps. */
    double scores =
        setup->kind == SCENARIO_EXACT ? (double)draws : fmax((double)draws, (double)score.jumps);
    ck_assert_msg(score.mean >= setup->target - chance(setup->target, scores), "%s: %.3f",
                  setup->name, score.mean);
    ck_assert_msg(score.named >= NAMED - chance(NAMED, (double)draws), "%s: named in %.2f",
                  setup->name, score.named);
}
END_TEST

START_TEST(the_score_counts_misses_false_jumps_and_signs)
{
    double truth[] = {0, 0, 1, 1, 1, 0, 0, 0, 2, 2}, found[] = {0, 0, 0, 1, 1, 2, 2, 2, 3, 4};
    trace drawn = {fl_series_of(10, truth, NULL), .levels = truth, .x = found};
    ck_assert_double_eq_tol(jump_f1(&drawn, 1), 4.0 / 7, 1e-15);
    ck_assert_double_eq_tol(jump_f1(&drawn, 0), 2.0 / 7, 1e-15);
}
END_TEST

START_TEST(a_tumour_keeps_its_segments_when_probes_are_dropped)
{
    trace drawn = draw_trace(&scenario_named("tumour")->how, (uint64_t)_i);
    ck_assert_double_le(spread_when_thinned(&drawn, 5), 1.6);
    free_trace(&drawn);
}
END_TEST

START_TEST(a_growing_log_keeps_its_old_jumps)
{
    const char *const logs[] = {"white noise", "correlated noise", "drift", "cycle"};
    revisions counts = {0};
    for (int k = 0; k < COUNT(logs); k++) {
        const scenario *setup = scenario_named(logs[k]);
        trace drawn = draw_trace(&setup->how, 0);
        count_revisions(&drawn, setup->slack, &counts);
        free_trace(&drawn);
    }
    ck_assert_uint_gt(counts.old, 200);
    ck_assert_uint_le(100 * counts.withdrawn, 3 * counts.old);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_score_counts_misses_false_jumps_and_signs);
    tcase_add_loop_test(tests, each_scenario_meets_its_target, 0, (int)scenario_count);
    tcase_add_loop_test(tests, a_tumour_keeps_its_segments_when_probes_are_dropped, 0, 3);
    tcase_add_test(tests, a_growing_log_keeps_its_old_jumps);
}
