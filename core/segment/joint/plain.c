#include "core/segment/joint/plain.h"

#include "core/base/sum.h"
#include "core/segment/exact/tuning.h"
#include "core/segment/joint/dependence.h"
#include "core/segment/joint/exact.h"

/* Whether each channel is divided by its own sigma, so that the objective has no unit. */
static bool is_standardised(const fl_segment_options *options)
{
    return isnan(options->penalty) && options->n_segments == 0 && isnan(options->sigma);
}

fl_status fl_joint_fit_plain(fl_panel *panel, fl_boundaries *boundaries, double *penalty)
{
    const fl_segment_options *options = panel->options;
    double root = sqrt(*penalty = options->penalty);
    if (isnan(*penalty) && options->n_segments == 0) {
        /* One channel's penalty, and for the others a bound that their chi-square passes as seldom.
         */
        double alone = fl_plain_penalty(panel->n), others = (double)panel->count - 1;
        double variances = alone + others + sqrt(2 * others * alone);
        root = sqrt(variances) * (isnan(options->sigma) ? 1 : options->sigma);
        *penalty = variances * options->sigma * options->sigma;
    }
    FL_TRY(fl_joint_exact(panel, is_standardised(options), root, boundaries));
    FL_TRY(fl_fit_dependence(panel, boundaries, &(bool){false}));
    for (size_t c = 0; !isnan(options->sigma) && c < panel->count; c++) {
        fl_channel *channel = &panel->channels[c];
        double ratio = options->sigma / (channel->unit * channel->root_weight);
        channel->sigma = options->sigma;
        channel->freedom = INFINITY;
        channel->noise.white = isnormal(ratio * ratio) ? ratio * ratio : channel->noise.white;
    }
    return FL_OK;
}

void fl_joint_price(const fl_panel *panel, const double *x, double penalty, fl_segmentation *fits)
{
    const fl_segment_options *options = panel->options;
    if (is_standardised(options))
        return;
    fl_sum squares = {0};
    for (size_t c = 0; c < panel->count; c++)
        for (size_t i = 0; i < panel->n; i++) {
            double residual = panel->y[c * panel->n + i] - x[c * panel->n + i];
            if (!isnan(residual))
                fl_sum_add(&squares, fl_panel_weight(panel, i) * residual * residual);
        }
    size_t jumps = options->n_segments > 0 ? 0 : fits->n_segments - panel->n_groups;
    double objective = fl_sum_value(squares) + (jumps > 0 ? penalty * (double)jumps : 0);
    bool representable = penalty == 0 || isnormal(penalty) || !isnan(options->penalty);
    for (size_t c = 0; c < panel->count; c++) {
        fits[c].penalty = representable ? penalty : NAN;
        fits[c].objective = isfinite(objective) ? objective : NAN;
    }
}
