/* Fitting the wave and the drift, and the shape of the noise, with the boundaries held. */
#ifndef FL_CHANGES_DISTURBANCE_H
#define FL_CHANGES_DISTURBANCE_H

#include "core/segment/changes/problem.h"
#include "core/segment/model/candidate.h"

/* The disturbance's parts, among FL_WAVE, FL_WALK and FL_SLOPE. */
unsigned fl_disturbance_parts(const fl_disturbance *disturbance);

/* In nats, of their parameters. */
double fl_disturbance_cost(const fl_change_problem *problem);

/* Adds one part, at the likeliest of sizes that span its range. A drift must take at least
 * `span` samples to show. *likelihood is less the cost. */
fl_status fl_disturbance_add(fl_change_problem *problem, const fl_cuts *cuts, unsigned part,
                             double span, double *likelihood);

/* Maximises the likelihood over the parameters of the parts that it has. */
fl_status fl_disturbance_maximise(fl_change_problem *problem, const fl_cuts *cuts);

typedef struct {
    double dispersion, inflation; /* as in fl_change_problem */
    double smoothness;            /* the correlation of neighbours, less twice its standard error */
    double
        portmanteau; /* the squared correlations at short lags, in standard errors above chance */
    bool noiseless;  /* there is no noise to speak of */
    /* By how many standard errors sums of innovations vary more than white noise's would, at the
     * worst of all lengths, and of those too long for a stretch to show well. */
    double excess, slow_excess;
} fl_diagnostics;

fl_status fl_diagnose_changes(const fl_change_problem *problem, const fl_cuts *cuts,
                              fl_diagnostics *diagnostics);

#endif
