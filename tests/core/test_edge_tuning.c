/* The penalties that are chosen with edge weights, against fits on a fine grid. */
#include <math.h>

#include "core/flsa/tune.h"
#include "core/signal/levels.h"
#include "tests/support/faults.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { N = 1000, TRIALS = 12 };
static double truth[N], y[N], w[N], e[N], x[N];
static const size_t group_start[] = {0, 1, 400, N};

/* Steps, a third of them to 0, in noise of variance 1 / w. */
static fl_series draw(fl_random *random, int trial)
{
    draw_weights(random, N, w);
    draw_edges(random, (edge_pattern)(trial % EDGES_BARRED), N - 1, e);
    double level = 0;
    for (size_t i = 0; i < N; i++) {
        if (fl_random_below(random, 50) == 0)
            level = fl_random_below(random, 3) ? 3 * fl_random_normal(random) : 0;
        truth[i] = level;
        y[i] = level + fl_random_normal(random) / (trial % 2 ? sqrt(w[i]) : 1);
    }
    return (fl_series){N, y, trial % 2 ? w : NULL, 3, group_start};
}

static fl_penalty tuned(const fl_series *series, int criterion, double lambda1)
{
    fl_penalty penalties = {lambda1, NAN};
    ck_assert(fl_flsa_tune(NULL, series, e, (fl_flsa_criterion)criterion, 1, &penalties) == FL_OK);
    return penalties;
}

static double squares_about(fl_series series, const double *target, fl_penalty penalties)
{
    if (fl_flsa_fit(NULL, &series, e, penalties, false, x) != FL_OK)
        ck_abort();
    series.y = target;
    return fl_levels_rss(&series, x);
}

static double bic(const fl_series *series, fl_penalty penalties)
{
    double score = squares_about(*series, y, penalties);
    for (size_t i = 0; i < N; i++)
        score += x[i] != 0 && (i == 0 || x[i] != x[i - 1]) ? log(N) : 0;
    return score;
}

/* The grid that is searched may miss the least score by the price of a segment or two. */
START_TEST(bic_is_near_its_least)
{
    static const double lambda1s[] = {0, 0.3, NAN};
    fl_random random = fl_random_stream(1, 0);
    for (int trial = 0; trial < TRIALS; trial++) {
        fl_series series = draw(&random, trial);
        fl_penalty chosen = tuned(&series, FL_FLSA_BIC, lambda1s[_i]);
        double score = bic(&series, chosen), least = INFINITY;
        for (int step = -100; step < 300; step++)
            least = fmin(least, bic(&series, (fl_penalty){chosen.lambda1, exp(step / 50.0)}));
        ck_assert_double_le(score, least + 2 * log(N));
    }
}
END_TEST

START_TEST(aic_and_cv_are_near_the_least_error)
{
    fl_random random = fl_random_stream(2, 0);
    double ratios = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        fl_series series = draw(&random, trial);
        double least = INFINITY;
        for (int step = -30; step < 60; step++)
            least = fmin(least, squares_about(series, truth, (fl_penalty){0, exp(step / 10.0)}));
        ratios += squares_about(series, truth, tuned(&series, _i, 0)) / least / TRIALS;
    }
    ck_assert_double_lt(ratios, 1.1);
}
END_TEST

START_TEST(the_unit_of_edge_weights_changes_no_fit)
{
    static const double units[] = {1e-200, 3, 1e200};
    fl_random random = fl_random_stream(3, 0);
    for (int trial = 0; trial < COUNT(units); trial++) {
        fl_series series = draw(&random, trial);
        double lambda2 = tuned(&series, _i, 0).lambda2;
        for (size_t i = 0; i + 1 < N; i++)
            e[i] *= units[trial];
        ck_assert_double_eq_tol(tuned(&series, _i, 0).lambda2 * units[trial] / lambda2, 1, 1e-6);
    }
}
END_TEST

/* Only the true jumps are allowed, by weights far below the others. */
START_TEST(barred_edges_do_not_hide_the_best_penalty)
{
    fl_random random = fl_random_stream(4, 0);
    fl_series series = draw(&random, 0);
    for (size_t i = 0; i + 1 < N; i++)
        e[i] = truth[i] == truth[i + 1] ? 1e100 : 1;
    ck_assert_double_lt(squares_about(series, truth, tuned(&series, _i, 0)), N / 20.0);
}
END_TEST

/* Equal neighbours are fused at no cost, which draws AIC to a penalty near 0. */
START_TEST(cv_smooths_tied_data)
{
    fl_random random = fl_random_stream(6, 0);
    for (size_t i = 0; i < N; i++) {
        truth[i] = i < N / 2 ? 0.25 : 1;
        y[i] = 2 * (fl_random_uniform(&random) < truth[i] / 2);
        e[i] = 0.5 + fl_random_uniform(&random);
    }
    fl_series series = fl_series_of(N, y, NULL);
    ck_assert_double_lt(squares_about(series, truth, tuned(&series, FL_FLSA_CV, 0)), N / 50.0);
}
END_TEST

static fl_status tune_both(const fl_context *ctx, void *series)
{
    return fl_flsa_tune(ctx, series, e, FL_FLSA_CV, 1, &(fl_penalty){NAN, NAN});
}

START_TEST(tuning_survives_faults)
{
    fl_random random = fl_random_stream(5, 0);
    draw(&random, 1);
    fl_series series = fl_series_of(30, y, w);
    assert_survives_faults(tune_both, &series);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bic_is_near_its_least, 0, 3);
    tcase_add_loop_test(tests, aic_and_cv_are_near_the_least_error, FL_FLSA_AIC, FL_FLSA_CV + 1);
    tcase_add_loop_test(tests, the_unit_of_edge_weights_changes_no_fit, 0, FL_FLSA_CV + 1);
    tcase_add_loop_test(tests, barred_edges_do_not_hide_the_best_penalty, 0, FL_FLSA_CV + 1);
    tcase_add_test(tests, cv_smooths_tied_data);
    tcase_add_test(tests, tuning_survives_faults);
}
