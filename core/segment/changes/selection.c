#include "core/segment/changes/selection.h"

#include <string.h>

#include "core/segment/changes/cycle.h"
#include "core/segment/changes/kalman.h"
#include "core/segment/changes/search.h"
#include "core/segment/choice/long.h"

/* Below these excesses (see fl_diagnostics), no disturbance is tried. The second is for the whole
 * of a long signal, where a needless trial costs more. */
static const double WHITE = 2, SLOWLY_WHITE = 3.5;
/* In nats. Close bends and a smooth curve fit much alike, so a curve must gain this for each bend
 * that it replaces. A walk need not, or walks would get bends. */
static const double BEND_ODDS = 1.5;
/* A cycle needs five turns, and each takes two changes to trace. */
enum { CYCLE_CHANGES = 10 };
/* In so few readings, every part is tried whatever the diagnostics say. */
enum { SHORT = 200, MOST_REFITS = 3 };
/* A drift is tried only if it takes so long to show: 1 / HIDDEN_SPAN of a segment if boundaries may
 * be hiding it, and SLOW_SPAN readings if the excerpt missed it. */
static const double HIDDEN_SPAN = 40, SLOW_SPAN = 30;
/* In nats. Maximising seldom adds more to the first guess of a part that is barely there. */
static const double NEAR = 2;
/* A first guess that is this many nats, and so many for each reading, behind the best is dropped.
 */
static const double BEHIND = 10, BEHIND_PER_READING = 0.02;
/* The smoothness, and the variance of a smooth drift, past which readings are skipped, while a
 * group keeps enough. */
static const double SMOOTH = 0.1, QUICK = 0.05;
enum { WIDEST_STRIDE = 8, FEWEST_KEPT = 40 };

typedef struct {
    fl_change_fit *fit;         /* the best so far */
    unsigned allowed, needed;   /* parts, as in model.h */
    fl_ranked_model top_two[2]; /* the best of all that were fitted, and the best of another name */
    /* The fit's cuts before a trial, those that a disturbance is first fitted with, and the
     * trial's. */
    fl_cuts begun, held, tried;
} selection;

static fl_model_name name_of(const fl_change_fit *fit, const fl_disturbance *disturbance)
{
    return fl_name_of(&(fl_model){.parts = fit->candidate.model.parts |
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

static void record(selection *s, const fl_disturbance *disturbance, double evidence)
{
    fl_rank_model(s->top_two, (fl_ranked_model){name_of(s->fit, disturbance), evidence});
}

static void reset_top_two(selection *s)
{
    s->top_two[0] = s->top_two[1] = (fl_ranked_model){.evidence = -INFINITY};
    record(s, &s->fit->problem.disturbance, s->fit->evidence);
}

/* The nats that the boundaries pay for their places, which a regular pattern need not. */
static double cost_of_places(const fl_change_fit *fit)
{
    return (double)(fit->cuts.count - fit->data.series.n_groups) *
           fl_needed_evidence(&fit->problem, &fit->cuts);
}

/* Tries the cycle or the uneven noise with this disturbance, and keeps both if they gain or the
 * part is needed. */
static fl_status try_view_part(selection *s, fl_part_id id, fl_disturbance disturbance)
{
    fl_change_fit *fit = s->fit;
    fl_model *model = &fit->candidate.model;
    FL_TRY(id == FL_PART_CYCLE ? fl_fit_estimate_cycle(s->fit) : fl_fit_estimate_scale(s->fit));
    if (!isfinite(model->costs[id]))
        return FL_OK;
    fl_change_problem problem = fit->problem;
    fl_diagnostics diagnostics = fit->diagnostics;
    double evidence = fit->evidence, places = cost_of_places(fit);
    FL_TRY(copy_cuts(problem.ctx, &fit->cuts, &s->begun));
    model->parts |= FL_WITH(id);
    fit->problem.disturbance = disturbance;
    FL_TRY(fl_fit_search(s->fit, false));
    FL_TRY(fl_fit_backfit(s->fit));
    double gain = fit->evidence - evidence;
    /* A zigzag or a square wave is also a cycle of many harmonics. It is to be reported as changes,
     * so they get back twice what their places cost. */
    if (id == FL_PART_CYCLE && model->cycles[0].harmonics > 2)
        gain -= fmax(places - cost_of_places(fit), 0) * 2;
    if (gain > 0 || s->needed & FL_WITH(id)) {
        if (s->needed & FL_WITH(id))
            reset_top_two(s);
        else
            record(s, &disturbance, fit->evidence);
        double before = fit->evidence;
        FL_TRY(fl_fit_search(s->fit, true));
        /* Other samples may be outliers now, which moves every evidence alike. */
        for (size_t k = 0; k < 2; k++)
            s->top_two[k].evidence += fit->evidence - before;
        return FL_OK;
    }
    model->parts ^= FL_WITH(id);
    fit->problem = problem, fit->evidence = evidence, fit->diagnostics = diagnostics;
    FL_TRY(fl_fit_make_view(s->fit, false));
    return copy_cuts(problem.ctx, &s->begun, &fit->cuts);
}

/* Fits a disturbance from its first guess, seeks the boundaries under it, and keeps both if they
 * have the most evidence so far. */
static fl_status try_disturbance(selection *s, fl_change_problem trial)
{
    fl_change_fit *fit = s->fit;
    fl_cuts *cuts = &s->tried;
    double evidence = -INFINITY;
    FL_TRY(fl_disturbance_maximise(&trial, &s->held));
    FL_TRY(copy_cuts(trial.ctx, &s->begun, cuts));
    FL_TRY(fl_search_changes(&trial, cuts, true));
    for (size_t count = s->held.count, round = 0; cuts->count != count && round < MOST_REFITS;
         round++) {
        count = cuts->count;
        FL_TRY(fl_disturbance_maximise(&trial, cuts));
        FL_TRY(fl_search_changes(&trial, cuts, true));
    }
    fl_diagnostics diagnostics;
    FL_TRY(fl_review_changes(&trial, cuts, &diagnostics));
    FL_TRY(fl_fit_evidence(s->fit, &trial, cuts, &evidence));
    double margin = 0;
    if (fl_may_change(&trial, FL_CHANGE_SLOPE) && trial.disturbance.bend > 0 &&
        !fl_drifts(&fit->problem.disturbance) && cuts->count < fit->cuts.count)
        margin = BEND_ODDS * (double)(fit->cuts.count - cuts->count);
    record(s, &trial.disturbance, evidence - margin);
    if (!(evidence - margin > fit->evidence))
        return FL_OK;
    fit->problem = trial, fit->evidence = evidence, fit->diagnostics = diagnostics;
    return copy_cuts(trial.ctx, cuts, &fit->cuts);
}

/* Makes a first guess of each of the parts with the held cuts, and fits those that could win. */
static fl_status try_parts(selection *s, const fl_change_problem *held, unsigned parts, double span)
{
    static const unsigned kinds[] = {FL_WAVE, FL_WALK, FL_SLOPE};
    double without, evidence, gains[3], best = -INFINITY;
    fl_change_problem guesses[3];
    FL_TRY(fl_cuts_likelihood(held, &s->held, NULL, &without));
    FL_TRY(fl_fit_evidence(s->fit, held, &s->held, &evidence));
    for (size_t k = 0; k < 3; k++) {
        guesses[k] = *held, gains[k] = -INFINITY;
        if (parts & kinds[k])
            FL_TRY(fl_disturbance_add(&guesses[k], &s->held, kinds[k], span, &gains[k]));
        gains[k] -= without - fl_disturbance_cost(held);
        best = fmax(best, gains[k]);
    }
    double slack = BEHIND + BEHIND_PER_READING * fmin((double)held->view.series.n, FL_BLOCKS);
    bool replaces_crowd =
        fl_are_crowded(&s->fit->cuts) && s->held.count == held->view.series.n_groups;
    for (size_t k = 0; k < 3; k++) {
        /* Maximising, and the boundaries that come back, make up some of the deficit. In place of a
         * crowd of boundaries, the few that are real can make up any. */
        double deficit = s->fit->evidence - evidence, least = best - slack;
        if (isfinite(deficit) && !replaces_crowd)
            least = fmax(least, deficit - fmin(fabs(deficit) / 2, slack) - NEAR);
        if (gains[k] > least)
            FL_TRY(try_disturbance(s, guesses[k]));
    }
    return FL_OK;
}

/* A crowd of bends traces a wave, and leaves no sign of it. With no bends, the wave cannot follow
 * the line. So the crowd is thinned under a typical wave, before that is fitted. */
static fl_status try_wave_beneath_bends(selection *s, fl_change_problem trial)
{
    trial.disturbance = (fl_disturbance){.share = 0.9, .memory = 4};
    FL_TRY(copy_cuts(trial.ctx, &s->begun, &s->held));
    FL_TRY(fl_search_changes(&trial, &s->held, true));
    return s->held.count > trial.view.series.n_groups ? try_disturbance(s, trial) : FL_OK;
}

/* Adds the best of the parts, if any gains. Boundaries can stand in for a disturbance, and it for
 * them, so each part is tried both with the clear boundaries and with none. */
static fl_status add_best_part(selection *s, unsigned parts, double span)
{
    fl_change_problem begun = s->fit->problem;
    FL_TRY(copy_cuts(begun.ctx, &s->fit->cuts, &s->begun));
    FL_TRY(copy_cuts(begun.ctx, &s->begun, &s->held));
    FL_TRY(fl_keep_clear_changes(&begun, &s->held));
    for (;;) {
        fl_change_problem held = begun;
        FL_TRY(fl_cuts_filter_back(&held, &s->held, false, NULL));
        FL_TRY(try_parts(s, &held, parts, span));
        if (s->held.count == begun.view.series.n_groups || begun.changes == FL_CHANGE_NOISE)
            break;
        fl_cuts_drop(&s->held, NULL);
    }
    if (parts & FL_WAVE && fl_may_change(&begun, FL_CHANGE_SLOPE) &&
        !fl_drifts(&begun.disturbance) && fl_drifts(&s->fit->problem.disturbance) &&
        s->begun.count > begun.view.series.n_groups)
        return try_wave_beneath_bends(s, begun);
    return FL_OK;
}

/* Whether the boundaries may be following a drift, and so leave white innovations. Sharp jumps are
 * not, but clear bends may be. */
static bool may_hide_drift(const fl_change_problem *problem, const fl_cuts *cuts)
{
    if (fl_drifts(&problem->disturbance) || problem->changes == FL_CHANGE_NOISE)
        return false;
    return fl_may_change(problem, FL_CHANGE_SLOPE)
               ? cuts->count > problem->view.series.n_groups
               : fl_are_doubtful(problem, cuts, 2) || fl_are_crowded(cuts);
}

/* Adds the parts that are needed, and then others one at a time while they gain. With `slow`, only
 * drifts that the excerpt cannot show. */
static fl_status grow_disturbance(selection *s, bool slow)
{
    fl_change_fit *fit = s->fit;
    const unsigned needed[] = {s->needed & FL_WAVE,
                               s->needed & FL_WALK ? s->allowed & FL_DRIFTS : 0};
    for (size_t k = 0; k < 2 && !slow; k++)
        if (needed[k]) {
            fit->evidence = s->top_two[0].evidence = s->top_two[1].evidence = -INFINITY;
            FL_TRY(add_best_part(s, needed[k], 0));
        }
    size_t n = fit->data.series.n;
    unsigned allowed = s->allowed & (FL_WALK | FL_SLOPE | (slow ? 0U : FL_WAVE));
    for (unsigned before = ~0U, parts;
         (parts = fl_disturbance_parts(&fit->problem.disturbance)) != before; before = parts) {
        const fl_diagnostics *seen = &fit->diagnostics;
        bool shows = n <= SHORT || (slow ? seen->slow_excess > SLOWLY_WHITE : seen->excess > WHITE);
        if (!(allowed & ~parts) || seen->noiseless ||
            !(shows || may_hide_drift(&fit->problem, &fit->cuts)))
            break;
        double span = shows ? 0 : (double)n / (double)fit->cuts.count / HIDDEN_SPAN;
        FL_TRY(add_best_part(s, allowed & ~parts, slow ? fmax(span, SLOW_SPAN) : span));
    }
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

static fl_status choose(selection *s)
{
    FL_TRY(fl_fit_begin(s->fit));
    reset_top_two(s);
    if (s->allowed & FL_CYCLE && (s->needed & FL_CYCLE || may_cycle(s->fit)))
        FL_TRY(try_view_part(s, FL_PART_CYCLE, s->fit->problem.disturbance));
    if (s->allowed & FL_UNEVEN)
        FL_TRY(try_view_part(s, FL_PART_UNEVEN, s->fit->problem.disturbance));
    FL_TRY(grow_disturbance(s, false));
    /* Fewer readings of smooth noise say as much, and are a wave or white. */
    fl_change_fit *fit = s->fit;
    while (s->allowed & FL_WAVE && is_oversampled(fit) && fit->stride < WIDEST_STRIDE &&
           fit->data.series.n >= 2 * fit->stride * FEWEST_KEPT * fit->data.series.n_groups) {
        fit->stride *= 2;
        fit->problem.disturbance = (fl_disturbance){0};
        fit->problem.dispersion = fit->problem.inflation = 1;
        FL_TRY(fl_fit_search(s->fit, true));
        reset_top_two(s);
        FL_TRY(grow_disturbance(s, false));
    }
    return FL_OK;
}

/* Tries a cycle too slow for the excerpt on the whole signal. */
static fl_status try_slow_cycle(selection *s)
{
    fl_change_fit *fit = s->fit;
    bool found;
    FL_TRY(fl_fit_find_long_periods(fit, s->needed & FL_CYCLE, &found));
    if (!found)
        return FL_OK;
    /* The excerpt may have taken it for a drift or a slow wave. */
    fl_disturbance disturbance = fit->problem.disturbance, quick = {0};
    if (disturbance.memory < (double)FL_STRETCH / 100 || s->needed & FL_WAVE)
        quick.share = disturbance.share, quick.memory = disturbance.memory;
    FL_TRY(try_view_part(s, FL_PART_CYCLE, quick));
    if (fl_has(&fit->candidate.model, FL_CYCLE) ||
        fl_disturbance_parts(&quick) == fl_disturbance_parts(&disturbance))
        return FL_OK;
    return try_view_part(s, FL_PART_CYCLE, disturbance);
}

/* Chooses the model on the excerpt, and fits it to the whole. */
static fl_status choose_on_excerpt(selection *s, fl_change_fit *excerpt)
{
    fl_change_fit *fit = s->fit;
    fl_model *model = &fit->candidate.model;
    unsigned allowed = s->allowed, needed = s->needed;
    if (model->cycles[0].given) {
        /* The excerpt may show too little of it. */
        FL_TRY(fl_fit_estimate_cycle(s->fit));
        model->parts = FL_CYCLE;
        s->allowed &= ~(unsigned)FL_CYCLE;
        fl_view rest = fit->data;
        for (size_t i = 0; i < rest.series.n; i++)
            fit->candidate.level[i] = rest.series.y[i] - fit->candidate.cycle[i];
        rest.series.y = fit->candidate.level;
        FL_TRY(fl_excerpt(fit->scratch, &rest, FL_NOWHERE, &excerpt->data));
    } else if (fit->data.series.n_groups <= FL_BLOCKS / 10) {
        /* A cycle that is needed may be one that only blocks can show. */
        excerpt->candidate.model.required = s->needed &= ~(unsigned)FL_CYCLE;
    }
    excerpt->problem.first_sample = NULL;
    excerpt->problem.min_length = 1;
    s->fit = excerpt;
    fl_status status = choose(s);
    s->fit = fit, s->allowed = allowed, s->needed = needed;
    FL_TRY(status);
    fl_ranked_model on_excerpt[] = {s->top_two[0], s->top_two[1]};
    fit->stride = excerpt->stride;
    fit->problem.disturbance = excerpt->problem.disturbance;
    fit->problem.dispersion = excerpt->problem.dispersion;
    fit->problem.inflation = excerpt->problem.inflation;
    if (fl_has(&excerpt->candidate.model, FL_CYCLE)) {
        *model = excerpt->candidate.model;
        model->parts = FL_CYCLE;
        FL_TRY(fl_fit_estimate_cycle(s->fit));
    }
    FL_TRY(fl_fit_begin(s->fit));
    reset_top_two(s);
    if (fl_has(&excerpt->candidate.model, FL_UNEVEN)) {
        model->required |= FL_UNEVEN, s->needed |= FL_UNEVEN;
        FL_TRY(try_view_part(s, FL_PART_UNEVEN, s->fit->problem.disturbance));
    }
    if (s->allowed & FL_CYCLE && !fl_has(model, FL_CYCLE))
        FL_TRY(try_slow_cycle(s));
    FL_TRY(grow_disturbance(s, true));
    if (!isfinite(s->top_two[1].evidence) && !model->cycles[0].given)
        memcpy(s->top_two, on_excerpt, sizeof s->top_two);
    return FL_OK;
}

static void constrain(selection *s, const fl_segment_options *options)
{
    fl_noise_kind noise = options->model.noise;
    fl_baseline_kind baseline = options->period > 0 ? FL_BASELINE_CYCLE : options->model.baseline;
    s->needed = (noise == FL_NOISE_CORRELATED ? FL_WAVE : 0U) |
                (noise == FL_NOISE_UNEVEN ? FL_UNEVEN : 0U) |
                (baseline == FL_BASELINE_DRIFT ? FL_WALK : 0U) |
                (baseline == FL_BASELINE_CYCLE ? FL_CYCLE : 0U);
    s->allowed = s->needed | (noise == FL_NOISE_AUTO ? FL_WAVE | FL_UNEVEN : 0U) |
                 (baseline != FL_BASELINE_FLAT ? FL_WALK | FL_SLOPE : 0U) |
                 (baseline == FL_BASELINE_AUTO ? FL_CYCLE : 0U);
    /* Noise that is sought, or follows the counts, is not uneven as well. */
    if (options->changes & FL_CHANGE_NOISE || s->fit->counts)
        s->allowed &= ~(unsigned)FL_UNEVEN;
}

static fl_description describe(const selection *s, fl_noise_kind fixed)
{
    const fl_change_fit *fit = s->fit;
    const fl_readings *readings = fit->readings;
    const fl_disturbance *disturbance = &fit->problem.disturbance;
    const fl_model *model = &fit->candidate.model;
    fl_description about = fl_plain_description();
    about.name = name_of(fit, disturbance);

    /* Steps that are not sought have joined the baseline. */
    if (fit->steps && fit->problem.changes == FL_CHANGE_NOISE &&
        about.name.baseline == FL_BASELINE_FLAT)
        about.name.baseline = FL_BASELINE_DRIFT;
    if (disturbance->share > 0)
        about.correlation = exp(-1 / disturbance->memory) * fl_wave_variance(disturbance) /
                            fl_noise_variance(disturbance);
    if (fl_has(model, FL_CYCLE))
        about.period = model->cycles[0].period * readings->spacing;
    if (readings->repeats > 1)
        about.repeats = (double)readings->repeats;
    const fl_ranked_model *best = s->top_two;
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
    selection s = {.fit = fit};
    constrain(&s, options);
    double period = options->period / fit->readings->spacing;
    fit->stride = 1;
    fit->problem = (fl_change_problem){.ctx = ctx,
                                       .changes = options->changes,
                                       .variance = 1,
                                       .dispersion = 1,
                                       .inflation = 1,
                                       .min_length = options->min_length,
                                       .first_sample = fit->readings->first_sample};
    fit->candidate.model =
        (fl_model){.required = s.needed, .cycles = {{.period = period, .given = period > 0}}};
    fl_change_fit excerpt = *fit;
    excerpt.steps = NULL;
    FL_TRY(fl_excerpt(fit->scratch, &fit->data, FL_NOWHERE, &excerpt.data));
    fl_status status =
        excerpt.data.series.n < fit->data.series.n ? choose_on_excerpt(&s, &excerpt) : choose(&s);
    *about = describe(&s, options->model.noise);
    fl_free(ctx, excerpt.cuts.at);
    fl_free(ctx, s.begun.at), fl_free(ctx, s.held.at), fl_free(ctx, s.tried.at);
    return status;
}
