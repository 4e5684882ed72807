#include "core/segment/model/low_pass.h"

#include <math.h>
#include <string.h>

/* A sample so many sigmas beyond both neighbours did not pass through the filter. */
static const double SPIKE = 6;

fl_filter fl_model_response(const fl_model *model)
{
    if (fl_has(model, FL_LAG))
        return (fl_filter){1, {fl_free_levels_rho(&model->levels)}};
    return fl_has(model, FL_FILTER) ? model->filter : (fl_filter){0};
}

double fl_filter_gain(const fl_filter *filter)
{
    double rest = 1;
    for (size_t k = 0; k < filter->order; k++)
        rest -= filter->taps[k];
    return 1 / rest;
}

fl_response fl_filter_response(const fl_filter *filter, size_t length)
{
    fl_response response = {0};
    double past[FL_LONGEST_FILTER] = {0}, step = 0, tallest = 0, squares = 0, products = 0;
    /* The response to a step is the running sum of the response to a pulse. */
    for (size_t i = 0; i < length; i++) {
        double pulse = i == 0 ? 1 / fl_filter_gain(filter) : 0;
        for (size_t k = 0; k < filter->order; k++)
            pulse += filter->taps[k] * past[k];
        if (pulse > tallest)
            tallest = pulse, response.steepest = i;
        if (step < 0.9 && pulse > 0)
            response.rise_time += fmax(fmin(step + pulse, 0.9) - fmax(step, 0.1), 0) / pulse;
        step += pulse;
        response.settled = fabs(step - 1) < 0.1 ? response.settled : i + 1;
        squares += pulse * pulse;
        products += pulse * past[0];
        memmove(past + 1, past, sizeof past - sizeof *past);
        past[0] = pulse;
        if (i > FL_LONGEST_FILTER && fabs(step - 1) < 1e-4 && fabs(pulse) < 1e-5)
            break;
    }
    response.correlation = products / squares;
    return response;
}

void fl_filter_apply(const fl_filter *filter, const fl_series *series, double *y)
{
    for (size_t g = 0; g < series->n_groups; g++)
        for (size_t first = fl_group_start(series, g), i = first; i < fl_group_start(series, g + 1);
             i++) {
            double pull = 0;
            for (size_t k = 0; k < filter->order; k++)
                pull += filter->taps[k] * (y[i - first > k ? i - 1 - k : first] - y[i]);
            y[i] += pull;
        }
}

void fl_history_add(fl_history *past, const fl_view *data, size_t i, double y, double next)
{
    double before = past->y[0];
    bool spike =
        past->count > 0 && (y > fmax(before, next) + SPIKE || y < fmin(before, next) - SPIKE);
    memmove(past->y + 1, past->y, sizeof past->y - sizeof *past->y);
    past->y[0] = y;
    past->count = spike || fl_view_follows_gap(data, i + 1) ? 0 : past->count + 1;
}

double fl_filter_invert(const fl_model *model, const fl_view *data, double *y, double *w)
{
    fl_filter full = fl_model_response(model), none = {0};
    double full_gain = fl_filter_gain(&full), log_jacobian = 0;
    size_t whole = 0;
    for (size_t g = 0; g < data->series.n_groups; g++) {
        size_t first = fl_group_start(&data->series, g), end = fl_group_start(&data->series, g + 1);
        fl_history past = {0};
        for (size_t i = first; i < end; i++) {
            const fl_filter *filter = &full;
            double sample = y[i], pull = 0, gain = full_gain;
            if (past.count >= full.order) {
                whole++;
            } else {
                filter = w ? &model->shorter[past.count] : &none;
                log_jacobian += log(gain = fl_filter_gain(filter));
                if (w)
                    w[i] *= model->shorter_weights[past.count];
            }
            for (size_t k = 0; k < filter->order; k++)
                pull += filter->taps[k] * (sample - past.y[k]);
            y[i] += gain * pull;
            if (i + 1 < end)
                fl_history_add(&past, data, i, sample, y[i + 1]);
        }
    }
    return log_jacobian + (double)whole * log(full_gain);
}
