/* An edge is a change of level that takes time. It is reported as one jump, where it is half done.
 */
#include <math.h>
#include <string.h>

#include "core/segment/report/draft.h"

/* The segments inside an edge slope its way by at least this many standard errors, together. */
static const double SLOPED = 4;
/* Each of them rises within itself by this share of a jump beside it. */
static const double RISING = 0.5;
/* Filtered jumps are one edge if they lie within so many rise times, and so few would by chance. */
static const double OVERLAP = 2, CHANCE = 0.05;

/* The first sample from `start` on that is past half way from one level to the other, by count. */
static size_t half_way(const double *values, size_t start, size_t end, double from, double to)
{
    size_t place = start;
    for (size_t i = start; i < end; i++)
        place += fabs(values[i] - from) < fabs(values[i] - to);
    return place;
}

/* Samples start to end - 1 lie between two levels, and take part in neither. */
static void make_edge(fl_draft *draft, size_t start, size_t end)
{
    fl_candidate *candidate = draft->candidate;
    double from = candidate->level[start - 1], to = candidate->level[end];
    size_t place = half_way(draft->y, start, end, from, to);
    memset(candidate->last + start - 1, false, end - start + 1);
    memset(candidate->outlier + start, true, end - start);
    candidate->last[place - 1] = true;
    for (size_t i = start; i < end; i++)
        candidate->level[i] = i < place ? from : to;
}

void fl_draft_join_edges(fl_draft *draft)
{
    const double *level = draft->candidate->level;
    size_t start = 0, count = 0, before = 0;
    double score = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        double in = at.start > at.first ? level[at.start] - level[at.start - 1] : 0;
        double out = at.end < at.limit ? level[at.end] - level[at.start] : 0;
        fl_slope line = in * out > 0 ? fl_draft_slope(draft, &at) : (fl_slope){0};
        double rise = line.rise, slope = copysign(1, in) * line.score;
        if (slope > 0 && fabs(rise) > RISING * fabs(in + out) / 2 &&
            (count > 0 || at.end - at.start < before)) {
            start = count++ > 0 ? start : at.start;
            score += slope;
            continue;
        }
        /* An edge is shorter than the levels that it joins. */
        size_t after = at.end - at.start;
        if (count > 0 && score > SLOPED * sqrt((double)count) &&
            at.start - start < (before < after ? before : after))
            make_edge(draft, start, at.start);
        before = after;
        count = 0;
        score = 0;
    }
}

/* Joins the jumps from `start` to `end`, which have `inner` segments between them. */
static void join_cluster(fl_draft *draft, size_t start, size_t end, size_t inner, double rate,
                         bool delayed)
{
    const double *level = draft->candidate->level, *y = draft->data->series.y;
    double from = level[start - 1], to = level[end], furthest = 0;
    for (size_t i = start; i < end; i++)
        furthest = fmax(furthest, draft->candidate->outlier[i]
                                      ? 0
                                      : fabs(y[i] - fl_candidate_baseline(draft->candidate, i) -
                                             (from + to) / 2));
    /* A pulse goes beyond the levels at its ends. */
    if (furthest > fabs(to - from) + sqrt(fl_draft_variance(draft, start)) ||
        pow(rate * (double)(end - start), (double)inner) > CHANCE)
        return;
    /* Undoing a lag amplifies the noise, so the samples themselves place the edge better. */
    for (size_t i = start; i < end && !delayed; i++)
        draft->y[i] = y[i] - fl_candidate_baseline(draft->candidate, i);
    make_edge(draft, start, end);
}

void fl_draft_join_clusters(fl_draft *draft, const fl_traits *traits)
{
    double reach = OVERLAP * traits->rise_time + 2, edges = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        edges += at.start > at.first && (double)(at.end - at.start) > reach;
    size_t start = 0, inner = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        if (at.start > at.first && at.end < at.limit && (double)(at.end - at.start) <= reach) {
            start = inner++ > 0 ? start : at.start;
            continue;
        }
        if (inner > 0)
            join_cluster(draft, start, at.start, inner, edges / (double)draft->data->series.n,
                         traits->delay > 0);
        inner = 0;
    }
}
