#include "core/regression/wild.h"

#include <string.h>

#include "core/base/select.h"
#include "core/regression/qr.h"

/* Values this many times smaller than their column keep 9 digits in its sums, as a fit promises. */
static const double HIDING_RATIO = 1e7;
/* No real measurement is this many times the rest of its column, and no real row this many times
 * all the other rows. */
static const double VALUE_RATIO = 1e9, ROW_RATIO = 1e3;

/* One column's values, by their size next to the largest. Sizes of at most `floor` do not count. */
typedef struct {
    double centre, floor; /* the caller sets these */
    double top;
    size_t top_row;
    size_t large;   /* within a factor of 100 of the top, and not equal to it */
    size_t between; /* from there down to the given ratio */
    size_t small;
    double low, high; /* of the values past the ratio, whatever their size */
} size_counts;

static double value_at(const fl_regression *data, size_t i, size_t j)
{
    return j < data->p ? data->x[i * data->p + j] : data->y[i];
}

/* The factor of each row's values: 0 if it is left out, and otherwise at most 1. */
static double *new_row_factors(const fl_context *ctx, const fl_regression *data, bool weighted)
{
    double *factors = fl_alloc(ctx, data->n, sizeof *factors), largest = 0;
    for (size_t i = 0; factors && i < data->n; i++) {
        factors[i] = !fl_regression_uses_row(data, i) ? 0
                     : weighted && data->w            ? sqrt(data->w[i])
                                                      : 1;
        largest = fmax(largest, factors[i]);
    }
    for (size_t i = 0; factors && i < data->n; i++)
        factors[i] /= largest;
    return factors;
}

static void find_tops(const fl_regression *data, const double *factors, size_counts *columns)
{
    for (size_t j = 0; j <= data->p; j++)
        columns[j].top = 0;
    for (size_t i = 0; i < data->n; i++)
        for (size_t j = 0; factors[i] > 0 && j <= data->p; j++) {
            double size = factors[i] * fabs(value_at(data, i, j) - columns[j].centre);
            if (size > columns[j].top) {
                columns[j].top = size;
                columns[j].top_row = i;
            }
        }
}

static void count_sizes(const fl_regression *data, const double *factors, double ratio,
                        size_counts *columns)
{
    for (size_counts *column = columns; column <= columns + data->p; column++) {
        column->large = column->between = column->small = 0;
        column->low = INFINITY;
        column->high = -INFINITY;
    }
    for (size_t i = 0; i < data->n; i++)
        for (size_t j = 0; factors[i] > 0 && j <= data->p; j++) {
            size_counts *column = &columns[j];
            double value = value_at(data, i, j), size = factors[i] * fabs(value - column->centre);
            if (size * ratio < column->top) {
                column->small += size > column->floor;
                column->low = fmin(column->low, value);
                column->high = fmax(column->high, value);
            } else {
                column->between += size * 100 < column->top;
                column->large += size * 100 >= column->top && size < column->top;
            }
        }
}

/* Whether the small values stand apart from the large. The tails of a bell curve are tiny too, but
 * have at least one value of a size between for every 13 small ones that do not underflow. */
static bool has_gap(const size_counts *column)
{
    return column->small > 16 * column->between;
}

/* With the rest all equal, the column is just an indicator. */
static bool is_outlying(const size_counts *column)
{
    return has_gap(column) && column->small > column->large && column->low < column->high;
}

static fl_wild_value top_of(const size_counts *columns, size_t j)
{
    return (fl_wild_value){true, columns[j].top_row, j};
}

/* The one row that can be the top of most columns, by Boyer and Moore's vote. */
static size_t likeliest_row(size_t p, const size_counts *columns)
{
    size_t row = 0, lead = 0;
    for (size_t j = 0; j < p; j++) {
        row = lead == 0 ? columns[j].top_row : row;
        lead = columns[j].top_row == row ? lead + 1 : lead - 1;
    }
    return row;
}

static fl_wild_value find_outlying(const fl_regression *data, const double *factors,
                                   size_counts *columns)
{
    size_t p = data->p;
    find_tops(data, factors, columns);
    /* Values as far below 1 as the top is above it are errors around a true 0, as in sin(pi). */
    for (size_t j = 0; j <= p; j++)
        columns[j].floor = 1 / columns[j].top;
    count_sizes(data, factors, VALUE_RATIO, columns);
    for (size_t j = 0; j <= p; j++)
        if (is_outlying(&columns[j]))
            return top_of(columns, j);

    size_t row = likeliest_row(p, columns), votes = 0, last = 0;
    for (size_t j = 0; j < p; j++)
        votes += columns[j].top_row == row;
    if (votes < 2 || 2 * votes <= p)
        return (fl_wild_value){0};
    count_sizes(data, factors, ROW_RATIO, columns);
    votes = 0;
    for (size_t j = p; j-- > 0;)
        if (columns[j].top_row == row && is_outlying(&columns[j]) &&
            columns[j].large + columns[j].between == 0) {
            votes++;
            last = j;
        }
    return votes < 2 || 2 * votes <= p ? (fl_wild_value){0} : top_of(columns, last);
}

fl_status fl_find_outlying_value(const fl_context *ctx, const fl_regression *data,
                                 fl_wild_value *wild)
{
    double *factors = new_row_factors(ctx, data, false);
    size_counts *columns = fl_alloc_zeroed(ctx, data->p + 1, sizeof *columns);
    fl_status status = factors && columns ? FL_OK : FL_ENOMEM;
    if (status == FL_OK)
        *wild = find_outlying(data, factors, columns);
    fl_free(ctx, factors);
    fl_free(ctx, columns);
    return status;
}

typedef struct {
    const fl_context *ctx;
    const fl_regression *data;
    const fl_design *design;
    fl_penalty penalty; /* in the problem's units */
    /* The least that the penalty charges for using one column, unless all move together. With
     * groups it is just lambda1, as a whole group can move with no jump. */
    double price;
    double *factors, *scratch; /* n each */
    size_counts *columns;
    fl_wild_value *hiding; /* for each column and y */
} hiding_search;

static double median_of(const hiding_search *in, size_t j)
{
    size_t count = 0;
    for (size_t i = 0; i < in->data->n; i++)
        if (in->factors[i] > 0)
            in->scratch[count++] = value_at(in->data, i, j);
    return fl_low_median(count, in->scratch);
}

/* Whether the column's largest values hide the others in their rounding. If those are all equal, an
 * intercept fits them anyway. And if the top is not far above the centre, the others differ from
 * the centre only in their own last digits. */
static bool is_hiding(const size_counts *column, bool intercept)
{
    return has_gap(column) && (!intercept || column->low < column->high) &&
           column->top > 100 * fabs(column->centre);
}

/* The hidden values may lie near 0 or, if an intercept takes up an offset, near the median, unless
 * that is large itself. */
static bool mark_hiding_columns(const hiding_search *in, double price)
{
    const fl_regression *data = in->data;
    bool any = false;
    memset(in->hiding, 0, (data->p + 1) * sizeof *in->hiding);
    for (int centred = 0; centred <= data->intercept; centred++) {
        for (size_t j = 0; j <= data->p; j++) {
            const fl_column_map *map = &in->design->maps[j];
            bool needs_median = centred && 2 * in->columns[j].large <= data->n;
            in->columns[j].centre = needs_median ? median_of(in, j) : 0;
            in->columns[j].floor = price / map->gain / map->shrink / sqrt((double)data->n);
        }
        find_tops(data, in->factors, in->columns);
        count_sizes(data, in->factors, HIDING_RATIO, in->columns);
        for (size_t j = 0; j <= data->p; j++)
            if (is_hiding(&in->columns[j], data->intercept)) {
                in->hiding[j] = top_of(in->columns, j);
                any = true;
            }
    }
    return any;
}

/* Puts the columns that the penalty lets cancel others in order, the hiding ones last, and finds
 * the first of those that lies in the span of all before it. */
static fl_status find_cancelled(const hiding_search *in, fl_wild_value *wild)
{
    const fl_least_squares *problem = &in->design->problem;
    size_t n = problem->n, p = problem->p, k = 0, most = p < n ? p + 1 : n + 1;
    size_t *order = fl_alloc(in->ctx, p + 1, sizeof *order);
    double *a = fl_alloc_zeroed(in->ctx, most, (n + most) * sizeof *a);
    fl_status status = order && a ? FL_OK : FL_ENOMEM;
    for (int last = 0; status == FL_OK && last <= 1; last++)
        for (size_t j = 0; j <= p; j++)
            if (last
                    ? in->hiding[j].found
                    : !in->hiding[j].found && j < p && problem->norms[j] > HIDING_RATIO * in->price)
                order[k++] = j;
    for (size_t c = 0; c < k && c < most; c++)
        memcpy(a + c * n, problem->a + order[c] * n, n * sizeof *a);
    size_t width = k < most ? k : most;
    if (status == FL_OK)
        status = fl_qr_absorb(in->ctx, n, width, a, a + most * n);
    for (size_t c = 0; status == FL_OK && c < k && !wild->found; c++) {
        double apart = c < width ? fabs(a[most * n + c * width + c]) : 0;
        if (apart * HIDING_RATIO < sqrt(fl_squared_length(n, problem->a + order[c] * n)))
            *wild = in->hiding[order[c]];
    }
    fl_free(in->ctx, order);
    fl_free(in->ctx, a);
    return status;
}

/* lambda2 does not resist all the coefficients moving together. */
static bool cancel_together(const fl_least_squares *problem, double *sum)
{
    double gross = 0;
    for (size_t j = 0; j < problem->p; j++)
        gross += problem->norms[j];
    fl_least_squares_sum_columns(problem, 0, problem->p, sum);
    return sqrt(fl_squared_length(problem->n, sum)) * HIDING_RATIO < gross;
}

/* Whether the hidden part of a column can be long enough to be worth its penalty. */
static bool could_pay(const fl_regression *data, double price)
{
    return price < sqrt((double)data->n) / HIDING_RATIO;
}

static fl_status find_hiding(const hiding_search *in, fl_wild_value *wild)
{
    const fl_least_squares *problem = &in->design->problem;
    if (could_pay(in->data, in->price) && mark_hiding_columns(in, in->price))
        FL_TRY(find_cancelled(in, wild));
    if (!wild->found && cancel_together(problem, in->scratch) &&
        mark_hiding_columns(in, in->penalty.lambda1))
        for (size_t j = 0; j < problem->p && !wild->found; j++)
            *wild = in->hiding[j];
    return FL_OK;
}

static double least_of(const fl_axis *axis)
{
    double least = INFINITY;
    for (size_t i = 0; i < axis->count; i++)
        least = fmin(least, axis->values[i]);
    return least;
}

fl_status fl_find_hiding_value(const fl_context *ctx, const fl_regression *data,
                               const fl_design *design, const fl_grid *grid, fl_wild_value *wild)
{
    *wild = (fl_wild_value){0};
    fl_penalty least =
        fl_design_penalty(design, (fl_penalty){least_of(&grid->lambda1), least_of(&grid->lambda2)});
    if (!could_pay(data, least.lambda1))
        return FL_OK;
    hiding_search in = {ctx,
                        data,
                        design,
                        least,
                        least.lambda1 + (data->group_start ? 0 : least.lambda2 / (double)data->p),
                        .factors = new_row_factors(ctx, data, true),
                        .scratch = fl_alloc(ctx, data->n, sizeof(double)),
                        .columns = fl_alloc(ctx, data->p + 1, sizeof(size_counts)),
                        .hiding = fl_alloc(ctx, data->p + 1, sizeof(fl_wild_value))};
    fl_status status =
        in.factors && in.scratch && in.columns && in.hiding ? find_hiding(&in, wild) : FL_ENOMEM;
    fl_free(ctx, in.factors);
    fl_free(ctx, in.scratch);
    fl_free(ctx, in.columns);
    fl_free(ctx, in.hiding);
    return status;
}
