/* An autoregressive low-pass filter: what it does to a step, and how it is undone. */
#ifndef FL_LOW_PASS_H
#define FL_LOW_PASS_H

#include "core/segment/model/model.h"

/* The filter that a jump passes through; of order 0 if it is sharp. */
fl_filter fl_model_response(const fl_model *model);

/* 1 / (1 - sum of the taps): how much undoing the filter amplifies its noise. */
double fl_filter_gain(const fl_filter *filter);

/* What a filter makes of a step and of white noise. Times are in samples from the step's start. */
typedef struct {
    size_t steepest;
    size_t settled;     /* from here on, the step stays within 10% of its size */
    double rise_time;   /* from 10% of the step to 90% */
    double correlation; /* of neighbours in the noise */
} fl_response;

/* Follows a step through the filter for at most `length` samples. */
fl_response fl_filter_response(const fl_filter *filter, size_t length);

/* Passes each group through the filter in place, as if it had been steady before. */
void fl_filter_apply(const fl_filter *filter, const fl_series *series, double *y);

/* Undoes the filter in place, so that steps become sharp, and returns the log of the Jacobian. A
 * sample too soon after a group's start, a gap or a spike stays as it is. But if `w` is not NULL,
 * it gets one of the model's shorter filters, and its weight there is changed to suit. */
double fl_filter_invert(const fl_model *model, const fl_view *data, double *y, double *w);

/* The latest samples, newest first, and how many of them follow each other with no gap or spike. */
typedef struct {
    double y[FL_LONGEST_FILTER];
    size_t count;
} fl_history;

/* Moves on from sample i of a group, whose next sample is at i + 1. */
void fl_history_add(fl_history *past, const fl_view *data, size_t i, double y, double next);

#endif
