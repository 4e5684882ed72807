/* The search for levels that may take any value: the parameters of fl_dynamics that maximise the
 * likelihood, summed over all placings of the jumps, and then the likeliest placing. */
#ifndef FL_FREE_LEVELS_H
#define FL_FREE_LEVELS_H

#include "core/segment/search/kernel.h"

/* In nats. Real data have more false jumps than their model, so one is reported at odds of 7 to 1.
 */
enum { FL_CAUTION = 2 };

/* The count of jumps that a signal is expected to have until one is seen. A jump is clear if it is
 * found even at that rate. */
#define FL_UNEXPECTED 0.05

/* Each is held as a logarithm: of a standard deviation, a rate, or the wave's 1 / (1 - rho). */
typedef enum {
    FL_WHITE,
    FL_WAVE_SIZE,
    FL_MEMORY,
    FL_WALK_SIZE,
    FL_BEND,
    FL_JUMP_RATE,
    FL_JUMP_SIZE, /* about their mean */
    FL_JUMP_MEAN,
    FL_OUTLIER_RATE,
    FL_MODE, /* the outliers' distance from the level */
    FL_OUTLIER_WIDTH,
    FL_PARAMETERS
} fl_parameter;

typedef struct {
    double log[FL_PARAMETERS];
    double decoding_rate;     /* of jumps; 0 until it is calibrated */
    bool used[FL_PARAMETERS]; /* the others are 0, and are not fitted */
    bool mode_below;          /* the side that FL_MODE is on */
    bool falling;             /* the sign of FL_JUMP_MEAN */
    bool lagged;              /* as in fl_dynamics */
} fl_free_levels;

/* Flat levels in white noise, as a start. */
fl_free_levels fl_free_levels_start(double jump_rate, double jump_size);

/* The same, from the jumps that no noise could make. */
fl_free_levels fl_free_levels_guess(const fl_view *view);

/* The parameter itself; 0 if it is not used. */
double fl_free_levels_value(const fl_free_levels *levels, fl_parameter parameter);
double fl_free_levels_rho(const fl_free_levels *levels);
/* Of the white noise and the wave together. */
double fl_free_levels_variance(const fl_free_levels *levels);
/* Of the noise of neighbours, to which every sample adds the variance `floor`. */
double fl_free_levels_correlation(const fl_free_levels *levels, double floor);
/* The root mean square of the jumps, over the white noise. */
double fl_free_levels_jump(const fl_free_levels *levels);

/* The same setting in every lane. */
fl_dynamics fl_free_levels_dynamics(const fl_free_levels *levels);

/* Finds the likeliest of FL_LANES starts, which use the same parameters, in one pass. */
fl_status fl_free_levels_pick(const fl_context *ctx, const fl_view *view,
                              const fl_free_levels *starts, fl_free_levels *best,
                              double *likelihood);

/* Climbs to the maximum, or until `rival` is out of reach. The evidence is the log-likelihood less
 * what the parameters cost. */
fl_status fl_free_levels_fit(const fl_context *ctx, const fl_view *view, double rival,
                             fl_free_levels *levels, double *evidence);

/* A rate that was fitted may count jumps that only thicken the noise's tails, and decoding with it
 * would report the largest of those. So this lowers it to the rate of the jumps that are clear.
 * `last` has the ends as decoded so far, and they stay unless *lowered. */
fl_status fl_free_levels_calibrate(const fl_context *ctx, const fl_view *view,
                                   fl_free_levels *levels, const bool *last, bool *lowered);

/* Marks the last sample of each segment, and tracks the level through them. */
fl_status fl_free_levels_decode(const fl_context *ctx, const fl_view *view,
                                const fl_free_levels *levels, bool *last, const fl_track *track);

#endif
