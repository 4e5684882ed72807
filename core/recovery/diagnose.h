/* When can a lasso recover the pattern of a signal? The theorems are those of Qian and Jia, "On
 * Pattern Recovery of the Fused Lasso" (arXiv:1211.5194).
 *
 * The FLSA is a lasso on the centred step matrix X, which has a column for each boundary. S is the
 * set of the truth's jumps, s their signs, and G = X_S' X_S. No matrix is formed: everything here
 * takes O(n) time. */
#ifndef FL_RECOVERY_DIAGNOSE_H
#define FL_RECOVERY_DIAGNOSE_H

#include <stdint.h>

#include "core/base/context.h"

/* A run of equal samples between jumps of these signs, which are 0 at the ends of the signal. */
typedef struct {
    size_t start, end;
    int sign_before, sign_after;
} fl_block;

/* The block that follows `block`, which is zeroed for the first and does not end at n. */
fl_block fl_block_next(size_t n, const double *truth, fl_block block);

/* Such a block, and nothing else, breaks the irrepresentable condition (Theorem 4). */
static inline bool fl_is_staircase(fl_block block)
{
    return block.end - block.start > 1 && block.sign_before * block.sign_after > 0;
}

typedef struct {
    size_t n;
    const double *truth;
    size_t jumps;
    size_t staircases; /* the irrepresentable condition holds if there is none */
    bool strong;       /* it would hold whatever the signs (Theorem 3) */
    double min_jump;
    double norm;        /* max over j not in S of |X_j' X_S G^-1 s|; 0 if all are in S */
    double margin;      /* 1 - norm, without the cancellation */
    double column_norm; /* max over j not in S of |X_j|; 0 likewise */
    double shrinkage;   /* max |G^-1 s|: the most that a unit of penalty takes off a jump */
} fl_diagnosis;

/* The truth is n finite samples, and must outlive the result. The functions below need it to have a
 * jump. */
fl_diagnosis fl_diagnose(size_t n, const double *truth);

/* The least eigenvalue of G, from below and to 12 digits. Scratch is 8 bytes a jump. */
fl_status fl_least_eigenvalue(const fl_context *ctx, const fl_diagnosis *diagnosis, double *least);

/* Bounds on the probability of recovery at the penalty `lambda`, under white Gaussian noise. */
typedef struct {
    double lambda, lower, upper;
} fl_bound;

/* In both, sigma and lambda are at least 0, and a lambda of NAN stands for the largest that the
 * theorem allows. `lower` is 0 where a premise fails. */

/* Theorems 1 and 2. */
fl_status fl_flsa_bound(const fl_context *ctx, const fl_diagnosis *diagnosis, double sigma,
                        double lambda, fl_bound *bound);
/* Theorem 6. */
fl_bound fl_preconditioned_bound(const fl_diagnosis *diagnosis, double sigma, double lambda);

#endif
