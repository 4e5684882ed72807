#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/chain/chain.h"
#include "core/flsa/merge.h"
#include "core/flsa/path.h"
#include "core/signal/levels.h"
#include "tests/support/awkward.h"
#include "tests/support/certificate.h"
#include "tests/support/faults.h"
#include "tests/support/host.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

/* Long enough for several rounds. */
enum { LONGEST = 40000 };

static double fuse_lambda[LONGEST], curvature[LONGEST], x[LONGEST], expected[LONGEST];
static int8_t jump_signs[LONGEST];
static const fl_path PATH = {fuse_lambda, jump_signs};

static int sign_at(size_t boundary, double lambda)
{
    return lambda < fuse_lambda[boundary] ? jump_signs[boundary] : 0;
}

/* The recipe of docs/lasso.md. */
static void solution_from_path(const fl_series *series, double lambda, double *solution)
{
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
        for (size_t start = first, end; start < limit; start = end) {
            long double weight = 0;
            end = start;
            do
                weight += series->w ? series->w[end] : 1;
            while (++end < limit && sign_at(end - 1, lambda) == 0);
            int pull = (end < limit ? sign_at(end - 1, lambda) : 0) -
                       (start > first ? sign_at(start - 1, lambda) : 0);
            double level = (double)(fl_series_mean(series, start, end) + lambda * pull / weight);
            for (size_t i = start; i < end; i++)
                solution[i] = level;
        }
    }
}

/* The fit may lack a jump that is about to close, or that is below the resolution of its levels. */
static void assert_same_jumps_as_fit(const fl_series *series, double lambda)
{
    ck_assert_int_eq(fl_chain_fit(NULL, series, lambda, x), FL_OK);
    solution_from_path(series, lambda, expected);
    for (size_t g = 0; g < series->n_groups; g++)
        for (size_t i = fl_group_start(series, g); i + 1 < fl_group_start(series, g + 1); i++) {
            int sign = (x[i + 1] > x[i]) - (x[i + 1] < x[i]);
            bool faint = fuse_lambda[i] <= lambda * (1 + 1e-9) ||
                         fabs(expected[i + 1] - expected[i]) <= 1e-14 * fabs(expected[i]);
            if (sign != sign_at(i, lambda) && !(sign == 0 && faint))
                ck_abort_msg("boundary %zu of %zu fuses at %.17g, but at %.17g the fit steps by %g",
                             i, series->n, fuse_lambda[i], lambda, x[i + 1] - x[i]);
        }
}

static size_t draw_length(fl_random *random, int trial)
{
    return 1 + fl_random_below(random, trial % 50 == 0 ? LONGEST : trial % 2 ? 300 : 12);
}

START_TEST(knots_worked_by_hand)
{
    const double y[] = {0, 0, 0, 4, 4, 4, 0, 10, 7}, w[] = {1, 1, 1, 1, 1, 1, 1, 4, 1};
    const size_t starts[] = {0, 6, 8, 9};
    const double knots[] = {0, 0, 6, 0, 0, 0, 8, 0};
    const int8_t signs[] = {0, 0, 1, 0, 0, 0, 1, 0};
    fl_series series = {COUNT(y), y, w, 3, starts};
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
    ck_assert_mem_eq(fuse_lambda, knots, sizeof knots);
    ck_assert_mem_eq(jump_signs, signs, sizeof signs);
    ck_assert_double_eq(fl_path_lambda_max(series.n, PATH), 8);
}
END_TEST

/* Whichever merge comes first halts its neighbours, with no gap left. */
START_TEST(jumps_that_close_together_share_a_knot)
{
    const double y[] = {-9, 0.7, 0.1, 0.7, 0.1, 0.7, 0.1, 9};
    fl_series series = fl_series_of(COUNT(y), y, NULL);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
    for (size_t i = 1; i < 6; i++)
        ck_assert_double_eq_tol(fuse_lambda[i], 0.15, 1e-15);
}
END_TEST

/* They stand still on the staircase until the ends reach them. */
START_TEST(samples_of_little_weight_keep_the_jump_between_them)
{
    const double y[] = {10, 9, 3, 0}, w[] = {1, 1e-30, 1e-30, 1}, knots[] = {1, 5, 3};
    fl_series series = fl_series_of(COUNT(y), y, w);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
    for (int i = 0; i < COUNT(knots); i++)
        ck_assert_double_eq_tol(fuse_lambda[i], knots[i], 1e-14);
}
END_TEST

START_TEST(knots_hold_beside_wild_weights)
{
    const double weights[] = {1e-30, 1e-15, 1, 1, 1e15};
    fl_random random = fl_random_stream(20, 0);
    double y[30], w[COUNT(y)];
    fl_series series = fl_series_of(COUNT(y), y, w);
    for (int trial = 0; trial < 200; trial++) {
        draw_signal(&random, SHAPE_WALK, series.n, y);
        for (size_t i = 0; i < series.n; i++)
            w[i] = weights[fl_random_below(&random, COUNT(weights))];
        ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
        for (size_t i = 0; i + 1 < series.n; i++)
            assert_same_jumps_as_fit(&series, fuse_lambda[i] * 1.001);
    }
}
END_TEST

START_TEST(solutions_from_the_path_are_optimal)
{
    fl_random random = fl_random_stream(1, (uint64_t)_i);
    for (int trial = 0; trial < 200; trial++) {
        awkward_series drawn = draw_awkward(&random, draw_length(&random, trial), _i, true);
        ck_assert_int_eq(fl_flsa_path(NULL, &drawn.series, PATH), FL_OK);
        for (int k = 0; k < 6; k++) {
            double lambda = drawn.unit * pow(10, k - 2 + fl_random_uniform(&random));
            solution_from_path(&drawn.series, lambda, x);
            assert_flsa_optimal(&drawn.series, lambda, x);
        }
        free_awkward(&drawn);
    }
}
END_TEST

START_TEST(fit_has_the_jumps_of_the_path_at_and_between_knots)
{
    fl_random random = fl_random_stream(2, (uint64_t)_i);
    for (int trial = 0; trial < 200; trial++) {
        size_t n = 1 + draw_length(&random, trial) % (LONGEST - 1);
        awkward_series drawn = draw_awkward(&random, n, _i, true);
        ck_assert_int_eq(fl_flsa_path(NULL, &drawn.series, PATH), FL_OK);
        assert_same_jumps_as_fit(&drawn.series, fl_path_lambda_max(n, PATH));
        for (int k = 0; k < 5; k++) {
            double knot = fuse_lambda[fl_random_below(&random, n - 1)];
            assert_same_jumps_as_fit(&drawn.series, knot);
            assert_same_jumps_as_fit(&drawn.series, knot * fl_random_uniform(&random));
        }
        free_awkward(&drawn);
    }
}
END_TEST

START_TEST(curvatures_give_the_sum_of_squares)
{
    fl_random random = fl_random_stream(3, 0);
    for (int trial = 0; trial < 200; trial++) {
        awkward_series drawn =
            draw_awkward(&random, draw_length(&random, trial), TRAIT_PLAIN, true);
        ck_assert_int_eq(fl_flsa_path_with_curvature(NULL, &drawn.series, PATH, curvature), FL_OK);
        double lambda = pow(10, 4 * fl_random_uniform(&random) - 2), rss = 0;
        for (size_t i = 0; i + 1 < drawn.series.n; i++)
            rss += curvature[i] * pow(fmin(fuse_lambda[i], lambda), 2);
        ck_assert_int_eq(fl_chain_fit(NULL, &drawn.series, lambda, x), FL_OK);
        ck_assert_double_le(fabs(rss - fl_levels_rss(&drawn.series, x)), 1e-10 * rss);
        free_awkward(&drawn);
    }
}
END_TEST

/* On a grid of 2^-10 the offset changes no difference, so it must change no knot. */
START_TEST(knots_ignore_offset_and_direction)
{
    static double y[LONGEST], moved[LONGEST], knots[LONGEST];
    fl_random random = fl_random_stream(4, (uint64_t)_i);
    draw_signal(&random, _i, LONGEST, y);
    for (size_t i = 0; i < LONGEST; i++) {
        y[i] = round(y[i] * 1024) / 1024;
        moved[LONGEST - 1 - i] = 1e6 - y[i];
    }
    fl_series series = fl_series_of(LONGEST, y, NULL), other = fl_series_of(LONGEST, moved, NULL);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, (fl_path){knots, jump_signs}), FL_OK);
    ck_assert_int_eq(fl_flsa_path(NULL, &other, PATH), FL_OK);
    for (size_t i = 0; i + 1 < LONGEST; i++)
        if (fabs(fuse_lambda[LONGEST - 2 - i] - knots[i]) > 1e-11 * knots[i])
            ck_abort_msg("knot %zu: %.17g became %.17g", i, knots[i], fuse_lambda[LONGEST - 2 - i]);
}
END_TEST

START_TEST(a_wild_sample_of_little_weight_blurs_nothing)
{
    const double y[] = {0, 1e30, 0.25, 1}, w[] = {1, 1e-60, 1, 1};
    fl_series series = fl_series_of(COUNT(y), y, w);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
    ck_assert_double_eq_tol(fuse_lambda[0], 0.25, 1e-15);
    ck_assert_double_eq_tol(fuse_lambda[1] / 5e-31, 1, 1e-15);
    ck_assert_double_eq_tol(fuse_lambda[2], 7.0 / 12, 1e-15);
}
END_TEST

START_TEST(solutions_are_optimal_under_wild_weights)
{
    static double y[LONGEST], w[LONGEST];
    const double decades[] = {6, 20, 100};
    fl_random random = fl_random_stream(6, (uint64_t)_i);
    for (int trial = 0; trial < 200; trial++) {
        fl_series series = fl_series_of(draw_length(&random, trial), y, w);
        draw_signal(&random, trial % NOISY_SHAPES, series.n, y);
        for (size_t i = 0; i < series.n; i++)
            w[i] = pow(10, decades[_i] * (2 * fl_random_uniform(&random) - 1));
        ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
        for (int k = 0; k < 6; k++) {
            double lambda = pow(10, decades[_i] * (2 * fl_random_uniform(&random) - 1));
            solution_from_path(&series, lambda, x);
            assert_flsa_optimal(&series, lambda, x);
        }
    }
}
END_TEST

START_TEST(a_knot_beyond_doubles_is_reported)
{
    const double y[] = {0, 0, 0, DBL_MAX, DBL_MAX, DBL_MAX};
    fl_series series = fl_series_of(COUNT(y), y, NULL);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_ERANGE);
}
END_TEST

/* The second sample stands still while the sentinel beside it falls to the last and joins it. */
START_TEST(a_light_sentinel_does_not_take_its_light_neighbour_along)
{
    const double y[] = {-9.9e37, -2, 9.9e37, 5}, w[] = {1e-30, 1e-30, 1e-30, 1};
    const double knots[] = {9.9e7, 9.9e7, 4.95e7};
    fl_series series = fl_series_of(COUNT(y), y, w);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
    for (int i = 0; i < COUNT(knots); i++)
        ck_assert_double_eq_tol(fuse_lambda[i], knots[i], 1e-6);
}
END_TEST

START_TEST(sentinels_that_land_together_each_join_their_nearer_side)
{
    const double y[] = {9.9e37, -2, 0, 9.9e37, 9.9e37, 2}, w[] = {1e-30, 1, 1, 1e-30, 1e-30, 1};
    const double knots[] = {9.9e7, 1, 9.9e7 + 2, 0, 9.9e7};
    fl_series series = fl_series_of(COUNT(y), y, w);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
    for (int i = 0; i < COUNT(knots); i++)
        ck_assert_double_eq_tol(fuse_lambda[i], knots[i], 1e-6);
}
END_TEST

/* Whether they meet each other or their neighbours first lies in the 30th digit. */
START_TEST(a_race_of_light_sentinels_is_reported)
{
    const double y[] = {-3, -9.9e37, 9.9e37, -6}, w[] = {1, 1e-30, 1e-30, 1};
    fl_series series = fl_series_of(COUNT(y), y, w);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_ERANGE);
    series.w = NULL;
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
}
END_TEST

/* In rational arithmetic, the marked boundary outlasts a collision of sentinels beside it. */
START_TEST(a_collision_of_sentinels_is_right_or_reported)
{
    static const struct {
        size_t n, boundary;
        double y[6], light;
    } cases[] = {{5, 1, {-9.9e37, -1.4, 9.9e37, -9.9e37, 9.9e37}, 1},
                 {5, 2, {-9.9e37, 9.9e37, -9.9e37, 1.1, 9.9e37}, 1},
                 {6, 2, {-1e20, 1e20, -1e20, 0.44, 1e20, 1e20}, 1e-6},
                 {5, 2, {-9.9e37, 9.9e37, -9.9e37, 9.9e37, 0.53}, 1e-45}};
    const double *y = cases[_i].y;
    double w[6];
    for (size_t i = 0; i < cases[_i].n; i++)
        w[i] = fabs(y[i]) > 2 ? cases[_i].light : 1;
    fl_series series = fl_series_of(cases[_i].n, y, w);
    fl_status status = fl_flsa_path(NULL, &series, PATH);
    ck_assert(status == FL_ERANGE || (status == FL_OK && fuse_lambda[cases[_i].boundary] >
                                                             0.99 * fabs(y[0]) * cases[_i].light));
}
END_TEST

/* The light valley and the light peak reach the samples between them at once, and never touch. */
START_TEST(sentinels_that_arrive_from_both_sides_are_reported)
{
    const double y[] = {0.56, -1e20, 0.61, 1e20, -1e20}, w[] = {1, 1e-45, 1e-45, 1e-45, 1e-45};
    fl_series series = fl_series_of(COUNT(y), y, w);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_ERANGE);
}
END_TEST

/* The sentinel lands on the first sample, and the lighter stair below them stays where it is. */
START_TEST(a_light_stair_does_not_decide_the_order)
{
    const double y[] = {1, 9.9e37, 0, -9.9e37}, w[] = {1, 1e-30, 1e-35, 1e-20};
    for (int flip = 0; flip < 2; flip++) {
        double ys[4], ws[4];
        for (int i = 0; i < 4; i++) {
            ys[i] = y[flip ? 3 - i : i];
            ws[i] = w[flip ? 3 - i : i];
        }
        fl_series series = fl_series_of(4, ys, ws);
        ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
        ck_assert_double_eq_tol(fuse_lambda[flip ? 2 : 0], 4.95e7, 1e-6);
        ck_assert_double_eq_tol(fuse_lambda[1], 9.9e7 + 1, 1e-6);
    }
}
END_TEST

/* Their peaks and valleys collide at 0 too, among samples that are tiny but no signal. */
START_TEST(waves_and_tails_have_a_path)
{
    enum { N = 201 };
    for (size_t i = 0; i < N; i++) {
        double t = (double)i - 100;
        x[i] = _i < 4 ? sin(M_PI * t / (_i + 2)) : 1e12 * t * exp(-t * t / 50);
    }
    fl_series series = fl_series_of(N, x, NULL);
    ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), FL_OK);
}
END_TEST

START_TEST(a_knot_that_weights_make_underflow_is_reported)
{
    static const struct {
        double y[3], w[3];
        fl_status status;
    } cases[] = {{{0, 3e-300, 1e-300}, {1, 1e-30, 1}, FL_ERANGE},
                 {{0, 1, 2}, {1, 1e-310, 1}, FL_ERANGE},
                 {{0, 3e-300, 1e-300}, {1, 1e-6, 1}, FL_OK},
                 {{0, 1e-320, 1}, {1, 2, 1}, FL_OK}};
    for (int i = 0; i < COUNT(cases); i++) {
        fl_series series = fl_series_of(3, cases[i].y, cases[i].w);
        ck_assert_int_eq(fl_flsa_path(NULL, &series, PATH), cases[i].status);
    }
}
END_TEST

START_TEST(a_long_run_can_be_stopped_before_its_first_merge)
{
    for (size_t i = 0; i < LONGEST; i++)
        x[i] = (double)i;
    fl_stage stage = {.segments = fl_series_of(LONGEST, x, NULL)};
    fl_path_start(&stage.segments, PATH);
    test_host host;
    fl_merger merger = {.ctx = test_host_init(&host, 1), .path = PATH};
    host.stopping_poll = (size_t)_i;
    fl_pool whole;
    ck_assert_int_eq(fl_merge_run(&merger, &stage, 0, LONGEST, DBL_MAX, &whole), FL_ESTOPPED);
    ck_assert_uint_eq(merger.merges, 0);
    fl_merger_release(&merger);
}
END_TEST

static fl_status find_path(const fl_context *ctx, void *series)
{
    return fl_flsa_path(ctx, series, PATH);
}

START_TEST(scratch_is_bounded_and_faults_are_survived)
{
    fl_random random = fl_random_stream(5, 0);
    draw_signal(&random, _i, LONGEST, x);
    fl_series series = fl_series_of(LONGEST, x, NULL);
    test_host host;
    ck_assert_int_eq(find_path(test_host_init(&host, 1), &series), FL_OK);
    ck_assert_uint_le(host.peak_bytes, (size_t)80 * LONGEST);
    if (_i == SHAPE_STEPS)
        assert_survives_faults(find_path, &series);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, knots_worked_by_hand);
    tcase_add_test(tests, jumps_that_close_together_share_a_knot);
    tcase_add_test(tests, samples_of_little_weight_keep_the_jump_between_them);
    tcase_add_test(tests, knots_hold_beside_wild_weights);
    tcase_add_loop_test(tests, solutions_from_the_path_are_optimal, 0, TRAITS);
    tcase_add_loop_test(tests, fit_has_the_jumps_of_the_path_at_and_between_knots, 0, TRAITS);
    tcase_add_test(tests, curvatures_give_the_sum_of_squares);
    tcase_add_loop_test(tests, knots_ignore_offset_and_direction, 0, SHAPES);
    tcase_add_test(tests, a_wild_sample_of_little_weight_blurs_nothing);
    tcase_add_loop_test(tests, solutions_are_optimal_under_wild_weights, 0, 3);
    tcase_add_test(tests, a_knot_beyond_doubles_is_reported);
    tcase_add_test(tests, a_light_sentinel_does_not_take_its_light_neighbour_along);
    tcase_add_test(tests, sentinels_that_land_together_each_join_their_nearer_side);
    tcase_add_test(tests, a_race_of_light_sentinels_is_reported);
    tcase_add_loop_test(tests, a_collision_of_sentinels_is_right_or_reported, 0, 4);
    tcase_add_test(tests, sentinels_that_arrive_from_both_sides_are_reported);
    tcase_add_test(tests, a_light_stair_does_not_decide_the_order);
    tcase_add_loop_test(tests, waves_and_tails_have_a_path, 0, 5);
    tcase_add_test(tests, a_knot_that_weights_make_underflow_is_reported);
    tcase_add_loop_test(tests, a_long_run_can_be_stopped_before_its_first_merge, 1, 4);
    tcase_add_loop_test(tests, scratch_is_bounded_and_faults_are_survived, 0, SHAPES);
}
