/* The vector solver's operations on one window of a chain. They are written once, in the kernel_*.h
 * files, and compiled for each instruction set by the lanes_*.c files. */
#ifndef FL_KERNEL_H
#define FL_KERNEL_H

#include <stdint.h>

#include "core/chain/span.h"
#include "core/signal/series.h"

/* Each array of a window has room for this many items beyond the window's samples. */
enum { FL_WINDOW_PADDING = 32 };

typedef struct {
    fl_span span;
    double *sums;     /* sums[k] is that of w (y - origin) before sample k */
    double *weights;  /* likewise of w, if there are weights */
    double *radii;    /* radii[k] is fl_span_radius, if there are edge weights */
    uint64_t *pieces; /* the stack of those yet to be split */

    /* Set by sum_window. */
    double origin;
    double range;     /* of y */
    double lightest;  /* of the weights */
    double radius;    /* the mean of the radii */
    double error;     /* bounds the rounding of a distance from a chord */
    double rounding;  /* bounds that of a level */
    double tolerance; /* a jump above this cannot come from rounding */
} fl_window;

typedef struct {
    const char *name;
    bool (*is_supported)(void);

    /* Fills the window's sums and bounds. False if they overflow or are too coarse to use. */
    bool (*sum_window)(fl_window *window);
    /* Finds a cut near the end of the window: a sample before which the answer surely jumps the way
     * y does, whatever lies outside the window. 0 if there is none. */
    size_t (*find_cut)(const fl_window *window);
    /* Fills x, with NaN where the sums cannot decide. The span may have been cut since it was
     * summed. Fails only if asked to stop. */
    fl_status (*fit)(const fl_window *window, fl_pace *pace);
    /* The first k from `from` on, which is at least 1, where x[k] - x[k-1] is within the tolerance
     * or NaN but not zero; n or more if there is none. */
    size_t (*find_near_tie)(const fl_window *window, size_t from);
} fl_kernel;

extern const fl_kernel fl_kernel_avx512, fl_kernel_avx2, fl_kernel_portable;

/* The kernels that this processor can run, fastest first; NULL past the last. */
const fl_kernel *fl_kernel_at(size_t rank);

/* fl_chain_fit_edges on a chosen kernel, for tests and benchmarks. */
fl_status fl_chain_fit_on(const fl_kernel *kernel, const fl_context *ctx, const fl_series *series,
                          const double *e, double lambda, double *x);

#endif
