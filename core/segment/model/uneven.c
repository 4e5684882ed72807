/* Noise whose size changes along the signal. The differences of neighbours get a hidden Markov
 * model whose states are sizes of noise, and a sample's scale is its expected variance. */
#include <math.h>

#include "core/base/select.h"
#include "core/segment/model/parts.h"
#include "core/segment/search/states.h"

/* The sizes run from the least to the greatest noise in windows this long. A size is expected to
 * last DWELL samples. */
enum { WINDOW = 12 };
static const double DWELL = 100;
/* Jumps and spikes are the outliers among the differences. */
static const double OUTLIER_RATE = 0.02;
/* The noise may be uneven if neighbouring windows' sizes are correlated by ALIKE standard errors,
 * or if one window's variance is FAR_APART times the typical one. */
static const double ALIKE = 2.5, FAR_APART = 10;
/* The sizes start near their final values, so EM needs few rounds. */
enum { EM_ROUNDS = 2 };

/* Item i is the difference before sample i, as of two samples of weight 1 and variance 1. A group's
 * first sample has none, and borrows the next one's. */
static void list_differences(const fl_view *data, const fl_candidate *candidate,
                             double *differences)
{
    const fl_series *series = &data->series;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), end = fl_group_start(series, g + 1);
        for (size_t i = first + 1; i < end; i++)
            differences[i] = (series->y[i] - fl_candidate_cycle(candidate, i) - series->y[i - 1] +
                              fl_candidate_cycle(candidate, i - 1)) /
                             sqrt(fl_view_variance(data, i) + fl_view_variance(data, i - 1));
        differences[first] = first + 1 < end ? differences[first + 1] : 1;
    }
}

static void measure_windows(const fl_view *differences, size_t count, double *windows)
{
    for (size_t k = 0; k < count; k++) {
        double sizes[WINDOW];
        for (size_t i = 0; i < WINDOW; i++)
            sizes[i] = fabs(differences->series.y[k * WINDOW + i]);
        /* Two thirds of normal values lie within one standard deviation. */
        windows[k] = pow(fl_select(WINDOW, sizes, 2 * WINDOW / 3), 2) + differences->floor;
    }
}

/* Whether neighbouring windows are more alike than chance has it, or one is far from the others. */
static bool windows_differ(size_t count, const double *windows)
{
    double mean = 0, squares = 0, products = 0, before = 0, furthest = 0;
    for (size_t k = 0; k < count; k++)
        mean += log(windows[k]) / (double)count;
    for (size_t k = 0; k < count; k++) {
        double size = log(windows[k]) - mean;
        squares += size * size, products += size * before;
        furthest = fmax(furthest, size);
        before = size;
    }
    return products * sqrt((double)count) > ALIKE * squares || furthest > log(FAR_APART);
}

/* Variances in geometric steps from the quietest windows' to the noisiest's. */
static fl_markov span_sizes(size_t count, double *windows)
{
    double low = fl_select(count, windows, count / 20);
    double high = fl_select(count, windows, count - 1 - count / 500);
    fl_markov sizes = {.count = FL_LANES, .outlier_rate = OUTLIER_RATE};
    for (size_t k = 0; k < FL_LANES; k++) {
        sizes.variance[k] = low * pow(high / low, (double)k / (FL_LANES - 1));
        sizes.share[k] = 1.0 / FL_LANES;
        for (size_t to = 0; to < FL_LANES; to++)
            sizes.transition[k][to] = to == k ? 1 - 1 / DWELL : 1 / (DWELL * (FL_LANES - 1));
    }
    return sizes;
}

/* The M step, as if each size had also been seen for one dwell. */
static void update_sizes(const fl_view *view, const fl_expectation *sums, fl_markov *sizes)
{
    for (size_t k = 0; k < FL_LANES; k++) {
        double *moves = sizes->transition[k], leaving = 0;
        for (size_t to = 0; to < FL_LANES; to++)
            leaving += moves[to] =
                sums->transitions[k][to] + (to == k ? DWELL : 1.0 / (FL_LANES - 1));
        for (size_t to = 0; to < FL_LANES; to++)
            moves[to] /= leaving;
        sizes->share[k] = (sums->samples[k] + 1) / ((double)view->series.n + FL_LANES);
        double variance = (sums->squares[k] + sizes->variance[k]) / (sums->inliers[k] + 1);
        sizes->variance[k] = fmax(variance - view->floor, view->floor / 10);
    }
}

/* Turns the differences' variances into the samples' scales. A model that is extended to more
 * samples keeps its variances, so it keeps the meaning of a scale of 1 too. */
static void to_scales(const fl_view *view, fl_model *model, double *scale)
{
    const fl_series *series = &view->series;
    for (size_t g = 0; g < series->n_groups; g++)
        /* A noisy sample makes the differences on both its sides large. */
        for (size_t i = fl_group_start(series, g); i + 1 < fl_group_start(series, g + 1); i++)
            scale[i] = fmin(scale[i], scale[i + 1]);
    if (model->unit_variance == 0) {
        double logs = 0;
        for (size_t i = 0; i < series->n; i++)
            logs += log(scale[i] + view->floor) / (double)series->n;
        model->unit_variance = exp(logs);
        model->levels.log[FL_WHITE] = logs / 2;
    }
    for (size_t i = 0; i < series->n; i++)
        scale[i] /= model->unit_variance;
}

fl_status fl_estimate_uneven(const fl_context *ctx, const fl_view *data, bool fresh,
                             fl_candidate *candidate)
{
    FL_SCRATCH(scratch, ctx);
    size_t n = data->series.n;
    double *cost = &candidate->model.costs[FL_PART_UNEVEN], *scale = candidate->scale;
    if (!fresh)
        return FL_OK;
    *cost = INFINITY;
    if (n < 2 * (size_t)WINDOW)
        return FL_OK;
    fl_view view = {.series = data->series, .floor = data->floor};
    double *differences = fl_scratch_take(&scratch, n, sizeof *differences);
    if (!differences)
        return FL_ENOMEM;
    list_differences(data, candidate, differences);
    view.series.y = differences;
    view.series.w = NULL;

    measure_windows(&view, n / WINDOW, scale);
    if (!(candidate->model.required & FL_UNEVEN) && !windows_differ(n / WINDOW, scale))
        return FL_OK;
    fl_markov sizes = span_sizes(n / WINDOW, scale);
    fl_expectation marginal, given;
    for (int round = 0; round < EM_ROUNDS; round++) {
        FL_TRY(fl_states_expect(ctx, &view, &sizes, &marginal, NULL));
        update_sizes(&view, &marginal, &sizes);
    }
    FL_TRY(fl_states_expect(ctx, &view, &sizes, &marginal, &(fl_posterior){.variance = scale}));

    /* The scales cost what knowing them gains over summing over them, and two parameters. */
    fl_markov single = {
        1, .variance = {1, 1, 1, 1, 1, 1, 1, 1}, {1}, {{1}}, OUTLIER_RATE, .alike = false};
    view.scale = scale;
    given = marginal;
    if (!(candidate->model.required & FL_UNEVEN))
        FL_TRY(fl_states_expect(ctx, &view, &single, &given, NULL));
    *cost = fmax(given.log_likelihood - marginal.log_likelihood, 0) + log((double)n);
    to_scales(&view, &candidate->model, scale);
    return FL_OK;
}
