#include "core/segment/choose.h"

#include "core/segment/adequacy.h"
#include "core/segment/model/parts.h"

/* States also capture some of the noise's shape, so they must win by this many nats. */
static const double STATES_MARGIN = 10;
/* Further parts have not been seen to gain states more than this for each sample. */
static const double STATES_SLACK = 0.04;

static void constrain(fl_contest *c, fl_model_name fixed)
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

/* `bare` gets the model with no parts, and its evidence. */
static fl_status grow_free_levels(fl_contest *c, double period, fl_account *bare)
{
    unsigned needed = c->needed[0] | c->needed[1];
    c->standings[0].evidence = c->standings[1].evidence = c->leader->evidence = -INFINITY;
    c->trial->model = (fl_model){.insists = needed,
                                 .levels = fl_free_levels_guess(c->data),
                                 .cycles = {{.period = period, .given = period > 0}}};
    FL_TRY(fl_contest_challenge(c, -INFINITY));
    if (!isfinite(c->leader->evidence))
        return FL_ERANGE;
    FL_TRY(fl_contest_promote(c));
    bare->model = c->best->model;
    bare->evidence = c->best->evidence;
    bool evident = !needed && fl_steps_are_evident(&c->data->series, c->best);
    return fl_contest_grow(c, evident ? FL_UNEVEN | FL_MODES : FL_ALL_PARTS & ~FL_SPLINE);
}

/* A filter that starts from the tall steps takes frequent ones for its own noise. So if one wins
 * with a drift or odd errors, it is also started from all the steps of the bare account. */
static fl_status grow_filter_from_steps(fl_contest *c, const fl_account *bare, double rival)
{
    bool seen;
    c->trial->model = bare->model;
    FL_TRY(fl_account_decode(c->ctx, c->data, c->trial));
    fl_model_toggle(&c->trial->model, FL_PART_FILTER);
    FL_TRY(fl_estimate_parts(c->ctx, c->data, FL_FILTER, 0, c->trial, &seen));
    c->best->evidence = c->leader->evidence = -INFINITY;
    if (seen)
        FL_TRY(fl_contest_challenge(c, bare->evidence));
    if (!(c->leader->evidence > bare->evidence))
        return FL_OK;
    FL_TRY(fl_contest_promote(c));
    return c->best->evidence > rival
               ? fl_contest_grow(c, FL_ALL_PARTS & ~(FL_SPLINE | FL_CORRELATIONS))
               : FL_OK;
}

/* States are hard to find beneath a filter or a baseline, so they start both with what the free
 * levels found and without it. Leaves the best account at minus infinity if there are none. */
static fl_status grow_states(fl_contest *c, const fl_account *free, double bare, size_t wanted)
{
    size_t n = c->data->series.n;
    unsigned found = free->model.parts, needed = c->needed[0] | c->needed[1];
    unsigned borrowed = (found & (FL_CYCLE | FL_FILTER)) | (found & FL_DRIFTS ? FL_SPLINE : 0);
    double rival = wanted ? -INFINITY : free->evidence - STATES_SLACK * (double)n;
    c->best->evidence = c->leader->evidence = -INFINITY;
    for (unsigned parts = borrowed;; parts = 0) {
        bool seen;
        fl_account_copy(n, free, c->trial);
        c->trial->model.parts = parts;
        c->trial->model.recurring = true;
        c->trial->model.wanted_states = wanted;
        c->trial->decoded = false;
        FL_TRY(fl_estimate_parts(c->ctx, c->data, FL_SPLINE, FL_SPLINE, c->trial, &seen));
        /* Bare states that beat bare free levels may gain as much from a filter as those did. */
        if (!parts && found & FL_FILTER && !(c->leader->evidence > rival))
            rival = fmin(rival, bare);
        FL_TRY(fl_contest_challenge(c, rival));
        if (!parts)
            break;
    }
    if (!(c->leader->evidence > rival))
        return FL_OK;
    FL_TRY(fl_contest_promote(c));
    FL_TRY(fl_contest_grow(c, FL_VIEW_PARTS));
    /* A part that free levels could take and states could not. */
    if (!wanted &&
        __builtin_popcount(c->best->model.parts & needed) < __builtin_popcount(found & needed))
        c->best->evidence = -INFINITY;
    return FL_OK;
}

fl_status fl_choose(fl_scratch *scratch, const fl_view *data, fl_model_name fixed, double period,
                    fl_choice *choice)
{
    fl_view view = *data;
    fl_account accounts[4], bare;
    for (size_t k = 0; k < 4; k++)
        FL_TRY(fl_account_init(scratch, view.series.n, FL_ALL_PARTS, &accounts[k]));
    fl_contest c = {scratch->ctx, &view, .best = &accounts[0], &accounts[1], &accounts[2]};
    constrain(&c, fixed);

    FL_TRY(grow_free_levels(&c, period, &bare));
    if (fl_sets_aside_too_many(&view.series, c.best))
        FL_TRY(fl_widen_noise(c.ctx, &view.series, c.best, &view.floor));
    if (view.floor > data->floor)
        FL_TRY(grow_free_levels(&c, period, &bare));
    fl_account *winner = c.best;
    c.best = &accounts[3];
    if (fl_has(&winner->model, FL_FILTER) &&
        (fl_has(&winner->model, FL_DRIFTS) || !fl_leaves_normal(&view.series, winner))) {
        FL_TRY(grow_filter_from_steps(&c, &bare,
                                      winner->evidence - STATES_SLACK * (double)view.series.n));
        fl_account *other = c.best;
        if (other->evidence > winner->evidence)
            c.best = winner, winner = other;
    }
    if (fixed.states > 0)
        c.standings[0].evidence = c.standings[1].evidence = -INFINITY;
    if (fixed.states > 0 || (fixed.states == FL_STATES_AUTO && fl_may_switch(&view.series, winner)))
        FL_TRY(grow_states(&c, winner, bare.evidence, fixed.states > 0 ? (size_t)fixed.states : 0));
    if (c.best->evidence > (fixed.states > 0 ? -INFINITY : winner->evidence + STATES_MARGIN))
        winner = c.best;
    else
        FL_TRY(fl_account_calibrate(c.ctx, &view, winner));

    const fl_standing *other =
        &c.standings[fl_same_name(fl_name_of(&winner->model), c.standings[0].name)];
    *choice = (fl_choice){*winner, other->name, winner->evidence - other->evidence, view.floor};
    return FL_OK;
}
