#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/chain/chain.h"
#include "core/regression/grid.h"
#include "core/regression/quantised.h"
#include "core/signal/levels.h"
#include "tests/support/designs.h"
#include "tests/support/faults.h"
#include "tests/support/host.h"
#include "tests/support/regression_gap.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { MOST = 300 };

typedef struct {
    fl_regression_fit fit;
    double scaled[MOST], coefficients[MOST], fitted[MOST];
} answer;

static void solve(const fl_regression *data, fl_penalty penalty, answer *out)
{
    fl_grid grid = fl_grid_of(penalty);
    out->fit = (fl_regression_fit){.scaled_coefficients = out->scaled,
                                   .coefficients = out->coefficients,
                                   .fitted = out->fitted,
                                   .wants_kkt_residual = true};
    ck_assert_int_eq(fl_regression_solve(NULL, data, &grid, (fl_new_rows){0}, &out->fit), FL_OK);
}

static size_t free_segments(size_t p, const double *beta)
{
    return fl_free_segments(&(fl_least_squares){.p = p}, beta);
}

/* Odd seeds have a grid of four, so that fits also start from unrelated ones. */
static void solve_awkward_problem(uint64_t seed, bool has_groups)
{
    fl_random random = fl_random_stream(seed, 0);
    test_design design = draw_awkward_design(&random, 30, 40);
    if (has_groups)
        draw_column_groups(&random, 1 + fl_random_below(&random, 12), &design);
    fl_grid grid = {0};
    ck_assert_int_eq(fl_grid_complete(NULL, &design.data, &grid), FL_OK);
    double largest = grid.lambda1.values[0], scaled[4][40];
    size_t side = grid.lambda1.count = grid.lambda2.count = 1 + seed % 2;
    for (size_t i = 0; i < side; i++) {
        grid.lambda1.values[i] = draw_penalty(&random, largest);
        grid.lambda2.values[i] = draw_penalty(&random, largest);
    }
    fl_regression_fit fits[4];
    for (size_t i = 0; i < 4; i++)
        fits[i] = (fl_regression_fit){.scaled_coefficients = scaled[i]};
    fl_status status = fl_regression_solve(NULL, &design.data, &grid, (fl_new_rows){0}, fits);
    ck_assert_msg(status == FL_OK, "seed %d: status %d", (int)seed, status);
    for (size_t i = 0; i < side * side; i++)
        assert_optimal_regression(&design.data, &fits[i], seed);
    design_free(&design);
}

START_TEST(awkward_problems_are_solved)
{
    for (uint64_t seed = 0; seed < (_i ? 1500 : 3000); seed++)
        solve_awkward_problem(seed, _i);
}
END_TEST

/* With no penalty, these interpolate by coefficients of 1e10, whose rounding is the residual. */
START_TEST(barely_regular_problems_are_solved)
{
    solve_awkward_problem(11033, false);
    solve_awkward_problem(29159, false);
}
END_TEST

START_TEST(larger_problems_are_solved)
{
    static const fl_penalty penalties[] = {{0.02, 0.1}, {1e-4, 1e-3}, {0, 0.01}, {0.003, 0}};
    for (size_t wide = 0; wide < 2; wide++) {
        fl_random random = fl_random_stream(1, wide);
        test_design design =
            draw_design(&random, (design_kind)_i, wide ? 80 : 300, wide ? 300 : 160);
        for (int k = 0; k < COUNT(penalties); k++) {
            answer out;
            solve(&design.data, penalties[k], &out);
            assert_optimal_regression(&design.data, &out.fit, wide);
            ck_assert_double_le(out.fit.kkt_residual, 1e-12);
        }
        design_free(&design);
    }
}
END_TEST

/* Columns of any length, one of them 0 and one with a single entry, and rows that fill no block. */
START_TEST(quantised_products_have_their_stated_error)
{
    enum { N = 150, P = 400 };
    fl_random random = fl_random_stream(9, 0);
    test_design drawn = draw_design(&random, DESIGN_INDEPENDENT, N, P);
    double norms[P], exact[P], quantised_products[P], squares = 0;
    fl_least_squares problem = {N, P, drawn.x, drawn.y, .norms = norms};
    for (size_t j = 0; j < P; j++) {
        for (size_t i = 0; i < N; i++)
            drawn.x[j * N + i] *= j < 2 ? (double)(i < j) : pow(0.9, (double)j);
        norms[j] = sqrt(fl_squared_length(N, drawn.x + j * N));
    }
    int16_t *quantised;
    ck_assert_int_eq(fl_quantised_new(NULL, &problem, &quantised), FL_OK);
    fl_quantised_correlate(&problem, quantised, problem.b, quantised_products);
    fl_least_squares_correlate(&problem, problem.b, exact);
    ck_assert_double_eq(quantised_products[0], 0);
    for (size_t j = 1; j < P; j++)
        squares +=
            pow((quantised_products[j] - exact[j]) / norms[j], 2) / fl_squared_length(N, problem.b);
    ck_assert_double_eq_tol(sqrt(squares / P), FL_QUANTISED_ERROR, 0.2 * FL_QUANTISED_ERROR);
    fl_free(NULL, quantised);
    design_free(&drawn);
}
END_TEST

/* The peak of memory shows that the quantised copy was made. */
START_TEST(a_large_path_is_solved_with_quantised_products)
{
    enum { WIDE = 2100, TALL = 250, STAGES = 5 };
    fl_random random = fl_random_stream(10, 0);
    test_design design =
        draw_design(&random, _i % 2 ? DESIGN_SPECTRA : DESIGN_INDEPENDENT, TALL, WIDE);
    draw_outcomes(&random, FL_POISSON, 1, 1, &design);
    design.data.family = _i < 2 ? FL_GAUSSIAN : FL_POISSON;
    draw_column_groups(&random, 500, &design);
    fl_regression_fit fits[STAGES];
    static double scaled[STAGES][WIDE];
    for (size_t k = 0; k < STAGES; k++)
        fits[k] = (fl_regression_fit){.scaled_coefficients = scaled[k]};
    fl_grid grid = {{STAGES, {0.3, 0.1, 0.05, 0.02, 0.01}}, {1, {0.3}}};
    test_host host;
    ck_assert_int_eq(
        fl_regression_solve(test_host_init(&host, 1), &design.data, &grid, (fl_new_rows){0}, fits),
        FL_OK);
    ck_assert_uint_gt(host.peak_bytes, (size_t)10 * TALL * WIDE);
    ck_assert_uint_eq(host.live_blocks, 0);
    assert_optimal_regression(&design.data, &fits[STAGES - 1], 10);
    design_free(&design);
}
END_TEST

START_TEST(the_judge_rejects_near_misses)
{
    fl_random random = fl_random_stream(2, 0);
    test_design design = draw_design(&random, DESIGN_SPECTRA, 40, 100);
    fl_penalty penalty = {0.01, 0.05};
    answer out;
    solve(&design.data, (fl_penalty){0.01, 0.0502}, &out);
    ck_assert_double_gt(judge_regression(&design.data, penalty, out.scaled).gap, 1e-9);
    solve(&design.data, penalty, &out);
    ck_assert_double_lt(judge_regression(&design.data, penalty, out.scaled).gap, 1e-12);
    size_t end = fl_run_end(out.scaled, 0, 100);
    out.scaled[end] = out.scaled[0];
    ck_assert_double_gt(judge_regression(&design.data, penalty, out.scaled).gap, 1e-9);
    design_free(&design);
}
END_TEST

static test_design identity_design(size_t n)
{
    test_design design = design_new(n, n);
    design.data.standardize = design.data.intercept = false;
    for (size_t i = 0; i < n; i++)
        design.x[i * n + i] = 1;
    return design;
}

/* Quantised signals put many optima on the edge of their face. */
START_TEST(the_identity_gives_the_flsa)
{
    enum { N = 60 };
    test_design design = identity_design(N);
    for (uint64_t seed = 0; seed < 100; seed++) {
        fl_random random = fl_random_stream(seed, 0);
        draw_signal(&random, (signal_shape)_i, N, design.y);
        double lambda1 = 0.05 * (double)(seed % 3), lambda2 = 0.05 * (double)(seed % 10), flsa[N];
        fl_series series = fl_series_of(N, design.y, NULL);
        ck_assert_int_eq(fl_chain_fit(NULL, &series, lambda2, flsa), FL_OK);
        fl_levels_shrink(N, lambda1, flsa);
        answer out;
        solve(&design.data, (fl_penalty){lambda1 / N, lambda2 / N}, &out);
        for (size_t j = 0; j < N; j++) {
            bool tied = j > 0 && fabs(flsa[j] - flsa[j - 1]) < 1e-12;
            if (fabs(out.scaled[j] - flsa[j]) > 1e-13 ||
                (out.scaled[j] == 0) != (fabs(flsa[j]) < 1e-12) ||
                (j > 0 && out.scaled[j] == out.scaled[j - 1]) != tied)
                ck_abort_msg("seed %d at %zu: %.17g for %.17g", (int)seed, j, out.scaled[j],
                             flsa[j]);
        }
    }
    design_free(&design);
}
END_TEST

/* At 0, moving either coefficient alone gains 1/2 a unit and costs 1, so coordinate descent stays
 * there, with an objective of 1/2. Moving both costs nothing. */
START_TEST(it_passes_where_coordinate_descent_stalls)
{
    test_design design = identity_design(2);
    design.y[0] = design.y[1] = 1;
    fl_penalty penalty = {0, 1};
    for (int k = 0; k < 4; k++) {
        double moved[2] = {0, 0};
        moved[k / 2] = k % 2 ? 1e-3 : -1e-3;
        ck_assert_double_gt(judge_regression(&design.data, penalty, moved).objective, 0.5);
    }
    answer out;
    solve(&design.data, penalty, &out);
    ck_assert_double_eq_tol(out.scaled[0], 1, 1e-15);
    ck_assert_double_eq(out.scaled[1], out.scaled[0]);
    design_free(&design);
}
END_TEST

/* x has mean 3 and deviation 2, and its standardised covariance with y is 4. */
START_TEST(one_column_is_soft_thresholded)
{
    const double x[] = {1, 5, 1, 5}, y[] = {7, 13, 5, 15};
    fl_regression data = {4, 1, x, y, .standardize = true, .intercept = true};
    answer out;
    solve(&data, (fl_penalty){1, 99}, &out);
    ck_assert_double_eq_tol(out.scaled[0], 3, 1e-14);
    ck_assert_double_eq_tol(out.coefficients[0], 1.5, 1e-14);
    ck_assert_double_eq_tol(out.fit.intercept, 5.5, 1e-14);
    ck_assert_double_eq_tol(out.fitted[1], 13, 1e-14);
    ck_assert_double_eq_tol(out.fit.objective, 1 + 3, 1e-14);
}
END_TEST

START_TEST(one_row_is_its_own_intercept)
{
    const double x[] = {1, 2, 3}, y[] = {0.1};
    fl_regression data = {1, 3, x, y, .standardize = true, .intercept = true};
    answer out;
    solve(&data, (fl_penalty){0, 0}, &out);
    ck_assert_double_eq(out.fit.intercept, 0.1);
    ck_assert_uint_eq(free_segments(3, out.scaled), 0);
}
END_TEST

/* The second column differs from the first by 2^-30 in one row, which alone can explain y there. */
START_TEST(nearly_collinear_columns_are_told_apart)
{
    const double x[] = {1, 1, 1, 1 + 0x1p-30, 1, 1}, y[] = {1, 3, 2};
    fl_regression data = {3, 2, x, y, .intercept = false};
    answer out;
    solve(&data, (fl_penalty){0, 0}, &out);
    ck_assert_double_eq_tol(out.coefficients[1] * 0x1p-30, 1.5, 1e-5);
    ck_assert_double_eq_tol(out.fit.objective, 0.5 / 6, 1e-6);
}
END_TEST

/* Rows (g, g), (1, 0) and (0, 1), with y = (1, 1, -1), in any unit. The first row wants a sum of
 * 1 / g, so the coefficients are near 0.94 and -0.94 however large g is. */
START_TEST(a_giant_row_is_fitted_or_refused)
{
    double unit = _i ? 1e-40 : 1, beta[2];
    fl_grid grid = fl_grid_of((fl_penalty){0.01 * unit, 0.01 * unit});
    for (int digits = 4; digits < 100; digits++) {
        double g = pow(10, digits);
        const double x[] = {g * unit, g * unit, unit, 0, 0, unit}, y[] = {1, 1, -1};
        fl_regression_fit fit = {.scaled_coefficients = beta};
        fl_status status = fl_regression_solve(NULL, &(fl_regression){3, 2, x, .y = y}, &grid,
                                               (fl_new_rows){0}, &fit);
        ck_assert(status == FL_OK || (status == FL_ENOCONVERGE && digits >= 7));
        if (status == FL_OK)
            ck_assert_double_eq_tol((beta[0] - beta[1]) * unit, 1.88, 1e-7);
    }
}
END_TEST

/* Each of these has values that rounding hides, but none that a fit could use. */
START_TEST(tails_residues_and_lone_giants_are_fitted)
{
    enum { N = 40, P = 12 };
    fl_random random = fl_random_stream(7, 0);
    test_design design = draw_design(&random, DESIGN_INDEPENDENT, N, P);
    design.data.standardize = false;
    for (size_t i = 0; i < N; i++)
        for (size_t j = 0; j < P; j++) {
            double *x = &design.x[i * P + j], t = (double)i, k = (double)j;
            const double values[] = {exp(-(t - 3 * k) * (t - 3 * k)), sin(M_PI * t * (k + 1) / 20),
                                     i == 0 && j == 3 ? 1e30 : *x};
            *x = values[_i];
        }
    answer out;
    solve(&design.data, (fl_penalty){0, 0}, &out);
    assert_optimal_regression(&design.data, &out.fit, 0);
    design_free(&design);
}
END_TEST

/* As totals of fractions are, at any scale, and with a coefficient that fusion keeps from 0. */
START_TEST(a_column_constant_but_for_rounding_is_constant)
{
    enum { N = 30, P = 6 };
    fl_random random = fl_random_stream(8, 0);
    test_design design = draw_design(&random, DESIGN_INDEPENDENT, N, P);
    design.data.standardize = _i & 1;
    design.data.intercept = _i & 2;
    double total = _i == 7 ? 1e20 : 1;
    fl_penalty penalty = {0, _i & 4 ? 0.5 : 1e-30};
    answer exact, rounded;
    for (size_t i = 0; i < N; i++)
        design.x[i * P + 2] = total;
    solve(&design.data, penalty, &exact);
    for (size_t i = 1; i < N; i++)
        design.x[i * P + 2] *= 1 + 0x1p-52 * (double)fl_random_below(&random, 5);
    solve(&design.data, penalty, &rounded);
    ck_assert_mem_eq(rounded.coefficients, exact.coefficients, P * sizeof(double));
    for (size_t i = 0; i < N; i++)
        ck_assert_double_eq_tol(rounded.fitted[i], exact.fitted[i], 1e-13);
    design_free(&design);
}
END_TEST

static void assert_same_fit(size_t p, const answer *expected, const answer *got, double scale)
{
    ck_assert_uint_gt(free_segments(p, expected->scaled), 1);
    ck_assert_uint_eq(free_segments(p, got->scaled), free_segments(p, expected->scaled));
    for (size_t j = 0; j < p; j++)
        ck_assert_double_eq_tol(got->scaled[j] / scale, expected->scaled[j], 1e-12);
}

START_TEST(offsets_and_scales_change_nothing)
{
    static const double cases[][3] = {{1e15, 1, 1},
                                      {0, 1e300, 1e300},
                                      {0, 1e-300, 1e-300},
                                      {1e9, 0x1p900, 0x1p-50},
                                      {0, 0x1p-1060, 0x1p-100}};
    double offset = cases[_i][0], x_scale = cases[_i][1], y_scale = cases[_i][2];
    enum { N = 30, P = 20 };
    fl_random random = fl_random_stream(3, 0);
    test_design design = draw_design(&random, DESIGN_INTEGERS, N, P);
    answer plain, moved;
    solve(&design.data, (fl_penalty){0.01, 0.02}, &plain);
    for (size_t i = 0; i < N; i++) {
        design.y[i] = (design.y[i] + offset) * y_scale;
        for (size_t j = 0; j < P; j++)
            design.x[i * P + j] = (design.x[i * P + j] + offset) * x_scale;
    }
    solve(&design.data, (fl_penalty){0.01 * y_scale, 0.02 * y_scale}, &moved);
    assert_same_fit(P, &plain, &moved, y_scale);
    for (size_t j = 0; j < P; j++)
        ck_assert_double_eq_tol(moved.coefficients[j] * (x_scale / y_scale), plain.coefficients[j],
                                1e-12);
    for (size_t i = 0; i < N; i++)
        ck_assert_double_eq_tol(moved.fitted[i] / y_scale - offset, plain.fitted[i],
                                1e-12 + 2e-16 * offset);
    design_free(&design);
}
END_TEST

START_TEST(weights_count_rows)
{
    enum { N = 24, P = 30 };
    fl_random random = fl_random_stream(4, 0);
    test_design design = draw_design(&random, DESIGN_INDEPENDENT, N, P),
                repeated = design_new(N, P);
    for (size_t i = 0, copies = 0; i < N; i++) {
        design.w[i] = 1e300 * (double)(i % 3);
        for (size_t k = 0; k < i % 3; k++, copies++) {
            memcpy(repeated.x + copies * P, design.x + i * P, P * sizeof(double));
            repeated.y[copies] = design.y[i];
        }
    }
    design.data.w = design.w;
    design.y[0] = 9.9e37;
    design.y[3] = NAN;
    design.w[3] = 1e300;
    answer weighted, plain;
    solve(&design.data, (fl_penalty){0.02, 0.05}, &weighted);
    solve(&repeated.data, (fl_penalty){0.02, 0.05}, &plain);
    assert_same_fit(P, &plain, &weighted, 1);
    design_free(&design);
    design_free(&repeated);
}
END_TEST

START_TEST(what_cannot_be_fitted_is_refused)
{
    const double x[] = {0, 1e-300}, y[] = {0, 1e300}, none[] = {0, 0};
    double scaled;
    fl_regression_fit fit = {.scaled_coefficients = &scaled};
    fl_grid grid = fl_grid_of((fl_penalty){0, 0});
    const struct {
        fl_regression data;
        fl_status status;
    } cases[] = {{{2, 1, x, y, .w = none}, FL_EINVAL},
                 {{1, FL_REGRESSION_MAX_COLUMNS + 1, x, y, .w = NULL}, FL_EINVAL},
                 {{2, 1, x, y, .standardize = false}, FL_ERANGE}};
    for (int k = 0; k < COUNT(cases); k++)
        ck_assert_int_eq(fl_regression_solve(NULL, &cases[k].data, &grid, (fl_new_rows){0}, &fit),
                         cases[k].status);
}
END_TEST

static fl_status solve_two(const fl_context *ctx, void *argument)
{
    const fl_regression *data = argument;
    double *scaled = calloc(2 * data->p, sizeof *scaled);
    fl_regression_fit fits[] = {{.scaled_coefficients = scaled},
                                {.scaled_coefficients = scaled + data->p}};
    fl_grid grid = {{2, {0.01, 0}}, {1, {0}}};
    fl_status status = fl_regression_solve(ctx, data, &grid, (fl_new_rows){0}, fits);
    free(scaled);
    return status;
}

START_TEST(memory_follows_the_data)
{
    size_t n = _i ? 100000 : 40, p = _i ? 2 : 20000;
    fl_random random = fl_random_stream(5, 0);
    test_design design = draw_design(&random, DESIGN_INDEPENDENT, n, p);
    test_host host;
    ck_assert_int_eq(solve_two(test_host_init(&host, 1), &design.data), FL_OK);
    ck_assert_uint_le(host.peak_bytes, 8 * n * p + 250 * p + 60 * n);
    design_free(&design);
}
END_TEST

/* Tall enough to be compressed, wide enough to grow the factor, collinear enough to reflect. */
START_TEST(faults_are_survived)
{
    size_t n = _i ? 100 : 30, p = _i ? 90 : 10;
    fl_random random = fl_random_stream(6, 0);
    test_design design = draw_design(&random, DESIGN_INDEPENDENT, n, p);
    for (size_t i = 0; _i == 0 && i < n; i++)
        design.x[i * p] = design.x[i * p + 5] + 1e-8 * design.x[i * p];
    assert_survives_faults(solve_two, &design.data);
    design_free(&design);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, awkward_problems_are_solved, 0, 2);
    tcase_add_test(tests, barely_regular_problems_are_solved);
    tcase_add_loop_test(tests, larger_problems_are_solved, 0, DESIGN_KINDS);
    tcase_add_test(tests, quantised_products_have_their_stated_error);
    tcase_add_loop_test(tests, a_large_path_is_solved_with_quantised_products, 0, 4);
    tcase_add_test(tests, the_judge_rejects_near_misses);
    tcase_add_loop_test(tests, the_identity_gives_the_flsa, 0, SHAPES);
    tcase_add_test(tests, it_passes_where_coordinate_descent_stalls);
    tcase_add_test(tests, one_column_is_soft_thresholded);
    tcase_add_test(tests, one_row_is_its_own_intercept);
    tcase_add_test(tests, nearly_collinear_columns_are_told_apart);
    tcase_add_loop_test(tests, a_giant_row_is_fitted_or_refused, 0, 2);
    tcase_add_loop_test(tests, tails_residues_and_lone_giants_are_fitted, 0, 3);
    tcase_add_loop_test(tests, a_column_constant_but_for_rounding_is_constant, 0, 8);
    tcase_add_loop_test(tests, offsets_and_scales_change_nothing, 0, 5);
    tcase_add_test(tests, weights_count_rows);
    tcase_add_test(tests, what_cannot_be_fitted_is_refused);
    tcase_add_loop_test(tests, memory_follows_the_data, 0, 2);
    tcase_add_loop_test(tests, faults_are_survived, 0, 2);
}
