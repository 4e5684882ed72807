/* Seeded signals whose steps are known. A recipe names the levels, their edges, the noise, the
 * baseline and the logger's habits, and any of them combine. A field that is 0 is left out. */
#ifndef TESTS_TRACES_H
#define TESTS_TRACES_H

#include <stdbool.h>
#include <stdint.h>

#include "core/signal/series.h"

typedef enum {
    LEVELS_BLOCKS,  /* `levels` for `lengths`, over and over, each time `size` higher */
    LEVELS_FREE,    /* up or down by about `size` */
    LEVELS_CLIMB,   /* up by `size`, and once in eight back down */
    LEVELS_BLEACH,  /* down by `size`, `states` times, to 0, and then all over again */
    LEVELS_STATES,  /* to another of `states` levels, `size` apart */
    LEVELS_SCATTER, /* to a fresh normal level, of standard deviation `size` */
    LEVELS_COPIES,  /* to the log ratio of another copy number, where one lost copy is `size` */
} level_pattern;

enum { MOST_BLOCKS = 7 };

/* Sizes are in units where the noise is 1, unless `sigma` says otherwise. */
typedef struct {
    size_t n;
    level_pattern pattern;
    bool heavy_tails; /* the noise is Student's t with 3 degrees of freedom */
    bool weights;     /* from 0.1 to 10, and the noise is to match */
    bool jitter;      /* `repeats` is only the mean */
    bool memoryless;  /* a dwell is as likely to end at any sample, as in a Markov chain */

    double levels[MOST_BLOCKS];
    size_t lengths[MOST_BLOCKS];
    double size;
    size_t dwell, shortest; /* the mean and the least length of a segment */
    size_t states;
    size_t pause;    /* one dwell at level 0 in five has this mean instead: bursts */
    double amplicon; /* the height of 12 samples, a third of the way along */

    double lag;    /* the share of a step that is still to come after each sample */
    size_t ramp;   /* the samples that a step takes, in a straight line */
    double filter; /* the pole of a three-stage low-pass filter, for steps and noise alike */

    double sigma;
    double rho;        /* the correlation of neighbours */
    double waves;      /* the size of further noise that lasts about 40 samples */
    double unevenness; /* each segment's noise is up to so many times larger or smaller */
    double shot;       /* the variance that each `size` of level adds */
    double last_third; /* the noise is so many times larger there */
    double counts;     /* Poisson counts, with this mean at level 0; sizes are in their sigmas */
    double mode, mode_share; /* how far off a second mode is, and its share of the samples */

    double walk;          /* the size of a random walk's steps */
    double slope;         /* for each sample */
    double swell;         /* the amplitude of one and a quarter turns over the whole signal */
    double offsets;       /* the standard deviation of what each group has added */
    double cycle, period; /* the amplitude of a cycle, which has a second harmonic too */

    double spikes;      /* the share of samples that are 8 to 30 off */
    double sentinel;    /* the value of one sample */
    double grid;        /* samples are rounded to its multiples */
    size_t gap;         /* so many samples are lost, about once in 150 */
    size_t groups;      /* of equal length */
    double noisy_group; /* the second group's noise is so many times larger */
    size_t repeats;     /* each reading is logged so many times */
} recipe;

typedef struct {
    fl_series series;
    double *y;                 /* the series' own samples, for a test to change */
    double *positions;         /* NULL without gaps */
    double *levels, *baseline; /* the truth */
    double *x;                 /* room for a fit */
} trace;

/* The mean of the samples at a true level, which differs from it for counts. */
double expected_reading(const recipe *how, double level);

/* Aborts if there is no memory. */
trace draw_trace(const recipe *how, uint64_t seed);
void free_trace(trace *drawn);

#endif
