#include "core/flsa/fit.h"

#include <math.h>

#include "core/chain/chain.h"
#include "core/signal/levels.h"

/* Equal levels on the two sides of a cut are still two segments. */
static void refit_between_cuts(const fl_series *series, const double *e, bool keep_zeros, double *x)
{
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t limit = fl_group_start(series, g + 1);
        for (size_t start = fl_group_start(series, g), end; start < limit; start = end) {
            for (end = e ? start + 1 : limit; end < limit && e[end - 1] > 0;)
                end++;
            fl_series part =
                fl_series_of(end - start, series->y + start, series->w ? series->w + start : NULL);
            fl_levels_refit(&part, keep_zeros, x + start);
        }
    }
}

fl_status fl_flsa_fit(const fl_context *ctx, const fl_series *series, const double *e,
                      fl_penalty penalties, bool refit, double *x)
{
    FL_TRY(fl_chain_fit_edges(ctx, series, e, penalties.lambda2, x));
    if (penalties.lambda1 > 0)
        fl_levels_shrink_fit(series, penalties.lambda1, x);
    if (refit)
        refit_between_cuts(series, e, penalties.lambda1 > 0, x);
    return FL_OK;
}

static double edge_penalty(const fl_series *series, const double *e, double lambda2,
                           const double *x)
{
    double total = 0;
    for (size_t g = 0; g < series->n_groups; g++)
        for (size_t i = fl_group_start(series, g) + 1; i < fl_group_start(series, g + 1); i++)
            total +=
                x[i] != x[i - 1] && e[i - 1] > 0 ? lambda2 * e[i - 1] * fabs(x[i] - x[i - 1]) : 0;
    return total;
}

double fl_flsa_objective(const fl_series *series, const double *e, fl_penalty penalties,
                         const double *x)
{
    double objective = fl_levels_rss(series, x) / 2;
    if (penalties.lambda1 > 0)
        objective += penalties.lambda1 * fl_levels_magnitude(series, x);
    if (penalties.lambda2 > 0)
        objective += e ? edge_penalty(series, e, penalties.lambda2, x)
                       : penalties.lambda2 * fl_levels_variation(series, x);
    return objective;
}
