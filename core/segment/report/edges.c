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
/* An edge in the drift is this many times the drift's range on each side, over FLANK half-widths,
 * and this many times the noise. */
static const double STANDS_OUT = 3;
enum { FLANK = 4 };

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
    fl_account *account = draft->account;
    double from = account->level[start - 1], to = account->level[end];
    size_t place = half_way(draft->y, start, end, from, to);
    memset(account->last + start - 1, false, end - start + 1);
    memset(account->outlier + start, true, end - start);
    account->last[place - 1] = true;
    for (size_t i = start; i < end; i++)
        account->level[i] = i < place ? from : to;
}

void fl_draft_join_edges(fl_draft *draft)
{
    const double *level = draft->account->level;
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
static void join_cluster(fl_draft *draft, size_t start, size_t end, size_t inner, double rate)
{
    const double *level = draft->account->level, *y = draft->data->series.y;
    double from = level[start - 1], to = level[end], furthest = 0;
    for (size_t i = start; i < end; i++)
        furthest = fmax(
            furthest, draft->account->outlier[i]
                          ? 0
                          : fabs(y[i] - fl_account_baseline(draft->account, i) - (from + to) / 2));
    /* A pulse goes beyond the levels at its ends. */
    if (furthest > fabs(to - from) + 3 * sqrt(fl_draft_variance(draft, start)) / 4 ||
        pow(rate * (double)(end - start), (double)inner) > CHANCE)
        return;
    for (size_t i = start; i < end; i++)
        draft->y[i] = y[i] - fl_account_baseline(draft->account, i);
    make_edge(draft, start, end);
}

void fl_draft_join_clusters(fl_draft *draft, double rise_time)
{
    double reach = OVERLAP * rise_time + 2, edges = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        edges += at.start > at.first && (double)(at.end - at.start) > reach;
    size_t start = 0, inner = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        if (at.start > at.first && at.end < at.limit && (double)(at.end - at.start) <= reach) {
            start = inner++ > 0 ? start : at.start;
            continue;
        }
        if (inner > 0)
            join_cluster(draft, start, at.start, inner, edges / (double)draft->data->series.n);
        inner = 0;
    }
}

static double fit_at(const fl_account *account, size_t i)
{
    return account->level[i] + account->drift[i];
}

/* Whether the drift's range over samples start to end is below the limit. */
static bool is_calm(const double *drift, size_t start, size_t end, double limit)
{
    double low = drift[start], high = low;
    for (size_t i = start; i <= end && high - low < limit; i += 1 + (end - start) / 64) {
        low = fmin(low, drift[i]);
        high = fmax(high, drift[i]);
    }
    return high - low < limit;
}

/* Makes one jump of all that the fit does from sample `from` to `to`. The drift keeps the edge's
 * shape, so the fit stays the same. Sets how much of the rise was the drift's. */
static void lift_edge(fl_draft *draft, size_t from, size_t to, double *shift)
{
    fl_account *account = draft->account;
    double before = fit_at(account, from), after = fit_at(account, to), base = account->level[from];
    size_t place = from + 1;
    for (size_t i = from + 1; i < to; i++)
        place += fabs(fit_at(account, i) - before) < fabs(fit_at(account, i) - after);
    *shift = account->drift[to] - account->drift[from];
    for (size_t i = from + 1; i <= to; i++) {
        double level = i < place ? base : base + after - before, change = level - account->level[i];
        account->last[i - 1] = i == place;
        account->level[i] = level;
        account->drift[i] -= change;
        draft->y[i] += change;
    }
}

static void lift_at_width(fl_draft *draft, size_t first, size_t limit, size_t half)
{
    fl_account *account = draft->account;
    double *drift = account->drift, carried = 0;
    /* In variances: more than a walk would rise anywhere in the group. */
    double chance = 2 * log((double)(limit - first)) + 8;
    size_t reach = (FLANK + 1) * half, stride = 1 + half / 8, done = first;
    for (size_t middle = first + 2 * half; middle + 2 * half < limit; middle += stride) {
        size_t from = middle - half, to = middle + half;
        size_t low = middle > first + reach ? middle - reach : first,
               high = middle + reach < limit ? middle + reach : limit - 1;
        /* What earlier edges took from the drift is moved to the levels as the search passes. */
        for (; carried != 0 && done <= high; done++)
            drift[done] -= carried, account->level[done] += carried, draft->y[done] += carried;
        done = high + 1;
        double rise = fabs(drift[to] - drift[from]), bound = rise / STANDS_OUT;
        double wander = pow(fl_free_levels_value(&account->model.levels, FL_WALK_SIZE), 2) *
                        fl_account_scale(account, middle) * (double)(to - from);
        if (bound * bound < fl_draft_variance(draft, middle) || rise * rise < chance * wander ||
            fabs(drift[to + stride] - drift[from + stride]) > rise ||
            !is_calm(drift, low, from, bound) || !is_calm(drift, to, high, bound) ||
            fabs(account->level[to] - account->level[from]) > rise)
            continue;
        double shift;
        lift_edge(draft, from, to, &shift);
        for (size_t i = to + 1; i < done; i++)
            drift[i] -= shift, account->level[i] += shift, draft->y[i] += shift;
        carried += shift;
        middle += reach;
    }
    for (; carried != 0 && done < limit; done++)
        drift[done] -= carried, account->level[done] += carried, draft->y[done] += carried;
}

void fl_draft_lift_edges(fl_draft *draft)
{
    const fl_series *series = &draft->data->series;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
        /* Widest first, so that an edge is taken whole. */
        for (size_t half = (limit - first) / (2 * FLANK + 2); half > 0; half = half * 3 / 4)
            lift_at_width(draft, first, limit, half);
    }
}

/* A sample's negative log-likelihood at a level, as an inlier or an outlier. */
static double misfit(const fl_draft *draft, size_t i, double level)
{
    double squared = pow(draft->y[i] - level, 2) / fl_draft_variance(draft, i),
           width = FL_USUAL_OUTLIER_WIDTH;
    double rate = fl_free_levels_value(&draft->account->model.levels, FL_OUTLIER_RATE);
    return -log(exp(-squared / 2) + rate * sqrt(2 / M_PI) * width / (width * width + squared));
}

/* Places further than this from the present one, or this many nats worse, are not looked at. */
enum { FURTHEST_MOVE = 256, HOPELESS = 16 };

static size_t posterior_median(const fl_draft *draft, size_t start, size_t place, size_t end)
{
    double from = draft->account->level[place - 1], to = draft->account->level[place];
    double mass[2 * FURTHEST_MOVE + 1], total = mass[FURTHEST_MOVE] = 1;
    size_t left = 0;
    double cost = 0;
    for (; left < FURTHEST_MOVE && place - left > start + 1 && fabs(cost) < HOPELESS * 4 &&
           cost < HOPELESS;
         left++) {
        cost += misfit(draft, place - left - 1, to) - misfit(draft, place - left - 1, from);
        total += mass[FURTHEST_MOVE - left - 1] = exp(-cost);
    }
    cost = 0;
    for (size_t right = 0; right < FURTHEST_MOVE && place + right + 1 < end &&
                           fabs(cost) < HOPELESS * 4 && cost < HOPELESS;
         right++) {
        cost += misfit(draft, place + right, from) - misfit(draft, place + right, to);
        total += mass[FURTHEST_MOVE + right + 1] = exp(-cost);
    }
    size_t k = FURTHEST_MOVE - left;
    for (double sum = mass[k]; sum < total / 2; sum += mass[k])
        k++;
    return place + k - FURTHEST_MOVE;
}

void fl_draft_centre_jumps(fl_draft *draft)
{
    fl_account *account = draft->account;
    size_t before = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        size_t place =
            at.start > at.first ? posterior_median(draft, before, at.start, at.end) : at.start;
        if (place != at.start) {
            double level = account->level[place < at.start ? at.start : at.start - 1];
            for (size_t i = place < at.start ? place : at.start;
                 i < (place < at.start ? at.start : place); i++)
                account->level[i] = level;
            account->last[at.start - 1] = false;
            account->last[place - 1] = true;
        }
        before = place;
    }
}
