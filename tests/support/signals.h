/* Seeded signals for tests and benchmarks. */
#ifndef TESTS_SIGNALS_H
#define TESTS_SIGNALS_H

#include "core/base/random.h"

/* Noise, and the steps of the walk, have sigma 1. The first NOISY_SHAPES are the benchmark's. */
typedef enum {
    SHAPE_STEPS,     /* levels of sigma 3, a jump every 100 samples on average */
    SHAPE_NOISE,     /* no signal */
    SHAPE_WALK,      /* a random walk */
    SHAPE_SINE,      /* amplitude 5, four periods */
    SHAPE_QUANTISED, /* steps and noise rounded to a few multiples of 0.1: full of ties */
    SHAPE_RAMP,      /* noiseless, slope 0.01 */
    SHAPES,
    NOISY_SHAPES = SHAPE_QUANTISED
} signal_shape;

const char *shape_name(signal_shape shape);
void draw_signal(fl_random *random, signal_shape shape, size_t n, double *y);

/* Student's t with 3 degrees of freedom. */
double draw_student(fl_random *random);

/* Log-uniform between 0.1 and 10. */
void draw_weights(fl_random *random, size_t n, double *w);

typedef enum {
    EDGES_NEAR_ONE, /* uniform from 0.5 to 1.5 */
    EDGES_SPREAD,   /* as draw_weights */
    EDGES_CUT,      /* 1, and 0 for one in 50 */
    EDGES_EQUAL,    /* 1 */
    EDGES_SMOOTH,   /* a slow wave from 0 to 2 */
    EDGES_BARRED,   /* 1e300, and 1 for one in 20 */
    EDGES_WILD,     /* log-uniform from 1e-20 to 1e20 */
    EDGE_PATTERNS
} edge_pattern;

void draw_edges(fl_random *random, edge_pattern pattern, size_t count, double *e);

/* The test signal of Qian and Jia, with Gaussian noise. */
enum { PAPER_LENGTH = 430 };
void draw_paper_signal(fl_random *random, double sigma, double y[PAPER_LENGTH]);

#endif
