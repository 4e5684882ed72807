/* X'X is the covariance of a Brownian bridge, min(i, j) - ij/n. So X_j' X_S G^-1 s interpolates the
 * signs linearly between the jumps, and G^-1 is tridiagonal: with w the reciprocal lengths of the
 * blocks, row i has w[i] + w[i+1] on the diagonal, between -w[i] and -w[i+1]. */
#include "core/recovery/diagnose.h"

#include <math.h>
#include <stdlib.h>

#include "core/preconditioned/puffer.h"
#include "core/recovery/pattern.h"

enum {
    PROBES = 8,  /* independent divisions, which cost little more than one */
    ROUNDS = 13, /* (PROBES + 1)^ROUNDS is above 10^12 */
    ROWS_PER_POLL = 1 << 17
};

fl_block fl_block_next(size_t n, const double *truth, fl_block block)
{
    size_t start = block.end, end = fl_run_end(truth, start, n);
    int sign = end == n ? 0 : (truth[end] > truth[start]) - (truth[end] < truth[start]);
    return (fl_block){start, end, block.sign_after, sign};
}

static double length_of(fl_block block)
{
    return (double)(block.end - block.start);
}

/* Updates the diagnosis with the boundaries inside a block of two or more samples. */
static void inspect_interior(fl_diagnosis *d, fl_block block)
{
    d->staircases += fl_is_staircase(block);
    d->strong &= block.sign_before == 0 || block.sign_after == 0;

    /* The interpolant is largest one step away from a jump. */
    double rise = abs(block.sign_after - block.sign_before), length = length_of(block);
    d->margin = fmin(d->margin, rise / length);
    d->norm = fmax(d->norm, (length - rise) / length);

    /* |X_j|^2 = j (n - j) / n peaks in the middle. */
    double n = (double)d->n;
    double j = fmin(fmax(floor(n / 2), (double)block.start + 1), (double)block.end - 1);
    d->column_norm = fmax(d->column_norm, sqrt(j * (n - j) / n));
}

fl_diagnosis fl_diagnose(size_t n, const double *truth)
{
    fl_diagnosis d = {.n = n,
                      .truth = truth,
                      .strong = true,
                      .min_jump = fl_pattern_min_jump(n, truth),
                      .margin = 1};
    double previous_slope = 0;
    for (fl_block block = {0}; block.end < n;) {
        block = fl_block_next(n, truth, block);
        if (block.end - block.start > 1)
            inspect_interior(&d, block);
        /* G^-1 s is the bend of the interpolant at each jump. */
        double slope = (block.sign_after - block.sign_before) / length_of(block);
        if (block.start > 0) {
            double bend = fabs(slope - previous_slope);
            d.shrinkage = bend > d.shrinkage ? bend : d.shrinkage;
            d.jumps++;
        }
        previous_slope = slope;
    }
    return d;
}

typedef struct {
    double low, high;
} bracket;

/* Narrows a bracket of the largest eigenvalue of G^-1. A probe x is above it exactly if all pivots
 * of x I - G^-1 are positive. */
static fl_status narrow(const fl_context *ctx, size_t rows, const double *w, bracket *around)
{
    double x[PROBES], pivot[PROBES], least_pivot[PROBES];
    for (int p = 0; p < PROBES; p++) {
        x[p] = around->low + (around->high - around->low) * (p + 1) / (PROBES + 1);
        pivot[p] = least_pivot[p] = INFINITY;
    }
    for (size_t i = 0; i < rows; i++) {
        if (fl_should_stop_every(ctx, i, ROWS_PER_POLL))
            return FL_ESTOPPED;
        for (int p = 0; p < PROBES; p++) {
            pivot[p] = x[p] - (w[i] + w[i + 1]) - w[i] * w[i] / pivot[p];
            least_pivot[p] = pivot[p] < least_pivot[p] ? pivot[p] : least_pivot[p];
        }
    }
    int below = 0;
    while (below < PROBES && least_pivot[below] <= 0)
        around->low = x[below++];
    if (below < PROBES)
        around->high = x[below];
    return FL_OK;
}

fl_status fl_least_eigenvalue(const fl_context *ctx, const fl_diagnosis *diagnosis, double *least)
{
    size_t rows = diagnosis->jumps;
    double *w = fl_alloc(ctx, rows + 1, sizeof *w);
    if (!w)
        return FL_ENOMEM;
    double diagonal = 0;
    fl_block block = {0};
    for (size_t i = 0; i <= rows; i++) {
        block = fl_block_next(diagnosis->n, diagnosis->truth, block);
        w[i] = 1 / length_of(block);
        if (i > 0 && w[i - 1] + w[i] > diagonal)
            diagonal = w[i - 1] + w[i];
    }
    bracket around = {diagonal, 2 * diagonal}; /* Rayleigh and Gershgorin */
    fl_status status = FL_OK;
    for (int round = 0; round < ROUNDS && status == FL_OK; round++)
        status = narrow(ctx, rows, w, &around);
    fl_free(ctx, w);
    *least = 1 / around.high;
    return status;
}

/* The least probability that `count` Gaussians of deviation sigma all stay within `room`.
 * Theorems 1, 5 and 6 all end in this one union bound. */
static double all_within(size_t count, double room, double sigma)
{
    return sigma == 0 ? 1 : fl_puffer_bound(count, 1, room, sigma);
}

fl_status fl_flsa_bound(const fl_context *ctx, const fl_diagnosis *diagnosis, double sigma,
                        double lambda, fl_bound *bound)
{
    const fl_diagnosis *d = diagnosis;
    if (d->staircases > 0) {
        /* The margin is 0. Theorem 2 needs noise: without any, a small penalty recovers. */
        *bound = (fl_bound){.lambda = isnan(lambda) ? d->min_jump / d->shrinkage : lambda,
                            .upper = sigma > 0 ? 0.5 : 1};
        return FL_OK;
    }
    double least;
    FL_TRY(fl_least_eigenvalue(ctx, d, &least));
    *bound = (fl_bound){.lambda = isnan(lambda) ? 0 : lambda, .upper = 1};
    if (d->column_norm == 0) {
        /* Every boundary is a jump, so none can be false and the theorem holds with any positive
         * column norm. This takes the least that meets its premise. No penalty is then best. */
        double room = (d->min_jump - bound->lambda * d->shrinkage) * sqrt(least);
        bound->lower = room > 0 ? all_within(d->n - 1, room, sigma) : 0;
        return FL_OK;
    }
    double largest = d->min_jump / (d->margin / (d->column_norm * sqrt(least)) + d->shrinkage);
    if (isnan(lambda))
        bound->lambda = largest;
    if (bound->lambda <= largest)
        bound->lower = all_within(d->n - 1, bound->lambda * (d->margin / d->column_norm), sigma);
    return FL_OK;
}

fl_bound fl_preconditioned_bound(const fl_diagnosis *diagnosis, double sigma, double lambda)
{
    double largest = diagnosis->min_jump / 2;
    fl_bound bound = {.lambda = isnan(lambda) ? largest : lambda, .upper = 1};
    /* From 0.1 to 0.3 is just under 0.2 in doubles. The bound has far more slack than that. */
    if (bound.lambda * (1 - 0x1p-40) <= largest)
        bound.lower = all_within(diagnosis->n, bound.lambda / 2, sigma);
    return bound;
}
