#include "core/segment/model/candidate.h"

#include <math.h>
#include <string.h>

#include "core/segment/model/low_pass.h"
#include "core/segment/search/states.h"

/* A filtered step's mean delay is under this share of the mean dwell, or it is a bend. The dwell
 * counts as a quarter of the signal at most. */
static const double SETTLED = 0.25;
/* A filter that leaves a larger share of outliers has taken the steps for outliers. */
static const double FEW_OUTLIERS = 0.05;
/* In sigmas. A nearer second mode is only the noise's shape. */
static const double APART = 3;

fl_status fl_candidate_init(fl_scratch *scratch, size_t n, unsigned parts, fl_candidate *candidate)
{
    bool cycle = parts & FL_CYCLE, drift = parts & FL_DRIFTS;
    bool scale = parts & FL_UNEVEN;
    size_t arrays = 1U + cycle + drift + scale + (parts == FL_ALL_PARTS);
    double *numbers = fl_scratch_zeroed(scratch, n, arrays * sizeof(double) + 3);
    if (!numbers)
        return FL_ENOMEM;
    bool *flags = (bool *)(numbers + arrays * n);
    *candidate = (fl_candidate){.evidence = -INFINITY,
                                .level = numbers,
                                .last = flags,
                                .outlier = flags + n,
                                .state = (uint8_t *)(flags + 2 * n),
                                .cycle = cycle ? numbers + n : NULL,
                                .drift = drift ? numbers + (1U + cycle) * n : NULL,
                                .scale = scale ? numbers + (1U + cycle + drift) * n : NULL,
                                .innovation = parts == FL_ALL_PARTS ? numbers + 4 * n : NULL};
    return FL_OK;
}

void fl_candidate_copy(size_t n, const fl_candidate *from, fl_candidate *to)
{
    to->model = from->model;
    to->evidence = from->evidence;
    to->decoded = from->decoded;
    memcpy(to->level, from->level, n * (5 * sizeof(double) + 3));
}

fl_status fl_candidate_view(fl_scratch *scratch, const fl_view *data, const fl_candidate *candidate,
                            fl_view *view)
{
    const fl_model *model = &candidate->model;
    *view = *data;
    view->scale = fl_has(model, FL_UNEVEN) ? candidate->scale : NULL;
    bool spline = fl_has(model, FL_SPLINE), filter = fl_has(model, FL_FILTER);
    if (!spline && !filter && !fl_has(model, FL_CYCLE))
        return FL_OK;
    double *y = fl_scratch_take(scratch, data->series.n, sizeof *y);
    if (!y)
        return FL_ENOMEM;
    for (size_t i = 0; i < data->series.n; i++)
        y[i] = data->series.y[i] - fl_candidate_cycle(candidate, i) -
               (spline ? candidate->drift[i] : 0);
    view->series.y = y;
    if (!filter)
        return FL_OK;
    double *w = data->time ? fl_scratch_take(scratch, data->series.n, sizeof *w) : NULL;
    if (data->time && !w)
        return FL_ENOMEM;
    for (size_t i = 0; w && i < data->series.n; i++)
        w[i] = fl_series_weight(&data->series, i);
    view->series.w = w ? w : data->series.w;
    view->log_jacobian = fl_filter_invert(model, data, y, w);
    view->floor *= pow(fl_filter_gain(&model->filter), 2);
    return FL_OK;
}

/* Whether the fitted parts still are what their names say. A step must settle well before the next
 * one, or it is a bend; and a second mode must lie apart from the first. */
static bool is_coherent(const fl_model *model, size_t n)
{
    fl_filter response = fl_model_response(model);
    double delay = 0, rate = 0;
    if (model->required & model->parts & FL_FILTER)
        return true;
    if (fl_has(model, FL_FILTER) && !model->recurring &&
        model->levels.log[FL_OUTLIER_RATE] > log(FEW_OUTLIERS))
        return false;
    for (size_t k = 0; k < response.order; k++)
        delay += (double)(k + 1) * response.taps[k] * fl_filter_gain(&response);
    for (size_t k = 0; model->recurring && k < model->states.count; k++)
        rate += model->states.share[k] * (1 - model->states.transition[k][k]);
    if (!model->recurring)
        rate = fl_free_levels_value(&model->levels, FL_JUMP_RATE);
    if (fl_has(model, FL_MODES) &&
        model->levels.log[FL_MODE] < model->levels.log[FL_WHITE] + log(APART))
        return false;
    return delay * (rate + 4 / (double)n) < SETTLED;
}

fl_status fl_candidate_fit(const fl_context *ctx, const fl_view *data, double rival,
                           fl_candidate *candidate)
{
    FL_SCRATCH(scratch, ctx);
    fl_model *model = &candidate->model;
    fl_view view;
    FL_TRY(fl_candidate_view(&scratch, data, candidate, &view));
    double cost = -view.log_jacobian;
    for (fl_part_id part = 0; part < FL_PARTS; part++)
        cost += fl_has(model, FL_WITH(part)) ? model->costs[part] : 0;
    if (model->recurring)
        FL_TRY(fl_states_fit(ctx, &view, model->wanted_states, rival + cost, &model->states,
                             &candidate->evidence));
    else
        FL_TRY(fl_free_levels_fit(ctx, &view, rival + cost, &model->levels, &candidate->evidence));
    /* Once the states are known, the noise may prove to have no correlation. */
    if (model->recurring && model->states.rho == 0)
        model->parts &= ~(unsigned)FL_WAVE | model->required;
    candidate->decoded = false;
    candidate->evidence -= is_coherent(model, data->series.n) ? cost : INFINITY;
    return FL_OK;
}

static fl_status decode_states(const fl_context *ctx, const fl_view *view, fl_candidate *candidate)
{
    fl_expectation sums;
    fl_posterior posterior = {
        .state = candidate->state, .outlier = candidate->outlier, .mean = candidate->level};
    FL_TRY(fl_states_expect(ctx, view, &candidate->model.states, &sums, &posterior));
    for (size_t g = 0; g < view->series.n_groups; g++) {
        size_t end = fl_group_start(&view->series, g + 1);
        for (size_t i = fl_group_start(&view->series, g); i < end; i++)
            candidate->last[i] = i + 1 == end || candidate->state[i] != candidate->state[i + 1];
    }
    return FL_OK;
}

void fl_candidate_keep_inliers(fl_candidate *candidate, size_t start, size_t end)
{
    if (!memchr(candidate->outlier + start, false, end - start))
        memset(candidate->outlier + start, false, end - start);
}

void fl_candidate_average(fl_candidate *candidate, const fl_view *view, size_t start, size_t end)
{
    fl_candidate_keep_inliers(candidate, start, end);
    double total = 0, weight = 0;
    for (size_t i = start; i < end; i++) {
        double w =
            candidate->outlier[i] ? 0 : fl_series_weight(&view->series, i) / fl_view_scale(view, i);
        total += w * view->series.y[i];
        weight += w;
    }
    for (size_t i = start; i < end; i++)
        candidate->level[i] = total / weight;
}

/* Sets the level of each segment, from its samples less the drift and with any lag undone. */
static void average_segments(const fl_view *view, const double *drift, fl_candidate *candidate)
{
    const fl_model *model = &candidate->model;
    double rho = fl_has(model, FL_LAG) ? fl_free_levels_rho(&model->levels) : 0;
    /* Undoing a lag shares each sample's noise with the next, and only equal weights cancel it. */
    fl_view sharp = rho > 0 ? (fl_view){0} : *view;
    sharp.series.y = candidate->level;
    for (size_t g = 0; g < view->series.n_groups; g++) {
        size_t start = fl_group_start(&view->series, g), end = fl_group_start(&view->series, g + 1);
        double before = view->series.y[start];
        for (size_t i = start; i < end; i++) {
            double y = view->series.y[i] - (drift ? drift[i] : 0);
            candidate->level[i] = (y - rho * before) / (1 - rho);
            before = candidate->outlier[i] ? before : y;
            if (candidate->last[i]) {
                fl_candidate_average(candidate, &sharp, start, i + 1);
                start = i + 1;
            }
        }
    }
}

fl_status fl_candidate_decode(const fl_context *ctx, const fl_view *data, fl_candidate *candidate)
{
    FL_SCRATCH(scratch, ctx);
    fl_view view;
    FL_TRY(fl_candidate_view(&scratch, data, candidate, &view));
    candidate->decoded = true;
    if (candidate->model.recurring)
        return decode_states(ctx, &view, candidate);
    double *drift = fl_has(&candidate->model, FL_WALK | FL_SLOPE) ? candidate->drift : NULL;
    FL_TRY(fl_free_levels_decode(ctx, &view, &candidate->model.levels, candidate->last,
                                 &(fl_track){candidate->outlier, candidate->innovation, drift}));
    average_segments(&view, drift, candidate);
    /* The drift was found with the filter undone, and is smoother in the data. */
    if (drift && fl_has(&candidate->model, FL_FILTER))
        fl_filter_apply(&candidate->model.filter, &data->series, drift);
    return FL_OK;
}

fl_status fl_candidate_calibrate(const fl_context *ctx, const fl_view *data,
                                 fl_candidate *candidate)
{
    FL_SCRATCH(scratch, ctx);
    fl_view view;
    FL_TRY(fl_candidate_view(&scratch, data, candidate, &view));
    bool lowered;
    FL_TRY(
        fl_free_levels_calibrate(ctx, &view, &candidate->model.levels, candidate->last, &lowered));
    return lowered ? fl_candidate_decode(ctx, data, candidate) : FL_OK;
}
