/* The searches' passes against sums over every placing of the jumps and every path of the states,
 * and against each other on each instruction set. */
#include <math.h>
#include <string.h>

#include "core/base/cholesky.h"
#include "core/segment/search/kernel.h"
#include "tests/support/suite.h"
#include "tests/support/traces.h"

enum { TINY = 9, STATES = 3, LONGEST = 3000 };

/* So wide that a level after a jump owes nothing to the one before, which makes the filter exact.
 */
static const double WIDE = 1e4;

/* The kernels' stand-in for the normal density. */
static double bell(double error, double variance)
{
    return 0.40011 * pow(fmax(1 - error * error / variance / 256, 0), 128) / sqrt(variance);
}

START_TEST(the_bell_is_nearly_normal)
{
    double area = 0;
    for (int k = -1600; k <= 1600; k++)
        area += bell(k / 100.0, 1) / 100;
    ck_assert_double_eq_tol(area, 1, 1e-4);
    ck_assert_double_eq_tol(bell(2, 1), exp(-2) / sqrt(2 * M_PI), 1e-3);
}
END_TEST

/* The bits of `parts` switch on a walk, a wave, a slope and a lag. Every lane differs. */
static fl_dynamics dynamics_of(int parts, double jump_rate, double jump_size, double outlier_rate)
{
    fl_dynamics model = {.has_wave = parts & 2, .has_slope = parts & 4, .lagged = parts & 8};
    for (size_t lane = 0; lane < FL_LANES; lane++) {
        double more = 1 + 0.1 * (double)lane;
        model.white[lane] = more;
        model.walk[lane] = parts & 1 ? 0.2 / more : 0;
        model.wave[lane] = parts & 2 ? 0.5 * more : 0;
        model.rho[lane] = parts & 2 ? 0.9 / more : 0;
        model.bend[lane] = parts & 4 ? 0.03 * more : 0;
        model.jump_rate[lane] = jump_rate / more;
        model.jump_variance[lane] = jump_size * jump_size;
        model.outlier_rate[lane] = outlier_rate;
        model.outlier_width[lane] = FL_USUAL_OUTLIER_WIDTH;
    }
    return model;
}

/* Of samples i >= j, counted from the start of their segment, but for the white noise. */
static double covariance(const fl_dynamics *model, size_t lane, size_t i, size_t j)
{
    double rho = model->rho[lane], sum = WIDE * WIDE + model->walk[lane] * (double)j;
    sum += model->wave[lane] * pow(rho, (double)(i - j)) / (1 - rho * rho);
    double first = 12 * pow(WIDE / TINY, 2) + TINY * model->bend[lane];
    for (size_t k = 0; model->has_slope && k < j; k++)
        sum += (k == 0 ? first : model->bend[lane]) * (double)((i - k) * (j - k));
    return sum;
}

/* The density of a segment's later samples given its first, by Gaussian elimination. */
static double segment_density(const fl_view *view, const fl_dynamics *model, size_t lane,
                              size_t start, size_t end)
{
    double matrix[TINY][TINY], error[TINY], density = 1;
    size_t n = end - start;
    for (size_t i = 0; i < n; i++) {
        error[i] = view->series.y[start + i];
        for (size_t j = 0; j <= i; j++)
            matrix[i][j] = covariance(model, lane, i, j);
        matrix[i][i] += model->white[lane] / view->series.w[start + i] + view->floor;
    }
    for (size_t k = 0; k < n; k++) {
        density *= k > 0 ? bell(error[k], matrix[k][k]) : 1;
        for (size_t i = k + 1; i < n; i++) {
            error[i] -= matrix[i][k] / matrix[k][k] * error[k];
            for (size_t j = k + 1; j <= i; j++)
                matrix[i][j] -= matrix[i][k] * matrix[j][k] / matrix[k][k];
        }
    }
    return density;
}

/* A wave or a slope outlasts a jump, so with those the filter is exact only if there is none. */
START_TEST(the_filter_sums_over_all_placings)
{
    bool jumps = _i < 2;
    recipe how = {TINY, .levels = {0, jumps ? 5 : 1}, .lengths = {4, 5}, .weights = true};
    trace drawn = draw_trace(&how, (uint64_t)_i);
    fl_view view = {drawn.series, .floor = 0.1, .spread = WIDE}, first = view;
    first.series = fl_series_of(1, drawn.y, NULL);
    fl_dynamics model = dynamics_of(_i, jumps ? 0.3 : 0, WIDE, 1e-30);
    fl_likelihood sums, jump;
    ck_assert_int_eq(fl_search_portable.filter(NULL, &first, &model, 1, &jump, NULL), FL_OK);
    ck_assert_int_eq(fl_search_portable.filter(NULL, &view, &model, TINY, &sums, NULL), FL_OK);
    for (size_t lane = 0; lane < FL_LANES; lane++) {
        double total = 0, rate = model.jump_rate[lane];
        for (unsigned ends = 1U << (TINY - 1); ends < 1U << TINY; ends++) {
            double density = 1;
            for (size_t i = 0, start = 0; i < TINY; i++) {
                bool last = ends >> i & 1;
                density *= i + 1 == TINY ? 1 : last ? rate : 1 - rate;
                if (last) {
                    density *= exp(jump.total[lane]);
                    density *= segment_density(&view, &model, lane, start, i + 1);
                    start = i + 1;
                }
            }
            total += density;
        }
        ck_assert_double_eq_tol(sums.total[lane], log(total), 1e-5);
    }
    free_trace(&drawn);
}
END_TEST

static const fl_markov chain = {
    STATES,
    .mean = {0, 2, 4},
    .variance = {1, 0.5, 2, 1, 1, 1, 1, 1},
    .share = {0.5, 0.3, 0.2},
    .transition = {{0.8, 0.15, 0.05}, {0.3, 0.6, 0.1}, {0.02, 0.28, 0.7}},
    .outlier_rate = 0.05};

static double emission(const fl_view *view, size_t i, const size_t *path, double rho, bool is_first)
{
    double variance = chain.variance[path[i]] / view->series.w[i] + view->floor;
    double error = view->series.y[i] - chain.mean[path[i]];
    if (is_first)
        variance /= 1 - rho * rho;
    else
        error -= rho * (view->series.y[i - 1] - chain.mean[path[i - 1]]);
    double width = FL_USUAL_OUTLIER_WIDTH * sqrt(variance);
    return (1 - chain.outlier_rate) * bell(error, variance) +
           chain.outlier_rate * width / (M_PI * (width * width + error * error));
}

START_TEST(the_markov_passes_sum_over_all_paths)
{
    recipe how = {TINY,       LEVELS_STATES, .states = STATES, .size = 2,
                  .dwell = 3, .groups = 2,   .weights = true,  .sentinel = 30 * (_i % 3)};
    fl_markov model = chain;
    model.rho = _i < 3 ? 0 : 0.7;
    trace drawn = draw_trace(&how, (uint64_t)_i);
    fl_view view = {drawn.series, .floor = 0.1};
    double total = 0, mean[TINY] = {0}, moves[STATES][STATES] = {0};
    for (size_t code = 0; code < (size_t)pow(STATES, TINY); code++) {
        size_t path[TINY], second = view.series.group_start[1];
        double density = 1;
        for (size_t i = 0, rest = code; i < TINY; i++, rest /= STATES) {
            path[i] = rest % STATES;
            density *= emission(&view, i, path, model.rho, i % second == 0);
            density *= i % second ? chain.transition[path[i - 1]][path[i]] : chain.share[path[i]];
        }
        total += density;
        for (size_t i = 0; i < TINY; i++) {
            mean[i] += density * chain.mean[path[i]];
            if (i % second)
                moves[path[i - 1]][path[i]] += density;
        }
    }
    float forward[TINY][FL_LANES];
    fl_expectation sums;
    fl_posterior posterior = {.mean = drawn.x};
    fl_expectation_pass *pass =
        _i < 3 ? fl_search_portable.expect : fl_search_portable.expect_correlated;
    ck_assert_int_eq(pass(NULL, &view, &model, forward, &sums, &posterior), FL_OK);
    ck_assert_double_eq_tol(sums.log_likelihood, log(total), 1e-9);
    /* The forward pass is stored in single precision. */
    for (size_t i = 0; i < TINY; i++)
        ck_assert_double_eq_tol(drawn.x[i], mean[i] / total, 1e-5);
    for (size_t from = 0; from < STATES; from++)
        for (size_t to = 0; to < STATES; to++)
            ck_assert_double_eq_tol(sums.transitions[from][to], moves[from][to] / total, 1e-5);
    free_trace(&drawn);
}
END_TEST

/* Solves the system of a window's covariance, with unknown levels, slope and any settling. */
static void solve_window(const fl_view *view, const fl_dynamics *model, double *values)
{
    double matrix[TINY][TINY], rho = model->rho[0];
    for (size_t i = 0; i < TINY; i++) {
        for (size_t j = 0; j <= i; j++)
            matrix[i][j] = covariance(model, 0, i, j) +
                           (model->lagged ? WIDE * WIDE * pow(rho, (double)(i + j)) : 0);
        matrix[i][i] += model->white[0] / view->series.w[i] + view->floor;
    }
    ck_assert(fl_cholesky_solve(TINY, matrix[0], TINY, values));
}

START_TEST(shocks_are_generalised_least_squares)
{
    trace drawn = draw_trace(&(recipe){TINY, .weights = true, .walk = 1}, (uint64_t)_i);
    fl_view view = {drawn.series, .floor = 0.1};
    fl_dynamics model = dynamics_of(_i < 8 ? _i : 10, 0, 0, 0);
    bool none[TINY] = {0};
    fl_gain gains[TINY];
    double size[TINY], precision[TINY];
    fl_shocks window = {0, 0, TINY, TINY, none, none, gains, size, precision};
    ck_assert_int_eq(fl_search_kernel_best()->shocks(NULL, &view, &model, &window), FL_OK);
    for (size_t place = 1; place < TINY; place++) {
        double step[TINY] = {0}, solved[TINY], score = 0, information = 0;
        for (size_t i = place; i < TINY; i++)
            step[i] = model.lagged ? 1 - pow(model.rho[0], (double)(i + 1 - place)) : 1;
        solve_window(&view, &model, memcpy(solved, step, sizeof step));
        for (size_t i = 0; i < TINY; i++)
            score += solved[i] * drawn.y[i], information += solved[i] * step[i];
        ck_assert_double_eq_tol(precision[place], information, 1e-3);
        ck_assert_double_eq_tol(size[place] * precision[place], score, 1e-3);
    }
    free_trace(&drawn);
}
END_TEST

typedef struct {
    fl_likelihood likelihood;
    fl_expectation sums;
    double innovation[LONGEST], drift[LONGEST], mean[LONGEST], variance[LONGEST];
    double size[LONGEST], precision[LONGEST];
    uint32_t start[LONGEST];
    uint8_t state[LONGEST];
    bool wild[LONGEST], outlier[LONGEST];
} outputs;

static void run_passes(const fl_search_kernel *kernel, const trace *drawn, int parts, outputs *out)
{
    static fl_gain gains[LONGEST];
    static float forward[LONGEST][FL_LANES];
    static bool last[LONGEST];
    fl_view view = {drawn->series, drawn->positions, .floor = 1e-3, .spread = 5};
    fl_dynamics model = dynamics_of(parts, 0.01, 5, 0.01);
    for (size_t i = 1; i < view.series.n; i++)
        last[i - 1] = drawn->levels[i] != drawn->levels[i - 1];
    fl_track track = {out->wild, out->innovation, out->drift};
    fl_posterior posterior = {out->state, out->outlier, out->mean, out->variance, NULL};
    ck_assert_int_eq(kernel->filter(NULL, &view, &model, 5, &out->likelihood, out->start), FL_OK);
    ck_assert_int_eq(kernel->smooth(NULL, &view, &model, last, gains, &track), FL_OK);
    fl_shocks window = {0, 200, 400, 600, last, out->wild, gains, out->size, out->precision};
    ck_assert_int_eq(kernel->shocks(NULL, &view, &model, &window), FL_OK);
    ck_assert_int_eq(kernel->expect(NULL, &view, &chain, forward, &out->sums, &posterior), FL_OK);
}

START_TEST(every_kernel_gives_the_same_bits)
{
    const int parts[] = {0, 1, 2, 4, 7, 10};
    static outputs portable, other;
    recipe how = {LONGEST,     LEVELS_FREE,       .size = 5,
                  .dwell = 80, .waves = 0.5,      .spikes = 0.01,
                  .groups = 3, .weights = _i % 2, .gap = _i % 3 ? 9 : 0};
    trace drawn = draw_trace(&how, (uint64_t)_i);
    run_passes(&fl_search_portable, &drawn, parts[_i], &portable);
    ck_assert(isfinite(portable.likelihood.total[0]) && isfinite(portable.sums.log_likelihood));
    const fl_search_kernel *kernels[] = {fl_search_kernel_best(), fl_search_kernel_best()};
#ifdef __x86_64__
    if (kernels[0] == &fl_search_avx512)
        kernels[1] = &fl_search_avx2;
#endif
    for (int k = 0; k < COUNT(kernels); k++) {
        run_passes(kernels[k], &drawn, parts[_i], &other);
        ck_assert(memcmp((const char *)&portable, (const char *)&other, sizeof other) == 0);
    }
    free_trace(&drawn);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_bell_is_nearly_normal);
    tcase_add_loop_test(tests, the_filter_sums_over_all_placings, 0, 8);
    tcase_add_loop_test(tests, the_markov_passes_sum_over_all_paths, 0, 6);
    tcase_add_loop_test(tests, shocks_are_generalised_least_squares, 0, 9);
    tcase_add_loop_test(tests, every_kernel_gives_the_same_bits, 0, 6);
}
