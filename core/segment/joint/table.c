#include "core/segment/joint/table.h"

#include <float.h>
#include <string.h>

#include "core/segment/joint/dependence.h"
#include "core/segment/joint/smoother.h"
#include "core/signal/levels.h"

typedef struct {
    const fl_panel *panel;
    const fl_boundaries *boundaries;
    const fl_joint_states *states;
    double *x;
    fl_segmentation *fits;
    fl_kinetics kinetics; /* all but the values */
} table;

/* Writes the drift in the channel's units, and the error of the jump into each segment. */
static fl_status find_drift(const table *t, const fl_channel *channel, double *drift,
                            double *errors)
{
    const fl_panel *panel = t->panel;
    FL_SCRATCH(scratch, panel->ctx);
    fl_smoother smoother;
    FL_TRY(fl_smoother_init(&scratch, panel, &smoother));
    fl_estimate *jumps = fl_scratch_take(&scratch, panel->n, sizeof *jumps);
    bool *last = fl_scratch_zeroed(&scratch, panel->n, sizeof *last);
    if (!jumps || !last)
        return FL_ENOMEM;
    const uint32_t *at = t->boundaries->at;
    memset(drift, 0, panel->n * sizeof *drift);
    for (size_t k = 0, first = 0, seen = 0; k < t->boundaries->segments; k++) {
        errors[k] = NAN;
        /* A jump is from the last segment that has a sample, to the first sample of this. */
        size_t i = at[k];
        while (i < at[k + 1] && fl_totals_of(channel, i, i + 1).weight == 0)
            i++;
        if (i < at[k + 1] && seen < at[k]) {
            last[i - 1] = true;
            fl_smooth_jumps(&smoother, channel, seen, at[k + 1], jumps);
            errors[k] = jumps[at[k]].precision > 0 ? 1 / sqrt(jumps[at[k]].precision) : NAN;
        }
        seen = i < at[k + 1] ? at[k] : seen;
        if (panel->starts_group[at[k + 1]]) {
            fl_smooth_drift(&smoother, channel, first, at[k + 1], last, drift);
            first = seen = at[k + 1];
        }
    }
    return FL_OK;
}

static double in_data_unit(const fl_channel *channel, size_t start, size_t end, double change)
{
    fl_totals totals = fl_totals_of(channel, start, end);
    return fl_channel_change(channel, totals.weight > 0 ? totals.sum / totals.weight : 0, change);
}

/* `errors` is NULL if the channel does not drift. Each group's mean is moved to its `offsets`. */
static fl_status write_baseline(const table *t, const fl_channel *channel, double *errors,
                                double *baseline, double *offsets)
{
    fl_series values = fl_panel_row(t->panel, 0), *any = &values;
    bool drifts = errors != NULL;
    if (drifts)
        FL_TRY(find_drift(t, channel, baseline, errors));
    values.y = baseline, values.w = NULL;
    for (size_t g = 0; g < any->n_groups; g++) {
        size_t first = fl_group_start(any, g), end = fl_group_start(any, g + 1);
        double slope = in_data_unit(channel, first, end, 1), origin = drifts ? baseline[first] : 0;
        for (size_t i = first; i < end; i++)
            baseline[i] = (drifts ? slope * (baseline[i] - origin) : 0) +
                          (channel->known ? channel->known[i] : 0);
        offsets[g] = fl_series_mean(&values, first, end);
        for (size_t i = first; i < end; i++)
            baseline[i] -= offsets[g];
    }
    return FL_OK;
}

/* A reading that was logged several times is an outlier each time. Returns the count, and writes
 * the list unless it is NULL. */
static size_t list_outliers(const fl_panel *panel, size_t c, uint32_t *list)
{
    const fl_channel *channel = &panel->channels[c];
    const double *y = panel->y + c * panel->n;
    size_t count = 0;
    for (size_t k = 0; k < channel->n_outliers; k++) {
        uint32_t first = channel->outliers[k].index;
        size_t limit = k + 1 < channel->n_outliers ? channel->outliers[k + 1].index : panel->n;
        for (uint32_t i = first; i < limit && fl_totals_of(channel, i, i + 1).weight == 0; i++) {
            if (list && y[i] == y[first])
                list[count] = i;
            count += y[i] == y[first];
        }
    }
    return count;
}

/* The samples less their baseline, with the weights of the inliers. The others are 0. */
static void list_inliers(const fl_panel *panel, size_t c, const double *baseline, double *y,
                         double *w)
{
    const fl_channel *channel = &panel->channels[c];
    const double *given = panel->y + c * panel->n;
    for (size_t i = 0; i < panel->n; i++) {
        w[i] = fl_totals_of(channel, i, i + 1).weight;
        y[i] = w[i] > 0 ? given[i] : 0;
    }
    /* The totals' weights are bounded and rounded, so the given ones are better, but for a model's.
     */
    for (size_t i = 0; panel->w && !channel->has_model && i < panel->n; i++)
        w[i] = w[i] > 0 ? panel->w[i] : 0;
    for (size_t i = 0; (baseline || channel->transient) && i < panel->n; i++)
        y[i] -= (baseline ? baseline[i] : 0) + (channel->transient ? channel->transient[i] : 0);
}

/* As fl_series_mean, whose care is needed only near overflow, and which is several times slower. */
static double mean_of(const fl_series *inliers, size_t start, size_t end)
{
    const double *y = inliers->y, *w = inliers->w;
    while (w[start] == 0)
        start++;
    double sum = 0, weight = 0, origin = y[start];
#pragma omp simd reduction(+ : sum, weight)
    for (size_t i = start; i < end; i++)
        sum += w[i] * (y[i] - origin), weight += w[i];
    return isnormal(sum) && isnormal(weight) ? origin + sum / weight
                                             : fl_series_mean(inliers, start, end);
}

static double std_error_of(const fl_channel *channel, size_t start, size_t end)
{
    const fl_variances *noise = channel->is_idealised ? &channel->own_noise : &channel->noise;
    double variance = fl_variance_of_mean(channel, noise, start, end);
    return channel->sigma > 0 ? in_data_unit(channel, start, end, sqrt(variance)) : 0;
}

/* The level of a state whose dwells were all too short to report. */
static double hidden_level(const fl_joint_states *states, size_t number, const fl_series *inliers)
{
    size_t lane = fl_joint_lane_of(states, (uint32_t)number);
    double mean = 0, total = 0;
    for (size_t i = 0; i < inliers->n; i++) {
        double weight = inliers->w[i] * fmaxf(states->chances[i][lane], FLT_MIN);
        mean += weight > 0 ? (inliers->y[i] - mean) * (weight / (total += weight)) : 0;
    }
    return total > 0 ? mean : NAN;
}

/* A segment's level without the dwells in other states that were merged into it; NAN if no sample
 * is left. */
static double level_in_state(const fl_joint_states *states, uint32_t number,
                             const fl_series *inliers, size_t start, size_t end)
{
    size_t lane = fl_joint_lane_of(states, number);
    double mean = 0, total = 0;
    for (size_t i = start; i < end; i++)
        if (inliers->w[i] > 0 && states->chances[i][lane] * FL_MOST_STATES >= 1)
            mean += (inliers->y[i] - mean) * (inliers->w[i] / (total += inliers->w[i]));
    return total > 0 ? mean : NAN;
}

/* Gives the segments of each state one level, but for their groups' offsets, and one error. */
static fl_status pool_states(const table *t, size_t c, const fl_series *inliers,
                             const double *offsets, double *values)
{
    const fl_panel *panel = t->panel;
    const uint32_t *at = t->boundaries->at;
    fl_segmentation *fit = &t->fits[c];
    if (!(fit->states = fl_alloc(panel->ctx, fit->n_segments, sizeof *fit->states)))
        return FL_ENOMEM;
    double mean[FL_LANES] = {0}, weight[FL_LANES] = {0}, error[FL_LANES] = {0}, offset = 0;
    for (size_t k = 0, g = 0; k < fit->n_segments; g += panel->starts_group[at[++k]]) {
        uint32_t state = fit->states[k] = fl_joint_state_of(t->states, at[k], at[k + 1]);
        double own = fl_totals_of(&panel->channels[c], at[k], at[k + 1]).weight;
        offset += offsets[g] * ((double)(at[k + 1] - at[k]) / (double)panel->n);
        if (state == FL_NO_STATE || !(own > 0))
            continue;
        double level = level_in_state(t->states, state, inliers, at[k], at[k + 1]);
        double share = own / (weight[state] += own);
        mean[state] += share * ((isnan(level) ? values[k] : level) - offsets[g] - mean[state]);
        error[state] = hypot((1 - share) * error[state], share * fit->std_errors[k]);
    }
    for (size_t k = 0, g = 0; k < fit->n_segments; g += panel->starts_group[at[++k]]) {
        uint32_t state = fit->states[k];
        if (state != FL_NO_STATE && weight[state] > 0)
            values[k] = mean[state] + offsets[g], fit->std_errors[k] = error[state];
    }
    if (!(panel->options->wants & FL_WANT_KINETICS))
        return FL_OK;
    if (!(fit->kinetics = fl_alloc(panel->ctx, 1, sizeof *fit->kinetics)))
        return FL_ENOMEM;
    *fit->kinetics = t->kinetics;
    for (size_t state = 0; state < t->kinetics.count; state++)
        fit->kinetics->value[state] =
            weight[state] > 0 ? mean[state] + offset : hidden_level(t->states, state, inliers);
    return FL_OK;
}

/* Writes the levels over the channel's row of x, which holds the inliers. `values` is scratch for
 * each segment. */
static fl_status write_levels(const table *t, size_t c, const fl_series *inliers,
                              const double *offsets, double *values)
{
    const fl_panel *panel = t->panel;
    const fl_channel *channel = &panel->channels[c];
    const uint32_t *at = t->boundaries->at;
    fl_segmentation *fit = &t->fits[c];
    for (size_t k = 0; k < fit->n_segments; k++) {
        bool seen = fl_totals_of(channel, at[k], at[k + 1]).weight > 0;
        double before = panel->starts_group[at[k]] ? NAN : values[k - 1];
        values[k] = seen ? mean_of(inliers, at[k], at[k + 1]) : before;
        fit->std_errors[k] = seen ? std_error_of(channel, at[k], at[k + 1]) : NAN;
        fit->ends[k] = at[k + 1];
        if (seen && !isfinite(values[k]))
            return FL_ERANGE;
    }
    if (t->states->markov.count > 0)
        FL_TRY(pool_states(t, c, inliers, offsets, values));
    double *x = t->x + c * panel->n;
    for (size_t k = fit->n_segments; k-- > 0;) {
        if (isnan(values[k]) && !panel->starts_group[at[k + 1]])
            values[k] = values[k + 1];
        /* Outliers may be all that a channel has in a group. */
        for (size_t i = at[k]; isnan(values[k]) && i < at[k + 1]; i++)
            values[k] = panel->y[c * panel->n + i];
        for (size_t i = at[k]; i < at[k + 1]; i++)
            x[i] = values[k];
    }
    return FL_OK;
}

/* `drift_errors` is NULL if the channel does not drift. */
static fl_status write_jumps(const table *t, size_t c, const double *values,
                             const double *drift_errors)
{
    const fl_jumps *shared = &t->fits->jumps;
    fl_segmentation *fit = &t->fits[c];
    const uint32_t *at = t->boundaries->at;
    if (c > 0)
        FL_TRY(fl_jumps_reserve(t->panel->ctx, shared->count, 1, &fit->jumps));
    const fl_jumps *jumps = &fit->jumps;
    double before = NAN;
    for (size_t k = 0, j = 0; k < fit->n_segments; k++) {
        double error = fit->std_errors[k];
        if (t->panel->starts_group[at[k]]) {
            before = error;
            continue;
        }
        if (c > 0) {
            jumps->index[j] = shared->index[j], jumps->probability[j] = shared->probability[j];
            jumps->low[j] = shared->low[j], jumps->high[j] = shared->high[j];
        }
        jumps->size[j] = values[k] - values[k - 1];
        jumps->std_error[j++] = drift_errors ? in_data_unit(&t->panel->channels[c], at[k - 1],
                                                            at[k + 1], drift_errors[k])
                                             : hypot(before, error);
        before = isnan(error) ? before : error;
    }
    return FL_OK;
}

/* The channel's own model, but with the wave and the drift that it has given the shared jumps. */
static fl_description describe(const fl_panel *panel, const fl_channel *channel, size_t states)
{
    const fl_variances *noise = &channel->noise;
    fl_description about = channel->model;
    fl_model_name *name = &about.name;
    name->states = states > 0 ? (int)states : FL_STATES_FREE;
    if (!channel->transient && !channel->is_idealised) {
        about.correlation =
            noise->wave > 0 ? noise->rho * noise->wave / (noise->wave + noise->white) : NAN;
        if (fl_may_correlate(panel->options))
            name->noise = noise->wave > 0   ? FL_NOISE_CORRELATED
                          : channel->scale  ? FL_NOISE_UNEVEN
                          : channel->counts ? FL_NOISE_COUNTS
                                            : FL_NOISE_INDEPENDENT;
    }
    /* A part that was given holds even if it came to nothing. */
    if (panel->options->model.noise != FL_NOISE_AUTO)
        name->noise = panel->options->model.noise;
    if (name->baseline != FL_BASELINE_CYCLE)
        name->baseline = fl_drifts(noise) || channel->known ? FL_BASELINE_DRIFT : FL_BASELINE_FLAT;
    if (!fl_same_name(*name, channel->model.name))
        about.margin = NAN;
    return about;
}

static fl_status tabulate_channel(void *shared, size_t c, size_t worker)
{
    (void)worker;
    const table *t = shared;
    const fl_panel *panel = t->panel;
    const fl_channel *channel = &panel->channels[c];
    fl_segmentation *fit = &t->fits[c];
    size_t n = panel->n, segments = fit->n_segments = t->boundaries->segments;
    FL_SCRATCH(scratch, panel->ctx);
    double *y = t->x + c * n, *w = fl_scratch_take(&scratch, n + 3 * segments, sizeof *w);
    if (!w)
        return FL_ENOMEM;
    double *values = w + n, *drift_errors = fl_drifts(&channel->noise) ? values + segments : NULL;
    double *offsets = memset(values + 2 * segments, 0, segments * sizeof *offsets);
    fit->model = describe(panel, channel, t->states->markov.count);
    fit->sigma = channel->sigma;
    fit->penalty = fit->outlier_threshold = fit->objective = NAN;
    fit->n_outliers = list_outliers(panel, c, NULL);
    FL_TRY(fl_segmentation_reserve(panel->ctx, fit));
    list_outliers(panel, c, fit->outliers);
    if (drift_errors || channel->known) {
        if (!(fit->baseline = fl_alloc(panel->ctx, n, sizeof *fit->baseline)))
            return FL_ENOMEM;
        FL_TRY(write_baseline(t, channel, drift_errors, fit->baseline, offsets));
    }
    list_inliers(panel, c, fit->baseline, y, w);
    fl_series inliers = fl_series_of(n, y, w);
    FL_TRY(write_levels(t, c, &inliers, offsets, values));
    return panel->options->wants & FL_WANT_JUMPS ? write_jumps(t, c, values, drift_errors) : FL_OK;
}

fl_status fl_joint_tabulate(const fl_panel *panel, const fl_boundaries *boundaries,
                            const fl_joint_states *states, double *x, fl_segmentation *fits)
{
    table t = {panel, boundaries, states, x, fits, {0}};
    if (states->markov.count > 0)
        t.kinetics = fl_joint_kinetics(panel, states);
    return fl_parallel_for(panel->ctx, panel->count, tabulate_channel, &t);
}
