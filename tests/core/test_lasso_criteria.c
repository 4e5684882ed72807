/* Each chosen penalty minimises its criterion, which is worked out afresh from fits. */
#include <math.h>

#include "core/chain/chain.h"
#include "core/flsa/path.h"
#include "core/preconditioned/fit.h"
#include "core/preconditioned/tune.h"
#include "core/signal/levels.h"
#include "tests/support/awkward.h"
#include "tests/support/penalties.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LONGEST = 400 };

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

/* The criteria as they are defined, from a fit, with sigma 1. */
static double flsa_score(const fl_series *series, int criterion, double lambda1, double lambda2)
{
    fit_flsa(series, (fl_penalty){lambda1, lambda2}, x);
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
        awkward_series drawn = draw_case(&random, trial, LONGEST, true);
        const fl_series *series = &drawn.series;
        double lambda2 = tuned_penalties(series, _i, 1, 0, NAN).lambda2;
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
        fl_penalty choice = tuned_penalties(series, _i, 1, lambda1, NAN);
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
        fl_penalty alone = tuned_penalties(series, _i, 1, NAN, 0.77);
        fl_penalty joint = tuned_penalties(series, _i, 1, NAN, NAN);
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
        awkward_series drawn = draw_case(&random, trial, LONGEST, false);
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

/* The held-out error of docs/lasso.md, from fits of each fold's own samples, with sigma 1. */
static double held_out_error(size_t n, const double *w, fl_penalty penalties)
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
        fit_flsa(&kept, penalties, x);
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
        double chosen =
            held_out_error(n, w, tuned_penalties(&series, FL_FLSA_CV, 1, both ? NAN : 0, NAN));
        for (int row = -4; row < 20; row++)
            for (int column = -17; column <= (both ? 6 : -17); column++) {
                fl_penalty rival = {column < -16 ? 0 : exp2(column / 2.0), exp2(row / 2.0)};
                assert_no_better(chosen, held_out_error(n, w, rival));
            }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, lambda2_beats_every_knot, 0, FL_FLSA_CV);
    tcase_add_loop_test(tests, lambda2_is_best_beside_a_given_lambda1, 0, FL_FLSA_CV);
    tcase_add_loop_test(tests, lambda1_beats_every_level_alone_or_jointly, 0, FL_FLSA_CV);
    tcase_add_test(tests, preconditioned_lambda_beats_every_knot);
    tcase_add_loop_test(tests, cross_validation_beats_its_grid, 0, NOISY_SHAPES);
}
