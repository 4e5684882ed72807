/* The fallback solver. It is scalar, takes O(n) time on any input, and is accurate at each
 * segment's own scale. All near ties are decided here. */
#ifndef FL_CHAIN_SWEEP_H
#define FL_CHAIN_SWEEP_H

#include "core/chain/span.h"

enum { FL_SWEEP_BYTES = 24, FL_SWEEP_EDGE_BYTES = 56 };

/* Fills span->x. scratch holds FL_SWEEP_BYTES for each sample, or FL_SWEEP_EDGE_BYTES with edge
 * weights. Fails only if asked to stop. */
fl_status fl_chain_sweep(const fl_span *span, void *scratch, fl_pace *pace);

#endif
