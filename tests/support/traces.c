#include "tests/support/traces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"
#include "tests/support/signals.h"

static double between(fl_random *random, double low, double high)
{
    return low + (high - low) * fl_random_uniform(random);
}

static double either_sign(fl_random *random, double value)
{
    return fl_random_below(random, 2) ? value : -value;
}

static size_t draw_dwell(const recipe *how, fl_random *random, double level)
{
    bool pauses = how->pause && level == 0 && fl_random_below(random, 5) == 0;
    size_t shortest = how->shortest ? how->shortest : 1, mean = pauses ? how->pause : how->dwell;
    if (how->memoryless)
        return 1 + (size_t)(log1p(-fl_random_uniform(random)) / log1p(-1 / (double)mean));
    return shortest + (size_t)(0.5 - (double)(mean - shortest) * log1p(-fl_random_uniform(random)));
}

/* In units of `size`. */
static double next_level(const recipe *how, fl_random *random, double level)
{
    static const double copies[] = {1, 2, 2, 2, 3, 3, 4, 7};
    double next = level;
    switch (how->pattern) {
    case LEVELS_FREE:
        return level + either_sign(random, between(random, 0.7, 1.4));
    case LEVELS_CLIMB:
        return level + (fl_random_below(random, 8) ? 1 : -1);
    case LEVELS_BLEACH:
        return level > 0 ? level - 1 : (double)how->states;
    case LEVELS_STATES:
        return fmod(level + 1 + (double)fl_random_below(random, how->states - 1),
                    (double)how->states);
    case LEVELS_SCATTER:
        return fl_random_normal(random);
    default:
        while (fabs(next - level) < 0.35)
            next = log2(copies[fl_random_below(random, 8)] / 2) + 0.04 * fl_random_normal(random);
        return next;
    }
}

static void write_blocks(const recipe *how, size_t n, double *levels)
{
    for (size_t i = 0, turn = 0; i < n; turn++)
        for (size_t block = 0; block < MOST_BLOCKS; block++)
            for (size_t k = 0; k < (how->lengths[0] ? how->lengths[block] : n) && i < n; k++)
                levels[i++] = how->levels[block] + how->size * (double)turn;
}

static void draw_levels(const recipe *how, fl_random *random, size_t n, double *levels)
{
    double level = how->pattern == LEVELS_BLEACH ? (double)how->states : 0;
    for (size_t i = 0; i < n; level = next_level(how, random, level)) {
        size_t end = i + draw_dwell(how, random, level);
        for (end = end + how->shortest > n ? n : end; i < end; i++)
            levels[i] = how->size * level;
    }
}

/* Three equal one-pole stages. */
static void low_pass(double pole, size_t n, double *values)
{
    for (int stage = 0; stage < 3; stage++)
        for (size_t i = 1; i < n; i++)
            values[i] += pole * (values[i - 1] - values[i]);
}

/* The levels as the instrument follows them. A ramp and a filter are half done at the true jump. */
static void follow_levels(const recipe *how, size_t n, const double *levels, double *y)
{
    size_t width = how->ramp ? how->ramp : 1;
    size_t lead = width / 2 + (size_t)(2.5 * how->filter / (1 - how->filter));
    for (size_t i = 0; i < n; i++) {
        y[i] = 0;
        for (size_t k = 0; k < width; k++) {
            size_t from = i + lead < k ? 0 : i + lead - k;
            y[i] += levels[from < n ? from : n - 1] / (double)width;
        }
        if (i > 0)
            y[i] += how->lag * (y[i - 1] - y[i]);
    }
    low_pass(how->filter, n, y);
}

static double autoregress(fl_random *random, double previous, double rho)
{
    return rho * previous + sqrt(1 - rho * rho) * fl_random_normal(random);
}

static void draw_noise(const recipe *how, fl_random *random, size_t n, double *noise)
{
    double fast = fl_random_normal(random), slow = fl_random_normal(random);
    /* The variance of white noise after the three stages. */
    double p2 = how->filter * how->filter;
    double passed = pow(1 - how->filter, 6) * (1 + 4 * p2 + p2 * p2) / pow(1 - p2, 5);
    for (size_t i = 0; i < n; i++) {
        fast = how->heavy_tails ? draw_student(random) : autoregress(random, fast, how->rho);
        slow = how->waves > 0 ? autoregress(random, slow, 0.975) : 0;
        noise[i] = (fast + how->waves * slow) / (i > 0 ? sqrt(passed) : 1);
    }
    low_pass(how->filter, n, noise);
}

static void scale_noise(const recipe *how, fl_random *random, const trace *drawn, double *noise)
{
    size_t n = drawn->series.n;
    double own = 1;
    for (size_t i = 0; i < n; i++) {
        if (how->unevenness > 0 && (i == 0 || drawn->levels[i] != drawn->levels[i - 1]))
            own = pow(how->unevenness, between(random, -1, 1));
        noise[i] *= own * (how->sigma > 0 ? how->sigma : 1);
        noise[i] /= sqrt(fl_series_weight(&drawn->series, i));
        if (how->shot > 0)
            noise[i] *= sqrt(1 + how->shot * drawn->levels[i] / how->size);
        if (how->last_third > 0 && 3 * i >= 2 * n)
            noise[i] *= how->last_third;
        if (how->noisy_group > 0 && i * how->groups >= n && i * how->groups < 2 * n)
            noise[i] *= how->noisy_group;
    }
}

static void draw_baseline(const recipe *how, fl_random *random, size_t n, double *baseline)
{
    double walk = 0, offset = 0, phase = between(random, 0, 2 * M_PI);
    for (size_t i = 0; i < n; i++) {
        walk += how->walk > 0 ? how->walk * fl_random_normal(random) : 0;
        if (how->offsets > 0 && i * how->groups % n < how->groups)
            offset = how->offsets * fl_random_normal(random);
        baseline[i] = walk + offset + how->slope * (double)i +
                      how->swell * sin(phase + 2.5 * M_PI * (double)i / (double)n);
        if (how->cycle > 0) {
            double angle = phase + 2 * M_PI * (double)i / how->period;
            baseline[i] += how->cycle * (cos(angle) + sin(2 * angle) / 4);
        }
    }
}

/* The arrivals of a process of rate 1 within the time `mean`. */
static double poisson(fl_random *random, double mean)
{
    double count = -1;
    while (mean >= 0) {
        mean += log1p(-fl_random_uniform(random));
        count++;
    }
    return count;
}

double expected_reading(const recipe *how, double level)
{
    return how->counts > 0 ? pow(sqrt(how->counts) + level / 2, 2) : level;
}

static double take_reading(const recipe *how, fl_random *random, double clean, double noise)
{
    if (how->counts > 0)
        return poisson(random, expected_reading(how, clean));
    double y = clean + noise;
    if (fl_random_uniform(random) < how->mode_share)
        y += how->mode;
    if (fl_random_uniform(random) < how->spikes)
        y += either_sign(random, between(random, 8, 30));
    return how->grid > 0 ? how->grid * round(y / how->grid) : y;
}

/* Item i becomes the item at source[i]. */
static void gather(size_t n, const double *source, double *values, double *scratch)
{
    for (size_t i = 0; i < n; i++)
        scratch[i] = values[(size_t)source[i]];
    memcpy(values, scratch, n * sizeof *values);
}

/* Which reading each sample logs, and so how many samples there are. */
static size_t log_readings(const recipe *how, fl_random *random, size_t n, double *source)
{
    size_t count = 0, repeats = how->repeats ? how->repeats : 1;
    for (size_t i = 0; i < n && count < n; i++) {
        size_t times = how->jitter ? 1 + fl_random_below(random, 2 * repeats - 1) : repeats;
        for (; times > 0 && count < n; times--)
            source[count++] = (double)i;
        if (how->gap && fl_random_below(random, 150) == 0)
            i += how->gap;
    }
    return count;
}

trace draw_trace(const recipe *how, uint64_t seed)
{
    size_t n = how->n, groups = how->groups ? how->groups : 1;
    double *y = calloc(6 * n, sizeof *y);
    size_t *group_start = calloc(groups + 1, sizeof *group_start);
    if (!y || !group_start)
        abort();
    double *w = y + n, *source = y + 2 * n;
    trace drawn = {{n, y, how->weights ? w : NULL, groups, group_start},
                   .y = y,
                   .positions = how->gap ? source : NULL,
                   .levels = y + 3 * n,
                   .baseline = y + 4 * n,
                   .x = y + 5 * n};
    fl_random random = fl_random_stream(seed, n);
    if (how->pattern == LEVELS_BLOCKS)
        write_blocks(how, n, drawn.levels);
    else
        draw_levels(how, &random, n, drawn.levels);
    for (size_t i = n / 3; how->amplicon != 0 && i < n / 3 + 12; i++)
        drawn.levels[i] = how->amplicon;
    if (how->weights)
        draw_weights(&random, n, w);
    follow_levels(how, n, drawn.levels, y);
    draw_baseline(how, &random, n, drawn.baseline);
    draw_noise(how, &random, n, drawn.x);
    scale_noise(how, &random, &drawn, drawn.x);
    for (size_t i = 0; i < n; i++)
        y[i] = take_reading(how, &random, y[i] + drawn.baseline[i], drawn.x[i]);
    if (how->sentinel != 0)
        y[fl_random_below(&random, n)] = how->sentinel;

    n = drawn.series.n = log_readings(how, &random, n, source);
    double *const columns[] = {y, w, drawn.levels, drawn.baseline};
    for (size_t k = 0; k < sizeof columns / sizeof *columns; k++)
        gather(n, source, columns[k], drawn.x);
    for (size_t g = 0; g <= groups; g++)
        group_start[g] = (n * g + groups - 1) / groups;
    return drawn;
}

void free_trace(trace *drawn)
{
    free(drawn->y);
    free((void *)drawn->series.group_start);
}
