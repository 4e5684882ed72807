#include "core/segment/joint/smoother.h"

/* A missing sample repeats the one before it, with this weight. */
static const double MISSING_WEIGHT = 1e-6;
/* The outliers are left out already. */
static const double OUTLIER_RATE = 1e-12;

fl_status fl_smoother_init(fl_scratch *scratch, const fl_panel *panel, fl_smoother *smoother)
{
    size_t n = panel->n;
    double *numbers = fl_scratch_take(scratch, n, 4 * sizeof *numbers);
    bool *flags = fl_scratch_zeroed(scratch, n, 2 * sizeof *flags);
    fl_gain *gains = fl_scratch_take(scratch, n, sizeof *gains);
    if (!numbers || !flags || !gains)
        return FL_ENOMEM;
    *smoother = (fl_smoother){panel,           numbers, numbers + n, numbers + 2 * n,
                              numbers + 3 * n, flags,   flags + n,   gains};
    return FL_OK;
}

static fl_dynamics dynamics_of(const fl_variances *noise)
{
    fl_dynamics model = {.has_wave = noise->wave > 0, .has_slope = noise->slope > 0};
    for (size_t k = 0; k < FL_LANES; k++) {
        model.white[k] = noise->white, model.walk[k] = noise->walk, model.bend[k] = noise->bend;
        model.wave[k] = noise->wave * (1 - noise->rho * noise->rho), model.rho[k] = noise->rho;
        model.outlier_rate[k] = OUTLIER_RATE, model.outlier_width[k] = FL_USUAL_OUTLIER_WIDTH;
    }
    return model;
}

/* The run as a signal of its own, less the levels unless those are NULL. The kernel divides
 * the weights by the scale, which the totals have done already. */
static fl_view view_of(const fl_smoother *s, const fl_channel *channel, size_t start, size_t end,
                       const double *levels)
{
    double y = 0;
    for (size_t i = start; i < end; i++) {
        fl_totals sample = fl_totals_of(channel, i, i + 1);
        bool missing = s->missing[i - start] = !(sample.weight > 0);
        s->y[i - start] = y = missing ? y : sample.sum / sample.weight - (levels ? levels[i] : 0);
        s->w[i - start] = (missing ? MISSING_WEIGHT : sample.weight) * fl_channel_scale(channel, i);
    }
    return (fl_view){.series = fl_series_of(end - start, s->y, s->w),
                     .time = s->panel->time ? s->panel->time + start : NULL,
                     .scale = channel->scale ? channel->scale + start : NULL};
}

void fl_smooth_jumps(const fl_smoother *s, const fl_channel *channel, size_t start, size_t end,
                     fl_estimate *jumps)
{
    fl_view view = view_of(s, channel, start, end, NULL);
    fl_dynamics model = dynamics_of(&channel->noise);
    size_t n = end - start;
    fl_shocks window = {0, 0, n, n, s->no_jumps, s->missing, s->gains, s->size, s->precision};
    (void)fl_search_kernel_best()->shocks(NULL, &view, &model, &window);
    for (size_t k = 1; k < n; k++) {
        bool seen = fl_totals_of(channel, start, start + k).weight > 0;
        jumps[start + k] = seen ? (fl_estimate){s->size[k], s->precision[k]} : (fl_estimate){0, 0};
    }
}

void fl_smooth_drift(const fl_smoother *s, const fl_channel *channel, size_t start, size_t end,
                     const bool *last, double *values)
{
    fl_view view = view_of(s, channel, start, end, values);
    fl_dynamics model = dynamics_of(&channel->noise);
    /* This gives the first slope its variance. */
    view.spread = sqrt(channel->noise.slope / 12) * (double)(end - start);
    double *drift = values + start, sum = 0, weight = 0;
    (void)fl_search_kernel_best()->smooth(NULL, &view, &model, last ? last + start : s->no_jumps,
                                          s->gains,
                                          &(fl_track){.outlier = s->missing, .drift = drift});
    for (size_t k = 0; k < end - start; k++)
        sum += s->w[k] * (s->y[k] - drift[k]), weight += s->w[k];
    for (size_t k = 0; k < end - start; k++)
        drift[k] += sum / weight;
}
