#include "core/segment/changes/selection.h"

#include <string.h>

#include "core/segment/changes/kalman.h"
#include "core/segment/changes/search.h"
#include "core/segment/choice/long.h"
#include "core/segment/model/parts.h"

/* Below these excesses (see fl_diagnostics), no disturbance is tried. The second is for the whole
 * of a long signal, where a needless trial costs more. */
static const double WHITE = 2, SLOWLY_WHITE = 3.5;
/* A cycle needs five turns, and each takes two changes to trace. */
enum { CYCLE_CHANGES = 10 };
/* In so few readings, every part is tried whatever the diagnostics say. */
enum { SHORT = 200, MOST_REFITS = 3 };
/* A walk that boundaries hide takes at least this part of a segment to show. One that the stretches
 * missed takes so many samples. */
static const double HIDDEN = 40, SLOW_SPAN = 30;
/* In nats, what a climb from the best start seldom exceeds in a part that is barely there. */
static const double NEAR = 2;
/* A part whose start is this many nats, and so many for each sample, behind another's is left. */
static const double BEHIND = 10, BEHIND_PER_SAMPLE = 0.02;
/* The smoothness, and the variance of a smooth drift, past which readings are skipped, while a
 * group keeps enough. */
static const double SMOOTH = 0.1, QUICK = 0.05;
enum { WIDEST_STRIDE = 8, FEWEST_KEPT = 40 };

/* The cuts that a trial begins with, those that a disturbance is first fitted with, and the
 * trial's. */
enum { BEGUN, HELD, TRIED, LISTS };

typedef struct {
    fl_change_fit *fit; /* the best so far */
    fl_cuts *lists;
    unsigned allowed, needed;
    fl_standing standings[2]; /* the best of all that were fitted, and the best of another name */
} contest;

static fl_model_name name_of(const fl_change_fit *fit, const fl_disturbance *disturbance)
{
    return fl_name_of(&(fl_model){.parts = fit->account.model.parts |
                                           (fit->stride > 1 ? FL_WAVE : 0U) |
                                           fl_disturbance_parts(disturbance)});
}

static fl_status copy_cuts(const fl_context *ctx, const fl_cuts *from, fl_cuts *to)
{
    fl_cut *room = fl_resize(ctx, to->at, from->count + 1, sizeof *room);
    if (!room)
        return FL_ENOMEM;
    for (size_t k = 0; from->at && k <= from->count; k++)
        room[k] = from->at[k];
    *to = (fl_cuts){from->count, room};
    return FL_OK;
}

static void record(contest *c, const fl_disturbance *disturbance, double evidence)
{
    fl_standings_record(c->standings, (fl_standing){name_of(c->fit, disturbance), evidence});
}

static void open_standings(contest *c)
{
    c->standings[0] = c->standings[1] = (fl_standing){.evidence = -INFINITY};
    record(c, &c->fit->problem.disturbance, c->fit->evidence);
}

/* What the boundaries cost for their places, which a regular pattern would not. */
static double cost_of_places(const fl_change_fit *fit)
{
    return (double)(fit->cuts.count - fit->data.series.n_groups) *
           fl_needed_evidence(&fit->problem, &fit->cuts);
}

/* Tries the cycle or the uneven noise with this disturbance, and keeps both if they gain or the
 * part is needed. */
static fl_status try_view_part(contest *c, fl_part_id id, fl_disturbance disturbance)
{
    fl_change_fit *fit = c->fit;
    fl_model *model = &fit->account.model;
    FL_TRY(id == FL_PART_CYCLE ? fl_fit_estimate_cycle(c->fit) : fl_fit_estimate_scale(c->fit));
    if (!isfinite(model->costs[id]))
        return FL_OK;
    fl_change_problem problem = fit->problem;
    fl_diagnostics diagnostics = fit->diagnostics;
    double evidence = fit->evidence, places = cost_of_places(fit);
    FL_TRY(copy_cuts(problem.ctx, &fit->cuts, &c->lists[BEGUN]));
    model->parts |= FL_WITH(id);
    fit->problem.disturbance = disturbance;
    FL_TRY(fl_fit_search(c->fit, false));
    FL_TRY(fl_fit_backfit(c->fit));
    double gain = fit->evidence - evidence;
    /* A zigzag or a square wave is changes, though it is also a cycle of many harmonics. */
    if (id == FL_PART_CYCLE && model->cycles[0].harmonics > 2)
        gain -= fmax(places - cost_of_places(fit), 0) * 2;
    if (gain > 0 || c->needed & FL_WITH(id)) {
        if (c->needed & FL_WITH(id))
            open_standings(c);
        else
            record(c, &disturbance, fit->evidence);
        double before = fit->evidence;
        FL_TRY(fl_fit_search(c->fit, true));
        /* Other samples may be wild now, which moves every evidence alike. */
        for (size_t k = 0; k < 2; k++)
            c->standings[k].evidence += fit->evidence - before;
        return FL_OK;
    }
    model->parts ^= FL_WITH(id);
    fit->problem = problem, fit->evidence = evidence, fit->diagnostics = diagnostics;
    FL_TRY(fl_fit_make_view(c->fit, false));
    return copy_cuts(problem.ctx, &c->lists[BEGUN], &fit->cuts);
}

/* Fits a disturbance from its start, seeks the boundaries under it, and keeps both if they lead. */
static fl_status challenge(contest *c, fl_change_problem trial)
{
    fl_change_fit *fit = c->fit;
    fl_cuts *cuts = &c->lists[TRIED];
    double evidence = -INFINITY;
    FL_TRY(fl_disturbance_maximise(&trial, &c->lists[HELD]));
    FL_TRY(copy_cuts(trial.ctx, &c->lists[BEGUN], cuts));
    FL_TRY(fl_search_changes(&trial, cuts, true));
    for (size_t count = c->lists[HELD].count, round = 0;
         cuts->count != count && round < MOST_REFITS; round++) {
        count = cuts->count;
        FL_TRY(fl_disturbance_maximise(&trial, cuts));
        FL_TRY(fl_search_changes(&trial, cuts, true));
    }
    fl_diagnostics diagnostics;
    FL_TRY(fl_review_changes(&trial, cuts, &diagnostics));
    FL_TRY(fl_fit_evidence(c->fit, &trial, cuts, &evidence));
    record(c, &trial.disturbance, evidence);
    if (!(evidence > fit->evidence))
        return FL_OK;
    fit->problem = trial, fit->evidence = evidence, fit->diagnostics = diagnostics;
    return copy_cuts(trial.ctx, cuts, &fit->cuts);
}

/* Starts each of the parts with the held cuts, and lets those that are near the lead challenge. */
static fl_status start_parts(contest *c, const fl_change_problem *held, unsigned parts, double span)
{
    static const unsigned kinds[] = {FL_WAVE, FL_WALK, FL_SLOPE};
    double slack = BEHIND + BEHIND_PER_SAMPLE * fmin((double)held->view.series.n, FL_BLOCKS);
    double without, evidence, gains[3], best = -INFINITY;
    fl_change_problem starts[3];
    bool crowded =
        fl_are_crowded(&c->fit->cuts) && c->lists[HELD].count == held->view.series.n_groups;
    FL_TRY(fl_cuts_likelihood(held, &c->lists[HELD], NULL, &without));
    FL_TRY(fl_fit_evidence(c->fit, held, &c->lists[HELD], &evidence));
    for (size_t k = 0; k < 3; k++) {
        starts[k] = *held, gains[k] = -INFINITY;
        if (parts & kinds[k])
            FL_TRY(fl_disturbance_add(&starts[k], &c->lists[HELD], kinds[k], span, &gains[k]));
        gains[k] -= without - fl_disturbance_cost(held);
        best = fmax(best, gains[k]);
    }
    for (size_t k = 0; k < 3; k++) {
        /* A climb and the boundaries that come back can make up some of the way to the lead. */
        double behind = c->fit->evidence - evidence;
        double least = isfinite(behind) ? behind - fmin(fabs(behind) / 2, slack) - NEAR : -INFINITY;
        if (gains[k] > fmax(crowded ? -INFINITY : least, best - slack))
            FL_TRY(challenge(c, starts[k]));
    }
    return FL_OK;
}

/* Boundaries can stand in for a wave, and a wave for boundaries, so each part starts both from the
 * clear boundaries and from none. */
static fl_status start_twice(contest *c, unsigned parts, double span)
{
    fl_change_problem begun = c->fit->problem;
    FL_TRY(copy_cuts(begun.ctx, &c->fit->cuts, &c->lists[BEGUN]));
    for (bool bare = false;; bare = true) {
        fl_change_problem held = begun;
        FL_TRY(copy_cuts(begun.ctx, &c->lists[BEGUN], &c->lists[HELD]));
        if (bare)
            fl_cuts_drop(&c->lists[HELD], NULL);
        else
            FL_TRY(fl_keep_clear_changes(&held, &c->lists[HELD]));
        FL_TRY(fl_cuts_filter_back(&held, &c->lists[HELD], false, NULL));
        FL_TRY(start_parts(c, &held, parts, span));
        if (c->lists[HELD].count == begun.view.series.n_groups || begun.changes == FL_CHANGE_NOISE)
            return FL_OK;
    }
}

/* Adds the best of the parts, if any gains. Where the innovations are white, only boundaries could
 * be hiding one. */
static fl_status add_disturbance(contest *c, unsigned parts, bool slow)
{
    const fl_change_fit *fit = c->fit;
    const fl_series *series = &fit->data.series;
    bool shows = series->n <= SHORT || (slow ? fit->diagnostics.slow_excess > SLOWLY_WHITE
                                             : fit->diagnostics.excess > WHITE);
    /* Sharp jumps with white noise between them are no drift, but clear bends may be a curve. */
    bool suspect =
        fl_may_change(&fit->problem, FL_CHANGE_SLOPE)
            ? fit->cuts.count > series->n_groups
            : fl_may_change(&fit->problem, FL_CHANGE_LEVEL) &&
                  (fl_are_doubtful(&fit->problem, &fit->cuts, 2) || fl_are_crowded(&fit->cuts));
    bool hidden = suspect && !fl_drifts(&fit->problem.disturbance);
    if (fit->diagnostics.noiseless || (!shows && !hidden))
        return FL_OK;
    double span = shows ? 0 : (double)series->n / (double)fit->cuts.count / HIDDEN;
    return start_twice(c, parts, slow ? fmax(span, SLOW_SPAN) : span);
}

/* Adds one of the parts whatever it gains. Models without are no rivals then. */
static fl_status insist(contest *c, unsigned parts)
{
    c->fit->evidence = c->standings[0].evidence = c->standings[1].evidence = -INFINITY;
    return start_twice(c, parts, 0);
}

/* Adds parts one at a time while they gain. With `slow`, only for what a stretch cannot show. */
static fl_status grow_disturbance(contest *c, bool slow)
{
    const fl_disturbance *disturbance = &c->fit->problem.disturbance;
    if (!slow && c->needed & FL_WAVE)
        FL_TRY(insist(c, FL_WAVE));
    if (!slow && c->needed & FL_WALK)
        FL_TRY(insist(c, c->allowed & FL_DRIFTS));
    unsigned allowed = c->allowed & (FL_WALK | FL_SLOPE | (slow ? 0U : FL_WAVE));
    for (unsigned before = ~0U, parts; (parts = fl_disturbance_parts(disturbance)) != before;
         before = parts)
        if (allowed & ~parts)
            FL_TRY(add_disturbance(c, allowed & ~parts, slow));
    return FL_OK;
}

/* Noise that is smoother than a wave, as from a filter, passes for a quick smooth drift, or for a
 * far slower wave that hides bends. */
static bool is_oversampled(const fl_change_fit *fit)
{
    const fl_change_problem *problem = &fit->problem;
    return problem->disturbance.bend > QUICK ||
           (fl_may_change(problem, FL_CHANGE_SLOPE) &&
            fl_disturbance_parts(&problem->disturbance) && fit->diagnostics.smoothness > SMOOTH);
}

/* A cycle that matters shows in the innovations, or is traced by the boundaries. */
static bool may_cycle(const fl_change_fit *fit)
{
    return fit->data.series.n <= SHORT || fit->diagnostics.excess > WHITE ||
           fit->diagnostics.portmanteau > 2 * WHITE ||
           fit->cuts.count >= fit->data.series.n_groups + CYCLE_CHANGES;
}

static fl_status choose(contest *c)
{
    FL_TRY(fl_fit_begin(c->fit));
    open_standings(c);
    if (c->needed & FL_CYCLE || (c->allowed & FL_CYCLE && may_cycle(c->fit)))
        FL_TRY(try_view_part(c, FL_PART_CYCLE, c->fit->problem.disturbance));
    if (c->allowed & FL_UNEVEN)
        FL_TRY(try_view_part(c, FL_PART_UNEVEN, c->fit->problem.disturbance));
    FL_TRY(grow_disturbance(c, false));
    /* Fewer readings of smooth noise say as much, and are a wave or white. */
    fl_change_fit *fit = c->fit;
    while (c->allowed & FL_WAVE && is_oversampled(fit) && fit->stride < WIDEST_STRIDE &&
           fit->data.series.n >= 2 * fit->stride * FEWEST_KEPT * fit->data.series.n_groups) {
        fit->stride *= 2;
        fit->problem.disturbance = (fl_disturbance){0};
        fit->problem.dispersion = fit->problem.inflation = 1;
        FL_TRY(fl_fit_search(c->fit, true));
        open_standings(c);
        FL_TRY(grow_disturbance(c, false));
    }
    return FL_OK;
}

/* Seeks a cycle too slow for a stretch in the means of blocks, and tries it on the whole. */
static fl_status try_slow_cycle(contest *c)
{
    FL_SCRATCH(scratch, c->fit->scratch->ctx);
    fl_change_fit *fit = c->fit;
    fl_view blocks;
    fl_account coarse;
    bool made;
    FL_TRY(fl_block_means(&scratch, &fit->data, &fit->account, &blocks, &made));
    if (!made)
        return FL_OK;
    size_t length = fit->data.series.n / FL_BLOCKS + 1;
    double *time = fl_scratch_take(&scratch, blocks.series.n, sizeof *time);
    if (!time)
        return FL_ENOMEM;
    for (size_t k = 0; k < blocks.series.n; k++)
        time[k] = blocks.time[k] / (double)length;
    blocks.time = time;
    FL_TRY(fl_account_init(&scratch, blocks.series.n, FL_CYCLE, &coarse));
    coarse.model.insists = c->needed;
    FL_TRY(fl_estimate_cycle(scratch.ctx, &blocks, true, &coarse));
    if (!isfinite(coarse.model.costs[FL_PART_CYCLE]))
        return FL_OK;
    fl_model *model = &fit->account.model;
    model->cycles_sought = FL_MOST_CYCLES;
    for (size_t k = 0; k < FL_MOST_CYCLES; k++) {
        model->cycles[k] = coarse.model.cycles[k];
        model->cycles[k].period *= (double)length;
    }
    /* The stretches may have taken it for a drift or a slow wave. */
    fl_disturbance disturbance = fit->problem.disturbance, quick = {0};
    if (disturbance.memory < (double)FL_STRETCH / 100 || c->needed & FL_WAVE)
        quick.share = disturbance.share, quick.memory = disturbance.memory;
    FL_TRY(try_view_part(c, FL_PART_CYCLE, quick));
    if (fl_has(model, FL_CYCLE) ||
        fl_disturbance_parts(&quick) == fl_disturbance_parts(&disturbance))
        return FL_OK;
    return try_view_part(c, FL_PART_CYCLE, disturbance);
}

/* Chooses the model on the excerpt, and fits it to the whole. */
static fl_status choose_on_excerpt(contest *c, fl_change_fit *part)
{
    fl_change_fit *fit = c->fit;
    fl_model *model = &fit->account.model;
    contest brief = *c;
    brief.fit = part;
    if (model->cycles[0].given) {
        /* A stretch may show too little of it. */
        FL_TRY(fl_fit_estimate_cycle(c->fit));
        model->parts = FL_CYCLE;
        brief.allowed &= ~(unsigned)FL_CYCLE;
        fl_view rest = fit->data;
        for (size_t i = 0; i < rest.series.n; i++)
            fit->account.level[i] = rest.series.y[i] - fit->account.cycle[i];
        rest.series.y = fit->account.level;
        FL_TRY(fl_excerpt(fit->scratch, &rest, FL_NOWHERE, &part->data));
    } else if (fit->data.series.n_groups <= FL_BLOCKS / 10) {
        /* A cycle that is needed may be one that only blocks can show. */
        part->account.model.insists = brief.needed &= ~(unsigned)FL_CYCLE;
    }
    part->problem.first_sample = NULL;
    part->problem.min_length = 1;
    FL_TRY(choose(&brief));
    fit->stride = part->stride;
    fit->problem.disturbance = part->problem.disturbance;
    fit->problem.dispersion = part->problem.dispersion;
    fit->problem.inflation = part->problem.inflation;
    if (fl_has(&part->account.model, FL_CYCLE)) {
        *model = part->account.model;
        model->parts = FL_CYCLE;
        FL_TRY(fl_fit_estimate_cycle(c->fit));
    }
    FL_TRY(fl_fit_begin(c->fit));
    open_standings(c);
    if (fl_has(&part->account.model, FL_UNEVEN)) {
        model->insists |= FL_UNEVEN, c->needed |= FL_UNEVEN;
        FL_TRY(try_view_part(c, FL_PART_UNEVEN, c->fit->problem.disturbance));
    }
    if (c->allowed & FL_CYCLE && !fl_has(model, FL_CYCLE))
        FL_TRY(try_slow_cycle(c));
    FL_TRY(grow_disturbance(c, true));
    if (!isfinite(c->standings[1].evidence) && !model->cycles[0].given)
        memcpy(c->standings, brief.standings, sizeof c->standings);
    return FL_OK;
}

static void constrain(contest *c, const fl_segment_options *options)
{
    fl_noise_kind noise = options->model.noise;
    fl_baseline_kind baseline = options->period > 0 ? FL_BASELINE_CYCLE : options->model.baseline;
    c->needed = (noise == FL_NOISE_CORRELATED ? FL_WAVE : 0U) |
                (noise == FL_NOISE_UNEVEN ? FL_UNEVEN : 0U) |
                (baseline == FL_BASELINE_DRIFT ? FL_WALK : 0U) |
                (baseline == FL_BASELINE_CYCLE ? FL_CYCLE : 0U);
    c->allowed = c->needed | (noise == FL_NOISE_AUTO ? FL_WAVE | FL_UNEVEN : 0U) |
                 (baseline != FL_BASELINE_FLAT ? FL_WALK | FL_SLOPE : 0U) |
                 (baseline == FL_BASELINE_AUTO ? FL_CYCLE : 0U);
    /* Noise that is sought, or follows the counts, is not uneven as well. */
    if (options->changes & FL_CHANGE_NOISE || c->fit->counts)
        c->allowed &= ~(unsigned)FL_UNEVEN;
}

static fl_description describe(const contest *c, fl_noise_kind fixed)
{
    const fl_change_fit *fit = c->fit;
    const fl_readings *readings = fit->readings;
    const fl_disturbance *disturbance = &fit->problem.disturbance;
    const fl_model *model = &fit->account.model;
    fl_description about = fl_plain_description();
    about.name = name_of(fit, disturbance);
    double wave = fl_wave_variance(disturbance);
    if (fit->steps && fit->problem.changes == FL_CHANGE_NOISE &&
        about.name.baseline == FL_BASELINE_FLAT)
        about.name.baseline = FL_BASELINE_DRIFT;
    if (wave > 0)
        about.correlation = exp(-1 / disturbance->memory) * wave / (wave + 1 - disturbance->share);
    if (fl_has(model, FL_CYCLE))
        about.period = model->cycles[0].period * readings->spacing;
    if (readings->repeats > 1)
        about.repeats = (double)readings->repeats;
    const fl_standing *best = c->standings;
    if (fl_same_name(best->name, about.name) && isfinite(best->evidence - best[1].evidence))
        about.runner_up = best[1].name, about.margin = best->evidence - best[1].evidence;
    fl_model_name *names[] = {&about.name, &about.runner_up};
    for (size_t k = 0; k < 2; k++)
        if (fixed != FL_NOISE_AUTO || (fit->counts && names[k]->noise == FL_NOISE_INDEPENDENT))
            names[k]->noise = fixed != FL_NOISE_AUTO ? fixed : FL_NOISE_COUNTS;
    return about;
}

fl_status fl_choose_changes(const fl_segment_options *options, fl_change_fit *fit,
                            fl_description *about)
{
    const fl_context *ctx = fit->scratch->ctx;
    fl_cuts lists[LISTS] = {0};
    contest c = {fit, lists, .allowed = 0};
    constrain(&c, options);
    double period = options->period / fit->readings->spacing;
    fit->stride = 1;
    fit->problem = (fl_change_problem){.ctx = ctx,
                                       .changes = options->changes,
                                       .variance = 1,
                                       .dispersion = 1,
                                       .inflation = 1,
                                       .min_length = options->min_length,
                                       .first_sample = fit->readings->first_sample};
    fit->account.model =
        (fl_model){.insists = c.needed, .cycles = {{.period = period, .given = period > 0}}};
    fl_change_fit part = *fit;
    part.steps = NULL;
    FL_TRY(fl_excerpt(fit->scratch, &fit->data, FL_NOWHERE, &part.data));
    fl_status status =
        part.data.series.n < fit->data.series.n ? choose_on_excerpt(&c, &part) : choose(&c);
    *about = describe(&c, options->model.noise);
    fl_free(ctx, part.cuts.at);
    for (size_t k = 0; k < LISTS; k++)
        fl_free(ctx, lists[k].at);
    return status;
}
