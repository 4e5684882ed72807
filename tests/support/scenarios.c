#include "tests/support/scenarios.h"

#include <stdlib.h>

#include "core/segment/segment.h"

#define PAPER .levels = {0, -2, -0.1, 2, 0.1, -2, 0}, .lengths = {100, 10, 100, 10, 100, 10, 100}
#define FOUR_STEPS .levels = {0, 5, 0, 5, 10}, .lengths = {200, 200, 200, 200, 200}, .slack = 5

const scenario scenarios[] = {
    {"The paper's signal, sigma 0.25", PAPER, .sigma = 0.25, .target = 0.99},
    {"The paper's signal, sigma 0.4", PAPER, .sigma = 0.4, .target = 0.91},
    {"The paper's signal, sigma 0.5", PAPER, .sigma = 0.5, .target = 0.71},
    {"40 steps of 10 sigma, 5 samples each", .lengths = {5}, .stairs = 40, .rise = 10, .sigma = 1,
     .target = 0.95},
    {"40 steps of 10 sigma, 50 samples each", .lengths = {50}, .stairs = 40, .rise = 10, .sigma = 1,
     .target = 0.95},
    {"An event of 10 sigma beside one of 600", .levels = {0, 600, 0, 10, 0},
     .lengths = {100, 50, 100, 10, 100}, .sigma = 1, .target = 0.95},
    {"3 samples at 20 sigma, among 30", .levels = {0, 20, 0}, .lengths = {14, 3, 13}, .sigma = 1,
     .target = 0.95},
    {"3 samples at 20 sigma, among 3,000", .levels = {0, 20, 0}, .lengths = {1400, 3, 1597},
     .sigma = 1, .target = 0.99},
    {"Steps and one sample at 9.9e37", FOUR_STEPS, .noise = NOISE_WILD_SAMPLE, .sigma = 1,
     .shape = 9.9e37, .target = 0.99},
    {"Steps in AR(1) noise, rho 0.8", FOUR_STEPS, .sigma = 1, .shape = 0.8, .target = 0.95},
    {"Steps among slow waves", FOUR_STEPS, .noise = NOISE_WAVY, .sigma = 1, .shape = 0.5,
     .target = 0.55},
    {"Steps in heavy-tailed noise", FOUR_STEPS, .noise = NOISE_HEAVY_TAILED, .sigma = 1,
     .target = 0.95},
    {"No step: white noise, 20 samples", .lengths = {20}, .sigma = 1, .target = 0.95},
    {"No step: white noise", .lengths = {1000}, .sigma = 1, .target = 0.98},
    {"No step: AR(1), rho 0.5", .lengths = {1000}, .sigma = 1, .shape = 0.5, .target = 0.95},
    {"No step: AR(1), rho 0.9", .lengths = {1000}, .sigma = 1, .shape = 0.9, .target = 0.9},
    {"No step: rounded noise, mostly 0", .lengths = {1000}, .noise = NOISE_ROUNDED, .sigma = 0.3,
     .target = 0.95},
    {"No step: noise that triples", .lengths = {1000}, .noise = NOISE_UNEVEN, .sigma = 1,
     .shape = 3, .target = 0.95},
};
const size_t scenario_count = sizeof scenarios / sizeof scenarios[0];

size_t scenario_length(const scenario *setup)
{
    size_t n = 0;
    for (size_t block = 0; block < SCENARIO_BLOCKS; block++)
        n += setup->lengths[block];
    return n * (setup->stairs + 1);
}

static void write_truth(const scenario *setup, double *truth)
{
    for (size_t stair = 0; stair <= setup->stairs; stair++)
        for (size_t block = 0; block < SCENARIO_BLOCKS; block++)
            for (size_t i = 0; i < setup->lengths[block]; i++)
                *truth++ = setup->levels[block] + setup->rise * (double)stair;
}

static double autoregress(fl_random *random, double previous, double rho)
{
    return rho * previous + sqrt(1 - rho * rho) * fl_random_normal(random);
}

static double student_t3(fl_random *random)
{
    double squares = 0;
    for (int k = 0; k < 3; k++)
        squares += pow(fl_random_normal(random), 2);
    return fl_random_normal(random) / sqrt(squares / 3);
}

void draw_scenario_noise(const scenario *setup, fl_random *random, size_t n, double *noise)
{
    double state = fl_random_normal(random);
    for (size_t i = 0; i < n; i++) {
        double value;
        if (setup->noise == NOISE_GAUSSIAN) {
            value = state = autoregress(random, state, setup->shape);
        } else if (setup->noise == NOISE_WAVY) {
            state = autoregress(random, state, 0.97);
            value = fl_random_normal(random) + setup->shape * state;
        } else {
            value =
                setup->noise == NOISE_HEAVY_TAILED ? student_t3(random) : fl_random_normal(random);
        }
        value *= setup->sigma * (setup->noise == NOISE_UNEVEN && 3 * i >= 2 * n ? setup->shape : 1);
        noise[i] = setup->noise == NOISE_ROUNDED ? round(value) : value;
    }
    if (setup->noise == NOISE_WILD_SAMPLE)
        noise[fl_random_below(random, n)] = setup->shape;
}

static bool has_the_jumps(size_t n, const double *x, const double *truth, size_t slack)
{
    size_t found = fl_run_end(x, 0, n), due = fl_run_end(truth, 0, n);
    for (; found < n && due < n; found = fl_run_end(x, found, n), due = fl_run_end(truth, due, n))
        if (found + slack < due || due + slack < found ||
            (x[found] > x[found - 1]) != (truth[due] > truth[due - 1]))
            return false;
    return found == due;
}

double scenario_success(const scenario *setup, size_t draws)
{
    size_t n = scenario_length(setup), right = 0;
    double *truth = fl_alloc_zeroed(NULL, 3 * n, sizeof *truth);
    if (!truth)
        abort();
    double *y = truth + n, *x = y + n;
    write_truth(setup, truth);
    for (size_t draw = 0; draw < draws; draw++) {
        fl_random random = fl_random_stream(n, draw);
        draw_scenario_noise(setup, &random, n, y);
        for (size_t i = 0; i < n; i++)
            y[i] += truth[i];
        fl_series series = fl_series_of(n, y, NULL);
        fl_segment_options options = fl_segment_defaults();
        right += fl_segment(NULL, &series, &options, x, NULL) == FL_OK &&
                 has_the_jumps(n, x, truth, setup->slack);
    }
    fl_free(NULL, truth);
    return (double)right / (double)draws;
}
