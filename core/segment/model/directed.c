/* Steps that mostly go one way, by much the same size, as a motor's do. Jumps of mean 0 pay for
 * each direction afresh, so without this part faint ones lose to a walk on a slope. */
#include <math.h>

#include "core/segment/model/parts.h"

/* The part is worth a fit if the jumps' sum is this many times what random directions would give.
 */
static const double ONE_WAY = 3;

typedef struct {
    double sum, squares, sizes, count;
} jump_sums;

static jump_sums sum_jumps(const fl_series *series, const fl_candidate *candidate)
{
    jump_sums all = {0};
    for (size_t g = 0; g < series->n_groups; g++)
        for (size_t i = fl_group_start(series, g) + 1; i < fl_group_start(series, g + 1); i++) {
            double jump =
                candidate->last[i - 1] ? candidate->level[i] - candidate->level[i - 1] : 0;
            all.sum += jump, all.squares += jump * jump, all.sizes += fabs(jump),
                all.count += jump != 0;
        }
    return all;
}

bool fl_goes_one_way(const fl_series *series, const fl_candidate *candidate)
{
    jump_sums jumps = sum_jumps(series, candidate);
    return jumps.sum * jumps.sum > ONE_WAY * ONE_WAY * jumps.squares;
}

fl_status fl_estimate_directed(const fl_context *ctx, const fl_view *data, bool fresh,
                               fl_candidate *candidate)
{
    const fl_model *model = &candidate->model;
    if (!fresh)
        return FL_OK;
    jump_sums jumps = sum_jumps(&data->series, candidate);
    /* A jump that was found may be two that were not told apart, so the starts get ever smaller. */
    fl_free_levels starts[FL_LANES];
    for (size_t k = 0; k < FL_LANES; k++) {
        double share = pow(0.93, (double)((k + 1) % FL_LANES)),
               mean = share * jumps.sizes / jumps.count;
        starts[k] = model->levels;
        starts[k].falling = jumps.sum < 0;
        starts[k].log[FL_JUMP_MEAN] = log(mean);
        starts[k].log[FL_JUMP_SIZE] = -INFINITY; /* all of one size, until the climb spreads them */
        starts[k].log[FL_JUMP_RATE] = log(fmin(jumps.count / share / (double)data->series.n, 0.3));
    }
    return fl_pick_start(ctx, data, starts, candidate);
}
