/* Finding the period of a cycle in the periodogram. */
#ifndef FL_SPECTRUM_H
#define FL_SPECTRUM_H

#include "core/segment/search/view.h"

/* Harmonics beyond this would trace square waves, which are steps. */
enum { FL_MOST_HARMONICS = 12 };

typedef struct {
    double period; /* in the view's time; 0 if no group is long enough for one */
    size_t harmonics;
    double gain;   /* in nats, roughly, less the harmonics' cost */
    double height; /* of its strongest line in the signal itself, in any unit */
} fl_harmonics;

/* The cycle in `values`, the differences of the view's samples, that stands out most from the
 * spectrum around it. A `period` other than 0 is kept, and only the harmonics are counted. */
fl_status fl_spectrum_peak(const fl_context *ctx, const fl_view *view, const double *values,
                           double period, fl_harmonics *found);

#endif
