/* Growing a model: the best account takes on parts, one at a time, while that raises its evidence.
 */
#ifndef FL_CONTEST_H
#define FL_CONTEST_H

#include "core/segment/base/segmentation.h"
#include "core/segment/model/account.h"

typedef struct {
    fl_model_name name;
    double evidence;
} fl_standing;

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
    /* The leader is the best challenger so far, and the trial is the one being fitted. */
    fl_account *best, *leader, *trial;
    fl_standing standings[2]; /* the best of all that were fitted, and the best of another name */
    fl_alternative wandering[FL_PARTS]; /* the best that has each part of FL_WANDERING */
} fl_contest;

/* Keeps the best entry so far, and the best of another name. */
void fl_standings_record(fl_standing standings[2], fl_standing entry);

fl_model_name fl_name_of(const fl_model *model);

/* Fits the trial, and makes it the leader if it leads. It may give up short of `rival`. */
fl_status fl_contest_challenge(fl_contest *contest, double rival);

/* Makes the leader the best account, decodes it, and re-estimates its parts while that gains. */
fl_status fl_contest_promote(fl_contest *contest);

/* Gives the best account the parts that it needs, and then whichever candidates gain. */
fl_status fl_contest_grow(fl_contest *contest, unsigned candidates);

#endif
