/* Drift beneath levels that recur: a linear spline through what the states leave, with its knots as
 * far apart as BIC asks. */
#include <math.h>
#include <string.h>

#include "core/segment/model/parts.h"

/* In samples between knots. Closer than CLOSEST, the spline would follow the dwells. Before the
 * states are known, FIRST_SPACING lets each piece average over many dwells. */
enum { CLOSEST = 32, FIRST_SPACING = 256 };

typedef struct {
    const fl_view *data;
    const double *target, *weight;
    double *diagonal, *beside, *values; /* of the normal equations, for each knot of a group */
} problem;

/* Fits samples first to end - 1, adds the cost of the knots, and returns the sum of squares that
 * the spline explains. */
static double fit_group(const problem *p, size_t first, size_t end, size_t pieces, double *out,
                        double *cost)
{
    double start = fl_view_time(p->data, first), span = fl_view_time(p->data, end - 1) - start;
    double density = (double)pieces / (span + 1), explained = 0;
    for (size_t k = 0; k <= pieces; k++)
        p->diagonal[k] = 1e-6, p->beside[k] = p->values[k] = 0;
    for (size_t i = first; i < end; i++) {
        double place = (fl_view_time(p->data, i) - start) * density, w = p->weight[i];
        size_t k = (size_t)place;
        double right = place - (double)k, left = 1 - right;
        p->diagonal[k] += w * left * left;
        p->diagonal[k + 1] += w * right * right;
        p->beside[k] += w * left * right;
        p->values[k] += w * left * p->target[i];
        p->values[k + 1] += w * right * p->target[i];
    }
    for (size_t k = 0; k <= pieces; k++) {
        if (k > 0) {
            double factor = p->beside[k - 1] / p->diagonal[k - 1];
            p->diagonal[k] -= factor * p->beside[k - 1];
            p->values[k] -= factor * p->values[k - 1];
        }
        explained += p->values[k] * p->values[k] / p->diagonal[k];
    }
    for (size_t k = pieces + 1; k-- > 0;)
        p->values[k] =
            (p->values[k] - (k < pieces ? p->beside[k] * p->values[k + 1] : 0)) / p->diagonal[k];
    /* A knot costs BIC's price, or the logarithm of its move in standard errors if that is more.
     * Free levels pay as much for each group's offset and slope. */
    for (size_t k = 0; k <= pieces; k++) {
        double move = p->values[k] - (k > 0 ? p->values[k - 1] : 0);
        *cost += 0.5 * log1p(fmax((double)(end - first), move * move * p->diagonal[k]));
    }
    for (size_t i = first; out && i < end; i++) {
        double place = (fl_view_time(p->data, i) - start) * density;
        size_t k = (size_t)place;
        out[i] = p->values[k] + (place - (double)k) * (p->values[k + 1] - p->values[k]);
    }
    return explained;
}

/* Returns the gain in log-likelihood, and sets the cost of the knots. `out` may be NULL. */
static double fit_spline(const problem *p, size_t spacing, double *out, double *cost)
{
    const fl_series *series = &p->data->series;
    double explained = 0;
    *cost = 0;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), end = fl_group_start(series, g + 1);
        size_t pieces = (end - first + spacing - 1) / spacing;
        explained += fit_group(p, first, end, pieces, out, cost);
    }
    return explained / 2;
}

fl_status fl_estimate_spline(const fl_context *ctx, const fl_view *data, bool fresh,
                             fl_candidate *candidate)
{
    (void)fresh;
    FL_SCRATCH(scratch, ctx);
    fl_model *model = &candidate->model;
    size_t n = data->series.n, knots = n / CLOSEST + 2;
    double *target = fl_scratch_take(&scratch, 2 * n + 3 * knots, sizeof *target);
    if (!target)
        return FL_ENOMEM;
    double *weight = target + n, *rows = weight + n;
    problem p = {data, target, weight, rows, rows + knots, rows + 2 * knots};
    double usual = 0;
    for (size_t k = 0; k < model->states.count; k++)
        usual += model->states.share[k] * model->states.mean[k];
    for (size_t i = 0; i < n; i++) {
        target[i] = data->series.y[i] - fl_candidate_cycle(candidate, i);
        if (candidate->decoded) {
            double variance =
                model->states.variance[candidate->state[i]] * fl_candidate_scale(candidate, i);
            target[i] -= candidate->level[i];
            weight[i] = candidate->outlier[i]
                            ? 0
                            : 1 / (variance * fl_view_variance(data, i) + data->floor);
        } else {
            /* Sentinels lie far beyond the samples' spread. */
            weight[i] = fabs(target[i]) < 10 * data->spread;
            target[i] -= usual;
        }
    }
    double *cost = &model->costs[FL_PART_SPLINE], best = -INFINITY;
    size_t chosen = FIRST_SPACING;
    for (size_t spacing = CLOSEST; candidate->decoded && spacing < 2 * n + CLOSEST; spacing *= 2) {
        double score = fit_spline(&p, spacing, NULL, cost) - *cost;
        if (score > best)
            best = score, chosen = spacing;
    }
    fit_spline(&p, chosen, candidate->drift, cost);
    return FL_OK;
}
