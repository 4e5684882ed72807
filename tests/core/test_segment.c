/* The minimiser against exhaustive search, which shares no code with it. */

#include "core/segment/segment.h"
#include "tests/support/signals.h"
#include "tests/support/suite.h"

enum { LONGEST = 700, MOST_SEGMENTS = 12 };
static double y[LONGEST], w[LONGEST], x[LONGEST];
static double segment_cost[LONGEST][LONGEST + 1];

typedef struct {
    long double weight, total, squares;
} moments;

static void add_moments(moments *sums, const fl_series *group, size_t i, double origin)
{
    long double weight = group->w ? group->w[i] : 1, value = (long double)group->y[i] - origin;
    sums->weight += weight;
    sums->total += weight * value;
    sums->squares += weight * value * value;
}

/* Tries every range of values as the inliers of every segment that begins at `start`. */
static void cost_segments_from(const fl_series *group, size_t start, double threshold)
{
    static size_t sorted[LONGEST];
    moments all = {0};
    for (size_t end = start + 1; end <= group->n; end++) {
        add_moments(&all, group, end - 1, group->y[start]);
        long double best = all.squares - all.total * all.total / all.weight;
        size_t count = end - start, place = count - 1;
        for (; isfinite(threshold) && place > 0; place--) {
            if (group->y[sorted[place - 1]] <= group->y[end - 1])
                break;
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = end - 1;
        for (size_t low = 0; isfinite(threshold) && low < count; low++) {
            moments in = {0};
            double origin = group->y[sorted[low]];
            for (size_t i = low; i < count && group->y[sorted[i]] - origin <= 2 * threshold; i++) {
                add_moments(&in, group, sorted[i], origin);
                long double cost = in.squares - in.total * in.total / in.weight +
                                   (all.weight - in.weight) * threshold * threshold;
                best = cost < best ? cost : best;
            }
        }
        segment_cost[start][end] = (double)best;
    }
}

/* Row k of the table is for k segments. With a penalty, row 0 feeds itself. */
static double least_cost(const fl_series *group, const fl_segment_options *options)
{
    static double best[MOST_SEGMENTS + 1][LONGEST + 1];
    for (size_t start = 0; start < group->n; start++)
        cost_segments_from(group, start, options->outlier_threshold);
    size_t rows = options->n_segments;
    size_t shortest = options->min_length < group->n ? options->min_length : group->n;
    for (size_t k = 0; k <= rows; k++)
        for (size_t end = 0; end <= group->n; end++)
            best[k][end] = k == 0 && end == 0 ? 0 : INFINITY;
    for (size_t k = rows > 0; k <= rows; k++)
        for (size_t end = 1; end <= group->n; end++)
            for (size_t start = 0; start + shortest <= end; start++) {
                double before = rows ? best[k - 1][start] : best[0][start];
                double jump = rows || start == 0 ? 0 : options->penalty;
                best[k][end] = fmin(best[k][end], before + jump + segment_cost[start][end]);
            }
    return best[rows][group->n];
}

/* The cost of one group of the fit, whose segments must obey the options. */
static double attained_cost(const fl_series *series, size_t g, const fl_segment_options *options,
                            const fl_segmentation *fit, size_t *segment)
{
    size_t start = fl_group_start(series, g), limit = fl_group_start(series, g + 1), count = 0;
    double cost = 0;
    for (bool whole = limit - start < options->min_length; start < limit; count++) {
        size_t end = fit->ends[(*segment)++];
        ck_assert(end <= limit && (whole ? end == limit : end >= start + options->min_length));
        for (size_t i = start; i < end; i++) {
            double distance = fmin(fabs(series->y[i] - x[i]), options->outlier_threshold);
            cost += x[i] == x[start] ? (series->w ? series->w[i] : 1) * distance * distance : NAN;
        }
        start = end;
    }
    ck_assert(options->n_segments == 0 || count == options->n_segments);
    return cost + (options->n_segments ? 0 : options->penalty * (double)(count - 1));
}

static void assert_optimal(const fl_series *series, const fl_segment_options *options)
{
    fl_segmentation fit;
    ck_assert_int_eq(fl_segment(NULL, series, options, x, &fit), FL_OK);
    double total = 0;
    size_t segment = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        fl_series group = fl_group(series, g);
        double least = least_cost(&group, options);
        ck_assert_double_eq_tol(attained_cost(series, g, options, &fit, &segment), least,
                                1e-10 * (least + 1));
        total += least;
    }
    ck_assert_uint_eq(segment, fit.n_segments);
    ck_assert_double_eq_tol(fit.objective, total, 1e-10 * (total + 1));
    fl_segmentation_free(NULL, &fit);
}

static double log_uniform(fl_random *random, double low, double high)
{
    return low * pow(high / low, fl_random_uniform(random));
}

/* The low bits of `features` switch on the cap, a minimum length and a count of segments. */
static fl_segment_options draw_options(fl_random *random, int features, size_t shortest_group)
{
    fl_segment_options options = fl_segment_defaults();
    options.outlier_threshold = features & 1 ? log_uniform(random, 0.03, 10) : INFINITY;
    if (features & 2)
        options.min_length = 1 + fl_random_below(random, shortest_group < 7 ? shortest_group : 7);
    size_t room = shortest_group / options.min_length;
    if (features & 4)
        options.n_segments = 1 + fl_random_below(random, room < 12 ? room : MOST_SEGMENTS);
    else
        options.penalty = fl_random_below(random, 20) ? log_uniform(random, 0.01, 300) : 0;
    return options;
}

START_TEST(short_series_are_optimal)
{
    fl_random random = fl_random_stream(1, (uint64_t)_i);
    for (int trial = 0; trial < 600; trial++) {
        size_t first = 1 + fl_random_below(&random, 26), second = 1 + fl_random_below(&random, 26);
        size_t starts[] = {0, first, first + second}, groups = 1 + fl_random_below(&random, 2);
        fl_series series = {starts[groups], y, trial % 2 ? w : NULL, groups, starts};
        draw_signal(&random, (signal_shape)fl_random_below(&random, SHAPES), series.n, y);
        draw_weights(&random, series.n, w);
        if (trial % 5 == 0 && (_i & 1 || !(_i & 6)))
            y[fl_random_below(&random, series.n)] = 9.9e37;
        bool by_first = groups == 1 || first < second || !(_i & 4);
        fl_segment_options options = draw_options(&random, _i, by_first ? first : second);
        assert_optimal(&series, &options);
    }
}
END_TEST

/* Smooth signals and low thresholds make hundreds of pieces, which takes the solver to its tree. */
START_TEST(long_smooth_series_are_optimal)
{
    fl_random random = fl_random_stream(2, (uint64_t)_i);
    size_t n = _i & 1 ? 260 : 700;
    for (int trial = 0; trial < 4; trial++) {
        double period = log_uniform(&random, 100, 3000), noise = trial < 2 ? 0 : 0.02;
        for (size_t i = 0; i < n; i++)
            y[i] = 5 * sin((double)i / period) + noise * fl_random_normal(&random) +
                   (trial % 3 == 0 && i > n - 40 ? 3 : 0);
        draw_weights(&random, n, w);
        fl_series series = fl_series_of(n, y, trial % 2 ? w : NULL);
        fl_segment_options options = draw_options(&random, _i, n);
        if (_i & 1)
            options.outlier_threshold = log_uniform(&random, 3, 60) / period;
        assert_optimal(&series, &options);
    }
}
END_TEST

/* Long enough for the solver to screen out jumps and coast, with thresholds that are met often. */
START_TEST(noisy_series_are_optimal)
{
    fl_random random = fl_random_stream(3, (uint64_t)_i);
    size_t n = _i & 1 ? 70 : 300;
    for (int trial = 0; trial < 60; trial++) {
        draw_signal(&random, (signal_shape)fl_random_below(&random, SHAPE_RAMP), n, y);
        draw_weights(&random, n, w);
        fl_series series = fl_series_of(n, y, trial % 2 ? w : NULL);
        fl_segment_options options = fl_segment_defaults();
        options.penalty = log_uniform(&random, 1, 100);
        options.outlier_threshold = _i & 1 ? log_uniform(&random, 1, 8) : INFINITY;
        assert_optimal(&series, &options);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, short_series_are_optimal, 0, 8);
    tcase_add_loop_test(tests, noisy_series_are_optimal, 0, 2);
    tcase_add_loop_test(tests, long_smooth_series_are_optimal, 0, 8);
}
