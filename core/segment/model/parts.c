#include "core/segment/model/parts.h"

#include <math.h>

static const struct {
    fl_estimator *estimate;
    unsigned replaces;
} parts[FL_PARTS] = {
    [FL_PART_CYCLE] = {fl_estimate_cycle, 0},
    [FL_PART_SPLINE] = {fl_estimate_spline, 0},
    [FL_PART_UNEVEN] = {fl_estimate_uneven, 0},
    [FL_PART_FILTER] = {fl_estimate_filter, FL_WAVE | FL_LAG},
    [FL_PART_MODES] = {fl_estimate_modes, 0},
    [FL_PART_WAVE] = {fl_estimate_wave, FL_FILTER | FL_LAG},
    [FL_PART_LAG] = {fl_estimate_lag, FL_FILTER | FL_WAVE},
    [FL_PART_WALK] = {fl_estimate_walk, 0},
    [FL_PART_SLOPE] = {fl_estimate_slope, 0},
    [FL_PART_DIRECTED] = {fl_estimate_directed, 0},
};

fl_status fl_pick_start(const fl_context *ctx, const fl_view *data, const fl_free_levels *starts,
                        fl_candidate *candidate)
{
    FL_SCRATCH(scratch, ctx);
    fl_view view;
    FL_TRY(fl_candidate_view(&scratch, data, candidate, &view));
    return fl_free_levels_pick(ctx, &view, starts, &candidate->model.levels,
                               &candidate->start_likelihood);
}

void fl_model_toggle(fl_model *model, fl_part_id part)
{
    model->parts = (model->parts & ~parts[part].replaces) ^ FL_WITH(part);
    bool *used = model->levels.used;
    model->levels.lagged = model->parts & FL_LAG;
    used[FL_WAVE_SIZE] = used[FL_MEMORY] = model->parts & (FL_WAVE | FL_LAG);
    used[FL_MODE] = used[FL_OUTLIER_WIDTH] = model->parts & FL_MODES;
    used[FL_WALK_SIZE] = model->parts & FL_WALK;
    used[FL_JUMP_MEAN] = model->parts & FL_DIRECTED;
    used[FL_BEND] = model->parts & FL_SLOPE;
}

fl_status fl_estimate_parts(const fl_context *ctx, const fl_view *data, unsigned which,
                            unsigned fresh, fl_candidate *candidate, bool *seen)
{
    *seen = true;
    /* The search for states fits its own wave. */
    which &= candidate->model.recurring ? FL_VIEW_PARTS : FL_ALL_PARTS;
    for (fl_part_id part = 0; part < FL_PARTS && *seen; part++)
        if (candidate->model.parts & which & FL_WITH(part)) {
            if (fl_should_stop(ctx))
                return FL_ESTOPPED;
            FL_TRY(parts[part].estimate(ctx, data, fresh & FL_WITH(part), candidate));
            *seen = isfinite(candidate->model.costs[part]);
        }
    return FL_OK;
}
