/* A model's parameters in the terms of the reply. Variances are in the readings' units, for a
 * sample of scale and weight 1. */
#ifndef FL_TRAITS_H
#define FL_TRAITS_H

#include "core/segment/model/candidate.h"

typedef struct {
    double white; /* once any filter is undone */
    double wave;  /* the variance of the AR(1) noise beside it */
    double rho;
    double correlation; /* of the noise of neighbours, as it is in the data */
    size_t delay;       /* from a step's start to where it is steepest */
    double rise_time;   /* from 10% of a step to 90%; 0 if it is sharp */
} fl_traits;

fl_traits fl_traits_of(const fl_model *model, double floor);

#endif
