#include "tests/support/changing.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"

const surrounding surroundings[] = {
    {"white noise", {0}},
    {"heavy tails", {.heavy_tails = true, .sigma = 0.75}},
    {"wild samples", {.spikes = 0.02, .sentinel = -9999}},
    {"correlated noise", {.rho = 0.6, .sigma = 0.6}},
    {"slow waves", {.waves = 0.5, .sigma = 0.5}},
    {"a second mode", {.mode = 12, .mode_share = 0.05}},
    {"filtered noise", {.filter = 0.5, .sigma = 0.5}},
    {"rounding", {.grid = 1}},
    {"repeated readings", {.repeats = 3, .sigma = 0.6}},
    {"counts", {.counts = 4}},
    {"a cycle", {.cycle = 3, .period = 37.3}},
    {"a random walk", {.walk = 0.05}},
    {"a trend", {.slope = 0.02, .swell = 3}},
    {"uneven noise", {.last_third = 3, .sigma = 0.5}},
    {"weights", {.weights = true}},
    {"gaps", {.gap = 20}},
    {"groups", {.groups = 3}},
};
const size_t surrounding_count = sizeof surroundings / sizeof *surroundings;

const unsigned change_sets[CHANGE_SETS] = {FL_CHANGE_NOISE,
                                           FL_CHANGE_LEVEL | FL_CHANGE_NOISE,
                                           FL_CHANGE_SLOPE,
                                           FL_CHANGE_LEVEL | FL_CHANGE_SLOPE,
                                           FL_CHANGE_NOISE | FL_CHANGE_SLOPE,
                                           FL_CHANGE_LEVEL | FL_CHANGE_NOISE | FL_CHANGE_SLOPE};

recipe surrounding_named(const char *name)
{
    for (size_t k = 0; k < surrounding_count; k++)
        if (strcmp(surroundings[k].name, name) == 0)
            return surroundings[k].how;
    abort();
}

bool is_fair(const recipe *how, unsigned changes, size_t count)
{
    if (changes & FL_CHANGE_NOISE && how->last_third > 0)
        return false;
    if (changes & FL_CHANGE_SLOPE && how->swell > 0)
        return false;
    return !(changes == FL_CHANGE_NOISE && how->counts > 0 && count > 0);
}

static double about(fl_random *random, double size)
{
    return size * (0.7 + 0.7 * fl_random_uniform(random));
}

/* Mostly towards 0, so that a long signal stays in range. */
static double inwards(fl_random *random, double value, double step)
{
    return value + step * (fl_random_uniform(random) - 0.5) > 0 ? -step : step;
}

/* By inversion. The means are a few hundred at most. */
static double draw_count(fl_random *random, double mean)
{
    double count = 0, chance = exp(-mean), rest = fl_random_uniform(random);
    while ((rest -= chance) > 0 && chance > 0)
        chance *= mean / ++count;
    return count;
}

/* Raises the lines until the least is `least`, and draws counts around them. */
static void count_around(fl_random *random, double least, changing *signal)
{
    const double sigma = 4;
    trace *drawn = &signal->drawn;
    double lowest = 0;
    for (size_t i = 0; i < drawn->series.n; i++)
        lowest = fmin(lowest, drawn->levels[i]);
    for (size_t i = 0; i < drawn->series.n; i++) {
        drawn->levels[i] = least + sigma * (drawn->levels[i] - lowest);
        drawn->y[i] = draw_count(random, drawn->levels[i]);
    }
    for (size_t k = 0; k < signal->count; k++)
        signal->jumps[k] *= sigma;
}

changing draw_changing(recipe how, size_t n, unsigned changes, size_t count, double size,
                       uint64_t seed)
{
    double grid = how.grid, counts = how.counts, dwell = (double)n / (double)(count + 1);
    size_t repeats = how.repeats ? how.repeats : 1;
    how.n = n, how.grid = how.counts = 0;
    changing signal = {draw_trace(&how, seed), changes, count, calloc(count + 1, sizeof(size_t)),
                       calloc(count + 1, sizeof(double))};
    if (!signal.places || !signal.jumps)
        abort();
    trace *drawn = &signal.drawn;
    fl_random random = fl_random_stream(seed, changes);
    n = drawn->series.n;
    for (size_t k = 0; k < count; k++) {
        double place = ((double)k + 0.75 + fl_random_uniform(&random) / 2) / (double)(count + 1);
        signal.places[k] = (size_t)(place * (double)n) / repeats * repeats;
    }
    double level = 0, log_scale = 0;
    double slope = changes & FL_CHANGE_SLOPE ? 2 * fl_random_normal(&random) / dwell : 0;
    for (size_t i = 0, k = 0; i < n; i++) {
        if (i > 0 && i % repeats == 0)
            level += slope * (drawn->positions ? drawn->positions[i] - drawn->positions[i - repeats]
                                               : (double)repeats);
        unsigned kinds = 0;
        while (k < count && i == signal.places[k] && !kinds)
            kinds = (unsigned)fl_random_bits(&random) & changes &
                    (counts > 0 && changes != FL_CHANGE_NOISE ? ~(unsigned)FL_CHANGE_NOISE : ~0U);
        if (kinds & FL_CHANGE_LEVEL)
            level += signal.jumps[k] = inwards(&random, level, about(&random, size));
        if (kinds & FL_CHANGE_NOISE)
            log_scale += inwards(&random, log_scale + 0.1, log1p(about(&random, size / 2)));
        if (kinds & FL_CHANGE_SLOPE)
            slope += inwards(&random, slope + level / dwell / 4, about(&random, 4 * size / dwell));
        k += kinds != 0;
        drawn->levels[i] = level;
        double y = level + drawn->baseline[i] + exp(log_scale) * (drawn->y[i] - drawn->baseline[i]);
        drawn->y[i] = grid > 0 ? grid * round(y / grid) : y;
    }
    if (counts > 0)
        count_around(&random, counts, &signal);
    return signal;
}

void free_changing(changing *signal)
{
    free_trace(&signal->drawn);
    free(signal->places);
    free(signal->jumps);
}

fl_segment_options options_for_changing(const changing *signal)
{
    fl_segment_options options = fl_segment_defaults();
    options.changes = signal->changes;
    options.positions = signal->drawn.positions;
    options.wants = FL_WANT_JUMPS | FL_WANT_SIGMAS;
    return options;
}

static size_t distance(size_t a, size_t b)
{
    return a > b ? a - b : b - a;
}

void tally_changes(const changing *signal, const fl_jumps *jumps, change_tally *tally)
{
    size_t slack = signal->drawn.series.n / (signal->count + 1) / 6;
    tally->draws++;
    tally->quiet += jumps->count == 0;
    tally->planted += signal->count;
    tally->found += jumps->count;
    for (size_t j = 0; jumps->probability && j < jumps->count; j++)
        tally->sure += jumps->probability[j] >= 0.95;
    for (size_t k = 0, j = 0, used = SIZE_MAX; k < signal->count && jumps->count > 0; k++) {
        size_t place = signal->places[k];
        while (j + 1 < jumps->count &&
               distance(jumps->index[j + 1], place) < distance(jumps->index[j], place))
            j++;
        if (j == used || distance(jumps->index[j], place) > 2 * slack)
            continue;
        used = j;
        tally->right += distance(jumps->index[j], place) <= slack;
        if (!jumps->probability)
            continue;
        tally->real++;
        tally->sure_real += jumps->probability[j] >= 0.95;
        tally->covered += jumps->low[j] <= place && place <= jumps->high[j];
        if (!(signal->changes & FL_CHANGE_LEVEL))
            continue;
        tally->stepped++;
        tally->sized += fabs(jumps->size[j] - signal->jumps[k]) <= 2 * jumps->std_error[j];
    }
}

void tally_draws(recipe how, size_t n, unsigned changes, size_t count, double size, size_t draws,
                 change_tally *tally)
{
    for (uint64_t seed = 0; seed < draws; seed++) {
        changing signal = draw_changing(how, n, changes, count, size, seed);
        fl_segment_options options = options_for_changing(&signal);
        fl_segmentation fit;
        if (fl_segment(NULL, &signal.drawn.series, &options, signal.drawn.x, &fit) != FL_OK)
            abort();
        tally_changes(&signal, &fit.jumps, tally);
        fl_segmentation_free(NULL, &fit);
        free_changing(&signal);
    }
}
