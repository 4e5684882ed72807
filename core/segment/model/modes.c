/* Noise with a second mode, such as the timings of a cache's misses: the outliers get a place and a
 * width of their own, and may be half of the samples. */
#include <math.h>

#include "core/base/select.h"
#include "core/segment/model/parts.h"

/* The modes show if the largest differences are this many times what the smallest suggest. */
static const double DISTINCT = 1.6;
/* In fewer samples, any edge would pass for a mode. */
enum { FEWEST_SAMPLES = 40 };

fl_status fl_estimate_modes(const fl_context *ctx, const fl_view *data, bool fresh,
                            fl_candidate *candidate)
{
    if (!fresh)
        return FL_OK;
    candidate->model.costs[FL_PART_MODES] = INFINITY;
    if (data->series.n < FEWEST_SAMPLES)
        return FL_OK;
    FL_SCRATCH(scratch, ctx);
    fl_view view;
    FL_TRY(fl_candidate_view(&scratch, data, candidate, &view));
    size_t n = view.series.n - 1;
    double *gaps = fl_scratch_take(&scratch, n + 1, sizeof *gaps);
    if (!gaps)
        return FL_ENOMEM;
    for (size_t i = 0; i < n; i++)
        gaps[i] = fabs(view.series.y[i + 1] - view.series.y[i]) / sqrt(fl_view_variance(&view, i));
    /* The quantiles of the difference of two standard normals are 0.36 and 2.77. */
    double noise = fmax(fl_select(n, gaps, n / 5) / 0.36, sqrt(view.floor));
    double distance = fl_select(n, gaps, n - 1 - n / 20);
    bool distinct = distance > DISTINCT * 2.77 * noise;
    candidate->model.costs[FL_PART_MODES] = distinct ? 0 : INFINITY;
    if (!distinct)
        return FL_OK;

    /* The starts' bits choose the side, how common the mode is, and its width. */
    fl_free_levels *levels = &candidate->model.levels, starts[FL_LANES];
    for (size_t k = 0; k < FL_LANES; k++) {
        starts[k] = *levels;
        starts[k].log[FL_JUMP_RATE] = log(2 / (double)view.series.n);
        starts[k].log[FL_JUMP_SIZE] = log(distance);
        starts[k].log[FL_WHITE] = log(k & 2 ? noise : noise / 1.5);
        starts[k].log[FL_OUTLIER_RATE] = log(k & 2 ? 0.1 : 0.35);
        starts[k].log[FL_OUTLIER_WIDTH] = log(k & 4 ? 1 : 3);
        starts[k].log[FL_MODE] = log(fmax(distance - noise, noise));
        starts[k].mode_below = k & 1;
    }
    return fl_free_levels_pick(ctx, &view, starts, levels, &candidate->start_likelihood);
}
