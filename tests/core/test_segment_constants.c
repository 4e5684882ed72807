/* A signal for each tuning constant of the untuned segmentation that no other suite needs. Each row
 * fails if its constant's rule is switched off, and its bound lies between the two results. */
#include "core/base/random.h"
#include "tests/support/fits.h"
#include "tests/support/host.h"
#include "tests/support/scores.h"
#include "tests/support/suite.h"

enum { MOST_DRAWS = 12, SAMPLES = 6000, LONGEST = 60000 };

typedef struct row row;

/* One draw of a row, and its fit. */
typedef struct {
    const row *setup;
    trace drawn;
    fl_random random;
    fl_segment_options options;
    fl_segmentation fit;
    test_host host;
} trial;

struct row {
    const char *constant, *behaviour;
    double (*measure)(const trial *);
    double least, most; /* for the measure's mean */
    recipe how;
    void (*edit)(trial *); /* of the samples or the options, where a recipe is not enough */
    double amount;         /* for the edit */
};

/* Edits. */

/* Readings stop at 500, and so many lone ones, evenly spaced, reach that too. */
static void saturate(trial *t)
{
    size_t n = t->drawn.series.n, spacing = n / (size_t)t->setup->amount;
    for (size_t i = 0; i < n; i++)
        t->drawn.y[i] = i % spacing == 3 ? 500 : fmin(t->drawn.y[i], 500);
}

/* Readings stop at 0. */
static void rectify(trial *t)
{
    for (size_t i = 0; i < t->drawn.series.n; i++)
        t->drawn.y[i] = fmax(t->drawn.y[i], 0);
}

/* A curve whose slope has this size and is redrawn every 25 samples. */
static void add_rough_curve(trial *t)
{
    double curve = 0, slope = 0;
    for (size_t i = 0; i < t->drawn.series.n; i++) {
        slope = i % 25 ? slope : t->setup->amount * fl_random_normal(&t->random);
        t->drawn.y[i] += curve += slope;
    }
}

/* A sine of amplitude 2 with this period. */
static void add_hum(trial *t)
{
    for (size_t i = 0; i < t->drawn.series.n; i++)
        t->drawn.y[i] += 2 * sin(2 * M_PI * (double)i / t->setup->amount);
}

/* The second block rises by so much from each sample to the next. */
static void tilt_second_block(trial *t)
{
    const size_t *lengths = t->setup->how.lengths;
    for (size_t i = 0; i < lengths[1]; i++)
        t->drawn.y[lengths[0] + i] += t->setup->amount * (double)i;
}

/* Each sample has this share of the one before, noise and all. */
static void blur(trial *t)
{
    for (size_t i = t->drawn.series.n; i-- > 1;)
        t->drawn.y[i] += t->setup->amount * (t->drawn.y[i - 1] - t->drawn.y[i]);
}

/* The errors of decimal arithmetic. */
static void perturb(trial *t)
{
    for (size_t i = 0; i < t->drawn.series.n; i++)
        t->drawn.y[i] += 1e-12 * fl_random_normal(&t->random);
}

/* Gaps that span several orders of magnitude, as between probes on a chromosome. */
static void cluster_positions(trial *t)
{
    static double positions[LONGEST];
    for (size_t i = 1; i < t->drawn.series.n; i++)
        positions[i] = positions[i - 1] + exp(3 * fl_random_normal(&t->random));
    t->options.positions = positions;
}

/* Samples 3,000 to 5,000 run backwards. */
static void reverse_a_stretch(trial *t)
{
    double *const columns[] = {t->drawn.y, t->drawn.levels};
    for (int k = 0; k < COUNT(columns); k++)
        for (size_t i = 3000, j = 5000; i < j; i++, j--) {
            double first = columns[k][i];
            columns[k][i] = columns[k][j], columns[k][j] = first;
        }
}

/* Samples 17,000 to 18,000 switch up by so much and back, every 11 samples. */
static void add_burst_at(trial *t, size_t start)
{
    for (size_t i = start; i < start + 1000; i++) {
        double level = i % 11 < 2 + i / 11 % 5 ? t->setup->amount : 0;
        t->drawn.y[i] += level, t->drawn.levels[i] += level;
    }
}

static void add_burst(trial *t)
{
    add_burst_at(t, 17000);
}

/* Slow enough for free levels to follow in part, which leaves small residuals. */
static void add_slow_burst(trial *t)
{
    double level = 0;
    for (size_t i = 5000; i < 6500; i++) {
        level = fl_random_below(&t->random, 20) ? level : t->setup->amount - level;
        t->drawn.y[i] += level, t->drawn.levels[i] += level;
    }
}

/* In a part of the signal whose stretch is not sought out. */
static void add_early_burst(trial *t)
{
    add_burst_at(t, 5000);
}

static void want_jumps(trial *t)
{
    t->options.wants = FL_WANT_JUMPS;
}

static void give_period(trial *t)
{
    t->options.period = t->setup->how.period;
}

static void give_states(trial *t)
{
    t->options.model.states = (int)t->setup->amount;
    t->options.wants = FL_WANT_KINETICS;
}

static void give_strictness(trial *t)
{
    t->options.strictness = t->setup->amount;
}

/* Measures. */

static double f1(const trial *t)
{
    return jump_f1(&t->drawn, 3);
}

/* Each pass over the samples polls, so this counts the work without a clock. */
static double polls(const trial *t)
{
    return (double)t->host.polls;
}

static double segments(const trial *t)
{
    return (double)t->fit.n_segments;
}

static double shortest_segment(const trial *t)
{
    double shortest = t->fit.ends[0];
    for (size_t k = 1; k < t->fit.n_segments; k++)
        shortest = fmin(shortest, t->fit.ends[k] - t->fit.ends[k - 1]);
    return shortest;
}

static double named_uneven(const trial *t)
{
    return t->fit.model.name.noise == FL_NOISE_UNEVEN;
}

static double period(const trial *t)
{
    return t->fit.model.period;
}

static double level_error(const trial *t)
{
    return t->fit.std_errors[0];
}

static double least_error(const trial *t)
{
    double least = INFINITY;
    for (size_t k = 0; k < t->fit.n_segments; k++)
        least = fmin(least, t->fit.std_errors[k]);
    return least;
}

static double jump_error(const trial *t)
{
    double mean = 0;
    for (size_t k = 0; k < t->fit.jumps.count; k++)
        mean += t->fit.jumps.std_error[k] / (double)t->fit.jumps.count;
    return mean;
}

static double state_gap(const trial *t)
{
    return t->fit.kinetics ? t->fit.kinetics->value[1] - t->fit.kinetics->value[0] : NAN;
}

#define AT_LEAST(measure, bound) measure, bound, INFINITY
#define AT_MOST(measure, bound) measure, 0, bound
#define STEPS(pattern, height, mean, least)                                                        \
    LEVELS_##pattern, .size = (height), .dwell = (mean), .shortest = (least)
#define STATES(count, ...) STEPS(STATES, __VA_ARGS__), .states = (count)
#define STAIRS(height, length) .size = (height), .lengths = {length}

static const row rows[] = {
    /* adequacy.c */
    {"SHORT", "a short curve is no clear step", AT_LEAST(f1, 0.7),
     .how = {20, .walk = 0.1, .swell = 4.2, .filter = 0.5}},
    {"LEAST_DWELL", "stairs of three samples are weighed against rivals", AT_LEAST(f1, 0.7),
     .how = {400, STAIRS(30, 3), .spikes = 0.01}},
    {"INLIERS", "a noisy stretch is not evident steps", AT_LEAST(f1, 0.7),
     .how = {600, .waves = 1, .amplicon = 10, .last_third = 8}},
    {"REGULAR", "a regular staircase needs no rival", AT_MOST(polls, 50),
     .how = {1000, STAIRS(6, 5)}},
    {"FEW_JUMPS", "states are not sought among few jumps", AT_MOST(polls, 50),
     .how = {600, .levels = {0, 10, 0}, .lengths = {200, 6, 600}, .rho = 0.4}},
    {"MOST_LONE", "a rough, spiky curve is not cut up", AT_MOST(segments, 15),
     .how = {1000, .levels = {0, 500}, .lengths = {600, 400}, .spikes = 0.1}, add_rough_curve, 12},
    {"MOST_UNUSUAL", "a short rough record keeps just its event", AT_LEAST(f1, 0.9),
     .how = {30, .amplicon = 400, .rho = 0.9, .unevenness = 5, .slope = 0.14}},
    {"STANDS_OUT", "many spikes do not widen the noise", AT_LEAST(f1, 0.5),
     .how = {600, STEPS(FREE, 3, 25, 8), .spikes = 0.12}},
    {"FEWEST_LONE", "a few lone samples do not widen the noise", AT_LEAST(f1, 0.6),
     .how = {60, STEPS(COPIES, 30, 4, 1)}},
    {"FEWEST_SAMPLES", "the jumps of a tiny record do not widen the noise", AT_LEAST(f1, 0.5),
     .how = {24, STEPS(FREE, 6, 6, 2), .spikes = 0.12}},
    {"EVEN_BLOCK", "slightly louder noise is named uneven", AT_LEAST(named_uneven, 0.3),
     .how = {1000, .last_third = 1.5}},

    /* choose.c */
    {"SHAPE_MARGIN", "waves on a slope are no states", AT_LEAST(f1, 0.5),
     .how = {400, .waves = 0.8, .slope = 0.07, .groups = 8}},
    {"SLACK", "a hopeless rival is not grown", AT_MOST(polls, 50),
     .how = {1000, STEPS(COPIES, 8, 25, 8), .amplicon = 200}},

    /* stepwise.c */
    {"MOST_BACKFITS", "backfitting ends after a few rounds", AT_MOST(polls, 120),
     .how = {3000, STATES(2, 15, 24, 4), .swell = 10}},
    {"SMALL_GAIN", "backfitting ends when it gains little", AT_MOST(polls, 55),
     .how = {600, STEPS(CLIMB, 15, 35, 8), .cycle = 1, .period = 24}},
    {"BEHIND", "a poor start is not climbed", AT_MOST(polls, 80),
     .how = {300, STEPS(CLIMB, 8, 10, 5), .slope = 0.2, .mode = 15, .mode_share = 0.1}},
    {"BEHIND_PER_SAMPLE", "a long record lets a start make up more", AT_LEAST(f1, 0.6),
     .how = {1500, STAIRS(3, 4), .rho = 0.8}},
    {"ROUGH", "a walk on a slope has no steps", AT_LEAST(f1, 0.75),
     .how = {100, .walk = 1, .slope = 2, .sigma = 0.01}},

    /* tracking.c */
    {"WORTH_A_FIT", "flat states are not fitted on a baseline too", AT_MOST(polls, 65),
     .how = {1500, STATES(3, 5, 15, 1)}},

    /* dropouts.c */
    {"RARE", "an event at a rare ceiling is kept", AT_LEAST(f1, 0.5),
     .how = {1000, .levels = {0, 600, 0}, .lengths = {450, 5, 545}}, saturate, 6},
    {"FEWEST_RUNS", "an event at a ceiling is kept in a short record", AT_LEAST(f1, 0.5),
     .how = {100, .levels = {0, 600, 0}, .lengths = {30, 5, 65}}, saturate, 2},
    {"OUTAGE", "a long run of a sentinel is a segment", AT_LEAST(f1, 0.5),
     .how = {500, .levels = {0, 600, 0}, .lengths = {210, 12, 300}}, saturate, 12},
    {"FAR", "a state on a bound is no sentinel", AT_LEAST(f1, 0.5),
     .how = {600, STATES(2, 8, 3, 1)}, rectify},

    /* long.c */
    {"CAP", "a sentinel does not repeat the choice of model", AT_MOST(polls, 100),
     .how = {30000, STATES(2, 4, 25, 1), .sentinel = 1e6}},
    {"SPAN", "a rare burst in correlated noise is resolved", AT_LEAST(f1, 0.5),
     .how = {60000, .rho = 0.3}, add_burst, 5},
    {"MISFIT", "a burst that correlated noise hid joins the choice", AT_LEAST(f1, 0.8),
     .how = {LONGEST, .rho = 0.5}, add_early_burst, 5},
    {"BURST", "a burst of jumps outside the excerpt joins the choice", AT_LEAST(f1, 0.8),
     .how = {LONGEST, .rho = 0.5}, add_slow_burst, 4},

    /* readings.c */
    {"LEAST_NOISE", "decimal errors are no finer a grid", AT_LEAST(f1, 0.5),
     .how = {600, STEPS(FREE, 8, 100, 30), .grid = 1, .rho = 0.5}, perturb},
    {"CLUSTERED", "clustered positions are no clock", AT_LEAST(f1, 0.9),
     .how = {1000, STEPS(FREE, 4, 100, 20), .waves = 0.8}, cluster_positions},
    {"COUNT_SHIFT", "steps in sparse counts are found", AT_LEAST(f1, 0.9),
     .how = {1500, STATES(2, 2.8, 50, 42), .counts = 0.3}},

    /* repeats.c */
    {"FEWEST_RUNS", "a few rounded steps are no repeated readings", AT_LEAST(f1, 0.7),
     .how = {24, STEPS(SCATTER, 30, 4, 2), .grid = 4}},
    {"MANY_RUNS", "forty settings of one length are no repeats", AT_LEAST(f1, 0.5),
     .how = {800, STEPS(SCATTER, 1000, 20, 20), .sigma = 1e-9, .grid = 1}},
    {"FINE", "settings among a few values are no repeats", AT_LEAST(f1, 0.5),
     .how = {3000, STATES(5, 1, 20, 20), .sigma = 1e-9, .grid = 1}},
    {"LONGEST_IRREGULAR", "dwells of varied length are no repeats", AT_LEAST(f1, 0.5),
     .how = {800, STEPS(SCATTER, 1000, 15, 4), .sigma = 1e-9, .grid = 1}},

    /* model/candidate.c */
    {"FEW_OUTLIERS", "a filter may not take steps for outliers", AT_LEAST(f1, 0.5),
     .how = {1500, STEPS(COPIES, 30, 6, 1), .unevenness = 4}},
    {"APART", "heavy tails are no second mode", AT_LEAST(f1, 0.9),
     .how = {1500, STEPS(FREE, 10, 10, 2), .heavy_tails = true, .waves = 0.3}},
    {"FL_NEARLY_WHITE", "in tall waves, the search places the jumps", AT_LEAST(f1, 0.75),
     .how = {1500, STEPS(FREE, 5, 200, 3), .waves = 3}},

    /* model/filter.c */
    {"LEAST_GAIN", "a filter must smooth", AT_LEAST(f1, 0.7),
     .how = {600, STATES(2, 5, 6, 3), .lag = 0.5}},
    {"SMOOTHER", "no filter is fitted to rough noise", AT_MOST(polls, 30),
     .how = {1500, .slope = 0.1}},

    /* model/modes.c */
    {"DISTINCT", "no second mode is fitted without a sign of it", AT_MOST(polls, 40),
     .how = {300, .grid = 4, .mode = 8, .mode_share = 0.1}},
    {"FEWEST_SAMPLES", "a short record's step is no second mode", AT_LEAST(f1, 0.8),
     .how = {24, STAIRS(30, 20), .spikes = 0.25}},

    /* model/cycle.c */
    {"WINDOW_TURNS", "a slow cycle is fitted over many turns", AT_LEAST(f1, 0.5),
     .how = {12000, STEPS(FREE, 3, 1500, 300), .cycle = 50, .period = 2300}, give_period},
    {"LOOSE", "hum is found beneath fast switching", AT_LEAST(f1, 0.97),
     .how = {3000, STATES(2, 6, 15, 1), .cycle = 3, .period = 190}},

    /* model/uneven.c */
    {"FAR_APART", "one loud stretch of a short record is no steps", AT_LEAST(f1, 0.5),
     .how = {100, .filter = 0.45, .last_third = 8}},

    /* model/spline.c */
    {"CLOSEST", "a spline does not follow the dwells", AT_LEAST(f1, 0.95),
     .how = {1500, STEPS(BLEACH, 42, 50, 1), .states = 6, .filter = 0.21}},
    {"FIRST_SPACING", "faint states are found on a swell", AT_LEAST(f1, 0.5),
     .how = {1500, STATES(2, 3, 8, 1), .swell = 8}},

    /* model/dynamics.c */
    {"WAVE_REFUND", "short waves are no steps", AT_LEAST(f1, 0.6),
     .how = {100, .cycle = 1, .period = 24, .waves = 3}},

    /* model/directed.c */
    {"ONE_WAY", "no direction is sought in two steps", AT_MOST(polls, 80),
     .how = {56, .levels = {0, 4, 8}, .lengths = {13, 8, 76}, .grid = 1, .sigma = 0.014,
             .lag = 0.5}},

    /* model/spectrum.c */
    {"FEWEST_TURNS", "a swell does not hide the cycle on it", AT_LEAST(f1, 0.5),
     .how = {1500, STEPS(FREE, 3, 50, 16), .swell = 150, .cycle = 2, .period = 7}},
    {"SURE", "the period is that of the tallest cycle", AT_LEAST(period, 50),
     .how = {2000, .cycle = 8, .period = 100, .walk = 0.5}, add_hum, 7},

    /* search/free_levels.c */
    {"DECODE_CANDIDATES", "a slow, faint step keeps its place", AT_LEAST(f1, 0.25),
     .how = {1500, STEPS(FREE, 4.2, 400, 66), .filter = 0.8}},
    {"MOST_PASSES", "a slow climb is cut short", AT_MOST(polls, 50),
     .how = {1000, STAIRS(10, 12), .heavy_tails = true}},
    {"CONVERGED", "a climb ends at its maximum", AT_MOST(polls, 50),
     .how = {600, STEPS(FREE, 8, 100, 20), .rho = 0.5}},
    {"UNDERESTIMATE", "a hopeless climb is given up", AT_MOST(polls, 100),
     .how = {1000, STEPS(CLIMB, 30, 6, 2), .cycle = 5, .period = 7}},
    {"RIDGE", "a climb on few samples stays on course", AT_LEAST(f1, 0.8),
     .how = {34, STEPS(FREE, 8, 4, 2), .weights = true, .rho = 0.6, .unevenness = 2}},
    {"JUMP_COST", "many sharp steps are not given a lag or a walk", AT_LEAST(f1, 0.5),
     .how = {1000, STAIRS(2, 4), .rho = 0.97}},
    {"CROWD", "a few jumps do not count against a walk", AT_LEAST(f1, 0.9),
     .how = {600, .levels = {0, 15, 0}, .lengths = {200, 2, 600}, .swell = 10, .rho = 0.7}},
    {"SLOW", "a short record's correlation is no drift or step", AT_LEAST(f1, 0.7),
     .how = {40, .filter = 0.3}},
    {"FEWEST_DECAYS", "a short record's steps are no wave", AT_LEAST(f1, 0.6),
     .how = {24, .levels = {0, 5, 10}, .lengths = {8, 6, 24}, .heavy_tails = true, .filter = 0.3}},
    {"ranges", "dense steps do not become a jump at every sample", AT_LEAST(f1, 0.5),
     .how = {1500, STEPS(FREE, 5, 4, 2), .amplicon = 10}},
    {"ranges", "frequent spikes do not hide states", AT_LEAST(f1, 0.5),
     .how = {400, STATES(2, 5, 15, 2), .spikes = 0.3}},
    {"ranges", "a lagging motor keeps its steps", AT_LEAST(f1, 0.25),
     .how = {400, STEPS(CLIMB, 8, 6, 1), .lag = 0.5}},
    {"ranges", "a short curve is not all outliers", AT_LEAST(f1, 0.8),
     .how = {48, .spikes = 0.09, .cycle = 15, .period = 69}},
    {"SHORTFALL", "a climb that trails by a little goes on", AT_LEAST(f1, 0.95),
     .how = {600, STAIRS(5, 4)}, blur, 0.4},

    /* search/states.c */
    {"CONVERGED", "EM ends sooner on more samples", AT_MOST(polls, 150),
     .how = {6000, STATES(2, 4.2, 5, 1)}},
    {"UNDERESTIMATE", "hopeless EM is given up", AT_MOST(polls, 10),
     .how = {1500, STEPS(FREE, 8, 25, 3)}},
    {"STRAYS", "brief states with no strays are no spikes", AT_LEAST(f1, 0.6),
     .how = {140, STATES(2, 14, 3, 1)}},
    {"TWINS", "bursts are resolved between long pauses", AT_LEAST(f1, 0.4),
     .how = {6000, STATES(2, 2.5, 3, 1), .pause = 300}},
    {"FL_UNSEEN_MOVES", "a switch that the excerpt lacks is possible", AT_LEAST(f1, 0.99),
     .how = {40000, STEPS(BLEACH, 4, 10, 4), .states = 4}, reverse_a_stretch},
    {"VARIANCE_PRIOR", "a spare state does not claim a tiny error", AT_LEAST(least_error, 0.09),
     .how = {200, STATES(2, 6, 10, 1)}, give_states, 8},
    {"LARGEST_RHO", "states on a random walk are found", AT_LEAST(f1, 0.98),
     .how = {1200, STATES(2, 8, 20, 1), .walk = 1, .sigma = 0.1}},

    /* search/kernel_filter.h */
    {"FEWEST_BLOCKS", "a short record has enough blocks to climb by", AT_LEAST(f1, 0.7),
     .how = {100, STATES(4, 15, 3, 2), .cycle = 1.4, .period = 24, .swell = 3, .rho = 0.97}},

    /* search/kernel_smooth.h */
    {"DIFFUSE", "a jump that was found may have any size", AT_LEAST(f1, 0.81),
     .how = {1000, STEPS(SCATTER, 6, 10, 5), .walk = 0.3, .lag = 0.5}},

    /* search/kernel_density.h */
    {"POLL", "a long pass asks whether to stop", AT_LEAST(polls, 50), .how = {60000, .rho = 0.5}},

    /* search/kernel_kalman.h */
    {"EDGE_SPREAD", "edges need not all have one shape", AT_LEAST(f1, 0.5),
     .how = {1500, STEPS(CLIMB, 8, 15, 5), .rho = 0.97, .filter = 0.3}},

    /* report/assess.c */
    {"FAR_OFF", "a ramp does not inflate its jump's error", AT_MOST(jump_error, 20),
     .how = {150, .ramp = 5, .amplicon = 200}, want_jumps},
    {"CERTAIN", "sure jumps are not weighed in pairs", AT_MOST(polls, 40),
     .how = {1500, STEPS(FREE, 8, 25, 5)}, want_jumps},

    /* report/events.c */
    {"LEAST_TALL", "a loud segment has no events", AT_LEAST(f1, 0.8),
     .how = {600, .levels = {0, 11, 0, 99}, .lengths = {97, 4, 34, 103}, .unevenness = 11}},
    {"QUIET", "an uneven event among quiet samples is kept", AT_LEAST(f1, 0.8),
     .how = {600, .levels = {0, 11, 0, 99}, .lengths = {97, 4, 34, 103}, .unevenness = 11}},
    {"BLUR", "an event is judged by the noise beyond its blur", AT_LEAST(f1, 0.85),
     .how = {600, .levels = {0, 11, 0, 99}, .lengths = {97, 4, 34, 103}, .unevenness = 11}},

    /* report/prominence.c */
    {"CROWD", "a few steps are not judged by a taller one", AT_LEAST(f1, 0.7),
     .how = {1000, .levels = {0, 300, 0, 300, 9000}, .lengths = {200, 200, 200, 200, 200},
             .spikes = 0.1},
     add_rough_curve, 3},
    {"PROMINENT", "a crowd of jumps beside a towering one is drift", AT_MOST(segments, 7),
     .how = {1000, STEPS(SCATTER, 20, 2, 1), .amplicon = 5000, .swell = 100}},
    {"TOWERING", "blurred stairs stay steps", AT_LEAST(f1, 0.5),
     .how = {400, STAIRS(15, 5), .lag = 0.3}},
    {"LEANING", "nearly flat stairs survive a towering step", AT_LEAST(f1, 0.5),
     .how = {2000, STEPS(CLIMB, 15, 15, 4), .amplicon = 2100, .lag = 0.06}},

    /* report/edges.c */
    {"RISING", "a stair with a slight tilt is no ramp", AT_LEAST(f1, 0.8),
     .how = {1000, .levels = {0, 30, 60}, .lengths = {450, 100, 500}, .rho = 0.3},
     tilt_second_block, 0.015},
    {"CHANCE", "crowded slow edges stay apart", AT_LEAST(f1, 0.9),
     .how = {200, STEPS(CLIMB, 15, 10, 3), .lag = 0.5}},

    /* report/faint_waves.c */
    {"SIGNIFICANT", "chance correlation widens no error", AT_MOST(level_error, 0.09),
     .how = {200, .cycle = 3, .period = 12}},
    {"WAVE_SPAN", "faint waves average out in a long segment", AT_MOST(level_error, 0.05),
     .how = {3000, .waves = 0.15, .heavy_tails = true}},

    /* report/revise.c */
    {"EARLY_EDGE", "the next edge does not bias a state's level", AT_LEAST(state_gap, 29.5),
     .how = {3000, STATES(2, 30, 40, 12), .filter = 0.2, .ramp = 5}, give_states, 2},

    /* report/strictness.c */
    {"SHORTEST", "a low strictness makes no segment of a wild sample",
     AT_LEAST(shortest_segment, 20), .how = {300, .rho = 0.3}, give_strictness, 0.3},

    /* report/scan.c */
    {"MARGIN", "samples beyond its neighbours inform a jump", AT_MOST(jump_error, 7),
     .how = {400, STEPS(CLIMB, 30, 6, 1), .lag = 0.3}, want_jumps},
    {"LEANING", "a short window keeps the model's noise", AT_MOST(jump_error, 0.1),
     .how = {150, .levels = {0, 6, 0, 60}, .lengths = {50, 2, 50, 150}, .sigma = 0.01,
             .heavy_tails = true},
     want_jumps},
};

static double mean_measure(const row *setup)
{
    size_t draws = (size_t)fmin(1 + floor(SAMPLES / (double)setup->how.n), MOST_DRAWS);
    double sum = 0;
    for (size_t seed = 0; seed < draws; seed++) {
        trial t = {setup, draw_trace(&setup->how, seed), fl_random_stream(31, seed),
                   .options = fl_segment_defaults()};
        t.options.positions = t.drawn.positions;
        if (setup->edit)
            setup->edit(&t);
        const fl_context *ctx = test_host_init(&t.host, 1);
        t.fit = fit_of(ctx, t.drawn.series, t.options, t.drawn.x);
        sum += setup->measure(&t);
        fl_segmentation_free(ctx, &t.fit);
        free_trace(&t.drawn);
    }
    return sum / (double)draws;
}

START_TEST(each_behaviour_holds)
{
    const row *setup = &rows[_i];
    double mean = mean_measure(setup);
    ck_assert_msg(mean >= setup->least && mean <= setup->most, "%s (%s): %g", setup->behaviour,
                  setup->constant, mean);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_behaviour_holds, 0, COUNT(rows));
}
