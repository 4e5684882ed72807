/* A regular staircase is exactly a sawtooth on a trend, and a square wave is a cycle. The
 * likelihood prefers those models, as they pay for no jump. A person sees steps. */
#include <math.h>

#include "core/segment/report/draft.h"

/* The baseline is stairs if it has rises of at least SHARP sigmas, and all its other changes add up
 * to under a share FLAT of theirs. */
static const double SHARP = 2.5, FLAT = 0.25;
/* Rises fewer samples apart are a spike, or the flanks of a fast sine. Rises that take a single
 * sample may be one closer. */
enum { SHORTEST_STAIR = 4 };

/* The baseline's change into sample i; 0 outside the signal and where a segment starts anyway. */
static double change_at(const fl_draft *draft, size_t i)
{
    const fl_candidate *candidate = draft->candidate;
    if (i == 0 || i >= draft->data->series.n || candidate->last[i - 1])
        return 0;
    return fl_candidate_baseline(candidate, i) - fl_candidate_baseline(candidate, i - 1);
}

/* The size of the stair at i, or 0. It may be blurred over two samples, and lies at the steeper. */
static double stair_at(const fl_draft *draft, size_t i)
{
    double side = copysign(1, change_at(draft, i)), own = side * change_at(draft, i);
    double before = side * change_at(draft, i - 1), after = side * change_at(draft, i + 1);
    double size = own + fmax(fmax(before, after), 0);
    bool sharp = size * size > SHARP * SHARP * (fmin(draft->noise, 1) + draft->data->floor);
    return sharp && own > before && own >= after ? size : 0;
}

void fl_draft_cycle_to_steps(fl_draft *draft)
{
    fl_candidate *candidate = draft->candidate;
    size_t n = draft->data->series.n, count = 0, crowded = 0, before = 0;
    double variation = 0, stairs = 0;
    for (size_t i = 1; i < n; i++) {
        double size = stair_at(draft, i);
        variation += fabs(change_at(draft, i));
        stairs += size;
        if (size > 0) {
            crowded += count++ > 0 && i - before + (fabs(change_at(draft, i)) > (1 - FLAT) * size) <
                                          SHORTEST_STAIR;
            before = i;
        }
    }
    if (count < 2 || 2 * crowded > count || variation - stairs > FLAT * stairs)
        return;
    /* Backwards and two samples late, so that a new end hides no neighbour's change. */
    bool pending[2] = {false, false};
    for (size_t i = n + 1; i-- > 0;) {
        bool stair = i > 1 && stair_at(draft, i - 1) > 0;
        if (pending[i % 2])
            candidate->last[i] = true;
        pending[i % 2] = stair;
    }
    for (size_t i = 0; i < n; i++)
        draft->y[i] += fl_candidate_baseline(candidate, i);
    candidate->model.parts &= ~(unsigned)(FL_CYCLE | FL_DRIFTS);
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        fl_draft_level(draft, at.start, at.end);
}
