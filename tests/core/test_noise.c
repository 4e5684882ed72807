#include <math.h>

#include "core/base/select.h"
#include "core/signal/noise.h"
#include "tests/support/faults.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { N = 20000 };
static double y[N], w[N];

static double sigma_of(fl_series series)
{
    double sigma;
    ck_assert_int_eq(fl_noise_sigma(NULL, &series, &sigma), FL_OK);
    return sigma;
}

START_TEST(selection_finds_each_rank)
{
    fl_random random = fl_random_stream(1, 0);
    for (size_t n = 1; n < 300; n++) {
        for (size_t i = 0; i < n; i++) {
            size_t level = fl_random_below(&random, n % 2 ? 4 : 1000);
            w[i] = y[i] = level == 3 ? INFINITY : (double)level;
        }
        size_t rank = fl_random_below(&random, n), below = 0, not_above = 0;
        double value = fl_select(n, w, rank);
        for (size_t i = 0; i < n; i++) {
            below += y[i] < value;
            not_above += y[i] <= value;
        }
        ck_assert(below <= rank && rank < not_above);
    }
}
END_TEST

START_TEST(steps_sentinels_and_units_do_not_matter)
{
    const double scales[] = {1e-300, 1, 1e300};
    fl_random random = fl_random_stream(2, 0);
    draw_signal(&random, SHAPE_STEPS, N, y);
    for (size_t i = 0; i < N; i++)
        y[i] = (y[i] + 1e6) * scales[_i];
    y[77] = 9.9e37;
    ck_assert_double_eq_tol(sigma_of(fl_series_of(N, y, NULL)) / scales[_i], 1, 0.03);
}
END_TEST

START_TEST(sigma_is_that_of_weight_one)
{
    fl_random random = fl_random_stream(3, 0);
    draw_weights(&random, N, w);
    for (size_t i = 0; i < N; i++)
        y[i] = 2 * fl_random_normal(&random) / sqrt(w[i]);
    ck_assert_double_eq_tol(sigma_of(fl_series_of(N, y, w)), 2, 0.05);
}
END_TEST

START_TEST(quantised_noise_has_its_own_deviation)
{
    const double spreads[] = {0.2, 0.3, 0.5, 1};
    fl_random random = fl_random_stream(4, 0);
    double squares = 0;
    for (size_t i = 0; i < N; i++) {
        double noise = round(spreads[_i] * fl_random_normal(&random));
        y[i] = noise + (i < N / 2 ? 0 : 50);
        squares += noise * noise;
    }
    ck_assert_double_eq_tol(sigma_of(fl_series_of(N, y, NULL)) / sqrt(squares / N), 1, 0.05);
}
END_TEST

START_TEST(noiseless_steps_and_group_borders_are_not_noise)
{
    const double steps[] = {0, 0, 9.9e37, 0, 0, 0, -999, 0, 0, 5, 5, 5, -999, 5, 5, 5.5, 5.5};
    ck_assert_double_eq(sigma_of(fl_series_of(COUNT(steps), steps, NULL)), 0);
    ck_assert_double_eq(sigma_of(fl_series_of(1, steps, NULL)), 0);
    const double apart[] = {1, 7, 3, 3, 9};
    const size_t starts[] = {0, 1, 2, 4, 5};
    fl_series groups = {.n = 5, .y = apart, .n_groups = 4, .group_start = starts};
    ck_assert_double_eq(sigma_of(groups), 0);
}
END_TEST

static fl_status estimate_noise(const fl_context *ctx, void *series)
{
    double sigma;
    return fl_noise_sigma(ctx, series, &sigma);
}

START_TEST(faults_are_survived)
{
    fl_series series = fl_series_of(N, y, NULL);
    assert_survives_faults(estimate_noise, &series);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, selection_finds_each_rank);
    tcase_add_loop_test(tests, steps_sentinels_and_units_do_not_matter, 0, 3);
    tcase_add_test(tests, sigma_is_that_of_weight_one);
    tcase_add_loop_test(tests, quantised_noise_has_its_own_deviation, 0, 4);
    tcase_add_test(tests, noiseless_steps_and_group_borders_are_not_noise);
    tcase_add_test(tests, faults_are_survived);
}
