/* The two penalties of the fused lasso, on a chain, on a graph or in a regression. */
#ifndef FL_PENALTY_H
#define FL_PENALTY_H

typedef struct {
    double lambda1; /* on the sizes of the values */
    double lambda2; /* on the differences of neighbours */
} fl_penalty;

#endif
