#include "core/segment/tuning.h"

#include <math.h>
#include <string.h>

#include "core/base/select.h"
#include "core/segment/coarsen.h"
#include "core/segment/residuals.h"
#include "core/segment/switching.h"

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

/* Nor must tall events that a risen penalty misses, or it would rise until no step was left. So
 * only residuals up to BULK times their median size (3 standard deviations) count towards
 * correlation. */
static const double BULK = 4.5;
enum { MEDIAN_PROBES = 1023 };

/* A rise that leaves one jump in RUNAWAY, or fewer, is undone if the evidence for switching is
 * worth CLEAR_EVIDENCE penalties. With less, short stretches of correlated noise would pass. */
enum { RUNAWAY = 8 };
static const double CLEAR_EVIDENCE = 2;

/* A variance can span 500 powers of ten, and a signal that climbs them all has no noise to find. */
enum { MOST_ROUNDS = 64 };
/* Lightening one sample seldom leaves another alone. */
enum { MOST_REFITS = 4 };

typedef struct {
    const fl_context *ctx;
    const fl_scaled *scaled;
    double sigma;
    fl_steps steps;
} tuner;

/* Fills in what the setting leaves open, for noise of this variance. */
static fl_setting completed(const tuner *tuning, fl_setting setting, double variance)
{
    double n = (double)tuning->scaled->series.n;
    if (isnan(setting.penalty))
        setting.penalty = variance * fmax(PENALTY_PER_LOG * log(n), LEAST_PENALTY);
    double cap = fmax(CAP_PER_PENALTY * setting.penalty, pow(LEAST_THRESHOLD * tuning->sigma, 2));
    if (isnan(setting.threshold))
        setting.threshold = fmin(sqrt(cap / tuning->scaled->median_weight), FL_UNCAPPED);
    return setting;
}

/* The noise is judged by default fits, whatever else was asked for. */
static fl_setting pilot_setting(const tuner *tuning, double variance)
{
    return completed(tuning, (fl_setting){.penalty = NAN, .threshold = NAN, .min_length = 1},
                     variance);
}

/* At least sigma, as most residuals of quantised data can be 0. */
static double typical_residual(const tuner *tuning)
{
    const fl_series *series = &tuning->scaled->series;
    double sizes[MEDIAN_PROBES];
    size_t count = series->n < MEDIAN_PROBES ? series->n : MEDIAN_PROBES;
    for (size_t k = 0; k < count; k++) {
        size_t i = series->n * k / count;
        sizes[k] = fabs(series->y[i] - tuning->steps.x[i]);
    }
    return fmax(fl_low_median(count, sizes), tuning->sigma / sqrt(tuning->scaled->median_weight));
}

static fl_noise_variance variance_seen(const tuner *tuning, double variance)
{
    double threshold = pilot_setting(tuning, variance).threshold;
    double bulk = fmin(BULK * typical_residual(tuning), threshold);
    return fl_residual_variance(&tuning->scaled->series, threshold, bulk, tuning->steps);
}

static fl_status merge_segments(const tuner *tuning, double variance)
{
    if (fl_should_stop(tuning->ctx))
        return FL_ESTOPPED;
    fl_setting setting = pilot_setting(tuning, variance);
    return fl_coarsen(tuning->ctx, &tuning->scaled->series, &setting, tuning->steps);
}

/* Raises the variance to what the residuals show, and merges the pilot's segments to match, until
 * the two agree. */
static fl_status raise_until_settled(const tuner *tuning, double seen, double *variance)
{
    for (int round = 0; round < MOST_ROUNDS && seen > CLEAR_RISE * *variance; round++) {
        *variance = seen;
        FL_TRY(merge_segments(tuning, seen));
        seen = variance_seen(tuning, seen).noisiest;
    }
    *variance = fmax(*variance, seen);
    return FL_OK;
}

/* Whether the rise from `white` erased jumps that explain the series better than correlation. */
static bool erased_switching(const tuner *tuning, fl_steps pilot, double white, double risen)
{
    const fl_series *series = &tuning->scaled->series;
    size_t jumps_left = fl_steps_count(tuning->steps) - series->n_groups;
    if (RUNAWAY * jumps_left > fl_steps_count(pilot) - series->n_groups)
        return false;
    fl_setting fine = pilot_setting(tuning, white), coarse = pilot_setting(tuning, risen);
    return fl_switching_evidence(series, pilot, fine.threshold, tuning->steps, coarse.threshold) >
           CLEAR_EVIDENCE * fine.penalty / white;
}

static void copy_steps(fl_steps to, fl_steps from)
{
    memcpy(to.x, from.x, from.n * sizeof *to.x);
    memcpy(to.last, from.last, from.n * sizeof *to.last);
}

static fl_status raise_unless_switching(const tuner *tuning, double seen, double *variance)
{
    size_t n = tuning->steps.n;
    fl_steps pilot = {n, fl_alloc(tuning->ctx, n, sizeof *pilot.x),
                      fl_alloc(tuning->ctx, n, sizeof *pilot.last)};
    double white = *variance;
    fl_status status = FL_ENOMEM;
    if (pilot.x && pilot.last) {
        copy_steps(pilot, tuning->steps);
        status = raise_until_settled(tuning, seen, variance);
    }
    if (status == FL_OK && erased_switching(tuning, pilot, white, *variance)) {
        copy_steps(tuning->steps, pilot);
        *variance = white;
    }
    fl_free(tuning->ctx, pilot.x);
    fl_free(tuning->ctx, pilot.last);
    return status;
}

/* Changes neither the variance nor the pilot if the residuals agree with them. */
static fl_status raise_to_residuals(const tuner *tuning, double *variance)
{
    fl_noise_variance seen = variance_seen(tuning, *variance);
    if (seen.noisiest <= CLEAR_RISE * *variance)
        return FL_OK;
    /* Missed dwells can explain correlation, but not noise that is larger in places. */
    if (seen.independent <= CLEAR_RISE * *variance &&
        fl_jumps_turn_back(&tuning->scaled->series, tuning->steps))
        return raise_unless_switching(tuning, seen.noisiest, variance);
    return raise_until_settled(tuning, seen.noisiest, variance);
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
static fl_status raise_to_count(const tuner *tuning, size_t segments, double *variance)
{
    while (most_segments_in_a_group(&tuning->scaled->series, tuning->steps) > segments) {
        *variance *= 4;
        FL_TRY(merge_segments(tuning, *variance));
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

fl_status fl_fit_tuned(const fl_context *ctx, fl_scaled *scaled, fl_noise noise,
                       fl_setting *setting, fl_steps steps)
{
    tuner tuning = {ctx, scaled, noise.sigma, steps};
    double white = noise.sigma * noise.sigma, variance = white;
    bool counted = setting->n_segments > 0;
    bool needs_pilot =
        counted ? !(setting->threshold < FL_UNCAPPED) : isnan(setting->penalty) && !noise.known;
    if (needs_pilot) {
        fl_setting pilot = pilot_setting(&tuning, white);
        FL_TRY(fl_fit_groups(ctx, &scaled->series, &pilot, steps));
        if (!noise.known)
            FL_TRY(raise_to_residuals(&tuning, &variance));
        if (counted)
            FL_TRY(raise_to_count(&tuning, setting->n_segments, &variance));
    }
    bool is_the_pilot = needs_pilot && variance == white && !counted && isnan(setting->threshold) &&
                        setting->min_length == 1;
    bool untuned = !counted && isnan(setting->penalty) && isnan(setting->threshold);
    *setting = completed(&tuning, *setting, variance);
    if (!is_the_pilot)
        FL_TRY(fl_fit_groups(ctx, &scaled->series, setting, steps));
    for (int refit = 0;
         untuned && refit < MOST_REFITS && lighten_wild_samples(scaled, setting->threshold, steps);
         refit++)
        FL_TRY(fl_fit_groups(ctx, &scaled->series, setting, steps));
    return FL_OK;
}
