#include <float.h>
#include <math.h>
#include <string.h>

#include "core/chain/chain.h"
#include "core/flsa/path.h"
#include "core/preconditioned/fit.h"
#include "core/recovery/pattern.h"
#include "core/recovery/simulate.h"
#include "core/signal/levels.h"
#include "tests/support/faults.h"
#include "tests/support/host.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { MOST = 60, MOST_SIGMAS = 6 };

typedef struct {
    fl_outcome rows[FL_METHODS * MOST_SIGMAS];
} table;

static table simulate_on(size_t threads, fl_experiment experiment)
{
    test_host host;
    table outcomes = {0};
    ck_assert_int_eq(fl_simulate(test_host_init(&host, threads), &experiment, outcomes.rows),
                     FL_OK);
    return outcomes;
}

static table simulate_all(size_t n, const double *truth, double sigma)
{
    return simulate_on(1, (fl_experiment){n, truth, 1, &sigma, 200, 0, {true, true, true}});
}

static void assert_same(fl_outcome a, fl_outcome b)
{
    ck_assert_double_eq(a.recovery, b.recovery);
    ck_assert_double_eq(a.mean_pattern_loss, b.mean_pattern_loss);
}

/* Whole numbers tie many knots. Each fit is solved afresh, just past a knot. */
START_TEST(the_least_loss_is_that_of_the_best_fit)
{
    fl_random random = fl_random_stream(1, 0);
    bool flsa = _i;
    for (int round = 0; round < 1000; round++) {
        size_t n = 1 + fl_random_below(&random, MOST), block = 1 + fl_random_below(&random, 8);
        double truth[MOST], y[MOST], x[MOST], knots[MOST] = {0}, level = 0;
        int8_t pattern[MOST], signs[MOST];
        for (size_t i = 0; i < n; i++) {
            if (fl_random_below(&random, block) == 0)
                level = (double)fl_random_below(&random, 6);
            truth[i] = level;
            y[i] = level + fl_random_normal(&random);
            y[i] = round % 2 ? floor(y[i]) : y[i];
        }
        fl_levels_signs(n, truth, pattern);
        fl_series series = fl_series_of(n, y, NULL);
        fl_path path = {knots, signs};
        ck_assert(
            !(flsa ? fl_flsa_path(NULL, &series, path) : fl_preconditioned_path(&series, path)));

        size_t least = n;
        for (size_t i = 0; i < n; i++) {
            if ((flsa ? fl_chain_fit : fl_preconditioned_fit)(NULL, &series, knots[i] + 1e-9, x))
                ck_abort();
            size_t loss = fl_pattern_loss(n, pattern, x);
            least = loss < least ? loss : least;
        }
        ck_assert_uint_eq(fl_pattern_least_loss(n, pattern, path, x), least);
    }
}
END_TEST

static fl_experiment paper_experiment(size_t n_sigmas, const double *sigmas, size_t trials)
{
    static double truth[PAPER_LENGTH];
    draw_paper_signal(&(fl_random){0}, 0, truth);
    return (fl_experiment){PAPER_LENGTH, truth, n_sigmas, sigmas, trials, 0, {true, true, true}};
}

START_TEST(reproduces_the_paper)
{
    const double sigmas[] = {0.25, 0.2, 0.3, 0.35, 0.4, 0.5};
    const double expected[] = {0.933, 0.998, 0.646, 0.295, 0.099, 0.008};
    fl_experiment experiment = paper_experiment(6, sigmas, 4000);
    experiment.runs[FL_METHOD_FLSA] = experiment.runs[FL_METHOD_SEGMENT] = false;
    table outcomes = simulate_on(2, experiment);
    for (int s = 0; s < 6; s++) {
        fl_outcome outcome = outcomes.rows[FL_METHOD_PRECONDITIONED * 6 + s];
        double error = sqrt(expected[s] * (1 - expected[s]) / 4000);
        ck_assert_double_eq_tol(outcome.recovery, expected[s], 4 * error);
        ck_assert_double_eq_tol(outcome.std_error, error, 0.001);
    }
    outcomes = simulate_on(2, paper_experiment(1, sigmas, 500));
    ck_assert_double_lt(outcomes.rows[FL_METHOD_FLSA].recovery, 0.005);
    ck_assert_double_gt(outcomes.rows[FL_METHOD_SEGMENT].recovery, 0.97);
}
END_TEST

START_TEST(only_the_seed_matters)
{
    const double sigmas[] = {0.3, 0, 0.6};
    fl_experiment experiment = paper_experiment(3, sigmas, 100);
    table one = simulate_on(1, experiment), many = simulate_on(5, experiment);
    for (size_t i = 0; i < (size_t)3 * FL_METHODS; i++) {
        assert_same(one.rows[i], many.rows[i]);
        fl_experiment alone = paper_experiment(1, &sigmas[i % 3], 100);
        memset(alone.runs, 0, sizeof alone.runs);
        alone.runs[i / 3] = true;
        assert_same(one.rows[i], simulate_on(2, alone).rows[i / 3]);
    }
    experiment.seed = 1;
    ck_assert(simulate_on(1, experiment).rows[0].mean_pattern_loss !=
              one.rows[0].mean_pattern_loss);
}
END_TEST

START_TEST(offset_and_unit_do_not_matter)
{
    const double changes[][2] = {
        {0, 1e-300}, {0, 1e300}, {0, 0x1p-1070}, {-8, 0x1p1020}, {1e15, 1}};
    double offset = changes[_i][0], unit = changes[_i][1], truth[MOST], changed[MOST];
    for (size_t i = 0; i < MOST; i++) {
        truth[i] = i < 20 ? 0 : i < 24 ? 4 : 16;
        changed[i] = (truth[i] + offset) * unit;
    }
    table expected = simulate_all(MOST, truth, 1), outcomes = simulate_all(MOST, changed, unit);
    for (int method = 0; method < FL_METHODS; method++)
        assert_same(outcomes.rows[method], expected.rows[method]);
}
END_TEST

/* The FLSA keeps a stair of L samples whole with probability 1 / L, however faint the noise. */
START_TEST(faint_noise_is_still_noise)
{
    const double truth[] = {0, 0, 1, 1, 1, 1, 2, 2};
    table faint = simulate_all(8, truth, 1e-300);
    ck_assert_double_eq_tol(faint.rows[FL_METHOD_FLSA].recovery, 0.25, 0.1);
    assert_same(faint.rows[FL_METHOD_FLSA], simulate_all(8, truth, 1e-3).rows[FL_METHOD_FLSA]);
    ck_assert_double_eq(faint.rows[FL_METHOD_PRECONDITIONED].recovery, 1);
}
END_TEST

/* The stair of 4 samples is again whole in a quarter of the trials, and not in all of them. */
START_TEST(a_distant_level_has_its_noise_or_is_refused)
{
    double far = pow(10, 3 * _i + 6), sigma = 0.01;
    const double truth[] = {1, 0, far, far, far, far, 2 * far};
    fl_experiment experiment = {COUNT(truth), truth, 1, &sigma, 2000, 0, {true}};
    table outcomes;
    ck_assert_int_eq(fl_simulate(NULL, &experiment, outcomes.rows), far > 1e9 ? FL_ERANGE : FL_OK);
    if (far <= 1e9)
        ck_assert_double_eq_tol(outcomes.rows[FL_METHOD_FLSA].recovery, 0.25, 0.04);
}
END_TEST

START_TEST(the_ends_of_the_range_work)
{
    const double sizes[] = {0, DBL_TRUE_MIN, 1, DBL_MAX};
    double size = sizes[_i / 4], sigma = sizes[_i % 4];
    const double truth[] = {-size, size, size, size, -size, -size};
    for (size_t n = 1; n <= 6; n++) {
        table outcomes = simulate_all(n, truth, sigma);
        bool certain = n == 1 || size == 0 || sigma <= size / 1e9;
        ck_assert(!certain || outcomes.rows[FL_METHOD_FLSA].recovery == 1);
        ck_assert(!certain || outcomes.rows[FL_METHOD_PRECONDITIONED].recovery == 1);
    }
}
END_TEST

/* The sign of one difference is right with probability Phi(jump / (sigma sqrt 2)). */
START_TEST(two_samples_match_the_formula)
{
    const double truth[] = {0, 1}, sigma = 1;
    table outcomes = simulate_on(2, (fl_experiment){2, truth, 1, &sigma, 20000, 0, {true, true}});
    ck_assert_double_eq_tol(outcomes.rows[0].recovery, erfc(-0.5) / 2, 0.01);
    ck_assert_double_eq_tol(outcomes.rows[0].mean_pattern_loss, erfc(0.5) / 2, 0.01);
    assert_same(outcomes.rows[0], outcomes.rows[1]);
}
END_TEST

static fl_status simulation_job(const fl_context *ctx, void *experiment)
{
    table outcomes;
    return fl_simulate(ctx, experiment, outcomes.rows);
}

START_TEST(faults_are_survived)
{
    static const double flat[70000], sigma = 0.3;
    fl_experiment all_methods = paper_experiment(1, &sigma, 2);
    assert_survives_faults(simulation_job, &all_methods);
    fl_experiment long_draws = {
        COUNT(flat), flat, 1, &sigma, 2, 0, {[FL_METHOD_PRECONDITIONED] = true}};
    assert_survives_faults(simulation_job, &long_draws);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_least_loss_is_that_of_the_best_fit, 0, 2);
    tcase_add_test(tests, reproduces_the_paper);
    tcase_add_test(tests, only_the_seed_matters);
    tcase_add_loop_test(tests, offset_and_unit_do_not_matter, 0, 5);
    tcase_add_test(tests, faint_noise_is_still_noise);
    tcase_add_loop_test(tests, a_distant_level_has_its_noise_or_is_refused, 0, 8);
    tcase_add_loop_test(tests, the_ends_of_the_range_work, 0, 16);
    tcase_add_test(tests, two_samples_match_the_formula);
    tcase_add_test(tests, faults_are_survived);
}
