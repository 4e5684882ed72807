/* Scanning a window for one jump: at each place, the generalised least squares estimate of a jump
 * there, under the model's noise and drift, with the levels on both sides unknown. */
#ifndef FL_SCAN_H
#define FL_SCAN_H

#include "core/segment/report/draft.h"

enum { FL_SCANNED_PER_POLL = 1 << 16 };

typedef struct {
    const fl_context *ctx;
    const fl_candidate *candidate;
    fl_view view; /* as the search sees the data */
    fl_dynamics dynamics;
    fl_gain *gains;           /* NULL if the noise is white and the baseline known */
    double *size, *precision; /* of the jump into each sample of the latest window */
} fl_scanner;

fl_status fl_scanner_init(fl_scratch *scratch, const fl_draft *draft, const fl_traits *traits,
                          fl_scanner *scanner);

/* Scans the places from window->start + 1 to window->end - 1, as if no other jump lay among them.
 */
fl_status fl_scan(const fl_scanner *scanner, const fl_cursor *window);

/* The log-likelihood that the jump at a scanned place gains. */
static inline double fl_scan_gain(const fl_scanner *scanner, size_t place)
{
    return scanner->size[place] * scanner->size[place] * scanner->precision[place] / 2;
}

#endif
