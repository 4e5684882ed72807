/* Stepwise selection: the best candidate takes on parts, one at a time, while that raises its
 * evidence.
 */
#ifndef FL_STEPWISE_H
#define FL_STEPWISE_H

#include "core/segment/base/segmentation.h"
#include "core/segment/model/candidate.h"

typedef struct {
    fl_model_name name;
    double evidence;
} fl_ranked_model;

/* A model of free levels that was fitted. */
typedef struct {
    unsigned parts; /* 0 if there is none */
    fl_free_levels levels;
    double evidence;
} fl_alternative;

typedef struct {
    const fl_context *ctx;
    const fl_view *data;
    unsigned allowed;
    unsigned needed[2]; /* a model must have one part of each, unless that is 0 */
    unsigned absent;    /* parts of which the data showed no sign */
    /* The leader is the best trial so far, and the trial is the one being fitted. */
    fl_candidate *best, *leader, *trial;
    fl_ranked_model top_two[2]; /* the best of all that were fitted, and the best of another name */
    fl_alternative wandering[FL_PARTS]; /* the best that has each part of FL_WANDERING */
} fl_stepwise;

/* Keeps the best entry so far, and the best of another name. */
void fl_rank_model(fl_ranked_model top_two[2], fl_ranked_model entry);

fl_model_name fl_name_of(const fl_model *model);

/* Fits the trial, and makes it the leader if it leads. It may give up short of `rival`. */
fl_status fl_stepwise_try(fl_stepwise *c, double rival);

/* Makes the leader the best candidate, decodes it, and re-estimates its parts while that gains. */
fl_status fl_stepwise_accept(fl_stepwise *c);

/* Gives the best candidate the parts that it needs, and then whichever offered parts gain. */
fl_status fl_stepwise_add_parts(fl_stepwise *c, unsigned offered);

#endif
