/* The untuned segmentation, and what must hold of any fit at scale. */
#include <float.h>
#include <string.h>

#include "core/base/select.h"
#include "core/segment/segment.h"
#include "core/signal/noise.h"
#include "tests/support/awkward.h"
#include "tests/support/faults.h"
#include "tests/support/host.h"
#include "tests/support/scenarios.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LONGEST = 1000000 };
static double y[LONGEST], w[LONGEST], x[LONGEST], again[LONGEST];

/* The caller frees the result. */
static fl_segmentation fit_of(const fl_context *ctx, fl_series series, fl_segment_options options,
                              double *levels)
{
    fl_segmentation fit;
    ck_assert_int_eq(fl_segment(ctx, &series, &options, levels, &fit), FL_OK);
    return fit;
}

static void assert_same_segments(fl_segmentation a, fl_segmentation b)
{
    ck_assert_uint_eq(a.n_segments, b.n_segments);
    ck_assert_mem_eq(a.ends, b.ends, a.n_segments * sizeof *a.ends);
    ck_assert_uint_eq(a.n_outliers, b.n_outliers);
    fl_segmentation_free(NULL, &a);
    fl_segmentation_free(NULL, &b);
}

/* Allows for the chance in so few draws; bench_detection.c takes many more. */
START_TEST(each_scenario_meets_its_target)
{
    const scenario *setup = &scenarios[_i];
    size_t draws = 200000 / (scenario_length(setup) + 100);
    double chance = 2.5 * sqrt(setup->target * (1 - setup->target) / (double)draws);
    double success = scenario_success(setup, draws);
    ck_assert_msg(success >= setup->target - chance, "%s: %.3f", setup->name, success);
}
END_TEST

START_TEST(three_samples_are_an_event_and_one_is_an_outlier)
{
    const struct {
        size_t n;
        double wild;
    } cases[] = {{40, 12}, {1000, -DBL_MAX}, {1000, 1e160}, {LONGEST, 9.9e37}};
    size_t n = cases[_i].n, event = n / 2;
    fl_random random = fl_random_stream(1, n);
    draw_signal(&random, SHAPE_NOISE, n, y);
    for (size_t i = event; i < event + 3; i++)
        y[i] += 20;
    y[0] = y[n / 4] = y[n - 1] = cases[_i].wild;
    fl_segmentation fit = fit_of(NULL, fl_series_of(n, y, NULL), fl_segment_defaults(), x);
    ck_assert_uint_eq(fit.n_segments, 3);
    ck_assert(fit.ends[0] == event && fit.ends[1] == event + 3);
    ck_assert(fit.n_outliers == 3 && fit.outliers[1] == n / 4);
    ck_assert_double_eq_tol(x[0], 0, 4 * fit.std_errors[0]);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(a_wild_sample_of_any_weight_is_an_outlier)
{
    const double heavy[] = {1.5, 3, 100, 1e30};
    size_t n = 400, event = n / 2;
    fl_random random = fl_random_stream(11, (uint64_t)_i);
    for (size_t i = 0; i < n; i++) {
        w[i] = 1;
        y[i] = fl_random_normal(&random) + (i >= event && i < event + 3 ? 20 : 0);
    }
    w[0] = w[n / 4] = w[n - 1] = heavy[_i];
    y[0] = -30, y[n / 4] = 9.9e37, y[n - 1] = 15;
    fl_segmentation fit = fit_of(NULL, fl_series_of(n, y, w), fl_segment_defaults(), x);
    ck_assert(fit.n_segments == 3 && fit.ends[0] == event && fit.ends[1] == event + 3);
    ck_assert(fit.n_outliers == 3 && fit.outliers[1] == n / 4);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

/* Short dwells that the fit misses must not pass for correlated noise and erase the rest. */
START_TEST(fast_switching_is_kept)
{
    fl_random random = fl_random_stream(2, (uint64_t)_i);
    size_t n = 3000, switches = 0;
    for (size_t i = 0; i < n; i++) {
        switches += fl_random_below(&random, 20) == 0;
        y[i] = 4.5 * (double)(switches % 2) + fl_random_normal(&random);
    }
    fl_segmentation fit = fit_of(NULL, fl_series_of(n, y, NULL), fl_segment_defaults(), x);
    ck_assert_uint_gt(fit.n_segments, switches * 2 / 3);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

/* At 3 sigma, half of the dwells are too short to find unless the levels are known to recur. */
START_TEST(faint_switching_seldom_collapses)
{
    fl_random random = fl_random_stream(12, (uint64_t)_i);
    size_t n = 3000, draws = 40, kept = 0;
    for (size_t draw = 0; draw < draws; draw++) {
        size_t switches = 0;
        for (size_t i = 0; i < n; i++) {
            switches += fl_random_below(&random, 15) == 0;
            y[i] = (3 + 0.5 * _i) * (double)(switches % 2) + fl_random_normal(&random);
        }
        y[n / 2] = 9.9e37;
        fl_segmentation fit = fit_of(NULL, fl_series_of(n, y, NULL), fl_segment_defaults(), x);
        kept += fit.n_segments > switches * 3 / 4 && fit.n_segments <= switches * 11 / 10;
        fl_segmentation_free(NULL, &fit);
    }
    ck_assert_uint_ge(kept, draws * 4 / 5);
}
END_TEST

/* The same after a low-pass filter, which does correlate the noise. */
START_TEST(filtered_switching_is_kept)
{
    fl_random random = fl_random_stream(9, (uint64_t)_i);
    size_t n = 6000, taps = 4, switches = 0;
    for (size_t i = 0; i < n + taps; i++) {
        switches += fl_random_below(&random, 70) == 0;
        y[i] = 6 * (double)(switches % 2) + 2 * fl_random_normal(&random);
    }
    for (size_t i = 0; i < n; i++)
        for (size_t k = 1; k < taps; k++)
            y[i] += y[i + k];
    fl_segmentation fit = fit_of(NULL, fl_series_of(n, y, NULL), fl_segment_defaults(), x);
    ck_assert(fit.n_segments > switches / 2 && fit.n_segments <= switches + 1);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

/* Photobleaching: the noise is many times larger in the first fifteenth, where the steps are. */
START_TEST(a_short_noisy_part_seldom_gets_false_steps)
{
    fl_random random = fl_random_stream(10, 0);
    size_t n = 1800, draws = 100, right = 0;
    for (size_t draw = 0; draw < draws; draw++) {
        for (size_t i = 0; i < n; i++) {
            double level = i < 120 ? 3 - floor((double)i / 40) : 0;
            y[i] = level + (0.04 + 0.08 * sqrt(level)) * fl_random_normal(&random);
        }
        fl_segmentation fit = fit_of(NULL, fl_series_of(n, y, NULL), fl_segment_defaults(), x);
        right += fit.n_segments == 4;
        fl_segmentation_free(NULL, &fit);
    }
    ck_assert_uint_ge(right, draws * 2 / 3);
}
END_TEST

START_TEST(standard_errors_cover_the_level)
{
    scenario setup = {.sigma = 1, .shape = 0.45 * _i};
    size_t n = 2000, draws = 200;
    double squares = 0;
    for (size_t draw = 0; draw < draws; draw++) {
        fl_random random = fl_random_stream(3, draw);
        draw_scenario_noise(&setup, &random, n, y);
        fl_segmentation fit = fit_of(NULL, fl_series_of(n, y, NULL), fl_segment_defaults(), x);
        squares += pow(x[0] / fit.std_errors[0], 2);
        fl_segmentation_free(NULL, &fit);
    }
    ck_assert_double_eq_tol(sqrt(squares / (double)draws), 1, 0.15);
}
END_TEST

/* Whether the only inlier of some segment has more than the median weight. */
static bool has_heavy_loner(fl_series series, const fl_segmentation *fit, const double *levels)
{
    if (!series.w)
        return false;
    double median = fl_low_median(series.n, memcpy(w, series.w, series.n * sizeof *w));
    for (size_t segment = 0, i = 0; segment < fit->n_segments; segment++) {
        size_t inliers = 0, heavy = 0;
        for (; i < fit->ends[segment]; i++) {
            bool inlier = fabs(series.y[i] - levels[i]) <= fit->outlier_threshold;
            inliers += inlier;
            heavy += inlier && series.w[i] > median;
        }
        if (inliers == 1 && heavy == 1)
            return true;
    }
    return false;
}

/* Given values are minimised exactly, so they alone may leave a heavy sample as a segment. */
START_TEST(the_chosen_values_give_the_same_fit)
{
    fl_random random = fl_random_stream(4, (uint64_t)_i);
    for (int trial = 0; trial < 60; trial++) {
        size_t n = 1 + fl_random_below(&random, 1500);
        awkward_series drawn = draw_awkward(&random, n, (series_trait)_i, true);
        fl_segment_options options = fl_segment_defaults();
        ck_assert_int_eq(fl_noise_sigma(NULL, &drawn.series, &options.sigma), FL_OK);
        fl_segmentation fit = fit_of(NULL, drawn.series, options, x);
        ck_assert(isfinite(fit.outlier_threshold) && isfinite(fit.std_errors[0]));
        ck_assert(isnan(fit.penalty) == (_i == TRAIT_TINY || _i == TRAIT_HUGE) || fit.sigma == 0);
        options.penalty = fit.penalty;
        options.outlier_threshold = fit.outlier_threshold;
        fl_segmentation given = fit_of(NULL, drawn.series, options, again);
        if (has_heavy_loner(drawn.series, &given, again)) {
            ck_assert(isnan(fit.penalty) || given.objective <= fit.objective * (1 + 1e-9));
            fl_segmentation_free(NULL, &fit);
            fl_segmentation_free(NULL, &given);
        } else {
            assert_same_segments(fit, given);
            ck_assert_mem_eq(x, again, n * sizeof *x);
        }
        free_awkward(&drawn);
    }
}
END_TEST

/* The samples are multiples of 2^-10, so that the offsets round none of them. */
START_TEST(units_and_offsets_do_not_matter)
{
    const struct {
        double scale, offset, weight;
    } changes[] = {{1e-300, 0, 1}, {-1e300, 0, 1}, {1, 1e12, 1}, {1, 0, 1e-250}, {1e-9, 0, 3e250}};
    static double changed[LONGEST], changed_w[LONGEST];
    fl_random random = fl_random_stream(5, 0);
    for (signal_shape shape = 0; shape < NOISY_SHAPES; shape++) {
        size_t n = 20000;
        draw_signal(&random, shape, n, y);
        for (size_t i = 0; i < n; i++) {
            y[i] = round(y[i] * 1024) / 1024;
            w[i] = 1 + fl_random_uniform(&random);
            changed[i] = y[i] * changes[_i].scale + changes[_i].offset;
            changed_w[i] = w[i] * changes[_i].weight;
        }
        assert_same_segments(
            fit_of(NULL, fl_series_of(n, y, w), fl_segment_defaults(), x),
            fit_of(NULL, fl_series_of(n, changed, changed_w), fl_segment_defaults(), again));
    }
}
END_TEST

START_TEST(a_sentinel_forced_into_a_segment_blurs_nothing_else)
{
    size_t n = 3000;
    fl_random random = fl_random_stream(6, (uint64_t)_i);
    draw_signal(&random, SHAPE_STEPS, n, y);
    fl_segment_options options = {
        .penalty = 20, .min_length = 2 + (size_t)_i, .outlier_threshold = INFINITY, .sigma = NAN};
    fl_segmentation clean = fit_of(NULL, fl_series_of(n, y, NULL), options, x);
    y[n / 2] = 9.9e37;
    fl_segmentation fit = fit_of(NULL, fl_series_of(n, y, NULL), options, again);
    ck_assert_mem_eq(x, again, n / 3 * sizeof *x);
    ck_assert_mem_eq(x + n * 2 / 3, again + n * 2 / 3, n / 3 * sizeof *x);
    ck_assert_uint_le(fit.n_segments, clean.n_segments + 2);
    fl_segmentation_free(NULL, &clean);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(threads_change_nothing)
{
    size_t n = 100000, starts[] = {0, 1, 30000, 30010, 70000, n};
    fl_random random = fl_random_stream(7, 0);
    draw_signal(&random, _i ? SHAPE_WALK : SHAPE_STEPS, n, y);
    fl_series series = {n, y, NULL, COUNT(starts) - 1, starts};
    fl_segment_options options = fl_segment_defaults();
    test_host host;
    ck_assert_int_eq(fl_segment(test_host_init(&host, 3), &series, &options, x, NULL), FL_OK);
    ck_assert_int_eq(fl_segment(NULL, &series, &options, again, NULL), FL_OK);
    ck_assert(memcmp(x, again, n * sizeof *x) == 0);
}
END_TEST

/* Some 50,000 pieces are alive at once. */
START_TEST(a_long_ramp_is_cut_evenly_in_little_memory)
{
    size_t n = 200000;
    draw_signal(&(fl_random){0}, SHAPE_RAMP, n, y);
    fl_segment_options options = fl_segment_defaults();
    options.outlier_threshold = INFINITY;
    options.penalty = 1e-4 * pow((double)n / 4, 3) / 6;
    test_host host;
    const fl_context *ctx = test_host_init(&host, 1);
    fl_segmentation fit = fit_of(ctx, fl_series_of(n, y, NULL), options, x);
    ck_assert(fit.n_segments == 4 && fit.ends[0] == n / 4 && fit.ends[1] == n / 2);
    ck_assert_uint_le(host.peak_bytes, 60 * n);
    ck_assert_uint_ge(host.polls, 100);
    fl_segmentation_free(ctx, &fit);
}
END_TEST

static fl_status segment_400(const fl_context *ctx, void *options)
{
    fl_series series = fl_series_of(400, y, w);
    fl_segmentation fit;
    fl_status status = fl_segment(ctx, &series, options, x, &fit);
    fl_segmentation_free(ctx, &fit);
    return status;
}

START_TEST(faults_are_survived)
{
    fl_segment_options options[] = {
        fl_segment_defaults(),
        {.penalty = 1e4, .min_length = 3, .outlier_threshold = 1, .sigma = NAN},
        {.penalty = NAN, .n_segments = 2, .min_length = 1, .outlier_threshold = 20, .sigma = 1}};
    fl_random random = fl_random_stream(8, 0);
    draw_signal(&random, SHAPE_WALK, 400, y);
    draw_weights(&random, 400, w);
    assert_survives_faults(segment_400, &options[_i]);
}
END_TEST

START_TEST(faults_are_survived_while_switching_is_judged)
{
    fl_random random = fl_random_stream(13, 0);
    for (size_t i = 0; i < 400; i++) {
        w[i] = 1;
        y[i] = (i % 40 < 20) != (i % 20 / 3 == 3) ? 3 : 0;
        y[i] += fl_random_normal(&random);
    }
    fl_segment_options options = fl_segment_defaults();
    assert_survives_faults(segment_400, &options);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_scenario_meets_its_target, 0, (int)scenario_count);
    tcase_add_loop_test(tests, three_samples_are_an_event_and_one_is_an_outlier, 0, 4);
    tcase_add_loop_test(tests, fast_switching_is_kept, 0, 10);
    tcase_add_loop_test(tests, faint_switching_seldom_collapses, 0, 3);
    tcase_add_loop_test(tests, filtered_switching_is_kept, 0, 10);
    tcase_add_test(tests, a_short_noisy_part_seldom_gets_false_steps);
    tcase_add_loop_test(tests, a_wild_sample_of_any_weight_is_an_outlier, 0, 4);
    tcase_add_loop_test(tests, standard_errors_cover_the_level, 0, 3);
    tcase_add_loop_test(tests, the_chosen_values_give_the_same_fit, 0, TRAITS);
    tcase_add_loop_test(tests, units_and_offsets_do_not_matter, 0, 5);
    tcase_add_loop_test(tests, a_sentinel_forced_into_a_segment_blurs_nothing_else, 0, 8);
    tcase_add_loop_test(tests, threads_change_nothing, 0, 2);
    tcase_add_test(tests, a_long_ramp_is_cut_evenly_in_little_memory);
    tcase_add_loop_test(tests, faults_are_survived, 0, 3);
    tcase_add_test(tests, faults_are_survived_while_switching_is_judged);
}
