/* A function of the last segment's level, as a list of parabolas, and one step of functional
 * pruning on it (Maidstone, Hocking, Rigaill and Fearnhead 2017; Fearnhead and Rigaill 2019):
 *
 *     Q(level) <- min(Q(level), entry) + loss(level)
 *
 * A range of levels is a half-open range of doubles, so a sample whose threshold is below its own
 * rounding, such as a sentinel, still has one level to itself. */
#ifndef FL_PIECES_H
#define FL_PIECES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "core/base/bits.h"
#include "core/segment/exact/parabola.h"

/* A piece covers the levels from the end of the piece before it. Capping a loss only picks the
 * lower of two parabolas, so f is a cost that can be attained at any level, also outside the piece.
 */
typedef struct {
    double end;
    fl_parabola f;
    size_t start; /* the first sample of the last segment */
} fl_piece;

/* w min((y - level)^2, threshold^2) */
typedef struct {
    double y, w;
    double low, high; /* the levels at which the sample is an inlier */
    double cap;       /* its cost at all others */
} fl_loss;

typedef struct {
    double entry; /* the cost of all earlier samples if a segment starts here; may be infinite */
    size_t index;
    fl_loss loss;
    double low, high; /* beyond these levels, the new segment may be given an infinite cost */
} fl_pruning_step;

/* nextafter(x, INFINITY) for a finite x, without the call. */
static inline double fl_next_up(double x)
{
    uint64_t bits = fl_bits_of(x + 0.0); /* -0 becomes 0 */
    return fl_double_of(bits + (uint64_t)(((int64_t)bits >> 63) | 1));
}

/* The threshold is finite; one beyond the range of the data gives the squared loss. */
static inline fl_loss fl_loss_of(double y, double w, double threshold)
{
    return (fl_loss){y, w, y - threshold, fl_next_up(y + threshold), w * threshold * threshold};
}

/* The most pieces that a step can make of `count`. */
#define FL_PIECES_AFTER_STEP(count) (2 * (count) + 5)

/* Writes the function after the step to `out` and returns its number of pieces. The first piece
 * begins at `low`. */
size_t fl_pieces_step(const fl_piece *pieces, size_t count, double low, const fl_pruning_step *step,
                      fl_piece *out);

/* Replaces *best if the sum of two functions has a lower minimum; `start` comes from `pieces`. The
 * first piece of each covers the same level, and `extra` reaches at least as far, or is NULL. */
void fl_pieces_minimise(const fl_piece *pieces, size_t count, const fl_piece *extra,
                        fl_piece *best);

#endif
