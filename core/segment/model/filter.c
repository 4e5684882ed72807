/* Steps and noise that passed through one low-pass filter, as in an amplifier. The filter is taken
 * to be autoregressive, so undoing it leaves sharp steps in white noise. */
#include <math.h>
#include <string.h>

#include "core/base/cholesky.h"
#include "core/base/select.h"
#include "core/segment/model/low_pass.h"
#include "core/segment/model/parts.h"

/* With less gain, the taps would only be fitting a correlation that the steps do not share. */
static const double LEAST_GAIN = 1.1;
/* A filter is tried if samples two apart differ this many times more than neighbours do, as in
 * AR(1) noise with rho 0.44. */
static const double SMOOTHER = 1.2;
/* The rate of jumps that the search for tall steps starts from. */
static const double SPARSE = 0.002;

/* Sums of products of the history and, last, the sample, each less the sample's level. */
typedef struct {
    double products[FL_LONGEST_FILTER + 1][FL_LONGEST_FILTER + 1];
    size_t count;
} moments;

static void gather(const fl_view *data, const fl_candidate *candidate, moments *sums)
{
    const double *y = data->series.y;
    for (size_t g = 0; g < data->series.n_groups; g++) {
        size_t first = fl_group_start(&data->series, g), end = fl_group_start(&data->series, g + 1);
        fl_history past = {0};
        size_t clean = 0;
        for (size_t i = first; i + 1 < end; i++) {
            double sample = y[i] - fl_candidate_baseline(candidate, i), row[FL_LONGEST_FILTER + 1];
            double next = y[i + 1] - fl_candidate_baseline(candidate, i + 1);
            for (size_t k = 0; k < FL_LONGEST_FILTER; k++)
                row[k] = past.y[k] - candidate->level[i];
            row[FL_LONGEST_FILTER] = sample - candidate->level[i];
            fl_history_add(&past, data, i, sample, next);
            /* Beside a jump, an error in its place would pass for noise. */
            bool doubtful = candidate->outlier[i] || candidate->last[i] || candidate->last[i + 1];
            clean = doubtful ? 0 : clean + 1;
            if (past.count <= FL_LONGEST_FILTER || clean <= 2)
                continue;
            double weight = 1 / fl_candidate_scale(candidate, i);
            for (size_t j = 0; j <= FL_LONGEST_FILTER; j++)
                for (size_t k = 0; k <= j; k++)
                    sums->products[j][k] += weight * row[j] * row[k];
            sums->count++;
        }
    }
}

/* Whether a step has settled within an eighth of n samples, and stays so for as long again. A
 * filter that is slower is a drift, and one that rings on is a cycle. */
static bool settles(const fl_filter *filter, size_t n)
{
    return fl_filter_response(filter, 2 * (n / 8)).settled <= n / 8;
}

/* The least squares taps of one order, and the variance that they leave; infinite if they are no
 * low-pass filter. */
static double fit_order(const moments *sums, size_t order, double least_gain, fl_filter *filter)
{
    moments work = *sums;
    const double *cross = sums->products[FL_LONGEST_FILTER];
    *filter = (fl_filter){.order = order};
    memcpy(filter->taps, cross, order * sizeof *cross);
    if (!fl_cholesky_solve(order, work.products[0], FL_LONGEST_FILTER + 1, filter->taps))
        return INFINITY;
    double squares = cross[FL_LONGEST_FILTER], gain = fl_filter_gain(filter);
    for (size_t k = 0; k < order; k++)
        squares -= filter->taps[k] * cross[k];
    if (!(squares > 0 && gain > least_gain) || !settles(filter, sums->count))
        return INFINITY;
    return squares / (double)sums->count;
}

/* The noise, from the median difference of samples so far apart. */
static double noise_at_lag(const fl_view *view, size_t lag, double *gaps)
{
    size_t count = view->series.n - lag;
    for (size_t i = 0; i < count; i++)
        gaps[i] = fabs(view->series.y[i + lag] - view->series.y[i]);
    return fl_low_median(count, gaps) / 0.954;
}

/* Any fit made without the filter has taken its noise for steps or drift. So this starts afresh,
 * from the steps that stand out of white noise twice as large as the samples' spread beyond the
 * filter's reach. Noise that is hardly smoothed is not worth that. */
static fl_status find_tall_steps(const fl_context *ctx, const fl_view *data,
                                 fl_candidate *candidate, bool *smooth)
{
    FL_SCRATCH(scratch, ctx);
    fl_model model = candidate->model;
    *smooth = false;
    if (data->series.n < (size_t)10 * FL_LONGEST_FILTER)
        return FL_OK;
    double *gaps = fl_scratch_take(&scratch, data->series.n, sizeof *gaps);
    if (!gaps)
        return FL_ENOMEM;
    *smooth = noise_at_lag(data, 2, gaps) > SMOOTHER * noise_at_lag(data, 1, gaps);
    if (!*smooth)
        return FL_OK;
    double noise = 2 * noise_at_lag(data, FL_LONGEST_FILTER, gaps);
    candidate->model.parts &= FL_CYCLE;
    candidate->model.levels = fl_free_levels_start(SPARSE, 2 * noise);
    candidate->model.levels.log[FL_WHITE] = log(noise);
    FL_TRY(fl_candidate_decode(ctx, data, candidate));
    model.levels.log[FL_JUMP_RATE] = log(SPARSE);
    candidate->model = model;
    memset(candidate->drift, 0, data->series.n * sizeof *candidate->drift);
    return FL_OK;
}

fl_status fl_estimate_filter(const fl_context *ctx, const fl_view *data, bool fresh,
                             fl_candidate *candidate)
{
    fl_model *model = &candidate->model;
    bool smooth = true;
    if (fresh && !model->recurring)
        FL_TRY(find_tall_steps(ctx, data, candidate, &smooth));
    model->costs[FL_PART_FILTER] = INFINITY;
    if (!smooth)
        return FL_OK;
    moments sums = {0};
    gather(data, candidate, &sums);
    double least = INFINITY, noise = 0, n = (double)sums.count;
    double least_gain = model->required & FL_FILTER && model->recurring ? 0 : LEAST_GAIN;
    fl_filter shorter = {0};
    double noises[FL_LONGEST_FILTER] = {0},
           shorter_noise = sums.products[FL_LONGEST_FILTER][FL_LONGEST_FILTER] / n;
    for (size_t order = 1; order <= FL_LONGEST_FILTER && 10 * order < sums.count; order++) {
        model->shorter[order - 1] = shorter;
        noises[order - 1] = shorter_noise;
        fl_filter filter;
        double variance = fit_order(&sums, order, least_gain, &filter);
        if (isfinite(variance))
            shorter = filter, shorter_noise = pow(fl_filter_gain(&filter), 2) * variance;
        double bic = n * log(variance) + (double)order * log(n);
        if (bic < least) {
            least = bic;
            model->filter = filter;
            model->costs[FL_PART_FILTER] = 0.5 * (double)order * log((double)data->series.n);
            noise = log(fl_filter_gain(&filter) * sqrt(variance));
        }
    }
    for (size_t k = 0; isfinite(least) && k < model->filter.order; k++)
        model->shorter_weights[k] = exp(2 * noise) / noises[k];
    model->levels.log[FL_WHITE] = noise;
    if (fresh)
        model->levels.log[FL_JUMP_SIZE] = noise + 1;
    return FL_OK;
}
