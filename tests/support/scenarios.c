#include "tests/support/scenarios.h"

#include <stdlib.h>
#include <string.h>

#define FAMILY(name, ...) name, .kind = SCENARIO_FAMILY, .how = {__VA_ARGS__}
#define MIXTURE(name, ...) name, .kind = SCENARIO_MIXTURE, .how = {__VA_ARGS__}
#define EXACT(name, ...) name, .kind = SCENARIO_EXACT, .how = {__VA_ARGS__}

#define FEW(height) .pattern = LEVELS_FREE, .size = (height), .dwell = 350, .shortest = 60
#define RARE(height) .pattern = LEVELS_FREE, .size = (height), .dwell = 8000, .shortest = 1000
#define STATES(count, apart, mean)                                                                 \
    LEVELS_STATES, .states = (count), .size = (apart), .dwell = (mean)
#define MOTOR(height, mean) LEVELS_CLIMB, .size = (height), .dwell = (mean), .shortest = 4
#define TUMOUR LEVELS_COPIES, .size = 6.5, .dwell = 50, .shortest = 6, .waves = 0.4
#define PAPER                                                                                      \
    430, .levels = {0, -2, -0.1, 2, 0.1, -2, 0}, .lengths = {100, 10, 100, 10, 100, 10, 100}
#define FOUR_STEPS 1000, .levels = {0, 5, 0, 5, 10}, .lengths = {200, 200, 200, 200, 200}

#define NAMED(noise, baseline, states) .model = {FL_NOISE_##noise, FL_BASELINE_##baseline, states}
#define PLAIN NAMED(INDEPENDENT, FLAT, FREE)
enum { FREE = FL_STATES_FREE, ANY = FL_STATES_AUTO };

const scenario scenarios[] = {
    {FAMILY("white noise", 2000, FEW(2)), 5, 0.96, PLAIN},
    {FAMILY("heavy tails", 2000, FEW(2.8), .heavy_tails = true), 5, 0.95, PLAIN},
    {FAMILY("correlated noise", 2000, FEW(4.5), .rho = 0.75), 5, 0.96,
     NAMED(CORRELATED, FLAT, FREE)},
    {FAMILY("waves", 2000, FEW(4), .waves = 0.6), 5, 0.96, NAMED(CORRELATED, FLAT, FREE)},
    {FAMILY("drift", 2000, FEW(8), .walk = 0.25), 5, 0.96, NAMED(INDEPENDENT, DRIFT, FREE)},
    {FAMILY("trend", 2000, FEW(5), .slope = 0.015, .swell = 4), 5, 0.96,
     NAMED(INDEPENDENT, DRIFT, FREE)},
    {FAMILY("cycle", 2000, FEW(5), .cycle = 6, .period = 61.7), 5, 0.96,
     NAMED(INDEPENDENT, CYCLE, FREE)},
    {FAMILY("uneven noise", 2000, FEW(7), .unevenness = 3), 5, 0.96, NAMED(UNEVEN, FLAT, FREE)},
    {FAMILY("counts", 2000, FEW(2), .counts = 30), 5, 0.9, NAMED(AUTO, FLAT, FREE)},
    {FAMILY("sparse counts", 2000, STATES(2, 2.5, 250), .shortest = 40, .counts = 0.3), 5, 0.9,
     NAMED(COUNTS, FLAT, ANY)},
    {FAMILY("motor", 2500, MOTOR(3, 35)), 3, 0.94, PLAIN},
    {FAMILY("trapped motor", 3000, MOTOR(5, 90), .lag = 0.7, .rho = 0.7), 5, 0.9,
     NAMED(CORRELATED, FLAT, FREE)},
    {FAMILY("bleaching", 900, LEVELS_BLEACH, .states = 6, .size = 9, .dwell = 130, .shortest = 6,
            .shot = 2),
     3, 0.96, NAMED(AUTO, FLAT, ANY)},
    {FAMILY("two states", 2000, STATES(2, 3.5, 14)), 2, 0.94, NAMED(INDEPENDENT, FLAT, 2)},
    {FAMILY("three states", 2000, STATES(3, 3.5, 18)), 2, 0.94, NAMED(INDEPENDENT, FLAT, 3)},
    {FAMILY("bursting channel", 4000, STATES(2, 4, 6), .pause = 200), 2, 0.92,
     NAMED(INDEPENDENT, FLAT, 2)},
    {FAMILY("filtered channel", 4000, STATES(2, 7, 70), .shortest = 5, .filter = 0.45), 4, 0.95,
     NAMED(CORRELATED, FLAT, 2)},
    {FAMILY("nanopore", 2000, LEVELS_SCATTER, .size = 7, .dwell = 11, .shortest = 3), 2, 0.89,
     PLAIN},
    {FAMILY("tumour", 2400, TUMOUR), 3, 0.95, NAMED(AUTO, AUTO, FREE)},
    {FAMILY("fast staircase", 600, .lengths = {5}, .size = 5), 1, 0.95, PLAIN},
    {FAMILY("on and off", 3000, STATES(2, 2000, 60), .shortest = 15, .pause = 900, .shot = 1e4), 2,
     0.97, NAMED(AUTO, FLAT, ANY)},
    {FAMILY("repeated readings", 4500, FEW(3.5), .repeats = 3), 15, 0.95, NAMED(AUTO, FLAT, FREE)},
    {FAMILY("slow edges", 3000, FEW(70), .lag = 0.88), 10, 0.9, NAMED(CORRELATED, AUTO, FREE)},
    {FAMILY("ramps", 3000, LEVELS_FREE, .size = 50, .dwell = 600, .shortest = 250, .ramp = 25), 13,
     0.9},
    {FAMILY("two modes", 2000, FEW(4), .mode = 14, .mode_share = 0.25), 5, 0.9, PLAIN},

    {FAMILY("no step: white noise", .n = 1200), 0, 0.98, PLAIN},
    {FAMILY("no step: heavy tails", 1200, .heavy_tails = true), 0, 0.95, PLAIN},
    {FAMILY("no step: correlated noise", 1200, .rho = 0.75), 0, 0.95,
     NAMED(CORRELATED, FLAT, FREE)},
    {FAMILY("no step: waves", 1200, .waves = 0.45), 0, 0.9},
    {FAMILY("no step: filtered noise", 1200, .filter = 0.45), 0, 0.95,
     NAMED(CORRELATED, FLAT, FREE)},
    {FAMILY("no step: drift", 1200, .walk = 0.25), 0, 0.95, NAMED(INDEPENDENT, DRIFT, FREE)},
    {FAMILY("no step: trend", 1200, .slope = 0.015, .swell = 4), 0, 0.95,
     NAMED(INDEPENDENT, DRIFT, FREE)},
    {FAMILY("no step: cycle", 1200, .cycle = 6, .period = 61.7), 0, 0.95,
     NAMED(INDEPENDENT, CYCLE, FREE)},
    {FAMILY("no step: counts", 1200, .counts = 1.5), 0, 0.95, NAMED(AUTO, FLAT, FREE)},
    {FAMILY("no step: repeated readings", 1200, .repeats = 3), 0, 0.95},
    {FAMILY("no step: two modes", 1200, .mode = 14, .mode_share = 0.25), 0, 0.95, PLAIN},

    {MIXTURE("a cycle on a trend", 2000, FEW(5), .cycle = 5, .period = 48, .slope = 0.02), 5, 0.9,
     NAMED(AUTO, CYCLE, FREE)},
    {MIXTURE("a cycle on a drift", 2000, FEW(8), .cycle = 5, .period = 90, .walk = 0.2), 5, 0.9,
     NAMED(AUTO, CYCLE, FREE)},
    {MIXTURE("a cycle with gaps", 2400, FEW(5), .cycle = 6, .period = 61.7, .gap = 25), 5, 0.9,
     NAMED(AUTO, CYCLE, FREE)},
    {MIXTURE("a cycle with spikes", 2000, FEW(5), .cycle = 6, .period = 33, .spikes = 0.02), 5, 0.9,
     NAMED(AUTO, CYCLE, FREE)},
    {MIXTURE("a motor with hum", 2500, MOTOR(4, 35), .cycle = 2, .period = 20), 3, 0.9,
     NAMED(AUTO, CYCLE, FREE)},
    {MIXTURE("states with hum", 3000, STATES(2, 4, 20), .cycle = 2, .period = 83.3), 2, 0.9,
     NAMED(AUTO, CYCLE, 2)},
    {MIXTURE("states on a slope", 3000, STATES(2, 4, 20), .slope = 0.004), 2, 0.9},
    {MIXTURE("states with spikes", 2000, STATES(2, 4, 20), .spikes = 0.01), 2, 0.9,
     NAMED(AUTO, FLAT, 2)},
    {MIXTURE("states with a sentinel", 2000, STATES(2, 3, 15), .sentinel = 9.9e37), 2, 0.9,
     NAMED(AUTO, FLAT, 2)},
    {MIXTURE("states with unequal noise", 2000, STATES(2, 7, 15), .shot = 5), 2, 0.9,
     NAMED(AUTO, FLAT, 2)},
    {MIXTURE("a filtered channel with spikes", 3000, STATES(2, 7, 70), .shortest = 5,
             .filter = 0.45, .spikes = 0.003),
     4, 0.9},
    {MIXTURE("a filtered channel with gaps", 3000, STATES(2, 7, 70), .shortest = 5, .filter = 0.45,
             .gap = 20),
     4, 0.9},
    {MIXTURE("states with blurred switches", 2000, STATES(2, 10, 20), .shortest = 4, .ramp = 2), 2,
     0.9, NAMED(AUTO, AUTO, 2)},
    {MIXTURE("five states", 2500, STATES(5, 4, 15)), 2, 0.9, NAMED(AUTO, FLAT, 5)},
    {MIXTURE("states with hum, on a slope", 3000, STATES(2, 3, 12), .slope = 0.0007, .cycle = 1.5,
             .period = 50),
     2, 0.9},
    {MIXTURE("states in heavy tails", 2000, STATES(2, 5, 25), .heavy_tails = true), 2, 0.9},
    {MIXTURE("faint, frequent steps", 3000, LEVELS_FREE, .size = 1.6, .dwell = 90, .shortest = 30),
     8, 0.9},
    {MIXTURE("long, with no step", 50000, .waves = 0.5), 0, 0.9},
    {MIXTURE("a nanopore that gets noisy", 800, LEVELS_SCATTER, .size = 30, .dwell = 12,
             .shortest = 3, .last_third = 4),
     3, 0.9},
    {MIXTURE("fast states in correlated noise", 500, STATES(2, 4, 6), .shortest = 2, .rho = 0.6), 3,
     0.92},
    {MIXTURE("three lagging states with gaps", 2000, STATES(3, 6, 6), .shortest = 2, .lag = 0.4,
             .gap = 40),
     3, 0.9},
    {MIXTURE("a motor in whole numbers", 1200, MOTOR(6, 12), .grid = 4), 3, 0.96},
    {MIXTURE("steps through a slow filter", 1500, FEW(15), .filter = 0.7), 3, 0.9},
    {MIXTURE("steps in swelling waves", 2000, FEW(6), .waves = 0.3, .last_third = 4), 5, 0.85},
    {MIXTURE("steps with spikes", 2000, FEW(3), .spikes = 0.03), 5, 0.9, PLAIN},
    {MIXTURE("drift with spikes", 2000, FEW(8), .walk = 0.25, .spikes = 0.02), 5, 0.9,
     NAMED(AUTO, DRIFT, FREE)},
    {MIXTURE("rounded steps", 2000, FEW(4), .grid = 3), 5, 0.9},
    {MIXTURE("a rounded trend", 2000, FEW(8), .slope = 0.01, .grid = 2.5), 5, 0.9,
     NAMED(AUTO, DRIFT, FREE)},
    {MIXTURE("a trend with gaps", 2400, FEW(6), .slope = 0.1, .gap = 50), 5, 0.9,
     NAMED(AUTO, DRIFT, FREE)},
    {MIXTURE("weighted drift", 2000, FEW(8), .walk = 0.2, .weights = true), 5, 0.9,
     NAMED(INDEPENDENT, DRIFT, FREE)},
    {MIXTURE("weighted states", 2000, STATES(2, 4, 20), .weights = true), 2, 0.9,
     NAMED(INDEPENDENT, FLAT, 2)},
    {MIXTURE("unevenly repeated readings", 3000, FEW(4), .repeats = 3, .jitter = true), 15, 0.9},
    {MIXTURE("one noisy group", 2400, LEVELS_FREE, .size = 4, .dwell = 100, .shortest = 15,
             .groups = 12, .noisy_group = 6),
     3, 0.9, NAMED(UNEVEN, FLAT, FREE)},
    {MIXTURE("a tumour with an amplicon", 2400, TUMOUR, .groups = 8, .amplicon = 150), 3, 0.9},
    {MIXTURE("80 samples", 80, LEVELS_FREE, .size = 4.5, .dwell = 25, .shortest = 10), 2, 0.9,
     PLAIN},
    {MIXTURE("80 samples on a slope", 80, .levels = {0, -9}, .lengths = {45, 35}, .slope = 0.3), 2,
     0.9, NAMED(AUTO, DRIFT, FREE)},
    {MIXTURE("80 samples of two states", 80, STATES(2, 6, 8), .shortest = 3), 1, 0.9},
    {MIXTURE("long, on a slow swell", 60000, RARE(4), .swell = 5), 5, 0.9,
     NAMED(AUTO, DRIFT, FREE)},
    {MIXTURE("long, on a slow cycle", 60000, RARE(4), .cycle = 2, .period = 5000), 5, 0.9},
    {MIXTURE("long, on a fast cycle", 40000, RARE(4), .cycle = 5, .period = 144), 5, 0.9,
     NAMED(AUTO, CYCLE, FREE)},
    {MIXTURE("long, in correlated noise", 60000, RARE(5), .rho = 0.7), 5, 0.9,
     NAMED(CORRELATED, FLAT, FREE)},
    {MIXTURE("long states on a swell", 40000, STATES(2, 4, 25), .swell = 12), 2, 0.9},

    {EXACT("the paper's signal, sigma 0.25", PAPER, .sigma = 0.25), 0, 0.99},
    {EXACT("the paper's signal, sigma 0.4", PAPER, .sigma = 0.4), 0, 0.91},
    {EXACT("the paper's signal, sigma 0.5", PAPER, .sigma = 0.5), 0, 0.71},
    {EXACT("40 steps of 10 sigma, 5 samples each", 205, .lengths = {5}, .size = 10), 0, 0.95},
    {EXACT("40 steps of 10 sigma, 50 samples each", 2050, .lengths = {50}, .size = 10), 0, 0.95},
    {EXACT("an event of 10 sigma beside one of 600", 360, .levels = {0, 600, 0, 10, 0},
           .lengths = {100, 50, 100, 10, 100}),
     0, 0.95},
    {EXACT("3 samples at 20 sigma, among 30", 30, .levels = {0, 20, 0}, .lengths = {14, 3, 13}), 0,
     0.95},
    {EXACT("3 samples at 20 sigma, among 3,000", 3000, .levels = {0, 20, 0},
           .lengths = {1400, 3, 1597}),
     0, 0.99},
    {EXACT("four steps and one sample at 9.9e37", FOUR_STEPS, .sentinel = 9.9e37), 5, 0.99},
    {EXACT("four steps, rho 0.8", FOUR_STEPS, .rho = 0.8), 5, 0.95},
    {EXACT("four steps among waves", FOUR_STEPS, .waves = 0.5), 5, 0.85},
    {EXACT("four steps in heavy tails", FOUR_STEPS, .heavy_tails = true), 5, 0.95},
    {EXACT("no step: 20 samples", .n = 20), 0, 0.95},
    {EXACT("no step: 50 filtered samples", 50, .filter = 0.45), 0, 0.75},
    {EXACT("no step: rho 0.5", 1000, .rho = 0.5), 0, 0.95},
    {EXACT("no step: rho 0.9", 1000, .rho = 0.9), 0, 0.9},
    {EXACT("no step: rounded noise, mostly 0", 1000, .sigma = 0.3, .grid = 1), 0, 0.95},
    {EXACT("no step: noise that triples", 1000, .last_third = 3), 0, 0.95},
};
const size_t scenario_count = sizeof scenarios / sizeof scenarios[0];

const scenario *scenario_named(const char *name)
{
    for (size_t k = 0; k < scenario_count; k++)
        if (strcmp(scenarios[k].name, name) == 0)
            return &scenarios[k];
    abort();
}
