#include "core/flsa/fit.h"

#include "core/chain/chain.h"
#include "core/signal/levels.h"

fl_status fl_flsa_fit(const fl_context *ctx, const fl_series *series, fl_flsa_penalties penalties,
                      bool refit, double *x)
{
    FL_TRY(fl_chain_fit(ctx, series, penalties.lambda2, x));
    if (penalties.lambda1 > 0)
        fl_levels_shrink_fit(series, penalties.lambda1, x);
    if (refit)
        fl_levels_refit(series, penalties.lambda1 > 0, x);
    return FL_OK;
}

double fl_flsa_objective(const fl_series *series, fl_flsa_penalties penalties, const double *x)
{
    double objective = fl_levels_rss(series, x) / 2;
    if (penalties.lambda1 > 0)
        objective += penalties.lambda1 * fl_levels_magnitude(series, x);
    if (penalties.lambda2 > 0)
        objective += penalties.lambda2 * fl_levels_variation(series, x);
    return objective;
}
