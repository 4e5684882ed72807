#include "tests/support/signals.h"

#include <math.h>

const char *shape_name(signal_shape shape)
{
    static const char *const names[SHAPES] = {"steps", "noise",     "walk",
                                              "sine",  "quantised", "ramp"};
    return names[shape];
}

void draw_signal(fl_random *random, signal_shape shape, size_t n, double *y)
{
    double level = 0;
    for (size_t i = 0; i < n; i++) {
        double noise = fl_random_normal(random);
        if (shape == SHAPE_WALK)
            level += noise;
        else if (fl_random_below(random, 100) == 0)
            level = 3 * fl_random_normal(random);

        if (shape == SHAPE_STEPS)
            y[i] = level + noise;
        else if (shape == SHAPE_NOISE)
            y[i] = noise;
        else if (shape == SHAPE_WALK)
            y[i] = level;
        else if (shape == SHAPE_SINE)
            y[i] = 5 * sin(8 * M_PI * (double)i / (double)n) + noise;
        else if (shape == SHAPE_QUANTISED)
            y[i] = round(level + noise) / 10;
        else
            y[i] = 0.01 * (double)i;
    }
}

double draw_student(fl_random *random)
{
    double squares = 0;
    for (int k = 0; k < 3; k++)
        squares += pow(fl_random_normal(random), 2);
    return fl_random_normal(random) / sqrt(squares / 3);
}

void draw_weights(fl_random *random, size_t n, double *w)
{
    for (size_t i = 0; i < n; i++)
        w[i] = pow(10, 2 * fl_random_uniform(random) - 1);
}

void draw_edges(fl_random *random, edge_pattern pattern, size_t count, double *e)
{
    for (size_t i = 0; i < count; i++) {
        double u = fl_random_uniform(random);
        e[i] = pattern == EDGES_NEAR_ONE ? 0.5 + u
               : pattern == EDGES_SPREAD ? pow(10, 2 * u - 1)
               : pattern == EDGES_CUT    ? u > 0.02
               : pattern == EDGES_SMOOTH ? 1 + sin((double)i / 100)
               : pattern == EDGES_BARRED ? (u > 0.05 ? 1e300 : 1)
               : pattern == EDGES_WILD   ? pow(10, 40 * u - 20)
                                         : 1;
    }
}

void draw_paper_signal(fl_random *random, double sigma, double y[PAPER_LENGTH])
{
    static const double levels[] = {0, -2, -0.1, 2, 0.1, -2, 0};
    for (size_t i = 0; i < PAPER_LENGTH; i++) {
        /* Blocks of 100 and 10 samples alternate. */
        size_t block = 2 * (i / 110) + (i % 110 >= 100);
        y[i] = levels[block] + sigma * fl_random_normal(random);
    }
}
