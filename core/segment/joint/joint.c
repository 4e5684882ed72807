#include "core/segment/joint/joint.h"

#include <string.h>

#include "core/segment/joint/boundaries.h"
#include "core/segment/joint/channel.h"
#include "core/segment/joint/jumps.h"
#include "core/segment/joint/plain.h"
#include "core/segment/joint/table.h"
#include "core/segment/segment.h"

static bool is_valid(const fl_series *series, size_t count, const fl_segment_options *options)
{
    if (count == 0 || count > FL_MAX_CHANNELS || series->n > FL_MAX_SAMPLES / count ||
        (count > 1 && options->changes != FL_CHANGE_LEVEL) ||
        isfinite(options->outlier_threshold) ||
        (fl_selects_plain(options) && options->strictness != 1))
        return false;
    fl_series row = *series;
    for (size_t c = 0; c < count; c++, row.y += row.n)
        if (!fl_segment_accepts(&row, options))
            return false;
    return true;
}

static fl_status screen_channel(void *shared, size_t c, size_t worker)
{
    (void)worker;
    fl_panel *panel = shared;
    FL_SCRATCH(scratch, panel->ctx);
    fl_observed observed;
    FL_TRY(fl_observe(&scratch, fl_panel_row(panel, c), &observed));
    return fl_channel_screen(panel, &observed, 0, &panel->channels[c]);
}

static fl_status fit(fl_scratch *scratch, fl_panel *panel, fl_panel *rotated, double *x,
                     fl_segmentation *fits)
{
    const fl_segment_options *options = panel->options;
    fl_boundaries boundaries = {0, fl_scratch_take(scratch, panel->n + 1, sizeof *boundaries.at)};
    if (!boundaries.at)
        return FL_ENOMEM;
    FL_TRY(fl_parallel_for(panel->ctx, panel->count, screen_channel, panel));
    double penalty = NAN;
    fl_joint_states states = {0};
    if (fl_selects_plain(options)) {
        FL_TRY(fl_joint_fit_plain(panel, &boundaries, &penalty));
    } else {
        FL_TRY(fl_joint_find_boundaries(panel, x, rotated, &boundaries));
        FL_TRY(fl_joint_find_states(scratch, panel, rotated, x, &boundaries, &states));
    }
    bool recurs = states.markov.count > 0;
    const fl_panel *searched = rotated->channels && !recurs ? rotated : panel;
    size_t found = boundaries.segments;
    /* A further jump within a dwell would have no size. */
    double strictness = recurs ? fmax(options->strictness, 1) : options->strictness;
    FL_TRY(fl_select_jumps(panel, searched, strictness, &boundaries));
    if (recurs)
        fl_joint_merge_dwells(panel, &states, &boundaries);
    if (options->wants & FL_WANT_JUMPS) {
        FL_TRY(
            fl_jumps_reserve(panel->ctx, boundaries.segments - panel->n_groups, 1, &fits->jumps));
        FL_TRY(fl_weigh_jumps(searched, &boundaries, &fits->jumps));
        if (recurs)
            FL_TRY(fl_joint_weigh_switches(panel, &boundaries, &states, &fits->jumps));
    }
    FL_TRY(fl_joint_tabulate(panel, &boundaries, &states, x, fits));
    if (fl_selects_plain(options) && boundaries.segments == found)
        fl_joint_price(panel, x, penalty, fits);
    return FL_OK;
}

fl_status fl_segment_joint(const fl_context *ctx, const fl_series *series, size_t count,
                           const fl_segment_options *options, double *x, fl_segmentation *fits)
{
    memset(fits, 0, count * sizeof *fits);
    if (!is_valid(series, count, options))
        return FL_EINVAL;
    if (count == 1 && !fl_selects_plain(options)) {
        fl_segment_options alone = *options;
        alone.wants &= options->changes & FL_CHANGE_NOISE ? ~0U : ~(unsigned)FL_WANT_SIGMAS;
        fl_status status = fl_segment(ctx, series, &alone, x, fits);
        fits->penalty = fits->outlier_threshold = fits->objective = NAN;
        return status;
    }
    FL_SCRATCH(scratch, ctx);
    fl_panel panel, rotated = {0};
    fl_status status = fl_panel_init(&scratch, series, count, options, &panel);
    if (status == FL_OK)
        status = fit(&scratch, &panel, &rotated, x, fits);
    fl_panel_release(&rotated);
    fl_panel_release(&panel);
    for (size_t c = 0; status != FL_OK && c < count; c++)
        fl_segmentation_free(ctx, &fits[c]);
    return status;
}
