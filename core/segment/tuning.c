#include "core/segment/tuning.h"

#include <math.h>

fl_status fl_fit_tuned(const fl_context *ctx, const fl_series *series, double sigma,
                       fl_setting *setting, fl_steps steps)
{
    if (isnan(setting->penalty))
        setting->penalty = 3 * sigma * sigma * log(fmax((double)series->n, 30));
    if (isnan(setting->threshold))
        setting->threshold = fmax(sqrt(0.9 * setting->penalty), 3 * sigma);
    return fl_fit_groups(ctx, series, setting, steps);
}
