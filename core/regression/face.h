/* A face of the penalty: the coefficients cut into segments, each pinned at zero or free, with a
 * sign for every free value and every jump. On a face the penalty is linear, so the objective is a
 * quadratic with one variable for each free segment, whose column is the sum of those of A. */
#ifndef FL_REGRESSION_FACE_H
#define FL_REGRESSION_FACE_H

#include <stdint.h>

#include "core/regression/factor.h"
#include "core/regression/least_squares.h"

#define FL_NO_COLUMN SIZE_MAX

typedef struct {
    size_t start, end;
    size_t column; /* in the factor; FL_NO_COLUMN if pinned */
    double value;
    int sign; /* of the value; 0 if pinned */
    int jump; /* the sign of the value less the one before; 0 iff it starts a group */
    /* The fractions of the current step at which the value and the jump would reach 0. */
    double zero_at, fused_at;
} fl_face_segment;

/* A violation of the optimality conditions, and the change that mends it. Columns start to end - 1
 * of a pinned segment are freed with this sign. If start equals end, a free segment instead gains a
 * jump of this sign before `start`. */
typedef struct {
    size_t start, end;
    int sign;
    double steepness; /* of the fall in the objective */
} fl_violation;

/* Turns the columns into those of a weighted problem: each row is multiplied by its factor, and the
 * intercept is then projected out. */
typedef struct {
    double *factors;   /* n, positive */
    double *intercept; /* its column, of length 1; NULL if there is none */
    double largest;    /* of the factors */
} fl_row_scaling;

typedef struct {
    const fl_least_squares *problem;
    const fl_row_scaling *scaling; /* or NULL. With one, use fl_face_descend_from.  */
    size_t count;
    fl_face_segment *segments; /* in order; no two neighbours in a group are both pinned */
    fl_factor factor;
    /* b - A beta, kept up step by step. So it goes on converging when the steps are too small to
     * change beta, which a certificate for tiny penalties needs. */
    double *residual;
    bool cut_short; /* the last descent ended before the face's optimum */
} fl_face;

/* All coefficients pinned. Release it whatever the status. */
fl_status fl_face_init(const fl_context *ctx, const fl_least_squares *problem, fl_face *face);
void fl_face_release(const fl_context *ctx, fl_face *face);
/* Pins all coefficients again. */
void fl_face_clear(fl_face *face);
/* Moves to the narrowest face that holds these coefficients. */
fl_status fl_face_assign(const fl_context *ctx, fl_face *face, const double *beta);
/* Follows a change of the scaling, by these ratios of its factors and of the largest. O(n k). */
void fl_face_rescale(fl_face *face, const double *ratios, double largest_ratio);

static inline int fl_face_next_jump(const fl_face *face, size_t s)
{
    return s + 1 < face->count ? face->segments[s + 1].jump : 0;
}

/* How fast the objective falls as free segment s rises; 0 at the face's optimum. */
double fl_face_slope(const fl_face *face, fl_penalty penalty, const double *correlations, size_t s);

/* Widens the face, without moving beta, to mend violations that are in order and do not overlap. */
fl_status fl_face_widen(const fl_context *ctx, fl_face *face, size_t count,
                        const fl_violation *violations);

/* Takes Newton steps, fusing or pinning each segment that meets its neighbour or zero, until one
 * step is whole. The objective never rises. correlations is A' residual. */
fl_status fl_face_descend(const fl_context *ctx, fl_face *face, fl_penalty penalty,
                          const double *correlations);

/* The same from this residual, at the cost of O(n k) and no product with A. */
fl_status fl_face_descend_from(const fl_context *ctx, fl_face *face, fl_penalty penalty,
                               const double *residual);

/* beta holds p values. */
void fl_face_coefficients(const fl_face *face, double *beta);
/* b - A beta computed afresh, into n values. */
void fl_face_residual(fl_face *face, double *residual);
/* Differs between faces, but for a chance of 2^-64 or so. */
uint64_t fl_face_hash(const fl_face *face);

#endif
