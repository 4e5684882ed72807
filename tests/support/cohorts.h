/* Seeded channels whose shared jumps are known, and how right a joint fit of them is. */
#ifndef TESTS_COHORTS_H
#define TESTS_COHORTS_H

#include "core/segment/joint/joint.h"
#include "tests/support/traces.h"

/* Each channel is a trace, plus the shared jumps and noise, times a unit and plus an offset of its
 * own. A field that is 0 is left out. */
typedef struct {
    size_t channels;
    recipe each;      /* with no gaps; its own steps must be the same in every draw */
    size_t jumps;     /* spread unevenly, but at least a third of their mean distance apart */
    double low, high; /* the range of their sizes, of either sign */
    size_t taking;    /* how many channels, on from a random one, take part in each; 0 for all */
    size_t event;     /* each jump is undone after so many samples */
    double missing;   /* the share of each channel's samples, but some channel has each */
    recipe shared;    /* noise that all channels have, 0.5 to 1.5 times `loading` */
    double loading;
    double
        decay; /* the height of a curve beneath every channel, which falls by e in a third of n */
    size_t copies; /* each channel comes so many times */
    bool rises;    /* every jump is upwards */
    bool mixed;    /* channels take turns to have the noise of each kind of signal with no step */
} cohort_recipe;

typedef struct {
    fl_series series; /* as fl_segment_joint takes it */
    size_t count, n;
    double *y, *w;
    double *levels; /* the truth, in rows as y is */
    double *x;      /* room for a fit */
} cohort;

/* Aborts if there is no memory. */
cohort draw_cohort(const cohort_recipe *how, uint64_t seed);
void free_cohort(cohort *drawn);

/* A fit for each channel, with its jumps. Aborts on failure. */
fl_segmentation *fit_cohort(const fl_context *ctx, const cohort *drawn, fl_segment_options options);
void free_fits(const fl_context *ctx, const cohort *drawn, fl_segmentation *fits);

typedef struct {
    const char *name;
    cohort_recipe how;
    size_t slack;  /* how far a jump may be from its place */
    double target; /* for the mean score */
} cohort_case;

extern const cohort_case cohort_cases[];
extern const size_t cohort_case_count;

typedef struct {
    double score; /* the mean F1; with no jump on either side, a draw scores 1 */
    /* A jump is real if it is the nearest to a true one, and that is the nearest to it. */
    size_t real, covered;       /* and the intervals of those that hold the truth */
    size_t sizes, sizes_within; /* their sizes, and those within two errors */
    size_t sure, sure_real;     /* the jumps of probability 0.95 or more */
} cohort_score;

cohort_score score_cohort(const cohort_case *item, size_t draws);

#endif
