#include "core/regression/design.h"

#include <cblas.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* The n rows in use. Each array has a value for each of them. */
typedef struct {
    size_t n;
    size_t *index;
    size_t heaviest;
    double *shares; /* of the weight; they sum to 1 */
    double *roots;  /* of the shares; NULL if those are equal */
    double *ones, *scratch;
} row_set;

static void share_weights(const fl_regression *data, row_set *rows)
{
    for (size_t i = 0; data->w && i < rows->n; i++)
        if (data->w[rows->index[i]] > data->w[rows->index[rows->heaviest]])
            rows->heaviest = i;
    double total = 0;
    for (size_t i = 0; i < rows->n; i++) {
        rows->ones[i] = 1;
        rows->shares[i] =
            data->w ? data->w[rows->index[i]] / data->w[rows->index[rows->heaviest]] : 1;
        total += rows->shares[i];
    }
    for (size_t i = 0; i < rows->n; i++) {
        rows->shares[i] /= total;
        if (rows->roots)
            rows->roots[i] = sqrt(rows->shares[i]);
    }
}

static fl_status choose_rows(const fl_context *ctx, const fl_regression *data, fl_holdout holdout,
                             row_set *rows)
{
    rows->index = fl_alloc(ctx, data->n, sizeof *rows->index);
    rows->shares = fl_alloc(ctx, data->n, 4 * sizeof(double));
    if (!rows->index || !rows->shares)
        return FL_ENOMEM;
    for (size_t i = 0; i < data->n; i++)
        if (fl_regression_uses_row(data, i) && !fl_is_held_out(data, holdout, i))
            rows->index[rows->n++] = i;
    rows->ones = rows->shares + data->n;
    rows->scratch = rows->ones + data->n;
    rows->roots = data->w ? rows->scratch + data->n : NULL;
    share_weights(data, rows);
    return rows->n > 0 ? FL_OK : FL_EINVAL;
}

/* The power of two just above the value, but no smaller than can be inverted. */
static int exponent_of(double value)
{
    int exponent;
    frexp(value, &exponent);
    return exponent < DBL_MIN_EXP ? DBL_MIN_EXP : exponent;
}

/* Multiplies by the roots of the shares, and returns the length of the result. If they are equal,
 * the multiplication is left for the last scaling of the column. */
static double weigh(const row_set *rows, double *column)
{
    for (size_t i = 0; rows->roots && i < rows->n; i++)
        column[i] *= rows->roots[i];
    double squares = fl_squared_length(rows->n, column);
    return sqrt(rows->roots ? squares : squares / (double)rows->n);
}

/* The relative error that a long sum, or printing with 15 digits, can leave in a value. */
static const double ROUNDING = 0x1p-45;

/* A total of fractions is 1 but for rounding, which standardising would blow up into a signal.
 * Whole numbers are exact, however near each other. */
static void flatten_if_constant(const row_set *rows, double *column)
{
    double constant = column[rows->heaviest];
    bool is_rounded = false;
    for (size_t i = 0; i < rows->n; i++) {
        if (!(fabs(column[i] - constant) <= ROUNDING * fabs(constant)))
            return;
        is_rounded |= column[i] != trunc(column[i]) || fabs(column[i]) > 0x1p53;
    }
    for (size_t i = 0; is_rounded && i < rows->n; i++)
        column[i] = constant;
}

/* Shrinks, centres and weighs a column, and returns its length before the gain. */
static double map_column(const row_set *rows, bool centre, bool standardize, double *column,
                         fl_column_map *map)
{
    int n = (int)rows->n, exponent = exponent_of(column[cblas_idamax(n, column, 1)]);
    *map = (fl_column_map){.shrink = ldexp(1, -exponent), .gain = 1, .unit = exponent};
    cblas_dscal(n, map->shrink, column, 1);

    double *centred = centre ? column : memcpy(rows->scratch, column, rows->n * sizeof *column);
    double pivot = column[rows->heaviest];
    cblas_daxpy(n, -pivot, rows->ones, 1, centred, 1);
    double shift = cblas_ddot(n, rows->shares, 1, centred, 1);
    cblas_daxpy(n, -shift, rows->ones, 1, centred, 1);
    double deviation = weigh(rows, centred);

    if (standardize && deviation > 0) {
        map->gain = 1 / deviation;
        map->unit = 0;
    }
    if (!centre)
        return weigh(rows, column);
    map->pivot = pivot;
    map->shift = shift;
    if (deviation == 0)
        *map = (fl_column_map){
            .shrink = 1, .pivot = ldexp(pivot, exponent), .gain = 1, .is_constant = true};
    return deviation;
}

/* The unit in which the longest of the columns has a length near 1. */
static int common_unit(size_t count, const double *norms, const fl_column_map *maps)
{
    int unit = INT_MIN;
    for (size_t j = 0; j < count; j++) {
        int own = maps[j].unit + exponent_of(norms[j] * maps[j].gain);
        if (norms[j] > 0 && own > unit)
            unit = own;
    }
    return unit == INT_MIN ? 0 : unit;
}

/* FL_ERANGE if the column would underflow, and so pass for one of zeros. */
static fl_status apply_unit(const row_set *rows, int unit, double *column, double *norm,
                            fl_column_map *map)
{
    map->gain = fmin(ldexp(map->gain, map->unit - unit), DBL_MAX);
    if (*norm > 0 && *norm * map->gain < DBL_MIN / DBL_EPSILON)
        return FL_ERANGE;
    *norm *= map->gain;
    cblas_dscal((int)rows->n, map->gain * (rows->roots ? 1 : sqrt(rows->shares[0])), column, 1);
    return FL_OK;
}

static fl_status build_problem(const fl_context *ctx, const fl_regression *data,
                               const row_set *rows, fl_design *design)
{
    enum { STRIP = 8, CELL_WORK = 2 };
    size_t n = rows->n, p = data->p;
    fl_pace pace = {.ctx = ctx};
    fl_least_squares *problem = &design->problem;
    for (size_t first = 0; first < p; first += STRIP) {
        size_t end = first + STRIP < p ? first + STRIP : p;
        for (size_t i = 0; i < n; i++)
            for (size_t j = first; j < end; j++)
                problem->a[j * n + i] = data->x[rows->index[i] * p + j];
        for (size_t j = first; j < end; j++) {
            flatten_if_constant(rows, problem->a + j * n);
            problem->norms[j] = map_column(rows, data->intercept, data->standardize,
                                           problem->a + j * n, &design->maps[j]);
        }
        if (fl_pace_should_stop(&pace, n * STRIP * CELL_WORK))
            return FL_ESTOPPED;
    }
    design->x_unit = common_unit(p, problem->norms, design->maps);
    for (size_t j = 0; j < p; j++)
        FL_TRY(apply_unit(rows, design->x_unit, problem->a + j * n, &problem->norms[j],
                          &design->maps[j]));

    double null_mean = data->intercept ? 0 : fl_family_mean(data->family, 0);
    for (size_t i = 0; i < n; i++)
        problem->b[i] = data->y[rows->index[i]] - null_mean;
    double length = map_column(rows, data->intercept, false, problem->b, &design->maps[p]);
    design->y_unit = common_unit(1, &length, &design->maps[p]);
    return apply_unit(rows, design->y_unit, problem->b, &length, &design->maps[p]);
}

static fl_status keep_outcomes(const fl_context *ctx, const fl_regression *data,
                               const row_set *rows, fl_design *design)
{
    design->outcomes = fl_alloc(ctx, rows->n, sizeof *design->outcomes);
    design->roots = fl_alloc(ctx, rows->n, sizeof *design->roots);
    if (!design->outcomes || !design->roots)
        return FL_ENOMEM;
    for (size_t i = 0; i < rows->n; i++) {
        design->outcomes[i] = fl_family_observe(data->family, data->y[rows->index[i]]);
        design->roots[i] = sqrt(fmax(rows->shares[i], DBL_TRUE_MIN));
    }
    return FL_OK;
}

static bool within_limits(size_t n, size_t p)
{
    return p > 0 && p <= FL_REGRESSION_MAX_COLUMNS && n <= FL_REGRESSION_MAX_CELLS / p &&
           (n < p ? n : p) <= FL_REGRESSION_MAX_RANK;
}

fl_status fl_design_init(const fl_context *ctx, const fl_regression *data, fl_holdout holdout,
                         fl_design *design)
{
    *design = (fl_design){.family = data->family, .has_intercept = data->intercept};
    size_t p = data->p;
    row_set rows = {0};
    fl_status status =
        within_limits(data->n, p) ? choose_rows(ctx, data, holdout, &rows) : FL_EINVAL;
    if (status != FL_OK)
        goto done;

    fl_least_squares *problem = &design->problem;
    *problem = (fl_least_squares){.n = rows.n, .p = p, .group_start = data->group_start};
    design->rows = rows.n;
    problem->a = fl_alloc(ctx, rows.n, (p + 1) * sizeof(double));
    problem->norms = fl_alloc(ctx, p, sizeof(double));
    design->maps = fl_alloc(ctx, p + 1, sizeof *design->maps);
    status = FL_ENOMEM;
    if (!problem->a || !problem->norms || !design->maps)
        goto done;
    problem->b = problem->a + rows.n * p;
    status = build_problem(ctx, data, &rows, design);
    if (status == FL_OK && data->family != FL_GAUSSIAN)
        status = keep_outcomes(ctx, data, &rows, design);
done:
    fl_free(ctx, rows.index);
    fl_free(ctx, rows.shares);
    return status;
}

void fl_design_release(const fl_context *ctx, fl_design *design)
{
    fl_free(ctx, design->problem.a);
    fl_free(ctx, design->problem.norms);
    fl_free(ctx, design->maps);
    fl_free(ctx, design->outcomes);
    fl_free(ctx, design->roots);
}

fl_penalty fl_design_penalty(const fl_design *design, fl_penalty penalty)
{
    /* Correlations are at most 1, so a penalty of p has its full effect already. The other families
     * can have residuals longer than b, so they get a wide margin. */
    double ceiling = (design->family == FL_GAUSSIAN ? 2 : 0x1p20) * (double)design->problem.p;
    int unit = design->x_unit + design->y_unit;
    return (fl_penalty){fmin(ldexp(penalty.lambda1, -unit), ceiling),
                        fmin(ldexp(penalty.lambda2, -unit), ceiling)};
}

static double mapped(const fl_column_map *map, double value)
{
    if (map->is_constant && fabs(value - map->pivot) <= ROUNDING * fabs(map->pivot))
        return 0;
    return (value * map->shrink - map->pivot - map->shift) * map->gain;
}

double fl_design_linear_predictor(const fl_design *design, const double *beta, double intercept,
                                  const double *row)
{
    double sum = 0;
    for (size_t j = 0; j < design->problem.p; j++)
        if (beta[j] != 0)
            sum += beta[j] * mapped(&design->maps[j], row ? row[j] : 0);
    if (design->family != FL_GAUSSIAN)
        return intercept + ldexp(sum, design->y_unit);
    const fl_column_map *y = &design->maps[design->problem.p];
    return (sum / y->gain + y->shift + y->pivot) / y->shrink;
}

double fl_design_coefficient(const fl_design *design, const double *beta, size_t j)
{
    const fl_column_map *map = &design->maps[j];
    return ldexp(beta[j] * map->gain, design->y_unit + ilogb(map->shrink));
}

fl_status fl_design_held_out(const fl_context *ctx, const fl_design *design,
                             const fl_regression *data, fl_holdout holdout,
                             fl_least_squares *problem)
{
    size_t n = 0, p = data->p;
    for (size_t i = 0; i < data->n; i++)
        n += fl_is_held_out(data, holdout, i);
    double *cell = fl_alloc(ctx, n, (p + 1) * sizeof *cell);
    if (!cell)
        return FL_ENOMEM;
    *problem = (fl_least_squares){.n = n, .p = p, .a = cell, .b = cell + n * p};
    for (size_t i = 0; i < data->n; i++) {
        if (!fl_is_held_out(data, holdout, i))
            continue;
        for (size_t j = 0; j < p; j++)
            cell[j * n] = mapped(&design->maps[j], data->x[i * p + j]);
        cell[p * n] = data->family == FL_GAUSSIAN ? mapped(&design->maps[p], data->y[i]) : 0;
        cell++;
    }
    return FL_OK;
}
