#include "tests/support/awkward.h"

#include <stdlib.h>

#include "tests/support/signals.h"

enum { MOST_GROUPS = 4 };

static void draw_groups(fl_random *random, fl_series *series)
{
    size_t *starts = calloc(MOST_GROUPS + 1, sizeof *starts), count = 1;
    while (count < MOST_GROUPS && starts[count - 1] + 1 < series->n) {
        size_t room = series->n - starts[count - 1] - 1;
        starts[count] = starts[count - 1] + 1 + fl_random_below(random, room);
        count++;
    }
    starts[count] = series->n;
    series->n_groups = count;
    series->group_start = starts;
}

awkward_series draw_awkward(fl_random *random, size_t n, series_trait trait, bool allow_weights)
{
    double unit = trait == TRAIT_TINY ? 1e-300 : trait == TRAIT_HUGE ? 1e290 : 1;
    double *y = malloc(n * sizeof *y), *w = NULL;
    size_t shape = fl_random_below(random, SHAPES + 1);
    draw_signal(random, shape == SHAPES ? SHAPE_QUANTISED : (signal_shape)shape, n, y);
    for (size_t i = 0; i < n; i++)
        y[i] = y[i] * unit + (trait == TRAIT_OFFSET ? 1e9 : 0);
    if (trait == TRAIT_SENTINEL)
        y[fl_random_below(random, n)] = 9.9e37;
    if (allow_weights && fl_random_below(random, 3) == 0) {
        w = malloc(n * sizeof *w);
        draw_weights(random, n, w);
    }
    awkward_series drawn = {fl_series_of(n, y, w), unit};
    if (fl_random_below(random, 3) == 0)
        draw_groups(random, &drawn.series);
    return drawn;
}

void free_awkward(awkward_series *drawn)
{
    free((void *)drawn->series.y);
    free((void *)drawn->series.w);
    free((void *)drawn->series.group_start);
}
