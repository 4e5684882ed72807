/* A candidate: a model, made of parts that combine, and its fit.
 *
 *     y = levels (through a filter) + cycle + drift + scale * noise
 *
 * The levels are free or recur, which decides the search. A part either adds to the state of the
 * search for free levels, or changes the view of the data that either search is given. */
#ifndef FL_CANDIDATE_H
#define FL_CANDIDATE_H

#include "core/base/scratch.h"
#include "core/segment/model/model.h"

/* Each array has an item for each sample, and means something only if the model has its part. */
typedef struct {
    fl_model model;
    double evidence;         /* the log-likelihood, less what the parameters cost */
    double start_likelihood; /* the log-likelihood at the start that a part picked, or infinite */
    bool decoded;            /* whether the levels, ends, outliers and states below hold a fit */
    double *level;
    bool *last; /* whether the sample ends its segment */
    bool *outlier;
    uint8_t *state;
    double *cycle, *drift, *scale;
    double *innovation; /* of free levels, if there is room for all parts */
} fl_candidate;

static inline double fl_candidate_cycle(const fl_candidate *candidate, size_t i)
{
    return fl_has(&candidate->model, FL_CYCLE) ? candidate->cycle[i] : 0;
}

static inline double fl_candidate_drift(const fl_candidate *candidate, size_t i)
{
    return candidate->model.parts & FL_DRIFTS ? candidate->drift[i] : 0;
}

static inline double fl_candidate_baseline(const fl_candidate *candidate, size_t i)
{
    return fl_candidate_cycle(candidate, i) + fl_candidate_drift(candidate, i);
}

static inline double fl_candidate_scale(const fl_candidate *candidate, size_t i)
{
    return fl_has(&candidate->model, FL_UNEVEN) ? candidate->scale[i] : 1;
}

/* Makes room for n samples and for any of the given parts. */
fl_status fl_candidate_init(fl_scratch *scratch, size_t n, unsigned parts, fl_candidate *candidate);
/* Both have room for all parts. */
void fl_candidate_copy(size_t n, const fl_candidate *from, fl_candidate *to);

/* The data as the candidate's search sees them. */
fl_status fl_candidate_view(fl_scratch *scratch, const fl_view *data, const fl_candidate *candidate,
                            fl_view *view);

/* Fits the search's parameters and sets the evidence. It may give up if `rival` is out of reach. */
fl_status fl_candidate_fit(const fl_context *ctx, const fl_view *data, double rival,
                           fl_candidate *candidate);

/* Makes inliers of samples start to end - 1 if none of them is one, so that they have a level. */
void fl_candidate_keep_inliers(fl_candidate *candidate, size_t start, size_t end);

/* The same, and then gives them the weighted mean of their inliers in `view` as their level. The
 * view's samples may be the candidate's levels themselves. */
void fl_candidate_average(fl_candidate *candidate, const fl_view *view, size_t start, size_t end);

/* Finds the segments, their levels, the outliers and the search's own drift. */
fl_status fl_candidate_decode(const fl_context *ctx, const fl_view *data, fl_candidate *candidate);

/* Sets the rate of jumps that free levels are decoded with, and decodes them again. */
fl_status fl_candidate_calibrate(const fl_context *ctx, const fl_view *data,
                                 fl_candidate *candidate);

#endif
