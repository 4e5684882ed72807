/* Telling short events from outliers. Real outliers come in pairs more often than chance has it, so
 * a pair is an event only if it is very tall, and only if such samples are rare. */
#include <math.h>
#include <string.h>

#include "core/segment/report/draft.h"

/* Where more than one sample in DENSE starts a segment, two samples are an ordinary dwell. */
enum { DENSE = 40 };
/* In sigmas: each sample of an event of length k lies TALL / (k - 1) from the level, and at least
 * LEAST_TALL. */
static const double TALL = 8, LEAST_TALL = 2.5;
/* A run of outliers is an event if the other outliers would form one like it with at most this
 * probability. */
static const double CHANCE = 0.02;
/* Under uneven noise, an event raises the estimated noise of so many samples on each side. */
enum { BLUR = 3 };
/* A burst of noise may be an event if the variances on its two flanks are within this factor, and
 * its own is over this factor squared. */
static const double QUIET = 4;
/* Outliers are counted by the binary exponent of their distance. */
enum { OCTAVES = 64 };

void fl_draft_short_to_outliers(fl_draft *draft)
{
    size_t n = draft->data->series.n, jumps = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        jumps += at.start > at.first && at.end - at.start > 2;
    size_t shortest = jumps * DENSE > n && jumps > 4 ? 2 : 3;
    fl_candidate *candidate = draft->candidate;
    /* The second mode of the noise makes runs of its own. */
    if (fl_has(&candidate->model, FL_MODES))
        shortest =
            (size_t)fmax(3, log(CHANCE / (double)n) / candidate->model.levels.log[FL_OUTLIER_RATE]);
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        size_t inliers = 0;
        for (size_t i = at.start; i < at.end && inliers < shortest; i++)
            inliers += !candidate->outlier[i];
        if (inliers >= shortest || at.end - at.start == at.limit - at.first)
            continue;
        /* The host must be a segment that stays, so a run of short ones joins the one before. */
        if (at.start > at.first && at.end + shortest <= at.limit &&
            memchr(candidate->last + at.end, true, shortest - 1))
            candidate->level[at.start] = candidate->level[at.start - 1];
        fl_draft_merge(draft, &at);
    }
}

static bool is_tall(double least, double length)
{
    return length > 1 && least >= fmax(TALL / (length - 1), LEAST_TALL);
}

/* The variance beside a run. A sample's scale is blurred by its neighbours', so this takes the
 * least. */
static double flank(const fl_draft *draft, size_t i)
{
    double least = INFINITY;
    for (size_t k = i < BLUR ? 0 : i - BLUR; k <= i + BLUR && k < draft->data->series.n; k++)
        least = fmin(least, fl_draft_variance(draft, k));
    return least;
}

/* An uneven event passes for a burst of noise. But its samples all lie far to one side, by the
 * noise on its flanks, so they are made outliers, for the rule below to judge. Goes through the
 * segment in one direction, as an event at an end has only one flank. */
static void mark_bursts(fl_draft *draft, const fl_cursor *at, bool backwards)
{
    size_t length = at->end - at->start, origin = backwards ? at->end - 1 : at->start;
    size_t step = backwards ? SIZE_MAX : 1;
    double level = draft->candidate->level[origin];
    for (size_t k = 0, count; k + 3 < length; k += count + (count == 0)) {
        size_t edge = origin + k * step, i = edge + step;
        double noise = flank(draft, edge), reach = LEAST_TALL * sqrt(noise), least = INFINITY,
               noisiest = 0;
        double side = copysign(1, draft->y[i] - level);
        for (count = 0; k + 1 + count < length && side * (draft->y[i] - level) > reach; i += step) {
            least = fmin(least, side * (draft->y[i] - level));
            noisiest = fmax(noisiest, fl_draft_variance(draft, i));
            count++;
        }
        bool quiet = k + 1 + count == length ||
                     (fabs(draft->y[i] - level) < reach && flank(draft, i) < QUIET * noise);
        if (count >= 3 && is_tall(least / sqrt(noise), (double)count) &&
            noisiest > QUIET * QUIET * noise && quiet && fabs(draft->y[edge] - level) < reach)
            memset(draft->candidate->outlier + (backwards ? edge - count : edge + 1), true, count);
    }
}

/* How many sigmas an outlier lies beyond the levels at both ends of its run, with its sign. */
static double excess(const fl_draft *draft, size_t i, size_t before, size_t after)
{
    const double *level = draft->candidate->level;
    double y = draft->y[i], low = fmin(level[before], level[after]),
           high = fmax(level[before], level[after]);
    return (y - fmax(low, fmin(y, high))) /
           sqrt(fmin(fl_draft_variance(draft, i), fmax(flank(draft, before), flank(draft, after))));
}

typedef struct {
    size_t start, end;
    double least; /* excess, in size */
} run;

/* The next run of outliers on one side, from `from` on, in a group. */
static bool next_run(const fl_draft *draft, size_t first, size_t limit, run *found)
{
    const bool *outlier = draft->candidate->outlier;
    const bool *next = memchr(outlier + found->end, true, limit - found->end);
    if (!next)
        return false;
    size_t start = (size_t)(next - outlier), end = start + 1;
    bool above = draft->y[start] > draft->candidate->level[start];
    while (end < limit && outlier[end] && above == (draft->y[end] > draft->candidate->level[end]))
        end++;
    *found = (run){start, end, INFINITY};
    /* At a group's end, the one flank stands for both. */
    size_t before = start > first ? start - 1 : end - (end == limit),
           after = end < limit ? end : before;
    for (size_t i = start; i < end; i++)
        found->least = fmin(found->least, fabs(excess(draft, i, before, after)));
    return true;
}

static size_t octave_of(double size)
{
    return size < 1 ? 0 : (size_t)fmin(ilogb(size), OCTAVES - 1);
}

void fl_draft_outliers_to_events(fl_draft *draft)
{
    const fl_series *series = &draft->data->series;
    fl_candidate *candidate = draft->candidate;
    for (fl_cursor at = {0}; fl_has(&candidate->model, FL_UNEVEN) && fl_next_segment(draft, &at);) {
        mark_bursts(draft, &at, false);
        mark_bursts(draft, &at, true);
    }
    double lone[OCTAVES + 1] = {0}, all[OCTAVES + 1] = {0}, n = (double)series->n;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
        for (run r = {.end = first}; next_run(draft, first, limit, &r);) {
            lone[octave_of(r.least)] += r.end - r.start == 1;
            all[octave_of(r.least)] += (double)(r.end - r.start);
        }
    }
    for (size_t k = OCTAVES; k-- > 0;)
        lone[k] += lone[k + 1], all[k] += all[k + 1];
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
        for (run r = {.end = first}; next_run(draft, first, limit, &r);) {
            double length = (double)(r.end - r.start);
            /* At least a quarter of independent outliers are lone. */
            size_t octave = octave_of(r.least / M_SQRT2);
            double rate = fmin(all[octave] - length, 4 * lone[octave]) / n;
            if (!is_tall(r.least, length) || n * pow(rate, length) > CHANCE)
                continue;
            memset(candidate->last + r.start, false, r.end - r.start);
            memset(candidate->state + r.start, FL_MOST_STATES, r.end - r.start);
            candidate->last[r.end - 1] = candidate->last[r.start - (r.start > first)] = true;
            candidate->last[r.start] = false;
            fl_draft_level(draft, r.start, r.end);
        }
    }
}
