/* What the endpoints that take a signal share: its parameters, and the way from them to one series
 * for each signal of a batch. */
#ifndef API_SIGNAL_H
#define API_SIGNAL_H

#include "api/call/call.h"
#include "core/signal/signal.h"

extern const api_param api_param_y, api_param_weights, api_param_groups, api_param_positions,
    api_param_end_positions, api_param_sigma;

#define API_UNWEIGHTED_SIGNAL_PARAMS                                                               \
    &api_param_y, &api_param_groups, &api_param_positions, &api_param_end_positions
#define API_SIGNAL_PARAMS API_UNWEIGHTED_SIGNAL_PARAMS, &api_param_weights

extern const api_member api_member_n, api_member_order, api_member_sigma;

enum { API_MAX_BATCH = 1000000 };

/* What names a sample in a reply: arrays as sent, each NULL if not given. */
typedef struct {
    const api_labels *groups;
    const double *positions, *end_positions; /* timestamps are seconds from the first */
    api_written written, written_ends;
} api_coordinates;

/* One signal of the call, as it was sent. */
typedef struct {
    size_t start, n; /* among all the samples of y */
    const double *y, *weights;
    api_coordinates coordinates;
} api_sent_signal;

api_sent_signal api_signal_as_sent(const api_call *call, size_t index);

static inline api_positions api_starts_of(const api_coordinates *given, const uint32_t *samples)
{
    return (api_positions){given->positions, given->written, samples};
}

/* A sample that is no interval ends where it starts. */
static inline api_positions api_ends_of(const api_coordinates *given, const uint32_t *samples)
{
    return given->end_positions
               ? (api_positions){given->end_positions, given->written_ends, samples}
               : api_starts_of(given, samples);
}

typedef struct {
    fl_signal samples; /* samples.series is what a method fits */
    api_coordinates coordinates;
    /* Room for a value for every sample, missing ones too, that lasts as long as the call: for the
     * estimate, or for whatever else the endpoint returns of that length. */
    double *x;
} api_signal;

/* Where a sorted sample lies: at its index, if no positions were given. */
static inline double api_sorted_position(const api_signal *signal, size_t i)
{
    const double *positions = signal->coordinates.positions;
    return positions ? positions[fl_layout_sent_index(signal->samples.layout, i)] : (double)i;
}

/* Solves one signal into its result. It may run on several threads at once. */
typedef fl_status api_signal_method(api_call *call, const api_signal *signal, api_object *result);

/* Checks the signal parameters against each other. */
fl_status api_check_signals(api_call *call);

fl_status api_sort_samples(const api_call *call, const api_sent_signal *sent, fl_layout *layout);

/* Checks the signals, puts `n` and `order` in each result, and calls the method on each. */
fl_status api_solve_signals(api_call *call, api_signal_method *method);

/* `sigma` as given, or else estimated from the signal. */
fl_status api_signal_sigma(const api_call *call, const api_signal *signal, double *sigma);

#endif
