#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/preconditioned/fit.h"
#include "core/preconditioned/puffer.h"
#include "core/signal/levels.h"
#include "tests/support/awkward.h"
#include "tests/support/faults.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LONGEST = 300 };

static double x[LONGEST];

START_TEST(fit_worked_by_hand)
{
    const double y[] = {0, 0, 0, 4, 4, 4, 9, 8.5, 7};
    const double expected[] = {0.5, 0.5, 0.5, 3.5, 3.5, 3.5, 8.75, 8.75, 7};
    const size_t starts[] = {0, 6, 8, 9};
    fl_series series = {COUNT(y), y, NULL, 3, starts};
    ck_assert_int_eq(fl_preconditioned_fit(NULL, &series, 1, x), FL_OK);
    ck_assert_mem_eq(x, expected, sizeof expected);
    ck_assert_double_eq(fl_preconditioned_objective(&series, 1, x), 0.5 + 3 + 0.125);
}
END_TEST

/* Each jump is judged at the scale of its own two levels. */
static void assert_soft_thresholded(const fl_series *group, double lambda, const double *fit)
{
    const double *y = group->y;
    long double miss = 0, size = 0;
    for (size_t i = 0; i < group->n; i++) {
        miss += (long double)fit[i] - y[i];
        size += fabs(fit[i]) + fabs(y[i]);
        if (i == 0)
            continue;
        double d = y[i] - y[i - 1], theta = fabs(d) > lambda ? d - copysign(lambda, d) : 0;
        double scale = fabs(y[i]) + fabs(y[i - 1]) + lambda * (double)group->n;
        if (fabs(fit[i] - fit[i - 1] - theta) > (theta == 0 ? 0 : 8 * DBL_EPSILON * scale))
            ck_abort_msg("jump %zu is %.17g, not %.17g", i, fit[i] - fit[i - 1], theta);
    }
    ck_assert(fabsl(miss) <= 8 * DBL_EPSILON * size);
}

START_TEST(fit_shrinks_each_difference_and_keeps_the_mean)
{
    fl_random random = fl_random_stream(1, (uint64_t)_i);
    for (int trial = 0; trial < 300; trial++) {
        awkward_series drawn =
            draw_awkward(&random, 1 + fl_random_below(&random, LONGEST), _i, false);
        double lambda = drawn.unit * pow(10, 3 * fl_random_uniform(&random) - 2);
        ck_assert_int_eq(fl_preconditioned_fit(NULL, &drawn.series, lambda, x), FL_OK);
        for (size_t g = 0; g < drawn.series.n_groups; g++) {
            fl_series group = fl_group(&drawn.series, g);
            assert_soft_thresholded(&group, lambda, x + fl_group_start(&drawn.series, g));
        }
        ck_assert_int_eq(fl_preconditioned_fit(NULL, &drawn.series, 0, x), FL_OK);
        for (size_t i = 0; i < drawn.series.n; i++)
            if (x[i] != drawn.series.y[i])
                ck_abort_msg("lambda 0 changed sample %zu", i);
        free_awkward(&drawn);
    }
}
END_TEST

START_TEST(steps_of_exactly_lambda_are_fused_on_any_grid)
{
    const double offsets[] = {0, -7.3, 1e9};
    double y[LONGEST];
    for (size_t i = 0; i < LONGEST; i++)
        y[i] = offsets[_i] + 0.1 * (double)i;
    fl_series series = fl_series_of(LONGEST, y, NULL);
    ck_assert_int_eq(fl_preconditioned_fit(NULL, &series, 0.1, x), FL_OK);
    ck_assert_uint_eq(fl_run_end(x, 0, LONGEST), LONGEST);
}
END_TEST

START_TEST(fit_has_the_jumps_of_the_path_at_its_knots)
{
    fl_random random = fl_random_stream(2, (uint64_t)_i);
    double fuse_lambda[LONGEST];
    int8_t signs[LONGEST];
    for (int trial = 0; trial < 200; trial++) {
        size_t n = 2 + fl_random_below(&random, LONGEST - 1);
        awkward_series drawn = draw_awkward(&random, n, _i, false);
        const fl_series *series = &drawn.series;
        ck_assert_int_eq(fl_preconditioned_path(series, (fl_path){fuse_lambda, signs}), FL_OK);
        double lambda = fuse_lambda[fl_random_below(&random, n - 1)];
        ck_assert_int_eq(fl_preconditioned_fit(NULL, series, lambda, x), FL_OK);
        for (size_t g = 0, i = 0; i + 1 < n; i++) {
            bool between = i + 1 == fl_group_start(series, g + 1);
            bool tied = fuse_lambda[i] > lambda && fuse_lambda[i] < lambda * (1 + 1e-4);
            int sign = (x[i + 1] > x[i]) - (x[i + 1] < x[i]);
            g += between;
            if (between ? signs[i] != 0 || fuse_lambda[i] != 0
                        : !tied && sign != (lambda < fuse_lambda[i] ? signs[i] : 0))
                ck_abort_msg("boundary %zu differs at lambda %.17g", i, lambda);
        }
        free_awkward(&drawn);
    }
}
END_TEST

START_TEST(svd_route_gives_the_very_same_fit)
{
    fl_svd_cache *cache = fl_svd_cache_new((size_t)1 << 26);
    fl_random random = fl_random_stream(3, (uint64_t)_i);
    double by_svd[LONGEST];
    for (int trial = 0; trial < 100; trial++) {
        size_t n = 1 + fl_random_below(&random, trial % 10 ? 40 : LONGEST);
        awkward_series drawn = draw_awkward(&random, n, _i, false);
        const double *y = drawn.series.y;
        const double lambdas[] = {0, 0.1 * drawn.unit, fabs(y[n / 2] - y[(n - 1) / 2]),
                                  fabs(y[n > 1] - y[0]),
                                  3 * fl_random_uniform(&random) * drawn.unit};
        for (int k = 0; k < COUNT(lambdas); k++) {
            ck_assert_int_eq(fl_preconditioned_fit(NULL, &drawn.series, lambdas[k], x), FL_OK);
            ck_assert_int_eq(fl_puffer_fit(NULL, cache, &drawn.series, lambdas[k], by_svd), FL_OK);
            ck_assert_mem_eq(x, by_svd, n * sizeof *x);
        }
        free_awkward(&drawn);
    }
    fl_svd_cache_free(cache);
}
END_TEST

START_TEST(bad_arguments_and_overflow_are_reported)
{
    const double y[] = {-DBL_MAX, DBL_MAX}, w[] = {1, 1};
    double knot;
    int8_t sign;
    fl_series series = fl_series_of(2, y, NULL), weighted = fl_series_of(2, y, w);
    ck_assert_int_eq(fl_preconditioned_fit(NULL, &series, -1, x), FL_EINVAL);
    ck_assert_int_eq(fl_preconditioned_fit(NULL, &weighted, 1, x), FL_EINVAL);
    ck_assert_int_eq(fl_preconditioned_path(&series, (fl_path){&knot, &sign}), FL_ERANGE);
    ck_assert_int_eq(fl_preconditioned_fit(NULL, &series, 1, x), FL_OK);
    ck_assert_mem_eq(x, y, sizeof y);
}
END_TEST

/* Rounding that grew along a ramp would tilt it. */
START_TEST(a_long_ramp_keeps_its_digits)
{
    enum { N = 1000001 };
    double *y = malloc(2 * sizeof *y * N), *fit = y + N;
    for (size_t i = 0; i < N; i++)
        y[i] = (double)i;
    fl_series series = fl_series_of(N, y, NULL);
    ck_assert_int_eq(fl_preconditioned_fit(NULL, &series, 0.1, fit), FL_OK);
    ck_assert_double_eq_tol(fit[0], 50000, 1e-10);
    ck_assert_double_eq_tol(fit[N - 1], 950000, 3e-10);
    free(y);
}
END_TEST

/* With no budget, the decomposition comes from the context too. */
static fl_status fit_by_svd(const fl_context *ctx, void *series)
{
    fl_svd_cache *cache = fl_svd_cache_new(0);
    fl_status status = fl_puffer_fit(ctx, cache, series, 0.5, x);
    fl_svd_cache_free(cache);
    return status;
}

START_TEST(svd_route_survives_faults)
{
    fl_random random = fl_random_stream(4, 0);
    double y[100];
    const size_t starts[] = {0, 10, 100};
    draw_signal(&random, SHAPE_STEPS, COUNT(y), y);
    fl_series series = {COUNT(y), y, NULL, 2, starts};
    assert_survives_faults(fit_by_svd, &series);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, fit_worked_by_hand);
    tcase_add_loop_test(tests, fit_shrinks_each_difference_and_keeps_the_mean, 0, TRAITS);
    tcase_add_loop_test(tests, steps_of_exactly_lambda_are_fused_on_any_grid, 0, 3);
    tcase_add_loop_test(tests, fit_has_the_jumps_of_the_path_at_its_knots, 0, TRAITS);
    tcase_add_loop_test(tests, svd_route_gives_the_very_same_fit, 0, TRAITS);
    tcase_add_test(tests, bad_arguments_and_overflow_are_reported);
    tcase_add_test(tests, a_long_ramp_keeps_its_digits);
    tcase_add_test(tests, svd_route_survives_faults);
}
