#include "tests/support/cohorts.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"

#define WITH(count, ...) .channels = (count), .each = {.n = 2000, __VA_ARGS__}
#define WHITE(count) .channels = (count), .each = {.n = 2000}
#define JUMPS(least, most) .jumps = 10, .low = (least), .high = (most)
#define SHARED(size, ...) .loading = (size), .shared = {.n = 2000, __VA_ARGS__}
#define TWO_LEVELS(height) .levels = {0, height}, .lengths = {400, 400}

const cohort_case cohort_cases[] = {
    {"20 channels, 0.4 to 0.8 sigma", {WHITE(20), JUMPS(0.4, 0.8)}, 3, 0.95},
    {"the same, 40 jumps", {WHITE(20), .jumps = 40, .low = 0.4, .high = 0.8}, 3, 0.9},
    {"the same, 20% missing", {WHITE(20), JUMPS(0.4, 0.8), .missing = 0.2}, 3, 0.93},
    {"the same, weights and groups",
     {WITH(20, .weights = true, .groups = 3), JUMPS(0.4, 0.8)},
     3,
     0.93},
    {"the same, with spikes", {WITH(20, .spikes = 0.02), JUMPS(0.4, 0.8)}, 3, 0.93},
    {"the same, heavy tails", {WITH(20, .heavy_tails = true), JUMPS(0.6, 1.2)}, 3, 0.93},
    {"the same, uneven noise", {WITH(20, .last_third = 0.3), JUMPS(0.4, 0.8)}, 3, 0.93},
    {"the same, on cycles", {WITH(20, .cycle = 6, .period = 61.7), JUMPS(0.4, 0.8)}, 3, 0.93},
    {"the same, on trends", {WITH(20, .slope = 0.015, .swell = 4), JUMPS(0.4, 0.8)}, 3, 0.9},
    {"the same, in shared waves", {WHITE(20), JUMPS(0.4, 0.8), SHARED(0.3, .rho = 0.97)}, 3, 0.93},
    {"correlated noise, 1 to 2 sigma", {WITH(20, .rho = 0.75), JUMPS(1, 2)}, 3, 0.95},
    {"random walks, 1 to 2 sigma", {WITH(20, .walk = 0.25), JUMPS(1, 2)}, 3, 0.95},
    {"every kind, 1 to 2 sigma", {WHITE(20), .mixed = true, JUMPS(1, 2)}, 3, 0.95},
    {"one channel of 20, 3 sigma", {WHITE(20), JUMPS(3, 3), .taking = 1}, 3, 0.95},
    {"one of 20, 1 sigma", {WHITE(20), JUMPS(1, 1), .taking = 1}, 20, 0.9},
    {"one of 20, 5 samples of 5 sigma", {WHITE(20), JUMPS(5, 5), .taking = 1, .event = 5}, 1, 0.95},
    {"one of every kind, 10 sigma", {WHITE(20), .mixed = true, JUMPS(10, 10), .taking = 1}, 3, 0.9},
    {"5 of 20, 1 sigma", {WHITE(20), JUMPS(1, 1), .taking = 5}, 5, 0.95},
    {"2 channels, 2 sigma", {WHITE(2), JUMPS(2, 2)}, 3, 0.95},
    {"20 channels, 0.15 to 0.3 sigma", {WHITE(20), JUMPS(0.15, 0.3)}, 20, 0.85},
    {"200 channels, 0.2 sigma", {WHITE(200), JUMPS(0.2, 0.2)}, 3, 0.95},
    {"a staircase of 0.6 sigma", {WHITE(20), JUMPS(0.6, 0.6), .rises = true}, 3, 0.95},
    {"the same, in correlated noise",
     {WITH(20, .rho = 0.5), JUMPS(1.2, 1.2), .rises = true},
     3,
     0.95},
    {"counts", {WITH(20, TWO_LEVELS(0.6), .counts = 2)}, 3, 0.93},
    {"filtered steps", {WITH(5, TWO_LEVELS(7), .filter = 0.45)}, 4, 0.9},
    {"slow edges", {WITH(5, TWO_LEVELS(70), .lag = 0.88)}, 10, 0.9},
    {"ramps", {WITH(5, TWO_LEVELS(50), .ramp = 25)}, 13, 0.9},
    {"a step of 3 sigma on a decay",
     {4, {600, .levels = {0, 3}, .lengths = {300, 300}}, .decay = 5},
     3,
     0.95},
    {"2 samples of 3 sigma in 20", {WHITE(20), JUMPS(3, 3), .event = 2}, 1, 0.95},
    {"1 sample of 10 sigma in 8 of 20",
     {WHITE(20), JUMPS(10, 10), .taking = 8, .event = 1},
     1,
     0.95},
    {"one of 20, 2 samples of 12 sigma",
     {WHITE(20), JUMPS(12, 12), .taking = 1, .event = 2},
     1,
     0.95},

    {"no jump: 1 channel", {WHITE(1)}, 0, 0.95},
    {"no jump: 2 channels", {WHITE(2)}, 0, 0.95},
    {"no jump: 20 channels", {WHITE(20)}, 0, 0.95},
    {"no jump: 500 channels of 30", {.channels = 500, .each = {.n = 30}}, 0, 0.95},
    {"no jump: half missing", {WHITE(20), .missing = 0.5}, 0, 0.95},
    {"no jump: spikes", {WITH(20, .spikes = 0.02)}, 0, 0.95},
    {"no jump: heavy tails", {WITH(20, .heavy_tails = true)}, 0, 0.95},
    {"no jump: correlated noise", {WITH(20, .rho = 0.75)}, 0, 0.95},
    {"no jump: faint correlation", {WITH(100, .rho = 0.1)}, 0, 0.95},
    {"no jump: waves", {WITH(20, .waves = 0.45)}, 0, 0.9},
    {"no jump: faint waves", {WITH(50, .waves = 0.12)}, 0, 0.9},
    {"no jump: faint waves in 8 channels", {WITH(8, .waves = 0.12)}, 0, 0.9},
    {"no jump: filtered noise", {WITH(20, .filter = 0.45)}, 0, 0.95},
    {"no jump: uneven noise", {WITH(20, .last_third = 4)}, 0, 0.95},
    {"no jump: counts", {WITH(20, .counts = 1.5)}, 0, 0.95},
    {"no jump: rare counts", {WITH(20, .counts = 0.05)}, 0, 0.95},
    {"no jump: rounded", {WITH(20, .grid = 3)}, 0, 0.95},
    {"no jump: random walks", {WITH(20, .walk = 0.25)}, 0, 0.95},
    {"no jump: trends", {WITH(20, .slope = 0.015, .swell = 4)}, 0, 0.95},
    {"no jump: faint trends", {WITH(20, .slope = 0.0003)}, 0, 0.9},
    {"no jump: a decay", {4, {.n = 600}, .decay = 5}, 0, 0.95},
    {"no jump: cycles", {WITH(20, .cycle = 6, .period = 61.7)}, 0, 0.95},
    {"no jump: repeated readings", {WITH(20, .repeats = 3)}, 0, 0.95},
    {"no jump: two modes", {WITH(20, .mode = 14, .mode_share = 0.25)}, 0, 0.95},
    {"no jump: every kind", {WHITE(20), .mixed = true}, 0, 0.9},
    {"no jump: 2 copies", {WHITE(2), .copies = 2}, 0, 0.95},
    {"no jump: 4 copies of 5, gaps", {WHITE(20), .copies = 4, .missing = 0.1}, 0, 0.95},
    {"no jump: shared noise", {WHITE(20), SHARED(1, .sigma = 1)}, 0, 0.95},
    {"no jump: shared spikes", {WHITE(20), SHARED(0.15, .spikes = 0.02)}, 0, 0.95},
    {"no jump: shared waves, gaps", {WHITE(40), SHARED(0.3, .rho = 0.97), .missing = 0.05}, 0, 0.9},
    {"no jump: a shared walk", {WHITE(20), SHARED(0.1, .walk = 1)}, 0, 0.9},
};
const size_t cohort_case_count = sizeof cohort_cases / sizeof *cohort_cases;

static const recipe kinds[] = {{.sigma = 1},
                               {.heavy_tails = true},
                               {.rho = 0.75},
                               {.waves = 0.45},
                               {.walk = 0.25},
                               {.slope = 0.015, .swell = 4},
                               {.cycle = 6, .period = 61.7},
                               {.last_third = 3},
                               {.spikes = 0.02},
                               {.grid = 1}};

static void add_shared_jumps(const cohort_recipe *how, fl_random *random, const cohort *drawn)
{
    size_t n = drawn->n, apart = n / (how->jumps + 1), count = drawn->count;
    for (size_t k = 1; k <= how->jumps; k++) {
        size_t place = k * apart - apart / 3 + fl_random_below(random, 2 * apart / 3 + 1);
        size_t first = fl_random_below(random, count);
        for (size_t c = first; c < first + (how->taking ? how->taking : count); c++) {
            double size = how->low + (how->high - how->low) * fl_random_uniform(random);
            double *changes = drawn->levels + c % count * n;
            changes[place] = fl_random_below(random, 2) || how->rises ? size : -size;
            if (how->event)
                changes[place + how->event] = -changes[place];
        }
    }
    for (size_t i = 1; i < count * n; i++)
        drawn->levels[i] += i % n ? drawn->levels[i - 1] : 0;
}

/* Whether any of so many channels, n values apart, has a sample. */
static bool is_seen(const double *y, size_t count, size_t n)
{
    for (size_t c = 0; c < count; c++)
        if (!isnan(y[c * n]))
            return true;
    return false;
}

cohort draw_cohort(const cohort_recipe *how, uint64_t seed)
{
    size_t n = how->each.n, count = how->channels, groups = how->each.groups ? how->each.groups : 1;
    double *y = calloc((3 * count + 1) * n, sizeof *y);
    size_t *group_start = calloc(groups + 1, sizeof *group_start);
    if (!y || !group_start)
        abort();
    double *w = how->each.weights ? y + 3 * count * n : NULL;
    cohort drawn = {
        {n, y, w, groups, group_start}, count, n, y, w, y + count * n, y + 2 * count * n};
    fl_random random = fl_random_stream(seed, count);
    add_shared_jumps(how, &random, &drawn);
    trace shared = draw_trace(how->loading > 0 ? &how->shared : &how->each, ~seed);
    memcpy(group_start, shared.series.group_start, (groups + 1) * sizeof *group_start);
    if (drawn.w)
        memcpy(drawn.w, shared.series.w, n * sizeof *drawn.w);
    for (size_t c = 0; c < count; c++) {
        recipe each = how->mixed ? kinds[c % (sizeof kinds / sizeof *kinds)] : how->each;
        each.n = n, each.weights = false;
        trace own = draw_trace(&each, seed * FL_MAX_CHANNELS + c / (how->copies ? how->copies : 1));
        /* Counts are known by being whole numbers. */
        double unit = each.counts > 0 ? 1 : pow(10, 6 * fl_random_uniform(&random) - 3);
        double offset = each.counts > 0 ? 0 : 100 * fl_random_normal(&random);
        double loading = how->loading * (0.5 + fl_random_uniform(&random));
        for (size_t i = 0; i < n; i++) {
            double *level = &drawn.levels[c * n + i];
            double value = *level + own.y[i] / sqrt(drawn.w ? drawn.w[i] : 1) +
                           loading * shared.y[i] + how->decay * exp(-3 * (double)i / (double)n);
            bool missing = fl_random_uniform(&random) < how->missing &&
                           (c + 1 < count || is_seen(y + i, c, n));
            y[c * n + i] = missing ? NAN : unit * (offset + value);
            *level = each.counts > 0 ? pow(sqrt(each.counts) + own.levels[i] / 2, 2)
                                     : unit * (offset + *level + own.levels[i]);
        }
        free_trace(&own);
    }
    free_trace(&shared);
    return drawn;
}

void free_cohort(cohort *drawn)
{
    free(drawn->y);
    free((size_t *)drawn->series.group_start);
}

fl_segmentation *fit_cohort(const fl_context *ctx, const cohort *drawn, fl_segment_options options)
{
    fl_segmentation *fits = calloc(drawn->count, sizeof *fits);
    options.wants |= FL_WANT_JUMPS | FL_WANT_KINETICS;
    if (!fits ||
        fl_segment_joint(ctx, &drawn->series, drawn->count, &options, drawn->x, fits) != FL_OK)
        abort();
    return fits;
}

void free_fits(const fl_context *ctx, const cohort *drawn, fl_segmentation *fits)
{
    for (size_t c = 0; c < drawn->count; c++)
        fl_segmentation_free(ctx, &fits[c]);
    free(fits);
}

static size_t list_true_jumps(const cohort *drawn, uint32_t *places)
{
    size_t count = 0;
    for (size_t g = 0; g < drawn->series.n_groups; g++)
        for (size_t i = drawn->series.group_start[g] + 1; i < drawn->series.group_start[g + 1]; i++)
            for (size_t c = 0; c < drawn->count; c++)
                if (drawn->levels[c * drawn->n + i] != drawn->levels[c * drawn->n + i - 1]) {
                    places[count++] = (uint32_t)i;
                    break;
                }
    return count;
}

static size_t distance(uint32_t a, uint32_t b)
{
    return a > b ? a - b : b - a;
}

/* `count` is at least 1. */
static size_t nearest(size_t count, const uint32_t *places, uint32_t place)
{
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        best = distance(places[k], place) < distance(places[best], place) ? k : best;
    return best;
}

static double score_draw(const cohort *drawn, const fl_segmentation *fits, size_t slack,
                         cohort_score *sums)
{
    const fl_jumps *jumps = &fits->jumps;
    uint32_t *truth = calloc(drawn->n, sizeof *truth);
    if (!truth)
        abort();
    size_t count = list_true_jumps(drawn, truth), hits = 0;
    for (size_t j = 0; j < jumps->count; j++) {
        uint32_t place = count > 0 ? truth[nearest(count, truth, jumps->index[j])] : 0;
        bool real = count > 0 && nearest(jumps->count, jumps->index, place) == j;
        sums->sure += jumps->probability[j] >= 0.95;
        if (!real)
            continue;
        sums->sure_real += jumps->probability[j] >= 0.95;
        sums->real++;
        sums->covered += jumps->low[j] <= place && place <= jumps->high[j];
        hits += distance(place, jumps->index[j]) <= slack;
        for (size_t c = 0; c < drawn->count; c++, sums->sizes++) {
            const double *level = drawn->levels + c * drawn->n + place;
            double error = fits[c].jumps.size[j] - (level[0] - level[-1]);
            sums->sizes_within += fabs(error) <= 2 * fits[c].jumps.std_error[j];
        }
    }
    free(truth);
    return count + jumps->count > 0 ? 2 * (double)hits / (double)(count + jumps->count) : 1;
}

cohort_score score_cohort(const cohort_case *item, size_t draws)
{
    cohort_score sums = {0};
    for (size_t seed = 0; seed < draws; seed++) {
        cohort drawn = draw_cohort(&item->how, seed);
        fl_segmentation *fits = fit_cohort(NULL, &drawn, fl_segment_defaults());
        sums.score += score_draw(&drawn, fits, item->slack, &sums) / (double)draws;
        free_fits(NULL, &drawn, fits);
        free_cohort(&drawn);
    }
    return sums;
}
