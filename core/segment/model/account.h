/* An account of the data: a model, made of parts that combine, and its fit.
 *
 *     y = levels (through a filter) + cycle + drift + scale * noise
 *
 * The levels are free or recur, which decides the search. A part either adds to the state of the
 * search for free levels, or changes the view of the data that either search is given. */
#ifndef FL_ACCOUNT_H
#define FL_ACCOUNT_H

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
} fl_account;

static inline double fl_account_cycle(const fl_account *account, size_t i)
{
    return fl_has(&account->model, FL_CYCLE) ? account->cycle[i] : 0;
}

static inline double fl_account_drift(const fl_account *account, size_t i)
{
    return account->model.parts & FL_DRIFTS ? account->drift[i] : 0;
}

static inline double fl_account_baseline(const fl_account *account, size_t i)
{
    return fl_account_cycle(account, i) + fl_account_drift(account, i);
}

static inline double fl_account_scale(const fl_account *account, size_t i)
{
    return fl_has(&account->model, FL_UNEVEN) ? account->scale[i] : 1;
}

/* Makes room for n samples and for any of the given parts. */
fl_status fl_account_init(fl_scratch *scratch, size_t n, unsigned parts, fl_account *account);
/* Both have room for all parts. */
void fl_account_copy(size_t n, const fl_account *from, fl_account *to);

/* The data as the account's search sees them. */
fl_status fl_account_view(fl_scratch *scratch, const fl_view *data, const fl_account *account,
                          fl_view *view);

/* Fits the search's parameters and sets the evidence. It may give up if `rival` is out of reach. */
fl_status fl_account_fit(const fl_context *ctx, const fl_view *data, double rival,
                         fl_account *account);

/* Makes inliers of samples start to end - 1 if none of them is one, so that they have a level. */
void fl_account_keep_inliers(fl_account *account, size_t start, size_t end);

/* The same, and then gives them the weighted mean of their inliers in `view` as their level. The
 * view's samples may be the account's levels themselves. */
void fl_account_average(fl_account *account, const fl_view *view, size_t start, size_t end);

/* Finds the segments, their levels, the outliers and the search's own drift. */
fl_status fl_account_decode(const fl_context *ctx, const fl_view *data, fl_account *account);

/* Sets the rate of jumps that free levels are decoded with, and decodes them again. */
fl_status fl_account_calibrate(const fl_context *ctx, const fl_view *data, fl_account *account);

#endif
