/* What the untuned segmentation takes for an event, for an outlier and for no step at all. */
#include <float.h>
#include <string.h>

#include "tests/support/fits.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LONGEST = 1000000 };
static double y[LONGEST], w[LONGEST], x[LONGEST];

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

/* Each case adds its signal to y, which holds noise of sigma 1, and judges the fit. */

static fl_segmentation untuned(size_t n)
{
    return fit_of(NULL, fl_series_of(n, y, NULL), fl_segment_defaults(), x);
}

/* Whether the untuned fit has these ends and no others. */
static bool has_ends(size_t count, const uint32_t *ends)
{
    fl_segmentation fit = untuned(ends[count - 1]);
    bool same = fit.n_segments == count && memcmp(fit.ends, ends, count * sizeof *ends) == 0;
    fl_segmentation_free(NULL, &fit);
    return same;
}

#define HAS_ENDS(...) has_ends(COUNT(((uint32_t[]){__VA_ARGS__})), (uint32_t[]){__VA_ARGS__})

static bool two_empty_bins_are_a_deletion(void)
{
    y[71] = y[72] = -40;
    return HAS_ENDS(71, 73, 130);
}

/* It may be cut up, but none of it is lost. */
static bool an_uneven_amplification_is_an_event(void)
{
    const double peak[] = {24, 31, 42, 33, 22};
    for (int k = 0; k < COUNT(peak); k++)
        y[12 + k] += peak[k];
    fl_segmentation fit = untuned(40);
    bool whole = fit.n_segments >= 3 && fit.ends[0] == 12 && fit.ends[fit.n_segments - 2] == 17;
    fl_segmentation_free(NULL, &fit);
    return whole && x[14] > 20;
}

static bool one_drop_on_a_climb_is_one_jump(void)
{
    for (size_t i = 0; i < 450; i++)
        y[i] += 0.08 * (double)i - (i >= 170 ? 10 : 0);
    return HAS_ENDS(170, 450) && fabs(x[170] - x[169] + 10) < 1;
}

/* Level, up and then down. */
static bool bends_are_not_steps(void)
{
    for (size_t i = 250; i < 700; i++)
        y[i] += 0.2 * (230 - fabs((double)i - 480));
    return HAS_ENDS(700);
}

/* Timings, of which three in ten miss a cache. Spare noise says which. */
static bool a_second_mode_is_no_step(void)
{
    for (size_t i = 0; i < 240; i++)
        y[i] += y[240 + i] > 0.52 ? 35 : 0;
    return HAS_ENDS(240);
}

#define CASE(judge)                                                                                \
    {                                                                                              \
#judge, judge                                                                              \
    }
static const struct {
    const char *name;
    bool (*is_right)(void);
} cases[] = {
    CASE(two_empty_bins_are_a_deletion),   CASE(an_uneven_amplification_is_an_event),
    CASE(one_drop_on_a_climb_is_one_jump), CASE(bends_are_not_steps),
    CASE(a_second_mode_is_no_step),
};

START_TEST(each_case_is_nearly_always_right)
{
    int draws = 20, right = 0;
    for (int draw = 0; draw < draws; draw++) {
        fl_random random = fl_random_stream(12, (uint64_t)draw);
        draw_signal(&random, SHAPE_NOISE, 4000, y);
        right += cases[_i].is_right();
    }
    ck_assert_msg(right >= 17, "%s: %d of %d", cases[_i].name, right, draws);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, three_samples_are_an_event_and_one_is_an_outlier, 0, 4);
    tcase_add_loop_test(tests, a_wild_sample_of_any_weight_is_an_outlier, 0, 4);
    tcase_add_loop_test(tests, each_case_is_nearly_always_right, 0, COUNT(cases));
}
