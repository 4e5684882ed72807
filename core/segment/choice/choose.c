#include "core/segment/choice/choose.h"

#include <string.h>

#include "core/segment/choice/adequacy.h"
#include "core/segment/choice/tracking.h"
#include "core/segment/model/parts.h"
#include "core/segment/search/states.h"

/* States, and directed steps against a drift, also capture some of the noise's shape. So they must
 * win by this many nats. */
static const double SHAPE_MARGIN = 10;
/* Growing a model has not been seen to gain more nats than this for each sample, so a rival that
 * starts further behind is not grown. */
static const double SLACK = 0.04;
/* A model that trails by more nats has under 1% of the posterior. */
static const double NEAR_TIE = 4.6;

static void constrain(fl_stepwise *c, fl_model_name fixed)
{
    c->needed[0] = fixed.noise == FL_NOISE_CORRELATED ? FL_CORRELATIONS
                   : fixed.noise == FL_NOISE_UNEVEN   ? FL_UNEVEN
                                                      : 0;
    c->needed[1] = fixed.baseline == FL_BASELINE_DRIFT   ? FL_DRIFTS
                   : fixed.baseline == FL_BASELINE_CYCLE ? FL_CYCLE
                                                         : 0;
    c->allowed = c->needed[0] | c->needed[1];
    if (fixed.noise == FL_NOISE_AUTO)
        c->allowed |= FL_CORRELATIONS | FL_UNEVEN | FL_MODES;
    if (fixed.baseline == FL_BASELINE_AUTO || fixed.baseline == FL_BASELINE_CYCLE)
        c->allowed |= FL_DRIFTS | FL_CYCLE;
}

/* What the first, bare fit leaves for later starts. */
typedef struct {
    fl_model model;
    double evidence;
    bool one_way; /* its steps mostly go one way, and are not evident */
} bare_fit;

static fl_status grow_free_levels(fl_stepwise *c, double period, bare_fit *bare)
{
    unsigned needed = c->needed[0] | c->needed[1];
    c->top_two[0].evidence = c->top_two[1].evidence = c->leader->evidence = -INFINITY;
    memset(c->wandering, 0, sizeof c->wandering);
    c->trial->model = (fl_model){.required = needed,
                                 .levels = fl_free_levels_guess(c->data),
                                 .cycles = {{.period = period, .given = period > 0}}};
    FL_TRY(fl_stepwise_try(c, -INFINITY));
    if (!isfinite(c->leader->evidence))
        return FL_ERANGE;
    FL_TRY(fl_stepwise_accept(c));
    bool evident = !needed && fl_steps_are_evident(&c->data->series, c->best);
    *bare = (bare_fit){c->best->model, c->best->evidence,
                       !evident && fl_goes_one_way(&c->data->series, c->best)};
    return fl_stepwise_add_parts(c, evident ? FL_UNEVEN | FL_MODES
                                            : FL_ALL_PARTS & ~(FL_SPLINE | FL_DIRECTED));
}

/* Growing one part at a time can miss a candidate whose first part looks poor, or spoil one with a
 * first part that looks good. So this starts again from the bare steps with `part`, grows that by
 * the `others` if it comes near the winner, and makes it the winner if it leads by `margin`. */
static fl_status restart_with(fl_stepwise *c, const bare_fit *bare, fl_part_id part,
                              unsigned others, double margin, fl_candidate **winner)
{
    /* A filter that is not fresh is estimated from the steps at hand. */
    unsigned fresh = FL_WITH(part) & ~(unsigned)FL_FILTER;
    bool seen;
    double near = (*winner)->evidence - SLACK * (double)c->data->series.n;
    c->trial->model = bare->model;
    FL_TRY(fl_candidate_decode(c->ctx, c->data, c->trial));
    fl_model_toggle(&c->trial->model, part);
    FL_TRY(fl_estimate_parts(c->ctx, c->data, FL_WITH(part), fresh, c->trial, &seen));
    c->best->evidence = c->leader->evidence = -INFINITY;
    if (seen)
        FL_TRY(fl_stepwise_try(c, fmax(bare->evidence, near)));
    if (!(c->leader->evidence > fmax(bare->evidence, near)))
        return FL_OK;
    FL_TRY(fl_stepwise_accept(c));
    FL_TRY(fl_stepwise_add_parts(c, others));
    fl_candidate *other = c->best;
    if (other->evidence > (*winner)->evidence + margin)
        c->best = *winner, *winner = other;
    return FL_OK;
}

/* Fits states afresh, beneath those of another candidate's parts that are given. A spline starts
 * from that candidate's segments if they recur on a baseline, or else from the samples if that
 * candidate has a drift, or a wave that may hide one. With neither there is no sign of one, and
 * nothing is fitted. */
static fl_status start_states(fl_stepwise *c, const fl_candidate *from, unsigned parts,
                              size_t wanted, double rival)
{
    fl_candidate *trial = c->trial;
    fl_model *model = &trial->model;
    fl_candidate_copy(c->data->series.n, from, trial);
    trial->decoded = false;
    if (parts & FL_SPLINE) {
        FL_TRY(fl_track_states(c->ctx, c->data, false, trial, &trial->decoded));
        if (!trial->decoded && !fl_has(&from->model, FL_DRIFTS | FL_WAVE))
            return FL_OK;
    }
    model->parts = parts;
    model->recurring = true;
    model->wanted_states = wanted;
    model->states.count = 0;
    model->states.rho =
        parts & FL_WAVE ? fl_free_levels_correlation(&model->levels, c->data->floor) : 0;
    model->costs[FL_PART_WAVE] = 0;
    bool seen;
    FL_TRY(fl_estimate_parts(c->ctx, c->data, FL_SPLINE, FL_SPLINE, trial, &seen));
    return fl_stepwise_try(c, rival);
}

/* States that were counted on a flat baseline may have split to follow a drift. So they are counted
 * again on a spline, which is backfitted before the two are compared. */
static fl_status recount_states(fl_scratch *scratch, fl_stepwise *c, size_t wanted)
{
    fl_candidate *first = c->best;
    c->leader->evidence = -INFINITY;
    FL_TRY(start_states(c, first, first->model.parts | FL_SPLINE, wanted, -INFINITY));
    if (!isfinite(c->leader->evidence))
        return FL_OK;
    c->best = fl_scratch_take(scratch, 1, sizeof *c->best);
    FL_TRY(c->best ? fl_candidate_init(scratch, c->data->series.n, FL_ALL_PARTS, c->best)
                   : FL_ENOMEM);
    FL_TRY(fl_stepwise_accept(c));
    c->best = c->best->evidence > first->evidence ? c->best : first;
    return FL_OK;
}

/* States are hard to find beneath a filter or a baseline, so they start both with what the free
 * levels found and without it. Leaves the best candidate at minus infinity if there are none. */
static fl_status grow_states(fl_scratch *scratch, fl_stepwise *c, const fl_candidate *free,
                             double bare, size_t wanted)
{
    unsigned found = free->model.parts, needed = c->needed[0] | c->needed[1];
    unsigned borrowed = found & (FL_CYCLE | FL_FILTER);
    if (found & FL_WAVE &&
        fl_free_levels_correlation(&free->model.levels, c->data->floor) > FL_NEARLY_WHITE)
        borrowed |= FL_WAVE;
    double rival = wanted ? -INFINITY : free->evidence - SLACK * (double)c->data->series.n;
    c->best->evidence = c->leader->evidence = -INFINITY;
    if (c->allowed & FL_SPLINE)
        FL_TRY(start_states(c, free, borrowed | FL_SPLINE, wanted, rival));
    if (borrowed)
        FL_TRY(start_states(c, free, borrowed, wanted, rival));
    /* Bare states that beat bare free levels may gain as much from a filter as those did. */
    if (found & FL_FILTER && !(c->leader->evidence > rival))
        rival = fmin(rival, bare);
    FL_TRY(start_states(c, free, 0, wanted, rival));
    if (!(c->leader->evidence > rival))
        return FL_OK;
    FL_TRY(fl_stepwise_accept(c));
    bool counted_flat = !fl_has(&c->best->model, FL_SPLINE);
    FL_TRY(fl_stepwise_add_parts(c, FL_VIEW_PARTS &
                                        ~(fl_has(&c->best->model, FL_WAVE) ? FL_FILTER : 0U)));
    if (counted_flat && c->allowed & FL_SPLINE)
        FL_TRY(recount_states(scratch, c, wanted));
    /* States may not win without a part that the user asked for and free levels have. */
    if (!wanted &&
        __builtin_popcount(c->best->model.parts & needed) < __builtin_popcount(found & needed))
        c->best->evidence = -INFINITY;
    return FL_OK;
}

static fl_alternative nearest_alternative(const fl_stepwise *c, const fl_candidate *winner)
{
    fl_alternative best = {.evidence = -NEAR_TIE};
    for (fl_part_id part = 0; !winner->model.recurring && part < FL_PARTS; part++) {
        fl_alternative other = c->wandering[part];
        unsigned differing = other.parts ^ winner->model.parts;
        other.evidence -= winner->evidence;
        if (differing & other.parts & FL_WITH(part) && !(differing & FL_VIEW_PARTS) &&
            other.evidence > best.evidence)
            best = other;
    }
    return best;
}

fl_status fl_choose(fl_scratch *scratch, const fl_view *data, fl_model_name fixed, double period,
                    fl_choice *choice)
{
    fl_view view = *data;
    fl_candidate candidates[4];
    bare_fit bare;
    for (size_t k = 0; k < 4; k++)
        FL_TRY(fl_candidate_init(scratch, view.series.n, FL_ALL_PARTS, &candidates[k]));
    fl_stepwise c = {scratch->ctx, &view, .best = &candidates[0], &candidates[1], &candidates[2]};
    constrain(&c, fixed);

    FL_TRY(grow_free_levels(&c, period, &bare));
    if (fl_sets_aside_too_many(&view.series, c.best))
        FL_TRY(fl_widen_noise(c.ctx, &view.series, c.best, &view.floor));
    if (view.floor > data->floor)
        FL_TRY(grow_free_levels(&c, period, &bare));
    fl_candidate *winner = c.best;
    c.best = &candidates[3];
    /* A filter is first estimated from the tall steps alone, and so takes frequent small ones for
     * noise. If that seems to have happened, it is estimated again from all the steps. */
    if (fl_has(&winner->model, FL_FILTER) &&
        (fl_has(&winner->model, FL_DRIFTS) || !fl_leaves_normal(&view.series, winner)))
        FL_TRY(restart_with(&c, &bare, FL_PART_FILTER,
                            FL_ALL_PARTS & ~(FL_SPLINE | FL_CORRELATIONS | FL_DIRECTED), 0,
                            &winner));
    if (bare.one_way && fixed.states <= 0 && !(c.needed[1] & FL_DRIFTS))
        FL_TRY(restart_with(&c, &bare, FL_PART_DIRECTED, FL_ALL_PARTS & ~(FL_DRIFTS | FL_FILTER),
                            fl_has(&winner->model, FL_DRIFTS) ? SHAPE_MARGIN : 0, &winner));
    c.best->evidence = -INFINITY;
    if (fixed.states > 0)
        c.top_two[0].evidence = c.top_two[1].evidence = -INFINITY;
    if (fixed.states > 0 || (fixed.states == FL_STATES_AUTO && fl_may_switch(&view.series, winner)))
        FL_TRY(grow_states(scratch, &c, winner, bare.evidence,
                           fixed.states > 0 ? (size_t)fixed.states : 0));
    if (c.best->evidence > (fixed.states > 0 ? -INFINITY : winner->evidence + SHAPE_MARGIN))
        winner = c.best;
    else
        FL_TRY(fl_candidate_calibrate(c.ctx, &view, winner));

    const fl_ranked_model *other =
        &c.top_two[fl_same_name(fl_name_of(&winner->model), c.top_two[0].name)];
    *choice = (fl_choice){*winner, other->name, winner->evidence - other->evidence, view.floor,
                          nearest_alternative(&c, winner)};
    return FL_OK;
}
