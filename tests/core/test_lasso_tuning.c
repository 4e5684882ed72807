/* What the two lassos find with no penalty given. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/flsa/tune.h"
#include "core/preconditioned/fit.h"
#include "core/preconditioned/tune.h"
#include "core/signal/levels.h"
#include "core/signal/noise.h"
#include "tests/support/faults.h"
#include "tests/support/penalties.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LONGEST = 20000 };

static double y[LONGEST], x[LONGEST], other[LONGEST];

static double estimated_sigma(const fl_series *series)
{
    double sigma;
    if (fl_noise_sigma(NULL, series, &sigma) != FL_OK)
        ck_abort();
    return sigma;
}

/* The three criteria of the FLSA, then the preconditioned fit. */
enum { PRECONDITIONED = FL_FLSA_CV + 1, RULES };

static void fit_untuned_penalties(const fl_series *series, int rule)
{
    double sigma = estimated_sigma(series), lambda;
    if (rule != PRECONDITIONED)
        fit_flsa(series, tuned_penalties(series, rule, sigma, 0, NAN), x);
    else if (fl_preconditioned_tune(NULL, series, sigma, &lambda) != FL_OK ||
             fl_preconditioned_fit(NULL, series, lambda, x) != FL_OK)
        ck_abort();
}

static size_t count_differing_jumps(size_t n, const double *a, const double *b)
{
    size_t count = 0;
    for (size_t i = 1; i < n; i++)
        count += (a[i] > a[i - 1]) != (b[i] > b[i - 1]) || (a[i] < a[i - 1]) != (b[i] < b[i - 1]);
    return count;
}

/* An oracle that tries every lambda recovers 93.3%. */
START_TEST(preconditioned_fit_recovers_the_papers_signal)
{
    enum { TRIALS = 10000 };
    fl_random random = fl_random_stream(5, 0);
    fl_series series = fl_series_of(PAPER_LENGTH, y, NULL);
    draw_paper_signal(&random, 0, other);
    int recovered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        draw_paper_signal(&random, 0.25, y);
        fit_untuned_penalties(&series, PRECONDITIONED);
        recovered += count_differing_jumps(PAPER_LENGTH, x, other) == 0;
    }
    ck_assert_int_ge(recovered, TRIALS * 92 / 100);
}
END_TEST

START_TEST(the_choice_ignores_units_and_offset)
{
    enum { N = 3000 };
    const double scales[] = {1e-300, 1e290, 3, 1}, offsets[] = {0, 0, -40, 1e6};
    const signal_shape shapes[] = {SHAPE_STEPS, SHAPE_WALK, SHAPE_QUANTISED};
    static double drawn[N];
    fl_random random = fl_random_stream(6, 0);
    for (int s = 0; s < COUNT(shapes); s++) {
        draw_signal(&random, shapes[s], N, drawn);
        fl_series series = fl_series_of(N, drawn, NULL), moved = fl_series_of(N, y, NULL);
        fit_untuned_penalties(&series, _i);
        memcpy(other, x, sizeof drawn);
        for (int k = 0; k < COUNT(scales); k++) {
            for (size_t i = 0; i < N; i++)
                y[i] = drawn[i] * scales[k] + offsets[k];
            fit_untuned_penalties(&moved, _i);
            ck_assert_msg(count_differing_jumps(N, x, other) == 0, "shape %d, change %d", s, k);
        }
    }
}
END_TEST

START_TEST(the_choice_ignores_the_units_of_weights)
{
    enum { N = 2000 };
    static double w[N];
    fl_random random = fl_random_stream(7, 0);
    draw_signal(&random, SHAPE_STEPS, N, y);
    draw_weights(&random, N, w);
    fl_series series = fl_series_of(N, y, w);
    fl_penalty before = tuned_penalties(&series, _i / 2, 1, _i % 2 ? NAN : 0, NAN);
    for (size_t i = 0; i < N; i++)
        w[i] *= 1e200;
    fl_penalty after = tuned_penalties(&series, _i / 2, 1e100, _i % 2 ? NAN : 0, NAN);
    ck_assert_double_eq_tol(after.lambda1, before.lambda1, 1e-9);
    ck_assert_double_eq_tol(after.lambda2 / 1e200, before.lambda2, 1e-9);
}
END_TEST

START_TEST(noise_is_smoothed_beside_a_sentinel)
{
    fl_random random = fl_random_stream(8, 0);
    draw_paper_signal(&random, 0, other);
    draw_paper_signal(&random, 0.1, y);
    y[50] = other[50] = _i % 2 ? 9.9e37 : DBL_MAX;
    fl_series series = fl_series_of(PAPER_LENGTH, y, NULL),
              truth = fl_series_of(PAPER_LENGTH, other, NULL);
    fit_untuned_penalties(&series, _i / 2);
    if (_i / 2 == PRECONDITIONED)
        fl_levels_refit(&series, false, x);
    ck_assert_double_le(sqrt(fl_levels_rss(&truth, x) / PAPER_LENGTH), 0.05);
}
END_TEST

START_TEST(noiseless_steps_are_kept_exactly)
{
    fl_random random = fl_random_stream(9, 0);
    draw_paper_signal(&random, 0, y);
    const size_t lengths[] = {1, 2, 101, PAPER_LENGTH};
    for (int k = 0; k < COUNT(lengths); k++) {
        fl_series series = fl_series_of(lengths[k], y, NULL);
        fit_untuned_penalties(&series, _i);
        ck_assert_mem_eq(x, y, lengths[k] * sizeof *x);
    }
}
END_TEST

/* With more segments than are tried one by one. */
START_TEST(lambda1_zeroes_a_long_baseline)
{
    fl_random random = fl_random_stream(11, 0);
    for (size_t i = 0; i < LONGEST; i++)
        y[i] = (i % 500 >= 490 ? 5 : 0) + fl_random_normal(&random);
    fl_series series = fl_series_of(LONGEST, y, NULL);
    fit_flsa(&series, tuned_penalties(&series, _i, 1, NAN, NAN), x);
    size_t zeros = 0;
    for (size_t i = 0; i < LONGEST; i++) {
        zeros += x[i] == 0;
        if (i % 500 == 495)
            ck_assert_double_gt(x[i], 2);
    }
    ck_assert_uint_gt(zeros, LONGEST / 2);
}
END_TEST

START_TEST(extreme_weights_and_sigmas_still_give_penalties)
{
    const double extremes[] = {DBL_TRUE_MIN, 1e-300, 1, 1e300, DBL_MAX};
    fl_random random = fl_random_stream(12, 0);
    double w[40];
    for (int trial = 0; trial < 200; trial++) {
        draw_signal(&random, SHAPE_NOISE, COUNT(w), y);
        for (int i = 0; i < COUNT(w); i++) {
            w[i] = extremes[fl_random_below(&random, COUNT(extremes))];
            y[i] = trial % 2 ? y[i]
                             : copysign(extremes[fl_random_below(&random, COUNT(extremes))], y[i]);
        }
        fl_series series = fl_series_of(COUNT(w), y, trial % 3 ? w : NULL);
        tuned_penalties(&series, _i / 2, extremes[trial % COUNT(extremes)], _i % 2 ? NAN : 0, NAN);
    }
}
END_TEST

static fl_status tune_in_every_way(const fl_context *ctx, void *series)
{
    const fl_flsa_criterion criteria[] = {FL_FLSA_BIC, FL_FLSA_AIC, FL_FLSA_BIC, FL_FLSA_CV};
    fl_penalty penalties[] = {{0, NAN}, {0, NAN}, {NAN, NAN}, {NAN, 1}};
    double lambda;
    fl_status status = fl_preconditioned_tune(ctx, series, 1, &lambda);
    for (int k = 0; k < COUNT(criteria) && status == FL_OK; k++)
        status = fl_flsa_tune(ctx, series, NULL, criteria[k], 1, &penalties[k]);
    return status;
}

START_TEST(tuning_survives_faults)
{
    fl_random random = fl_random_stream(13, 0);
    draw_signal(&random, SHAPE_WALK, 40, y);
    fl_series series = fl_series_of(40, y, NULL);
    assert_survives_faults(tune_in_every_way, &series);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, preconditioned_fit_recovers_the_papers_signal);
    tcase_add_loop_test(tests, the_choice_ignores_units_and_offset, 0, RULES);
    tcase_add_loop_test(tests, the_choice_ignores_the_units_of_weights, 0, 2 * PRECONDITIONED);
    tcase_add_loop_test(tests, noise_is_smoothed_beside_a_sentinel, 0, 2 * RULES);
    tcase_add_loop_test(tests, noiseless_steps_are_kept_exactly, 0, RULES);
    tcase_add_loop_test(tests, lambda1_zeroes_a_long_baseline, 0, PRECONDITIONED);
    tcase_add_loop_test(tests, extreme_weights_and_sigmas_still_give_penalties, 0,
                        2 * PRECONDITIONED);
    tcase_add_test(tests, tuning_survives_faults);
}
