/* Seeded series with the traits that break solvers, for property tests. */
#ifndef TESTS_AWKWARD_H
#define TESTS_AWKWARD_H

#include <stdbool.h>

#include "core/base/random.h"
#include "core/signal/series.h"

typedef enum {
    TRAIT_PLAIN,
    TRAIT_OFFSET, /* 1e9 is added */
    TRAIT_TINY,   /* in units of 1e-300 */
    TRAIT_HUGE,   /* in units of 1e290 */
    TRAIT_SENTINEL,
    TRAITS
} series_trait;

typedef struct {
    fl_series series;
    double unit; /* the scale of the noise */
} awkward_series;

/* Draws the shape, whether there are groups and, if allowed, whether there are weights. */
awkward_series draw_awkward(fl_random *random, size_t n, series_trait trait, bool allow_weights);
void free_awkward(awkward_series *drawn);

#endif
