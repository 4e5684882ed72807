#include "core/segment/changes/disturbance.h"

#include "core/segment/changes/kalman.h"

/* A round of maximising that gains fewer nats is its last. */
static const double SMALL_GAIN = 0.5;
/* Past this, the white noise is nothing beside a drift. */
static const double MOST_DRIFT = 30;
/* A wave that is forgotten fewer times in a group is a drift. */
static const double FEWEST_TURNS = 6;
/* In sigmas. One jump that the model has no room for must not pass for heavy tails. */
static const double CAP = 5;
/* Each guess of a drift has so many times the variance of the last. */
static const double GUESS_RATIO = 20;
enum { MOST_ROUNDS = 6, LAGS = 4, SLOW = 128 };
/* In nats. A few bends and a smooth curve fit much alike, and then the bends that were asked for
 * win. */
static const double CURVE_ODDS = 6;
/* A wave's size and memory are seldom both well determined, so BIC overcharges it by about this. */
static const double WAVE_REFUND = 3;

unsigned fl_disturbance_parts(const fl_disturbance *disturbance)
{
    return (disturbance->share > 0 ? FL_WAVE : 0U) | (disturbance->walk > 0 ? FL_WALK : 0U) |
           (disturbance->bend > 0 ? FL_SLOPE : 0U);
}

static double group_length(const fl_change_problem *problem)
{
    return (double)problem->view.series.n / (double)problem->view.series.n_groups;
}

double fl_disturbance_cost(const fl_change_problem *problem)
{
    const fl_disturbance *disturbance = &problem->disturbance;
    double each = log((double)problem->view.series.n) / 2, cost = 0;
    if (disturbance->share > 0)
        cost += fmax(2 * each - WAVE_REFUND, each);
    if (disturbance->walk > 0)
        cost += each;
    /* The filter's prior for a group's first slope is diffuse. One sigma a sample is fairer. */
    if (disturbance->bend > 0)
        cost += each + (fl_may_change(problem, FL_CHANGE_SLOPE) ? CURVE_ODDS : 0);
    if (disturbance->bend > 0 && !fl_may_change(problem, FL_CHANGE_SLOPE))
        cost -= (double)problem->view.series.n_groups * log(FL_DIFFUSE) / 2;
    return cost;
}

/* Keeps the disturbance if it is the likeliest so far. Says how likely it is unless `own` is NULL.
 */
static fl_status try_disturbance(fl_change_problem *problem, const fl_cuts *cuts,
                                 fl_disturbance disturbance, double *best, double *own)
{
    fl_change_problem trial = *problem;
    double likelihood;
    trial.disturbance = disturbance;
    if (fl_should_stop(problem->ctx))
        return FL_ESTOPPED;
    FL_TRY(fl_cuts_likelihood(&trial, cuts, NULL, &likelihood));
    if (likelihood > *best)
        *best = likelihood, problem->disturbance = disturbance;
    if (own)
        *own = likelihood;
    return FL_OK;
}

fl_status fl_disturbance_add(fl_change_problem *problem, const fl_cuts *cuts, unsigned part,
                             double span, double *likelihood)
{
    static const double waves[][2] = {{0.9, 1}, {0.9, 8}, {0.1, 8}, {0.1, 50}, {0.005, 30}};
    fl_disturbance disturbance = problem->disturbance;
    double length = group_length(problem);
    *likelihood = -INFINITY;
    for (size_t k = 0; part == FL_WAVE && k < sizeof waves / sizeof *waves; k++) {
        disturbance.share = waves[k][0],
        disturbance.memory = fmin(waves[k][1], length / FEWEST_TURNS);
        FL_TRY(try_disturbance(problem, cuts, disturbance, likelihood, NULL));
    }
    /* From a drift that barely shows over a group, upwards while the likelihood rises. */
    int order = part == FL_WALK ? 2 : 4;
    double *size = part == FL_WALK ? &disturbance.walk : &disturbance.bend, own = INFINITY;
    double most = fmin(pow(span, -order), MOST_DRIFT);
    for (int k = 0; part != FL_WAVE && own >= *likelihood - 2 && *size < most; k++) {
        *size = fmin(pow(4 / length, order) * pow(GUESS_RATIO, k), most);
        FL_TRY(try_disturbance(problem, cuts, disturbance, likelihood, &own));
    }
    *likelihood -= fl_disturbance_cost(problem);
    return FL_OK;
}

/* Multiplies one parameter, or the share's odds, by exp(step), within bounds. A step of the memory
 * is smaller, as the likelihood is narrower that way. */
static fl_disturbance perturb(fl_disturbance disturbance, size_t parameter, double step,
                              double length)
{
    if (parameter == 0) {
        double odds =
            fmax(1e-7, fmin(disturbance.share / (1 - disturbance.share) * exp(step), 1e3));
        disturbance.share = odds / (1 + odds);
    } else if (parameter == 1) {
        disturbance.memory =
            fmax(0.3, fmin(disturbance.memory * exp(step / 2), length / FEWEST_TURNS));
    } else {
        double *size = parameter == 2 ? &disturbance.walk : &disturbance.bend;
        *size = fmin(*size * exp(step), MOST_DRIFT);
    }
    return disturbance;
}

/* Each parameter in turn moves to the top of a parabola. */
fl_status fl_disturbance_maximise(fl_change_problem *problem, const fl_cuts *cuts)
{
    double best = -INFINITY, before = best, length = group_length(problem);
    FL_TRY(try_disturbance(problem, cuts, problem->disturbance, &best, NULL));
    for (int round = 0; round < MOST_ROUNDS && best > before + SMALL_GAIN; round++) {
        before = best;
        for (size_t parameter = 0; parameter < 4; parameter++) {
            fl_disturbance from = problem->disturbance;
            if ((parameter < 2 ? from.share : parameter == 2 ? from.walk : from.bend) == 0)
                continue;
            double middle = best, below, above, step = 0.7;
            FL_TRY(try_disturbance(problem, cuts, perturb(from, parameter, -step, length), &best,
                                   &below));
            FL_TRY(try_disturbance(problem, cuts, perturb(from, parameter, step, length), &best,
                                   &above));
            double peak = (above - below) / (2 * fmax(2 * middle - above - below, 1e-9));
            step *= fmax(-4, fmin(peak, 4));
            FL_TRY(try_disturbance(problem, cuts, perturb(from, parameter, step, length), &best,
                                   NULL));
        }
    }
    return FL_OK;
}

/* The dispersion is the long-run variance of the squares, over the 2 of white normal noise. The
 * kurtosis is taken against the neighbours' squares, so that a change of noise that was missed does
 * not raise it. Without a disturbance, a positive correlation is left for one to explain. */
static fl_diagnostics shape_of(size_t n, const double *e, bool disturbed)
{
    double squares = 0, fourths = 0, beside = 0, products[LAGS] = {0}, correlations = 0, sum = 0;
    for (size_t i = LAGS; i < n; i++) {
        double square = e[i] * e[i];
        squares += square, fourths += square * square;
        for (size_t lag = 0; lag < LAGS; lag++) {
            double product = e[i] * e[i - 1 - lag];
            products[lag] += product, beside += product * product / LAGS;
        }
    }
    /* Far below the floor, they are only rounding. */
    if (!(beside > 0 && squares > 1e-3 * (double)n))
        return (fl_diagnostics){.dispersion = 1, .inflation = 1, .noiseless = n > 2 * (size_t)LAGS};
    for (size_t lag = 0; lag < LAGS; lag++) {
        correlations += pow(products[lag] / squares, 2) - 1 / (double)n;
        sum += products[lag] / squares;
    }
    /* Correlation raises the neighbours' products of squares by twice its square. */
    double kurtosis = fourths / beside * (1 + 2 * correlations / LAGS),
           two_errors = 2 / sqrt((double)n);
    double dispersion =
        (kurtosis - 1) / 2 * (disturbed || products[0] < 0 ? 1 + 2 * correlations : 1);
    return (fl_diagnostics){.dispersion = fmax(dispersion, 1),
                            .inflation =
                                disturbed ? 1 + 2 * fmax(sum - two_errors * sqrt(LAGS), 0) : 1,
                            .portmanteau = correlations * (double)n / sqrt(2 * LAGS),
                            .smoothness = products[0] / squares - two_errors};
}

fl_status fl_diagnose_changes(const fl_change_problem *problem, const fl_cuts *cuts,
                              fl_diagnostics *diagnostics)
{
    FL_SCRATCH(scratch, problem->ctx);
    double *e = fl_scratch_take(&scratch, problem->view.series.n, sizeof *e), likelihood;
    if (!e)
        return FL_ENOMEM;
    FL_TRY(fl_cuts_likelihood(problem, cuts, e, &likelihood));
    size_t count = 0;
    double squares = 0;
    for (size_t i = 0; i < problem->view.series.n; i++)
        if (!isnan(e[i])) {
            double capped = e[i] > CAP ? CAP : e[i] < -CAP ? -CAP : e[i];
            squares += capped * capped, e[count++] = capped;
        }
    *diagnostics = shape_of(count, e, fl_disturbance_parts(&problem->disturbance));
    double variance = squares / (double)count;
    for (size_t length = 2; (count /= 2) > 0 && variance > 0; length *= 2) {
        squares = 0;
        for (size_t k = 0; k < count; k++) {
            e[k] = e[2 * k] + e[2 * k + 1];
            squares += e[k] * e[k];
        }
        double excess =
            (squares / (variance * (double)length) - (double)count) / sqrt(2 * (double)count);
        diagnostics->excess = fmax(diagnostics->excess, excess);
        diagnostics->slow_excess = fmax(diagnostics->slow_excess, length >= SLOW ? excess : 0);
    }
    return FL_OK;
}
