#include "core/base/select.h"
#include "core/segment/choice/long.h"
#include "core/segment/joint/channel.h"
#include "core/segment/readings/repeats.h"
#include "core/signal/noise.h"

/* In sigmas from the median of five. */
static const double WILD = 4;
/* With more wild samples than this, they may be counts, a second mode or brief events. */
static const double MOST_WILD = 0.03;
/* Several times the share in normal noise. */
static const double NORMAL_WILD = 0.002;
/* Samples two apart differ by this much more than neighbours, in squares, if rho is 0.3. */
static const double SMOOTH = 1.3;
/* In standard errors. Failing costs only time. */
static const double SIGNIFICANT = 4;
/* Weights further from the median would be lost in the sums. */
static const double HEAVIEST = 0x1p12;

/* Evenness is judged on blocks of 8, 64 and 512 differences. */
enum { PROBES = 255, BLOCK_SIZES = 3, BLOCK_BITS = 3 };

/* The squared difference of two samples, as if each had weight 1 and half the noise. */
static inline double squared_gap(const fl_series *series, size_t i, size_t j)
{
    double gap = series->y[i] - series->y[j];
    return gap * gap *
           (series->w ? series->w[i] * series->w[j] / (series->w[i] + series->w[j]) : 0.5);
}

/* Far from the median of five, as one or two wild samples are; or far from both neighbours, as a
 * sample within a step is too. */
static bool is_wild(const fl_series *group, size_t i)
{
    double before = i > 0 ? squared_gap(group, i, i - 1) : 0;
    double after = i + 1 < group->n ? squared_gap(group, i, i + 1) : 0;

    const double *y = group->y + (i < 2 ? 0 : i + 3 > group->n ? group->n - 5 : i - 2);
    double median = fl_middle_of_three(y[4], fmax(fmin(y[0], y[1]), fmin(y[2], y[3])),
                                       fmin(fmax(y[0], y[1]), fmax(y[2], y[3])));
    double distance = group->y[i] - median, variance = group->w ? 1 / group->w[i] + 0.3 : 1;
    return distance * distance > WILD * WILD * variance || fmin(before, after) > WILD * WILD;
}

/* Negates the weights of the wild samples, and counts them. Each is beside a large gap. */
static size_t mark_outliers(const fl_panel *panel, const fl_observed *scaled, double *w)
{
    size_t wild = 0;
    for (size_t g = 0; g < scaled->series.n_groups; g++) {
        fl_series group = fl_group(&scaled->series, g);
        size_t first = fl_group_start(&scaled->series, g);
        for (size_t i = 0; group.n >= 5 && i + 1 < group.n; i++)
            if (squared_gap(&group, i, i + 1) > WILD * WILD / 3)
                for (size_t k = i; k <= i + 1; k++)
                    if (w[first + k] > 0 && is_wild(&group, k) &&
                        !panel->in_event[fl_observed_index(scaled, first + k)])
                        w[first + k] *= -1, wild++;
    }
    return wild;
}

static inline double capped(double square)
{
    return square < WILD * WILD ? square : WILD * WILD;
}

/* From the differences within disjoint pairs of samples, which are independent in white noise. */
static bool is_smooth_or_uneven(const fl_series *series)
{
    enum { PAIRS = 1 << BLOCK_BITS, SPAN = 2 * PAIRS };
    double count = 0, near = 0, far = 0, fourths = 0;
    double filling[BLOCK_SIZES + 1] = {0}, sums[BLOCK_SIZES] = {0}, squares[BLOCK_SIZES] = {0};
    for (size_t start = 0, blocks = 1; start + SPAN < series->n; start += SPAN, blocks++) {
        double sum = 0, skipping = 0, squared = 0;
        for (size_t i = start; i < start + SPAN; i += 2) {
            double square = capped(squared_gap(series, i, i + 1));
            sum += square, squared += square * square;
            skipping += capped(squared_gap(series, i, i + 2));
        }
        count += PAIRS, near += filling[0] = sum, far += skipping, fourths += squared;
        for (size_t s = 0; s < BLOCK_SIZES && blocks % (1U << BLOCK_BITS * s) == 0; s++) {
            sums[s] += filling[s], squares[s] += filling[s] * filling[s];
            filling[s + 1] += filling[s];
            filling[s] = 0;
        }
    }
    double variance = (fourths - near * near / count) / count;
    for (size_t s = 0; s < BLOCK_SIZES; s++) {
        double size = 1U << BLOCK_BITS * (s + 1), blocks = floor(count / size);
        double spread = (squares[s] - sums[s] * sums[s] / blocks) / (size * variance);
        /* The root of twice a chi-square is nearly normal, with variance 1. */
        if (blocks > 1 && sqrt(2 * spread) - sqrt(2 * blocks - 3) > SIGNIFICANT)
            return true;
    }
    return far > fmax(SMOOTH, 1 + 2 * SIGNIFICANT / sqrt(count)) * near;
}

static double probe_median(size_t n, const double *values)
{
    double probes[PROBES];
    return fl_low_median(fl_probe(n, values, PROBES, probes), probes);
}

fl_status fl_channel_screen(const fl_panel *panel, const fl_observed *observed, double least_sigma,
                            fl_channel *channel)
{
    const fl_series *series = &observed->series;
    size_t n = series->n;
    channel->model = fl_plain_description();
    channel->noise.white = channel->floor = channel->unit = channel->root_weight = 1;
    channel->sigma = NAN;
    channel->freedom = INFINITY;
    if (n == 0)
        return fl_channel_fill(panel, observed, 0, channel);

    FL_SCRATCH(scratch, panel->ctx);
    /* An excerpt gives the unit, and the residuals will give the noise in it. */
    fl_view excerpt;
    FL_TRY(fl_excerpt(&scratch, &(fl_view){.series = *series}, FL_NOWHERE, &excerpt));
    FL_TRY(fl_noise_sigma(panel->ctx, &excerpt.series, &channel->sigma));
    if (channel->sigma == 0)
        FL_TRY(fl_noise_sigma(panel->ctx, series, &channel->sigma));
    double typical = series->w ? probe_median(n, series->w) : 1;
    double origin = channel->origin = probe_median(n, series->y);
    double unit = channel->unit = fl_noise_unit(series, fmax(channel->sigma, least_sigma)) /
                                  (channel->root_weight = sqrt(typical));
    if (channel->sigma > least_sigma)
        channel->floor = FL_LEAST_WHITE, channel->freedom = (double)n + 2;

    double *y = fl_scratch_take(&scratch, n, (series->w ? 3 : 2) * sizeof *y);
    if (!y)
        return FL_ENOMEM;
    double *kept = y + n, *w = series->w ? kept + n : NULL;
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double value = (series->y[i] / 2 - origin / 2) / unit * 2;
        y[i] = value > 0x1p400 ? 0x1p400 : value < -0x1p400 ? -0x1p400 : value;
    }
    for (size_t i = 0; w && i < n; i++)
        w[i] = fmax(1 / HEAVIEST, fmin(series->w[i] / typical, HEAVIEST));
    fl_observed scaled = {{n, y, w, series->n_groups, series->group_start}, observed->index};
    for (size_t i = 0; i < n; i++)
        kept[i] = w ? w[i] : 1;
    size_t wild = fl_selects_plain(panel->options) ? 0 : mark_outliers(panel, &scaled, kept);
    channel->has_tails = (double)wild > 1 + NORMAL_WILD * (double)n;
    fl_repeats repeats;
    FL_TRY(fl_find_repeats(panel->ctx, &excerpt.series, &repeats));
    fl_segment_options fixed = *panel->options;
    fixed.model.states = FL_STATES_FREE;
    channel->needs_model = !fl_allows_plain(&fixed) || repeats.count > 1 ||
                           (double)wild > MOST_WILD * (double)n + 1 ||
                           (channel->sigma > 0 && is_smooth_or_uneven(&scaled.series));
    scaled.series.w = kept;
    return fl_channel_fill(panel, &scaled, wild, channel);
}
