/* The members that every fit of a signal has. */
#ifndef API_FIT_H
#define API_FIT_H

#include "api/signal/segments.h"

extern const api_member api_member_estimate, api_member_baseline, api_member_jump_signs,
    api_member_objective;

#define API_FIT_MEMBERS                                                                            \
    &api_member_estimate, &api_member_jump_signs, &api_member_segments, &api_member_objective

typedef struct {
    /* An estimate of the series, with room for every sample, that lasts as long as the call. */
    double *x;
    /* Optional: the observed index at which each segment ends, if they are not the runs of x. */
    size_t segment_count;
    const uint32_t *segment_ends;
    /* Optional, with the ends: x is straight in each segment, with this rise for each unit of the
     * positions. `jump_signs` is then left to the caller. */
    const double *slopes;
    /* Optional, and held as x is: what moves beneath the steps. */
    double *baseline;
} api_fit;

/* Puts `estimate`, `baseline`, `jump_signs` and `segments`, as far as they are wanted. It
 * rearranges x and the baseline, so work out the objective first. */
fl_status api_put_fit(const api_call *call, const api_signal *signal, const api_fit *fit,
                      api_object *result);

/* Likewise, but for `segments`, if x and the baseline have a value for every sorted sample. */
fl_status api_put_sorted_fit(const api_call *call, const fl_layout *layout, const api_fit *fit,
                             api_object *result);

#endif
