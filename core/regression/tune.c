#include "core/regression/tune.h"

#include <math.h>

#include "core/base/random.h"
#include "core/regression/grid.h"
#include "core/regression/walk.h"

/* Until the end, a score is the logarithm of a mean square, or a criterion over the number of rows.
 * So it cannot overflow, and a difference is a relative gain. */

void fl_regression_deal_folds(const fl_regression *data, size_t folds, uint64_t seed,
                              size_t *fold_of)
{
    /* Each row draws from the places that are left in the folds. */
    size_t left = 0, places[FL_REGRESSION_MAX_FOLDS] = {0};
    for (size_t i = 0; i < data->n; i++)
        if (fl_regression_uses_row(data, i))
            places[left++ % folds]++;
    fl_random random = fl_random_stream(seed, 0);
    for (size_t i = 0; i < data->n; i++) {
        fold_of[i] = 0;
        if (!fl_regression_uses_row(data, i))
            continue;
        for (size_t draw = fl_random_below(&random, left--); draw >= places[fold_of[i]];)
            draw -= places[fold_of[i]++];
        places[fold_of[i]]--;
    }
}

typedef struct {
    const fl_context *ctx;
    const fl_regression *data;
    const fl_selection *selection;
    size_t rows;                         /* in use */
    double largest_weight, total_weight; /* the total is in units of the largest */
    fl_grid_block block;
    double *scores; /* of the block: for each fold in CV */
} scoring;

typedef struct {
    const scoring *all;
    size_t fold;
} fold_scoring;

static double relative_weight(const scoring *all, size_t i)
{
    return all->data->w ? all->data->w[i] / all->largest_weight : 1;
}

static double log_squares(const fl_design *design, double squares)
{
    return log(squares) + 2 * design->y_unit * M_LN2;
}

static fl_status score_held_out(void *state, const fl_stop *stop)
{
    const fold_scoring *own = state;
    const scoring *all = own->all;
    const fl_regression *data = all->data;
    double squares = 0;
    for (size_t i = 0; i < data->n; i++)
        if (all->selection->fold_of[i] == own->fold && fl_regression_uses_row(data, i)) {
            double error =
                fl_design_error(stop->design, stop->beta, data->x + i * data->p, data->y[i]);
            squares += relative_weight(all, i) * error * error;
        }
    all->scores[own->fold * fl_block_size(all->block) + stop->index] =
        isnan(squares) ? INFINITY : log_squares(stop->design, squares / all->total_weight);
    return FL_OK;
}

static fl_status score_fold(void *shared, size_t fold, size_t worker)
{
    (void)worker;
    const scoring *all = shared;
    fold_scoring own = {all, fold};
    return fl_walk(all->ctx, all->data, (fl_holdout){all->selection->fold_of, fold}, all->block,
                   score_held_out, &own);
}

/* ln(e^a + e^b) */
static double add_logs(double a, double b)
{
    double high = fmax(a, b);
    return isinf(high) ? high : high + log1p(exp(fmin(a, b) - high));
}

static fl_status cross_validate(scoring *all)
{
    size_t size = fl_block_size(all->block), folds = all->selection->folds;
    fl_status status = fl_parallel_for(all->ctx, folds, score_fold, all);
    for (size_t fold = 1; status == FL_OK && fold < folds; fold++)
        for (size_t k = 0; k < size; k++)
            all->scores[k] = add_logs(all->scores[k], all->scores[fold * size + k]);
    return status;
}

static fl_status score_by_criterion(void *state, const fl_stop *stop)
{
    const scoring *all = state;
    double m = (double)all->rows,
           df = (double)(fl_free_segments(all->data->p, stop->beta) + all->data->intercept);
    bool can_interpolate = all->data->p + all->data->intercept >= all->rows;
    bool too_close = df > m - 2 || (can_interpolate && df > 0.75 * m);
    const fl_problem *problem = &stop->design->problem;
    double squares =
        too_close ? fl_squared_length(problem->n, problem->b) : fl_solver_squares(stop->solver);
    /* Below this, residuals are rounding errors, and say nothing for one fit or another. */
    const double exact = 1e-28;
    double price = all->selection->criterion == FL_BY_AIC ? 2 : log(m);
    all->scores[stop->index] =
        log_squares(stop->design, fmax(squares, exact)) + price * df / fmax(m - df - 1, 1);
    return FL_OK;
}

static fl_status score_block(scoring *all, fl_tuning *tuning, size_t first1, size_t first2)
{
    bool by_folds = all->selection->criterion == FL_BY_CV;
    all->block = (fl_grid_block){&tuning->grid, first1, first2};
    all->scores = fl_alloc(all->ctx, by_folds ? all->selection->folds : 1,
                           fl_block_size(all->block) * sizeof(double));
    if (!all->scores)
        return FL_ENOMEM;
    fl_status status = by_folds ? cross_validate(all)
                                : fl_walk(all->ctx, all->data, (fl_holdout){0}, all->block,
                                          score_by_criterion, all);
    const double *score = all->scores;
    for (size_t i = first1; status == FL_OK && i < tuning->grid.lambda1.count; i++)
        for (size_t j = first2; j < tuning->grid.lambda2.count; j++)
            tuning->scores[i][j] = *score++;
    fl_free(all->ctx, all->scores);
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

/* Whether the last step down to the best cell gained so little that only 0 is left to try. */
static bool has_flattened(const fl_tuning *tuning, cell best, cell before)
{
    return tuning->scores[before.i][before.j] - tuning->scores[best.i][best.j] < 1e-3;
}

static fl_status search(scoring *all, fl_tuning *tuning, bool automatic1, bool automatic2)
{
    fl_grid *grid = &tuning->grid;
    for (fl_status status = score_block(all, tuning, 0, 0);;) {
        if (status != FL_OK)
            return status;
        cell best = best_cell(tuning);
        tuning->best = (fl_penalty){grid->lambda1.values[best.i], grid->lambda2.values[best.j]};
        if (automatic1 && best.i + 1 == grid->lambda1.count && tuning->best.lambda1 > 0) {
            fl_axis_extend(&grid->lambda1, has_flattened(tuning, best, (cell){best.i - 1, best.j}));
            status = score_block(all, tuning, best.i + 1, 0);
        } else if (automatic2 && best.j + 1 == grid->lambda2.count && tuning->best.lambda2 > 0) {
            fl_axis_extend(&grid->lambda2, has_flattened(tuning, best, (cell){best.i, best.j - 1}));
            status = score_block(all, tuning, 0, best.j + 1);
        } else {
            return FL_OK;
        }
    }
}

static void total_weights(scoring *all)
{
    const fl_regression *data = all->data;
    for (size_t i = 0; data->w && i < data->n; i++)
        if (fl_regression_uses_row(data, i))
            all->largest_weight = fmax(all->largest_weight, data->w[i]);
    for (size_t i = 0; i < data->n; i++)
        if (fl_regression_uses_row(data, i)) {
            all->rows++;
            all->total_weight += relative_weight(all, i);
        }
}

fl_status fl_regression_tune(const fl_context *ctx, const fl_regression *data,
                             const fl_selection *selection, fl_tuning *tuning)
{
    fl_grid *grid = &tuning->grid;
    bool automatic1 = grid->lambda1.count == 0, automatic2 = grid->lambda2.count == 0;
    scoring all = {.ctx = ctx, .data = data, .selection = selection};
    total_weights(&all);
    fl_status status = fl_grid_complete(ctx, data, grid);
    if (status == FL_OK)
        status = search(&all, tuning, automatic1, automatic2);
    for (size_t i = 0; status == FL_OK && i < grid->lambda1.count; i++)
        for (size_t j = 0; j < grid->lambda2.count; j++) {
            double *score = &tuning->scores[i][j];
            *score = selection->criterion == FL_BY_CV ? exp(*score) : (double)all.rows * *score;
        }
    return status;
}
