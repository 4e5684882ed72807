#include "core/regression/score.h"

#include <math.h>

typedef struct {
    const fl_context *ctx;
    const fl_regression *data;
    const fl_selection *selection;
    fl_grid_block block;
    /* In cross-validation, weights are in units of the largest. */
    double largest_weight;
    double *log_deviances; /* weighted sums: a row of the block's for each fold */
    double *predictions;
    fl_pair_score *scores;
} scoring;

typedef struct {
    const scoring *all;
    fl_holdout holdout;
    fl_least_squares held_out;
    double *errors; /* b - A beta for each of its rows */
} fold_scoring;

static double weight_of(const scoring *all, size_t i)
{
    return all->data->w ? all->data->w[i] / all->largest_weight : 1;
}

static double log_squares(const fl_design *design, double squares)
{
    return isnan(squares) ? INFINITY : log(squares) + 2 * design->y_unit * M_LN2;
}

static double log_deviance(const fold_scoring *fold, const fl_grid_point *point)
{
    const fl_regression *data = fold->all->data;
    fl_least_squares_residual(&fold->held_out, point->beta, fold->errors);
    const double *error = fold->errors;
    double total = 0, unit = ldexp(1, point->design->y_unit);
    for (size_t i = 0; i < data->n; i++) {
        if (!fl_is_held_out(data, fold->holdout, i))
            continue;
        double deviance = *error * *error;
        if (data->family != FL_GAUSSIAN)
            deviance = 2 *
                       fl_family_loss(data->family, fl_family_observe(data->family, data->y[i]),
                                      point->result.intercept - unit * *error)
                           .loss /
                       unit / unit;
        total += weight_of(fold->all, i) * deviance;
        error++;
    }
    return log_squares(point->design, total);
}

static fl_status score_held_out(void *state, const fl_grid_point *point)
{
    const fold_scoring *fold = state;
    size_t place = fold->holdout.fold * fl_grid_block_size(fold->all->block) + point->index;
    fold->all->log_deviances[place] = point->beta ? log_deviance(fold, point) : INFINITY;
    return FL_OK;
}

static fl_status predict_held_out(void *state, const fl_grid_point *point)
{
    const fold_scoring *fold = state;
    const fl_regression *data = fold->all->data;
    if (!point->beta)
        return FL_EUNBOUNDED;
    for (size_t i = 0; i < data->n; i++)
        if (fl_is_held_out(data, fold->holdout, i))
            fold->all->predictions[i] = fl_grid_point_predict(point, data->x + i * data->p);
    return FL_OK;
}

static fl_status run_fold(void *shared, size_t index, size_t worker)
{
    (void)worker;
    const scoring *all = shared;
    const fl_context *ctx = all->ctx;
    fold_scoring fold = {all, .holdout = {all->selection->fold_of, index}};
    fl_design design;
    fl_status status = fl_design_init(ctx, all->data, fold.holdout, &design);
    if (status == FL_OK && !all->predictions) {
        status = fl_design_held_out(ctx, &design, all->data, fold.holdout, &fold.held_out);
        fold.errors = fl_alloc(ctx, fold.held_out.n, sizeof *fold.errors);
        status = fold.errors ? status : FL_ENOMEM;
    }
    if (status == FL_OK)
        status = fl_walk(ctx, &design, all->block,
                         all->predictions ? predict_held_out : score_held_out, &fold);
    fl_free(ctx, fold.errors);
    fl_free(ctx, fold.held_out.a);
    fl_design_release(ctx, &design);
    return status;
}

fl_status fl_predict_held_out(const fl_context *ctx, const fl_regression *data,
                              const fl_selection *selection, fl_penalty penalty,
                              double *predictions)
{
    for (size_t i = 0; i < data->n; i++)
        predictions[i] = NAN;
    fl_grid grid = fl_grid_of(penalty);
    scoring all = {ctx, data, selection, {.grid = &grid}, .predictions = predictions};
    return fl_parallel_for(ctx, selection->folds, run_fold, &all);
}

/* ln(e^a + e^b) */
static double add_logs(double a, double b)
{
    double high = fmax(a, b);
    return isinf(high) ? high : high + log1p(exp(fmin(a, b) - high));
}

/* Adds up the weight of each fold's rows in use. */
static void weigh_folds(scoring *all, double *weights)
{
    const fl_regression *data = all->data;
    for (size_t i = 0; data->w && i < data->n; i++)
        if (fl_regression_uses_row(data, i))
            all->largest_weight = fmax(all->largest_weight, data->w[i]);
    for (size_t i = 0; i < data->n; i++)
        if (fl_regression_uses_row(data, i))
            weights[all->selection->fold_of[i]] += weight_of(all, i);
}

/* With K folds of weight W[f] and mean deviance d[f], the score d is their weighted mean, and its
 * squared standard error is sum W[f] (d[f] - d)^2 / sum W[f] / (K - 1), as in glmnet. */
static fl_pair_score pool_folds(const scoring *all, const double *weights, size_t pair)
{
    size_t size = fl_grid_block_size(all->block), folds = all->selection->folds, filled = 0;
    const double *sums = all->log_deviances + pair;
    double sum = -INFINITY, weight = 0, squares = 0;
    for (size_t f = 0; f < folds; f++) {
        sum = add_logs(sum, sums[f * size]);
        weight += weights[f];
    }
    double mean = sum - log(weight);
    for (size_t f = 0; f < folds; f++)
        if (weights[f] > 0) {
            double deviation = expm1(sums[f * size] - log(weights[f]) - mean);
            squares += weights[f] / weight * deviation * deviation;
            filled++;
        }
    bool has_error = isfinite(mean) && filled > 1;
    return (fl_pair_score){mean, has_error ? sqrt(squares / (double)(filled - 1)) : 0};
}

static fl_status cross_validate(scoring all)
{
    size_t size = fl_grid_block_size(all.block), folds = all.selection->folds;
    double *weights = fl_alloc_zeroed(all.ctx, folds, (1 + size) * sizeof *weights);
    if (!weights)
        return FL_ENOMEM;
    all.log_deviances = weights + folds;
    weigh_folds(&all, weights);
    fl_status status = fl_parallel_for(all.ctx, folds, run_fold, &all);
    for (size_t pair = 0; status == FL_OK && pair < size; pair++)
        all.scores[pair] = pool_folds(&all, weights, pair);
    fl_free(all.ctx, weights);
    return status;
}

static double criterion_of(const scoring *all, const fl_grid_point *point)
{
    /* Below this, residuals are rounding errors, and say nothing for one fit or another. */
    const double exact = 1e-28;
    const fl_design *design = point->design;
    size_t rows = design->rows, constants = design->has_intercept;
    size_t df = fl_free_segments(&design->problem, point->beta) + constants;
    bool nearly_interpolates =
        df + 2 > rows || (design->problem.p + constants >= rows && 4 * df > 3 * rows);
    double deviance = 2 * (nearly_interpolates ? point->result.null_loss : point->result.loss);
    double misfit = design->family == FL_GAUSSIAN ? log_squares(design, fmax(deviance, exact))
                                                  : ldexp(deviance, 2 * design->y_unit);
    double price = all->selection->criterion == FL_BY_AIC ? 2 : log((double)rows);
    return misfit + price * (double)df / fmax((double)rows - (double)df - 1, 1);
}

static fl_status score_by_criterion(void *state, const fl_grid_point *point)
{
    const scoring *all = state;
    all->scores[point->index] =
        (fl_pair_score){point->beta ? criterion_of(all, point) : INFINITY, 0};
    return FL_OK;
}

fl_status fl_score_block(const fl_context *ctx, const fl_regression *data,
                         const fl_selection *selection, fl_grid_block block, fl_pair_score *scores)
{
    scoring all = {ctx, data, selection, block, .scores = scores};
    if (fl_uses_folds(selection->criterion))
        return cross_validate(all);
    fl_design design;
    fl_status status = fl_design_init(ctx, data, (fl_holdout){0}, &design);
    if (status == FL_OK)
        status = fl_walk(ctx, &design, block, score_by_criterion, &all);
    fl_design_release(ctx, &design);
    return status;
}
