#include "core/segment/changes/cycle.h"

#include "core/base/sum.h"
#include "core/segment/choice/long.h"
#include "core/segment/model/parts.h"

/* The mean of up to `reach` samples on each side, and as many on one as on the other. */
static void average_nearby(const fl_series *series, const double *from, size_t reach, double *to)
{
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), end = fl_group_start(series, g + 1);
        fl_sum sum = {0};
        for (size_t i = first, low = first, high = first; i < end; i++) {
            size_t side = i - first < end - 1 - i ? i - first : end - 1 - i;
            side = side < reach ? side : reach;
            for (; high <= i + side; high++)
                fl_sum_add(&sum, from[high]);
            for (; low < i - side; low++)
                fl_sum_add(&sum, -from[low]);
            to[i] = fl_sum_value(sum) / (double)(high - low);
        }
    }
}

fl_status fl_fit_estimate_cycle(fl_change_fit *fit)
{
    FL_SCRATCH(scratch, fit->scratch->ctx);
    const fl_model *model = &fit->candidate.model;
    bool known = model->cycles_sought == FL_MOST_CYCLES;
    FL_TRY(fl_fit_reserve(fit, &fit->candidate.cycle));
    if (!known)
        FL_TRY(fl_estimate_cycle(scratch.ctx, &fit->data, true, &fit->candidate));
    double period = model->cycles[0].harmonics > 0 ? model->cycles[0].period : 0;
    if (model->cycles[1].harmonics > 0)
        period = fmin(period, model->cycles[1].period);
    /* In the differences, a slow cycle is lost beside one noisy sample, and boundaries would take
     * up its errors for good. So it is fitted to the readings smoothed twice, over too little of a
     * period to lower it. */
    fl_view smooth = fit->data;
    size_t n = smooth.series.n, reach = (size_t)fmin(period / FL_SLOW_CYCLE, (double)n);
    if (reach > 0) {
        double *once = fl_scratch_take(&scratch, n, 2 * sizeof *once);
        if (!once)
            return FL_ENOMEM;
        average_nearby(&smooth.series, smooth.series.y, reach, once);
        average_nearby(&smooth.series, once, reach, once + n);
        smooth.series.y = once + n;
    }
    return known || reach > 0 ? fl_estimate_cycle(scratch.ctx, &smooth, true, &fit->candidate)
                              : FL_OK;
}

fl_status fl_fit_find_long_periods(fl_change_fit *fit, bool required, bool *found)
{
    FL_SCRATCH(scratch, fit->scratch->ctx);
    fl_view blocks;
    fl_candidate coarse;
    *found = false;
    bool made;
    FL_TRY(fl_block_means(&scratch, &fit->data, &fit->candidate, &blocks, &made));
    if (!made)
        return FL_OK;
    size_t length = fit->data.series.n / FL_BLOCKS + 1;
    double *time = fl_scratch_take(&scratch, blocks.series.n, sizeof *time);
    if (!time)
        return FL_ENOMEM;
    for (size_t k = 0; k < blocks.series.n; k++)
        time[k] = blocks.time[k] / (double)length;
    blocks.time = time;
    FL_TRY(fl_candidate_init(&scratch, blocks.series.n, FL_CYCLE, &coarse));
    coarse.model.required = required ? FL_CYCLE : 0;
    FL_TRY(fl_estimate_cycle(scratch.ctx, &blocks, true, &coarse));
    if (!isfinite(coarse.model.costs[FL_PART_CYCLE]))
        return FL_OK;
    fl_model *model = &fit->candidate.model;
    model->cycles_sought = FL_MOST_CYCLES;
    for (size_t k = 0; k < FL_MOST_CYCLES; k++) {
        model->cycles[k] = coarse.model.cycles[k];
        model->cycles[k].period *= (double)length;
    }
    *found = true;
    return FL_OK;
}
