/* Signals on which a rule of the untuned segmentation could overrule plain steps. */
#include "core/base/random.h"
#include "tests/support/fits.h"
#include "tests/support/suite.h"

enum { LONGEST = 100000, STEPS = 500 };
static double y[LONGEST], x[LONGEST], positions[LONGEST];

/* Five levels of 100 samples each, in noise of sigma 1. */
static fl_random draw_steps(int seed)
{
    static const double levels[] = {0, 6, 2, 9, 4};
    fl_random random = fl_random_stream(21, (uint64_t)seed);
    for (size_t i = 0; i < STEPS; i++)
        y[i] = levels[i / 100] + fl_random_normal(&random);
    return random;
}

static fl_segmentation untuned(size_t n)
{
    return fit_of(NULL, fl_series_of(n, y, NULL), fl_segment_defaults(), x);
}

/* Frees the fit. */
static void assert_ends_every(fl_segmentation fit, size_t length, size_t count, double slack)
{
    ck_assert_uint_eq(fit.n_segments, count);
    for (size_t k = 0; k < count; k++)
        ck_assert_double_le(fabs((double)fit.ends[k] - (double)(length * (k + 1))), slack);
    fl_segmentation_free(NULL, &fit);
}

START_TEST(many_wild_samples_hide_no_step)
{
    fl_random random = draw_steps(_i);
    for (size_t i = 0; i < STEPS; i++)
        y[i] += fl_random_below(&random, 10) == 0 ? 50 * fl_random_normal(&random) : 0;
    assert_ends_every(untuned(STEPS), 100, 5, 3);
}
END_TEST

START_TEST(a_frequent_sentinel_is_no_level)
{
    fl_random random = draw_steps(_i);
    size_t sentinels = 0;
    for (size_t i = 0; i < STEPS; i++)
        if (fl_random_below(&random, 5) == 0) {
            y[i] = _i ? 9.9e37 : -9999;
            sentinels++;
        }
    fl_segmentation fit = untuned(STEPS);
    size_t listed = 0;
    for (size_t k = 0; k < fit.n_outliers; k++)
        listed += fabs(y[fit.outliers[k]]) > 1000;
    ck_assert_uint_eq(listed, sentinels);
    ck_assert_uint_le(fit.n_outliers, sentinels + STEPS / 100);
    ck_assert_double_eq_tol(x[350], 9, 0.5);
    assert_ends_every(fit, 100, 5, 3);
}
END_TEST

START_TEST(a_schedule_of_set_points_is_not_repeated_readings)
{
    static const double schedule[] = {16, 21, 18, 25};
    for (size_t i = 0; i < 2400; i++)
        y[i] = schedule[i / 60 % 4];
    assert_ends_every(untuned(2400), 60, 40, 0);
}
END_TEST

START_TEST(a_square_wave_of_three_samples_is_steps)
{
    fl_random random = fl_random_stream(22, (uint64_t)_i);
    for (size_t i = 0; i < 120; i++)
        y[i] = (double)(i / 3 % 2) * 12 + fl_random_normal(&random);
    assert_ends_every(untuned(120), 3, 40, 0);
}
END_TEST

START_TEST(a_step_on_a_clean_curve_stays_in_place)
{
    fl_random random = fl_random_stream(23, 0);
    for (size_t i = 0; i < STEPS; i++)
        y[i] = sin((double)i / 20) + (i >= 250 ? 3 : 0) + 0.003 * _i * fl_random_normal(&random);
    assert_ends_every(untuned(STEPS), 250, 2, 0);
}
END_TEST

/* To free levels this is correlated noise with no step, and only its kurtosis shows the states. */
START_TEST(faint_fast_switching_is_not_correlated_noise)
{
    fl_random random = fl_random_stream(27, (uint64_t)_i);
    size_t switches = 0;
    for (size_t i = 0; i < 3000; i++) {
        switches += fl_random_below(&random, 7) == 0;
        y[i] = 2.6 * (double)(switches % 2) + fl_random_normal(&random);
    }
    fl_segmentation fit = untuned(3000);
    ck_assert_int_eq(fit.model.name.states, 2);
    ck_assert_uint_gt(fit.n_segments, switches * 3 / 4);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

/* Uneven noise keeps the plain model out. */
START_TEST(an_outage_below_min_length_is_outliers)
{
    fl_random random = fl_random_stream(24, 0);
    for (size_t i = 0; i < 400; i++)
        y[i] = i >= 100 && i < 105 ? -9999 : (i < 300 ? 1 : 5) * fl_random_normal(&random);
    fl_segment_options options = fl_segment_defaults();
    options.min_length = 10;
    fl_segmentation fit = fit_of(NULL, fl_series_of(400, y, NULL), options, x);
    ck_assert_uint_ge(fit.n_outliers, 5);
    ck_assert_double_eq_tol(x[102], 0, 0.6);
    assert_ends_every(fit, 400, 1, 0);
}
END_TEST

/* Genes of 20 probes lie far apart. One is amplified, and the deletion of another is ragged. */
START_TEST(events_in_clustered_probes_are_found)
{
    static const double deletion[] = {-40, -9, -8, -10, -32, -9, -7};
    fl_random random = fl_random_stream(25, 0);
    double wave = 0;
    for (size_t i = 0; i < 1000; i++) {
        size_t gene = i / 20;
        wave = 0.7 * wave + 0.4 * fl_random_normal(&random);
        y[i] = wave + fl_random_normal(&random) + (gene == 25 ? 7 : 0) + (i < 7 ? deletion[i] : 0);
        positions[i] = 1e6 * (double)gene + 200 * ((double)(i % 20) + fl_random_uniform(&random));
    }
    fl_segment_options options = fl_segment_defaults();
    options.positions = positions;
    fl_segmentation fit = fit_of(NULL, fl_series_of(1000, y, NULL), options, x);
    ck_assert_double_lt(x[2], -6);
    ck_assert_double_eq_tol(x[200], 0, 0.5);
    ck_assert_double_eq_tol(x[510], 7, 1.5);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

/* The first stretches that are chosen from miss both. */
START_TEST(what_an_excerpt_misses_gets_no_false_jumps)
{
    fl_random random = fl_random_stream(26, 0);
    size_t switches = 0, inside = 0, from = 6000, to = 9000;
    for (size_t i = 0; i < LONGEST; i++) {
        bool odd = i >= from && i < to;
        switches += fl_random_below(&random, 50) == 0;
        double noise = fl_random_normal(&random);
        y[i] = _i ? noise * (odd ? 8 : 1) : noise + (odd ? 3 : 6 * (double)(switches % 2));
    }
    fl_segmentation fit = untuned(LONGEST);
    for (size_t k = 0; k < fit.n_segments; k++)
        inside += fit.ends[k] > from + 10 && fit.ends[k] < to - 10;
    ck_assert_uint_le(inside, 4);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, many_wild_samples_hide_no_step, 0, 4);
    tcase_add_loop_test(tests, a_frequent_sentinel_is_no_level, 0, 2);
    tcase_add_test(tests, a_schedule_of_set_points_is_not_repeated_readings);
    tcase_add_loop_test(tests, a_square_wave_of_three_samples_is_steps, 0, 4);
    tcase_add_loop_test(tests, a_step_on_a_clean_curve_stays_in_place, 0, 2);
    tcase_add_loop_test(tests, faint_fast_switching_is_not_correlated_noise, 0, 3);
    tcase_add_test(tests, an_outage_below_min_length_is_outliers);
    tcase_add_test(tests, events_in_clustered_probes_are_found);
    tcase_add_loop_test(tests, what_an_excerpt_misses_gets_no_false_jumps, 0, 2);
}
