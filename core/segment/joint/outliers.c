#include "core/segment/joint/outliers.h"

#include <string.h>

enum { LONGEST_BRIEF = 2 };
/* In standard errors. A channel that is further from its level takes part in an excursion. */
static const double OFF = 2;
/* In sigmas, over all channels: the height that two samples need in one signal. */
static const double TALL = 8;
/* Outliers are an event if independent ones would form its like with at most this probability. */
static const double CHANCE = 0.02;
/* Lone outliers that channels share are spikes in their noise, and no events, if so many of them
 * are expected to be neighbours. */
static const double SPIKY = 0.25;
/* A lone sample is an event only in so many channels. An outlier is measured from so many samples
 * on each side. */
enum { MANY = 4, NEARBY = 32 };

/* The score of the jump at boundary k; NAN at the edge of a group. */
static double score_at(const fl_panel *panel, const fl_channel *channel, const uint32_t *at,
                       size_t k)
{
    return panel->starts_group[at[k]] ? NAN : fl_white_score(channel, at[k - 1], at[k], at[k + 1]);
}

/* Whether segment k is brief, and the channels come back after it more than noise would make them.
 * Otherwise it lies between two jumps of different channels. */
static bool is_excursion(const fl_panel *panel, const uint32_t *at, size_t k)
{
    bool first = panel->starts_group[at[k]], last = panel->starts_group[at[k + 1]];
    if (at[k + 1] - at[k] > LONGEST_BRIEF)
        return false;
    if (first || last)
        return (!first && at[k] - at[k - 1] > LONGEST_BRIEF) ||
               (!last && at[k + 2] - at[k + 1] > LONGEST_BRIEF);
    double products = 0, count = (double)panel->count;
    for (size_t c = 0; c < panel->count; c++)
        if (!panel->channels[c].is_idealised)
            products += score_at(panel, &panel->channels[c], at, k) *
                        score_at(panel, &panel->channels[c], at, k + 1);
    return -products > count + OFF * sqrt(2 * count);
}

bool fl_mark_excursions(const fl_panel *panel, const fl_boundaries *boundaries, uint8_t *times)
{
    bool any = false;
    for (size_t k = 0; k < boundaries->segments; k++)
        if (is_excursion(panel, boundaries->at, k))
            for (size_t i = boundaries->at[k]; i < boundaries->at[k + 1]; i++)
                times[i]++, any = true;
    return any;
}

/* Turns the marked samples into outliers, or if `restores`, back. There are `count` to turn. */
static fl_status turn_samples(size_t n, const bool *marked, size_t count, bool restores,
                              fl_channel *channel)
{
    const fl_outlier *old = channel->outliers, *end = old + channel->n_outliers;
    channel->n_outliers = restores ? channel->n_outliers - count : channel->n_outliers + count;
    fl_outlier *list = fl_scratch_take(&channel->memory, channel->n_outliers, sizeof *list);
    if (!(channel->outliers = list))
        return FL_ENOMEM;
    fl_totals *totals = channel->totals, before = totals[0];
    for (uint32_t i = 0; i < n; i++) {
        fl_totals sample = {totals[i + 1].sum - before.sum, totals[i + 1].weight - before.weight};
        before = totals[i + 1];
        if (old < end && old->index == i) {
            if (restores && marked[i])
                sample = (fl_totals){old->w * old->y, old->w};
            else
                *list++ = *old;
            old++;
        } else if (!restores && marked[i]) {
            *list++ = (fl_outlier){i, sample.sum / sample.weight, sample.weight};
            sample = (fl_totals){0, 0};
        }
        totals[i + 1] = (fl_totals){totals[i].sum + sample.sum, totals[i].weight + sample.weight};
    }
    return fl_should_stop(channel->memory.ctx) ? FL_ESTOPPED : FL_OK;
}

fl_status fl_drop_excursions(fl_panel *panel, const fl_boundaries *boundaries, const uint8_t *times)
{
    FL_SCRATCH(scratch, panel->ctx);
    bool *marked = fl_scratch_take(&scratch, panel->n, sizeof *marked);
    if (!marked)
        return FL_ENOMEM;
    const uint32_t *at = boundaries->at;
    for (size_t c = 0; c < panel->count; c++) {
        fl_channel *channel = &panel->channels[c];
        size_t count = 0;
        memset(marked, false, panel->n);
        for (size_t k = 0; k < boundaries->segments && !channel->is_idealised; k++) {
            if (at[k + 1] - at[k] > LONGEST_BRIEF || times[at[k]] == 0)
                continue;
            double score = fmin(fabs(score_at(panel, channel, at, k)),
                                fabs(score_at(panel, channel, at, k + 1)));
            for (size_t i = at[k]; (times[at[k]] > 1 || score > OFF) && i < at[k + 1]; i++)
                count += marked[i] = fl_totals_of(channel, i, i + 1).weight > 0;
        }
        if (count > 0)
            FL_TRY(turn_samples(panel->n, marked, count, false, channel));
    }
    return FL_OK;
}

/* In sigmas, from the inliers nearby; the outlier is in segment k. If a jump is near, this is from
 * the side that is closer. */
static double height_of(const fl_panel *panel, const fl_boundaries *boundaries, size_t k,
                        const fl_channel *channel, const fl_outlier *outlier)
{
    const uint32_t *at = boundaries->at;
    size_t i = outlier->index;
    double least = INFINITY;
    for (size_t s = k - (i < at[k] + LONGEST_BRIEF && !panel->starts_group[at[k]]);
         s <= k + (i + LONGEST_BRIEF >= at[k + 1] && !panel->starts_group[at[k + 1]]); s++) {
        fl_totals near = fl_totals_of(channel, i > at[s] + NEARBY ? i - NEARBY : at[s],
                                      i + NEARBY < at[s + 1] ? i + NEARBY : at[s + 1]);
        double off = near.weight > 0 ? outlier->y - near.sum / near.weight : INFINITY;
        least = fabs(off) < fabs(least) ? off : least;
    }
    const fl_variances *noise = &channel->noise;
    double wander = fl_channel_scale(channel, i) * (noise->wave + NEARBY * noise->walk);
    return isinf(least) ? 0 : least / sqrt(noise->white / outlier->w + wander);
}

/* The runs of outliers of one length that start at a sample: how many channels have one, and the
 * sum of their squared heights, beyond what passing OFF takes. */
typedef struct {
    float channels, squares;
} runs;

/* Adds the channel's runs to those of each length, if they are over `least` sigmas tall, and the
 * chance of such a run at a sample to `rates`. */
static void add_runs(const fl_panel *panel, const fl_boundaries *boundaries,
                     const fl_channel *channel, double least, runs (*all)[LONGEST_BRIEF],
                     double *rates)
{
    const fl_outlier *first = channel->outliers, *end = first + channel->n_outliers;
    double lone = 0.5, tall = 0.5, n = (double)panel->n;
    for (size_t k = 0, length; first < end; first += length) {
        for (length = 1; first + length < end && first[length].index == first->index + length &&
                         !panel->starts_group[first[length].index];)
            length++;
        if (length > LONGEST_BRIEF)
            continue;
        while (boundaries->at[k + 1] <= first->index)
            k++;
        const fl_outlier *last = first + length - 1;
        double a = height_of(panel, boundaries, k, channel, first),
               b = height_of(panel, boundaries, k + (boundaries->at[k + 1] <= last->index), channel,
                             last);
        double bound = least * least / (double)length;
        tall += length == 1 && 2 * a * b > TALL * TALL;
        lone += length == 1;
        if (a * b > bound) {
            all[first->index][length - 1].channels++;
            all[first->index][length - 1].squares +=
                (float)fmin(a * b - 1.5 * OFF * OFF / (double)length, 1e9);
        }
    }
    rates[0] += lone / n;
    rates[1] += pow(tall / (n + 1 - (double)channel->n_outliers), 2);
}

/* Whether so many channels with a run are unlikely at any of n samples, if `rate` are expected at
 * each: n rate^k / k! < CHANCE. */
static bool beats_chance(size_t n, double rate, float channels)
{
    double expected = (double)n;
    for (int k = 1; k <= (int)channels; k++)
        expected *= rate / k;
    return channels > rate && expected < CHANCE;
}

fl_status fl_restore_events(fl_panel *panel, const fl_panel *searched, fl_boundaries *boundaries,
                            bool *found)
{
    FL_SCRATCH(scratch, panel->ctx);
    size_t n = panel->n;
    if (panel->options->min_length > 1)
        return FL_OK;
    runs(*all)[LONGEST_BRIEF] = fl_scratch_zeroed(&scratch, n, sizeof *all);
    bool *starts = fl_scratch_zeroed(&scratch, n + 1, sizeof *starts);
    if (!all || !starts)
        return FL_ENOMEM;
    double rates[LONGEST_BRIEF] = {0}, spikes = 0;
    /* Where channels share noise, their heights do not add up. */
    double least = searched->has_factors ? TALL : OFF;
    for (size_t c = 0; c < panel->count; c++)
        if (!panel->channels[c].is_idealised)
            add_runs(panel, boundaries, &panel->channels[c], least, all, rates);
    for (size_t i = 0; i < n; i++)
        spikes += all[i][0].channels > 1 && beats_chance(1, rates[0], all[i][0].channels);
    /* Among many outliers, some coincide by chance. */
    spikes -= CHANCE * fmin(rates[0] * rates[0], 1) * (double)n;
    /* Faint ones show best in the factor that they make. */
    for (size_t c = 0; c < panel->count; c++)
        if (searched->channels[c].factor_squares > 0)
            spikes = fmax(spikes, (double)searched->channels[c].n_outliers);
    if (spikes > sqrt(SPIKY * (double)n))
        return FL_OK;
    for (size_t i = 0; i < n; i++)
        for (size_t length = LONGEST_BRIEF; length > 0; length--) {
            runs here = all[i][length - 1];
            if (here.squares > TALL * TALL && (length > 1 || here.channels >= MANY) &&
                !panel->in_event[i] && beats_chance(n, rates[length - 1], here.channels)) {
                memset(panel->in_event + i, true, length);
                *found = starts[i] = starts[i + length] = true;
            }
        }
    if (!*found)
        return FL_OK;
    for (size_t c = 0; c < panel->count; c++) {
        fl_channel *channel = &panel->channels[c];
        size_t count = 0;
        for (size_t k = 0; k < channel->n_outliers; k++)
            count += panel->in_event[channel->outliers[k].index];
        if (count > 0)
            FL_TRY(turn_samples(n, panel->in_event, count, true, channel));
    }
    for (size_t k = 0; k <= boundaries->segments; k++)
        starts[boundaries->at[k]] = true;
    boundaries->segments = 0;
    for (uint32_t i = 1; i <= n; i++)
        if (starts[i])
            boundaries->at[++boundaries->segments] = i;
    return FL_OK;
}
