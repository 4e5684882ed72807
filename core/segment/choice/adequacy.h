/* Tests of whether a fit leaves anything for another model to explain. Most only spare the work
 * of fitting rivals that could not win. Each takes a pass or two. */
#ifndef FL_ADEQUACY_H
#define FL_ADEQUACY_H

#include "core/segment/base/segmentation.h"
#include "core/segment/model/candidate.h"

/* Of a plain fit with levels x: its residuals are white, even and normal, its outliers are lone
 * wild samples, and its jumps are so clear that no fainter ones are to be expected. */
bool fl_plain_suffices(const fl_series *series, const double *x, const fl_segmentation *fit);

/* Of a decoded candidate with no parts: its jumps are sharp, and far apart or regular, and its
 * segments flat and white. A regular staircase is also a cycle on a trend, and likelihood alone
 * would prefer that. */
bool fl_steps_are_evident(const fl_series *series, const fl_candidate *candidate);

/* The rest are of a decoded candidate with free levels. */

/* Its jumps are few or far apart, and its errors of prediction have no correlation at any scale. */
bool fl_leaves_white(const fl_series *series, const fl_candidate *candidate);

/* Its errors of prediction are normal and even. */
bool fl_leaves_normal(const fl_series *series, const fl_candidate *candidate);

/* Whether states could hide in it: as its jumps, or as noise that is not normal. */
bool fl_may_switch(const fl_series *series, const fl_candidate *candidate);

/* Whether so many of its samples are outliers or jumps that these must be the noise itself, in a
 * shape that no model has. */
bool fl_sets_aside_too_many(const fl_series *series, const fl_candidate *candidate);

/* Raises the variance to that of normal noise with the series' larger differences, unless that
 * would hide all of the candidate's steps. */
fl_status fl_widen_noise(const fl_context *ctx, const fl_series *series,
                         const fl_candidate *candidate, double *variance);

#endif
