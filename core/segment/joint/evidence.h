/* The evidence for one shared jump in a window that has no other. Each channel gives the square z^2
 * of its estimate over its error. In a channel that takes part, z has variance 1 + g and not 1, so
 * no unit matters. Half the prior has all channels take part, with g from faint to clear. The other
 * half has each take part by chance, from one channel to most, clearly.
 */
#ifndef FL_JOINT_EVIDENCE_H
#define FL_JOINT_EVIDENCE_H

#include "core/segment/joint/smoother.h"

/* A jump needs odds of 7 to 1, as in one channel. */
#define FL_NEEDED_LOG_ODDS 2.0
/* In nats below the best, where places stop to count. */
#define FL_NEGLIGIBLE 10.0

enum { FL_JUMP_VARIANCES = 5, FL_MOST_SHARES = 7 };

typedef struct {
    const fl_panel *panel;
    size_t start, end;
    size_t first, last; /* the places that leave min_length on each side; none if first > last */
    size_t likeliest;   /* of those, the likeliest by the channels that are not white */

    /* Private. */
    size_t min_length;
    fl_pace pace;
    fl_estimate **smoothed; /* for each channel; NULL if it is white */
    fl_smoother smoother;
    double *squares; /* NULL if all channels are white */
    size_t n_shares;
    double shares[FL_MOST_SHARES], shrinkage[FL_JUMP_VARIANCES], occam[FL_JUMP_VARIANCES];
} fl_joint_window;

/* The channels' variances must not change while the window is in use. */
fl_status fl_window_init(fl_scratch *scratch, const fl_panel *panel, size_t min_length,
                         fl_joint_window *window);

/* Moves the window to a run within a group, and says whether it has a place for a jump. Takes time
 * in its length for each channel that is not white. */
bool fl_window_open(fl_joint_window *window, size_t start, size_t end);

/* Counts terms of evidence that were summed, at about 10 ns each. */
static inline void fl_window_spend(fl_joint_window *window, size_t terms)
{
    window->pace.unpolled += 10 * terms;
}

/* Asks the context, if enough work was done since it last did. */
static inline bool fl_window_should_stop(fl_joint_window *window)
{
    return fl_pace_should_stop(&window->pace, 0);
}

static inline fl_estimate fl_window_jump(const fl_joint_window *window, size_t channel,
                                         size_t place)
{
    if (window->smoothed[channel])
        return window->smoothed[channel][place];
    const fl_channel *white = &window->panel->channels[channel];
    fl_contrast contrast = fl_contrast_of(white, window->start, place, window->end);
    return (fl_estimate){contrast.size, contrast.weight / white->noise.white};
}

/* The log of the Bayes factor of a jump at this place against none. */
double fl_window_evidence(fl_joint_window *window, size_t place);

/* Where a jump is. */
typedef struct {
    size_t place;
    double evidence;  /* there */
    double log_width; /* the Bayes factors' sum over the places around, relative to that */
} fl_peak;

static inline double fl_peak_mass(const fl_peak *peak)
{
    return peak->evidence + peak->log_width;
}

/* Climbs from a place, or from the likeliest if that is better. */
fl_peak fl_window_climb(fl_joint_window *window, size_t place);

/* The best peak of the window, by a coarse look at all of it. */
fl_peak fl_window_best(fl_joint_window *window);

/* The log odds of two neighbouring jumps together against neither. Each may be sure given the other
 * and yet both be noise. `start` and `end` are the boundaries around them. */
double fl_pair_log_odds(fl_joint_window *window, size_t start, const fl_peak *left,
                        const fl_peak *right, size_t end, double log_rate);

#endif
