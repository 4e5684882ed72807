/* The boundaries and the noise are each fitted given the other, in rounds. All channels start as
 * white, and only those that prove otherwise pay for a model of their own. */
#include "core/segment/joint/boundaries.h"

#include "core/segment/joint/channel.h"
#include "core/segment/joint/dependence.h"
#include "core/segment/joint/factors.h"
#include "core/segment/joint/jumps.h"
#include "core/segment/joint/outliers.h"
#include "core/segment/joint/search.h"
#include "core/segment/joint/stairs.h"

/* White noise takes one round, and most other noise three or four. The first few look for stairs,
 * which loses faint jumps that later rounds win back. */
enum { MOST_ROUNDS = 7, STAIRS_ROUNDS = 3 };
/* After those, a change of the count by this share is not worth another round. */
static const double STEADY = 0.01;

static fl_status model_channel(void *shared, size_t c, size_t worker)
{
    (void)worker;
    fl_panel *panel = shared;
    fl_channel *channel = &panel->channels[c];
    if (!channel->needs_model || channel->has_model)
        return FL_OK;
    FL_SCRATCH(scratch, panel->ctx);
    fl_observed observed;
    FL_TRY(fl_observe(&scratch, fl_panel_row(panel, c), &observed));
    return fl_channel_model(panel, &observed, channel);
}

/* Sets *any if a channel gets a model. */
static fl_status model_channels(fl_panel *panel, bool *any)
{
    for (size_t c = 0; c < panel->count; c++)
        if (panel->channels[c].needs_model && !panel->channels[c].has_model) {
            *any = true;
            return fl_parallel_for(panel->ctx, panel->count, model_channel, panel);
        }
    return FL_OK;
}

/* Searches, and goes on without the samples that got segments of their own. */
static fl_status search_robustly(fl_panel *panel, fl_panel *rotated, fl_boundaries *boundaries)
{
    FL_SCRATCH(scratch, panel->ctx);
    const fl_panel *searched = rotated->channels ? rotated : panel;
    uint8_t *times = fl_scratch_zeroed(&scratch, panel->n, sizeof *times);
    if (!times)
        return FL_ENOMEM;
    /* Among states, such a segment is a short dwell. */
    bool recurs = fl_most_states(panel, rotated)->own_states > 0;
    for (int round = 0;; round++) {
        FL_TRY(fl_joint_search(searched, 1, round > 0, boundaries));
        if (recurs || round == MOST_ROUNDS || !fl_mark_excursions(searched, boundaries, times))
            return FL_OK;
        FL_TRY(fl_drop_excursions(panel, boundaries, times));
        if (rotated->channels)
            FL_TRY(fl_drop_excursions(rotated, boundaries, times));
    }
}

static fl_status rotate(const fl_panel *panel, const fl_boundaries *boundaries, double *rows,
                        fl_panel *rotated)
{
    fl_panel_release(rotated);
    FL_TRY(fl_separate_factors(panel, boundaries, rows, rotated));
    return rotated->channels ? fl_fit_dependence(rotated, boundaries, &(bool){false}) : FL_OK;
}

/* Fits the noise to the boundaries, and says whether they must be sought again. The stairs that a
 * search in white noise makes of a curve would hide that curve, so if there are signs of them, the
 * noise is fitted within the sharp jumps alone. */
static fl_status refit_noise(fl_panel *panel, const fl_boundaries *boundaries, bool seeks_stairs,
                             double *rows, fl_panel *rotated, bool *changed)
{
    FL_SCRATCH(scratch, panel->ctx);
    *changed = rotated->channels;
    FL_TRY(fl_fit_dependence(panel, boundaries, changed));
    fl_boundaries kept = *boundaries;
    if (seeks_stairs)
        fl_check_channels(panel, boundaries);
    if (seeks_stairs && (fl_may_drift(panel->options) || fl_may_correlate(panel->options)))
        FL_TRY(fl_drop_stairs(&scratch, panel, boundaries, &kept));
    bool again = kept.segments < boundaries->segments;
    FL_TRY(model_channels(panel, &again));
    if (again)
        FL_TRY(fl_fit_dependence(panel, &kept, changed));
    FL_TRY(rotate(panel, &kept, rows, rotated));
    *changed |= again || rotated->channels;
    return FL_OK;
}

static uint64_t hash_of(const fl_boundaries *boundaries)
{
    uint64_t hash = 0;
    for (size_t k = 0; k <= boundaries->segments; k++)
        hash = hash * 0x9E3779B97F4A7C15U + boundaries->at[k];
    return hash;
}

fl_status fl_joint_find_boundaries(fl_panel *panel, double *rows, fl_panel *rotated,
                                   fl_boundaries *boundaries)
{
    bool changed = true;
    FL_TRY(model_channels(panel, &changed));
    for (size_t c = 0; c < panel->count; c++)
        panel->channels[c].may_have_stairs = false;
    for (uint64_t round = 1, before = 0, count = 0; changed; round++) {
        FL_TRY(search_robustly(panel, rotated, boundaries));
        uint64_t now = hash_of(boundaries);
        bool steady = round > STAIRS_ROUNDS &&
                      fabs((double)boundaries->segments - (double)count) <= STEADY * (double)count;
        if (round == MOST_ROUNDS || now == before || steady) {
            FL_TRY(fl_fit_dependence(panel, boundaries, &changed));
            break;
        }
        before = now, count = boundaries->segments;
        FL_TRY(refit_noise(panel, boundaries, round <= STAIRS_ROUNDS, rows, rotated, &changed));
    }
    const fl_panel *searched = rotated->channels ? rotated : panel;
    if (panel->options->min_length > 1)
        FL_TRY(fl_joint_search(searched, panel->options->min_length, false, boundaries));
    FL_TRY(fl_centre_jumps(searched, boundaries));
    bool has_events = false;
    FL_TRY(fl_restore_events(panel, searched, boundaries, &has_events));
    return has_events && rotated->channels ? rotate(panel, boundaries, rows, rotated) : FL_OK;
}
