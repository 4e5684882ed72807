#include <stdlib.h>
#include <string.h>

#include "core/base/cholesky.h"
#include "core/base/random.h"
#include "core/segment/joint/smoother.h"
#include "core/segment/segment.h"
#include "tests/support/cohorts.h"
#include "tests/support/faults.h"
#include "tests/support/host.h"
#include "tests/support/suite.h"

static const cohort_recipe faint = {20, {.n = 1000}, 6, 0.4, 0.8, .missing = 0.05};

/* With their jumps. Asserts what holds of any result. */
static fl_segmentation *checked_fit(const fl_context *ctx, const cohort *drawn,
                                    fl_segment_options options)
{
    fl_segmentation *fits = fit_cohort(ctx, drawn, options);
    for (size_t c = 0; c < drawn->count; c++) {
        const fl_segmentation *fit = &fits[c];
        const double *x = drawn->x + c * drawn->n, *y = drawn->y + c * drawn->n;
        size_t j = 0, start = 0;
        bool sound = fit->n_segments == fits->n_segments;
        for (size_t k = 0, g = 0; sound && k < fit->n_segments; start = fit->ends[k++]) {
            g += start == fl_group_start(&drawn->series, g + 1);
            sound = fit->ends[k] == fits->ends[k] && start < fit->ends[k] &&
                    fit->ends[k] <= fl_group_start(&drawn->series, g + 1);
            for (size_t i = start; sound && i < fit->ends[k]; i++)
                sound = isfinite(x[i]) ? x[i] == x[start] : isnan(x[i]) && isnan(y[i]);
            if (start == fl_group_start(&drawn->series, g))
                continue;
            const fl_jumps *jumps = &fit->jumps;
            sound &= jumps->index[j] == start && jumps->low[j] <= start &&
                     start <= jumps->high[j] && jumps->probability[j] >= 0 &&
                     jumps->probability[j] <= 1;
            j++;
        }
        ck_assert(sound && start == drawn->n && j == fit->jumps.count);
    }
    return fits;
}

static size_t count_jumps(const cohort *drawn, fl_segment_options options)
{
    fl_segmentation *fits = checked_fit(NULL, drawn, options);
    size_t count = fits->jumps.count;
    free_fits(NULL, drawn, fits);
    return count;
}

static void assert_same_ends(const fl_segmentation *a, const fl_segmentation *b)
{
    ck_assert_uint_eq(a->n_segments, b->n_segments);
    ck_assert_mem_eq(a->ends, b->ends, a->n_segments * sizeof *a->ends);
}

/* INFINITY if the run has too few samples. */
static double squares_of(const cohort *drawn, size_t start, size_t end, size_t min_length)
{
    double total = 0;
    for (const double *y = drawn->y; y < drawn->y + drawn->count * drawn->n; y += drawn->n) {
        double sum = 0, weight = 0;
        for (size_t i = start; i < end; i++)
            if (!isnan(y[i]))
                sum += drawn->w[i] * y[i], weight += drawn->w[i];
        for (size_t i = start; i < end; i++)
            total += isnan(y[i]) ? 0 : drawn->w[i] * pow(y[i] - sum / weight, 2);
    }
    return end - start >= min_length ? total : INFINITY;
}

enum { MOST_TRIED = 40 };

/* least[k] is over all ways to cut the samples into k segments. */
static void try_all_cuts(const cohort *drawn, size_t min_length, double *least)
{
    static double best[MOST_TRIED + 1][MOST_TRIED + 1];
    for (size_t end = 0; end <= drawn->n; end++) {
        for (size_t k = 0; k <= drawn->n; k++)
            best[end][k] = end == 0 && k == 0 ? 0 : INFINITY;
        for (size_t start = 0; start < end; start++) {
            double squares = squares_of(drawn, start, end, min_length);
            for (size_t k = 1; k <= end; k++)
                best[end][k] = fmin(best[end][k], best[start][k - 1] + squares);
        }
    }
    memcpy(least, best[drawn->n], sizeof *best);
}

START_TEST(a_penalty_or_a_count_gives_the_exact_minimum)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        fl_random random = fl_random_stream(seed, 1);
        size_t n = 8 + fl_random_below(&random, MOST_TRIED - 7);
        cohort drawn = draw_cohort(
            &(cohort_recipe){.channels = 1 + seed % 9, .each = {.n = n, .weights = true}}, seed);
        double level = 0, least[MOST_TRIED + 1], best = INFINITY;
        for (size_t i = 0; i < drawn.count * n; i++) {
            level += fl_random_below(&random, 8) ? 0 : 3 * fl_random_normal(&random);
            double y = level + fl_random_normal(&random);
            bool missing =
                i % n % drawn.count != i / n && seed % 3 == 0 && fl_random_below(&random, 3) == 0;
            drawn.y[i] = missing ? NAN : seed % 5 == 0 ? round(y) : y;
        }
        fl_segment_options options = fl_segment_defaults();
        options.min_length = 1 + fl_random_below(&random, 4);
        try_all_cuts(&drawn, options.min_length, least);
        if (seed % 2) {
            options.n_segments = 1 + fl_random_below(&random, n);
            while (isinf(best = least[options.n_segments]))
                options.n_segments /= 2;
        } else {
            options.penalty = seed % 20 ? pow(10, 3 * fl_random_uniform(&random) - 1) : 0;
            for (size_t k = 1; k <= n; k++)
                best = fmin(best, least[k] + options.penalty * (double)(k - 1));
        }
        fl_segmentation *fit = checked_fit(NULL, &drawn, options);
        double cost = seed % 2 ? 0 : options.penalty * (double)fit->jumps.count;
        for (size_t k = 0; k < fit->n_segments; k++)
            cost +=
                squares_of(&drawn, k > 0 ? fit->ends[k - 1] : 0, fit->ends[k], options.min_length);
        ck_assert(seed % 2 == 0 || fit->n_segments == options.n_segments);
        ck_assert_double_eq_tol(cost, best, 1e-9 * (1 + best));
        ck_assert_double_eq_tol(fit->objective, best, 1e-9 * (1 + best));
        free_fits(NULL, &drawn, fit);
        free_cohort(&drawn);
    }
}
END_TEST

START_TEST(one_channel_has_the_plain_fit_of_a_signal)
{
    cohort drawn = draw_cohort(
        &(cohort_recipe){
            .channels = 1, .each = {.n = 3000, .weights = true, .groups = 3}, 20, 1, 3},
        1);
    fl_segment_options options = fl_segment_defaults();
    fl_segmentation alone;
    options.outlier_threshold = INFINITY;
    ck_assert_int_eq(fl_segment(NULL, &drawn.series, &options, drawn.x, &alone), FL_OK);
    options.sigma = alone.sigma;
    fl_segmentation *fit = checked_fit(NULL, &drawn, options);
    assert_same_ends(fit, &alone);
    ck_assert_double_eq_tol(fit->objective / alone.objective, 1, 1e-9);
    free_fits(NULL, &drawn, fit);
    options.sigma = NAN;
    assert_same_ends(fit = checked_fit(NULL, &drawn, options), &alone);
    free_fits(NULL, &drawn, fit);
    fl_segmentation_free(NULL, &alone);
    free_cohort(&drawn);
}
END_TEST

enum { SMOOTHED = 24 };

/* a' V^-1 b, for the covariance V of the model's noise at these times. */
static double weighted_product(const fl_variances *v, const double *time, const double *w,
                               const double *a, const double *b)
{
    double matrix[SMOOTHED][SMOOTHED], solved[SMOOTHED], product = 0;
    for (size_t i = 0; i < SMOOTHED; i++)
        for (size_t j = 0; j <= i; j++) {
            matrix[i][j] = v->wave * pow(v->rho, time[i] - time[j]) + v->walk * time[j] +
                           v->slope * time[i] * time[j] +
                           (i == j ? v->white / fmax(w[i], 1e-12) : 0);
            for (size_t k = 1; k < j; k++)
                matrix[i][j] +=
                    v->bend * (time[k] - time[k - 1]) * (time[i] - time[k]) * (time[j] - time[k]);
        }
    memcpy(solved, b, sizeof solved);
    ck_assert(fl_cholesky_solve(SMOOTHED, matrix[0], SMOOTHED, solved));
    for (size_t i = 0; i < SMOOTHED; i++)
        product += a[i] * solved[i];
    return product;
}

START_TEST(the_smoother_gives_generalised_least_squares)
{
    fl_random random = fl_random_stream(3, 0);
    double y[SMOOTHED], w[SMOOTHED], time[SMOOTHED], ones[SMOOTHED], step[SMOOTHED];
    for (size_t i = 0; i < SMOOTHED; i++) {
        y[i] = 5 + 2 * fl_random_normal(&random);
        w[i] = i % 5 == 3 ? 0 : 0.5 + fl_random_uniform(&random);
        time[i] = i == 0 ? 0 : time[i - 1] + (i % 4 ? 1 : 2);
        ones[i] = 1;
    }
    fl_totals totals[SMOOTHED + 1] = {{0}};
    fl_channel channel = {.totals = totals, .noise = {0.7, 1.3, 0.8, 0.05, 1e6, 0.003}};
    const fl_variances *v = &channel.noise; /* the first slope is free */
    for (size_t i = 0; i < SMOOTHED; i++)
        totals[i + 1] = (fl_totals){totals[i].sum + w[i] * y[i], totals[i].weight + w[i]};
    FL_SCRATCH(scratch, NULL);
    fl_panel panel = {.n = SMOOTHED, .time = time};
    fl_smoother smoother;
    ck_assert_int_eq(fl_smoother_init(&scratch, &panel, &smoother), FL_OK);
    fl_estimate jumps[SMOOTHED];
    fl_smooth_jumps(&smoother, &channel, 0, SMOOTHED, jumps);
    for (size_t place = 1; place < SMOOTHED - 1; place++) {
        for (size_t i = 0; i < SMOOTHED; i++)
            step[i] = i >= place;
        double shared = weighted_product(v, time, w, step, ones);
        double share = shared / weighted_product(v, time, w, ones, ones);
        double precision = weighted_product(v, time, w, step, step) - share * shared;
        double score =
            weighted_product(v, time, w, step, y) - share * weighted_product(v, time, w, ones, y);
        ck_assert_double_eq_tol(jumps[place].precision, precision, 1e-3);
        ck_assert_double_eq_tol(jumps[place].size, score / precision, 1e-3);
    }
}
END_TEST

/* One draw of each. The benchmark scores them one by one. */
START_TEST(jumps_are_found_in_every_kind_of_noise)
{
    for (const cohort_case *item = cohort_cases; item < cohort_cases + cohort_case_count; item++)
        ck_assert_msg(item->slack == 0 || score_cohort(item, 1).score >= 0.8, "%s", item->name);
}
END_TEST

/* About one draw in thirty has some. */
START_TEST(no_kind_of_noise_makes_jumps)
{
    double failures = 0;
    for (size_t k = 0; k < cohort_case_count; k++) {
        cohort_case item = cohort_cases[k];
        item.how.channels = item.how.channels < 12 ? item.how.channels : 12;
        failures += item.slack == 0 ? 1 - score_cohort(&item, 1).score : 0;
    }
    ck_assert_double_le(failures, 3);
}
END_TEST

START_TEST(faint_shared_jumps_are_found_and_their_certainty_is_calibrated)
{
    cohort_score sums = score_cohort(&cohort_cases[0], 40);
    ck_assert_double_ge(sums.score, 0.95);
    ck_assert_double_ge((double)sums.covered, 0.93 * (double)sums.real);
    ck_assert_double_eq_tol((double)sums.sizes_within / (double)sums.sizes, 0.954, 0.02);
    ck_assert_double_ge((double)sums.sure_real, 0.95 * (double)sums.sure);
    cohort_case fainter = {.how = {20, {.n = 2000}, 10, 0.2, 0.3}};
    sums = score_cohort(&fainter, 40);
    ck_assert_double_eq_tol((double)sums.covered / (double)sums.real, 0.955, 0.03);
    ck_assert_double_ge(score_cohort(&(cohort_case){.how = {20, {.n = 1000}}}, 60).score, 0.95);
}
END_TEST

START_TEST(a_curve_makes_no_stairs)
{
    cohort_case curve = {
        .how = {4, {600, .levels = {0, 3 * _i}, .lengths = {300, 300}}, .decay = 5}, 3};
    ck_assert_double_ge(score_cohort(&curve, 30).score, 0.97);
}
END_TEST

/* A shared sample counts if it is tall in many channels, unless such samples are common. */
START_TEST(brief_events_are_told_from_outliers)
{
    const struct {
        size_t events, length, channels;
        double height;
        size_t jumps;
    } cases[] = {{5, 1, 20, 5, 10}, {5, 2, 20, 3, 10}, {5, 1, 6, 10, 10},
                 {5, 2, 1, 15, 10}, {5, 1, 2, 30, 0},  {60, 1, 20, 10, 0}};
    double height = cases[_i].height;
    cohort drawn = draw_cohort(&(cohort_recipe){20,
                                                {.n = 1500},
                                                cases[_i].events,
                                                height,
                                                height,
                                                cases[_i].channels,
                                                .event = cases[_i].length},
                               1);
    fl_segmentation *fit = checked_fit(NULL, &drawn, fl_segment_defaults());
    ck_assert_uint_eq(fit->jumps.count, cases[_i].jumps);
    for (size_t i = 0; cases[_i].jumps > 0 && i < drawn.count * drawn.n; i++)
        ck_assert_double_eq_tol(drawn.x[i], drawn.levels[i], 4.5 * fit[i / drawn.n].sigma);
    free_fits(NULL, &drawn, fit);
    free_cohort(&drawn);
}
END_TEST

START_TEST(one_channel_has_the_fit_of_a_signal)
{
    cohort drawn = draw_cohort(
        &(cohort_recipe){1, {1500, .heavy_tails = true, .rho = 0.6, .walk = 0.2}, 6, 2, .high = 9},
        0);
    fl_segment_options options = fl_segment_defaults();
    options.changes |= _i ? FL_CHANGE_SLOPE : 0;
    double x[1500];
    fl_segmentation alone, *fit = fit_cohort(NULL, &drawn, options);
    ck_assert_int_eq(fl_segment(NULL, &drawn.series, &options, x, &alone), FL_OK);
    assert_same_ends(fit, &alone);
    ck_assert_mem_eq(x, drawn.x, sizeof x);
    fl_segmentation_free(NULL, &alone);
    free_fits(NULL, &drawn, fit);
    free_cohort(&drawn);
}
END_TEST

/* Like a sensor that warms up: one slow edge, on a smooth wander, beside a channel of noise. */
START_TEST(a_channel_that_fits_no_model_keeps_its_own_jumps)
{
    cohort drawn = draw_cohort(&(cohort_recipe){.channels = 2, .each = {.n = 3000}}, 0);
    fl_random random = fl_random_stream((uint64_t)_i, 0);
    double slope = 0, wander = 0;
    for (size_t i = 0; i < drawn.n; i++) {
        wander += slope = 0.97 * slope + 0.024 * fl_random_normal(&random);
        drawn.y[i] = 300 * tanh(((double)i - 1500) / 60) + wander + 0.1 * fl_random_normal(&random);
    }
    fl_segment_options options = fl_segment_defaults();
    fl_segmentation alone;
    ck_assert_int_eq(fl_segment(NULL, &drawn.series, &options, drawn.x, &alone), FL_OK);
    ck_assert_double_eq_tol((double)count_jumps(&drawn, options), (double)alone.n_segments - 1,
                            2.5);
    fl_segmentation_free(NULL, &alone);
    free_cohort(&drawn);
}
END_TEST

/* A model of its own takes a channel sixty times as long, and shows in the count of allocations. */
START_TEST(many_jumps_in_white_noise_are_not_taken_for_stairs)
{
    cohort drawn = draw_cohort(&(cohort_recipe){20, {.n = 5000}, 50, .low = 0.4, .high = 0.8}, 0);
    test_host host;
    const fl_context *ctx = test_host_init(&host, 1);
    free_fits(ctx, &drawn, checked_fit(ctx, &drawn, fl_segment_defaults()));
    ck_assert_uint_lt(host.allocations, 40 * drawn.count);
    free_cohort(&drawn);
}
END_TEST

static const struct {
    size_t states;
    double levels[4][2], dwell, drift;
} chains[] = {{2, {{0, 2.1}, {2.1, 0}}, 10, 0},
              {2, {{0, 4}, {4, 0}}, 20, 4},
              {3, {{0, 0}, {2, 3.5}, {4, 0}}, 15, 0},
              {4, {{0, 0}, {0.5, 4}, {4, 0}, {4.5, 4}}, 20, 0}};

/* The count of states is found, and then given. */
START_TEST(shared_states_have_their_levels_and_rates)
{
    size_t count = chains[_i].states, state = 0, n = 4000;
    cohort drawn = draw_cohort(&(cohort_recipe){.channels = 2, .each = {.n = n, .groups = 2}}, 0);
    fl_random random = fl_random_stream(6, 0);
    double switches = 0;
    for (size_t i = 0; i < n; i++) {
        if (fl_random_uniform(&random) * chains[_i].dwell < 1)
            state = (state + 1 + fl_random_below(&random, count - 1)) % count, switches++;
        for (size_t c = 0; c < 2; c++)
            drawn.y[c * n + i] =
                (c ? 1e3 : 1) * (chains[_i].levels[state][c] + fl_random_normal(&random) +
                                 chains[_i].drift * ((double)i / (double)n - 0.5));
        drawn.y[i] = i % 17 == 3 ? NAN : drawn.y[i];
    }
    fl_segment_options options = fl_segment_defaults();
    for (int given = 0; given < 2; given++, options.model.states = (int)count) {
        fl_segmentation *fit = checked_fit(NULL, &drawn, options);
        ck_assert(fit->model.name.states == (int)count && fit[1].kinetics->count == count);
        double rate = 0;
        for (size_t k = 0; k < count; k++) {
            ck_assert_double_eq_tol(fit[0].kinetics->value[k], chains[_i].levels[k][0], 0.2);
            ck_assert_double_eq_tol(fit[1].kinetics->value[k] / 1e3, chains[_i].levels[k][1], 0.2);
            rate -= fit->kinetics->share[k] * fit->kinetics->rates[k * count + k];
        }
        ck_assert_double_eq_tol(rate / -log1p(-switches / (double)n), 1, 0.1);
        for (size_t k = 0; chains[_i].drift == 0 && !fit[1].baseline && k < fit->n_segments; k++)
            ck_assert(drawn.x[n + fit->ends[k] - 1] == fit[1].kinetics->value[fit->states[k]]);
        free_fits(NULL, &drawn, fit);
    }
    options.min_length = 12;
    fl_segmentation *fit = checked_fit(NULL, &drawn, options);
    for (size_t k = 0; k < fit->n_segments; k++)
        ck_assert_uint_ge(fit->ends[k] - (k > 0 ? fit->ends[k - 1] : 0), 12);
    for (size_t k = 0; k < count; k++)
        ck_assert_double_eq_tol(fit[1].kinetics->value[k] / 1e3, chains[_i].levels[k][1], 0.2);
    free_fits(NULL, &drawn, fit);
    options.min_length = 1, options.strictness = 3;
    fit = checked_fit(NULL, &drawn, options);
    for (size_t k = 1; k < fit->n_segments; k++)
        ck_assert(fit->ends[k - 1] == n / 2 || fit->states[k] == FL_NO_STATE ||
                  fit->states[k] != fit->states[k - 1]);
    free_fits(NULL, &drawn, fit);
    free_cohort(&drawn);
}
END_TEST

START_TEST(stairs_in_one_channel_do_not_hide_the_switches_of_another)
{
    size_t n = 3000, switches = 0;
    cohort drawn = draw_cohort(&(cohort_recipe){.channels = 2, .each = {.n = n, .groups = 2}}, 0);
    fl_random random = fl_random_stream(7, (uint64_t)_i);
    for (size_t i = 0, stair = 0; i < n; stair += ++i % 500 == 0) {
        switches += fl_random_below(&random, 5) == 0;
        drawn.y[i] = 6 * (double)(switches % 2) + fl_random_normal(&random);
        drawn.y[n + i] = 6 * (double)stair + fl_random_normal(&random);
    }
    fl_segment_options options = fl_segment_defaults();
    ck_assert_uint_ge(count_jumps(&drawn, options), 2 * switches / 3);
    options.min_length = 7;
    fl_segmentation *fit = checked_fit(NULL, &drawn, options);
    for (size_t k = 0; k < fit->n_segments; k++)
        ck_assert_uint_ge(fit->ends[k] - (k > 0 ? fit->ends[k - 1] : 0), 7);
    free_fits(NULL, &drawn, fit);
    free_cohort(&drawn);
}
END_TEST

/* Levels that move in step in all channels look like a shared wave, or like a few states. */
START_TEST(free_levels_in_step_stay_free)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        cohort drawn = draw_cohort(&(cohort_recipe){.channels = 3, .each = {.n = 3000}}, seed);
        fl_random random = fl_random_stream(seed, 7);
        double level = 0, jumps = 0;
        for (size_t i = 0; i < drawn.n; i++) {
            if (fl_random_below(&random, 40) == 0)
                level = 2 * fl_random_normal(&random), jumps++;
            for (size_t c = 0; c < drawn.count; c++)
                drawn.y[c * drawn.n + i] = level + fl_random_normal(&random);
        }
        fl_segmentation *fit = checked_fit(NULL, &drawn, fl_segment_defaults());
        ck_assert_ptr_null(fit->states);
        ck_assert_double_gt((double)fit->jumps.count, 0.6 * jumps);
        free_fits(NULL, &drawn, fit);
        free_cohort(&drawn);
    }
}
END_TEST

static bool has_all_of(const fl_jumps *more, const fl_jumps *fewer)
{
    size_t found = 0;
    for (size_t j = 0; j < more->count && found < fewer->count; j++)
        found += more->index[j] == fewer->index[found];
    return found == fewer->count;
}

START_TEST(raising_strictness_or_min_jump_never_adds_a_jump)
{
    const double strictness[] = {0.1, 0.5, 1, 1.5, 4, 1e9}, min_jump[] = {0, 0.8, 2, 1e9};
    cohort drawn = draw_cohort(
        &(cohort_recipe){
            .channels = 4, .each = {.n = 1500, .rho = _i ? 0.4 : 0, .groups = 2}, 25, 0, 2.5},
        2);
    for (double *y = drawn.y; y < drawn.y + drawn.count * drawn.n; y += drawn.n) {
        double unit = 0;
        for (size_t i = 1; i < drawn.n; i++)
            unit += fabs(y[i] - y[i - 1]) / (double)drawn.n;
        for (size_t i = 0; i < drawn.n; i++)
            y[i] /= unit;
    }
    fl_segmentation *fits[COUNT(strictness)][COUNT(min_jump)];
    fl_segment_options options = fl_segment_defaults();
    for (int s = 0; s < COUNT(strictness); s++)
        for (int m = 0; m < COUNT(min_jump); m++) {
            options.strictness = strictness[s], options.min_jump = min_jump[m];
            fits[s][m] = checked_fit(NULL, &drawn, options);
            ck_assert(s == 0 || has_all_of(&fits[s - 1][m]->jumps, &fits[s][m]->jumps));
            ck_assert(m == 0 || has_all_of(&fits[s][m - 1]->jumps, &fits[s][m]->jumps));
        }
    ck_assert_uint_gt(fits[0][0]->jumps.count, fits[2][0]->jumps.count);
    ck_assert_uint_gt(fits[2][0]->jumps.count, fits[4][0]->jumps.count);
    ck_assert_uint_gt(fits[2][0]->jumps.count, fits[2][2]->jumps.count);
    ck_assert_uint_eq(fits[5][0]->jumps.count + fits[0][3]->jumps.count, 0);
    for (int k = 0; k < COUNT(strictness) * COUNT(min_jump); k++)
        free_fits(NULL, &drawn, fits[k / COUNT(min_jump)][k % COUNT(min_jump)]);
    free_cohort(&drawn);
}
END_TEST

START_TEST(no_segment_is_shorter_than_min_length)
{
    cohort drawn =
        draw_cohort(&(cohort_recipe){.channels = 5, .each = {.n = 1200}, 8, 4, 6, .event = 6}, 4);
    const size_t lengths[] = {6, 7, 30, 500, 601, SIZE_MAX};
    fl_segment_options options = fl_segment_defaults();
    for (int k = 0; k < COUNT(lengths); k++) {
        options.min_length = lengths[k];
        fl_segmentation *fit = checked_fit(NULL, &drawn, options);
        ck_assert(k > 2 || fit->jumps.count == 16);
        for (size_t s = 0; fit->n_segments > 1 && s < fit->n_segments; s++)
            ck_assert_uint_ge(fit->ends[s] - (s > 0 ? fit->ends[s - 1] : 0), lengths[k]);
        free_fits(NULL, &drawn, fit);
    }
    free_cohort(&drawn);
}
END_TEST

START_TEST(each_channel_has_its_own_model_and_baseline)
{
    cohort drawn = draw_cohort(
        &(cohort_recipe){.channels = 10, .each = {.n = 2000}, 4, 3, 5, .mixed = true}, 0);
    fl_segmentation *fit = checked_fit(NULL, &drawn, fl_segment_defaults());
    const fl_segmentation *channel = fit;
    ck_assert(fl_same_name(channel[0].model.name, fl_plain_description().name) &&
              !channel[0].baseline);
    ck_assert_double_eq_tol(channel[2].model.correlation, 0.75, 0.06);
    ck_assert_int_eq(channel[5].model.name.baseline, FL_BASELINE_DRIFT);
    ck_assert_double_eq_tol(channel[6].model.period, 61.7, 0.1);
    ck_assert_int_eq(channel[7].model.name.noise, FL_NOISE_UNEVEN);
    ck_assert(channel[8].n_outliers > 25 && channel[8].n_outliers < 60);
    for (size_t c = 4; c <= 6; c++) {
        double mean = 0, squares = 0;
        for (size_t i = 0; i < drawn.n; i++) {
            double rest =
                drawn.y[c * drawn.n + i] - drawn.x[c * drawn.n + i] - channel[c].baseline[i];
            mean += channel[c].baseline[i] / channel[c].sigma / (double)drawn.n;
            squares += pow(rest / channel[c].sigma, 2) / (double)drawn.n;
        }
        ck_assert_double_eq_tol(mean, 0, 1e-9);
        ck_assert(squares > 0.6 && squares < 1.1);
    }
    free_fits(NULL, &drawn, fit);
    free_cohort(&drawn);
}
END_TEST

START_TEST(fixed_parts_hold_in_every_channel)
{
    const fl_model_name fixed[] = {{.noise = FL_NOISE_CORRELATED},
                                   {.noise = FL_NOISE_UNEVEN},
                                   {.noise = FL_NOISE_COUNTS},
                                   {.baseline = FL_BASELINE_DRIFT},
                                   {.baseline = FL_BASELINE_CYCLE}};
    cohort drawn = draw_cohort(
        &(cohort_recipe){.channels = 3,
                         .each = {600, .levels = {0, 4}, .lengths = {200, 200}, .counts = 50}},
        0);
    fl_segment_options options = fl_segment_defaults();
    options.model = fixed[_i];
    options.period = options.model.baseline == FL_BASELINE_CYCLE ? 24 : 0;
    fl_segmentation *fit = checked_fit(NULL, &drawn, options);
    ck_assert_uint_eq(fit->jumps.count, 2);
    for (const fl_segmentation *channel = fit; channel < fit + 3; channel++) {
        ck_assert(!options.model.noise || channel->model.name.noise == options.model.noise);
        ck_assert(!options.model.baseline ||
                  (channel->model.name.baseline == options.model.baseline && channel->baseline));
        ck_assert(options.period == 0 || channel->model.period == 24);
    }
    free_fits(NULL, &drawn, fit);
    free_cohort(&drawn);
}
END_TEST

START_TEST(a_flat_baseline_in_independent_noise_makes_stairs_of_a_trend)
{
    cohort drawn =
        draw_cohort(&(cohort_recipe){.channels = 3, .each = {.n = 1000, .slope = 0.02}}, 0);
    fl_segment_options options = fl_segment_defaults();
    ck_assert_uint_eq(count_jumps(&drawn, options), 0);
    options.model = fl_plain_description().name;
    ck_assert_uint_gt(count_jumps(&drawn, options), 8);
    free_cohort(&drawn);
}
END_TEST

START_TEST(tied_and_uneven_positions_make_no_jumps)
{
    cohort drawn = draw_cohort(&(cohort_recipe){.channels = 4, .each = {.n = 1000, .rho = 0.8}}, 0);
    fl_random random = fl_random_stream(5, 0);
    double positions[1000] = {0};
    for (size_t i = 1; i < drawn.n; i++)
        positions[i] = positions[i - 1] + (i % 10 ? 2 * fl_random_uniform(&random) : 0);
    fl_segment_options options = fl_segment_defaults();
    options.positions = positions;
    ck_assert_uint_eq(count_jumps(&drawn, options), 0);
    free_cohort(&drawn);
}
END_TEST

START_TEST(a_slow_cycle_of_a_given_period_is_taken_off_a_long_signal)
{
    cohort drawn = draw_cohort(
        &(cohort_recipe){
            .channels = 2, .each = {.n = 15000, .cycle = 3, .period = 1500}, 3, 1, 1.5},
        0);
    fl_segment_options options = fl_segment_defaults();
    options.period = 1500;
    fl_segmentation *fit = checked_fit(NULL, &drawn, options);
    ck_assert_uint_eq(fit->jumps.count, 3);
    ck_assert(fit[1].model.period == 1500 && fit[1].baseline);
    free_fits(NULL, &drawn, fit);
    free_cohort(&drawn);
}
END_TEST

START_TEST(units_and_threads_change_nothing)
{
    cohort_recipe how = faint;
    how.mixed = _i > 0;
    cohort drawn = draw_cohort(&how, 7);
    size_t n = drawn.n;
    fl_segment_options options = fl_segment_defaults();
    test_host host;
    const fl_context *threads = test_host_init(&host, 4);
    fl_segmentation *fit = checked_fit(NULL, &drawn, options);
    double *x = malloc(drawn.count * n * sizeof *x), positions[1000];
    memcpy(x, drawn.x, drawn.count * n * sizeof *x);
    free_fits(threads, &drawn, checked_fit(threads, &drawn, options));
    ck_assert_mem_eq(x, drawn.x, drawn.count * n * sizeof *x);
    free(x);

    for (size_t i = 0; i < drawn.count * n; i++) {
        positions[i % n] = 60 * (double)(i % n);
        drawn.y[i] *= i / n % 2 ? 1e290 : 1e-290;
    }
    options.positions = positions;
    fl_segmentation *other = checked_fit(NULL, &drawn, options);
    assert_same_ends(fit, other);
    free_fits(NULL, &drawn, fit);
    free_fits(NULL, &drawn, other);
    free_cohort(&drawn);
}
END_TEST

START_TEST(gaps_sentinels_and_dead_channels_do_no_harm)
{
    cohort drawn = draw_cohort(&(cohort_recipe){.channels = 6, .each = {.n = 900, .groups = 3}}, 0);
    double *y = drawn.y;
    size_t n = drawn.n;
    for (size_t i = 0; i < n; i++) {
        y[i] = NAN;
        y[n + i] = 7;
        y[2 * n + i] = i < 100 ? 0.1 : 0.3;
        y[3 * n + i] = i >= 700 && i < 750 ? 9.9e37 : y[3 * n + i];
        y[4 * n + i] = i < 300 || (i > 690 && i < 760) ? NAN : y[4 * n + i];
    }
    y[5 * n + 50] = -1e300;
    fl_segmentation *fit = checked_fit(NULL, &drawn, fl_segment_defaults());
    const uint32_t ends[] = {100, 300, 600, 700, 750, 900};
    ck_assert_uint_eq(fit->n_segments, COUNT(ends));
    ck_assert_mem_eq(fit->ends, ends, sizeof ends);
    const double *x = drawn.x;
    ck_assert(isnan(x[0]) && isnan(fit[0].sigma) && isnan(x[4 * n]));
    ck_assert(x[n] == 7 && x[2 * n] == 0.1 && x[2 * n + 100] == 0.3);
    ck_assert(x[3 * n + 700] == 9.9e37 && fit[2].std_errors[0] == 0);
    ck_assert(x[4 * n + 700] == x[4 * n + 699] && isnan(fit[4].std_errors[4]));
    ck_assert(fit[5].n_outliers > 0 && fit[5].outliers[0] == 50);
    free_fits(NULL, &drawn, fit);
    free_cohort(&drawn);
}
END_TEST

START_TEST(any_short_input_gets_a_sound_answer)
{
    const double values[] = {0, 0, 1, 1, 2, 5, NAN, 1e150, -1e-300};
    for (uint64_t seed = 0; seed < 1500; seed++) {
        fl_random random = fl_random_stream(seed, 2);
        size_t n = 1 + fl_random_below(&random, 30),
               groups = 1 + fl_random_below(&random, n < 3 ? n : 3);
        cohort drawn = draw_cohort(
            &(cohort_recipe){.channels = 1 + seed % 5,
                             .each = {.n = n, .groups = groups, .weights = seed % 7 == 0}},
            seed);
        for (size_t i = 1; i < drawn.count * n; i++)
            if (fl_random_below(&random, 4) < seed % 4 + seed % 2)
                drawn.y[i] = fl_random_below(&random, 2)
                                 ? drawn.y[i - 1]
                                 : values[fl_random_below(&random, COUNT(values))];
        for (size_t i = 0; i < n; i++) {
            double *kept = &drawn.y[i % drawn.count * n + i];
            *kept = isnan(*kept) ? 3 : *kept;
        }
        fl_segment_options options = fl_segment_defaults();
        options.model.states = seed % 6 == 2 ? 2 + (int)(seed / 6 % 7) : FL_STATES_AUTO;
        options.min_length = 1 + seed / 3 % 3;
        options.strictness = seed % 11 || seed % 6 == 0 ? 1 : 0.2;
        options.min_jump = seed % 13 ? 0 : 1;
        if (seed % 6 == 0)
            options.outlier_threshold = INFINITY;
        else if (seed % 6 == 1)
            options.model = (fl_model_name){seed / 6 % 4, seed / 24 % 4, FL_STATES_AUTO};
        ck_assert_uint_lt(count_jumps(&drawn, options), n);
        free_cohort(&drawn);
    }
}
END_TEST

START_TEST(what_is_not_offered_is_refused)
{
    cohort drawn = draw_cohort(&faint, 0);
    fl_segment_options options[9];
    for (int k = 0; k < COUNT(options); k++)
        options[k] = fl_segment_defaults();
    options[0].penalty = 1, options[0].strictness = 2;
    options[1].changes |= FL_CHANGE_SLOPE;
    options[2].outlier_threshold = 3;
    options[3].n_segments = drawn.n + 1;
    options[4].model.noise = FL_NOISE_COUNTS;
    options[5].penalty = -1;
    options[6].penalty = 1, options[6].period = 10;
    options[7].strictness = 0;
    options[8].min_length = 0;
    fl_segmentation fits[20];
    for (int k = 0; k < COUNT(options); k++)
        ck_assert_int_eq(
            fl_segment_joint(NULL, &drawn.series, drawn.count, &options[k], drawn.x, fits),
            FL_EINVAL);
    free_cohort(&drawn);
}
END_TEST

/* Either would take about a minute. */
START_TEST(an_exact_fit_that_cuts_long_noise_is_refused_before_it_starts)
{
    cohort drawn = draw_cohort(&(cohort_recipe){.channels = 100, .each = {.n = 20000}}, 0);
    fl_random random = fl_random_stream(8, 0);
    for (size_t i = 0; i < drawn.count * drawn.n; i++)
        drawn.y[i] = fl_random_normal(&random) + (i % drawn.n >= 100);
    fl_segment_options options[2] = {fl_segment_defaults(), fl_segment_defaults()};
    options[0].penalty = 180, options[1].n_segments = 3;
    fl_segmentation fits[100];
    for (int k = 0; k < 2; k++)
        ck_assert_int_eq(fl_segment_joint(NULL, &drawn.series, 100, &options[k], drawn.x, fits),
                         FL_ETOOSLOW);
    options[0].penalty = 300, options[1].n_segments = 2;
    for (int k = 0; k < 2; k++)
        ck_assert_uint_eq(count_jumps(&drawn, options[k]), 1);
    free_cohort(&drawn);
}
END_TEST

typedef struct {
    cohort drawn;
    fl_segment_options options;
} request;

static fl_status run_request(const fl_context *ctx, void *argument)
{
    request *asked = argument;
    fl_segmentation fits[2];
    fl_status status =
        fl_segment_joint(ctx, &asked->drawn.series, 2, &asked->options, asked->drawn.x, fits);
    fl_segmentation_free(ctx, &fits[0]);
    fl_segmentation_free(ctx, &fits[1]);
    return status;
}

START_TEST(every_fault_is_survived)
{
    cohort_recipe how = {2,
                         {.n = 120, .walk = _i == 1 ? 1 : 0},
                         2,
                         8,
                         9,
                         .missing = 0.05,
                         .copies = _i == 0 ? 2 : 1};
    request asked = {draw_cohort(&how, 0), fl_segment_defaults()};
    asked.options.wants = FL_WANT_JUMPS | FL_WANT_KINETICS;
    asked.options.model.states = _i == 3 ? 2 : FL_STATES_AUTO;
    if (_i == 2)
        asked.options.n_segments = 50, asked.options.min_length = 2;
    else
        asked.options.strictness = 1.5, asked.options.min_jump = 1e-9;
    assert_survives_faults(run_request, &asked);
    free_cohort(&asked.drawn);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_penalty_or_a_count_gives_the_exact_minimum);
    tcase_add_test(tests, one_channel_has_the_plain_fit_of_a_signal);
    tcase_add_test(tests, the_smoother_gives_generalised_least_squares);
    tcase_add_test(tests, jumps_are_found_in_every_kind_of_noise);
    tcase_add_test(tests, no_kind_of_noise_makes_jumps);
    tcase_add_test(tests, faint_shared_jumps_are_found_and_their_certainty_is_calibrated);
    tcase_add_loop_test(tests, a_curve_makes_no_stairs, 0, 2);
    tcase_add_loop_test(tests, brief_events_are_told_from_outliers, 0, 6);
    tcase_add_loop_test(tests, one_channel_has_the_fit_of_a_signal, 0, 2);
    tcase_add_loop_test(tests, a_channel_that_fits_no_model_keeps_its_own_jumps, 0, 3);
    tcase_add_test(tests, many_jumps_in_white_noise_are_not_taken_for_stairs);
    tcase_add_loop_test(tests, stairs_in_one_channel_do_not_hide_the_switches_of_another, 0, 4);
    tcase_add_loop_test(tests, shared_states_have_their_levels_and_rates, 0, COUNT(chains));
    tcase_add_test(tests, free_levels_in_step_stay_free);
    tcase_add_loop_test(tests, raising_strictness_or_min_jump_never_adds_a_jump, 0, 2);
    tcase_add_test(tests, no_segment_is_shorter_than_min_length);
    tcase_add_test(tests, each_channel_has_its_own_model_and_baseline);
    tcase_add_loop_test(tests, fixed_parts_hold_in_every_channel, 0, 5);
    tcase_add_test(tests, a_flat_baseline_in_independent_noise_makes_stairs_of_a_trend);
    tcase_add_loop_test(tests, units_and_threads_change_nothing, 0, 2);
    tcase_add_test(tests, tied_and_uneven_positions_make_no_jumps);
    tcase_add_test(tests, a_slow_cycle_of_a_given_period_is_taken_off_a_long_signal);
    tcase_add_test(tests, gaps_sentinels_and_dead_channels_do_no_harm);
    tcase_add_test(tests, any_short_input_gets_a_sound_answer);
    tcase_add_test(tests, what_is_not_offered_is_refused);
    tcase_add_test(tests, an_exact_fit_that_cuts_long_noise_is_refused_before_it_starts);
    tcase_add_loop_test(tests, every_fault_is_survived, 0, 4);
}
