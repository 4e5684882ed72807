/* The channels as the search sees them: each in units of its own noise, less its outliers and its
 * cycle, and as running totals, so that the mean of any run takes constant time. */
#ifndef FL_JOINT_PANEL_H
#define FL_JOINT_PANEL_H

#include "core/segment/readings/readings.h"

/* A step beyond this is cut down to it, or the sums after it would lose their digits. */
#define FL_TALLEST_STEP 1e6

/* Segment k is from at[k] to at[k + 1]. */
typedef struct {
    size_t segments;
    uint32_t *at;
} fl_boundaries;

typedef struct {
    double sum, weight;
} fl_totals;

/* A sample as the totals would count it. */
typedef struct {
    uint32_t index;
    double y, w;
} fl_outlier;

/* The variances in the model of fl_dynamics. That of the wave is its whole variance, and `slope` is
 * the slope's before any sample is seen. */
typedef struct {
    double white, wave, rho, walk, slope, bend;
} fl_variances;

static inline bool fl_drifts(const fl_variances *noise)
{
    return noise->walk > 0 || noise->slope > 0;
}

static inline bool fl_is_white(const fl_variances *noise)
{
    return noise->wave == 0 && !fl_drifts(noise);
}

typedef struct {
    fl_scratch memory; /* holds the arrays */
    fl_totals *totals; /* of the samples before each, and of all; one left out has no weight */
    size_t n_outliers;
    fl_outlier *outliers; /* ascending; the totals leave them out */

    fl_variances noise;
    double *scale;  /* multiplies the wave's and the drift's variances; NULL means 1 */
    double freedom; /* the degrees of freedom that the variances were estimated with */
    double floor;   /* the least white variance */
    /* If it is a factor (see factors.h), the sum of the squared contrasts that it was estimated
     * from. Otherwise 0. */
    double factor_squares;

    bool needs_model, has_model; /* of its own: see channel.h */
    bool has_tails;              /* more outliers than normal noise has */
    /* The search's model does not describe its noise. So the totals hold the levels that it gets by
     * itself, in place of its samples, and `noise` is fixed. */
    bool is_idealised;
    fl_variances own_noise; /* of its own model */
    fl_boundaries own;      /* those that it gets by itself; `at` is NULL unless they were sought */
    size_t own_states;      /* how many levels recur in them, or 0 */
    bool known_flat;        /* by itself it has many jumps, and no drift */
    bool known_white;       /* and no wave either */
    bool may_have_stairs;   /* among the shared boundaries: see dependence.h */

    /* A value, or a count's root, is origin + unit * (what the totals hold). */
    double origin, unit;
    double sigma, root_weight; /* the totals count a weight of the latter squared as 1 */
    bool counts;
    fl_description model;
    double *known;     /* the baseline that was taken off, in the data's unit; or NULL */
    double *transient; /* likewise what is left of steps that take time */
} fl_channel;

typedef struct {
    const fl_context *ctx;
    const fl_segment_options *options;
    size_t n, count, n_groups;
    const double *y, *w;       /* as given to fl_segment_joint */
    const size_t *group_start; /* as in fl_series */
    const bool *starts_group;  /* of each sample, and true at n */
    const double *time;        /* as in fl_view */
    double spacing;            /* its unit, in that of the positions */
    bool *in_event;            /* the samples of brief events, which are no outliers */
    fl_channel *channels;
    bool has_factors;
} fl_panel;

/* The channels have no arrays yet. Release the panel whatever the status. */
fl_status fl_panel_init(fl_scratch *scratch, const fl_series *series, size_t count,
                        const fl_segment_options *options, fl_panel *panel);
/* Gives a copy of a panel channels of its own, likewise. */
fl_status fl_panel_reserve(fl_panel *panel);
void fl_panel_release(fl_panel *panel);

/* The channel of either panel that has most states by itself. The second may have no channels. */
const fl_channel *fl_most_states(const fl_panel *panel, const fl_panel *rotated);

static inline double fl_panel_weight(const fl_panel *panel, size_t i)
{
    return panel->w ? panel->w[i] : 1;
}

static inline fl_series fl_panel_row(const fl_panel *panel, size_t c)
{
    return (fl_series){panel->n, panel->y + c * panel->n, panel->w, panel->n_groups,
                       panel->group_start};
}

/* One channel without its gaps. It may have no sample at all. */
typedef struct {
    fl_series series;
    const uint32_t *index; /* of each of its samples; NULL if it has all */
} fl_observed;

static inline size_t fl_observed_index(const fl_observed *observed, size_t k)
{
    return observed->index ? observed->index[k] : k;
}

/* Leaves out the samples of `row` whose y is NAN. */
fl_status fl_observe(fl_scratch *scratch, fl_series row, fl_observed *observed);

/* Sums up samples that are in the channel's units. A negative weight marks an outlier, and there
 * are `outliers` of those. */
fl_status fl_channel_fill(const fl_panel *panel, const fl_observed *observed, size_t outliers,
                          fl_channel *channel);

static inline fl_totals fl_totals_of(const fl_channel *channel, size_t start, size_t end)
{
    const fl_totals *totals = channel->totals;
    return (fl_totals){totals[end].sum - totals[start].sum,
                       totals[end].weight - totals[start].weight};
}

/* The difference of two neighbouring runs' means; of weight 0 if either has no sample. In white
 * noise, its variance is the noise's over its weight. */
typedef struct {
    double size, weight;
} fl_contrast;

static inline fl_contrast fl_contrast_of(const fl_channel *channel, size_t start, size_t middle,
                                         size_t end)
{
    fl_totals a = fl_totals_of(channel, start, middle), b = fl_totals_of(channel, middle, end);
    double product = a.weight * b.weight;
    if (!(product > 0))
        return (fl_contrast){0, 0};
    return (fl_contrast){(b.sum * a.weight - a.sum * b.weight) / product,
                         product / (a.weight + b.weight)};
}

/* That contrast in its standard errors, as if the noise were white. */
static inline double fl_white_score(const fl_channel *channel, size_t start, size_t middle,
                                    size_t end)
{
    fl_contrast contrast = fl_contrast_of(channel, start, middle, end);
    return contrast.size * sqrt(contrast.weight / channel->noise.white);
}

static inline double fl_channel_scale(const fl_channel *channel, size_t i)
{
    return channel->scale ? channel->scale[i] : 1;
}

/* What a small change from a level is in the data's unit. */
static inline double fl_channel_change(const fl_channel *channel, double level, double change)
{
    change *= channel->unit;
    return channel->counts ? 2 * change * fabs(channel->origin + channel->unit * level) : change;
}

/* The channels' totals for one sample lie far apart. Asking for all at once overlaps the waits. */
static inline void fl_panel_prefetch(const fl_panel *panel, size_t i)
{
    for (size_t c = 0; c < panel->count; c++)
        __builtin_prefetch(panel->channels[c].totals + i);
}

#endif
