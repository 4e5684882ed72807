/* Trend filtering, against a certificate that shares no code with the solver. */
#include "core/trend/trend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/chain/chain.h"
#include "tests/support/faults.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { MOST = 20000 };

/* Sorted samples of one group, and their fit. */
typedef struct {
    size_t n, order;
    double lambda;
    bool correlated;
    double t[MOST], y[MOST], w[MOST], x[MOST];
    uint32_t knots[MOST];
    fl_trend fit;
} example;

static example e, other;

static fl_status fit_example(const fl_context *ctx, void *argument)
{
    example *p = argument;
    fl_layout layout = {.n = p->n, .n_groups = 1};
    fl_signal signal;
    p->fit = (fl_trend){.correlated = p->correlated, .x = p->x, .knots = p->knots};
    fl_status status = fl_signal_gather(ctx, &layout, p->y, p->w, true, &signal);
    if (status == FL_OK)
        status = fl_trend_fit(ctx, &signal, p->t, p->order, p->lambda, &p->fit);
    fl_signal_release(ctx, &signal);
    return status;
}

static void fit(example *p)
{
    ck_assert_int_eq(fit_example(NULL, p), FL_OK);
    ck_assert(p->fit.gap >= 0 && p->fit.gap <= FL_TREND_GAP);
}

static void draw(fl_random *random, signal_shape shape, size_t n, size_t order, bool uneven)
{
    e.n = n;
    e.order = order;
    e.correlated = false;
    draw_signal(random, shape, n, e.y);
    draw_weights(random, n, e.w);
    for (size_t i = 0; i < n; i++) {
        e.t[i] = i == 0 ? 7 : e.t[i - 1] + (uneven ? 0.1 + 2 * fl_random_uniform(random) : 1);
        e.w[i] = uneven ? e.w[i] : 1;
    }
}

/* ---- The certificate ---- */

typedef long double wide;

/* The observed samples, with those at one position pooled. */
static struct {
    size_t n, first_sample[MOST];
    wide t[MOST], w[MOST], x[MOST], residual[MOST];
    wide squares;
} points;

static void pool_points(const example *p)
{
    size_t n = 0;
    points.squares = 0;
    for (size_t i = 0; i < p->n; i++) {
        if (isnan(p->y[i]) || p->w[i] == 0)
            continue;
        if (n == 0 || p->t[i] != points.t[n - 1]) {
            for (points.first_sample[n] = i;
                 points.first_sample[n] > 0 && p->t[points.first_sample[n] - 1] == p->t[i];)
                points.first_sample[n]--;
            points.t[n] = p->t[i];
            points.x[n] = p->x[i];
            points.w[n] = points.residual[n] = 0;
            n++;
        }
        ck_assert(p->x[i] == points.x[n - 1]);
        wide miss = (wide)p->y[i] - p->x[i];
        points.w[n - 1] += p->w[i];
        points.residual[n - 1] += p->w[i] * miss;
        points.squares += p->w[i] * miss * miss;
    }
    points.n = n;
}

/* v becomes D v, as the definition has it. With `sign` 1 it bounds each term's size instead. */
static void take_differences(size_t order, wide sign, wide *v)
{
    for (size_t j = 1; j <= order + 1; j++)
        for (size_t i = 0; i + j < points.n; i++)
            v[i] = (v[i + 1] + sign * v[i]) * (j > order ? 1 : j / (points.t[i + j] - points.t[i]));
}

/* v becomes u with D'u = v in all but its last order + 1 rows. */
static void solve_transposed(size_t order, wide *v)
{
    for (size_t j = 1; j <= order + 1; j++) {
        wide sum = 0;
        for (size_t i = 0; i + j < points.n; i++) {
            sum -= v[i];
            v[i] = sum * (j > order ? 1 : (points.t[i + j] - points.t[i]) / j);
        }
    }
}

/* v, of `rows` values, becomes D'v. */
static void apply_transposed(size_t order, size_t rows, wide *v)
{
    for (size_t j = order + 1; j > 0; j--, rows++) {
        wide before = 0;
        for (size_t i = 0; i <= rows; i++) {
            wide own = i == rows ? 0 : v[i] * (j > order ? 1 : j / (points.t[i + j] - points.t[i]));
            v[i] = before - own;
            before = own;
        }
    }
}

/* Takes from v the weights times a polynomial, so that D'u = v has a solution. */
static void remove_polynomial(size_t order, wide *v)
{
    static wide basis[FL_TREND_MAX_ORDER + 1][MOST];
    for (size_t j = 0; j <= order; j++) {
        for (size_t i = 0; i < points.n; i++)
            basis[j][i] = j == 0 ? 1 : basis[j - 1][i] * (points.t[i] - points.t[points.n / 2]);
        for (size_t l = 0; l <= j; l++) {
            wide product = 0, norm = 0;
            for (size_t i = 0; i < points.n; i++) {
                product += basis[l][i] * (l < j ? points.w[i] * basis[j][i] : v[i]);
                norm += points.w[i] * basis[l][i] * basis[l][i];
            }
            for (size_t i = 0; i < points.n; i++)
                *(l < j ? &basis[j][i] : &v[i]) -=
                    product / norm * basis[l][i] * (l < j ? 1 : points.w[i]);
        }
    }
}

/* Asserts that D x is 0 but at the knots, that the objective is as reported, and that a feasible
 * dual u proves it: the gap is 1/2 sum (r - D'u)^2 / w + sum (lambda |D x| - u D x). */
static void assert_optimal(const example *p)
{
    static wide jumps[MOST], rounding[MOST], u[MOST];
    pool_points(p);
    size_t rows = points.n > p->order + 1 ? points.n - p->order - 1 : 0, listed = 0;
    wide size = 0, lambda = p->fit.lambda, penalty = 0, slack = 0, largest = lambda, gap = 0;
    for (size_t i = 0; i < points.n; i++)
        size = fmaxl(size, fabsl(points.x[i]));
    for (size_t i = 0; i < points.n; i++) {
        jumps[i] = points.x[i];
        rounding[i] = 1e-13 * size;
        u[i] = points.residual[i];
    }
    take_differences(p->order, -1, jumps);
    take_differences(p->order, 1, rounding);
    if (rows > 0)
        remove_polynomial(p->order, u);
    solve_transposed(p->order, u);
    for (size_t i = 0; i < rows; i++) {
        bool is_knot = listed < p->fit.n_knots && p->knots[listed] == points.first_sample[i + 1];
        listed += is_knot;
        if (!is_knot && fabsl(jumps[i]) > rounding[i])
            ck_abort_msg("row %zu jumps by %Lg and is no knot", i, jumps[i]);
        if (is_knot && fabsl(fabsl(u[i]) - lambda) > 1e-5 * lambda)
            ck_abort_msg("row %zu is a knot, but its dual is %Lg lambda", i, u[i] / lambda);
        jumps[i] = is_knot ? jumps[i] : 0;
        penalty += lambda * fabsl(jumps[i]);
        slack += is_knot * lambda * rounding[i];
        largest = fmaxl(largest, fabsl(u[i]));
    }
    ck_assert_uint_eq(listed, p->fit.n_knots);
    for (size_t i = 0; i < rows; i++) {
        u[i] *= largest > 0 ? lambda / largest : 0;
        gap += lambda * fabsl(jumps[i]) - u[i] * jumps[i];
    }
    if (rows > 0)
        apply_transposed(p->order, rows, u);
    for (size_t i = 0; i < points.n; i++) {
        wide miss = points.residual[i] - (rows > 0 ? u[i] : 0);
        gap += miss * miss / points.w[i] / 2;
    }
    wide objective = points.squares / 2 + penalty;
    slack += 1e-24 * size * size * p->n;
    ck_assert_ldouble_le(fabsl(objective - p->fit.objective), 1e-9 * objective + slack);
    ck_assert_msg(gap <= FL_TREND_GAP * objective + slack,
                  "gap %Lg at n %zu, order %zu, lambda %Lg", gap / objective, p->n, p->order,
                  lambda);
}

/* ---- Fits ---- */

/* The certificate's sums run over the whole signal, which limits its length at the higher orders.
 */
START_TEST(random_problems_are_certified)
{
    static const size_t longest[] = {2000, 2000, 400, 120};
    fl_random random = fl_random_stream(1, (uint64_t)_i);
    for (size_t trial = 0; trial < 400; trial++) {
        size_t n = 1 + fl_random_below(&random, trial % 3 ? 20 : longest[_i]);
        draw(&random, (signal_shape)fl_random_below(&random, SHAPE_RAMP), n, (size_t)_i, trial % 2);
        for (size_t i = 1; i < n && trial % 5 < 2; i++) {
            size_t mishap = fl_random_below(&random, 12);
            e.t[i] = mishap < 3 ? e.t[i - 1] : e.t[i];
            e.y[i] = mishap == 2 || mishap == 3 ? NAN : e.y[i];
            e.w[i] = mishap == 4 ? 0 : e.w[i];
        }
        double power = fl_random_uniform(&random);
        e.lambda = trial % 7 == 0 ? NAN : 0.03 * pow(30 * pow((double)n, _i + 1), power * power);
        e.correlated = trial % 21 == 7;
        fit(&e);
        assert_optimal(&e);
    }
}
END_TEST

/* A fit's residuals, added to any spline with its knots and signs, have that spline as their fit.
 * Here they are made outright, so the answer is known where no certificate in long doubles could
 * reach: u is a sine that touches lambda at each knot, and y = x + D'u. */
START_TEST(long_pieces_have_exact_knots)
{
    enum { LENGTH = 2000, PIECES = 10 };
    static wide u[MOST], x[MOST];
    fl_random random = fl_random_stream(2, 0);
    size_t order = (size_t)_i, n = (size_t)PIECES * LENGTH, rows = n - order - 1;
    draw(&random, SHAPE_NOISE, n, order, false);
    e.lambda = pow(LENGTH / M_PI, _i + 1);
    pool_points(&e);
    memset(x, 0, sizeof x);
    for (size_t i = 0; i < rows; i++) {
        /* The outer half waves are flattened, so that D'u stays small at the ends. */
        wide wave = sinl(3.14159265358979323846L * (i + 1) / LENGTH);
        bool is_outer = i + 1 < LENGTH / 2 || i + 1 > n - LENGTH / 2;
        u[i] = e.lambda * wave * (is_outer ? powl(1 - powl(1 - wave * wave, 3), 3) : 1);
        if ((i + 1) % LENGTH == LENGTH / 2)
            x[i + order + 1] = wave * 50 / powl(LENGTH, order);
    }
    apply_transposed(order, rows, u);
    for (size_t j = 0; j <= order; j++)
        for (size_t i = 1; i < n; i++)
            x[i] += x[i - 1];
    for (size_t i = 0; i < n; i++)
        e.y[i] = (double)(x[i] + u[i]);
    fit(&e);
    ck_assert_uint_eq(e.fit.n_knots, PIECES);
    for (size_t k = 0; k < PIECES; k++)
        ck_assert_uint_eq(e.knots[k], k * LENGTH + LENGTH / 2);
    for (size_t i = 0; i < n; i++)
        if (fabsl(e.x[i] - x[i]) > 1e-6)
            ck_abort_msg("sample %zu is off by %Lg", i, e.x[i] - x[i]);
}
END_TEST

START_TEST(a_fast_wave_is_fitted)
{
    fl_random random = fl_random_stream(3, 0);
    draw(&random, SHAPE_NOISE, MOST, (size_t)_i, false);
    for (size_t i = 0; i < e.n; i++)
        e.y[i] += 2 * sin((double)i / 8);
    e.lambda = NAN;
    fit(&e);
    double squares = 0;
    for (size_t i = 0; i < e.n; i++)
        squares += pow(e.x[i] - 2 * sin((double)i / 8), 2);
    ck_assert_double_lt(squares / (double)e.n, 0.3);
}
END_TEST

START_TEST(order_0_is_the_fused_lasso)
{
    fl_random random = fl_random_stream(4, 0);
    draw(&random, SHAPE_STEPS, 3000, 0, true);
    e.lambda = 3;
    fit(&e);
    fl_series series = fl_series_of(e.n, e.y, e.w);
    ck_assert_int_eq(fl_chain_fit(NULL, &series, e.lambda, other.x), FL_OK);
    ck_assert_mem_eq(e.x, other.x, e.n * sizeof(double));
}
END_TEST

START_TEST(tiny_and_huge_penalties_are_taken)
{
    static const double lambdas[] = {0, 5e-324, 1e-300, 1e-25, 1e-17, 1e-12, 1e-7, 1e30, 1.7e308};
    fl_random random = fl_random_stream(5, 0);
    draw(&random, SHAPE_SINE, 100, (size_t)_i, true);
    for (int j = 0; j < COUNT(lambdas); j++) {
        e.lambda = lambdas[j];
        fit(&e);
        ck_assert_uint_eq(e.fit.n_knots, e.lambda > 1 ? 0 : e.n - e.order - 1);
        for (size_t i = 0; i < e.n && e.lambda < 1; i++)
            ck_assert_double_le(fabs(e.x[i] - e.y[i]),
                                e.lambda < 1e-20 ? 0 : 1e5 * e.lambda + 1e-10);
    }
}
END_TEST

START_TEST(a_polynomial_is_its_own_fit_at_missing_samples_too)
{
    fl_random random = fl_random_stream(6, 0);
    draw(&random, SHAPE_NOISE, 5000, (size_t)_i, true);
    for (size_t i = 0; i < e.n; i++) {
        other.y[i] = 0.3 + pow(e.t[i] / 1000 - 2, _i);
        e.y[i] = i < 50 || i > e.n - 50 || i % 100 > 80 ? NAN : other.y[i];
    }
    static const double lambdas[] = {NAN, 1e-9, 1, 1e20};
    for (int j = 0; j < COUNT(lambdas); j++) {
        e.lambda = lambdas[j];
        fit(&e);
        ck_assert_uint_eq(e.fit.n_knots, 0);
        for (size_t i = 0; i < e.n; i++)
            if (fabs(e.x[i] - other.y[i]) > 1e-12)
                ck_abort_msg("sample %zu is off by %g", i, e.x[i] - other.y[i]);
    }
}
END_TEST

START_TEST(units_and_offsets_change_nothing)
{
    static const struct {
        double y_unit, y_offset, t_unit, t_offset, w_unit;
    } changes[] = {{1e150, 0, 1e-50, 0, 1e-100}, {-3e-170, 0, 60, 1.7e9, 7e90}, {1, 1e9, 1, 0, 1}};
    fl_random random = fl_random_stream(7, 0);
    draw(&random, SHAPE_SINE, 500, (size_t)_i, true);
    e.lambda = NAN;
    fit(&e);
    for (int j = 0; j < COUNT(changes); j++) {
        other = e;
        for (size_t i = 0; i < e.n; i++) {
            other.y[i] = e.y[i] * changes[j].y_unit + changes[j].y_offset;
            other.t[i] = e.t[i] * changes[j].t_unit + changes[j].t_offset;
            other.w[i] *= changes[j].w_unit;
        }
        fit(&other);
        ck_assert_uint_eq(other.fit.n_knots, e.fit.n_knots);
        ck_assert_mem_eq(other.knots, e.knots, e.fit.n_knots * sizeof *e.knots);
        for (size_t i = 0; i < e.n; i++)
            ck_assert_double_eq_tol((other.x[i] - changes[j].y_offset) / changes[j].y_unit, e.x[i],
                                    1e-5);
    }
}
END_TEST

START_TEST(a_noiseless_corner_is_certified_at_a_small_lambda)
{
    fl_random random = fl_random_stream(8, 0);
    draw(&random, SHAPE_NOISE, 5000, (size_t)_i, false);
    for (size_t i = 0; i < e.n; i++)
        e.y[i] = fabs((double)i / 5000 - 0.3);
    e.lambda = 0.01;
    fit(&e);
    for (size_t i = 0; i < e.n; i++)
        if (fabs(e.x[i] - e.y[i]) > 0.003)
            ck_abort_msg("sample %zu is off by %g", i, e.x[i] - e.y[i]);
}
END_TEST

/* The other samples are lost in the rounding of the wild one. */
START_TEST(what_doubles_cannot_prove_is_refused)
{
    fl_random random = fl_random_stream(8, 0);
    draw(&random, SHAPE_NOISE, 100, 3, true);
    e.y[_i < 2 ? 0 : 50] = 9.9e37;
    e.lambda = _i % 2 ? NAN : 1;
    ck_assert_int_eq(fit_example(NULL, &e), FL_ENOCONVERGE);
}
END_TEST

START_TEST(a_chosen_lambda_is_certified_across_long_gaps)
{
    fl_random random = fl_random_stream(12, 0);
    for (int trial = 0; trial < 100; trial++) {
        draw(&random, SHAPE_WALK, 150, 3, false);
        for (size_t i = 1; i < e.n; i++)
            e.t[i] = e.t[i - 1] + (fl_random_below(&random, 30) ? 1 : 2000);
        e.lambda = NAN;
        fit(&e);
    }
}
END_TEST

START_TEST(every_fault_is_survived)
{
    fl_random random = fl_random_stream(9, 0);
    draw(&random, SHAPE_SINE, _i % 2 ? 4000 : 30, (size_t)_i, true);
    e.lambda = _i % 2 ? 1e4 : NAN;
    assert_survives_faults(fit_example, &e);
}
END_TEST

/* ---- The chosen lambda ---- */

static double truth_at(int shape, double s)
{
    switch (shape) {
    case 0:
        return 6 * exp(-5 * s) * cos(30 * s);
    case 1:
        return 4 * sqrt(fabs(s - 0.37)) + 3 * (s > 0.8);
    case 2:
        return 3 / (1 + exp(40 * (0.5 - s))) + 2 * sin(40 * s * s);
    default:
        return 12 * fabs(fmod(4 * s, 1) - 0.5);
    }
}

static double squared_error(int shape)
{
    double total = 0;
    for (size_t i = 0; i < e.n; i++)
        total += e.w[i] * pow(e.x[i] - truth_at(shape, e.t[i] / e.t[e.n - 1]), 2);
    return total;
}

typedef enum { NOISE_WHITE, NOISE_CORRELATED, NOISE_HEAVY, NOISE_UNEVEN } noise_kind;

/* Turns white noise into AR(1) of correlation 0.6, Student's t on 3 degrees of freedom, or noise
 * whose sigma swings sevenfold. */
static void shape_noise(fl_random *random, noise_kind kind)
{
    for (size_t i = 1; i < e.n; i++) {
        if (kind == NOISE_CORRELATED)
            e.y[i] = 0.6 * e.y[i - 1] + 0.8 * e.y[i];
        if (kind == NOISE_HEAVY)
            e.y[i] = draw_student(random);
        if (kind == NOISE_UNEVEN)
            e.y[i] *= exp(sin((double)i / 40));
    }
}

/* The mean ratio of the chosen lambda's squared error to the least. */
static double error_over_least(size_t order, noise_kind kind)
{
    enum { TRIALS = 16 };
    fl_random random = fl_random_stream(10, order);
    double ratios = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        int shape = trial % 4;
        draw(&random, SHAPE_NOISE, 1000, order, trial / 4 % 2);
        e.correlated = kind == NOISE_CORRELATED;
        shape_noise(&random, kind);
        for (size_t i = 0; i < e.n; i++)
            e.y[i] = truth_at(shape, e.t[i] / e.t[e.n - 1]) + e.y[i] / sqrt(e.w[i]) / 2;
        e.lambda = NAN;
        fit(&e);
        double chosen = e.fit.lambda, error = squared_error(shape), least = error;
        for (int step = -12; step <= 12; step++) {
            e.lambda = chosen * exp2(step * ((double)order + 0.5) / 6);
            fit(&e);
            least = fmin(least, squared_error(shape));
        }
        ratios += error / least / TRIALS;
    }
    return ratios;
}

START_TEST(the_chosen_lambda_is_near_the_best)
{
    ck_assert_double_lt(error_over_least((size_t)_i, NOISE_WHITE), 1.1);
}
END_TEST

START_TEST(correlated_noise_is_not_taken_for_trend)
{
    ck_assert_double_lt(error_over_least((size_t)_i, NOISE_CORRELATED), 1.5);
}
END_TEST

START_TEST(heavy_tails_are_not_taken_for_trend)
{
    ck_assert_double_lt(error_over_least((size_t)_i, NOISE_HEAVY), 1.6);
}
END_TEST

START_TEST(uneven_noise_is_not_taken_for_trend)
{
    ck_assert_double_lt(error_over_least((size_t)_i, NOISE_UNEVEN), 1.4);
}
END_TEST

/* Wherever it lies, and however far, the lambda chosen with it still suits the other samples. */
START_TEST(one_wild_sample_does_not_spoil_the_rest)
{
    static const size_t places[] = {0, 1, 2, 700, 1999};
    fl_random random = fl_random_stream(14, 0);
    draw(&random, SHAPE_NOISE, 2000, (size_t)_i, false);
    for (size_t i = 0; i < e.n; i++)
        e.y[i] += truth_at(0, e.t[i] / e.t[e.n - 1]);
    e.lambda = NAN;
    fit(&e);
    double error = squared_error(0);
    for (int k = 0; k < 3 * COUNT(places); k++) {
        other = e;
        other.lambda = NAN;
        other.y[places[k / 3]] += (double[]){30, -1e3, 1e6}[k % 3];
        fit(&other);
        e.lambda = other.fit.lambda;
        fit(&e);
        ck_assert_double_lt(squared_error(0), 2.5 * error);
    }
}
END_TEST

START_TEST(a_noisy_stretch_is_not_interpolated)
{
    fl_random random = fl_random_stream(13, 0);
    draw(&random, SHAPE_NOISE, 2000, (size_t)_i, false);
    for (size_t i = 0; i < e.n; i++)
        e.y[i] = sin((double)i / 200) + e.y[i] * (i < e.n * 2 / 3 ? 0.05 : 0.5);
    e.lambda = NAN;
    fit(&e);
    ck_assert_uint_lt(e.fit.n_knots, e.n / (e.order > 0 ? 10 : 4));
}
END_TEST

START_TEST(rounded_data_are_not_interpolated)
{
    fl_random random = fl_random_stream(11, 0);
    draw(&random, SHAPE_NOISE, 3000, (size_t)_i, false);
    for (size_t i = 0; i < e.n; i++)
        e.y[i] = round(3 * sin((double)i / 500) + 0.3 * e.y[i]);
    e.lambda = NAN;
    fit(&e);
    ck_assert_uint_lt(e.fit.n_knots, e.n / 10);
}
END_TEST

void add_tests(TCase *tests)
{
    enum { ORDERS = FL_TREND_MAX_ORDER + 1 };
    tcase_add_loop_test(tests, random_problems_are_certified, 0, ORDERS);
    tcase_add_loop_test(tests, long_pieces_have_exact_knots, 0, ORDERS);
    tcase_add_loop_test(tests, a_fast_wave_is_fitted, 0, ORDERS);
    tcase_add_test(tests, order_0_is_the_fused_lasso);
    tcase_add_loop_test(tests, tiny_and_huge_penalties_are_taken, 0, ORDERS);
    tcase_add_loop_test(tests, a_polynomial_is_its_own_fit_at_missing_samples_too, 0, ORDERS);
    tcase_add_loop_test(tests, units_and_offsets_change_nothing, 0, ORDERS);
    tcase_add_loop_test(tests, a_noiseless_corner_is_certified_at_a_small_lambda, 0, ORDERS);
    tcase_add_test(tests, a_chosen_lambda_is_certified_across_long_gaps);
    tcase_add_loop_test(tests, what_doubles_cannot_prove_is_refused, 0, 4);
    tcase_add_loop_test(tests, every_fault_is_survived, 0, ORDERS);
    tcase_add_loop_test(tests, the_chosen_lambda_is_near_the_best, 0, ORDERS);
    tcase_add_loop_test(tests, correlated_noise_is_not_taken_for_trend, 0, ORDERS);
    tcase_add_loop_test(tests, heavy_tails_are_not_taken_for_trend, 0, ORDERS);
    tcase_add_loop_test(tests, uneven_noise_is_not_taken_for_trend, 0, ORDERS);
    tcase_add_loop_test(tests, one_wild_sample_does_not_spoil_the_rest, 0, ORDERS);
    tcase_add_loop_test(tests, a_noisy_stretch_is_not_interpolated, 0, ORDERS);
    tcase_add_loop_test(tests, rounded_data_are_not_interpolated, 0, ORDERS);
}
