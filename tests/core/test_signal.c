/* Sorting, gathering and spreading, against their definitions on seeded inputs. */
#include <float.h>
#include <math.h>

#include "core/base/random.h"
#include "core/signal/levels.h"
#include "core/signal/signal.h"
#include "tests/support/suite.h"

enum { MOST = 40, TRIALS = 300 };

typedef struct {
    size_t n, n_groups;
    uint32_t groups[MOST];
    double positions[MOST], y[MOST];
    fl_layout layout;
    fl_signal signal;
} sample_set;

static void draw_samples(int seed, sample_set *set)
{
    static const double places[] = {-1e300, -2.5, -0.0, 0, 1e-300, 1, 3, 1e9 + 0.5};
    fl_random random = fl_random_stream(1, (uint64_t)seed);
    *set = (sample_set){.n = 1 + fl_random_below(&random, MOST)};
    for (size_t i = 0; i < set->n; i++) {
        set->groups[i] = (uint32_t)fl_random_below(&random, set->n_groups + 1);
        set->n_groups += set->groups[i] == set->n_groups;
        set->positions[i] = places[fl_random_below(&random, COUNT(places))];
        set->y[i] = i > 0 && fl_random_below(&random, 3) == 0 ? NAN : (double)(i % 3);
    }
    ck_assert_int_eq(
        fl_layout_sort(NULL, set->n, set->groups, set->n_groups, set->positions, &set->layout),
        FL_OK);
    ck_assert_int_eq(fl_signal_gather(NULL, &set->layout, set->y, NULL, true, &set->signal), FL_OK);
}

static void release(sample_set *set)
{
    fl_signal_release(NULL, &set->signal);
    fl_layout_release(NULL, &set->layout);
}

static size_t sent(const sample_set *set, size_t sorted)
{
    return fl_layout_sent_index(&set->layout, sorted);
}

/* The observed value before a sorted sample in its group, or else the first after it. */
static double joined_value(const sample_set *set, size_t sorted)
{
    double value = NAN;
    for (size_t i = 0; i < set->n; i++)
        if (set->groups[sent(set, i)] == set->groups[sent(set, sorted)] &&
            !isnan(set->y[sent(set, i)]) && (i <= sorted || isnan(value)))
            value = set->y[sent(set, i)];
    return value;
}

static void check_order(const sample_set *set)
{
    for (size_t i = 1; i < set->n; i++) {
        size_t a = sent(set, i - 1), b = sent(set, i);
        if (set->groups[a] != set->groups[b])
            ck_assert_uint_eq(fl_layout_group_start(&set->layout, set->groups[a] + 1), i);
        else
            ck_assert(set->positions[a] < set->positions[b] ||
                      (set->positions[a] == set->positions[b] && a < b));
    }
}

static void check_spreading(const sample_set *set)
{
    const fl_series *series = &set->signal.series;
    double x[MOST], boundaries[MOST], values[MOST];
    uint32_t starts[MOST], ends[MOST];
    for (size_t k = 0; k < series->n; k++) {
        x[k] = series->y[k];
        boundaries[k] = k + 1 < series->n ? series->y[k + 1] - series->y[k] : NAN;
    }
    size_t span_count = fl_levels_count(series, x), span = 0;
    fl_signal_spans(&set->signal, x, NULL, &(fl_spans){span_count, starts, ends, values});
    fl_signal_spread(&set->signal, x);
    fl_signal_spread_boundaries(&set->signal, boundaries, sizeof *boundaries);

    for (size_t i = 0; i < set->n; i++) {
        double expected = joined_value(set, i);
        ck_assert(x[i] == expected || (isnan(x[i]) && isnan(expected)));
        if (isnan(expected))
            continue;
        ck_assert(span < span_count && starts[span] <= i && values[span] == expected);
        span += ends[span] == i + 1;
        if (i > 0 && set->groups[sent(set, i - 1)] == set->groups[sent(set, i)] && x[i] != x[i - 1])
            ck_assert_double_eq(boundaries[i - 1], x[i] - x[i - 1]);
    }
    ck_assert_uint_eq(span, span_count);
}

START_TEST(samples_sort_and_missing_ones_join_their_neighbour)
{
    for (int seed = 0; seed < TRIALS; seed++) {
        sample_set set;
        draw_samples(seed, &set);
        check_order(&set);
        check_spreading(&set);
        release(&set);
    }
}
END_TEST

START_TEST(a_mean_is_exact_on_ties_and_survives_extremes)
{
    const double ties[] = {0.1, 0.1, 0.1}, weights[] = {0.3, 1e-200, 7e250};
    fl_series series = fl_series_of(3, ties, weights);
    ck_assert_double_eq(fl_series_mean(&series, 0, 3), 0.1);
    const double huge[] = {DBL_MAX, DBL_MAX, -DBL_MAX, -DBL_MAX, 5};
    series = fl_series_of(5, huge, NULL);
    ck_assert_double_eq(fl_series_mean(&series, 0, 2), DBL_MAX);
    ck_assert_double_eq(fl_series_mean(&series, 0, 4), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, samples_sort_and_missing_ones_join_their_neighbour);
    tcase_add_test(tests, a_mean_is_exact_on_ties_and_survives_extremes);
}
