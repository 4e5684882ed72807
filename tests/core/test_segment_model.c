/* What the untuned segmentation says of its model, and the parts that a user fixes. */
#include "tests/support/fits.h"
#include "tests/support/scores.h"
#include "tests/support/suite.h"

static trace draw_named(const char *name, int seed)
{
    return draw_trace(&scenario_named(name)->how, (uint64_t)seed);
}

static fl_segmentation fit_with(const trace *drawn, fl_segment_options options)
{
    options.positions = drawn->positions;
    return fit_of(NULL, drawn->series, options, drawn->x);
}

static fl_description describe(const recipe *how, int seed)
{
    trace drawn = draw_trace(how, (uint64_t)seed);
    fl_segmentation fit = fit_with(&drawn, fl_segment_defaults());
    fl_description model = fit.model;
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
    return model;
}

START_TEST(the_period_is_found)
{
    const double periods[] = {2.7, 7, 24, 61.7, 190};
    recipe how = scenario_named(_i % 2 ? "a cycle with gaps" : "cycle")->how;
    how.period = periods[_i];
    ck_assert_double_eq_tol(describe(&how, _i).period, how.period, 0.01 * how.period);
}
END_TEST

START_TEST(the_correlation_is_found)
{
    recipe how = scenario_named("correlated noise")->how;
    how.rho = 0.3 + 0.3 * _i;
    fl_description model = describe(&how, _i);
    ck_assert_double_eq_tol(model.correlation, how.rho, 0.07);
    ck_assert(isnan(model.period) && isnan(model.rise_time) && isnan(model.repeats));
    ck_assert(!fl_same_name(model.runner_up, model.name) && model.margin > 0);
}
END_TEST

/* What is left of a step falls from 90% to 10% in log 9 time constants. */
START_TEST(the_rise_time_is_found)
{
    recipe how = scenario_named(_i < 2 ? "slow edges" : "trapped motor")->how;
    how.lag = _i == 0 ? 0.93 : how.lag;
    double expected = log(9) / -log(how.lag);
    ck_assert_double_eq_tol(describe(&how, _i).rise_time, expected, 0.3 * expected);
}
END_TEST

START_TEST(repeats_are_counted)
{
    recipe how = scenario_named("repeated readings")->how;
    how.repeats = 2 + 3 * (size_t)_i;
    ck_assert_double_eq(describe(&how, _i).repeats, (double)how.repeats);
}
END_TEST

static const char *const moving[] = {"drift",
                                     "trend",
                                     "cycle",
                                     "a cycle on a trend",
                                     "a cycle with gaps",
                                     "states with hum",
                                     "weighted drift",
                                     "long, on a slow swell"};

/* The fit is well within the noise of the truth. */
START_TEST(levels_and_baseline_add_up_to_the_signal)
{
    recipe how = scenario_named(moving[_i])->how;
    how.groups = 2;
    trace drawn = draw_trace(&how, 1);
    fl_segmentation fit = fit_with(&drawn, fl_segment_defaults());
    ck_assert_ptr_nonnull(fit.baseline);
    double squares = 0, n = (double)drawn.series.n;
    for (size_t i = 0; i < drawn.series.n; i++)
        squares += pow(drawn.x[i] + fit.baseline[i] - drawn.levels[i] - drawn.baseline[i], 2);
    ck_assert_msg(sqrt(squares / n) < 0.5, "%s: %.2f", moving[_i], sqrt(squares / n));
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

static const recipe covered[] = {
    {500, .sigma = 3},
    {500, .rho = 0.45},
    {800, .rho = 0.85},
    {500, .weights = true},
    {600, .repeats = 3},
    {500, .filter = 0.45},
    {450, .levels = {0, 0, 20}, .lengths = {150, 150, 150}, .last_third = 5},
    {500, LEVELS_STATES, .states = 2, .size = 5, .dwell = 12},
    {600, .levels = {0, 8}, .lengths = {300, 300}, .lag = 0.7, .rho = 0.7},
};

/* The errors of the last level, in its standard errors, have a root mean square of about 1. */
START_TEST(standard_errors_cover_the_level)
{
    size_t draws = 60, n = covered[_i].n;
    double squares = 0;
    for (size_t seed = 0; seed < draws; seed++) {
        trace drawn = draw_trace(&covered[_i], seed);
        fl_segmentation fit = fit_with(&drawn, fl_segment_defaults());
        double error = drawn.x[n - 1] - drawn.levels[n - 1];
        squares += fmin(pow(error / fit.std_errors[fit.n_segments - 1], 2), 9);
        fl_segmentation_free(NULL, &fit);
        free_trace(&drawn);
    }
    ck_assert_double_eq_tol(sqrt(squares / (double)draws), 1, 0.3);
}
END_TEST

START_TEST(dwells_in_one_state_have_one_level)
{
    trace drawn = draw_named("three states", _i);
    fl_segmentation fit = fit_with(&drawn, fl_segment_defaults());
    double levels[3] = {NAN, NAN, NAN}, size = scenario_named("three states")->how.size;
    for (size_t k = 0; k < fit.n_segments; k++) {
        double level = drawn.x[fit.ends[k] - 1];
        long state = lround(level / size);
        ck_assert(state >= 0 && state < 3 && fabs(level - size * (double)state) < 0.2);
        ck_assert(isnan(levels[state]) || levels[state] == level);
        levels[state] = level;
    }
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

START_TEST(min_length_holds_under_any_model)
{
    const char *const names[] = {
        "two states",        "nanopore",         "filtered channel",         "trapped motor",
        "repeated readings", "a motor with hum", "a tumour with an amplicon"};
    trace drawn = draw_named(names[_i], 0);
    fl_segment_options options = fl_segment_defaults();
    options.min_length = 30;
    fl_segmentation fit = fit_with(&drawn, options);
    for (size_t k = 0; k < fit.n_segments; k++)
        ck_assert_uint_ge(fit.ends[k] - (k > 0 ? fit.ends[k - 1] : 0), options.min_length);
    /* A jump between two long dwells is not affected. */
    size_t clear = 0, kept = 0, n = drawn.series.n;
    for (size_t start = 0, end, next; (end = fl_run_end(drawn.levels, start, n)) < n; start = end) {
        next = fl_run_end(drawn.levels, end, n);
        bool is_clear = end - start > 32 && next - end > 32;
        clear += is_clear;
        kept += is_clear && drawn.x[end - 10] != drawn.x[end + 10];
    }
    ck_assert_uint_ge(10 * kept, 7 * clear);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

static const struct {
    const char *name;
    fl_model_name fixed;
} fixings[] = {
    {"white noise", {.noise = FL_NOISE_CORRELATED}},
    {"white noise", {.noise = FL_NOISE_UNEVEN}},
    {"white noise", {.baseline = FL_BASELINE_DRIFT}},
    {"white noise", {.baseline = FL_BASELINE_CYCLE}},
    {"white noise", {.states = 3}},
    {"counts", {.noise = FL_NOISE_COUNTS}},
    {"correlated noise", {.noise = FL_NOISE_INDEPENDENT}},
    {"drift", {.baseline = FL_BASELINE_FLAT}},
    {"cycle", {.baseline = FL_BASELINE_DRIFT}},
    {"two states", {.states = FL_STATES_FREE}},
    {"two states", {.noise = FL_NOISE_CORRELATED}},
    {"two states", {FL_NOISE_CORRELATED, FL_BASELINE_DRIFT, 2}},
    {"three states", {.states = 2}},
    {"three states", {FL_NOISE_UNEVEN, FL_BASELINE_CYCLE, 3}},
    {"long, on a slow swell", {.baseline = FL_BASELINE_FLAT}},
};

START_TEST(fixed_parts_are_kept_against_the_evidence)
{
    trace drawn = draw_named(fixings[_i].name, 0);
    fl_segment_options options = fl_segment_defaults();
    options.model = fixings[_i].fixed;
    fl_segmentation fit = fit_with(&drawn, options);
    ck_assert(has_parts(fit.model.name, options.model));
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

/* The first has too few turns to be found, and the second is longer than a stretch. */
START_TEST(a_given_period_is_used)
{
    recipe how = scenario_named(_i ? "long, on a slow cycle" : "cycle")->how;
    how.period = _i ? how.period : 700;
    trace drawn = draw_trace(&how, 0);
    fl_segment_options options = fl_segment_defaults();
    options.period = how.period;
    fl_segmentation fit = fit_with(&drawn, options);
    ck_assert_int_eq(fit.model.name.baseline, FL_BASELINE_CYCLE);
    ck_assert_double_eq_tol(fit.model.period, how.period, 1e-9 * how.period);
    ck_assert_double_ge(jump_f1(&drawn, 5), 0.9);
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
}
END_TEST

START_TEST(contradictions_are_refused)
{
    fl_segment_options options[7];
    for (int k = 0; k < COUNT(options); k++)
        options[k] = fl_segment_defaults();
    options[0].period = -1;
    options[1].period = INFINITY;
    options[2].period = 2, options[2].model.baseline = FL_BASELINE_FLAT;
    options[3].penalty = 1, options[3].model.noise = FL_NOISE_CORRELATED;
    options[4].n_segments = 2, options[4].model.states = 2;
    options[5].model.states = FL_STATES_LIMIT + 1;
    options[6].model.noise = FL_NOISE_COUNTS;
    double y[] = {1, 2, -1, 4, 5}, x[COUNT(y)];
    fl_series series = fl_series_of(COUNT(y), y, NULL);
    for (int k = 0; k < COUNT(options); k++)
        ck_assert_int_eq(fl_segment(NULL, &series, &options[k], x, NULL), FL_EINVAL);
}
END_TEST

static double error_behind_a_filter(uint64_t seed)
{
    recipe how = {2000, .levels = {0, 30}, .lengths = {1000, 1000}, .walk = 1, .sigma = 2};
    trace drawn = draw_trace(&how, seed);
    for (int stage = 0; stage < 2; stage++)
        for (size_t i = 1; i < how.n; i++) {
            drawn.y[i] += 0.8 * (drawn.y[i - 1] - drawn.y[i]);
            drawn.baseline[i] += 0.8 * (drawn.baseline[i - 1] - drawn.baseline[i]);
        }
    fl_segment_options options = fl_segment_defaults();
    options.model.baseline = FL_BASELINE_DRIFT;
    fl_segmentation fit = fit_with(&drawn, options);
    double squares = 0;
    for (size_t i = 100; i < 900; i++)
        squares += pow(drawn.x[i] + fit.baseline[i] - drawn.baseline[i], 2) / 800;
    fl_segmentation_free(NULL, &fit);
    free_trace(&drawn);
    return sqrt(squares);
}

START_TEST(a_drift_behind_a_filter_is_as_smooth_as_the_data)
{
    double mean = 0;
    for (uint64_t seed = 0; seed < 10; seed++)
        mean += error_behind_a_filter(seed) / 10;
    ck_assert_double_le(mean, 0.85);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_period_is_found, 0, 5);
    tcase_add_loop_test(tests, the_correlation_is_found, 0, 3);
    tcase_add_loop_test(tests, the_rise_time_is_found, 0, 3);
    tcase_add_loop_test(tests, repeats_are_counted, 0, 3);
    tcase_add_loop_test(tests, levels_and_baseline_add_up_to_the_signal, 0, COUNT(moving));
    tcase_add_loop_test(tests, standard_errors_cover_the_level, 0, COUNT(covered));
    tcase_add_loop_test(tests, dwells_in_one_state_have_one_level, 0, 2);
    tcase_add_loop_test(tests, min_length_holds_under_any_model, 0, 7);
    tcase_add_loop_test(tests, fixed_parts_are_kept_against_the_evidence, 0, COUNT(fixings));
    tcase_add_loop_test(tests, a_given_period_is_used, 0, 2);
    tcase_add_test(tests, a_drift_behind_a_filter_is_as_smooth_as_the_data);
    tcase_add_test(tests, contradictions_are_refused);
}
