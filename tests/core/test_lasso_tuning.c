#include <float.h>
#include <math.h>
#include <string.h>

#include "core/chain/chain.h"
#include "core/flsa/path.h"
#include "core/flsa/tune.h"
#include "core/preconditioned/fit.h"
#include "core/preconditioned/tune.h"
#include "core/signal/levels.h"
#include "core/signal/noise.h"
#include "tests/support/awkward.h"
#include "tests/support/faults.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LONGEST = 20000 };

static double y[LONGEST], x[LONGEST], other[LONGEST], knots[LONGEST];
static int8_t signs[LONGEST];

static double count_segments(const fl_series *series, bool with_zeros)
{
    double count = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t limit = fl_group_start(series, g + 1);
        for (size_t i = fl_group_start(series, g); i < limit; i = fl_run_end(x, i, limit))
            count += with_zeros || x[i] != 0;
    }
    return count;
}

static void fit_flsa(const fl_series *series, fl_flsa_penalties penalties)
{
    if (fl_flsa_fit(NULL, series, penalties, false, x) != FL_OK)
        ck_abort();
}

/* The criteria as they are defined, from a fit, with sigma 1. */
static double flsa_score(const fl_series *series, int criterion, double lambda1, double lambda2)
{
    fit_flsa(series, (fl_flsa_penalties){lambda1, lambda2});
    double price = criterion == FL_FLSA_AIC ? 2 : log((double)series->n);
    return fl_levels_rss(series, x) + price * count_segments(series, lambda1 == 0);
}

static double preconditioned_score(const fl_series *series, double lambda)
{
    if (fl_preconditioned_fit(NULL, series, lambda, x) != FL_OK)
        ck_abort();
    double segments = count_segments(series, true);
    fl_levels_refit(series, false, x);
    return fl_levels_rss(series, x) + 3 * log((double)series->n) * segments;
}

/* The knots and 0, each moved past its rounding. */
static void list_knots(const fl_series *series)
{
    ck_assert_int_eq(fl_flsa_path(NULL, series, (fl_path){knots, signs}), FL_OK);
    knots[series->n - 1] = 0;
    for (size_t i = 0; i < series->n; i++)
        knots[i] *= 1 + 1e-10;
}

static fl_flsa_penalties tuned(const fl_series *series, int criterion, double sigma, double lambda1,
                               double lambda2)
{
    fl_flsa_penalties penalties = {lambda1, lambda2};
    ck_assert_int_eq(fl_flsa_tune(NULL, series, criterion, sigma, &penalties), FL_OK);
    ck_assert(isfinite(penalties.lambda1) && isfinite(penalties.lambda2));
    return penalties;
}

static void assert_no_better(double chosen, double rival)
{
    if (!(chosen <= rival + 1e-7 * (1 + rival)))
        ck_abort_msg("the choice scores %.12g, and another penalty %.12g", chosen, rival);
}

static awkward_series draw_case(fl_random *random, int trial, size_t longest, bool allow_weights)
{
    size_t n = 1 + fl_random_below(random, trial % 4 ? 30 : longest);
    return draw_awkward(random, n, trial % 3 ? TRAIT_PLAIN : TRAIT_SENTINEL, allow_weights);
}

/* A fit cannot show the shrinking of a sample of 9.9e37, which the sum of squares must count. A
 * smaller one, still far beyond any good penalty, has the same criterion. */
static void tame_sentinel(const fl_series *series)
{
    for (size_t i = 0; i < series->n; i++)
        ((double *)series->y)[i] = fmin(series->y[i], 1e5);
}

START_TEST(lambda2_beats_every_knot)
{
    fl_random random = fl_random_stream(1, (uint64_t)_i);
    for (int trial = 0; trial < 200; trial++) {
        awkward_series drawn = draw_case(&random, trial, 400, true);
        const fl_series *series = &drawn.series;
        double lambda2 = tuned(series, _i, 1, 0, NAN).lambda2;
        tame_sentinel(series);
        double chosen = flsa_score(series, _i, 0, lambda2);
        list_knots(series);
        for (size_t k = 0; k < series->n; k++)
            assert_no_better(chosen, flsa_score(series, _i, 0, knots[k]));
        free_awkward(&drawn);
    }
}
END_TEST

START_TEST(lambda2_is_best_beside_a_given_lambda1)
{
    fl_random random = fl_random_stream(2, (uint64_t)_i);
    for (int trial = 0; trial < 100; trial++) {
        awkward_series drawn = draw_case(&random, trial, 200, true);
        const fl_series *series = &drawn.series;
        double lambda1 = 2 * fl_random_uniform(&random);
        fl_flsa_penalties choice = tuned(series, _i, 1, lambda1, NAN);
        ck_assert_double_eq(choice.lambda1, lambda1);
        tame_sentinel(series);
        double chosen = flsa_score(series, _i, lambda1, choice.lambda2);
        list_knots(series);
        for (size_t k = 0; k < series->n; k++)
            assert_no_better(chosen, flsa_score(series, _i, lambda1, knots[k]));
        for (int k = 0; k < 300; k++)
            assert_no_better(chosen, flsa_score(series, _i, lambda1, 0.01 * pow(1.03, k)));
        free_awkward(&drawn);
    }
}
END_TEST

static void assert_no_better_lambda1(const fl_series *series, int criterion, double lambda2,
                                     double chosen)
{
    ck_assert_int_eq(fl_chain_fit(NULL, series, lambda2, other), FL_OK);
    assert_no_better(chosen, flsa_score(series, criterion, 0, lambda2));
    for (size_t i = 0; i < series->n; i = fl_run_end(other, i, series->n))
        assert_no_better(chosen,
                         flsa_score(series, criterion, fabs(other[i]) * (1 + 1e-10), lambda2));
}

START_TEST(lambda1_beats_every_level_alone_or_jointly)
{
    fl_random random = fl_random_stream(3, (uint64_t)_i);
    for (int trial = 0; trial < 60; trial++) {
        awkward_series drawn = draw_case(&random, trial, 80, true);
        const fl_series *series = &drawn.series;
        fl_flsa_penalties alone = tuned(series, _i, 1, NAN, 0.77);
        fl_flsa_penalties joint = tuned(series, _i, 1, NAN, NAN);
        tame_sentinel(series);
        ck_assert_double_eq(alone.lambda2, 0.77);
        assert_no_better_lambda1(series, _i, 0.77, flsa_score(series, _i, alone.lambda1, 0.77));

        double chosen = flsa_score(series, _i, joint.lambda1, joint.lambda2);
        list_knots(series);
        for (size_t k = 0; k < series->n; k++)
            assert_no_better_lambda1(series, _i, knots[k], chosen);
        free_awkward(&drawn);
    }
}
END_TEST

START_TEST(preconditioned_lambda_beats_every_knot)
{
    fl_random random = fl_random_stream(4, 0);
    for (int trial = 0; trial < 300; trial++) {
        awkward_series drawn = draw_case(&random, trial, 400, false);
        const fl_series *series = &drawn.series;
        double lambda;
        ck_assert_int_eq(fl_preconditioned_tune(NULL, series, 1, &lambda), FL_OK);
        double chosen = preconditioned_score(series, lambda);
        ck_assert_int_eq(fl_preconditioned_path(series, (fl_path){knots, signs}), FL_OK);
        knots[series->n - 1] = 0;
        for (size_t k = 0; k < series->n; k++)
            assert_no_better(chosen, preconditioned_score(series, knots[k]));
        free_awkward(&drawn);
    }
}
END_TEST

static double estimated_sigma(const fl_series *series)
{
    double sigma;
    if (fl_noise_sigma(NULL, series, &sigma) != FL_OK)
        ck_abort();
    return sigma;
}

/* The three criteria of the FLSA, then the preconditioned fit. */
enum { PRECONDITIONED = FL_FLSA_CV + 1, RULES };

static void fit_untuned(const fl_series *series, int rule)
{
    double sigma = estimated_sigma(series), lambda;
    if (rule != PRECONDITIONED)
        fit_flsa(series, tuned(series, rule, sigma, 0, NAN));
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
        fit_untuned(&series, PRECONDITIONED);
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
        fit_untuned(&series, _i);
        memcpy(other, x, sizeof drawn);
        for (int k = 0; k < COUNT(scales); k++) {
            for (size_t i = 0; i < N; i++)
                y[i] = drawn[i] * scales[k] + offsets[k];
            fit_untuned(&moved, _i);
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
    fl_flsa_penalties before = tuned(&series, _i / 2, 1, _i % 2 ? NAN : 0, NAN);
    for (size_t i = 0; i < N; i++)
        w[i] *= 1e200;
    fl_flsa_penalties after = tuned(&series, _i / 2, 1e100, _i % 2 ? NAN : 0, NAN);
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
    fit_untuned(&series, _i / 2);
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
        fit_untuned(&series, _i);
        ck_assert_mem_eq(x, y, lengths[k] * sizeof *x);
    }
}
END_TEST

/* The held-out error of docs/lasso.md, from fits of each fold's own samples, with sigma 1. */
static double held_out_error(size_t n, const double *w, fl_flsa_penalties penalties)
{
    static double kept_weights[LONGEST];
    double error = 0;
    for (size_t fold = 0; fold < 5; fold++) {
        size_t count = 0;
        for (size_t i = 0; i < n; i++)
            if (i % 5 != fold) {
                kept_weights[count] = w[i];
                other[count++] = y[i];
            }
        fl_series kept = fl_series_of(count, other, kept_weights);
        fit_flsa(&kept, penalties);
        for (size_t i = fold; i < n; i += 5)
            for (size_t after = i - i / 5, j = after - (after > 0); j <= after && j < count; j++)
                if (fabs(y[i] - other[j]) <= 6 * sqrt(1 / w[i] + 1 / kept_weights[j]))
                    error += w[i] / 2 * pow(y[i] - x[j], 2);
    }
    return error;
}

START_TEST(cross_validation_beats_its_grid)
{
    fl_random random = fl_random_stream(10, (uint64_t)_i);
    double w[300];
    for (int trial = 0; trial < 10; trial++) {
        size_t n = 2 + fl_random_below(&random, COUNT(w) - 1);
        draw_signal(&random, _i, n, y);
        for (size_t i = 0; i < n; i++)
            w[i] = i % 4 == 3 ? 0.5 + 3 * fl_random_uniform(&random) : 1;
        fl_series series = fl_series_of(n, y, w);
        bool both = trial % 2;
        double chosen = held_out_error(n, w, tuned(&series, FL_FLSA_CV, 1, both ? NAN : 0, NAN));
        for (int row = -4; row < 20; row++)
            for (int column = -17; column <= (both ? 6 : -17); column++) {
                fl_flsa_penalties rival = {column < -16 ? 0 : exp2(column / 2.0), exp2(row / 2.0)};
                assert_no_better(chosen, held_out_error(n, w, rival));
            }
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
    fit_flsa(&series, tuned(&series, _i, 1, NAN, NAN));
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
        tuned(&series, _i / 2, extremes[trial % COUNT(extremes)], _i % 2 ? NAN : 0, NAN);
    }
}
END_TEST

static fl_status tune_in_every_way(const fl_context *ctx, void *series)
{
    const fl_flsa_criterion criteria[] = {FL_FLSA_BIC, FL_FLSA_AIC, FL_FLSA_BIC, FL_FLSA_CV};
    fl_flsa_penalties penalties[] = {{0, NAN}, {0, NAN}, {NAN, NAN}, {NAN, 1}};
    double lambda;
    fl_status status = fl_preconditioned_tune(ctx, series, 1, &lambda);
    for (int k = 0; k < COUNT(criteria) && status == FL_OK; k++)
        status = fl_flsa_tune(ctx, series, criteria[k], 1, &penalties[k]);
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
    tcase_add_loop_test(tests, lambda2_beats_every_knot, 0, FL_FLSA_CV);
    tcase_add_loop_test(tests, lambda2_is_best_beside_a_given_lambda1, 0, FL_FLSA_CV);
    tcase_add_loop_test(tests, lambda1_beats_every_level_alone_or_jointly, 0, FL_FLSA_CV);
    tcase_add_test(tests, preconditioned_lambda_beats_every_knot);
    tcase_add_test(tests, preconditioned_fit_recovers_the_papers_signal);
    tcase_add_loop_test(tests, the_choice_ignores_units_and_offset, 0, RULES);
    tcase_add_loop_test(tests, the_choice_ignores_the_units_of_weights, 0, 2 * PRECONDITIONED);
    tcase_add_loop_test(tests, noise_is_smoothed_beside_a_sentinel, 0, 2 * RULES);
    tcase_add_loop_test(tests, noiseless_steps_are_kept_exactly, 0, RULES);
    tcase_add_loop_test(tests, cross_validation_beats_its_grid, 0, NOISY_SHAPES);
    tcase_add_loop_test(tests, lambda1_zeroes_a_long_baseline, 0, PRECONDITIONED);
    tcase_add_loop_test(tests, extreme_weights_and_sigmas_still_give_penalties, 0,
                        2 * PRECONDITIONED);
    tcase_add_test(tests, tuning_survives_faults);
}
