/* Segments that start at a change of noise or of slope. */
#include <float.h>
#include <string.h>

#include "core/base/cholesky.h"
#include "core/base/random.h"

#include "core/segment/changes/estimate.h"
#include "core/segment/changes/factor.h"
#include "tests/support/changing.h"
#include "tests/support/faults.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LEVEL = FL_CHANGE_LEVEL, NOISE = FL_CHANGE_NOISE, SLOPE = FL_CHANGE_SLOPE };
enum { LONGEST = 40000 };
static double y[LONGEST], w[LONGEST], t[LONGEST], x[LONGEST];

static fl_segment_options seeking(unsigned changes)
{
    fl_segment_options options = fl_segment_defaults();
    options.changes = changes;
    options.wants = FL_WANT_JUMPS | FL_WANT_SIGMAS;
    return options;
}

static double position_of(const fl_segment_options *options, size_t i)
{
    return options->positions ? options->positions[i] : (double)i;
}

/* Fits into x, and asserts what holds of any result. */
static fl_segmentation fit_changes(fl_series series, fl_segment_options options)
{
    fl_segmentation fit;
    ck_assert_int_eq(fl_segment(NULL, &series, &options, x, &fit), FL_OK);
    ck_assert_uint_eq(fit.ends[fit.n_segments - 1], series.n);
    ck_assert_uint_eq(fit.jumps.count, fit.n_segments - series.n_groups);
    ck_assert(!fit.slopes == !(options.changes & SLOPE));
    double size = 0;
    for (size_t i = 0; i < series.n; i++)
        size = fmax(size, fabs(x[i]));
    for (size_t k = 0, g = 0, j = 0, start = 0; k < fit.n_segments; start = fit.ends[k++]) {
        size_t end = fit.ends[k], limit = fl_group_start(&series, g + 1);
        bool whole = start == fl_group_start(&series, g) && end == limit, straight = true;
        ck_assert(start < end && end <= limit && (whole || end - start >= options.min_length));
        ck_assert(isfinite(fit.std_errors[k]) && isfinite(fit.sigmas[k]));
        bool joined = end < limit && !(options.changes & LEVEL);
        for (size_t i = start; i < end + joined; i++) {
            double since = position_of(&options, i) - position_of(&options, start);
            double line = x[start] + (fit.slopes ? fit.slopes[k] * since : 0);
            straight = straight && fabs(x[i] - line) <= 1e-9 * size;
        }
        ck_assert(straight);
        if (end == limit) {
            g++;
            continue;
        }
        ck_assert(fit.jumps.index[j] == end && fit.jumps.low[j] <= end && end <= fit.jumps.high[j]);
        ck_assert(fit.jumps.low[j] > fl_group_start(&series, g) && fit.jumps.high[j] < limit);
        ck_assert(fit.jumps.probability[j] >= 0 && fit.jumps.probability[j] <= 1);
        ck_assert(isfinite(fit.jumps.size[j]) && isfinite(fit.jumps.std_error[j]));
        j++;
    }
    return fit;
}

static bool has_boundaries(const fl_segmentation *fit, size_t count, const size_t *places,
                           double slack)
{
    bool near = fit->jumps.count == count;
    for (size_t k = 0; near && k < count; k++)
        near = fabs((double)fit->jumps.index[k] - (double)places[k]) <= slack;
    return near;
}

enum { SMALL = 40, CUT = 17 };

/* A few samples at uneven times with uneven weights, in white noise, a wave, and a wave on a walk.
 */
static fl_change_problem small_problem(unsigned changes, int kind)
{
    static const fl_disturbance disturbances[] = {{0, 0, 0, 0}, {0.6, 4, 0, 0}, {0.3, 2, 0.1, 0}};
    fl_random random = fl_random_stream(changes, (uint64_t)kind);
    for (size_t i = 0; i < SMALL; i++) {
        t[i] = (i > 0 ? t[i - 1] : 0) + 0.2 + 2 * fl_random_uniform(&random);
        w[i] = 0.5 + fl_random_uniform(&random);
        y[i] = fl_random_normal(&random) + (i >= CUT ? 1 + 0.2 * t[i] : 0);
    }
    return (fl_change_problem){.view = {fl_series_of(SMALL, y, w), t, .floor = 1e-6},
                               .changes = changes,
                               .disturbance = disturbances[kind],
                               .variance = 1,
                               .dispersion = 1,
                               .inflation = 1};
}

static void solve_noise(const fl_disturbance *disturbance, double *values)
{
    double covariance[SMALL][SMALL];
    for (size_t i = 0; i < SMALL; i++)
        for (size_t j = 0; j <= i; j++)
            covariance[i][j] =
                (i == j) * (1 - disturbance->share) / w[i] + disturbance->walk * (t[j] - t[0]) +
                (disturbance->share > 0
                     ? fl_wave_variance(disturbance) * exp((t[j] - t[i]) / disturbance->memory)
                     : 0);
    ck_assert(fl_cholesky_solve(SMALL, &covariance[0][0], SMALL, values));
}

START_TEST(the_lines_are_those_of_generalised_least_squares)
{
    unsigned changes = _i % 2 ? SLOPE | LEVEL : SLOPE;
    fl_change_problem problem = small_problem(changes, _i / 2);
    size_t p = changes & LEVEL ? 4 : 3;
    double columns[4][SMALL], normal[4][4] = {0}, beta[4] = {0};
    for (size_t i = 0; i < SMALL; i++) {
        columns[0][i] = 1, columns[1][i] = t[i] - t[0];
        columns[2][i] = fmax(t[i] - t[CUT], 0), columns[3][i] = i >= CUT;
    }
    for (size_t a = 0; a < p; a++) {
        solve_noise(&problem.disturbance, memcpy(x, columns[a], sizeof columns[a]));
        for (size_t i = 0; i < SMALL; i++) {
            beta[a] += x[i] * y[i];
            for (size_t b = 0; b < p; b++)
                normal[a][b] += x[i] * columns[b][i];
        }
    }
    ck_assert(fl_cholesky_solve(p, &normal[0][0], 4, beta));
    fl_cut at[] = {{0, .first = true}, {.start = CUT}, {SMALL, .first = true}};
    fl_fitted_line lines[2];
    ck_assert_int_eq(fl_estimate_lines(&problem, &(fl_cuts){2, at}, lines, x), FL_OK);
    ck_assert_double_eq_tol(lines[0].level, beta[0], 1e-4);
    ck_assert_double_eq_tol(lines[0].slope, beta[1], 1e-5);
    ck_assert_double_eq_tol(lines[1].slope, beta[1] + beta[2], 1e-5);
    ck_assert_double_eq_tol(lines[1].jump, beta[3], 1e-4);
}
END_TEST

/* Two filters that meet must agree with one that runs through, with the boundary and without. */
START_TEST(the_factor_is_a_ratio_of_likelihoods)
{
    static const unsigned sets[] = {SLOPE, LEVEL | SLOPE, LEVEL | NOISE, LEVEL | NOISE | SLOPE};
    fl_change_problem problem = small_problem(sets[_i % 4], _i / 4);
    fl_cut at[] = {{0, .first = true, .variance = 1}, {CUT, .variance = 1}, {SMALL, .first = true}};
    fl_cut ends[] = {at[0], at[2]};
    fl_cuts cut = {2, at}, whole = {1, ends};
    fl_belief before, after[2];
    double with, without;
    ck_assert_int_eq(fl_cuts_filter_back(&problem, &cut, true, after), FL_OK);
    ck_assert_int_eq(fl_belief_pass(&problem, &cut, 0, NULL, &before), FL_OK);
    ck_assert_int_eq(fl_cuts_likelihood(&problem, &cut, NULL, &with), FL_OK);
    ck_assert_int_eq(fl_cuts_likelihood(&problem, &whole, NULL, &without), FL_OK);
    ck_assert_double_eq_tol(fl_diffuse_factor(&problem, &before, &after[1]), with - without, 1e-3);
}
END_TEST

START_TEST(two_gentle_bends_are_found)
{
    size_t right = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        fl_random random = fl_random_stream(seed, 0);
        for (size_t i = 0; i < 600; i++)
            y[i] = 0.1 * (double)i + 0.45 * fmax((double)i - 200, 0) +
                   0.55 * fmax((double)i - 420, 0) + 10 * fl_random_normal(&random);
        fl_segmentation fit = fit_changes(fl_series_of(600, y, NULL), seeking(SLOPE));
        right +=
            has_boundaries(&fit, 2, (size_t[]){200, 420}, 30) && fabs(fit.slopes[1] - 0.55) < 0.05;
        fl_segmentation_free(NULL, &fit);
    }
    ck_assert_uint_ge(right, 19);
}
END_TEST

START_TEST(close_bends_are_not_lost_to_a_curve)
{
    fl_random random = fl_random_stream((uint64_t)_i, 2);
    double line = 0, slope = 1;
    size_t bends = 0;
    for (size_t i = 0; i < 1000; i++) {
        if (i % 20 == 0 && i > 0 && fl_random_uniform(&random) < 0.4)
            slope = copysign(0.5 + fl_random_uniform(&random), -slope), bends++;
        y[i] = (line += slope) + 5 * fl_random_normal(&random);
    }
    fl_segmentation fit = fit_changes(fl_series_of(1000, y, NULL), seeking(SLOPE));
    ck_assert_double_eq_tol((double)fit.jumps.count / (double)bends, 1, 0.35);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(a_bend_is_found_in_correlated_noise)
{
    fl_random random = fl_random_stream((uint64_t)_i, 3);
    double wave = 0;
    for (size_t i = 0; i < 1000; i++)
        y[i] = 0.2 * fmax((double)i - 600, 0) + (wave = 0.8 * wave + fl_random_normal(&random));
    fl_segmentation fit = fit_changes(fl_series_of(1000, y, NULL), seeking(SLOPE));
    ck_assert(has_boundaries(&fit, 1, (size_t[]){600}, 15));
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(a_quiet_stretch_and_then_a_step_are_found)
{
    static const double sigmas[] = {0.3, 0.03, 0.15};
    size_t right = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        fl_random random = fl_random_stream(seed, 1);
        for (size_t i = 0; i < 360; i++)
            y[i] = (i < 240 ? 5 : 7) + sigmas[i / 120] * fl_random_normal(&random);
        fl_segmentation fit = fit_changes(fl_series_of(360, y, NULL), seeking(LEVEL | NOISE));
        bool found = has_boundaries(&fit, 2, (size_t[]){120, 240}, 4);
        for (size_t k = 0; found && k < 3; k++)
            ck_assert_double_eq_tol(fit.sigmas[k] / sigmas[k], 1, 0.3);
        found = found && fabs(fit.jumps.size[1] - 2) < 0.05;
        fl_segmentation_free(NULL, &fit);
        /* If only the noise may change, the step is the baseline's. */
        fit = fit_changes(fl_series_of(360, y, NULL), seeking(NOISE));
        right += found && has_boundaries(&fit, 2, (size_t[]){120, 240}, 4) &&
                 fabs(x[300] + fit.baseline[300] - 7) < 0.1;
        fl_segmentation_free(NULL, &fit);
    }
    ck_assert_uint_ge(right, 19);
}
END_TEST

/* Steps that are too faint, brief, regular or blurred for the search for changes alone. */
static const recipe hard_steps[] = {
    {4000, LEVELS_FREE, .size = 0.7, .dwell = 200, .shortest = 60},
    {1500, LEVELS_STATES, .states = 2, .size = 3, .dwell = 10, .memoryless = true},
    {1500, LEVELS_STATES, .states = 2, .size = 4, .dwell = 10, .weights = true, .groups = 3,
     .gap = 5},
    {1500, LEVELS_STATES, .states = 2, .size = 4, .dwell = 8, .repeats = 3},
    {1500, LEVELS_STATES, .states = 2, .size = 4, .dwell = 10, .counts = 9},
    {3000, LEVELS_STATES, .states = 2, .size = 6, .dwell = 80, .filter = 0.5},
    {2000, LEVELS_CLIMB, .size = 2.5, .dwell = 30},
    {600, LEVELS_BLOCKS, .lengths = {6}, .size = 5}};

static size_t count_shared(const fl_jumps *a, const fl_jumps *b)
{
    size_t shared = 0;
    for (size_t j = 0, k = 0; j < a->count; j++) {
        while (k < b->count && b->index[k] < a->low[j])
            k++;
        if (k < b->count && b->index[k] <= a->high[j])
            shared++, k++;
    }
    return shared;
}

START_TEST(another_kind_of_change_keeps_the_steps_and_adds_none)
{
    static const unsigned sets[] = {LEVEL | NOISE, LEVEL | SLOPE, LEVEL | NOISE | SLOPE};
    size_t steps = 0, found = 0, shared = 0;
    for (uint64_t seed = 0; seed < 6; seed++) {
        trace drawn = draw_trace(&hard_steps[_i], seed);
        fl_segment_options options = seeking(LEVEL);
        options.positions = drawn.positions;
        fl_segmentation levels = fit_changes(drawn.series, options);
        options.changes = sets[seed % 3];
        fl_segmentation fit = fit_changes(drawn.series, options);
        steps += levels.jumps.count, found += fit.jumps.count;
        shared += count_shared(&levels.jumps, &fit.jumps);
        fl_segmentation_free(NULL, &levels);
        fl_segmentation_free(NULL, &fit);
        free_trace(&drawn);
    }
    ck_assert_msg(steps > 60 && 100 * shared >= 95 * steps && 100 * shared >= 95 * found,
                  "%zu steps, %zu changes, %zu shared", steps, found, shared);
}
END_TEST

/* The last dwell of a trace of two states is long, and its second half is noisy or sloped. */
START_TEST(a_change_is_found_beside_brief_steps)
{
    trace drawn = draw_trace(&hard_steps[1], 0);
    fl_random random = fl_random_stream(0, 7);
    for (size_t i = 0; i < 2100; i++) {
        double noise = fl_random_normal(&random), late[] = {2 * noise, -0.1 * ((double)i - 1800)};
        y[i] = i < 1500 ? drawn.y[i] : drawn.levels[1499] + noise + (i >= 1800 ? late[_i] : 0);
    }
    fl_segmentation fit =
        fit_changes(fl_series_of(2100, y, NULL), seeking(LEVEL | (_i ? SLOPE : NOISE)));
    ck_assert_uint_gt(fit.n_segments, 100);
    size_t k = 0;
    while (fit.ends[k] < 1780)
        k++;
    ck_assert_uint_le(fit.ends[k], 1820);
    ck_assert_double_eq_tol(_i ? fit.slopes[k + 1] / -0.1 : fit.sigmas[k + 1] / 3, 1, 0.3);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

START_TEST(a_slow_edge_is_one_step_and_no_change_of_noise)
{
    trace drawn = draw_trace(
        &(recipe){3000, .levels = {0, 60, 20}, .lengths = {1000, 1000, 1000}, .lag = 0.9}, 0);
    fl_segmentation fit = fit_changes(drawn.series, seeking(LEVEL | NOISE));
    ck_assert(has_boundaries(&fit, 2, (size_t[]){1000, 2000}, 10));
    ck_assert_double_eq_tol(fit.jumps.size[0], 60, 0.5);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

START_TEST(a_tall_step_is_no_change_of_noise)
{
    fl_random random = fl_random_stream(0, 8);
    for (size_t i = 0; i < 1000; i++)
        y[i] = (i >= 300 ? 8 : 0) + (i >= 700 ? 2 : 1) * fl_random_normal(&random);
    fl_segmentation fit = fit_changes(fl_series_of(1000, y, NULL), seeking(NOISE));
    ck_assert(has_boundaries(&fit, 1, (size_t[]){700}, 10));
    ck_assert_double_eq_tol(fit.baseline[300] - fit.baseline[299], 8, 0.3);
    ck_assert(fit.baseline[0] == fit.baseline[299] && fit.baseline[300] == fit.baseline[999]);
    ck_assert_double_eq_tol(fit.sigmas[0], 1, 0.1);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

/* Its noise would reveal a bend in every twenty samples. */
START_TEST(a_smooth_curve_is_a_baseline)
{
    fl_random random = fl_random_stream((uint64_t)_i, 9);
    for (size_t i = 0; i < 1500; i++) {
        double at = (double)i;
        w[i] = 60 * sin(at / 23 + sin(at / 170)) + 90 * sin(at / 61 + 2 * sin(at / 300));
        y[i] = w[i] + fl_random_normal(&random);
    }
    fl_segmentation fit = fit_changes(fl_series_of(1500, y, NULL), seeking(change_sets[2 + _i]));
    ck_assert_uint_le(fit.jumps.count, 1);
    double squares = 0;
    for (size_t i = 0; i < 1500; i++)
        squares += pow(x[i] + fit.baseline[i] - w[i], 2);
    ck_assert_double_lt(squares / 1500, 1);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

/* A lamp's light is exactly 0 by night, and by day it flickers with the clouds. */
START_TEST(a_rough_curve_keeps_only_the_changes_that_tower)
{
    fl_random random = fl_random_stream(0, 10);
    double clouds = 0;
    for (size_t i = 0; i < 5000; i++) {
        clouds = 0.97 * clouds + 3 * fl_random_normal(&random) * exp(sin((double)i / 15));
        y[i] = i / 500 % 2 ? 500 + clouds : 0;
    }
    fl_segmentation fit = fit_changes(fl_series_of(5000, y, NULL), seeking(LEVEL | SLOPE));
    size_t switches = 0;
    for (size_t j = 0; j < fit.jumps.count; j++)
        switches += fit.jumps.index[j] % 500 == 0;
    ck_assert_uint_eq(switches, 9);
    ck_assert_uint_le(fit.jumps.count, 30);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(noise_in_two_bands_has_no_changes)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        trace drawn = draw_trace(&(recipe){1500, .levels = {0}, .lengths = {1500}, .mode = 20,
                                           .mode_share = 0.2 + 0.1 * (double)seed},
                                 seed);
        fl_segmentation fit = fit_changes(drawn.series, seeking(change_sets[_i]));
        ck_assert_uint_eq(fit.jumps.count, 0);
        fl_segmentation_free(NULL, &fit);
        free_trace(&drawn);
    }
}
END_TEST

START_TEST(a_great_change_of_noise_is_not_bands)
{
    for (size_t place = 24; place < 200; place += 7) {
        fl_random random = fl_random_stream(place, 11);
        for (size_t i = 0; i < 220; i++)
            y[i] = fl_random_normal(&random) * (i < place ? 1 : 30);
        fl_segmentation fit = fit_changes(fl_series_of(220, y, NULL), seeking(NOISE));
        ck_assert(has_boundaries(&fit, 1, &place, 3));
        fl_segmentation_free(NULL, &fit);
    }
}
END_TEST

/* Over the sets that the surroundings do not themselves change. */
START_TEST(changes_are_found_in_any_surroundings_and_none_is_invented)
{
    recipe how = surroundings[_i].how;
    change_tally none = {0}, some = {0};
    for (size_t set = 0; set < CHANGE_SETS; set++) {
        unsigned changes = change_sets[set];
        if (is_fair(&how, changes, 0))
            tally_draws(how, 600, changes, 0, 0, 10, &none);
        if (is_fair(&how, changes, 3))
            tally_draws(how, 600, changes, 3, 3, 4, &some);
    }
    ck_assert_msg(10 * none.quiet >= 9 * none.draws && tally_f1(&some) >= 0.9,
                  "%s: %zu of %zu with none, F1 %.3f", surroundings[_i].name, none.quiet,
                  none.draws, tally_f1(&some));
}
END_TEST

START_TEST(intervals_errors_and_probabilities_are_calibrated)
{
    change_tally none = {0}, faint = {0};
    tally_draws((recipe){0}, 300, change_sets[_i], 0, 0, 100, &none);
    ck_assert_uint_ge(none.quiet, 95);
    tally_draws((recipe){0}, 800, change_sets[_i], 4, 1.6, 100, &faint);
    ck_assert_double_eq_tol((double)faint.covered / (double)faint.real, 0.945, 0.045);
    ck_assert_double_ge((double)faint.sized, 0.9 * (double)faint.stepped);
    ck_assert_double_ge((double)faint.sure_real, 0.95 * (double)faint.sure);
}
END_TEST

START_TEST(lines_without_noise_are_found_exactly)
{
    bool jumps = change_sets[2 + _i] & LEVEL;
    for (size_t i = 0; i < 90; i++)
        y[i] = 0.1 * (double)i - 0.4 * fmax((double)i - 30, 0) + 0.35 * fmax((double)i - 55, 0) +
               jumps * (2.0 * (i >= 30) - 3.0 * (i >= 55));
    fl_segmentation fit = fit_changes(fl_series_of(90, y, NULL), seeking(change_sets[2 + _i]));
    ck_assert(has_boundaries(&fit, 2, (size_t[]){30, 55}, 0));
    ck_assert(fit.n_outliers == 0 && fl_same_name(fit.model.name, fl_plain_description().name));
    for (size_t i = 0; i < 90; i++)
        ck_assert_double_eq_tol(x[i], y[i], 1e-5);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(whole_numbers_may_be_exact_or_rounded)
{
    fl_segmentation fit = fit_changes(
        fl_series_of(11, (double[]){0, 0, 0, 0, 1, 2, 3, 4, 4, 4, 4}, NULL), seeking(SLOPE));
    ck_assert(has_boundaries(&fit, 2, (size_t[]){3, 7}, 0));
    fl_segmentation_free(NULL, &fit);
    for (size_t i = 0; i < 400; i++)
        y[i] = round(0.93 * (double)i + 0.31 * fmax((double)i - 250, 0));
    fit = fit_changes(fl_series_of(400, y, NULL), seeking(SLOPE));
    ck_assert(has_boundaries(&fit, 1, (size_t[]){250}, 2));
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(a_bend_shows_on_a_slope_far_steeper_than_the_noise)
{
    fl_random random = fl_random_stream(0, 2);
    for (size_t i = 0; i < 400; i++)
        y[i] = 1000 * (double)i + 0.1 * fmax((double)i - 250, 0) + fl_random_normal(&random);
    y[100] += 20;
    fl_segmentation fit = fit_changes(fl_series_of(400, y, NULL), seeking(SLOPE));
    ck_assert(has_boundaries(&fit, 1, (size_t[]){250}, 10));
    ck_assert(fit.n_outliers == 1 && fit.outliers[0] == 100);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(a_short_burst_is_a_segment_and_no_outliers)
{
    fl_random random = fl_random_stream(0, 6);
    for (size_t i = 0; i < 2000; i++)
        y[i] = fl_random_normal(&random) * (i >= 1000 && i < 1020 ? 10 : 1);
    fl_segmentation fit = fit_changes(fl_series_of(2000, y, NULL), seeking(NOISE));
    ck_assert(has_boundaries(&fit, 2, (size_t[]){1000, 1020}, 3));
    ck_assert(fit.n_outliers <= 2 && fit.sigmas[1] > 6);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(asking_for_less_gives_the_same_fit)
{
    changing signal = draw_changing((recipe){0}, 500, change_sets[_i], 2, 4, 0);
    fl_segment_options options = options_for_changing(&signal);
    fl_segmentation fit = fit_changes(signal.drawn.series, options), same;
    options.wants = 0;
    ck_assert_int_eq(fl_segment(NULL, &signal.drawn.series, &options, y, &same), FL_OK);
    ck_assert_mem_eq(x, y, 500 * sizeof *x);
    ck_assert(same.jumps.count == 0 && !same.sigmas);
    fl_segmentation_free(NULL, &same);
    fl_segmentation_free(NULL, &fit);
    free_changing(&signal);
}
END_TEST

START_TEST(a_regular_zigzag_is_bends_and_no_cycle)
{
    fl_random random = fl_random_stream(0, 3);
    for (size_t i = 0; i < 1000; i++)
        y[i] = 0.4 * fabs((double)(i % 100) - 50) + fl_random_normal(&random);
    fl_segmentation fit = fit_changes(fl_series_of(1000, y, NULL), seeking(SLOPE));
    ck_assert_uint_eq(fit.n_segments, 20);
    ck_assert_ptr_null(fit.baseline);
    fl_segmentation_free(NULL, &fit);
}
END_TEST

START_TEST(units_and_offsets_do_not_matter)
{
    changing signal = draw_changing(surrounding_named("gaps"), 700, change_sets[_i], 3, 3, 1);
    fl_series series = signal.drawn.series;
    fl_segment_options options = options_for_changing(&signal);
    fl_segmentation fit = fit_changes(series, options);
    ck_assert_uint_eq(fit.n_segments, 4);
    for (int k = 0; k < 2; k++) {
        double unit = k ? -1e250 : 1e-250;
        for (size_t i = 0; i < series.n; i++) {
            y[i] = (series.y[i] + 1e5) * unit, w[i] = 1e-100;
            t[i] = 1.7e9 + 60 * signal.drawn.positions[i];
        }
        options.positions = t;
        fl_segmentation other = fit_changes(fl_series_of(series.n, y, w), options);
        ck_assert_uint_eq(other.n_segments, 4);
        ck_assert_mem_eq(other.ends, fit.ends, 4 * sizeof *fit.ends);
        ck_assert_double_eq_tol(other.sigmas[1] / fabs(unit) * 1e50, fit.sigmas[1], 1e-6);
        if (fit.slopes)
            ck_assert_double_eq_tol(other.slopes[1] / unit * 60, fit.slopes[1], 1e-6);
        fl_segmentation_free(NULL, &other);
    }
    fl_segmentation_free(NULL, &fit);
    free_changing(&signal);
}
END_TEST

static bool is_subset(const fl_jumps *fewer, const fl_jumps *more)
{
    size_t found = 0;
    for (size_t k = 0; k < more->count && found < fewer->count; k++)
        found += more->index[k] == fewer->index[found];
    return found == fewer->count;
}

/* In each set, and then with steps that are put back, in groups with weights and gaps. */
START_TEST(raising_strictness_or_min_jump_never_adds_a_boundary)
{
    static const double strictness[] = {0.05, 0.5, 1, 3, 30, 1e6}, min_jump[] = {0, 0.6, 1.5, 1e6};
    changing signal =
        _i < CHANGE_SETS
            ? draw_changing((recipe){0}, 1200, change_sets[_i], 11, 1.5, 2)
            : (changing){draw_trace(&hard_steps[2], 0), .changes = LEVEL | NOISE | SLOPE};
    size_t groups = signal.drawn.series.n_groups;
    fl_segment_options options = options_for_changing(&signal);
    options.model = (fl_model_name){FL_NOISE_INDEPENDENT, FL_BASELINE_FLAT, FL_STATES_AUTO};
    fl_segmentation fits[COUNT(strictness)][COUNT(min_jump)];
    for (int a = 0; a < COUNT(strictness); a++)
        for (int b = 0; b < COUNT(min_jump); b++) {
            options.strictness = strictness[a], options.min_jump = min_jump[b];
            fits[a][b] = fit_changes(signal.drawn.series, options);
            ck_assert(a == 0 || is_subset(&fits[a][b].jumps, &fits[a - 1][b].jumps));
            ck_assert(b == 0 || is_subset(&fits[a][b].jumps, &fits[a][b - 1].jumps));
        }
    ck_assert(fits[0][0].n_segments > fits[2][0].n_segments || groups > 1);
    ck_assert_uint_gt(fits[2][0].n_segments, fits[4][0].n_segments);
    ck_assert(fits[5][0].n_segments == groups && fits[0][3].n_segments == groups);
    for (int k = 0; k < COUNT(strictness) * COUNT(min_jump); k++)
        fl_segmentation_free(NULL, &fits[k / COUNT(min_jump)][k % COUNT(min_jump)]);
    free_changing(&signal);
}
END_TEST

/* A jump of 2, a bend 5 from its chord, and noise that grows by 2. */
START_TEST(min_jump_is_in_the_unit_of_the_samples)
{
    static const unsigned sets[] = {LEVEL | NOISE, SLOPE, NOISE};
    static const double sizes[] = {2, 5, 2};
    fl_random random = fl_random_stream(0, 4);
    for (size_t i = 0; i < 1000; i++) {
        double noise = fl_random_normal(&random), late[] = {2, 0.02 * ((double)i - 500), 2 * noise};
        y[i] = 10 * (noise + (i >= 500 ? late[_i] : 0));
    }
    fl_segment_options options = seeking(sets[_i]);
    for (size_t above = 0; above < 2; above++) {
        options.min_jump = sizes[_i] * (above ? 12 : 8);
        fl_segmentation fit = fit_changes(fl_series_of(1000, y, NULL), options);
        ck_assert_uint_eq(fit.jumps.count, 1 - above);
        fl_segmentation_free(NULL, &fit);
    }
}
END_TEST

START_TEST(the_fixed_parts_and_min_length_hold)
{
    static const char *const kinds[] = {"white noise", "a cycle", "slow waves",
                                        "repeated readings"};
    changing signal =
        draw_changing(surrounding_named(kinds[_i % 4]), 400, change_sets[_i], 5, 4, 3);
    fl_segment_options options = options_for_changing(&signal);
    for (size_t i = 0; i < signal.drawn.series.n; i++)
        signal.drawn.y[i] += 1000;
    for (fl_noise_kind noise = FL_NOISE_INDEPENDENT; noise <= FL_NOISE_COUNTS; noise++)
        for (fl_baseline_kind under = FL_BASELINE_FLAT; under <= FL_BASELINE_CYCLE; under++) {
            options.model = (fl_model_name){noise, under, FL_STATES_FREE};
            options.min_length = 30 * (size_t)noise;
            options.period = under == FL_BASELINE_CYCLE && noise % 2 ? 37.3 : 0;
            fl_segmentation fit = fit_changes(signal.drawn.series, options);
            ck_assert(fl_same_name(fit.model.name, options.model));
            ck_assert(!fit.baseline == (under == FL_BASELINE_FLAT));
            ck_assert(isnan(fit.model.correlation) == (noise != FL_NOISE_CORRELATED));
            ck_assert(options.period == 0 || fabs(fit.model.period - 37.3) < 1e-9);
            fl_segmentation_free(NULL, &fit);
        }
    free_changing(&signal);
}
END_TEST

START_TEST(a_long_signal_gets_its_model_and_its_baseline)
{
    static const struct {
        recipe how;
        unsigned changes;
        fl_baseline_kind baseline;
        bool fixed, period_given;
    } cases[] = {{{.rho = 0.6}, SLOPE, .baseline = FL_BASELINE_FLAT},
                 {{.last_third = 3}, SLOPE | LEVEL, .baseline = FL_BASELINE_FLAT},
                 {{.cycle = 3, .period = 37.3}, SLOPE, .baseline = FL_BASELINE_CYCLE},
                 {{.cycle = 2, .period = 2500}, NOISE | LEVEL, .baseline = FL_BASELINE_CYCLE},
                 {{.cycle = 2, .period = 2500}, SLOPE, .baseline = FL_BASELINE_CYCLE, true},
                 {{.cycle = 2, .period = 3600}, SLOPE, .baseline = FL_BASELINE_CYCLE, true, true},
                 {{.filter = 0.5}, SLOPE, .baseline = FL_BASELINE_FLAT},
                 {{.walk = 0.05}, NOISE, .baseline = FL_BASELINE_DRIFT},
                 {{.swell = 1}, NOISE | LEVEL, .baseline = FL_BASELINE_DRIFT}};
    changing signal = draw_changing(cases[_i].how, LONGEST, cases[_i].changes, 4, 3, 4);
    fl_segment_options options = options_for_changing(&signal);
    options.model.baseline = cases[_i].fixed ? cases[_i].baseline : FL_BASELINE_AUTO;
    options.period = cases[_i].period_given ? cases[_i].how.period : 0;
    fl_segmentation fit = fit_changes(signal.drawn.series, options);
    ck_assert(has_boundaries(&fit, 4, signal.places, 500));
    ck_assert_int_eq(fit.model.name.baseline, cases[_i].baseline);
    double squares = 0, mean = 0;
    for (size_t i = 0; i < LONGEST; i++) {
        double under = fit.baseline ? fit.baseline[i] : 0;
        squares += pow(x[i] + under - signal.drawn.levels[i] - signal.drawn.baseline[i], 2);
        mean += under / LONGEST;
    }
    ck_assert_double_lt(sqrt(squares / LONGEST), 0.4);
    ck_assert_double_eq_tol(mean, 0, 1e-9);
    fl_segmentation_free(NULL, &fit);
    free_changing(&signal);
}
END_TEST

/* A knot that a long segment pins down must stay so beside a slope that is unknown. */
START_TEST(a_bend_keeps_the_digits_of_its_level)
{
    fl_change_problem problem = small_problem(SLOPE, _i);
    fl_cut cut = {.start = 1};
    for (size_t i = 0; i < SMALL; i++)
        t[i] = 37.1 * (double)i, w[i] = 1 + (double)_i / 3;
    for (int k = 0; k < 20; k++) {
        fl_belief b = {.ll = 1e-7 * (1 + k),
                       .ss = 1e-20,
                       .ww = fl_wave_variance(&problem.disturbance),
                       .time = t[1],
                       .variance = 1};
        fl_belief_cross(&problem, &cut, false, &b);
        ck_assert_int_eq(fl_belief_run(&problem, 2, SMALL - (size_t)k, false, NULL, &b), FL_OK);
        b.drift = 0;
        fl_belief_move(&problem, 1, &b);
        ck_assert_double_gt(b.ll, 0.9e-7 * (1 + k));
    }
}
END_TEST

/* Signals that the model does not suit, in tiny groups, with tied positions and any weights. */
START_TEST(any_input_gets_a_sound_result)
{
    fl_random random = fl_random_stream((uint64_t)_i, 5);
    for (size_t draw = 0; draw < 150; draw++) {
        size_t n = 1 + fl_random_below(&random, draw % 3 ? 12 : 150), starts[] = {0, n / 3, n};
        draw_signal(&random, (signal_shape)(draw % SHAPES), n, y);
        for (size_t i = 0; i < n; i++) {
            w[i] = pow(10, 8 * fl_random_uniform(&random));
            t[i] = (i > 0 ? t[i - 1] : 0) + floor(pow(1000, 2 * fl_random_uniform(&random) - 0.5));
        }
        bool grouped = n >= 3 && fl_random_below(&random, 2);
        fl_series series = {n, y, fl_random_below(&random, 3) ? NULL : w, 1U + grouped,
                            grouped ? starts : NULL};
        fl_segment_options options = seeking(change_sets[_i]);
        options.positions = fl_random_below(&random, 3) ? NULL : t;
        options.model.noise = (fl_noise_kind)fl_random_below(&random, FL_NOISE_COUNTS);
        options.model.baseline = (fl_baseline_kind)fl_random_below(&random, 4);
        options.strictness = draw % 5 ? 1 : 0.3;
        fl_segmentation fit = fit_changes(series, options);
        fl_segmentation_free(NULL, &fit);
    }
}
END_TEST

static fl_status fit_and_free(const fl_context *ctx, void *argument)
{
    const changing *signal = argument;
    fl_segment_options options = options_for_changing(signal);
    fl_segmentation fit;
    options.strictness = signal->changes & SLOPE ? 0.5 : 2;
    options.min_jump = 0.1;
    FL_TRY(fl_segment(ctx, &signal->drawn.series, &options, x, &fit));
    fl_segmentation_free(ctx, &fit);
    return FL_OK;
}

START_TEST(every_allocation_and_poll_may_fail)
{
    const recipe hows[] = {{.walk = 1}, {.cycle = 5, .period = 9, .last_third = 5, .gap = 3}};
    const recipe states = {120,       LEVELS_STATES, .states = 2,
                           .size = 8, .dwell = 5,    .memoryless = true};
    changing signal = _i < 2 ? draw_changing(hows[_i], 100, _i ? SLOPE : LEVEL | NOISE, 1, 8, 0)
                             : (changing){draw_trace(&states, 0), .changes = LEVEL | NOISE};
    assert_survives_faults(fit_and_free, &signal);
    free_changing(&signal);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_lines_are_those_of_generalised_least_squares, 0, 6);
    tcase_add_loop_test(tests, the_factor_is_a_ratio_of_likelihoods, 0, 12);
    tcase_add_test(tests, two_gentle_bends_are_found);
    tcase_add_loop_test(tests, close_bends_are_not_lost_to_a_curve, 0, 8);
    tcase_add_loop_test(tests, a_bend_is_found_in_correlated_noise, 0, 5);
    tcase_add_test(tests, a_quiet_stretch_and_then_a_step_are_found);
    tcase_add_loop_test(tests, another_kind_of_change_keeps_the_steps_and_adds_none, 0,
                        COUNT(hard_steps));
    tcase_add_loop_test(tests, a_change_is_found_beside_brief_steps, 0, 2);
    tcase_add_test(tests, a_slow_edge_is_one_step_and_no_change_of_noise);
    tcase_add_test(tests, a_tall_step_is_no_change_of_noise);
    tcase_add_loop_test(tests, a_smooth_curve_is_a_baseline, 0, 4);
    tcase_add_test(tests, a_rough_curve_keeps_only_the_changes_that_tower);
    tcase_add_loop_test(tests, noise_in_two_bands_has_no_changes, 0, CHANGE_SETS);
    tcase_add_test(tests, a_great_change_of_noise_is_not_bands);
    tcase_add_loop_test(tests, changes_are_found_in_any_surroundings_and_none_is_invented, 0,
                        (int)surrounding_count);
    tcase_add_loop_test(tests, intervals_errors_and_probabilities_are_calibrated, 0, CHANGE_SETS);
    tcase_add_loop_test(tests, lines_without_noise_are_found_exactly, 0, 4);
    tcase_add_test(tests, whole_numbers_may_be_exact_or_rounded);
    tcase_add_test(tests, a_bend_shows_on_a_slope_far_steeper_than_the_noise);
    tcase_add_test(tests, a_short_burst_is_a_segment_and_no_outliers);
    tcase_add_loop_test(tests, asking_for_less_gives_the_same_fit, 0, CHANGE_SETS);
    tcase_add_test(tests, a_regular_zigzag_is_bends_and_no_cycle);
    tcase_add_loop_test(tests, units_and_offsets_do_not_matter, 0, CHANGE_SETS);
    tcase_add_loop_test(tests, raising_strictness_or_min_jump_never_adds_a_boundary, 0,
                        CHANGE_SETS + 1);
    tcase_add_loop_test(tests, min_jump_is_in_the_unit_of_the_samples, 0, 3);
    tcase_add_loop_test(tests, the_fixed_parts_and_min_length_hold, 0, CHANGE_SETS);
    tcase_add_loop_test(tests, a_long_signal_gets_its_model_and_its_baseline, 0, 9);
    tcase_add_loop_test(tests, a_bend_keeps_the_digits_of_its_level, 0, 2);
    tcase_add_loop_test(tests, any_input_gets_a_sound_result, 0, CHANGE_SETS);
    tcase_add_loop_test(tests, every_allocation_and_poll_may_fail, 0, 3);
}
