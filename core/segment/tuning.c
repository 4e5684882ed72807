#include "core/segment/tuning.h"

#include <math.h>

#include "core/segment/coarsen.h"
#include "core/segment/residuals.h"

/* The penalty is 3 ln n variances. Short series know their noise poorly, so it has a floor. */
static const double PENALTY_PER_LOG = 3, LEAST_PENALTY = 15;

/* An outlier costs this share of the penalty. Below 1, a wild sample makes no segment even at an
 * end; above 2/3, three of them repay the two jumps of an event. */
static const double CAP_PER_PENALTY = 0.9;
/* However small a given penalty, ordinary noise is no outlier. */
static const double LEAST_THRESHOLD = 3;

/* Missed steps make residuals look a little correlated, and a higher penalty misses more.
 * Correlated noise asks for much more than that, so only a rise by this factor starts another
 * round. */
static const double CLEAR_RISE = 1.4;

typedef struct {
    const fl_scaled *scaled;
    double sigma;
    fl_setting given;
} tuner;

static fl_setting setting_for(const tuner *tuning, double variance)
{
    fl_setting setting = tuning->given;
    double n = (double)tuning->scaled->series.n;
    if (isnan(setting.penalty))
        setting.penalty = variance * fmax(PENALTY_PER_LOG * log(n), LEAST_PENALTY);
    double cap = fmax(CAP_PER_PENALTY * setting.penalty, pow(LEAST_THRESHOLD * tuning->sigma, 2));
    if (isnan(setting.threshold))
        setting.threshold = fmin(sqrt(cap / tuning->scaled->median_weight), FL_UNCAPPED);
    return setting;
}

/* Starts from white noise and raises the variance to what each fit's residuals show. After the
 * first, these fits only merge segments, which costs little. Leaves `steps` at the first fit if the
 * variance stays. The variance is bounded by the data, so the rounds end. */
static fl_status settle_variance(const fl_context *ctx, const tuner *tuning, fl_steps steps,
                                 double *variance)
{
    const fl_series *series = &tuning->scaled->series;
    fl_setting setting = setting_for(tuning, *variance);
    FL_TRY(fl_fit_groups(ctx, series, &setting, steps));
    double seen = fl_residual_variance(series, setting.threshold, steps).noisiest;
    if (seen <= CLEAR_RISE * *variance)
        return FL_OK;
    while (seen > CLEAR_RISE * *variance) {
        *variance = seen;
        setting = setting_for(tuning, seen);
        FL_TRY(fl_coarsen(ctx, series, &setting, steps));
        seen = fl_residual_variance(series, setting.threshold, steps).noisiest;
    }
    *variance = fmax(*variance, seen);
    return FL_OK;
}

fl_status fl_fit_tuned(const fl_context *ctx, const fl_scaled *scaled, fl_noise noise,
                       fl_setting *setting, fl_steps steps)
{
    tuner tuning = {scaled, noise.sigma, *setting};
    double white = noise.sigma * noise.sigma, variance = white;
    bool counted = setting->n_segments > 0, fitted = false;
    if (!noise.known && isnan(setting->penalty) && (!counted || isnan(setting->threshold))) {
        /* The noise is judged by the default fit, whatever else was asked for. */
        tuner pilot = {scaled, noise.sigma, {.penalty = NAN, .threshold = NAN, .min_length = 1}};
        FL_TRY(settle_variance(ctx, &pilot, steps, &variance));
        fitted =
            variance == white && !counted && isnan(setting->threshold) && setting->min_length == 1;
    }
    *setting = setting_for(&tuning, variance);
    return fitted ? FL_OK : fl_fit_groups(ctx, &scaled->series, setting, steps);
}
