/* Chooses the penalties of a regression from a grid. */
#ifndef FL_REGRESSION_TUNE_H
#define FL_REGRESSION_TUNE_H

#include <stdint.h>

#include "core/regression/regression.h"

enum { FL_REGRESSION_MAX_FOLDS = 1000 };

/* With m rows in use, and df the free segments plus the intercept, the scores are:
 *   CV:  the weighted mean of the squared held-out errors, each fold standardised by itself;
 *   AIC: m ln(mean squared residual) + 2 df m / (m - df - 1), as corrected by Hurvich and Tsai;
 *   BIC: the same with ln m for 2.
 * A fit close to interpolating gets the residual of the empty model, and so cannot beat it. */
typedef enum { FL_BY_CV, FL_BY_AIC, FL_BY_BIC } fl_regression_criterion;

typedef struct {
    fl_regression_criterion criterion;
    /* For CV: each row's fold, below `folds`. Rows in use lie in at least two. */
    size_t folds;
    const size_t *fold_of;
} fl_selection;

/* Deals the rows in use into folds at random, evenly. fold_of holds n values. */
void fl_regression_deal_folds(const fl_regression *data, size_t folds, uint64_t seed,
                              size_t *fold_of);

typedef struct {
    fl_grid grid;
    /* Not finite where too large for a double. */
    double scores[FL_REGRESSION_MAX_AXIS][FL_REGRESSION_MAX_AXIS];
    fl_penalty best; /* of equal scores, the larger penalties */
} fl_tuning;

/* Takes tuning->grid, and fills the rest. An empty axis is made automatically (grid.h), and
 * extended for as long as the best pair lies on its lower edge. Folds run on borrowed threads, each
 * with a copy of its rows; the answer does not depend on their number. */
fl_status fl_regression_tune(const fl_context *ctx, const fl_regression *data,
                             const fl_selection *selection, fl_tuning *tuning);

#endif
