/* Levels that recur together in all channels, as those of a FRET trace's donor and acceptor do. The
 * segments' levels are clustered, and the clusters start a hidden Markov model, which also finds
 * the dwells that are too short for free levels. */
#ifndef FL_JOINT_STATES_H
#define FL_JOINT_STATES_H

#include "core/segment/joint/panel.h"
#include "core/segment/search/kernel.h"

typedef struct {
    /* Its count is 0 if levels do not recur. A state's mean is its number, which ascends with its
     * level in the first channel that has samples. */
    fl_markov markov;
    fl_expectation sums;
    float (*chances)[FL_LANES]; /* of each state at each sample */
    uint8_t *state;             /* the number of the one that each sample is reported in */
} fl_joint_states;

/* Fits as many states as the options give, or else the fewest that explain every segment, if any
 * do. Then the boundaries become the switches, and each channel gets the noise and the baseline
 * that it has beneath the states. `rotated` is as fl_joint_find_boundaries left it. `rows` is
 * scratch for n values of each channel. */
fl_status fl_joint_find_states(fl_scratch *scratch, fl_panel *panel, const fl_panel *rotated,
                               double *rows, fl_boundaries *boundaries, fl_joint_states *states);

/* That of three quarters of the samples, as thinning may have merged dwells; or FL_NO_STATE. */
uint32_t fl_joint_state_of(const fl_joint_states *states, size_t start, size_t end);

/* The lane of the state with this number; FL_MOST_STATES for FL_NO_STATE. */
static inline uint8_t fl_joint_lane_of(const fl_joint_states *states, uint32_t number)
{
    uint8_t lane = 0;
    while (lane < FL_MOST_STATES && states->markov.mean[lane] != number)
        lane++;
    return lane;
}

/* Joins the neighbours that thinning has left in one state. */
void fl_joint_merge_dwells(const fl_panel *panel, const fl_joint_states *states,
                           fl_boundaries *boundaries);

/* Gives the jumps that are switches the intervals and probabilities that they have as such. */
fl_status fl_joint_weigh_switches(const fl_panel *panel, const fl_boundaries *boundaries,
                                  const fl_joint_states *states, const fl_jumps *jumps);

/* All but the states' values. */
fl_kinetics fl_joint_kinetics(const fl_panel *panel, const fl_joint_states *states);

#endif
