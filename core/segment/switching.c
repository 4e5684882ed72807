#include "core/segment/switching.h"

#include <math.h>

/* The share of jumps that undo the one before is 1 for two states, about 3/4 for three in a row,
 * and 1/2 for a random walk. */
static const double TURNING = 0.7;

/* Correlated noise is predicted from a running mean of about 1, 2, 4 or 8 earlier residuals. The
 * first is AR(1); the others suit slow waves under white noise. */
enum { SPANS = 4 };

bool fl_jumps_turn_back(const fl_series *series, fl_steps steps)
{
    size_t pairs = 0, turns = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        fl_steps group = fl_steps_of_group(steps, series, g);
        double previous = 0;
        for (size_t i = fl_steps_end(group, 0); i < group.n; i = fl_steps_end(group, i)) {
            double jump = group.x[i] - group.x[i - 1];
            pairs += previous != 0;
            turns += previous * jump < 0;
            previous = jump;
        }
    }
    return (double)turns > TURNING * (double)pairs;
}

/* The sums for a regression of each residual on a running mean of those before it. */
typedef struct {
    double mean, squares, products;
} predictor;

static void predict(predictor *sums, double gain, double residual)
{
    sums->squares += sums->mean * sums->mean;
    sums->products += sums->mean * residual;
    sums->mean += gain * (residual - sums->mean);
}

double fl_switching_evidence(const fl_series *series, fl_steps fine, double fine_threshold,
                             fl_steps coarse, double coarse_threshold)
{
    predictor spans[SPANS] = {0};
    double count = 0, fine_squares = 0, coarse_squares = 0, explained = 0;
    for (size_t i = 0; i < series->n; i++) {
        double near = series->y[i] - fine.x[i], far = series->y[i] - coarse.x[i];
        if (fabs(near) > fine_threshold || fabs(far) > coarse_threshold)
            continue;
        double w = fl_series_weight(series, i);
        count++;
        fine_squares += w * near * near;
        coarse_squares += w * far * far;
        for (int k = 0; k < SPANS; k++)
            predict(&spans[k], 1.0 / (1 << k), sqrt(w) * far);
    }
    for (int k = 0; k < SPANS; k++)
        explained = fmax(explained, spans[k].products / spans[k].squares * spans[k].products);

    /* As in BIC, but where jumps are many, the place of each says less. */
    double segments = (double)fl_steps_count(fine);
    double extra_jumps = segments - (double)fl_steps_count(coarse);
    return count * log((coarse_squares - explained) / fine_squares) -
           extra_jumps * 2 * log((double)series->n / segments);
}
