#include "core/segment/exact/tuning.h"

#include <math.h>

#include "core/segment/exact/coarsen.h"

/* The penalty is 3 ln n variances. Short series know their noise poorly, so it has a floor. */
static const double PENALTY_PER_LOG = 3, LEAST_PENALTY = 15;

/* An outlier costs this share of the penalty. Below 1, a wild sample makes no segment even at an
 * end; above 2/3, three of them repay the two jumps of an event. */
static const double CAP_PER_PENALTY = 0.9;
/* However small a given penalty, ordinary noise is no outlier. */
static const double LEAST_THRESHOLD = 3;

/* Lowering one sample's weight seldom turns another into a segment of its own. */
enum { MOST_REFITS = 4 };

double fl_plain_penalty(size_t n)
{
    return fmax(PENALTY_PER_LOG * log((double)n), LEAST_PENALTY);
}

double fl_plain_threshold(const fl_scaled *scaled, double sigma, double penalty)
{
    double cap = fmax(CAP_PER_PENALTY * penalty, pow(LEAST_THRESHOLD * sigma, 2));
    return fmin(sqrt(cap / scaled->median_weight), FL_UNCAPPED);
}

/* Fills in what the setting leaves open, for noise of this variance. */
static fl_setting completed(fl_setting setting, const fl_scaled *scaled, double sigma,
                            double variance)
{
    if (isnan(setting.penalty))
        setting.penalty = variance * fl_plain_penalty(scaled->series.n);
    if (isnan(setting.threshold))
        setting.threshold = fl_plain_threshold(scaled, sigma, setting.penalty);
    return setting;
}

static size_t most_segments_in_a_group(const fl_series *series, fl_steps steps)
{
    size_t most = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t count = fl_steps_count(fl_steps_of_group(steps, series, g));
        most = count > most ? count : most;
    }
    return most;
}

/* Asking for few segments implies a high penalty. The threshold must follow it, or whole levels of
 * the signal would count as outliers. */
static fl_status raise_to_count(const fl_context *ctx, const fl_scaled *scaled, double sigma,
                                size_t segments, fl_steps steps, double *variance)
{
    const fl_series *series = &scaled->series;
    const fl_setting open = {.penalty = NAN, .threshold = NAN, .min_length = 1};
    fl_setting pilot = completed(open, scaled, sigma, *variance);
    FL_TRY(fl_fit_groups(ctx, series, &pilot, steps));
    while (most_segments_in_a_group(series, steps) > segments) {
        if (fl_should_stop(ctx))
            return FL_ESTOPPED;
        *variance *= 4;
        pilot = completed(open, scaled, sigma, *variance);
        FL_TRY(fl_coarsen(ctx, series, &pilot, steps));
    }
    return FL_OK;
}

/* The only inlier of a segment, if it would be an outlier in those beside it. Otherwise `end`. */
static size_t lone_wild_sample(const double *y, double threshold, fl_steps steps, size_t start,
                               size_t end)
{
    size_t inliers = 0, lone = end;
    for (size_t i = start; i < end && inliers < 2; i++)
        if (fabs(y[i] - steps.x[i]) <= threshold) {
            inliers++;
            lone = i;
        }
    if (inliers != 1 || (start > 0 && fabs(y[lone] - steps.x[start - 1]) <= threshold) ||
        (end < steps.n && fabs(y[lone] - steps.x[end]) <= threshold))
        return end;
    return lone;
}

/* The cap grows with the weight, so a heavy wild sample can pay for a segment of its own. Gives
 * each that did the median weight, and says whether there was one. */
static bool lighten_wild_samples(fl_scaled *scaled, double threshold, fl_steps all_steps)
{
    const fl_series *series = &scaled->series;
    bool found = false;
    for (size_t g = 0; series->w && g < series->n_groups; g++) {
        fl_steps steps = fl_steps_of_group(all_steps, series, g);
        double *w = scaled->weights + fl_group_start(series, g);
        for (size_t start = 0, end; start < steps.n; start = end) {
            end = fl_steps_end(steps, start);
            size_t wild = lone_wild_sample(fl_group(series, g).y, threshold, steps, start, end);
            if (wild < end && end - start < steps.n && w[wild] > scaled->median_weight) {
                w[wild] = scaled->median_weight;
                found = true;
            }
        }
    }
    return found;
}

fl_status fl_fit_tuned(const fl_context *ctx, fl_scaled *scaled, double sigma, fl_setting *setting,
                       fl_steps steps)
{
    double variance = sigma * sigma;
    bool counted = setting->n_segments > 0;
    if (counted && !(setting->threshold < FL_UNCAPPED))
        FL_TRY(raise_to_count(ctx, scaled, sigma, setting->n_segments, steps, &variance));
    bool untuned = !counted && isnan(setting->penalty) && isnan(setting->threshold);
    *setting = completed(*setting, scaled, sigma, variance);
    FL_TRY(fl_fit_groups(ctx, &scaled->series, setting, steps));
    for (int refit = 0;
         untuned && refit < MOST_REFITS && lighten_wild_samples(scaled, setting->threshold, steps);
         refit++)
        FL_TRY(fl_fit_groups(ctx, &scaled->series, setting, steps));
    return FL_OK;
}
