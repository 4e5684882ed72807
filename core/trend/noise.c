#include "core/trend/noise.h"

#include <string.h>

#include "core/base/select.h"
#include "core/signal/noise.h"

/* The estimate is robust, so a block that is partly loud would pass for a quiet one. Each block
 * therefore takes the largest variance among itself and its two neighbours. */
static fl_status measure_blocks(const fl_context *ctx, const double *walk, fl_trend_noise *noise)
{
    double *local = noise->local_variance, previous = 0;
    for (size_t b = 0; b < noise->n_blocks; b++) {
        size_t first = b * FL_TREND_BLOCK;
        size_t length = b + 1 < noise->n_blocks ? FL_TREND_BLOCK : noise->jumps - first;
        fl_series block = fl_series_of(length + 1, walk + first, NULL);
        double sigma;
        FL_TRY(fl_noise_sigma(ctx, &block, &sigma));
        local[b] = fmax(sigma * sigma, previous);
        previous = sigma * sigma;
        if (b > 0)
            local[b - 1] = fmax(local[b - 1], previous);
    }
    return FL_OK;
}

/* Turns steps 1 to count into their running sum. They are first capped at a million times the
 * typical one, or a sentinel would round away all that follow it. */
static void accumulate(size_t count, double *walk)
{
    enum { PROBES = 127 };
    double probes[PROBES];
    size_t n_probes = fl_probe(count, walk + 1, PROBES, probes), kept = 0;
    for (size_t k = 0; k < n_probes; k++)
        if (probes[k] != 0)
            probes[kept++] = fabs(probes[k]);
    double cap = kept > 0 ? 0x1p20 * fl_low_median(kept, probes) : INFINITY;
    walk[0] = 0;
    for (size_t k = 1; k <= count; k++)
        walk[k] = walk[k - 1] + (fabs(walk[k]) < cap ? walk[k] : copysign(cap, walk[k]));
}

/* A trend hardly enters the jumps of y. fl_noise_sigma takes differences, so it gets their running
 * sum. If many samples share a position, their spread is the better estimate. */
fl_status fl_trend_measure_noise(fl_scratch *scratch, const fl_trend_problem *problem,
                                 bool correlated, fl_trend_noise *noise)
{
    FL_SCRATCH(local, problem->ctx);
    double *walk = fl_scratch_take(&local, problem->n_points, sizeof *walk), sigma;
    *noise = (fl_trend_noise){.local_variance = fl_scratch_take(
                                  scratch, problem->n_points / FL_TREND_BLOCK, sizeof(double))};
    if (!walk || !noise->local_variance)
        return FL_ENOMEM;
    for (size_t g = 0; g < problem->signal->series.n_groups; g++) {
        const fl_trend_group *group = problem->groups + g;
        for (size_t i = problem->order + 1; i < group->points.n; i++, noise->jumps++) {
            double variance, jump = fl_trend_jump_in_data(group, problem->order, i, &variance);
            double step = jump / sqrt(variance / 2);
            walk[noise->jumps + 1] = isfinite(step) ? step : 0;
            noise->zero_jumps += jump == 0;
        }
    }
    accumulate(noise->jumps, walk);
    fl_series series = fl_series_of(noise->jumps + 1, walk, NULL);
    FL_TRY(fl_noise_sigma(problem->ctx, &series, &sigma));
    size_t repeats = problem->signal->series.n - problem->n_points;
    bool from_ties = 2 * repeats >= problem->n_points && problem->tied_squares > 0;
    noise->variance = from_ties ? problem->tied_squares / (double)repeats : sigma * sigma;
    noise->n_blocks = from_ties || correlated ? 0 : noise->jumps / FL_TREND_BLOCK;
    return measure_blocks(problem->ctx, walk, noise);
}

enum { NEIGHBOURS = 4 };

/* y[i], or if it is above or below all the lines through its neighbours, the nearest of those. Also
 * gives the weight of the surest line, which is that of its lighter point. */
static double clamp_to_lines(const fl_trend_points *points, const double *y, size_t i,
                             double *weight)
{
    const double *t = points->t;
    size_t first = i < NEIGHBOURS / 2 ? 0 : i - NEIGHBOURS / 2;
    first = first + NEIGHBOURS < points->n ? first : points->n - 1 - NEIGHBOURS;
    double low = INFINITY, high = -INFINITY;
    *weight = 0;
    for (size_t a = first; a < first + NEIGHBOURS; a++) {
        size_t b = a + 1 + (a + 1 == i);
        if (a == i || b > first + NEIGHBOURS)
            continue;
        double line = y[a] + (y[b] - y[a]) * ((t[i] - t[a]) / (t[b] - t[a]));
        *weight = fmax(*weight, fmin(points->w[a], points->w[b]));
        low = line < low ? line : low;
        high = line > high ? line : high;
    }
    return y[i] < low ? low : y[i] > high ? high : y[i];
}

void fl_trend_despike(const fl_trend_problem *problem, const fl_trend_noise *noise,
                      double *despiked, double *capped)
{
    for (size_t g = 0, jump = 0; g < problem->signal->series.n_groups; g++) {
        const fl_trend_points *points = &problem->groups[g].points;
        memcpy(despiked, points->y, points->n * sizeof *despiked);
        memcpy(capped, points->y, points->n * sizeof *capped);
        bool has_noise = points->n > NEIGHBOURS && !problem->groups[g].is_polynomial;
        for (size_t i = 0; i < points->n; i++) {
            jump += i > problem->order;
            if (!has_noise)
                continue;
            double weight, nearest = clamp_to_lines(points, despiked, i, &weight);
            double height = points->y[i] - nearest;
            double variance = fmax(fl_trend_variance_at(noise, jump), noise->variance);
            double sigma = sqrt(variance / fmin(weight, points->w[i]));
            if (fabs(height) > FL_SPIKE_HEIGHT * sigma)
                despiked[i] = nearest;
            if (fabs(height) > FL_SPIKE_CAP * sigma)
                capped[i] = nearest + copysign(FL_SPIKE_CAP * sigma, height);
        }
        despiked += points->n;
        capped += points->n;
    }
}
