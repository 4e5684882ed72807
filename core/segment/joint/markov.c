#include "core/segment/joint/markov.h"

#include <string.h>

#include "core/segment/joint/dependence.h"
#include "core/segment/search/states.h"

/* In nats for each sample: EM ends when a round changes the likelihood by less. */
static const double CONVERGED = 1e-4;
/* In standard errors. A smaller correlation is taken for none. */
static const double SIGNIFICANT = 4, LARGEST_RHO = 0.98;
/* No sample rules a state out by more than this factor, so the forward pass cannot underflow. */
static const double LEAST_DENSITY = 1e-30;
enum { MOST_ROUNDS = 60, POLL = 1 << 14 };

fl_status fl_fit_drift(const fl_panel *panel, size_t c, float (*chances)[FL_LANES],
                       fl_emission *emission)
{
    if (!emission->drift)
        return FL_OK;
    FL_SCRATCH(scratch, panel->ctx);
    fl_smoother smoother;
    FL_TRY(fl_smoother_init(&scratch, panel, &smoother));
    for (size_t i = 0; i < panel->n; i++)
        emission->drift[i] = chances ? fl_expected_level(emission, chances[i]) : 0;
    fl_series row = fl_panel_row(panel, c);
    for (size_t g = 0; g < row.n_groups; g++)
        fl_smooth_drift(&smoother, &panel->channels[c], fl_group_start(&row, g),
                        fl_group_start(&row, g + 1), NULL, emission->drift);
    return FL_OK;
}

/* The M step for one channel. Then adds its log density under each state to `logs`, but for the
 * term that they share, which is added to *shared. */
static fl_status fit_emission(const fl_panel *panel, size_t c, fl_joint_markov *model,
                              double (*logs)[FL_LANES], double *shared)
{
    const fl_channel *channel = &panel->channels[c];
    fl_emission *emission = &model->channels[c];
    double sums[FL_LANES] = {0}, weights[FL_LANES] = {0};
    for (size_t i = 0; i < panel->n; i++) {
        fl_totals sample = fl_totals_of(channel, i, i + 1);
        double y = fl_residual_of(sample, emission, i, 0);
        for (size_t k = 0; k < FL_LANES; k++) {
            weights[k] += model->chances[i][k] * sample.weight;
            sums[k] += model->chances[i][k] * sample.weight * y;
        }
    }
    for (size_t k = 0; k < FL_LANES; k++)
        emission->mean[k] = weights[k] > 0 ? sums[k] / weights[k] : 0;
    FL_TRY(fl_fit_drift(panel, c, model->chances, emission));

    double squares = 0, products = 0, count = 0, before = 0;
    for (size_t i = 0; i < panel->n; i++) {
        fl_totals sample = fl_totals_of(channel, i, i + 1);
        if (!(sample.weight > 0))
            continue;
        double y = fl_residual_of(sample, emission, i, 0);
        for (size_t k = 0; k < FL_LANES; k++)
            squares += model->chances[i][k] * sample.weight * pow(y - emission->mean[k], 2);
        double residual =
            (y - fl_expected_level(emission, model->chances[i])) * sqrt(sample.weight);
        products += residual * before;
        before = residual, count++;
    }
    emission->variance = fmax(squares / fmax(count, 1), channel->is_idealised ? 1 : channel->floor);
    double rho = products / (emission->variance * fmax(count, 1));
    bool correlated = fl_may_correlate(panel->options) && rho * sqrt(count) > SIGNIFICANT;
    emission->rho = correlated ? fmin(rho, LARGEST_RHO) : 0;

    double variance = fl_long_run_variance(emission);
    *shared -= count * emission->variance / variance * log(variance) / 2;
    for (size_t i = 0; i < panel->n; i++) {
        fl_totals sample = fl_totals_of(channel, i, i + 1);
        double y = fl_residual_of(sample, emission, i, 0), half = sample.weight / variance / 2;
        for (size_t k = 0; k < FL_LANES; k++)
            logs[i][k] -= half * (y - emission->mean[k]) * (y - emission->mean[k]);
    }
    return fl_should_stop(panel->ctx) ? FL_ESTOPPED : FL_OK;
}

/* The E step. Forwards, the chances are given the samples so far, and backwards they become given
 * all: P(a, b | all) = P(a | so far) T(a, b) P(b | all) / P(b | so far). */
static fl_status expect(const fl_panel *panel, double (*logs)[FL_LANES], fl_joint_markov *model)
{
    const fl_markov *markov = &model->markov;
    fl_expectation *sums = &model->sums;
    float(*chances)[FL_LANES] = model->chances;
    size_t count = markov->count;
    for (size_t i = 0; i < panel->n; i++) {
        if (fl_should_stop_every(panel->ctx, i, POLL))
            return FL_ESTOPPED;
        double top = -INFINITY, total = 0, joint[FL_LANES];
        for (size_t b = 0; b < count; b++)
            top = fmax(top, logs[i][b]);
        for (size_t b = 0; b < count; b++) {
            double prior = panel->starts_group[i] ? markov->share[b] : 0;
            for (size_t a = 0; a < count && !panel->starts_group[i]; a++)
                prior += chances[i - 1][a] * markov->transition[a][b];
            total += joint[b] = prior * fmax(exp(logs[i][b] - top), LEAST_DENSITY);
            logs[i][b] = prior;
        }
        for (size_t b = 0; b < count; b++)
            chances[i][b] = (float)(joint[b] / total);
        sums->log_likelihood += top + log(total);
    }
    for (size_t i = panel->n; i-- > 0;)
        for (size_t a = 0; a < count; a++) {
            double chance = panel->starts_group[i + 1] ? chances[i][a] : 0;
            for (size_t b = 0; b < count && !panel->starts_group[i + 1]; b++) {
                double both =
                    chances[i][a] * markov->transition[a][b] * chances[i + 1][b] / logs[i + 1][b];
                sums->transitions[a][b] += both;
                chance += both;
            }
            sums->samples[a] += chances[i][a] = (float)chance;
        }
    return FL_OK;
}

fl_status fl_joint_markov_fit(const fl_panel *panel, fl_joint_markov *model)
{
    FL_SCRATCH(scratch, panel->ctx);
    fl_markov *markov = &model->markov;
    fl_expectation *sums = &model->sums;
    size_t n = panel->n, count = markov->count;
    double(*logs)[FL_LANES] = fl_scratch_take(&scratch, n, sizeof *logs);
    if (!logs)
        return FL_ENOMEM;
    /* The guess may lack most switches, so a dwell starts out as about ten samples. */
    *sums = (fl_expectation){.log_likelihood = -INFINITY};
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            sums->transitions[a][b] = a == b ? 10 * (double)count : 1;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        for (size_t a = 0; a < count; a++) {
            double total = 0;
            for (size_t b = 0; b < count; b++)
                total += markov->transition[a][b] = sums->transitions[a][b] + FL_UNSEEN_MOVES;
            for (size_t b = 0; b < count; b++)
                markov->transition[a][b] /= total;
            markov->share[a] = (sums->samples[a] + 1) / (double)(n + count);
        }
        double before = sums->log_likelihood;
        *sums = (fl_expectation){0};
        memset(logs, 0, n * sizeof *logs);
        for (size_t c = 0; c < panel->count; c++)
            FL_TRY(fit_emission(panel, c, model, logs, &sums->log_likelihood));
        FL_TRY(expect(panel, logs, model));
        if (fabs(sums->log_likelihood - before) < CONVERGED * (double)n)
            break;
    }
    return FL_OK;
}
