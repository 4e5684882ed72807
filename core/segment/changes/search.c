#include "core/segment/changes/search.h"

#include <string.h>

#include "core/base/scratch.h"
#include "core/segment/changes/factor.h"
#include "core/segment/changes/scan.h"

/* A boundary needs odds of about 7 to 1, as a jump of the level alone does. */
static const double LOG_ODDS = 2;
/* In nats. Each change pays for a wide prior on its size, while a wave's size is fitted once. When
 * models are compared, each clear change gets back about what sharing one prior would save. */
static const double ALIKE = 1.5;
/* In fewer readings than BRIEF, a line is hard to tell from a curve. A crowd is so many of those.
 */
enum { BRIEF = 32, CROWD = 12 };
/* In nats beyond what it needs. Such a boundary is less likely to stand in for a wave. */
static const double CLEAR = 12;
/* A new boundary may lack so many nats at first, as its neighbours have yet to make room. */
static const double TRIAL = 2.5;
/* A window has changed if its boundaries moved by this part of its shortest segment. */
enum { SLIGHT = 16 };
/* Each round can double the boundaries, and few searches take more than four. */
enum { MOST_ROUNDS = 12, FAINT_ROUNDS = 2 };

/* k changes have the prior 1 / ((k + 1) (k + 2)), and all placings of so many are alike. */
static double prior_of(const fl_change_problem *problem, size_t changes)
{
    double k = changes > 0 ? (double)changes : 1;
    return log(k * k / ((k + 2) * (double)problem->view.series.n));
}

static size_t count_changes(const fl_change_problem *problem, const fl_cuts *cuts)
{
    return cuts->count - problem->view.series.n_groups;
}

double fl_change_prior(const fl_change_problem *problem, const fl_cuts *cuts)
{
    return prior_of(problem, count_changes(problem, cuts));
}

double fl_needed_evidence(const fl_change_problem *problem, const fl_cuts *cuts)
{
    return LOG_ODDS - fl_change_prior(problem, cuts);
}

bool fl_are_doubtful(const fl_change_problem *problem, const fl_cuts *cuts, double times)
{
    double clear = times * (fl_needed_evidence(problem, cuts) + CLEAR);
    size_t doubtful = 0;
    for (const fl_cut *cut = cuts->at; cut < cuts->at + cuts->count; cut++)
        doubtful += !cut->first && cut->evidence < clear;
    return 10 * doubtful > count_changes(problem, cuts);
}

static bool is_brief(const fl_cut *cut)
{
    return cut->start - cut[-1].start < BRIEF || cut[1].start - cut->start < BRIEF;
}

bool fl_are_crowded(const fl_cuts *cuts)
{
    size_t brief = 0, changes = 0;
    for (const fl_cut *cut = cuts->at; cut < cuts->at + cuts->count; cut++)
        if (!cut->first)
            changes++, brief += is_brief(cut);
    return brief >= CROWD && 2 * brief > changes;
}

typedef struct {
    const fl_change_problem *problem;
    const fl_cuts *old;
    const fl_belief *later; /* for each old cut */
    size_t next;            /* the first old cut that is not yet dealt with */
    const fl_cut *limit;    /* the old cut that ends its group, as far as prune has looked */
    fl_cut *last;           /* of the new cuts, whose segment is open */
    fl_belief belief;       /* of that segment, which has taken in the samples before `taken` */
    size_t taken;
    double bound;
    bool fine, changed;
} sweep;

static fl_status advance(sweep *s, size_t place)
{
    FL_TRY(fl_belief_run(s->problem, s->taken, place, false, NULL, &s->belief));
    fl_belief_move(s->problem, s->taken = place, &s->belief);
    return FL_OK;
}

/* Closes the open segment with this cut. */
static fl_status keep(sweep *s, const fl_cut *cut)
{
    if (cut->first) {
        s->belief = fl_belief_start(s->problem, cut, s->taken = cut->start);
    } else {
        FL_TRY(advance(s, cut->start));
        fl_belief_cross(s->problem, cut, false, &s->belief);
    }
    *++s->last = *cut;
    return FL_OK;
}

static fl_status keep_next(sweep *s)
{
    return s->next < s->old->count ? keep(s, &s->old->at[s->next++]) : FL_OK;
}

/* The window from the open segment's start to the old cut `inner` after the next. */
static fl_change_window window_of(const sweep *s, size_t inner)
{
    const fl_cut *limit = &s->old->at[s->next + inner];
    fl_change_window window = {s->taken, limit->start, s->belief, .bound = s->bound,
                               .fine = s->fine};
    if (limit->first) {
        window.after = fl_belief_start(s->problem, limit - 1, limit->start - 1);
    } else {
        window.after = s->later[s->next + inner];
        fl_belief_cross(s->problem, limit, true, &window.after);
    }
    /* With two models, the places would not be weighed against one null. */
    window.before.drift = window.after.drift = sqrt(window.before.drift * window.after.drift);
    return window;
}

/* Whether that window is nearly as it was when last scanned. If not, it is about to be. */
static bool is_settled(sweep *s, size_t inner)
{
    const fl_cut *next = &s->old->at[s->next];
    uint32_t now[3] = {s->last->start, next[inner].start, 0}, *then = s->last->scanned[inner];
    for (size_t k = 0; k < inner; k++)
        now[2] += next[k].start;
    uint32_t moved = 0;
    for (size_t k = 0; k < 3; k++)
        moved += now[k] > then[k] ? now[k] - then[k] : then[k] - now[k];
    uint32_t shortest = now[1] - now[0];
    for (size_t k = 0, start = now[0]; k <= inner; start = next[k++].start)
        shortest = next[k].start - start < shortest ? (uint32_t)(next[k].start - start) : shortest;
    if (moved <= shortest / SLIGHT && !s->fine)
        return true;
    memcpy(then, now, sizeof now);
    return false;
}

/* Drops the next boundary if it has little evidence where it is. */
static fl_status prune(sweep *s)
{
    const fl_cut *cut = &s->old->at[s->next];
    if (cut->first)
        return keep_next(s);
    FL_TRY(advance(s, cut->start));
    while (!s->limit->first || s->limit < cut)
        s->limit++;
    if (fl_is_long_enough(s->problem, s->last->start, cut->start) &&
        fl_is_long_enough(s->problem, cut->start, s->limit->start) &&
        fl_change_factor(s->problem, &s->belief, &s->later[s->next]) > s->bound)
        return keep_next(s);
    s->next++;
    s->changed = true;
    return FL_OK;
}

/* Moves the next boundary to its best place, or drops it. */
static fl_status move(sweep *s)
{
    fl_cut cut = s->old->at[s->next];
    if (cut.first || (is_settled(s, 1) && cut.evidence > s->bound))
        return keep_next(s);
    fl_change_window window = window_of(s, 1);
    window.hint = cut.start;
    double variance = s->last->variance;
    FL_TRY(fl_scan_window(s->problem, &window, &cut, &variance));
    s->next++;
    if (!(cut.evidence > s->bound)) {
        s->changed = true;
        /* The one after it waits for the next sweep, or a run of drops would be quadratic. */
        return keep_next(s);
    }
    s->changed |= cut.start != window.hint;
    s->last->scanned[1][2] = cut.start;
    s->belief.variance = s->last->variance = variance;
    return keep(s, &cut);
}

/* Puts one boundary, or none, in place of the next two. They may flank one bend, or enclose a short
 * segment, so that neither can be dropped alone. */
static fl_status merge(sweep *s)
{
    const fl_change_problem *problem = s->problem;
    const fl_cut *pair = &s->old->at[s->next];
    if (pair[0].first || pair[1].first)
        return keep_next(s);
    bool strong = fmin(pair[0].evidence, pair[1].evidence) > 3 * s->bound;
    if ((strong && !fl_may_change(problem, FL_CHANGE_SLOPE)) || is_settled(s, 2))
        return keep_next(s);
    /* Two are worth the first without the second, and the second given the first. */
    fl_change_window window = window_of(s, 2), at = window;
    FL_TRY(fl_belief_run(problem, at.start, pair[0].start, false, NULL, &at.before));
    fl_belief_move(problem, pair[0].start, &at.before);
    FL_TRY(fl_belief_run(problem, pair[0].start, at.end, true, NULL, &at.after));
    fl_belief_move(problem, pair[0].start, &at.after);
    double two = fl_change_factor(problem, &at.before, &at.after) + pair[0].spread + pair[1].spread;
    fl_belief_cross(problem, &pair[0], false, &at.before);
    FL_TRY(fl_belief_run(problem, pair[0].start, pair[1].start, false, NULL, &at.before));
    fl_belief_move(problem, pair[1].start, &at.before);
    two += fl_change_factor(problem, &at.before, &s->later[s->next + 1]) - 2 * s->bound;

    fl_cut cut = pair[1];
    double variance = s->last->variance;
    window.hint = pair[pair[1].evidence > pair[0].evidence].start;
    FL_TRY(fl_scan_window(problem, &window, &cut, &variance));
    if (two > fmax(cut.evidence - s->bound, 0))
        return keep_next(s);
    s->changed = true;
    s->next += 2;
    return cut.evidence > s->bound ? keep(s, &cut) : keep_next(s);
}

/* Adds a boundary before the next. */
static fl_status split(sweep *s)
{
    if (!is_settled(s, 0)) {
        fl_change_window window = window_of(s, 0);
        fl_cut cut = {.variance = s->last->variance, .faint = s->fine};
        double variance = cut.variance;
        FL_TRY(fl_scan_window(s->problem, &window, &cut, &variance));
        if (cut.evidence > s->bound) {
            s->changed = true;
            s->belief.variance = s->last->variance = variance;
            FL_TRY(keep(s, &cut));
        }
    }
    s->next += s->next == s->old->count;
    return keep_next(s);
}

/* Finds the next boundary's interval again. To first order, a neighbouring bend whose place is
 * unknown is one that the level may jump at. */
static fl_status widen(sweep *s)
{
    fl_cut cut = s->old->at[s->next], found = cut;
    if (cut.first)
        return keep_next(s);
    fl_change_window window = window_of(s, 1);
    double variance;
    window.before.ll += FL_DIFFUSE, window.after.ll += FL_DIFFUSE;
    window.before.unknown = window.after.unknown = 2;
    window.hint = cut.start;
    FL_TRY(fl_scan_window(s->problem, &window, &found, &variance));
    cut.low = found.low < cut.start ? found.low : cut.start;
    cut.high = found.high > cut.start ? found.high : cut.start;
    s->next++;
    return keep(s, &cut);
}

/* Deals with at least one old cut. */
typedef fl_status sweep_step(sweep *s);

static fl_status run_sweep(fl_change_problem *problem, fl_cuts *cuts, sweep_step *step,
                           double bound, bool fine, bool *changed)
{
    const fl_context *ctx = problem->ctx;
    FL_SCRATCH(scratch, ctx);
    bool adds = step == split;
    fl_belief *later = fl_scratch_take(&scratch, cuts->count, sizeof *later);
    fl_cut *made = fl_scratch_take(&scratch, cuts->count * (1U + adds), sizeof *made);
    if (!later || !made)
        return FL_ENOMEM;
    /* Wanting intervals must not change the fit. */
    FL_TRY(fl_cuts_filter_back(problem, cuts, step == widen, later));
    made[0] = cuts->at[0];
    sweep s = {
        problem,        cuts,        later, 1, cuts->at, made, fl_belief_start(problem, made, 0),
        .bound = bound, .fine = fine};
    for (size_t steps = 0; s.next < cuts->count + adds; steps++) {
        if (fl_should_stop_every(ctx, steps, 16))
            return FL_ESTOPPED;
        FL_TRY(step(&s));
    }
    size_t count = (size_t)(s.last - made) + 1;
    fl_cut end = cuts->at[cuts->count], *room = fl_resize(ctx, cuts->at, count + 1, sizeof *room);
    if (!room)
        return FL_ENOMEM;
    *cuts = (fl_cuts){count, memcpy(room, made, count * sizeof *room)};
    room[count] = end;
    *changed |= s.changed;
    return FL_OK;
}

fl_status fl_search_changes(fl_change_problem *problem, fl_cuts *cuts, bool anew)
{
    for (size_t k = 0; anew && k < cuts->count; k++)
        memset(cuts->at[k].scanned, 0, sizeof cuts->at[k].scanned);
    bool changed = false, moved = true;
    /* Summing over its places can double the evidence for a faint change. */
    FL_TRY(run_sweep(problem, cuts, prune, fl_needed_evidence(problem, cuts) / 2, false, &changed));
    for (int round = 0; round < MOST_ROUNDS && moved; round++) {
        double needed = fl_needed_evidence(problem, cuts);
        moved = false;
        FL_TRY(run_sweep(problem, cuts, move, needed - (round == 0 ? TRIAL : 0), false, &moved));
        FL_TRY(run_sweep(problem, cuts, merge, needed, false, &moved));
        if (round + 2 < MOST_ROUNDS)
            FL_TRY(run_sweep(problem, cuts, split, needed - TRIAL, false, &moved));
        moved |= round == 0;
        /* A bend that moves can make another needless, though its window is as it was. */
        if (!moved && fl_may_change(problem, FL_CHANGE_SLOPE))
            FL_TRY(run_sweep(problem, cuts, prune, 0, false, &moved));
    }
    return FL_OK;
}

fl_status fl_keep_clear_changes(const fl_change_problem *problem, fl_cuts *cuts)
{
    fl_change_problem held = *problem;
    double bound = fl_needed_evidence(problem, cuts) + CLEAR;
    bool moved = true;
    for (int round = 0; round < MOST_ROUNDS && moved; round++) {
        moved = false;
        FL_TRY(run_sweep(&held, cuts, move, bound, false, &moved));
    }
    return FL_OK;
}

fl_status fl_cuts_evidence(const fl_change_problem *problem, const fl_cuts *cuts, double *evidence)
{
    double needed = fl_needed_evidence(problem, cuts), saved = 0;
    size_t changes = 0;
    FL_TRY(fl_cuts_likelihood(problem, cuts, NULL, evidence));
    for (const fl_cut *cut = cuts->at; cut < cuts->at + cuts->count; cut++)
        if (!cut->first) {
            *evidence += prior_of(problem, ++changes) - cut->cost;
            if (!is_brief(cut))
                saved += (ALIKE + LOG_ODDS) * fmax(0, fmin((cut->evidence - needed) / CLEAR, 1));
        }
    /* A doubtful change needs its odds against a wave too, and so does the first. */
    *evidence += changes > 0 ? saved * (1 - 1 / (double)changes) - LOG_ODDS * (double)changes : 0;
    return FL_OK;
}

fl_status fl_place_changes(fl_change_problem *problem, fl_cuts *cuts, bool intervals)
{
    bool changed = false;
    FL_TRY(run_sweep(problem, cuts, move, -INFINITY, true, &changed));
    if (intervals && fl_may_change(problem, FL_CHANGE_SLOPE) &&
        !fl_may_change(problem, FL_CHANGE_LEVEL))
        FL_TRY(run_sweep(problem, cuts, widen, -INFINITY, true, &changed));
    return FL_OK;
}

fl_status fl_add_faint_changes(fl_change_problem *problem, fl_cuts *cuts)
{
    bool changed = false;
    for (int round = 0; round < FAINT_ROUNDS; round++)
        FL_TRY(run_sweep(problem, cuts, split, 0, true, &changed));
    return FL_OK;
}
