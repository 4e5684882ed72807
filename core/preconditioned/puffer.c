#include "core/preconditioned/puffer.h"

#include <float.h>
#include <math.h>

#include "core/preconditioned/fit.h"
#include "core/signal/levels.h"

/* A bound on the error of a score, in roundings of the norm of y. The tests hold LAPACK to it. */
static const double SCORE_ROUNDINGS = 256;
static const double NINE_DIGITS = 0x1p30;

/* Writes y, centred, in units of 2^exponent that bring its largest sample near 1. Returns the norm
 * in those units. */
static double standardise(size_t n, const double *y, double *centred, int *exponent)
{
    double largest = 0;
    for (size_t i = 0; i < n; i++)
        largest = fmax(largest, fabs(y[i]));
    frexp(largest, exponent);
    for (size_t i = 0; i < n; i++)
        centred[i] = ldexp(y[i], -*exponent);

    fl_series scaled = fl_series_of(n, centred, NULL);
    double mean = fl_series_mean(&scaled, 0, n), squares = 0;
    for (size_t i = 0; i < n; i++) {
        centred[i] -= mean;
        squares += centred[i] * centred[i];
    }
    return sqrt(squares);
}

/* Replaces each score that has too few good digits with its difference (puffer.h), and thresholds.
 */
static void settle_scores(size_t n, const double *y, double lambda, double error, fl_puffer out)
{
    for (size_t i = 0; i + 1 < n; i++) {
        double size = fabs(out.scores[i]);
        if (fmin(size, fabs(size - lambda)) <= NINE_DIGITS * error)
            out.scores[i] = y[i + 1] - y[i];
        if (out.coefficients) {
            int sign = fl_preconditioned_sign(y, i, out.scores[i], lambda);
            out.coefficients[i] = sign ? out.scores[i] - sign * lambda : 0;
        }
    }
}

static fl_status transform(const fl_context *ctx, const fl_svd *svd, const double *y, double lambda,
                           fl_puffer out)
{
    size_t n = svd->n;
    double *centred = fl_alloc(ctx, n, sizeof *centred);
    if (!centred)
        return FL_ENOMEM;
    int exponent;
    double norm = standardise(n, y, centred, &exponent);
    fl_status status = fl_svd_transform(ctx, svd, centred, out.a, out.scores);
    fl_free(ctx, centred);
    if (status != FL_OK)
        return status;

    for (size_t i = 0; i + 1 < n; i++)
        out.scores[i] = ldexp(out.scores[i], exponent);
    for (size_t i = 0; out.a && i < n; i++)
        out.a[i] = ldexp(out.a[i], exponent);
    if (out.singular_values)
        fl_svd_singular_values(svd, out.singular_values);
    double error = ldexp(SCORE_ROUNDINGS * DBL_EPSILON * norm, exponent) + DBL_TRUE_MIN;
    settle_scores(n, y, lambda, error, out);
    return FL_OK;
}

fl_status fl_puffer_signal(const fl_context *ctx, fl_svd_cache *cache, size_t n, const double *y,
                           double lambda, fl_puffer out)
{
    if (!(lambda >= 0))
        return FL_EINVAL;
    const fl_svd *svd;
    FL_TRY(fl_svd_cache_borrow(cache, ctx, n, &svd));
    fl_status status = transform(ctx, svd, y, lambda, out);
    fl_svd_cache_return(cache, ctx, svd);
    return status;
}

fl_status fl_puffer_fit(const fl_context *ctx, fl_svd_cache *cache, const fl_series *series,
                        double lambda, double *x)
{
    double *scores = fl_alloc(ctx, series->n, sizeof *scores);
    fl_status status = scores ? FL_OK : FL_ENOMEM;
    for (size_t g = 0; g < series->n_groups && status == FL_OK; g++) {
        fl_series group = fl_group(series, g);
        fl_puffer out = {.scores = scores + fl_group_start(series, g)};
        status = fl_should_stop(ctx) ? FL_ESTOPPED
                                     : fl_puffer_signal(ctx, cache, group.n, group.y, lambda, out);
    }
    if (status == FL_OK)
        status = fl_preconditioned_fit_scores(ctx, series, scores, lambda, x);
    fl_free(ctx, scores);
    return status;
}

double fl_puffer_bound(size_t columns, double least_singular_value, double lambda, double sigma)
{
    double z = lambda > 0 ? lambda / sigma * least_singular_value : 0;
    return fmax(0, 1 - 2 * (double)columns * exp(-z * z / 2));
}
