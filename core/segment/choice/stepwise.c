#include "core/segment/choice/stepwise.h"

#include "core/segment/choice/adequacy.h"
#include "core/segment/model/parts.h"
#include "core/segment/search/states.h"

/* Backfitting estimates the parts and the levels from each other in turn. Its gains shrink fast, so
 * it ends after so many rounds, or after one that gains under SMALL_GAIN nats. */
enum { MOST_BACKFITS = 3 };
static const double SMALL_GAIN = 10;

/* A part is not fitted if its starting log-likelihood trails the leading part's by BEHIND nats,
 * plus BEHIND_PER_SAMPLE for each sample. Fitting would not make that up. */
static const double BEHIND = 10, BEHIND_PER_SAMPLE = 0.03;

/* A slope whose bends are this share of the noise turns within about ten samples. It can then
 * follow a walk closely enough to leave white residuals. */
static const double ROUGH = 0.01;

fl_model_name fl_name_of(const fl_model *model)
{
    fl_model_name name = {FL_NOISE_INDEPENDENT, FL_BASELINE_FLAT, FL_STATES_FREE};
    if (model->parts & (FL_CORRELATIONS | FL_UNEVEN))
        name.noise = model->parts & FL_CORRELATIONS ? FL_NOISE_CORRELATED : FL_NOISE_UNEVEN;
    if (model->parts & (FL_CYCLE | FL_DRIFTS))
        name.baseline = model->parts & FL_CYCLE ? FL_BASELINE_CYCLE : FL_BASELINE_DRIFT;
    if (model->recurring)
        name.states = (int)fl_states_levels(&model->states);
    return name;
}

static void swap(fl_candidate **a, fl_candidate **b)
{
    fl_candidate *first = *a;
    *a = *b;
    *b = first;
}

void fl_rank_model(fl_ranked_model top_two[2], fl_ranked_model entry)
{
    bool renamed = !fl_same_name(entry.name, top_two[0].name);
    if (entry.evidence > top_two[0].evidence) {
        top_two[1] = top_two[!renamed];
        top_two[0] = entry;
    } else if (renamed && entry.evidence > top_two[1].evidence) {
        top_two[1] = entry;
    }
}

fl_status fl_stepwise_try(fl_stepwise *c, double rival)
{
    fl_candidate *trial = c->trial;
    FL_TRY(fl_candidate_fit(c->ctx, c->data, fmax(rival, c->leader->evidence), trial));
    unsigned parts = trial->model.parts;
    if ((!c->needed[0] || parts & c->needed[0]) && (!c->needed[1] || parts & c->needed[1]))
        fl_rank_model(c->top_two, (fl_ranked_model){fl_name_of(&trial->model), trial->evidence});
    for (fl_part_id part = 0; !trial->model.recurring && part < FL_PARTS; part++) {
        fl_alternative *best = &c->wandering[part];
        if (parts & FL_WANDERING & FL_WITH(part) &&
            (!best->parts || trial->evidence > best->evidence))
            *best = (fl_alternative){parts, trial->model.levels, trial->evidence};
    }
    if (trial->evidence > c->leader->evidence)
        swap(&c->leader, &c->trial);
    return FL_OK;
}

fl_status fl_stepwise_accept(fl_stepwise *c)
{
    for (int round = 0;; round++) {
        double gain = c->leader->evidence - c->best->evidence;
        swap(&c->best, &c->leader);
        FL_TRY(fl_candidate_decode(c->ctx, c->data, c->best));
        if (!(c->best->model.parts & FL_BACKFITTED) || round == MOST_BACKFITS ||
            (round > 0 && gain < SMALL_GAIN))
            return FL_OK;
        bool seen;
        fl_candidate_copy(c->data->series.n, c->best, c->trial);
        c->leader->evidence = c->best->evidence;
        FL_TRY(fl_estimate_parts(c->ctx, c->data, FL_BACKFITTED, 0, c->trial, &seen));
        if (seen)
            FL_TRY(fl_stepwise_try(c, -INFINITY));
        if (!(c->leader->evidence > c->best->evidence))
            return FL_OK;
    }
}

/* Makes the trial the best candidate with one part added or dropped, and estimates what is new. */
static fl_status propose(fl_stepwise *c, fl_part_id part, bool *seen)
{
    fl_candidate *trial = c->trial;
    fl_candidate_copy(c->data->series.n, c->best, trial);
    unsigned fresh = FL_WITH(part) & ~trial->model.parts;
    fl_model_toggle(&trial->model, part);
    trial->start_likelihood = INFINITY;
    /* A new view of the data moves the maxima of the search's own parts. */
    unsigned which = fresh & FL_VIEW_PARTS ? fresh | ~(unsigned)FL_BACKFITTED : fresh;
    FL_TRY(fl_estimate_parts(c->ctx, c->data, which, fresh, trial, seen));
    /* A part that shows no sign is not tried again, unless a cycle may yet be found to have hidden
     * it. */
    if (!*seen && (c->absent | fresh) & FL_CYCLE)
        c->absent |= fresh;
    return FL_OK;
}

/* Fits the proposed models in order of their log-likelihood at the start, so that the
 * later ones can give up early. Their new parts leave the view alone, so the model is all that
 * differs. */
static fl_status try_in_order(fl_stepwise *c, const fl_model *models, double *start_likelihoods)
{
    double least = -INFINITY, slack = BEHIND + BEHIND_PER_SAMPLE * (double)c->data->series.n;
    for (;;) {
        fl_part_id next = 0;
        for (fl_part_id part = 0; part < FL_PARTS; part++)
            next = start_likelihoods[part] > start_likelihoods[next] ? part : next;
        if (!(start_likelihoods[next] > least))
            return FL_OK;
        double start_likelihood = start_likelihoods[next], lead = c->leader->evidence;
        start_likelihoods[next] = -INFINITY;
        fl_candidate_copy(c->data->series.n, c->best, c->trial);
        c->trial->model = models[next];
        FL_TRY(fl_stepwise_try(c, -INFINITY));
        /* Only a start that went on to lead sets the bar for the others. */
        if (isfinite(start_likelihood) && c->leader->evidence > lead)
            least = fmax(least, start_likelihood - slack);
    }
}

/* Toggles each of the offered parts in turn, and keeps the best change if it beats `bar`. */
static fl_status change_one(fl_stepwise *c, unsigned offered, double bar, unsigned *changed)
{
    fl_model models[FL_PARTS];
    double start_likelihoods[FL_PARTS];
    c->leader->evidence = bar;
    for (fl_part_id part = 0; part < FL_PARTS; part++) {
        bool seen = false;
        start_likelihoods[part] = -INFINITY;
        if (offered & FL_WITH(part))
            FL_TRY(propose(c, part, &seen));
        if (seen && FL_WITH(part) & FL_VIEW_PARTS) {
            FL_TRY(fl_stepwise_try(c, -INFINITY));
        } else if (seen) {
            models[part] = c->trial->model;
            start_likelihoods[part] = c->trial->start_likelihood;
        }
    }
    FL_TRY(try_in_order(c, models, start_likelihoods));
    *changed = c->leader->evidence > bar ? c->best->model.parts ^ c->leader->model.parts : 0;
    return *changed ? fl_stepwise_accept(c) : FL_OK;
}

fl_status fl_stepwise_add_parts(fl_stepwise *c, unsigned offered)
{
    unsigned changed, newest = 0, needed = c->needed[0] | c->needed[1];
    for (size_t k = 0; k < 2; k++)
        if (c->needed[k] && !(c->best->model.parts & c->needed[k]))
            FL_TRY(change_one(c, c->needed[k] & offered, -INFINITY, &changed));
    offered &= c->allowed;
    do {
        const fl_candidate *best = c->best;
        unsigned untried = offered & ~best->model.parts & ~c->absent;
        unsigned needless = FL_CORRELATIONS | FL_DRIFTS;
        /* A few jumps can whiten slow waves, a gentle slope or slow edges. */
        if ((best->model.parts | FL_UNEVEN) == FL_UNEVEN)
            needless = FL_FILTER | FL_WALK;
        if (fl_free_levels_value(&best->model.levels, FL_BEND) >
            ROUGH * fl_free_levels_value(&best->model.levels, FL_WHITE))
            needless &= ~(unsigned)FL_WALK;
        if (!best->model.recurring && fl_leaves_white(&c->data->series, best))
            untried &= ~needless;
        FL_TRY(change_one(c, untried, best->evidence, &changed));
        offered &= ~changed;
        newest = changed ? changed : newest;
    } while (changed);
    /* A part may have stood in for one that came later. */
    unsigned spare = c->best->model.parts & ~(needed | newest | FL_VIEW_PARTS);
    spare = c->best->model.recurring ? 0 : spare;
    return change_one(c, spare, c->best->evidence, &changed);
}
