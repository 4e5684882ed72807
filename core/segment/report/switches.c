/* A switch between states is as sure as the less sure of its two dwells. The chance of the new
 * state rises across it, and that rise is the distribution of its place. */
#include "core/segment/jumps/interval.h"
#include "core/segment/report/assess.h"

/* The chance of a level, which twins share. */
static double chance_of(const fl_markov *markov, const float *chances, uint8_t state)
{
    double chance = 0;
    for (size_t k = 0; k < markov->count; k++)
        chance += markov->mean[k] == markov->mean[state] ? chances[k] : 0;
    return chance;
}

static double surest(const fl_candidate *candidate, const float (*chances)[FL_LANES],
                     const fl_cursor *at)
{
    double most = 0;
    for (size_t i = at->start; i < at->end && most < 1; i++)
        most = fmax(most,
                    chance_of(&candidate->model.states, chances[i], candidate->state[at->start]));
    return fmin(most, 1);
}

/* How far the switch at `place` has gone by reading i, from 0 to 1. A third state is half way. */
static double progress(const fl_candidate *candidate, const float (*chances)[FL_LANES],
                       size_t place, size_t i)
{
    const fl_markov *markov = &candidate->model.states;
    return (1 + chance_of(markov, chances[i], candidate->state[place]) -
            chance_of(markov, chances[i], candidate->state[place - 1])) /
           2;
}

static fl_interval place_switch(const fl_candidate *candidate, const float (*chances)[FL_LANES],
                                size_t start, size_t place, size_t end, double *mass)
{
    size_t low = place, high = place;
    double early = progress(candidate, chances, place, place - 1),
           late = progress(candidate, chances, place, place);
    mass[place] = fmax(late - early, 0);
    while (low - 1 > start &&
           (mass[low - 1] = early - progress(candidate, chances, place, low - 2)) > 0)
        early -= mass[--low];
    while (high + 1 < end &&
           (mass[high + 1] = progress(candidate, chances, place, high + 1) - late) > 0)
        late += mass[++high];
    fl_interval found = fl_credible_interval(high + 1 - low, mass + low, place - low);
    return (fl_interval){low + found.low, low + found.high};
}

fl_status fl_assess_switches(const fl_context *ctx, const fl_draft *draft,
                             const float (*chances)[FL_LANES], const fl_jumps *jumps)
{
    FL_SCRATCH(scratch, ctx);
    const fl_candidate *candidate = draft->candidate;
    double *mass = fl_scratch_take(&scratch, draft->data->series.n, sizeof *mass), before = 0;
    if (!mass)
        return FL_ENOMEM;
    size_t k = 0, start = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at); start = at.start) {
        double own =
            candidate->state[at.start] < FL_MOST_STATES ? surest(candidate, chances, &at) : 0;
        if (at.start > at.first && fl_is_switch(candidate, at.start)) {
            fl_interval found = place_switch(candidate, chances, start, at.start, at.end, mass);
            jumps->index[k] = (uint32_t)at.start;
            jumps->low[k] = (uint32_t)found.low;
            jumps->high[k] = (uint32_t)found.high;
            jumps->std_error[k] = NAN;
            jumps->probability[k] = fmin(before, own);
        }
        k += at.start > at.first;
        before = own;
    }
    return FL_OK;
}
