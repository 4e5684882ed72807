#include "core/segment/search/states.h"

#include <math.h>

#include "core/base/scratch.h"
#include "core/base/select.h"

/* A state's variance leans to the common one as much as so many samples would pull it. Otherwise a
 * spare state would shrink on to a few close samples. */
static const double VARIANCE_PRIOR = 4;

/* EM ends when a round gains less than this for each sample, or when UNDERESTIMATE times its gain
 * would not reach the rival. */
static const double CONVERGED = 0.0005, UNDERESTIMATE = 15;

/* Two states are distinct if their squared distance in sigmas, times the shorter of their mean
 * dwells, exceeds RESOLVED; and if a sample's chance of being in one is higher by LEAST_MEMORY
 * after that state than after the other. Otherwise they only describe the shape of the noise. */
static const double RESOLVED = 20, LEAST_MEMORY = 0.25;

/* Real spikes come in clusters, and often have a favourite height. States with a mean dwell under
 * BRIEF are such spikes if most switches go into or out of them, and if there are also over STRAYS
 * outliers for each of their samples. */
static const double BRIEF = 3, STRAYS = 0.2;

/* Correlated noise stays stationary. */
static const double LARGEST_RHO = 0.98;

typedef struct {
    fl_markov markov;
    fl_expectation sums; /* under `markov` */
    double evidence;
    bool twins; /* whether there may be any */
} chain;

fl_status fl_states_expect(const fl_context *ctx, const fl_view *view, const fl_markov *markov,
                           fl_expectation *sums, const fl_posterior *posterior)
{
    FL_SCRATCH(scratch, ctx);
    /* Each row of the forward pass is read before its posterior is written. */
    float(*forward)[FL_LANES] = posterior && posterior->chances
                                    ? posterior->chances
                                    : fl_scratch_take(&scratch, view->series.n, sizeof *forward);
    if (!forward)
        return FL_ENOMEM;
    const fl_search_kernel *kernel = fl_search_kernel_best();
    return (markov->rho > 0 ? kernel->expect_correlated : kernel->expect)(ctx, view, markov,
                                                                          forward, sums, posterior);
}

/* States spaced evenly over the samples, less spikes and the furthest half percent. */
static fl_status spread_states(const fl_context *ctx, const fl_view *view, fl_markov *markov)
{
    FL_SCRATCH(scratch, ctx);
    size_t n = view->series.n;
    const double *y = view->series.y;
    double *values = fl_scratch_take(&scratch, n, sizeof *values);
    if (!values)
        return FL_ENOMEM;
    for (size_t i = 0; i < n; i++)
        values[i] = fl_middle_of_three(y[(i + n - 1) % n], y[i], y[(i + 1) % n]);
    double low = fl_select(n, values, n / 200), high = fl_select(n, values, n - 1 - n / 200);
    double spacing = (high - low) / FL_MOST_STATES;
    *markov = (fl_markov){
        .count = FL_MOST_STATES, .outlier_rate = 0.003, .rho = markov->rho, .alike = true};
    for (size_t k = 0; k < FL_MOST_STATES; k++) {
        markov->mean[k] = low + ((double)k + 0.5) * spacing;
        markov->variance[k] = fmax(spacing * spacing / 4, 0.5);
        markov->share[k] = 1.0 / FL_MOST_STATES;
        for (size_t to = 0; to < FL_MOST_STATES; to++)
            markov->transition[k][to] = 0.1 / FL_MOST_STATES + (to == k ? 0.9 : 0);
    }
    return FL_OK;
}

/* States this close, in sigmas, are one level with two kinds of dwell, such as a channel's pauses
 * within and between bursts. They get the very same mean, which is what marks them as twins. */
static const double TWINS = 0.4;

static void pair_twins(const fl_view *view, chain *fit)
{
    fl_markov *markov = &fit->markov;
    const double *weight = fit->sums.weight;
    bool paired[FL_LANES] = {0};
    for (size_t a = 0; a < markov->count; a++)
        for (size_t b = a + 1; b < markov->count; b++) {
            double gap = markov->mean[b] - markov->mean[a],
                   share = (weight[b] + 1e-9) / (weight[a] + weight[b] + 2e-9);
            if (paired[a] || paired[b] ||
                gap * gap >
                    TWINS * TWINS * (fmin(markov->variance[a], markov->variance[b]) + view->floor))
                continue;
            markov->mean[b] = markov->mean[a] += share * gap;
            markov->variance[b] = markov->variance[a] +=
                share * (markov->variance[b] - markov->variance[a]);
            paired[a] = paired[b] = true;
        }
}

size_t fl_states_levels(const fl_markov *markov)
{
    size_t levels = 0;
    for (size_t k = 0; k < markov->count; k++)
        levels += fl_first_twin(markov, k) == k;
    return levels;
}

/* The M step. Lanes past the count get no share and no way in. */
static void maximise(const fl_view *view, chain *fit)
{
    const fl_expectation *sums = &fit->sums;
    fl_markov *markov = &fit->markov;
    double n = (double)view->series.n, common = 0, pooled = 0, inliers = 0;
    for (size_t k = 0; k < markov->count; k++) {
        double shift = sums->deviation[k] / (sums->weight[k] + 1e-9);
        double variance =
            (sums->squares[k] - shift * sums->deviation[k] - view->floor * sums->weight[k]) /
            (sums->inliers[k] + 1e-9);
        markov->mean[k] += shift;
        markov->variance[k] = fmax(variance, view->floor * 1e-4);
        common += sums->inliers[k] * log(markov->variance[k]);
        pooled += sums->inliers[k] * markov->variance[k];
        inliers += sums->inliers[k];
    }
    common = markov->alike ? log(fmax(pooled / (inliers + 1e-9), view->floor * 1e-4))
                           : common / (inliers + 1e-9);
    for (size_t k = 0; k < FL_LANES; k++) {
        bool used = k < markov->count;
        double own = markov->alike ? 0 : sums->inliers[k] / (sums->inliers[k] + VARIANCE_PRIOR),
               leaving = 0;
        markov->variance[k] = used ? exp(own * log(markov->variance[k]) + (1 - own) * common) : 1;
        markov->share[k] = used ? (sums->samples[k] + 1) / (n + (double)markov->count) : 0;
        for (size_t to = 0; to < FL_LANES; to++)
            leaving += markov->transition[k][to] =
                used && to < markov->count ? sums->transitions[k][to] + FL_UNSEEN_MOVES : 0;
        for (size_t to = 0; used && to < markov->count; to++)
            markov->transition[k][to] /= leaving;
    }
    if (markov->rho > 0)
        markov->rho =
            fmax(0, fmin(markov->rho + sums->lagged_products / (sums->lagged_squares + 1e-9),
                         LARGEST_RHO));
    markov->outlier_rate = fmin((sums->outliers + 0.5) / n, 0.33);
}

static double switches_of(const chain *fit)
{
    double switches = 0;
    for (size_t a = 0; a < fit->markov.count; a++)
        for (size_t b = 0; b < fit->markov.count; b++)
            switches +=
                fit->markov.mean[a] == fit->markov.mean[b] ? 0 : fit->sums.transitions[a][b];
    return switches;
}

static bool are_spikes(const chain *fit)
{
    double samples = 0, visits = 0;
    for (size_t k = 0; k < fit->markov.count; k++) {
        double leaving = 1 - fit->markov.transition[k][k];
        if (BRIEF * leaving > 1)
            samples += fit->sums.samples[k], visits += fit->sums.samples[k] * leaving;
    }
    /* A visit takes a switch in and a switch out. */
    return 2 * visits > switches_of(fit) / 2 && fit->sums.outliers > STRAYS * samples;
}

/* BIC, with each parameter's cost from the samples that inform it. A transition that never happens
 * costs nothing. */
static double cost_of(const fl_view *view, const chain *fit)
{
    double cost = (fit->markov.rho > 0 ? 1 : 0.5) * log((double)view->series.n);
    for (size_t k = 0; k < fit->markov.count; k++) {
        double samples = fit->sums.samples[k];
        cost += (fit->markov.alike ? 0.5 : 1) * log1p(samples) +
                log1p(view->spread / sqrt(fit->markov.variance[k] + view->floor));
        for (size_t to = 0; to < fit->markov.count; to++) {
            double moves = to == k ? 0 : fit->sums.transitions[k][to];
            cost += fmin(moves, 1) * 0.5 * log1p(samples);
        }
    }
    return cost;
}

static fl_status evaluate(const fl_context *ctx, const fl_view *view, chain *fit)
{
    if (fl_should_stop(ctx))
        return FL_ESTOPPED;
    FL_TRY(fl_states_expect(ctx, view, &fit->markov, &fit->sums, NULL));
    fit->evidence = fit->sums.log_likelihood - cost_of(view, fit);
    return FL_OK;
}

/* Rounds of EM until one gains less than `enough`, or less than a share of the way to `rival`. */
static fl_status run_em(const fl_context *ctx, const fl_view *view, double enough, double rival,
                        chain *fit)
{
    for (;;) {
        double before = fit->sums.log_likelihood;
        maximise(view, fit);
        if (fit->twins)
            pair_twins(view, fit);
        FL_TRY(evaluate(ctx, view, fit));
        double gain = fit->sums.log_likelihood - before;
        if (!(gain >= enough) || fit->evidence + UNDERESTIMATE * gain < rival)
            return FL_OK;
    }
}

/* What merging two states would lose if the order of the samples did not matter. */
static double loss_of_merging(const fl_view *view, const chain *fit, size_t a, size_t b)
{
    const fl_markov *markov = &fit->markov;
    double na = fit->sums.samples[a] + 1e-9, nb = fit->sums.samples[b] + 1e-9,
           share = na / (na + nb);
    double va = markov->variance[a] + view->floor, vb = markov->variance[b] + view->floor;
    double gap = markov->mean[a] - markov->mean[b];
    double merged = share * va + (1 - share) * vb + share * (1 - share) * gap * gap;
    return na * log(merged / va) + nb * log(merged / vb);
}

/* Adds state b's sums to a's, and moves the last state into its place. */
static void merge_states(chain *fit, size_t a, size_t b)
{
    fl_expectation *sums = &fit->sums;
    size_t last = --fit->markov.count;
    double gap = fit->markov.mean[b] - fit->markov.mean[a];
    sums->squares[b] += gap * (2 * sums->deviation[b] + gap * sums->weight[b]);
    sums->deviation[b] += gap * sums->weight[b];
    fit->markov.mean[b] = fit->markov.mean[last];
    double *columns[] = {sums->samples, sums->inliers, sums->weight, sums->deviation,
                         sums->squares};
    for (size_t c = 0; c < sizeof columns / sizeof *columns; c++) {
        columns[c][a] += columns[c][b];
        columns[c][b] = columns[c][last];
    }
    for (size_t k = 0; k <= last; k++) {
        sums->transitions[k][a] += sums->transitions[k][b];
        sums->transitions[k][b] = sums->transitions[k][last];
    }
    for (size_t k = 0; k < last; k++) {
        sums->transitions[a][k] += sums->transitions[b][k];
        sums->transitions[b][k] = sums->transitions[last][k];
    }
}

/* Whether two states are twins or two levels, and not two shapes of the noise around one. */
static bool are_distinct(const fl_view *view, const fl_markov *markov, size_t a, size_t b)
{
    const double(*moves)[FL_LANES] = markov->transition;
    double noise =
        fmax(markov->variance[a], markov->variance[b]) / (1 - markov->rho * markov->rho) +
        view->floor;
    double distance = pow(markov->mean[a] - markov->mean[b], 2) / noise;
    double dwell = 1 / (1 - fmin(moves[a][a], moves[b][b]));
    double memory =
        moves[a][a] / (moves[a][a] + moves[a][b]) - moves[b][a] / (moves[b][a] + moves[b][b]);
    return distance == 0 || (distance * dwell > RESOLVED && memory > LEAST_MEMORY);
}

/* The pair that is cheapest to merge, among those that are not distinct if there are any. */
static bool nearest_pair(const fl_view *view, const chain *fit, size_t *first, size_t *second)
{
    bool all_distinct = true;
    double least = INFINITY;
    *first = 0, *second = 1;
    for (size_t a = 0; a < fit->markov.count; a++)
        for (size_t b = a + 1; b < fit->markov.count; b++) {
            bool distinct = are_distinct(view, &fit->markov, a, b);
            double loss = loss_of_merging(view, fit, a, b);
            if (distinct == all_distinct ? loss < least : !distinct)
                least = loss, *first = a, *second = b;
            all_distinct &= distinct;
        }
    return all_distinct;
}

/* Whether the states are levels that come back, and no mere shape of the noise. */
static bool recur(const fl_view *view, const chain *fit)
{
    size_t a, b;
    return nearest_pair(view, fit, &a, &b) && !are_spikes(fit) &&
           switches_of(fit) > FL_FEWEST_VISITS * (double)fit->markov.count;
}

fl_status fl_states_fit(const fl_context *ctx, const fl_view *view, size_t wanted, double rival,
                        fl_markov *markov, double *evidence)
{
    chain fit = {.markov = *markov, .twins = !wanted};
    if (markov->count == 0)
        FL_TRY(spread_states(ctx, view, &fit.markov));
    FL_TRY(evaluate(ctx, view, &fit));
    double enough = fmax(1, CONVERGED * (double)view->series.n);
    chain best = {.evidence = -INFINITY};
    *evidence = -INFINITY;
    for (;;) {
        double bar = wanted ? -INFINITY : fmax(rival, best.evidence);
        FL_TRY(run_em(ctx, view, enough, bar - cost_of(view, &fit), &fit));
        if (wanted ? fit.markov.count == wanted : fit.evidence > best.evidence && recur(view, &fit))
            best = fit;
        /* Fewer states are cheaper, but hardly ever likelier. */
        if (fit.markov.count <= (wanted ? wanted : 2) || fit.sums.log_likelihood < bar)
            break;
        size_t a, b;
        nearest_pair(view, &fit, &a, &b);
        merge_states(&fit, a, b);
        fit.sums.log_likelihood = -INFINITY;
    }
    if (isinf(best.evidence))
        return FL_OK;
    /* Only now may each state have its own noise. Earlier, wide states would soak up the misfits.
     */
    fit = best;
    fit.markov.alike = false;
    if (best.markov.alike) {
        FL_TRY(run_em(ctx, view, enough, wanted ? -INFINITY : fmax(rival, best.evidence), &fit));
        if (fit.evidence > best.evidence && (wanted || recur(view, &fit)))
            best = fit;
    }
    *markov = best.markov;
    *evidence = best.evidence;
    return FL_OK;
}
