#include "core/regression/tune.h"

#include <math.h>
#include <string.h>

#include "core/base/random.h"
#include "core/regression/grid.h"

static bool is_in_stratum(const fl_regression *data, size_t i, bool upper)
{
    double threshold = data->family == FL_BINOMIAL  ? 0.5
                       : data->family == FL_POISSON ? 0
                                                    : INFINITY;
    return fl_regression_uses_row(data, i) && (data->y[i] > threshold) == upper;
}

void fl_regression_deal_folds(const fl_regression *data, size_t folds, uint64_t seed,
                              size_t *fold_of)
{
    fl_random random = fl_random_stream(seed, 0);
    memset(fold_of, 0, data->n * sizeof *fold_of);
    size_t dealt = 0;
    for (int stratum = 0; stratum < 2; stratum++) {
        /* The stratum's places go round the folds, and each of its rows draws one that is left. */
        size_t left = 0, places[FL_REGRESSION_MAX_FOLDS] = {0};
        for (size_t i = 0; i < data->n; i++)
            if (is_in_stratum(data, i, stratum))
                places[(dealt + left++) % folds]++;
        dealt += left;
        for (size_t i = 0; i < data->n; i++) {
            if (!is_in_stratum(data, i, stratum))
                continue;
            for (size_t draw = fl_random_below(&random, left--); draw >= places[fold_of[i]];)
                draw -= places[fold_of[i]++];
            places[fold_of[i]]--;
        }
    }
}

typedef struct {
    const fl_context *ctx;
    const fl_regression *data;
    const fl_selection *selection;
} task;

/* Scores the pairs from (first1, first2) on. */
static fl_status score_from(const task *in, fl_tuning *tuning, size_t first1, size_t first2)
{
    fl_grid_block block = {&tuning->grid, first1, first2};
    fl_pair_score *scores = fl_alloc(in->ctx, fl_grid_block_size(block), sizeof *scores);
    if (!scores)
        return FL_ENOMEM;
    fl_status status = fl_score_block(in->ctx, in->data, in->selection, block, scores);
    const fl_pair_score *score = scores;
    for (size_t i = first1; status == FL_OK && i < tuning->grid.lambda1.count; i++)
        for (size_t j = first2; j < tuning->grid.lambda2.count; j++, score++) {
            tuning->scores[i][j] = score->value;
            tuning->std_errors[i][j] = score->relative_error;
        }
    fl_free(in->ctx, scores);
    return status;
}

typedef struct {
    size_t i, j;
} cell;

static bool beats(const fl_tuning *tuning, cell a, cell b)
{
    const double *lambda1 = tuning->grid.lambda1.values, *lambda2 = tuning->grid.lambda2.values;
    if (tuning->scores[a.i][a.j] != tuning->scores[b.i][b.j])
        return tuning->scores[a.i][a.j] < tuning->scores[b.i][b.j];
    return a.i != b.i ? lambda1[a.i] > lambda1[b.i] : lambda2[a.j] > lambda2[b.j];
}

static cell best_cell(const fl_tuning *tuning)
{
    cell best = {0, 0};
    for (size_t i = 0; i < tuning->grid.lambda1.count; i++)
        for (size_t j = 0; j < tuning->grid.lambda2.count; j++)
            if (beats(tuning, (cell){i, j}, best))
                best = (cell){i, j};
    return best;
}

/* Whether the last step down to the best cell gained so little that only 0 is left to try. The
 * deviance of separable classes falls towards 0, so there a gain is set against the first score. */
static bool has_flattened(const task *in, const fl_tuning *tuning, cell best, cell before)
{
    double high = tuning->scores[before.i][before.j], low = tuning->scores[best.i][best.j];
    if (in->data->family == FL_BINOMIAL && fl_uses_folds(in->selection->criterion))
        return exp(high) - exp(low) < 1e-3 * exp(tuning->scores[0][0]);
    return high - low < 1e-3;
}

/* How many values of the axis are above `from` and no larger than `to`. */
static size_t steps_up(const fl_axis *axis, double from, double to)
{
    size_t steps = 0;
    for (size_t i = 0; i < axis->count; i++)
        steps += axis->values[i] > from && axis->values[i] <= to;
    return steps;
}

/* The one-standard-error rule, for two penalties. Neither is lowered, and a tie in steps goes to
 * the lesser score. */
static fl_penalty simplest_within_error(const fl_tuning *tuning, cell best)
{
    const fl_axis *axis1 = &tuning->grid.lambda1, *axis2 = &tuning->grid.lambda2;
    double limit = tuning->scores[best.i][best.j] + log1p(tuning->std_errors[best.i][best.j]);
    double from1 = axis1->values[best.i], from2 = axis2->values[best.j];
    size_t most = 0;
    for (size_t i = 0; i < axis1->count; i++)
        for (size_t j = 0; j < axis2->count; j++) {
            if (axis1->values[i] < from1 || axis2->values[j] < from2 ||
                tuning->scores[i][j] > limit)
                continue;
            size_t steps =
                steps_up(axis1, from1, axis1->values[i]) + steps_up(axis2, from2, axis2->values[j]);
            if (steps > most || (steps == most && beats(tuning, (cell){i, j}, best))) {
                most = steps;
                best = (cell){i, j};
            }
        }
    return (fl_penalty){axis1->values[best.i], axis2->values[best.j]};
}

static fl_status search(const task *in, fl_tuning *tuning)
{
    fl_grid *grid = &tuning->grid;
    bool automatic1 = grid->lambda1.count == 0, automatic2 = grid->lambda2.count == 0;
    FL_TRY(fl_grid_complete(in->ctx, in->data, grid));
    FL_TRY(score_from(in, tuning, 0, 0));
    for (;;) {
        cell best = best_cell(tuning);
        tuning->best = (fl_penalty){grid->lambda1.values[best.i], grid->lambda2.values[best.j]};
        if (in->data->family != FL_GAUSSIAN && tuning->scores[best.i][best.j] == INFINITY)
            return FL_EUNBOUNDED;
        if (automatic1 && best.i + 1 == grid->lambda1.count && tuning->best.lambda1 > 0) {
            fl_axis_extend(&grid->lambda1,
                           has_flattened(in, tuning, best, (cell){best.i - 1, best.j}));
            FL_TRY(score_from(in, tuning, best.i + 1, 0));
        } else if (automatic2 && best.j + 1 == grid->lambda2.count && tuning->best.lambda2 > 0) {
            fl_axis_extend(&grid->lambda2,
                           has_flattened(in, tuning, best, (cell){best.i, best.j - 1}));
            FL_TRY(score_from(in, tuning, 0, best.j + 1));
        } else {
            return FL_OK;
        }
    }
}

fl_status fl_regression_tune(const fl_context *ctx, const fl_regression *data,
                             const fl_selection *selection, fl_tuning *tuning)
{
    FL_TRY(search(&(task){ctx, data, selection}, tuning));
    if (selection->criterion == FL_BY_CV_1SE)
        tuning->best = simplest_within_error(tuning, best_cell(tuning));
    double rows = (double)fl_regression_rows_used(data);
    for (size_t i = 0; i < tuning->grid.lambda1.count; i++)
        for (size_t j = 0; j < tuning->grid.lambda2.count; j++) {
            double *score = &tuning->scores[i][j];
            *score = fl_uses_folds(selection->criterion) ? exp(*score) : rows * *score;
            tuning->std_errors[i][j] *= *score;
        }
    return FL_OK;
}
