/* What the search for changes is given, and the list of segments that it works on. */
#ifndef FL_CHANGES_PROBLEM_H
#define FL_CHANGES_PROBLEM_H

#include "core/segment/base/options.h"
#include "core/segment/search/view.h"

/* The noise and the drift about the lines, as a state-space model, in units of a segment's
 * variance. All 0 is white noise. */
typedef struct {
    double share;      /* of that variance, which drives an AR(1) wave; the rest is white */
    double memory;     /* the time in which the wave decays by e */
    double walk, bend; /* the variances that a unit of time adds to the level and to the slope */
} fl_disturbance;

/* A segment, and the boundary at its start. */
typedef struct {
    uint32_t start;
    uint32_t low, high; /* a 95% interval for the start */
    bool first;         /* of its group, so that there is no boundary */
    bool faint;         /* short of the usual evidence */
    bool level_only;    /* whatever else may change elsewhere */
    double variance;
    double evidence;        /* the log of the Bayes factor for a change, summed over its places */
    double spread;          /* what that sum adds to the factor at its best place */
    double cost;            /* the factor with the filter's diffuse priors, less the evidence */
    uint32_t scanned[3][3]; /* the last window of each kind of scan, and its inner boundaries */
} fl_cut;

/* Item `count` starts at n, and is a first. */
typedef struct {
    size_t count;
    fl_cut *at;
} fl_cuts;

typedef struct {
    const fl_context *ctx;
    /* Its weights are never NULL. They include any scale, and are 0 for an outlier. The view's own
     * scale is for the wave and the drift. */
    fl_view view;
    unsigned changes;
    fl_disturbance disturbance;
    double variance;   /* of every segment, or if the noise changes, of a typical one */
    double dispersion; /* the variance of the noise's squares over a normal noise's; at least 1 */
    double inflation;  /* of variances, for correlation or tails that the model lacks; at least 1 */
    size_t min_length;
    const uint32_t *first_sample; /* as in fl_readings, for min_length */
} fl_change_problem;

static inline bool fl_may_change(const fl_change_problem *problem, unsigned any_of)
{
    return problem->changes & any_of;
}

static inline unsigned fl_changes_at(const fl_change_problem *problem, const fl_cut *cut)
{
    return cut->level_only ? FL_CHANGE_LEVEL : problem->changes;
}

static inline bool fl_drifts(const fl_disturbance *disturbance)
{
    return disturbance->walk > 0 || disturbance->bend > 0;
}

static inline bool fl_has_slope(const fl_change_problem *problem)
{
    return fl_may_change(problem, FL_CHANGE_SLOPE) || problem->disturbance.bend > 0;
}

static inline double fl_wave_variance(const fl_disturbance *disturbance)
{
    return disturbance->share > 0 ? disturbance->share / -expm1(-2 / disturbance->memory) : 0;
}

/* Of the white noise and the wave together. */
static inline double fl_noise_variance(const fl_disturbance *disturbance)
{
    return 1 - disturbance->share + fl_wave_variance(disturbance);
}

static inline double fl_cut_variance(const fl_change_problem *problem, const fl_cut *cut)
{
    return fl_may_change(problem, FL_CHANGE_NOISE) ? cut->variance : problem->variance;
}

/* Keeps the firsts, and the boundaries that are not dropped. NULL drops them all. */
static inline void fl_cuts_drop(fl_cuts *cuts, const bool *dropped)
{
    size_t kept = 0;
    for (size_t k = 0; k < cuts->count; k++)
        if (cuts->at[k].first || (dropped && !dropped[k]))
            cuts->at[kept++] = cuts->at[k];
    cuts->at[kept] = cuts->at[cuts->count];
    cuts->count = kept;
}

#endif
