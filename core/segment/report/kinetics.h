/* The states of a segmentation as a scientist reports them: their levels, dwells and rates. */
#ifndef FL_KINETICS_H
#define FL_KINETICS_H

#include "core/segment/model/candidate.h"
#include "core/segment/readings/readings.h"

/* The number of a state's level among the levels in ascending order. */
uint32_t fl_state_rank(const fl_markov *markov, size_t state);

/* Fills in all but the values. `sums` are the expectations under `markov`, so dwells that were too
 * short to report count for as much as they are likely. */
void fl_kinetics_of(const fl_markov *markov, const fl_expectation *sums,
                    const fl_readings *readings, const double *positions, fl_kinetics *kinetics);

#endif
