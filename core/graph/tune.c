/* The estimate of the error is taken on a grid of penalties, outward from a guess until it has
 * clearly risen on both sides. The answer is the minimum of a parabola through the lowest point and
 * its neighbours. */
#include "core/graph/tune.h"

#include <float.h>
#include <string.h>

#include "core/base/random.h"
#include "core/graph/noise.h"

/* The guess is this step of the grid, and as many follow it. Each is a factor of sqrt(2). */
enum { GUESS_STEP = 48 };

typedef struct {
    double risk;         /* RSS / sigma^2 + 2 df */
    double df;           /* the regions, each counted by its own variance over sigma^2 */
    bool is_fused;       /* no higher penalty changes the fit */
    bool barely_smooths; /* it takes out so little of the noise that no lower one can matter */
} trial;

/* Its values are in the network's units. */
typedef struct {
    const fl_context *ctx;
    fl_network *network;
    fl_solution *solution;
    double sigma, *local_sigma; /* the latter NULL if it is the same everywhere */
    double *region_weight;
    const double *target; /* from which residuals are measured */
    bool is_resampled;    /* the target is then the truth, so the error needs no estimate */
    double guess;
    trial trials[2 * GUESS_STEP + 1];
} search;

/* The penalty at which the edges of a sample can together carry four times its noise. For an image
 * that is sigma. */
static double first_guess(const fl_network *network, double sigma)
{
    size_t arcs = network->first[network->n], observed = 0;
    double strength = network->edge_weights ? 0 : (double)arcs, log_weights = 0;
    for (size_t a = 0; network->edge_weights && a < arcs; a++)
        strength += network->edge_weights[a];
    for (size_t v = 0; v < network->n; v++) {
        double w = fl_network_weight(network, v);
        observed += w > 0;
        log_weights += network->w && w > 0 ? log(w) : 0;
    }
    double noise = sigma * exp(log_weights / (double)observed / 2);
    return 4 * noise * sqrt((double)observed * (double)network->n) / fmin(strength, DBL_MAX);
}

/* The penalty at a step of the grid, in the graph's units. */
static double penalty_at(const search *s, double step)
{
    int exponent = s->network->y_exponent + s->network->w_exponent;
    return fmin(ldexp(s->guess * exp2((step - GUESS_STEP) / 2), exponent), DBL_MAX);
}

static fl_status try_step(search *s, size_t step)
{
    const fl_network *network = s->network;
    const fl_solution *solution = s->solution;
    const uint32_t *region = solution->region;
    s->solution->penalties.lambda2 = penalty_at(s, (double)step);
    FL_TRY(fl_solution_find(s->ctx, s->network, solution));
    memset(s->region_weight, 0, network->n * sizeof *s->region_weight);
    for (size_t v = 0; v < network->n; v++)
        s->region_weight[region[v]] += fl_network_weight(network, v);
    trial found = {.is_fused = true};
    double observed = 0;
    for (size_t v = 0; v < network->n; v++) {
        for (uint32_t a = network->first[v]; found.is_fused && a < network->first[v + 1]; a++)
            found.is_fused = region[fl_network_neighbour(network, v, a)] == region[v];
        double x = solution->x[v], w = fl_network_weight(network, v);
        if (w == 0)
            continue;
        double residual = (x - s->target[v]) / s->sigma;
        double noise = s->local_sigma ? s->local_sigma[v] / s->sigma : 1;
        found.risk += w * residual * residual;
        observed++;
        if (x != 0 || solution->penalties.lambda1 == 0)
            found.df += noise * noise * w / s->region_weight[region[v]];
    }
    found.barely_smooths = !s->is_resampled && found.risk < observed / 50;
    found.risk += s->is_resampled ? 0 : 2 * found.df;
    s->trials[step] = found;
    return FL_OK;
}

/* Whether the risk is higher by two standard errors. One is about 2 sqrt(difference in df). */
static bool is_clearly_worse(const trial *other, const trial *best)
{
    return !(other->risk - best->risk <= 4 * sqrt(fabs(other->df - best->df) + 1));
}

static fl_status find_least_risk(search *s)
{
    const trial *trials = s->trials;
    size_t low = GUESS_STEP, high = GUESS_STEP, best = GUESS_STEP;
    for (size_t step = GUESS_STEP;;) {
        FL_TRY(try_step(s, step));
        best = trials[step].risk < trials[best].risk ? step : best;
        if (high < 2 * (size_t)GUESS_STEP && !trials[high].is_fused &&
            !is_clearly_worse(&trials[high], &trials[best]))
            step = ++high;
        else if (low > 0 && !trials[low].barely_smooths &&
                 !is_clearly_worse(&trials[low], &trials[best]))
            step = --low;
        else
            break;
    }
    double shift = 0;
    if (low < best && best < high) {
        double below = trials[best - 1].risk - trials[best].risk;
        double above = trials[best + 1].risk - trials[best].risk;
        shift = (below - above) / (below + above) / 2;
    }
    s->solution->penalties.lambda2 = penalty_at(s, (double)best + (isnan(shift) ? 0 : shift));
    return FL_OK;
}

/* If many observed neighbours are equal where there is noise, as in counts or coarsely rounded
 * data, this is the least step between the others, on the scale of sigma. Otherwise 0. */
static double discrete_step(const search *s)
{
    const fl_network *network = s->network;
    size_t pairs = 0, ties = 0;
    double least = INFINITY;
    for (size_t v = 0; v < network->n; v++) {
        double root_w = sqrt(fl_network_weight(network, v));
        if (root_w == 0 || (s->local_sigma && s->local_sigma[v] == 0))
            continue;
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            size_t u = network->arcs[a].head;
            if (fl_network_weight(network, u) == 0)
                continue;
            double step = root_w * fabs(network->y[u] - network->y[v]);
            pairs++;
            ties += step == 0;
            least = step > 0 && step < least ? step : least;
        }
    }
    return 6 * ties > pairs && ties < pairs ? least : 0;
}

/* Stein's estimate needs continuous noise: it takes tied samples for fused ones, and so favours no
 * penalty at all. A wild bootstrap needs none. A fit a little above the guess, and at least high
 * enough to erase two samples that stray by one step, stands for the truth. Its residuals, with
 * random signs, stand for the noise. */
static fl_status tune_by_bootstrap(fl_scratch *scratch, search *s, double step)
{
    fl_network *network = s->network;
    double *y = fl_scratch_zeroed(scratch, network->n, sizeof *y);
    double *truth = fl_scratch_take(scratch, network->n, sizeof *truth);
    if (!y || !truth)
        return FL_ENOMEM;
    double above = fmax(1, 2 * log2(step / 3 / s->sigma));
    fl_solution pilot = {{0, penalty_at(s, GUESS_STEP + above)}, truth, s->solution->region};
    FL_TRY(fl_solution_find(s->ctx, network, &pilot));
    fl_network resampled = *network;
    resampled.y = y;
    fl_random random = fl_random_stream(0, 0);
    for (size_t v = 0; v < network->n; v++) {
        if (fl_network_weight(network, v) == 0)
            continue;
        y[v] = fl_random_below(&random, 2) ? network->y[v] : 2 * truth[v] - network->y[v];
        resampled.low = fmin(resampled.low, y[v]);
        resampled.high = fmax(resampled.high, y[v]);
    }
    s->network = &resampled;
    s->target = truth;
    s->is_resampled = true;
    fl_status status = find_least_risk(s);
    s->network = network;
    network->lambda = resampled.lambda; /* they share their flow */
    return status;
}

static double root_mean_square(const fl_network *network, const double *sigma)
{
    double largest = 0, total = 0, observed = 0;
    for (size_t v = 0; v < network->n; v++)
        largest = sigma[v] > largest ? sigma[v] : largest;
    for (size_t v = 0; v < network->n && largest > 0; v++) {
        bool is_observed = fl_network_weight(network, v) > 0;
        total += is_observed * (sigma[v] / largest) * (sigma[v] / largest);
        observed += is_observed;
    }
    return largest > 0 ? largest * sqrt(total / observed) : 0;
}

fl_status fl_network_tune(const fl_context *ctx, fl_network *network, double *sigma,
                          fl_solution *solution)
{
    FL_SCRATCH(scratch, ctx);
    /* sigma^2 has the units of w y^2. */
    double root_w_unit = exp2(network->w_exponent / 2.0);
    search s = {ctx, network, solution, .sigma = ldexp(*sigma / root_w_unit, -network->y_exponent)};
    if (isnan(*sigma)) {
        s.local_sigma = fl_scratch_take(&scratch, network->n, sizeof *s.local_sigma);
        FL_TRY(s.local_sigma ? fl_network_noise(ctx, network, s.local_sigma) : FL_ENOMEM);
        s.sigma = root_mean_square(network, s.local_sigma);
        *sigma = ldexp(s.sigma * root_w_unit, network->y_exponent);
    }
    solution->penalties.lambda2 = 0;
    if (s.sigma == 0 || network->first[network->n] == 0)
        return FL_OK;
    s.guess = first_guess(network, s.sigma);
    s.region_weight = fl_scratch_take(&scratch, network->n, sizeof *s.region_weight);
    if (!s.region_weight)
        return FL_ENOMEM;
    double step = discrete_step(&s);
    if (step > 0)
        return tune_by_bootstrap(&scratch, &s, step);
    s.target = network->y;
    if (s.local_sigma) {
        double *despiked = fl_scratch_take(&scratch, network->n, sizeof *despiked);
        FL_TRY(despiked ? fl_network_despike(ctx, network, s.local_sigma, despiked) : FL_ENOMEM);
        s.target = despiked;
    }
    return find_least_risk(&s);
}
