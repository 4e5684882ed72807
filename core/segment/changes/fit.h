/* The fit of one model: its view of the readings, their outliers, and the boundaries. */
#ifndef FL_CHANGES_FIT_H
#define FL_CHANGES_FIT_H

#include "core/segment/changes/disturbance.h"
#include "core/segment/changes/local.h"
#include "core/segment/readings/readings.h"

/* In readings. A longer period is slow enough for lines to follow. */
enum { FL_SLOW_CYCLE = 100 };

typedef struct {
    fl_scratch *scratch;         /* which the fit lasts as long as */
    const fl_readings *readings; /* never roots */
    bool counts;                 /* whether their variance is their mean */
    fl_view data;                /* the readings or an excerpt, less any steps; weights may be 0 */
    const double *steps;         /* their sum at each reading, if steps.h took them out; or NULL */
    size_t stride;               /* a power of two; only one reading in so many is used */

    fl_change_problem problem; /* its view is the data less the cycle */
    fl_cuts cuts;              /* the caller frees cuts.at, whatever the status */
    fl_candidate candidate;    /* for the cycle and the scale; `level` is room for the fit */
    const double *scale;       /* that the weights are divided by, or NULL */
    double evidence;
    double prior;               /* fl_change_prior, before any cuts were thinned or restored */
    fl_diagnostics diagnostics; /* on the problem and its cuts */

    double *y, *w; /* room for the problem's view */
    fl_local *blocks;
} fl_change_fit;

/* Of reading i in the problem's view, unless it is an outlier or skipped. */
static inline double fl_fit_weight(const fl_change_fit *fit, size_t i)
{
    return fl_series_weight(&fit->data.series, i) / (fit->scale ? fit->scale[i] : 1);
}

/* Whether the model is the lines in white noise alone. */
static inline bool fl_fit_is_white(const fl_change_fit *fit)
{
    return !(fit->candidate.model.parts | fl_disturbance_parts(&fit->problem.disturbance)) &&
           fit->data.floor == fit->readings->view.floor;
}

/* Points *array at room for the readings, unless it has some. */
static inline fl_status fl_fit_reserve(fl_change_fit *fit, double **array)
{
    if (!*array)
        *array = fl_scratch_take(fit->scratch, fit->data.series.n, sizeof **array);
    return *array ? FL_OK : FL_ENOMEM;
}

/* Makes room, and fits the model that the fit already names. */
fl_status fl_fit_begin(fl_change_fit *fit);

/* Makes the problem's view from the data, the cycle and the scale. If `afresh`, none is an outlier.
 */
fl_status fl_fit_make_view(fl_change_fit *fit, bool afresh);

/* Seeks the boundaries from nothing, and sets the evidence. Models are comparable only if they have
 * the same outliers, so those are sought only if `afresh`: by the blocks, and then by the segments.
 */
fl_status fl_fit_search(fl_change_fit *fit, bool afresh);

/* Diagnoses the innovations, and searches again if their shape is not the one that was assumed. */
fl_status fl_review_changes(fl_change_problem *problem, fl_cuts *cuts, fl_diagnostics *diagnostics);

/* The evidence for these cuts and this problem, with the fit's cycle and scale. */
fl_status fl_fit_evidence(const fl_change_fit *fit, const fl_change_problem *problem,
                          const fl_cuts *cuts, double *evidence);

/* Estimates the scale of uneven noise from the residuals. Its cost is infinite if there is none. */
fl_status fl_fit_estimate_scale(fl_change_fit *fit);

/* Estimates again what depends on the fit: the cycle, and the variances of counts. */
fl_status fl_fit_backfit(fl_change_fit *fit);

#endif
