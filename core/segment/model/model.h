/* A model: the parts that it has, and their parameters (see candidate.h). */
#ifndef FL_MODEL_H
#define FL_MODEL_H

#include "core/segment/search/free_levels.h"

/* In the order in which they are estimated. */
typedef enum {
    FL_PART_CYCLE,
    FL_PART_SPLINE,
    FL_PART_UNEVEN,
    FL_PART_FILTER,
    FL_PART_MODES,
    FL_PART_WAVE,
    FL_PART_LAG,
    FL_PART_WALK,
    FL_PART_SLOPE,
    FL_PART_DIRECTED,
    FL_PARTS
} fl_part_id;

#define FL_WITH(part) (1u << (part))
enum {
    FL_CYCLE = FL_WITH(FL_PART_CYCLE),
    FL_SPLINE = FL_WITH(FL_PART_SPLINE),
    FL_UNEVEN = FL_WITH(FL_PART_UNEVEN),
    FL_FILTER = FL_WITH(FL_PART_FILTER),
    FL_MODES = FL_WITH(FL_PART_MODES),
    FL_WAVE = FL_WITH(FL_PART_WAVE),
    FL_LAG = FL_WITH(FL_PART_LAG),
    FL_WALK = FL_WITH(FL_PART_WALK),
    FL_SLOPE = FL_WITH(FL_PART_SLOPE),
    FL_DIRECTED = FL_WITH(FL_PART_DIRECTED),
    FL_ALL_PARTS = FL_WITH(FL_PARTS) - 1,

    FL_DRIFTS = FL_SPLINE | FL_WALK | FL_SLOPE,
    FL_CORRELATIONS = FL_FILTER | FL_WAVE | FL_LAG,
    /* These wander beneath the jumps, and so can explain a faint one away. */
    FL_WANDERING = FL_WAVE | FL_WALK | FL_SLOPE,
    /* These change the view, and so suit either search. The others are for free levels. */
    FL_VIEW_PARTS = FL_CYCLE | FL_SPLINE | FL_UNEVEN | FL_FILTER,
    /* These are estimated from the rest of the fit, and so improve with it. */
    FL_BACKFITTED = FL_CYCLE | FL_SPLINE | FL_FILTER
};

/* Up to this correlation, noise counts as independent for placing a jump and for finding states. */
#define FL_NEARLY_WHITE 0.3

enum { FL_LONGEST_FILTER = 8 };

/* y[i] - level = sum taps[k] (y[i - 1 - k] - level) + noise. */
typedef struct {
    size_t order;
    double taps[FL_LONGEST_FILTER];
} fl_filter;

/* Such as a day and a week, or hum and its alias. */
enum { FL_MOST_CYCLES = 2 };

typedef struct {
    double period;    /* in the view's time; 0 until it is found or given */
    size_t harmonics; /* 0 if there is no such cycle */
    bool given;
    bool amid_steps; /* it showed best with steps left in, as they were many and small */
} fl_cycle;

typedef struct {
    unsigned parts;
    double costs[FL_PARTS]; /* in nats, of what each part fits outside the search */
    unsigned required;      /* parts that the user asked for, which need show no sign */
    bool recurring;
    fl_free_levels levels; /* unless recurring */
    fl_markov states;      /* if recurring */
    size_t wanted_states;  /* or 0 */

    fl_cycle cycles[FL_MOST_CYCLES]; /* the tallest first */
    size_t cycles_sought;
    double unit_variance; /* of the differences where the scale is 1 */
    fl_filter filter;
    /* For the samples soon after a gap: a filter for each length of history, and its noise's
     * weight. */
    fl_filter shorter[FL_LONGEST_FILTER];
    double shorter_weights[FL_LONGEST_FILTER];
} fl_model;

static inline bool fl_has(const fl_model *model, unsigned any_of)
{
    return model->parts & any_of;
}

#endif
