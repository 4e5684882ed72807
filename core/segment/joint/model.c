/* A channel's own model says what its readings are, which of them are outliers, how their noise
 * changes in size, and what cycle or filter they passed through. Its wave and drift are not taken
 * over: by itself, a channel takes faint jumps for those.
 *
 * Some real signals fit no model, and their reports keep only what a person would call steps. The
 * joint search would undo that. So it is tried on the channel alone, and if it disagrees with the
 * report, the channel is idealised: the search sees the reported levels and nothing else. */
#include <string.h>

#include "core/segment/joint/channel.h"
#include "core/segment/joint/dependence.h"
#include "core/segment/joint/jumps.h"
#include "core/segment/joint/search.h"
#include "core/segment/model/low_pass.h"
#include "core/segment/report/traits.h"
#include "core/segment/segment.h"

/* In sigmas from the level. Such a reading is on an edge, if it is no outlier. */
static const double OFF_LEVEL = 4;
/* What such a reading adds to the squares if a jump is placed on its wrong side; more near the ends
 * of the edge. */
static const double EDGE_PULL = 0.5;
/* A run in the second mode is an event if all channels together have its like this seldom. */
static const double SELDOM = 0.01;
/* The search disagrees with a report if it adds SPARE_JUMPS sure jumps and a share of the report's,
 * or if it loses that share in jumps that are TOWERING sigmas tall. */
static const double SURE = 0.999, SPARE_JUMPS = 2, SPARE_SHARE = 0.1, TOWERING = 20;
/* In samples: between the intervals of one jump in two fits, and the most that an idealised jump
 * can move. */
enum { NEAR = 3, LOOSEST = 8 };
/* More than the stairs of a gentle curve. */
enum { MANY_JUMPS = 10 };

typedef struct {
    const fl_observed *observed;
    fl_readings readings;
    fl_candidate candidate;
    fl_segmentation report;
} own_fit;

/* Until a channel has a step to show which it is, a filter of one tap is only a wave. */
static bool has_slow_edges(const own_fit *own)
{
    const fl_model *model = &own->candidate.model;
    size_t order = fl_model_response(model).order;
    return order > 1 || (order == 1 && own->report.n_segments > own->observed->series.n_groups);
}

/* Whether the drift is taken off beforehand. It is sure beneath states, and it holds any slow
 * cycle. */
static bool knows_drift(const own_fit *own, const fl_channel *channel)
{
    const fl_model *model = &own->candidate.model;
    return fl_has(model, FL_DRIFTS) &&
           (channel->is_idealised || model->recurring ||
            (fl_has(model, FL_SPLINE) && own->report.model.name.baseline == FL_BASELINE_CYCLE));
}

static fl_status reserve_columns(const own_fit *own, size_t n, fl_channel *channel)
{
    const fl_model *model = &own->candidate.model;
    double **columns[] = {&channel->known, &channel->transient, &channel->scale};
    bool needed[] = {fl_has(model, FL_CYCLE) || knows_drift(own, channel), has_slow_edges(own),
                     fl_has(model, FL_UNEVEN)};
    for (size_t k = 0; k < sizeof needed; k++)
        if (needed[k] && !*columns[k] &&
            !(*columns[k] = fl_scratch_zeroed(&channel->memory, n, sizeof(double))))
            return FL_ENOMEM;
    return FL_OK;
}

/* Undoes the filter, which puts each step where it starts, and then moves it to where it is
 * steepest. */
static void sharpen(const own_fit *own, double *y)
{
    const fl_view *view = &own->readings.view;
    const fl_model *model = &own->candidate.model;
    size_t delay = fl_traits_of(model, view->floor).delay;
    fl_filter_invert(model, view, y, NULL);
    for (size_t g = 0; g < view->series.n_groups; g++)
        for (size_t r = fl_group_start(&view->series, g + 1);
             r-- > fl_group_start(&view->series, g) + delay;)
            y[r] = y[r - delay];
}

/* Of a reading of weight and scale 1 about its level. */
typedef struct {
    double raw;    /* as it was read, or more */
    double search; /* as it is searched: with any filter undone */
    double floor;  /* what rounding adds to the latter */
} spread;

static spread spread_of(const own_fit *own, bool undone)
{
    const fl_model *model = &own->candidate.model;
    double floor = own->readings.view.floor;
    fl_traits traits = fl_traits_of(model, floor);
    fl_filter response = fl_model_response(model);
    double rho = traits.rho, gain = pow(fl_filter_gain(&response), 2),
           raw = traits.white + traits.wave;
    if (!undone)
        return (spread){raw, raw, floor};
    return (spread){raw,
                    fl_has(model, FL_LAG)
                        ? gain * (traits.white * (1 + rho * rho) + traits.wave * (1 - rho * rho))
                        : raw,
                    gain * floor};
}

/* Returns the weight of reading r, which is at *y less the `known` baseline. One that is on an edge
 * is moved to its level, with so little weight that channels need not agree on where the edge is.
 */
static double weigh_reading(const own_fit *own, const spread *noise, size_t r, double known,
                            double *y)
{
    const fl_view *view = &own->readings.view;
    const fl_candidate *candidate = &own->candidate;
    double scale = fl_candidate_scale(candidate, r), weight = fl_series_weight(&view->series, r);
    double fitted = candidate->level[r] + fl_candidate_baseline(candidate, r);
    double level = fitted - known, wide = scale / fmin(weight, 1);
    double off = pow(*y - level, 2), raw_off = pow(view->series.y[r] - fitted, 2);
    double typical = noise->search + noise->floor;
    if (candidate->outlier[r] ||
        (off < OFF_LEVEL * OFF_LEVEL * (noise->search * wide + noise->floor) &&
         raw_off < OFF_LEVEL * OFF_LEVEL * (noise->raw * wide + noise->floor)))
        return typical / (noise->search * scale / weight + noise->floor);
    *y = level;
    return fmin(EDGE_PULL * typical / fmax(off, raw_off), 1);
}

/* Lowers the weights of the idealised readings y near each jump, so that it can move as far as its
 * interval reaches, and so be one with a jump of another channel. */
static void loosen_jumps(const own_fit *own, const double *y, double *w)
{
    const fl_readings *readings = &own->readings;
    const fl_series *series = &readings->view.series;
    const fl_jumps *jumps = &own->report.jumps;
    const bool *last = own->candidate.last;
    for (size_t j = 0, r = 0; j < jumps->count; j++) {
        while (fl_first_sample(readings, r) < jumps->index[j])
            r++;
        double size = y[r] - y[r - 1];
        size_t before = jumps->index[j] - jumps->low[j], after = jumps->high[j] - jumps->index[j];
        size_t most_reach = (before > after ? before : after) / readings->repeats, reach = 0;
        while (reach < most_reach && reach < LOOSEST && reach + 1 < r &&
               r + reach + 1 < series->n && !last[r - reach - 2] && !last[r + reach])
            reach++;
        size_t low = r - reach, high = r + reach;
        double most = EDGE_PULL / (size * size * (double)(high - low));
        for (size_t i = low; i < high; i++)
            w[i] = copysign(fmin(fabs(w[i]), most), w[i]);
    }
}

/* A run in the noise's second mode that is an event in one channel is to be expected in many. */
static void dismiss_chance_runs(const fl_panel *panel, const own_fit *own)
{
    const fl_candidate *candidate = &own->candidate;
    double share = fl_free_levels_value(&candidate->model.levels, FL_OUTLIER_RATE);
    double shortest = log(SELDOM / ((double)panel->n * (double)panel->count)) / log(share);
    for (size_t r = 0, start = 0; r < own->readings.view.series.n; r++)
        if (candidate->last[r]) {
            if ((double)(r + 1 - start) < shortest)
                memset(candidate->outlier + start, true, r + 1 - start);
            start = r + 1;
        }
}

/* A count is not passed on, as states that differ in other channels may be one in this. */
static int own_states(const fl_panel *panel)
{
    return panel->options->model.states == FL_STATES_FREE ? FL_STATES_FREE : FL_STATES_AUTO;
}

static fl_status keep_boundaries(const fl_panel *panel, const fl_observed *observed,
                                 const fl_segmentation *fit, fl_channel *channel)
{
    size_t count = fit->n_segments;
    uint32_t *at = fl_scratch_zeroed(&channel->memory, count + 1, sizeof *at);
    for (size_t k = 1; at && k <= count; k++)
        at[k] = (uint32_t)(k < count ? fl_observed_index(observed, fit->ends[k - 1]) : panel->n);
    channel->own = (fl_boundaries){count, at};
    fl_model_name name = fit->model.name;
    channel->known_flat =
        count > observed->series.n_groups + MANY_JUMPS && name.baseline != FL_BASELINE_DRIFT;
    channel->known_white = channel->known_flat && name.noise != FL_NOISE_CORRELATED;
    channel->own_states = name.states > 0 ? (size_t)name.states : 0;
    return at ? FL_OK : FL_ENOMEM;
}

fl_status fl_channel_find_jumps(const fl_panel *panel, const fl_observed *observed,
                                fl_channel *channel)
{
    if (observed->series.n == 0)
        return FL_OK;
    FL_SCRATCH(scratch, panel->ctx);
    double *x = fl_scratch_take(&scratch, observed->series.n, sizeof *x);
    if (!x)
        return FL_ENOMEM;
    fl_segment_options options = fl_segment_defaults();
    options.model.states = own_states(panel);
    options.model.noise = fl_may_correlate(panel->options) ? FL_NOISE_AUTO : FL_NOISE_INDEPENDENT;
    options.model.baseline = fl_may_drift(panel->options) ? FL_BASELINE_AUTO : FL_BASELINE_FLAT;
    fl_segmentation fit;
    FL_TRY(fl_segment(panel->ctx, &observed->series, &options, x, &fit));
    fl_status status = keep_boundaries(panel, observed, &fit, channel);
    fl_segmentation_free(panel->ctx, &fit);
    return status;
}

/* Fills the channel with its readings. A reading's items in the columns also serve its repeats, and
 * the samples that the channel lacks. */
static fl_status fill(const fl_panel *panel, const own_fit *own, fl_channel *channel)
{
    FL_SCRATCH(scratch, panel->ctx);
    const fl_readings *readings = &own->readings;
    const fl_candidate *candidate = &own->candidate;
    const double *read = readings->view.series.y;
    size_t n = readings->view.series.n, outliers = 0;
    double *y = fl_scratch_take(&scratch, n, 3 * sizeof *y);
    uint32_t *index = fl_scratch_take(&scratch, n + 1, sizeof *index);
    if (!y || !index)
        return FL_ENOMEM;
    double *w = y + n, *known = w + n;
    FL_TRY(reserve_columns(own, panel->n, channel));
    for (size_t r = 0; r < n; r++) {
        index[r] = (uint32_t)fl_observed_index(own->observed, fl_first_sample(readings, r));
        known[r] = fl_candidate_cycle(candidate, r) +
                   (knows_drift(own, channel) ? candidate->drift[r] : 0);
        y[r] = read[r] - known[r];
    }
    index[n] = (uint32_t)panel->n;
    if (channel->transient)
        sharpen(own, y);
    spread noise = spread_of(own, channel->transient);
    double unit = channel->transient ? sqrt(noise.search + noise.floor) : 1;
    for (size_t r = 0; r < n; r++) {
        double level = candidate->level[r];
        w[r] = weigh_reading(own, &noise, r, known[r], &y[r]) * (candidate->outlier[r] ? -1 : 1);
        outliers += w[r] < 0;
        for (size_t i = r > 0 ? index[r] : 0; i < index[r + 1]; i++) {
            if (channel->known)
                channel->known[i] = fl_readings_change(readings, level, known[r]);
            if (channel->transient)
                channel->transient[i] =
                    fl_readings_change(readings, level, read[r] - known[r] - y[r]);
            if (channel->scale)
                channel->scale[i] = candidate->scale[r];
        }
        y[r] = (channel->is_idealised ? level : y[r]) / unit;
    }
    channel->origin = readings->origin;
    channel->unit = readings->unit * unit;
    channel->counts = readings->counts;
    channel->sigma = own->report.sigma;
    channel->model = own->report.model;
    channel->floor =
        fmax(noise.floor / (unit * unit), FL_LEAST_WHITE * fmin(noise.search / (unit * unit), 1));
    if (channel->is_idealised) {
        fl_traits traits = fl_traits_of(&candidate->model, readings->view.floor);
        double white = (channel->transient ? noise.search : traits.white) + noise.floor;
        channel->own_noise = (fl_variances){.white = white / (unit * unit),
                                            .wave = channel->transient ? 0 : traits.wave,
                                            .rho = traits.rho};
        channel->noise = (fl_variances){.white = 1};
        channel->freedom = INFINITY;
        loosen_jumps(own, y, w);
    }
    return fl_channel_fill(panel, &(fl_observed){fl_series_of(n, y, w), index}, outliers, channel);
}

/* Runs the joint search on the channel alone, with the noise that it has within its own jumps.
 * Levels that recur need no such check. */
static fl_status search_alone(fl_scratch *scratch, const fl_panel *panel, fl_channel *channel,
                              fl_jumps *jumps)
{
    /* A shorter segment would be taken for outliers. */
    enum { SHORTEST = 3 };
    fl_segment_options options = *panel->options;
    options.min_length = SHORTEST;
    fl_panel alone = *panel;
    alone.count = 1, alone.channels = channel, alone.options = &options;
    fl_boundaries own = channel->own,
                  found = {0, fl_scratch_take(scratch, panel->n + 1, sizeof *own.at)};
    if (!found.at)
        return FL_ENOMEM;
    FL_TRY(fl_fit_dependence(&alone, &own, &(bool){false}));
    channel->may_have_stairs = true;
    if (channel->own_states > 0)
        return FL_OK;
    FL_TRY(fl_joint_search(&alone, SHORTEST, false, &found));
    FL_TRY(fl_jumps_reserve(panel->ctx, found.segments - panel->n_groups, 1, jumps));
    return fl_weigh_jumps(&alone, &found, jumps);
}

/* Jumps are the same if their intervals meet. */
static bool disagrees(const own_fit *own, const fl_jumps *found)
{
    const fl_jumps *reported = &own->report.jumps;
    double extra = 0, lost = 0;
    for (size_t j = 0, k = 0; j < reported->count || k < found->count;) {
        bool more = j < reported->count;
        size_t low = more ? fl_observed_index(own->observed, reported->low[j]) : SIZE_MAX,
               high = more ? fl_observed_index(own->observed, reported->high[j]) : SIZE_MAX;
        if (k < found->count && found->high[k] + NEAR < low)
            extra += found->probability[k++] > SURE;
        else if (k == found->count || found->low[k] > high + NEAR)
            lost += fabs(reported->size[j++]) > TOWERING * own->report.sigma;
        else
            j++, k++;
    }
    double spare = SPARE_SHARE * (double)reported->count;
    return extra > SPARE_JUMPS + spare || lost > spare;
}

static fl_status adopt(fl_scratch *scratch, const fl_panel *panel, const own_fit *own,
                       fl_channel *channel)
{
    FL_TRY(keep_boundaries(panel, own->observed, &own->report, channel));
    if (fl_has(&own->candidate.model, FL_MODES))
        dismiss_chance_runs(panel, own);
    FL_TRY(fill(panel, own, channel));
    fl_segmentation alone = {0};
    fl_status status = search_alone(scratch, panel, channel, &alone.jumps);
    channel->is_idealised =
        status == FL_OK && channel->own_states == 0 && disagrees(own, &alone.jumps);
    fl_segmentation_free(panel->ctx, &alone);
    return channel->is_idealised ? fill(panel, own, channel) : status;
}

fl_status fl_channel_model(const fl_panel *panel, const fl_observed *observed, fl_channel *channel)
{
    size_t n = observed->series.n;
    channel->has_model = true;
    if (n == 0)
        return FL_OK;
    FL_SCRATCH(scratch, panel->ctx);
    FL_SCRATCH(memory, panel->ctx);
    double *x = fl_scratch_take(&scratch, n, 2 * sizeof *x);
    if (!x)
        return FL_ENOMEM;
    double *positions = x + n;
    const fl_segment_options *given = panel->options;
    for (size_t k = 0; k < n; k++) {
        size_t i = fl_observed_index(observed, k);
        positions[k] = given->positions ? given->positions[i] : (double)i;
    }
    fl_segment_options options = fl_segment_defaults();
    options.model = given->model;
    options.model.states = own_states(panel);
    options.positions = positions, options.period = given->period;
    options.wants = FL_WANT_JUMPS;
    fl_segmentation report = {0};
    fl_explanation why;
    fl_status status = fl_segment_explain(&memory, &observed->series, &options, x, &report, &why);
    if (status == FL_OK)
        status = adopt(&scratch, panel, &(own_fit){observed, why.readings, why.candidate, report},
                       channel);
    fl_segmentation_free(panel->ctx, &report);
    return status;
}
