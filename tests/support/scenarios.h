/* Signals whose steps are known, on which the untuned segmentation is scored. */
#ifndef TESTS_SCENARIOS_H
#define TESTS_SCENARIOS_H

#include "core/base/random.h"

typedef enum {
    NOISE_GAUSSIAN,     /* `shape` is the correlation of neighbours */
    NOISE_WAVY,         /* white, plus slow waves of `shape` times its size */
    NOISE_HEAVY_TAILED, /* Student's t with 3 degrees of freedom */
    NOISE_ROUNDED,      /* to whole numbers */
    NOISE_UNEVEN,       /* `shape` times larger in the last third */
    NOISE_WILD_SAMPLE,  /* one sample, anywhere, is off by `shape` */
} noise_kind;

enum { SCENARIO_BLOCKS = 7 };

typedef struct {
    const char *name;
    double levels[SCENARIO_BLOCKS];
    size_t lengths[SCENARIO_BLOCKS];
    size_t stairs; /* repeats the blocks so many more times, each `rise` higher */
    double rise;
    noise_kind noise;
    double sigma, shape;
    size_t slack;  /* how far a jump may be from its place */
    double target; /* the share of draws that should be right */
} scenario;

extern const scenario scenarios[];
extern const size_t scenario_count;

size_t scenario_length(const scenario *setup);
void draw_scenario_noise(const scenario *setup, fl_random *random, size_t n, double *noise);

/* The share of seeded draws whose fit has just the true jumps, with their signs. */
double scenario_success(const scenario *setup, size_t draws);

#endif
