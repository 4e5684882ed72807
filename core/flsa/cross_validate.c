#include "core/flsa/cross_validate.h"

#include <float.h>
#include <math.h>

#include "core/flsa/continuation.h"

enum {
    FOLDS = 5,
    /* The grids rise by factors of sqrt(2). In their natural units, lambda2 runs from 1/4 to 2^37,
     * and lambda1 is 0 or from 1/256 to 8. */
    LAMBDA2_COUNT = 79,
    LAMBDA2_COUNT_WITH_EDGES = 15,
    LAMBDA1_COUNT = 24,
    MANY_SEGMENTS = 1024,
};

typedef struct {
    size_t rows, columns;
    double lambda2[LAMBDA2_COUNT], lambda1[LAMBDA1_COUNT];
    double loss[LAMBDA2_COUNT][LAMBDA1_COUNT];
} grid;

static void fill_axis(size_t count, double first, double *values)
{
    for (size_t k = 0; k < count; k++)
        values[k] = fmin(ldexp(k % 2 ? M_SQRT2 * first : first, (int)(k / 2)), DBL_MAX);
}

static void lay_out(grid *g, size_t rows, double first_lambda2, double natural_lambda1,
                    fl_penalty given)
{
    *g = (grid){.rows = 1, .columns = 1, .lambda2 = {given.lambda2}, .lambda1 = {given.lambda1}};
    if (isnan(given.lambda2)) {
        g->rows = rows;
        fill_axis(g->rows, first_lambda2, g->lambda2);
    }
    if (isnan(given.lambda1)) {
        g->columns = LAMBDA1_COUNT;
        g->lambda1[0] = 0;
        fill_axis(g->columns - 1, natural_lambda1 / 256, g->lambda1 + 1);
    }
}

/* On smooth signals the segments stay many, and each row as costly, long after the loss has turned.
 * The grid is then cut short where the loss has doubled. */
static fl_status score_fold(fl_continuation *fit, grid *g)
{
    double losses[LAMBDA1_COUNT] = {0}, least = INFINITY;
    for (size_t row = 0; row < g->rows; row++) {
        if (row == 0 || fit->segments.n > fit->segments.n_groups) {
            FL_TRY(fl_continuation_advance(fit, g->lambda2[row]));
            for (size_t column = 0; column < g->columns; column++)
                losses[column] = fl_continuation_loss(fit, g->lambda1[column]);
        }
        for (size_t column = 0; column < g->columns; column++)
            g->loss[row][column] += losses[column];
        least = fmin(least, losses[0]);
        if (fit->segments.n > MANY_SEGMENTS && losses[0] > 2 * least)
            g->rows = row + 1;
    }
    return FL_OK;
}

/* Losses that differ only by rounding count as equal, and the smaller penalties win. */
static fl_penalty best_of(const grid *g)
{
    size_t best_row = 0, best_column = 0;
    for (size_t row = 0; row < g->rows; row++)
        for (size_t column = 0; column < g->columns; column++)
            if (g->loss[row][column] < g->loss[best_row][best_column] * (1 - 0x1p-30)) {
                best_row = row;
                best_column = column;
            }
    return (fl_penalty){g->lambda1[best_column], g->lambda2[best_row]};
}

fl_status fl_flsa_cross_validate(const fl_context *ctx, const fl_series *series, const double *e,
                                 double sigma, double first_lambda2, fl_penalty *penalties)
{
    grid g;
    lay_out(&g, e ? LAMBDA2_COUNT_WITH_EDGES : LAMBDA2_COUNT, first_lambda2,
            sigma / fl_weight_scale(series), *penalties);
    fl_continuation fit;
    fl_status status = fl_continuation_open(ctx, series, e, sigma, true, &fit);
    for (size_t fold = 0; fold < FOLDS && status == FL_OK; fold++) {
        fl_continuation_hold_out(&fit, fold, FOLDS);
        status = score_fold(&fit, &g);
    }
    fl_continuation_close(&fit);
    *penalties = best_of(&g);
    return status;
}
