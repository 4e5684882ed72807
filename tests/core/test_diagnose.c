/* The O(n) diagnosis against the dense definitions, and its bounds against real fits. */
#include <lapacke.h>
#include <math.h>

#include "core/chain/chain.h"
#include "core/preconditioned/fit.h"
#include "core/recovery/diagnose.h"
#include "core/recovery/pattern.h"
#include "core/recovery/simulate.h"
#include "core/signal/levels.h"
#include "tests/support/faults.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { MOST = 40 };

/* Has a jump, and blocks of mean length `block`. */
static void draw_truth(fl_random *random, size_t n, size_t block, double *truth)
{
    size_t certain = 1 + fl_random_below(random, n - 1);
    truth[0] = 0;
    for (size_t i = 1; i < n; i++) {
        double jump = (fl_random_below(random, 2) ? 1 : -1) * (1 + fl_random_uniform(random));
        truth[i] = truth[i - 1] + (i == certain || fl_random_below(random, block) == 0 ? jump : 0);
    }
}

/* Of two columns of the centred step matrix. */
static double inner_product(size_t n, size_t a, size_t b)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += ((i > a) - (double)(n - 1 - a) / (double)n) *
               ((i > b) - (double)(n - 1 - b) / (double)n);
    return sum;
}

typedef struct {
    int jumps;
    size_t at[MOST];
    double signs[MOST], inverse[MOST][MOST];
    double norm, strong_norm, column_norm, shrinkage, least_eigenvalue;
} dense_diagnosis;

static void invert_gram(size_t n, dense_diagnosis *d)
{
    double gram[MOST][MOST], eigenvalues[MOST];
    int k = d->jumps;
    for (int a = 0; a < k; a++) {
        for (int b = 0; b < k; b++)
            gram[a][b] = inner_product(n, d->at[a], d->at[b]);
        d->inverse[a][a] = 1;
    }
    /* The eigenvalues destroy the upper triangle and the diagonal. */
    ck_assert_int_eq(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'U', k, gram[0], MOST, eigenvalues), 0);
    d->least_eigenvalue = eigenvalues[0];
    for (int a = 0; a < k; a++)
        gram[a][a] = inner_product(n, d->at[a], d->at[a]);
    ck_assert_int_eq(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', k, k, gram[0], MOST, d->inverse[0], MOST),
                     0);
}

static void inspect_column(size_t n, size_t j, dense_diagnosis *d)
{
    double products[MOST], with_signs = 0, worst_signs = 0;
    for (int b = 0; b < d->jumps; b++)
        products[b] = inner_product(n, j, d->at[b]);
    for (int a = 0; a < d->jumps; a++) {
        double entry = 0;
        for (int b = 0; b < d->jumps; b++)
            entry += products[b] * d->inverse[a][b];
        with_signs += entry * d->signs[a];
        worst_signs += fabs(entry);
    }
    d->norm = fmax(d->norm, fabs(with_signs));
    d->strong_norm = fmax(d->strong_norm, worst_signs);
    d->column_norm = fmax(d->column_norm, sqrt(inner_product(n, j, j)));
}

static dense_diagnosis diagnose_densely(size_t n, const double *truth)
{
    dense_diagnosis d = {0};
    for (size_t j = 0; j + 1 < n; j++) {
        d.at[d.jumps] = j;
        d.signs[d.jumps] = truth[j + 1] > truth[j] ? 1 : -1;
        d.jumps += truth[j + 1] != truth[j];
    }
    invert_gram(n, &d);
    for (size_t j = 0; j + 1 < n; j++)
        if (truth[j + 1] == truth[j])
            inspect_column(n, j, &d);
    for (int a = 0; a < d.jumps; a++) {
        double entry = 0;
        for (int b = 0; b < d.jumps; b++)
            entry += d.inverse[a][b] * d.signs[b];
        d.shrinkage = fmax(d.shrinkage, fabs(entry));
    }
    return d;
}

static double least_eigenvalue_of(const fl_diagnosis *diagnosis)
{
    double least;
    ck_assert_int_eq(fl_least_eigenvalue(NULL, diagnosis, &least), FL_OK);
    return least;
}

static fl_bound flsa_bound_of(const fl_diagnosis *diagnosis, double sigma, double lambda)
{
    fl_bound bound;
    ck_assert_int_eq(fl_flsa_bound(NULL, diagnosis, sigma, lambda, &bound), FL_OK);
    return bound;
}

/* At a sigma that puts the bound at one half. */
static void assert_theorem_1(const fl_diagnosis *fast, const dense_diagnosis *dense)
{
    double ratio = (1 - dense->norm) / dense->column_norm;
    double lambda = fast->min_jump / (ratio / sqrt(dense->least_eigenvalue) + dense->shrinkage);
    double sigma = lambda * ratio / sqrt(2 * log(4 * (double)(fast->n - 1)));
    fl_bound bound = flsa_bound_of(fast, sigma, NAN);
    ck_assert_double_eq_tol(bound.lambda / lambda, 1, 1e-9);
    ck_assert_double_eq_tol(bound.lower, 0.5, 1e-8);
    ck_assert_double_eq(flsa_bound_of(fast, sigma, bound.lambda).lower, bound.lower);
    ck_assert_double_eq_tol(flsa_bound_of(fast, sigma / 2, lambda / 2).lower, 0.5, 1e-8);
    ck_assert_double_eq(flsa_bound_of(fast, sigma, 1.001 * lambda).lower, 0);
}

START_TEST(agrees_with_the_dense_definitions)
{
    fl_random random = fl_random_stream(1, 0);
    size_t holding = 0, strong = 0, cases = 1000;
    for (size_t i = 0; i < cases; i++) {
        double truth[MOST];
        size_t n = 2 + fl_random_below(&random, i % 2 ? MOST - 1 : 8);
        draw_truth(&random, n, 1 + fl_random_below(&random, 12), truth);
        fl_diagnosis fast = fl_diagnose(n, truth);
        dense_diagnosis dense = diagnose_densely(n, truth);
        ck_assert_uint_eq(fast.jumps, (size_t)dense.jumps);
        ck_assert_double_eq_tol(fast.norm, dense.norm, 1e-10);
        ck_assert_double_eq_tol(fast.margin, 1 - dense.norm, 1e-10);
        ck_assert_double_eq_tol(fast.column_norm, dense.column_norm, 1e-10);
        ck_assert_double_eq_tol(fast.shrinkage, dense.shrinkage, 1e-10);
        ck_assert_double_eq_tol(least_eigenvalue_of(&fast) / dense.least_eigenvalue, 1, 1e-10);
        ck_assert((fast.staircases == 0) == (dense.norm < 1 - 1e-6));
        ck_assert((fast.staircases == 0) == (fast.norm < 1));
        ck_assert(fast.strong == (dense.strong_norm < 1 - 1e-6));
        if (fast.staircases == 0 && fast.jumps < n - 1)
            assert_theorem_1(&fast, &dense);
        holding += fast.staircases == 0;
        strong += fast.strong;
    }
    ck_assert(strong > 100 && holding > strong + 100 && cases > holding + 100);
}
END_TEST

/* The share of noisy copies whose fit at the bound's penalty has the truth's pattern. */
static double share_recovered(fl_random *random, const fl_diagnosis *d, bool flsa, double sigma,
                              double lambda)
{
    enum { TRIALS = 200 };
    double y[MOST], x[MOST];
    int8_t pattern[MOST];
    fl_levels_signs(d->n, d->truth, pattern);
    fl_series series = fl_series_of(d->n, y, NULL);
    int recovered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < d->n; i++)
            y[i] = d->truth[i] + sigma * fl_random_normal(random);
        fl_status status = (flsa ? fl_chain_fit : fl_preconditioned_fit)(NULL, &series, lambda, x);
        recovered += status == FL_OK && fl_pattern_loss(d->n, pattern, x) == 0;
    }
    return (double)recovered / TRIALS;
}

static fl_bound bound_of(const fl_diagnosis *d, bool flsa, double sigma, double lambda)
{
    return flsa ? flsa_bound_of(d, sigma, lambda) : fl_preconditioned_bound(d, sigma, lambda);
}

START_TEST(fits_recover_as_often_as_promised)
{
    fl_random random = fl_random_stream(2, 0);
    bool flsa = _i;
    for (int checked = 0; checked < 150;) {
        double truth[MOST];
        size_t n = 2 + fl_random_below(&random, 15);
        draw_truth(&random, n, 1 + fl_random_below(&random, 6), truth);
        fl_diagnosis d = fl_diagnose(n, truth);
        double sigma = pow(10, -2 * fl_random_uniform(&random));
        fl_bound bound = bound_of(&d, flsa, sigma, checked % 2 ? NAN : fl_random_uniform(&random));
        if (bound.lower < 0.3)
            continue;
        ck_assert_double_ge(share_recovered(&random, &d, flsa, sigma, bound.lambda),
                            bound.lower - 0.01);
        checked++;
    }
}
END_TEST

/* A block of two samples on a staircase attains the bound. */
START_TEST(a_staircase_defeats_the_flsa_half_of_the_time_unless_there_is_no_noise)
{
    const double truth[] = {0, 0, 1, 1, 2, 2}, sigmas[] = {0, 1e-3};
    fl_experiment experiment = {6, truth, 2, sigmas, 4000, 0, {[FL_METHOD_FLSA] = true}};
    fl_outcome outcomes[2 * FL_METHODS];
    ck_assert_int_eq(fl_simulate(NULL, &experiment, outcomes), FL_OK);
    fl_diagnosis d = fl_diagnose(6, truth);
    for (int s = 0; s < 2; s++)
        ck_assert_double_eq_tol(flsa_bound_of(&d, sigmas[s], NAN).upper, outcomes[s].recovery,
                                0.03);
}
END_TEST

START_TEST(bounds_do_not_depend_on_the_unit)
{
    const double units[] = {1e-300, 1e300}, unit = units[_i];
    const double truth[] = {0, 0, 1, 1, 0, 0}, scaled[] = {0, 0, unit, unit, 0, 0};
    fl_diagnosis plain = fl_diagnose(6, truth), other = fl_diagnose(6, scaled);
    for (int flsa = 0; flsa < 2; flsa++) {
        fl_bound expected = bound_of(&plain, flsa, 0.07, NAN);
        fl_bound bound = bound_of(&other, flsa, 0.07 * unit, NAN);
        ck_assert(expected.lower > 0.1 && expected.lower < 0.99);
        ck_assert_double_eq_tol(bound.lower, expected.lower, 1e-12);
        ck_assert_double_eq_tol(bound.lambda / unit, expected.lambda, 1e-12);
    }
}
END_TEST

static fl_status bound_job(const fl_context *ctx, void *diagnosis)
{
    fl_bound bound;
    return fl_flsa_bound(ctx, diagnosis, 0.01, NAN, &bound);
}

/* With every boundary a jump, the eigenvalues are 1 / (2 sin(k pi / 2n))^2. */
START_TEST(long_signals_keep_their_digits)
{
    enum { N = 200000 };
    static double truth[N];
    for (size_t i = 0; i < N; i++)
        truth[i] = (double)(i % 2);
    fl_diagnosis d = fl_diagnose(N, truth);
    ck_assert_double_eq_tol(least_eigenvalue_of(&d) * pow(2 * cos(M_PI / (2 * N)), 2), 1, 1e-12);
    assert_survives_faults(bound_job, &d);

    for (size_t i = 0; i < N; i++)
        truth[i] = i == N - 1;
    d = fl_diagnose(N, truth);
    ck_assert(d.staircases == 0 && d.norm < 1 && d.margin == 1.0 / (N - 1));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, agrees_with_the_dense_definitions);
    tcase_add_loop_test(tests, fits_recover_as_often_as_promised, 0, 2);
    tcase_add_test(tests, a_staircase_defeats_the_flsa_half_of_the_time_unless_there_is_no_noise);
    tcase_add_loop_test(tests, bounds_do_not_depend_on_the_unit, 0, 2);
    tcase_add_test(tests, long_signals_keep_their_digits);
}
