/* How sure each jump is, the kinetics of states, and the user's say in which jumps count. */
#include "core/base/random.h"
#include "core/segment/jumps/interval.h"
#include "core/segment/jumps/thin.h"
#include "tests/support/calibration.h"
#include "tests/support/kinetics.h"
#include "tests/support/scores.h"
#include "tests/support/suite.h"

enum { SAMPLES = 30000, FEW = 12 };

static fl_segment_options wanting_all(void)
{
    fl_segment_options options = fl_segment_defaults();
    options.wants = FL_WANT_JUMPS | FL_WANT_SIGMAS | FL_WANT_KINETICS;
    return options;
}

/* How far a share of so many may be off by chance. */
static double chance(double share, double count)
{
    return 2.5 * sqrt(share * (1 - share) / count);
}

START_TEST(the_interval_is_the_shortest_that_holds_the_place)
{
    fl_random random = fl_random_stream(3, (uint64_t)_i);
    double mass[FEW], sums[FEW + 1] = {0};
    for (size_t k = 0; k < FEW; k++)
        sums[k + 1] = sums[k] + (mass[k] = exp(3 * fl_random_normal(&random)));
    for (size_t place = 0; place < FEW; place++) {
        size_t shortest = FEW;
        for (size_t low = 0; low <= place; low++)
            for (size_t high = place; high < FEW; high++)
                if (sums[high + 1] - sums[low] >= 0.95 * sums[FEW] && high - low < shortest)
                    shortest = high - low;
        fl_interval found = fl_credible_interval(FEW, mass, place);
        ck_assert(found.low <= place && place <= found.high && found.high - found.low == shortest);
        ck_assert_double_ge(sums[found.high + 1] - sums[found.low], 0.95 * sums[FEW]);
    }
}
END_TEST

static double distance(void *levels, size_t left, size_t right)
{
    return fabs(((double *)levels)[right] - ((double *)levels)[left]);
}

static void average(void *levels, size_t left, size_t right)
{
    ((double *)levels)[left] = (((double *)levels)[left] + ((double *)levels)[right]) / 2;
}

START_TEST(thinning_merges_the_weakest_first)
{
    fl_random random = fl_random_stream(4, (uint64_t)_i);
    size_t count = 1 + (size_t)_i % FEW;
    double levels[FEW] = {0}, slowly[FEW] = {0}, bound = 2 * fl_random_uniform(&random);
    for (size_t k = 0; k < count; k++)
        slowly[k] = levels[k] = fl_random_normal(&random);
    bool dropped[FEW] = {0}, expected[FEW] = {0};
    ck_assert_int_eq(fl_thin(NULL, count, &(fl_merging){levels, distance, average}, bound, dropped),
                     FL_OK);
    for (size_t weakest = 1; weakest > 0;) {
        size_t host = weakest = 0;
        double least = bound;
        for (size_t k = 1, left = 0; k < count; left = expected[k] ? left : k, k++)
            if (!expected[k] && distance(slowly, left, k) < least)
                least = distance(slowly, left, k), weakest = k, host = left;
        expected[weakest] = weakest > 0;
        average(slowly, host, weakest);
    }
    ck_assert_mem_eq(dropped, expected, sizeof dropped);
}
END_TEST

START_TEST(intervals_and_errors_cover_the_truth)
{
    const scenario *setup = &scenarios[_i];
    if (!has_sharp_steps(setup))
        return;
    calibration sums = {0};
    size_t draws = SAMPLES / setup->how.n;
    calibrate(setup, draws, &sums);
    double sure, real = share_of_sure_jumps(&sums, &sure);
    /* All the jumps of a draw of states share their errors. */
    double sizes = setup->how.pattern == LEVELS_STATES ? (double)draws : sums.paired;
    ck_assert_msg(sums.places / sums.paired >= 0.93 - chance(0.93, sums.paired), "%s", setup->name);
    ck_assert_msg(sums.sizes / sums.paired >= 0.93 - chance(0.93, sizes), "%s", setup->name);
    ck_assert_msg(real >= 0.95 - chance(0.95, sure) && sure > sums.paired / 2, "%s", setup->name);
}
END_TEST

START_TEST(the_intervals_of_faint_steps_are_not_padded)
{
    calibration sums = {0};
    for (size_t k = 0; k < faint_count; k++)
        calibrate(&faint_steps[k], 25, &sums);
    ck_assert_double_eq_tol(sums.places / sums.paired, 0.955, 0.025);
}
END_TEST

START_TEST(a_jump_that_was_forced_is_improbable)
{
    trace drawn = draw_trace(&(recipe){400, .levels = {0, 4}, .lengths = {200, 200}}, (uint64_t)_i);
    fl_segment_options options = wanting_all();
    options.n_segments = 4;
    fl_segmentation fit = fit_trace(NULL, &drawn, options);
    double expected = 0;
    for (size_t k = 0; k < fit.jumps.count; k++)
        expected += fit.jumps.probability[k];
    ck_assert(fit.jumps.count == 3 && expected > 0.95 && expected < 1.8);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

/* So short a record often cannot tell a curve from a staircase, and then must say so. */
START_TEST(a_curve_has_no_sure_jumps)
{
    enum { DRAWS = 60 };
    size_t n = _i ? 600 : 300, wrong = 0, found = 0;
    for (size_t seed = 0; seed < DRAWS; seed++) {
        trace drawn = draw_trace(&(recipe){n, .levels = {0, 4}, .lengths = {n / 2, n / 2}}, seed);
        for (size_t i = 0; i < n; i++)
            drawn.y[i] += 5 * exp(-3 * (double)i / (double)n);
        fl_segmentation fit = fit_trace(NULL, &drawn, wanting_all());
        for (size_t k = 0; k < fit.jumps.count; k++)
            if (fit.jumps.probability[k] > 0.95)
                ++*(fabs(fit.jumps.index[k] - (double)n / 2) <= 5 ? &found : &wrong);
        fl_segmentation_free(NULL, &fit);
        free_trace(&drawn);
    }
    ck_assert_uint_eq(found, DRAWS);
    ck_assert_uint_le(wrong, DRAWS / 20);
}
END_TEST

START_TEST(asking_for_more_changes_no_fit_and_the_tables_agree)
{
    const scenario *setup = &scenarios[_i];
    if (setup->kind == SCENARIO_EXACT || setup->how.n > 5000)
        return;
    trace drawn = draw_trace(&setup->how, 1);
    fl_segmentation bare = fit_trace(NULL, &drawn, fl_segment_defaults());
    fl_segmentation fit = fit_trace(NULL, &drawn, wanting_all());
    ck_assert(!bare.sigmas && !bare.kinetics && bare.jumps.count == 0);
    ck_assert_uint_eq(fit.n_segments, bare.n_segments);
    ck_assert_mem_eq(fit.ends, bare.ends, fit.n_segments * sizeof *fit.ends);
    ck_assert_uint_eq(fit.jumps.count, fit.n_segments - drawn.series.n_groups);
    for (size_t k = 0; k < fit.jumps.count; k++) {
        size_t index = fit.jumps.index[k];
        ck_assert(0 < fit.jumps.low[k] && fit.jumps.low[k] <= index && index <= fit.jumps.high[k]);
        ck_assert(fit.jumps.size[k] == drawn.x[index] - drawn.x[index - 1] &&
                  fit.jumps.size[k] != 0);
        ck_assert(fit.jumps.std_error[k] > 0 && fit.jumps.probability[k] <= 1);
    }
    ck_assert_int_eq(fit.kinetics ? (int)fit.kinetics->count : FL_STATES_FREE,
                     fit.model.name.states);
    fl_segmentation_free(NULL, &bare);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

START_TEST(each_segment_has_its_own_sigma)
{
    recipe how = {1500,
                  .levels = {0, 10, 30},
                  .lengths = {500, 500, 500},
                  .last_third = 4,
                  .spikes = 0.002,
                  .weights = _i};
    trace drawn = draw_trace(&how, 2);
    fl_segmentation fit = fit_trace(NULL, &drawn, wanting_all());
    ck_assert_uint_eq(fit.n_segments, 3);
    for (size_t k = 0; k < 3; k++)
        ck_assert_double_eq_tol(fit.sigmas[k] / (k < 2 ? 1 : 4), 1, 0.1);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

#define SWITCHING(n, count, apart, mean)                                                           \
    n, LEVELS_STATES, .memoryless = true, .states = (count), .size = (apart), .dwell = (mean)

static const recipe switching[] = {
    {SWITCHING(2000, 2, 3, 10)},
    {SWITCHING(2000, 3, 3, 10)},
    {SWITCHING(2000, 4, 3, 10)},
    {SWITCHING(2000, 5, 3, 10)},
    {SWITCHING(500, 2, 3, 10)},
    {SWITCHING(2400, 2, 3, 10), .groups = 60},
    {SWITCHING(3000, 2, 3, 10), .gap = 40},
    {SWITCHING(3000, 2, 3, 10), .weights = true},
    /* So slow and clear that the plain model leaves nothing to explain. */
    {SWITCHING(3000, 2, 7, 100)},
    {SWITCHING(3000, 4, 7, 100)},
    /* States must not split to follow a baseline. */
    {SWITCHING(3000, 3, 4, 20), .slope = 0.01},
    {SWITCHING(3000, 4, 4, 20), .swell = 3},
    {SWITCHING(3000, 3, 10, 50), .slope = 0.001},
    {SWITCHING(3000, 3, 4, 15), .groups = 15, .offsets = 1},
    {SWITCHING(3000, 2, 6, 20), .groups = 15, .offsets = 5},
    {SWITCHING(1500, 2, 3, 8), .walk = 0.08},
};

START_TEST(states_are_counted_and_their_rates_are_right)
{
    kinetics_score score = score_kinetics(&switching[_i], 12);
    ck_assert_double_ge(score.counted, 0.9);
    ck_assert_double_eq_tol(score.rates, 1, 0.1);
}
END_TEST

START_TEST(one_step_into_louder_noise_is_not_two_states)
{
    recipe how = {360,        .levels = {0, 2}, .lengths = {240, 120}, .last_third = 2.2,
                  .cycle = 1, .period = 30};
    trace drawn = draw_trace(&how, (uint64_t)_i);
    fl_segmentation fit = fit_trace(NULL, &drawn, wanting_all());
    ck_assert(!fit.kinetics || fit.n_segments > 2);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

/* Each group has an offset and a slope of its own, which must cost states as much as free levels.
 */
START_TEST(sloping_groups_get_no_false_switches)
{
    recipe how = {2000, .levels = {0, 6}, .lengths = {25, 25}, .groups = 40, .offsets = 10};
    trace drawn = draw_trace(&how, (uint64_t)_i);
    fl_random random = fl_random_stream(5, (uint64_t)_i);
    double slope = 0;
    for (size_t i = 0; i < how.n; i++) {
        slope = i % 50 ? slope : 0.3 * fl_random_normal(&random);
        drawn.y[i] += slope * (double)(i % 50);
    }
    fl_segmentation fit = fit_trace(NULL, &drawn, fl_segment_defaults());
    ck_assert_double_ge(jump_f1(&drawn, 2), 0.95);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

START_TEST(kinetics_are_in_the_unit_of_the_positions)
{
    enum { N = 2000 };
    static double seconds[N];
    for (size_t i = 0; i < N; i++)
        seconds[i] = 5 + 0.25 * (double)i;
    trace drawn = draw_trace(&(recipe){SWITCHING(N, 3, 7, _i ? 100 : 10)}, 3);
    fl_segmentation by_sample = fit_trace(NULL, &drawn, wanting_all());
    drawn.positions = seconds;
    fl_segmentation fit = fit_trace(NULL, &drawn, wanting_all());
    const fl_kinetics *found = fit.kinetics;
    ck_assert_uint_eq(found->count, 3);
    ck_assert_double_eq_tol(found->share[0] + found->share[1] + found->share[2], 1, 1e-9);
    for (size_t k = 0; k < 3; k++) {
        const double *row = found->rates + 3 * k;
        ck_assert_double_eq_tol(found->value[k], 7 * (double)k, 0.2);
        ck_assert_double_eq_tol(found->mean_dwell[k] / by_sample.kinetics->mean_dwell[k], 0.25,
                                1e-9);
        ck_assert_double_eq_tol(row[k] * found->mean_dwell[k], -1, 1e-9);
        ck_assert_double_eq_tol(row[0] + row[1] + row[2], 0, 1e-9);
    }
    for (size_t k = 0; k < fit.n_segments; k++)
        ck_assert_double_eq(drawn.x[fit.ends[k] - 1], found->value[fit.states[k]]);
    drawn.positions = NULL;
    fl_segmentation_free(NULL, &by_sample);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

START_TEST(a_filter_does_not_draw_the_states_together)
{
    recipe how = {6000,        LEVELS_STATES,  .states = 2,    .size = 30,
                  .dwell = 40, .shortest = 12, .filter = 0.45, .ramp = 3};
    trace drawn = draw_trace(&how, (uint64_t)_i);
    fl_segment_options options = wanting_all();
    options.model.states = 2;
    fl_segmentation fit = fit_trace(NULL, &drawn, options);
    ck_assert_double_eq_tol(fit.kinetics->value[1] - fit.kinetics->value[0], 30, 0.25);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

static bool has_no_other_jump(const fl_segmentation *fit, const fl_segmentation *fuller)
{
    size_t kept = 0;
    for (size_t k = 0; k < fuller->n_segments && kept < fit->n_segments; k++)
        kept += fuller->ends[k] == fit->ends[kept];
    return kept == fit->n_segments;
}

static const char *const adjusted[] = {"white noise",
                                       "waves",
                                       "drift",
                                       "trapped motor",
                                       "three states",
                                       "counts",
                                       "one noisy group",
                                       "repeated readings",
                                       "the paper's signal, sigma 0.25"};

START_TEST(raising_strictness_or_min_jump_never_adds_a_jump)
{
    const double strictness[] = {0.2, 0.7, 1, 1.5, 6, 1e6}, min_jump[] = {0, 3, 6};
    trace drawn = draw_trace(&scenario_named(adjusted[_i])->how, 0);
    fl_segmentation fits[COUNT(strictness)][COUNT(min_jump)];
    for (int s = 0; s < COUNT(strictness); s++)
        for (int m = 0; m < COUNT(min_jump); m++) {
            fl_segment_options options = wanting_all();
            options.strictness = strictness[s], options.min_jump = min_jump[m];
            fits[s][m] = fit_trace(NULL, &drawn, options);
            ck_assert(has_no_other_jump(&fits[s][m], &fits[s - (s > 0)][m]));
            ck_assert(has_no_other_jump(&fits[s][m], &fits[s][m - (m > 0)]));
            for (size_t k = 0; strictness[s] == 1 && k < fits[s][m].jumps.count; k++)
                ck_assert_double_ge(fabs(fits[s][m].jumps.size[k]), 0.95 * min_jump[m]);
        }
    ck_assert_uint_gt(fits[0][0].n_segments, fits[2][0].n_segments);
    ck_assert_uint_eq(fits[COUNT(strictness) - 1][0].n_segments, drawn.series.n_groups);
    ck_assert(isnan(fits[0][0].penalty));
    for (int k = 0; k < COUNT(strictness) * COUNT(min_jump); k++)
        fl_segmentation_free(NULL, &fits[k / COUNT(min_jump)][k % COUNT(min_jump)]);
    free_trace(&drawn);
}
END_TEST

START_TEST(a_lower_strictness_finds_a_fainter_step_and_keeps_min_length)
{
    recipe how = {600, .levels = {0, 8, 8.35}, .lengths = {200, 200, 200}};
    trace drawn = draw_trace(&how, 1);
    /* Each stretch of ten has mean 0, so the faint step is just as tall as it says. */
    for (size_t i = 0; i < how.n; i++)
        drawn.y[i] = i % 10 < 5 ? drawn.y[i] : 2 * drawn.levels[i] - drawn.y[i - 5];
    fl_segment_options options = wanting_all();
    options.sigma = 1;
    fl_segmentation usual = fit_trace(NULL, &drawn, options);
    options.strictness = 0.3, options.min_length = 150;
    fl_segmentation lax = fit_trace(NULL, &drawn, options);
    ck_assert(usual.n_segments == 2 && lax.n_segments == 3);
    ck_assert(lax.ends[1] >= 350 && lax.ends[1] <= 450 && lax.jumps.probability[1] < 0.95);
    fl_segmentation_free(NULL, &usual);
    fl_segmentation_free(NULL, &lax);
    free_trace(&drawn);
}
END_TEST

START_TEST(a_jump_left_to_the_drift_does_not_blur_the_others)
{
    recipe how = {900, .levels = {0, 12, 9}, .lengths = {300, 300, 300}, .slope = 0.03};
    trace drawn = draw_trace(&how, 0);
    fl_segment_options options = wanting_all();
    fl_segmentation both = fit_trace(NULL, &drawn, options);
    options.min_jump = 6;
    fl_segmentation one = fit_trace(NULL, &drawn, options);
    ck_assert(both.jumps.count == 2 && one.jumps.count == 1);
    ck_assert_double_eq_tol(one.jumps.size[0], both.jumps.size[0], 0.02);
    ck_assert_double_le(one.jumps.std_error[0], 1.3 * both.jumps.std_error[0]);
    fl_segmentation_free(NULL, &both);
    fl_segmentation_free(NULL, &one);
    free_trace(&drawn);
}
END_TEST

START_TEST(strictness_leaves_the_baseline_beneath_states_alone)
{
    trace drawn = draw_trace(&(recipe){SWITCHING(3000, 2, 3, 20), .slope = 0.002}, 0);
    fl_segment_options options = fl_segment_defaults();
    options.strictness = _i ? 2 : 0.5;
    fl_segmentation fit = fit_trace(NULL, &drawn, options);
    ck_assert(fit.model.name.states == 2 && fit.baseline);
    double squares = 0;
    for (size_t i = 0; i < drawn.series.n; i++)
        squares += pow(drawn.y[i] - drawn.x[i] - fit.baseline[i], 2);
    ck_assert_double_le(squares / (double)drawn.series.n, 1.3);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

START_TEST(min_jump_counts_the_fluorophores_before_any_dark_tail)
{
    size_t tail = (size_t)(100 * pow(20, _i));
    recipe how = {500 + tail, .levels = {40, 30, 20, 10, 0.6, 0},
                  .lengths = {60, 90, 150, 200, tail / 2, tail / 2}};
    trace drawn = draw_trace(&how, 0);
    for (size_t i = 0; i < how.n; i++)
        drawn.y[i] += (drawn.y[i] - drawn.levels[i]) * (sqrt(drawn.levels[i] / 10 + 0.2) - 1);
    fl_segment_options options = fl_segment_defaults();
    options.min_jump = 5;
    fl_segmentation fit = fit_trace(NULL, &drawn, options);
    ck_assert_uint_eq(fit.n_segments, 5);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_interval_is_the_shortest_that_holds_the_place, 0, 10);
    tcase_add_loop_test(tests, thinning_merges_the_weakest_first, 0, 2 * FEW);
    tcase_add_loop_test(tests, intervals_and_errors_cover_the_truth, 0, (int)scenario_count);
    tcase_add_test(tests, the_intervals_of_faint_steps_are_not_padded);
    tcase_add_loop_test(tests, a_jump_that_was_forced_is_improbable, 0, 5);
    tcase_add_loop_test(tests, a_curve_has_no_sure_jumps, 0, 2);
    tcase_add_loop_test(tests, asking_for_more_changes_no_fit_and_the_tables_agree, 0,
                        (int)scenario_count);
    tcase_add_loop_test(tests, each_segment_has_its_own_sigma, 0, 2);
    tcase_add_loop_test(tests, states_are_counted_and_their_rates_are_right, 0, COUNT(switching));
    tcase_add_loop_test(tests, one_step_into_louder_noise_is_not_two_states, 0, 12);
    tcase_add_loop_test(tests, sloping_groups_get_no_false_switches, 0, 4);
    tcase_add_loop_test(tests, kinetics_are_in_the_unit_of_the_positions, 0, 2);
    tcase_add_loop_test(tests, a_filter_does_not_draw_the_states_together, 0, 2);
    tcase_add_loop_test(tests, raising_strictness_or_min_jump_never_adds_a_jump, 0,
                        COUNT(adjusted));
    tcase_add_test(tests, a_lower_strictness_finds_a_fainter_step_and_keeps_min_length);
    tcase_add_test(tests, a_jump_left_to_the_drift_does_not_blur_the_others);
    tcase_add_loop_test(tests, strictness_leaves_the_baseline_beneath_states_alone, 0, 2);
    tcase_add_loop_test(tests, min_jump_counts_the_fluorophores_before_any_dark_tail, 0, 3);
}
