#include "core/recovery/simulate.h"

#include <math.h>
#include <stdatomic.h>

#include "core/base/random.h"
#include "core/flsa/path.h"
#include "core/preconditioned/fit.h"
#include "core/recovery/pattern.h"
#include "core/segment/segment.h"
#include "core/signal/levels.h"

enum {
    SAMPLES_PER_TASK = 1 << 13,
    SAMPLES_PER_POLL = 1 << 16,
    SHORTEST_COST = 32,    /* setting up a fit costs about as much as so many samples */
    LARGEST_EXPONENT = 900 /* leaves room for the sums of any number of samples */
};

/* Sums of whole numbers do not depend on the order in which threads add to them. */
typedef struct {
    atomic_uint_least64_t recovered, loss;
} tally;

/* One thread's arrays, which share the block of `noise`. */
typedef struct {
    double *noise, *y, *scratch;
    fl_path path;
    size_t trial; /* that the noise belongs to */
} workspace;

/* A draw is one trial at one sigma. Draws are numbered trial by trial. */
typedef struct {
    const fl_context *ctx;
    const fl_experiment *experiment;
    int8_t *pattern;
    double origin, magnitude, least_sigma;
    size_t draws, draws_per_task;
    tally *tallies;
    workspace *workspaces;
} simulation;

/* No method depends on the offset or the unit, so draws use those in which doubles hold the noise
 * best. */
static void measure_truth(simulation *sim)
{
    const fl_experiment *e = sim->experiment;
    double low = e->truth[0], high = low;
    for (size_t i = 1; i < e->n; i++) {
        low = e->truth[i] < low ? e->truth[i] : low;
        high = e->truth[i] > high ? e->truth[i] : high;
    }
    /* Within a factor of two, every subtraction is exact. A wider range has little to gain. */
    double nearest = fmin(fmax(0, low), high), furthest = fmax(high, -low);
    sim->origin = furthest / 2 <= fabs(nearest) ? nearest : 0;
    sim->magnitude = fmax(high - sim->origin, sim->origin - low);
    /* Smaller sigmas are raised to this. They give the same outcomes, except that rounding would
     * erase the noise and so hide its false jumps. */
    sim->least_sigma = 0x1p-24 * fmin(fl_pattern_min_jump(e->n, e->truth), sim->magnitude);
}

/* At the furthest level the noise keeps 12 bits, so that rounding ties two samples in fewer trials
 * than the largest experiment could show. */
static bool holds_noise(const simulation *sim, double sigma)
{
    return sigma == 0 || fmax(sigma, sim->least_sigma) >= 0x1p-40 * sim->magnitude;
}

/* A power of two that brings sigma near 1, as far as the truth has room. */
static double scale_for(double sigma, double magnitude)
{
    int sigma_exponent, truth_exponent;
    frexp(sigma, &sigma_exponent);
    frexp(fmax(magnitude, 1), &truth_exponent);
    int room = LARGEST_EXPONENT - truth_exponent;
    return ldexp(1, -sigma_exponent < room ? -sigma_exponent : room);
}

static void add_noise(const simulation *sim, double sigma, workspace *work)
{
    const fl_experiment *e = sim->experiment;
    sigma = sigma > 0 ? fmax(sigma, sim->least_sigma) : 0;
    double origin = sim->origin, scale = scale_for(sigma, sim->magnitude);
    for (size_t i = 0; i < e->n; i++)
        work->y[i] = (e->truth[i] - origin) * scale + sigma * scale * work->noise[i];
}

static fl_status draw_noise(const simulation *sim, size_t trial, workspace *work)
{
    fl_random random = fl_random_stream(sim->experiment->seed, trial);
    for (size_t i = 0; i < sim->experiment->n; i++) {
        if (fl_should_stop_every(sim->ctx, i, SAMPLES_PER_POLL))
            return FL_ESTOPPED;
        work->noise[i] = fl_random_normal(&random);
    }
    work->trial = trial;
    return FL_OK;
}

static fl_status find_loss(const simulation *sim, fl_method method, workspace *work, size_t *loss)
{
    fl_series series = fl_series_of(sim->experiment->n, work->y, NULL);
    if (method == FL_METHOD_SEGMENT) {
        fl_segment_options untuned = fl_segment_defaults();
        FL_TRY(fl_segment(sim->ctx, &series, &untuned, work->scratch, NULL));
        *loss = fl_pattern_loss(series.n, sim->pattern, work->scratch);
        return FL_OK;
    }
    /* Doubles hold the noise, so no draw has sentinels, and none need be refused. */
    FL_TRY(method == FL_METHOD_FLSA
               ? fl_flsa_path_with_curvature(sim->ctx, &series, work->path, NULL)
               : fl_preconditioned_path(&series, work->path));
    *loss = fl_pattern_least_loss(series.n, sim->pattern, work->path, work->scratch);
    return FL_OK;
}

static fl_status run_draw(const simulation *sim, size_t draw, workspace *work)
{
    const fl_experiment *e = sim->experiment;
    size_t trial = draw / e->n_sigmas, s = draw % e->n_sigmas;
    /* Without noise, the first trial stands for all. */
    size_t copies = e->sigmas[s] > 0 ? 1 : trial == 0 ? e->trials : 0;
    if (copies == 0)
        return FL_OK;
    if (work->trial != trial)
        FL_TRY(draw_noise(sim, trial, work));
    add_noise(sim, e->sigmas[s], work);
    for (fl_method method = 0; method < FL_METHODS; method++) {
        if (!e->runs[method])
            continue;
        size_t loss;
        FL_TRY(find_loss(sim, method, work, &loss));
        tally *total = &sim->tallies[method * e->n_sigmas + s];
        if (loss == 0)
            total->recovered += copies;
        else
            total->loss += copies * loss;
    }
    return FL_OK;
}

static fl_status reserve(const fl_context *ctx, size_t n, workspace *work)
{
    if (work->noise)
        return FL_OK;
    double *block = fl_alloc(ctx, n, 4 * sizeof(double) + sizeof(int8_t));
    if (!block)
        return FL_ENOMEM;
    *work = (workspace){.noise = block,
                        .y = block + n,
                        .scratch = block + 2 * n,
                        .path = {block + 3 * n, (int8_t *)(block + 4 * n)},
                        .trial = SIZE_MAX};
    return FL_OK;
}

static fl_status run_task(void *shared, size_t index, size_t worker)
{
    const simulation *sim = shared;
    workspace *work = &sim->workspaces[worker];
    FL_TRY(reserve(sim->ctx, sim->experiment->n, work));
    size_t first = index * sim->draws_per_task;
    for (size_t draw = first; draw < first + sim->draws_per_task && draw < sim->draws; draw++)
        FL_TRY(run_draw(sim, draw, work));
    return FL_OK;
}

static fl_status run(simulation *sim, fl_outcome *outcomes)
{
    const fl_experiment *e = sim->experiment;
    fl_levels_signs(e->n, e->truth, sim->pattern);
    measure_truth(sim);
    for (size_t s = 0; s < e->n_sigmas; s++)
        if (!holds_noise(sim, e->sigmas[s]))
            return FL_ERANGE;
    size_t tasks = (sim->draws + sim->draws_per_task - 1) / sim->draws_per_task;
    FL_TRY(fl_parallel_for(sim->ctx, tasks, run_task, sim));

    double trials = (double)e->trials;
    for (size_t i = 0; i < FL_METHODS * e->n_sigmas; i++) {
        double share = (double)sim->tallies[i].recovered / trials;
        if (e->runs[i / e->n_sigmas])
            outcomes[i] = (fl_outcome){.recovery = share,
                                       .std_error = sqrt(share * (1 - share) / trials),
                                       .mean_pattern_loss = (double)sim->tallies[i].loss / trials};
    }
    return FL_OK;
}

fl_status fl_simulate(const fl_context *ctx, const fl_experiment *experiment, fl_outcome *outcomes)
{
    size_t workers = fl_max_threads(ctx);
    simulation sim = {.ctx = ctx,
                      .experiment = experiment,
                      .draws = experiment->trials * experiment->n_sigmas,
                      .draws_per_task = 1 + SAMPLES_PER_TASK / (experiment->n + SHORTEST_COST),
                      .pattern = fl_alloc(ctx, experiment->n, sizeof(int8_t)),
                      .tallies =
                          fl_alloc_zeroed(ctx, FL_METHODS * experiment->n_sigmas, sizeof(tally)),
                      .workspaces = fl_alloc_zeroed(ctx, workers, sizeof(workspace))};
    fl_status status =
        sim.pattern && sim.tallies && sim.workspaces ? run(&sim, outcomes) : FL_ENOMEM;
    for (size_t worker = 0; sim.workspaces && worker < workers; worker++)
        fl_free(ctx, sim.workspaces[worker].noise);
    fl_free(ctx, sim.workspaces);
    fl_free(ctx, sim.tallies);
    fl_free(ctx, sim.pattern);
    return status;
}
