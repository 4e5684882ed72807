#include <math.h>

#include "core/regression/puffer_design.h"
#include "tests/support/designs.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

enum { MOST = 250 };

typedef struct {
    double singular_values[MOST], a[MOST], scores[MOST], coefficients[MOST];
    size_t rank;
} answer;

static fl_status try_puffer(const fl_context *ctx, const fl_regression *data, const double *y,
                            double lambda, answer *out)
{
    fl_puffer arrays = {out->singular_values, out->a, out->scores, out->coefficients};
    return fl_puffer_design(ctx, data->n, data->p, data->x, y, lambda, arrays, &out->rank);
}

static void puffer(const fl_regression *data, const double *y, double lambda, answer *out)
{
    ck_assert_int_eq(try_puffer(NULL, data, y, lambda, out), FL_OK);
}

static void subtract_product(const fl_regression *data, const double *theta, double *residual)
{
    for (size_t i = 0; i < data->n; i++) {
        residual[i] = data->y[i];
        for (size_t j = 0; j < data->p; j++)
            residual[i] -= data->x[i * data->p + j] * theta[j];
    }
}

START_TEST(a_case_worked_by_hand)
{
    const double x[] = {0, 4, -2, 0, 0, 0}, y[] = {8, 6, 5};
    answer out;
    puffer(&(fl_regression){3, 2, x, .y = y}, y, 0.5, &out);
    const double *got[] = {out.singular_values, out.a, out.scores, out.coefficients};
    const double expected[][2] = {{4, 2}, {2, 3}, {-3, 2}, {-2.5, 1.5}};
    for (int k = 0; k < 8; k++)
        ck_assert_double_eq_tol(got[k / 2][k % 2], expected[k / 2][k % 2], 1e-14);
    ck_assert_double_eq_tol(out.a[2], 0, 1e-14);
}
END_TEST

/* The scores are the least-squares fit, and the scores of y - X theta are the lasso's gradient. */
START_TEST(the_lasso_on_the_transformed_design_is_optimal)
{
    static const size_t shapes[][4] = {/* n, p, distinct columns, rank */
                                       {40, 12, 12, 12}, {12, 40, 40, 12}, {40, 12, 7, 7},
                                       {12, 40, 9, 9},   {1, 5, 5, 1},     {5, 1, 1, 1}};
    size_t n = shapes[_i][0], p = shapes[_i][1];
    fl_random random = fl_random_stream(1, 0);
    test_design design = draw_design(&random, DESIGN_INDEPENDENT, n, p);
    for (size_t i = 0; i < n; i++)
        for (size_t j = shapes[_i][2]; j < p; j++)
            design.x[i * p + j] = design.x[i * p + j - 1] - design.x[i * p + j - 3];
    const double lambda = 0.01;
    answer out, gradient;
    double residual[MOST] = {0};
    puffer(&design.data, design.y, lambda, &out);
    ck_assert_uint_eq(out.rank, shapes[_i][3]);

    subtract_product(&design.data, out.scores, residual);
    for (size_t j = 0; j < p; j++) {
        double correlation = 0;
        for (size_t i = 0; i < n; i++)
            correlation += design.x[i * p + j] * residual[i];
        ck_assert_double_eq_tol(correlation, 0, 1e-10);
    }
    subtract_product(&design.data, out.coefficients, residual);
    puffer(&design.data, residual, 0, &gradient);
    for (size_t j = 0; j < p; j++) {
        double theta = out.coefficients[j], pull = gradient.scores[j];
        ck_assert_double_le(fabs(pull), lambda + 1e-11);
        ck_assert_double_le(lambda * fabs(theta) - pull * theta, 1e-11);
    }
    design_free(&design);
}
END_TEST

static bool has_true_signs(const double *theta)
{
    return theta[0] > 0 && theta[1] > 0 && theta[2] == 0;
}

/* Zhao and Yu's design (2006): the idle third column is 2/3 of each true one, plus noise. That
 * breaks the irrepresentable condition, so no penalty gives the lasso the right signs. */
START_TEST(it_recovers_signs_that_the_lasso_misses)
{
    enum { N = 200, PENALTIES = 100 };
    fl_random random = fl_random_stream(2, 0);
    test_design design = draw_design(&random, DESIGN_INDEPENDENT, N, 3);
    design.data.standardize = design.data.intercept = false;
    for (size_t i = 0; i < N; i++) {
        double *row = design.x + 3 * i;
        row[2] = (2 * row[0] + 2 * row[1] + row[2]) / 3;
        design.y[i] = 2 * row[0] + 3 * row[1] + 0.1 * fl_random_normal(&random);
    }
    fl_grid grid = {.lambda1.count = PENALTIES, .lambda2.count = 1};
    double path[PENALTIES][3];
    fl_regression_fit fits[PENALTIES];
    for (int k = 0; k < PENALTIES; k++) {
        grid.lambda1.values[k] = 5 * pow(0.94, k);
        fits[k] = (fl_regression_fit){.scaled_coefficients = path[k]};
    }
    ck_assert_int_eq(fl_regression_solve(NULL, &design.data, &grid, (fl_new_rows){0}, fits), FL_OK);
    for (int k = 0; k < PENALTIES; k++)
        ck_assert(!has_true_signs(path[k]));

    answer out;
    puffer(&design.data, design.y, 0.5, &out);
    ck_assert(has_true_signs(out.coefficients));
    ck_assert_double_gt(fl_puffer_bound(3, out.singular_values[2], 0.5, 0.1), 0.999);
    design_free(&design);
}
END_TEST

START_TEST(extremes_are_answered_or_refused)
{
    const double zeros[] = {0, 0}, tiny[] = {1e-300, 0}, y[] = {1e300};
    answer out;
    puffer(&(fl_regression){1, 2, zeros, .y = y}, y, 1, &out);
    ck_assert_uint_eq(out.rank, 0);
    ck_assert_double_eq(out.coefficients[1], 0);
    ck_assert_int_eq(try_puffer(NULL, &(fl_regression){1, 2, tiny, .y = y}, y, 1, &out), FL_ERANGE);
    ck_assert_int_eq(try_puffer(NULL, &(fl_regression){2001, 2001, tiny, .y = y}, y, 1, &out),
                     FL_EINVAL);
}
END_TEST

static fl_status wide_puffer(const fl_context *ctx, void *argument)
{
    const fl_regression *data = argument;
    answer out;
    return try_puffer(ctx, data, data->y, 0.01, &out);
}

START_TEST(faults_are_survived)
{
    fl_random random = fl_random_stream(3, 0);
    test_design design = draw_design(&random, DESIGN_INDEPENDENT, 6, 20);
    assert_survives_faults(wide_puffer, &design.data);
    design_free(&design);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_case_worked_by_hand);
    tcase_add_loop_test(tests, the_lasso_on_the_transformed_design_is_optimal, 0, 6);
    tcase_add_test(tests, it_recovers_signs_that_the_lasso_misses);
    tcase_add_test(tests, extremes_are_answered_or_refused);
    tcase_add_test(tests, faults_are_survived);
}
