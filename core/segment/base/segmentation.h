/* A segmentation: a table with a row for each segment, and the model that gave it. */
#ifndef FL_SEGMENTATION_H
#define FL_SEGMENTATION_H

#include <math.h>
#include <stdint.h>

#include "core/base/context.h"

typedef enum {
    FL_NOISE_AUTO,
    FL_NOISE_INDEPENDENT,
    FL_NOISE_CORRELATED,
    FL_NOISE_UNEVEN,
    FL_NOISE_COUNTS
} fl_noise_kind;

typedef enum {
    FL_BASELINE_AUTO,
    FL_BASELINE_FLAT,
    FL_BASELINE_DRIFT,
    FL_BASELINE_CYCLE
} fl_baseline_kind;

/* Any other value of `states` is their count. */
enum { FL_STATES_AUTO = 0, FL_STATES_FREE = -1, FL_STATES_LIMIT = 8 };

#define FL_NO_STATE UINT32_MAX

/* A model by the names of its parts. */
typedef struct {
    fl_noise_kind noise;
    fl_baseline_kind baseline;
    int states;
} fl_model_name;

static inline bool fl_same_name(fl_model_name a, fl_model_name b)
{
    return a.noise == b.noise && a.baseline == b.baseline && a.states == b.states;
}

/* The numbers are NAN where they do not apply. */
typedef struct {
    fl_model_name name;
    double correlation; /* of the noise of neighbouring readings */
    double period;      /* in the unit of the positions */
    double rise_time;   /* the samples that a step takes from 10% to 90% */
    double repeats;     /* how many times a reading is typically logged */
    fl_model_name runner_up;
    double margin; /* over the runner-up, in nats */
} fl_description;

static inline fl_description fl_plain_description(void)
{
    fl_model_name plain = {FL_NOISE_INDEPENDENT, FL_BASELINE_FLAT, FL_STATES_FREE};
    return (fl_description){plain, NAN, NAN, NAN, NAN, plain, NAN};
}

/* A table with a row for each boundary inside a group, in order. */
typedef struct {
    size_t count;
    uint32_t *index;      /* the first sample after it */
    uint32_t *low, *high; /* a 95% interval for the index, both ends included */
    double *size, *std_error;
    double *probability; /* that a real change lies there */
} fl_jumps;

/* Recurring levels, in ascending order. Time is in the unit of the positions. */
typedef struct {
    size_t count;
    double value[FL_STATES_LIMIT], share[FL_STATES_LIMIT];
    double mean_dwell[FL_STATES_LIMIT];              /* INFINITY if it is never left */
    double rates[FL_STATES_LIMIT * FL_STATES_LIMIT]; /* count rows, each summing to 0 */
} fl_kinetics;

typedef struct {
    size_t n_segments;
    uint32_t *ends;     /* with n_segments given, neighbours may have equal levels */
    double *std_errors; /* of each level, given the ends; allows for correlated noise */
    double *sigmas;     /* each segment's own noise; NULL unless wanted */
    double *slopes;     /* for each unit of the positions; NULL unless slopes may change */
    uint32_t *states;   /* NULL unless levels recur; FL_NO_STATE for a level that is none of them */
    fl_jumps jumps;     /* empty unless wanted */
    fl_kinetics *kinetics; /* NULL unless wanted and levels recur */

    size_t n_outliers;
    uint32_t *outliers; /* the samples that take no part in their level, ascending */
    double *baseline;   /* of each sample, with mean 0 in each group; NULL if flat */

    fl_description model;
    double sigma;
    double long_run_sigma; /* of a plain fit: what its errors come from, allowing for correlation */
    /* NAN unless the plain objective gives this fit. Then, as options, they give it again, but for
     * heavy wild samples (see exact/tuning.h). The penalty and the objective are in the square of
     * the data's unit, and NAN too if that is beyond doubles. So is the penalty with n_segments. */
    double penalty, outlier_threshold, objective;
} fl_segmentation;

/* Allocates the columns and the outliers, whose counts are set. */
fl_status fl_segmentation_reserve(const fl_context *ctx, fl_segmentation *result);

/* Allocates the columns for `count` jumps, with a size and an error for each channel. */
fl_status fl_jumps_reserve(const fl_context *ctx, size_t count, size_t channels, fl_jumps *jumps);

/* Accepts a zeroed result, and leaves one. */
void fl_segmentation_free(const fl_context *ctx, fl_segmentation *result);

#endif
