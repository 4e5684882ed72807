#include "core/segment/joint/stairs.h"

#include "core/segment/exact/tuning.h"
#include "core/segment/joint/search.h"

/* In standard errors. Few show a slope, since beside a real jump the segments tend to slope the
 * other way: the jump is put where it looks largest. */
static const double SLOPED = 1.5, CLEARLY_SLOPED = 3, STEEP = 3;
/* Of the slope that a straight line would have. */
static const double LEAST_SHARE = 0.15;
/* In plain penalties, as for one channel. */
static const double CLEAR = 3;
/* In nats. The search has put each jump where it looks sharpest. */
static const double SHARP = 8;
/* In what a sharp jump needs. The search would have split the segments beside a stronger stair. */
static const double STRONGEST_STAIR = 10;
enum { LONGEST_STAIR = 16 };
/* Fewer lone jumps than one in so many are chance. */
enum { ONE_IN = 30 };

/* A regression of the scores of the segments' halves on those that a line would give. */
typedef struct {
    double products, squares;
    bool has_short_stair, has_short_event;
} regression;

static regression regress_slopes(const fl_panel *panel, const fl_boundaries *boundaries,
                                 const fl_channel *channel)
{
    const uint32_t *at = boundaries->at;
    regression sums = {0};
    double in = 0;
    for (size_t k = 0; k < boundaries->segments; k++) {
        double out = panel->starts_group[at[k + 1]]
                         ? 0
                         : fl_white_score(channel, at[k], at[k + 1], at[k + 2]);
        /* On a line, the halves differ by half a stair, and have half the samples. */
        double expected = (in + out) / (4 * M_SQRT2);
        expected = fabs(expected) < 1 ? expected : copysign(1, expected);
        /* The difference of a segment's halves is independent of its mean. */
        sums.products +=
            expected * fl_white_score(channel, at[k], (at[k] + at[k + 1]) / 2, at[k + 1]);
        sums.squares += expected * expected;
        if (at[k + 1] - at[k] <= LONGEST_STAIR && fabs(in) > STEEP && fabs(out) > STEEP)
            *(in * out > 0 ? &sums.has_short_stair : &sums.has_short_event) = true;
        in = out;
    }
    return sums;
}

static bool has_slope(const regression *sums, double errors)
{
    return sums->products > fmax(errors * sqrt(sums->squares), LEAST_SHARE * sums->squares);
}

bool fl_has_stairs(const fl_panel *panel, const fl_boundaries *boundaries,
                   const fl_channel *channel)
{
    regression sums = regress_slopes(panel, boundaries, channel);
    return has_slope(&sums, SLOPED);
}

/* The channel that a faint jump at boundary k mostly rests on; NULL if there is none. */
static fl_channel *sole_channel(const fl_panel *panel, const uint32_t *at, size_t k)
{
    double excess = 0, largest = 0;
    fl_channel *channel = NULL;
    for (size_t c = 0; !panel->starts_group[at[k]] && c < panel->count; c++) {
        double square = pow(fl_white_score(&panel->channels[c], at[k - 1], at[k], at[k + 1]), 2);
        excess += square - 1;
        if (square > largest)
            largest = square, channel = &panel->channels[c];
    }
    return 2 * largest > excess && largest < CLEAR * fl_plain_penalty(panel->n) ? channel : NULL;
}

/* Such a jump may be the crest of a wave, which the channel's model would know. */
static void check_lone_jumps(fl_panel *panel, const fl_boundaries *boundaries)
{
    size_t lone = 0;
    for (size_t k = 1; k < boundaries->segments; k++)
        lone += sole_channel(panel, boundaries->at, k) != NULL;
    if (lone * ONE_IN <= boundaries->segments - panel->n_groups)
        return;
    for (size_t k = 1; k < boundaries->segments; k++) {
        fl_channel *channel = sole_channel(panel, boundaries->at, k);
        if (channel)
            channel->needs_model = true;
    }
}

void fl_check_channels(fl_panel *panel, const fl_boundaries *boundaries)
{
    /* The largest of many normal scores is further out. */
    double errors = sqrt(CLEARLY_SLOPED * CLEARLY_SLOPED + 2 * log((double)panel->count));
    for (size_t c = 0; c < panel->count; c++) {
        fl_channel *channel = &panel->channels[c];
        if (channel->has_model && !fl_is_white(&channel->noise))
            continue;
        regression sums = regress_slopes(panel, boundaries, channel);
        channel->needs_model |= has_slope(&sums, errors) || sums.has_short_stair ||
                                (sums.has_short_event && channel->has_tails);
    }
    check_lone_jumps(panel, boundaries);
}

/* The z^2 of a jump on a line, whose slope comes from the halves of the two segments. Adds
 * to the regression of that line's rise on the jump's size, which is 1 for a stair. */
static double square_on_line(const fl_channel *channel, size_t start, size_t place, size_t end,
                             regression *sums)
{
    fl_contrast jump = fl_contrast_of(channel, start, place, end),
                left = fl_contrast_of(channel, start, (start + place) / 2, place),
                right = fl_contrast_of(channel, place, (place + end) / 2, end);
    /* The distances between the centres of the runs, in that of the jump's. */
    double a = (double)(place - start) / (double)(end - start), b = 1 - a;
    double precision = left.weight * a * a + right.weight * b * b;
    if (jump.weight == 0 || precision == 0)
        return jump.size * jump.size * jump.weight / channel->noise.white;
    double rise = (left.weight * a * left.size + right.weight * b * right.size) / precision;
    sums->products += jump.size * rise * precision / channel->noise.white;
    sums->squares += jump.size * jump.size * precision / channel->noise.white;
    return pow(jump.size - rise, 2) / (1 / jump.weight + 1 / precision) / channel->noise.white;
}

fl_status fl_drop_stairs(fl_scratch *scratch, const fl_panel *panel,
                         const fl_boundaries *boundaries, fl_boundaries *sharp)
{
    const uint32_t *at = boundaries->at;
    *sharp = (fl_boundaries){0, fl_scratch_zeroed(scratch, boundaries->segments + 1, sizeof *at)};
    if (!sharp->at)
        return FL_ENOMEM;
    fl_bounds bounds = fl_bounds_of(panel, SHARP);
    double count = (double)panel->count;
    regression weak = {0};
    for (size_t k = 1; k <= boundaries->segments; k++) {
        regression sums = weak;
        bool ends_group = panel->starts_group[at[k]];
        double sum = 0, largest = 0, strength = 0;
        for (size_t c = 0; c < panel->count && !ends_group; c++) {
            const fl_channel *channel = &panel->channels[c];
            double square = square_on_line(channel, at[k - 1], at[k], at[k + 1], &sums);
            sum += square, largest = fmax(largest, square);
            strength += pow(fl_white_score(channel, at[k - 1], at[k], at[k + 1]), 2);
        }
        if (ends_group || sum > bounds.sum || largest > bounds.largest)
            sharp->at[++sharp->segments] = at[k];
        /* Strength is independent of the slopes. Sharpness is not, and would bias them. */
        if (strength - count < STRONGEST_STAIR * (bounds.sum - count))
            weak = sums;
    }
    if (!has_slope(&weak, SLOPED))
        *sharp = *boundaries;
    return FL_OK;
}
