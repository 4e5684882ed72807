#include "core/segment/report/traits.h"

#include <math.h>
#include <string.h>

#include "core/segment/model/parts.h"

/* Several times the memory of the slowest filter. */
enum { RESPONSE_LENGTH = 2048 };

/* Follows the response to a pulse, whose running sum is the response to a step. Returns the
 * correlation of white noise that has passed through the filter. */
static double follow_response(const fl_filter *filter, fl_traits *traits)
{
    double past[FL_LONGEST_FILTER] = {0}, step = 0, steepest = 0, squares = 0, products = 0;
    for (size_t i = 0; i < RESPONSE_LENGTH; i++) {
        double pulse = i == 0 ? 1 / fl_filter_gain(filter) : 0;
        for (size_t k = 0; k < filter->order; k++)
            pulse += filter->taps[k] * past[k];
        if (pulse > steepest)
            steepest = pulse, traits->delay = i;
        if (step < 0.9 && pulse > 0)
            traits->rise_time += fmax(fmin(step + pulse, 0.9) - fmax(step, 0.1), 0) / pulse;
        step += pulse;
        squares += pulse * pulse;
        products += pulse * past[0];
        memmove(past + 1, past, sizeof past - sizeof *past);
        past[0] = pulse;
        if (i > FL_LONGEST_FILTER && fabs(step - 1) < 1e-4 && fabs(pulse) < 1e-5)
            break;
    }
    return products / squares;
}

fl_traits fl_traits_of(const fl_model *model, double floor)
{
    fl_traits traits = {0};
    for (size_t k = 0; model->recurring && k < model->states.count; k++)
        traits.white += model->states.share[k] * model->states.variance[k];
    if (!model->recurring) {
        traits.white = pow(fl_free_levels_value(&model->levels, FL_WHITE), 2);
        traits.rho = fl_free_levels_rho(&model->levels);
        traits.wave = pow(fl_free_levels_value(&model->levels, FL_WAVE_SIZE), 2) /
                      (1 - traits.rho * traits.rho);
        traits.correlation = traits.rho * traits.wave / (traits.wave + traits.white + floor);
    }
    fl_filter response = fl_model_response(model);
    double correlation = response.order > 0 ? follow_response(&response, &traits) : 0;
    if (fl_has(model, FL_FILTER))
        traits.correlation = correlation;
    return traits;
}
