/* Telling short events from outliers. Real outliers come in pairs more often than chance has it, so
 * a pair is an event only if it is very tall, and only if such samples are rare. */
#include <math.h>
#include <string.h>

#include "core/segment/report/draft.h"

/* Where more than one sample in DENSE starts a segment, two samples are an ordinary dwell. */
enum { DENSE = 40 };
/* In sigmas. Each sample of an event lies at least this far out; half as far if it has three. */
static const double TALL = 8;
/* An event is one that the other outliers would make by chance in fewer signals than this. */
static const double CHANCE = 0.02;
/* After a short segment the level has come back if it is within 2 sigma of where it was. */
static const double BACK = 4;
/* Outliers are counted by the binary exponent of their distance. */
enum { OCTAVES = 64 };

void fl_draft_dissolve_short(fl_draft *draft)
{
    size_t n = draft->data->series.n, jumps = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        jumps += at.start > at.first && at.end - at.start > 2;
    size_t shortest = jumps * DENSE > n && jumps > 4 ? 2 : 3;
    fl_account *account = draft->account;
    /* The second mode of the noise makes runs of its own. */
    if (fl_has(&account->model, FL_MODES))
        shortest =
            (size_t)fmax(3, log(CHANCE / (double)n) / account->model.levels.log[FL_OUTLIER_RATE]);
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        size_t inliers = 0;
        for (size_t i = at.start; i < at.end && inliers < shortest; i++)
            inliers += !account->outlier[i];
        if (inliers >= shortest || at.end - at.start == at.limit - at.first)
            continue;
        /* The host must be a segment that stays, so a run of short ones joins the one before. */
        if (at.start > at.first && at.end + shortest <= at.limit &&
            memchr(account->last + at.end, true, shortest - 1))
            account->level[at.start] = account->level[at.start - 1];
        size_t start = at.start, end = at.end;
        fl_draft_merge(draft, &at, true);
        /* If the level comes back, the second jump goes with the first. */
        if (start > at.first && end < at.limit) {
            double gap = account->level[end] - account->level[start - 1];
            double away = draft->y[start] - account->level[start];
            if (fabs(gap) < fabs(away) / 2 && gap * gap < BACK * fl_draft_variance(draft, start)) {
                account->last[start - 1] = account->last[end - 1] = false;
                at.end = end;
                fl_next_segment(draft, &at);
            }
        }
    }
}

/* How many sigmas an outlier lies beyond the levels at both ends of its run, with its sign. */
static double excess(const fl_draft *draft, size_t i, size_t before, size_t after)
{
    const double *level = draft->account->level;
    double y = draft->y[i], low = fmin(level[before], level[after]),
           high = fmax(level[before], level[after]);
    double variance = fmin(fl_draft_variance(draft, i),
                           fmax(fl_draft_variance(draft, before), fl_draft_variance(draft, after)));
    return (y - fmax(low, fmin(y, high))) / sqrt(variance);
}

typedef struct {
    size_t start, end;
    double least; /* excess, in size */
} run;

/* The next run of outliers on one side, from `from` on, in a group. */
static bool next_run(const fl_draft *draft, size_t first, size_t limit, run *found)
{
    const bool *outlier = draft->account->outlier;
    const bool *next = memchr(outlier + found->end, true, limit - found->end);
    if (!next)
        return false;
    size_t start = (size_t)(next - outlier), end = start + 1;
    bool above = draft->y[start] > draft->account->level[start];
    while (end < limit && outlier[end] && above == (draft->y[end] > draft->account->level[end]))
        end++;
    *found = (run){start, end, INFINITY};
    for (size_t i = start; i < end; i++)
        found->least = fmin(found->least,
                            fabs(excess(draft, i, start - (start > first), end - (end == limit))));
    return true;
}

static size_t octave_of(double size)
{
    return size < 1 ? 0 : (size_t)fmin(ilogb(size), OCTAVES - 1);
}

void fl_draft_raise_events(fl_draft *draft)
{
    const fl_series *series = &draft->data->series;
    fl_account *account = draft->account;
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
            if (length < 2 || r.least < (length > 2 ? TALL / 2 : TALL) ||
                n * pow(rate, length) > CHANCE)
                continue;
            memset(account->last + r.start, false, r.end - r.start);
            memset(account->state + r.start, FL_MOST_STATES, r.end - r.start);
            account->last[r.end - 1] = account->last[r.start - (r.start > first)] = true;
            account->last[r.start] = false;
            fl_draft_level(draft, r.start, r.end);
        }
    }
}
