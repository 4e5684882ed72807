#include "core/segment/search/free_levels.h"

#include <math.h>
#include <string.h>

#include "core/base/cholesky.h"
#include "core/base/scratch.h"

/* The filter keeps so many candidates for the place of the last jump. Decoding keeps more, or a
 * faint jump's place would be dropped before the jump shows. That takes time, and is needless above
 * a rate of jumps of SHORT_DWELLS. */
enum { FIT_CANDIDATES = 5, DECODE_CANDIDATES = 7 };
static const double SHORT_DWELLS = 0.001;

/* The climb to the likelihood's maximum takes at most so many passes over the samples. */
enum { MOST_PASSES = 14 };

/* The step of the finite differences, and the longest step of the climb, both in logarithms. */
static const double DIFFERENCE = 0.02, LONGEST_STEP = 1.5;
/* The climb ends when it expects to gain fewer nats than this. */
static const double CONVERGED = 0.3;
/* Far from the maximum, a step's expected gain is less than what remains. So the climb gives up
 * only if UNDERESTIMATE times that gain, and SHORTFALL nats more, would not reach the rival. */
static const double UNDERESTIMATE = 8, SHORTFALL = 5;
/* Added to the curvature, as the priors would. It steadies a climb on few samples. */
static const double RIDGE = 0.3;

/* A typical jump is at least this many standard errors of its estimate. */
static const double RESOLVED = 4;
/* In units of the noise: the jump that is expected before any is seen. */
static const double USUAL_JUMP = 4;
/* A lag or a walk fits sharp jumps a little better by chance, so it pays JUMP_COST nats for each. A
 * walk pays only for those beyond the first CROWD. */
static const double JUMP_COST = 0.5, CROWD = 30;
/* A wave that is taller than the white noise, near its longest memory, and with a memory of over
 * SLOW samples looks like a drift to a person. It pays WANDERING_COST nats, so that a drift wins a
 * tie. */
static const double SLOW = 20, WANDERING_COST = 5;
/* A wave must die away so many times within the signal, or it is a drift. */
static const double FEWEST_DECAYS = 12;

/* The bounds of the parameters. Sizes are in units of the differences of neighbours. A fainter walk
 * cannot be told from faint steps. If over a third of the samples were jumps, they would be noise.
 */
static const struct {
    double least, most;
} ranges[FL_PARAMETERS] = {
    [FL_WHITE] = {1e-4, 1e6},      [FL_WAVE_SIZE] = {1e-4, 1e6},    [FL_MEMORY] = {1.1, 100},
    [FL_WALK_SIZE] = {0.06, 1e6},  [FL_BEND] = {1e-8, 1e6},         [FL_JUMP_RATE] = {1e-9, 0.33},
    [FL_JUMP_SIZE] = {0.1, 1e15},  [FL_OUTLIER_RATE] = {1e-9, 0.6}, [FL_MODE] = {1e-3, 1e15},
    [FL_OUTLIER_WIDTH] = {0.5, 3}, [FL_JUMP_MEAN] = {0.1, 1e15},
};

/* The rate of outliers to start from, and of the jumps that are too faint to count beforehand. */
static const double RARE = 0.003;

fl_free_levels fl_free_levels_start(double jump_rate, double jump_size)
{
    return (fl_free_levels){
        .log = {[FL_JUMP_RATE] = log(fmin(jump_rate, ranges[FL_JUMP_RATE].most)),
                [FL_JUMP_SIZE] = log(jump_size),
                [FL_OUTLIER_RATE] = log(RARE)},
        .used = {[FL_WHITE] = 1, [FL_JUMP_RATE] = 1, [FL_JUMP_SIZE] = 1, [FL_OUTLIER_RATE] = 1}};
}

/* Counts the jumps that exceed USUAL_JUMP and last three samples. These overstate the typical size,
 * but the climb finds its way down from there more surely than up. */
fl_free_levels fl_free_levels_guess(const fl_view *view)
{
    const double *y = view->series.y;
    double count = 1, logs = log(USUAL_JUMP);
    for (size_t i = 3; i + 2 < view->series.n; i++) {
        double near = y[i] - y[i - 1], wider = y[i + 1] - y[i - 2], widest = y[i + 2] - y[i - 3];
        double side = copysign(1, near);
        if (side * near > USUAL_JUMP && side * wider > USUAL_JUMP && side * widest > USUAL_JUMP) {
            count++;
            logs += log(fabs(near));
        }
    }
    return fl_free_levels_start(RARE + count / (double)view->series.n, exp(logs / count));
}

double fl_free_levels_value(const fl_free_levels *levels, fl_parameter parameter)
{
    return levels->used[parameter] ? exp(levels->log[parameter]) : 0;
}

double fl_free_levels_rho(const fl_free_levels *levels)
{
    return levels->used[FL_MEMORY] ? 1 - exp(-levels->log[FL_MEMORY]) : 0;
}

double fl_free_levels_jump(const fl_free_levels *levels)
{
    return hypot(fl_free_levels_value(levels, FL_JUMP_SIZE),
                 fl_free_levels_value(levels, FL_JUMP_MEAN)) /
           fl_free_levels_value(levels, FL_WHITE);
}

static double variance_of(const fl_free_levels *levels, fl_parameter parameter)
{
    return levels->used[parameter] ? exp(2 * levels->log[parameter]) : 0;
}

double fl_free_levels_variance(const fl_free_levels *levels)
{
    double rho = fl_free_levels_rho(levels);
    return variance_of(levels, FL_WHITE) + variance_of(levels, FL_WAVE_SIZE) / (1 - rho * rho);
}

double fl_free_levels_correlation(const fl_free_levels *levels, double floor)
{
    double rho = fl_free_levels_rho(levels),
           wave = variance_of(levels, FL_WAVE_SIZE) / (1 - rho * rho);
    return rho * wave / (wave + variance_of(levels, FL_WHITE) + floor);
}

/* The variance of a jump's estimate in white noise on a random walk with this step variance. */
static double error_on_walk(double white, double walk)
{
    return sqrt(walk * (walk + 4 * white));
}

/* Roughly the variance of the estimate of a jump between typical dwells. */
static double jump_error(const fl_free_levels *levels)
{
    double white = variance_of(levels, FL_WHITE), wave = variance_of(levels, FL_WAVE_SIZE);
    double rate = fl_free_levels_value(levels, FL_JUMP_RATE),
           memory = 1 / (1 - fl_free_levels_rho(levels));
    double error = 2 * rate * (white + wave * memory * memory);
    /* A sharp jump shows against a slow wave as it would against a walk. */
    if (wave > 0 && !levels->lagged)
        error = 1 / (1 / error + 1 / (2 * rate * white + error_on_walk(white, wave)));
    return error + error_on_walk(white + wave * memory, variance_of(levels, FL_WALK_SIZE)) +
           2 * pow(variance_of(levels, FL_BEND), 0.25) * pow(white + wave * memory, 0.75);
}

/* Jumps too small to be told from the noise would only mimic drift, so a typical one is at least so
 * many standard errors. The mean and the variance are of a jump's effect on its first sample. */
static void set_jumps(fl_dynamics *dynamics, size_t lane, const fl_free_levels *levels)
{
    double first = levels->lagged ? 1 - fl_free_levels_rho(levels) : 1;
    double least = pow(RESOLVED, 2) * jump_error(levels), size = variance_of(levels, FL_JUMP_SIZE);
    bool directed = dynamics->directed = levels->used[FL_JUMP_MEAN];
    double mean = directed ? sqrt(variance_of(levels, FL_JUMP_MEAN) + least) * first : 0;
    dynamics->jump_mean[lane] = levels->falling ? -mean : mean;
    dynamics->jump_variance[lane] = (directed ? size : size + least) * first * first;
}

static void set_lane(fl_dynamics *dynamics, size_t lane, const fl_free_levels *levels)
{
    dynamics->white[lane] = variance_of(levels, FL_WHITE);
    dynamics->wave[lane] = variance_of(levels, FL_WAVE_SIZE);
    dynamics->walk[lane] = variance_of(levels, FL_WALK_SIZE);
    dynamics->bend[lane] = variance_of(levels, FL_BEND);
    dynamics->rho[lane] = fl_free_levels_rho(levels);
    dynamics->jump_rate[lane] = fl_free_levels_value(levels, FL_JUMP_RATE);
    set_jumps(dynamics, lane, levels);
    dynamics->outlier_rate[lane] = fl_free_levels_value(levels, FL_OUTLIER_RATE);
    double mode = fl_free_levels_value(levels, FL_MODE);
    dynamics->outlier_mean[lane] = levels->mode_below ? -mode : mode;
    dynamics->outlier_width[lane] =
        mode > 0 ? exp(levels->log[FL_OUTLIER_WIDTH]) : FL_USUAL_OUTLIER_WIDTH;
    dynamics->has_wave = levels->used[FL_MEMORY];
    dynamics->has_slope = levels->used[FL_BEND];
    dynamics->lagged = levels->lagged;
}

fl_dynamics fl_free_levels_dynamics(const fl_free_levels *levels)
{
    fl_dynamics dynamics;
    for (size_t lane = 0; lane < FL_LANES; lane++)
        set_lane(&dynamics, lane, levels);
    return dynamics;
}

/* As if half a jump and half an outlier had been seen, so that neither rate goes to 0. Jumps are a
 * few times the noise, give or take a factor of several. */
static double log_prior(const fl_free_levels *levels, size_t n)
{
    double size =
        levels->log[levels->used[FL_JUMP_MEAN] ? FL_JUMP_MEAN : FL_JUMP_SIZE] - log(USUAL_JUMP);
    return 0.5 * (levels->log[FL_JUMP_RATE] + log((double)n)) +
           0.5 * (levels->log[FL_OUTLIER_RATE] + log((double)n)) - 2 * log1p(size * size / 3);
}

fl_status fl_free_levels_pick(const fl_context *ctx, const fl_view *view,
                              const fl_free_levels *starts, fl_free_levels *best,
                              double *likelihood)
{
    fl_dynamics dynamics;
    for (size_t lane = 0; lane < FL_LANES; lane++)
        set_lane(&dynamics, lane, &starts[lane]);
    fl_likelihood sums;
    FL_TRY(fl_search_kernel_best()->filter(ctx, view, &dynamics, FIT_CANDIDATES, &sums, NULL));
    size_t chosen = 0;
    for (size_t lane = 1; lane < FL_LANES; lane++)
        chosen = sums.total[lane] > sums.total[chosen] ? lane : chosen;
    *best = starts[chosen];
    *likelihood = sums.total[chosen] + view->log_jacobian;
    return FL_OK;
}

/* A point of the climb, with the gradient and curvature in the parameters that vary. */
typedef struct {
    fl_free_levels levels;
    double log_posterior;
    size_t count;
    fl_parameter varied[FL_LANES - 1];
    double gradient[FL_LANES - 1], curvature[FL_LANES - 1][FL_LANES - 1];
} point;

/* One pass: lane 0 is the point, and each other lane shifts one parameter a little. The curvature
 * is the covariance of the blocks' scores (Berndt, Hall, Hall and Hausman 1974). */
static fl_status evaluate(const fl_context *ctx, const fl_view *view, point *at)
{
    if (fl_should_stop(ctx))
        return FL_ESTOPPED;
    fl_dynamics dynamics = fl_free_levels_dynamics(&at->levels);
    double prior[FL_LANES] = {log_prior(&at->levels, view->series.n)};
    at->count = 0;
    for (fl_parameter p = 0; p < FL_PARAMETERS && at->count + 1 < FL_LANES; p++) {
        if (!at->levels.used[p])
            continue;
        fl_free_levels nudged = at->levels;
        nudged.log[p] += DIFFERENCE;
        at->varied[at->count++] = p;
        set_lane(&dynamics, at->count, &nudged);
        prior[at->count] = log_prior(&nudged, view->series.n);
    }
    fl_likelihood sums;
    FL_TRY(fl_search_kernel_best()->filter(ctx, view, &dynamics, FIT_CANDIDATES, &sums, NULL));
    at->log_posterior = sums.total[0] + prior[0];
    for (size_t j = 1; j <= at->count; j++) {
        double rise = sums.total[j] - sums.total[0];
        for (size_t k = 1; k <= at->count; k++) {
            double common = rise * (sums.total[k] - sums.total[0]) / (double)sums.blocks;
            at->curvature[j - 1][k - 1] =
                (sums.products[j][k] - common) / (DIFFERENCE * DIFFERENCE);
        }
        at->gradient[j - 1] = (rise + prior[j] - prior[0]) / DIFFERENCE;
    }
    return FL_OK;
}

static double upper_bound(fl_parameter p, size_t n)
{
    return p == FL_MEMORY ? fmax(2, fmin(ranges[p].most, (double)n / FEWEST_DECAYS))
                          : ranges[p].most;
}

/* A damped Newton step, and the gain that it expects. Damping each parameter by its own gradient
 * bounds its step without shortening the others'. */
static double step_from(size_t n, const point *at, double longest, fl_free_levels *to)
{
    double matrix[FL_LANES - 1][FL_LANES - 1], step[FL_LANES - 1], gain = 0;
    memcpy(matrix, at->curvature, sizeof matrix);
    for (size_t j = 0; j < at->count; j++) {
        fl_parameter p = at->varied[j];
        double end = log(at->gradient[j] > 0 ? upper_bound(p, n) : ranges[p].least);
        double room = fmin(longest, fabs(end - at->levels.log[p]) + 1e-6);
        step[j] = at->gradient[j];
        matrix[j][j] = hypot(matrix[j][j], at->gradient[j] / room) + RIDGE;
    }
    *to = at->levels;
    if (!fl_cholesky_solve(at->count, matrix[0], FL_LANES - 1, step))
        return 0;
    for (size_t j = 0; j < at->count; j++) {
        fl_parameter p = at->varied[j];
        double moved = to->log[p] + fmax(-longest, fmin(step[j], longest));
        to->log[p] = fmax(log(ranges[p].least), fmin(moved, log(upper_bound(p, n))));
        gain += (to->log[p] - at->levels.log[p]) * at->gradient[j] / 2;
    }
    return gain;
}

/* The nats that a lag, a walk or a wave pays where a simpler model would look the same. */
static double cost_of_ambiguity(const fl_free_levels *levels, size_t n)
{
    double jumps = fl_free_levels_value(levels, FL_JUMP_RATE) * (double)n;
    if (levels->lagged)
        return JUMP_COST * jumps;
    if (levels->used[FL_WALK_SIZE])
        return JUMP_COST * fmax(jumps - CROWD, 0);
    double memory = fl_free_levels_value(levels, FL_MEMORY);
    bool tall = variance_of(levels, FL_WAVE_SIZE) * memory / 2 > variance_of(levels, FL_WHITE);
    return tall && memory > fmax(upper_bound(FL_MEMORY, n) / 2, SLOW) ? WANDERING_COST : 0;
}

fl_status fl_free_levels_fit(const fl_context *ctx, const fl_view *view, double rival,
                             fl_free_levels *levels, double *evidence)
{
    point best = {.levels = *levels}, next;
    for (fl_parameter p = 0; p < FL_PARAMETERS; p++)
        best.levels.log[p] = fmax(log(ranges[p].least),
                                  fmin(best.levels.log[p], log(upper_bound(p, view->series.n))));
    FL_TRY(evaluate(ctx, view, &best));
    double cost = 0.5 * (double)best.count * log((double)view->series.n), longest = LONGEST_STEP;
    for (int pass = 1; pass < MOST_PASSES; pass++) {
        double gain = step_from(view->series.n, &best, longest, &next.levels);
        if (!(gain > CONVERGED) ||
            best.log_posterior - cost + UNDERESTIMATE * gain + SHORTFALL < rival)
            break;
        FL_TRY(evaluate(ctx, view, &next));
        if (next.log_posterior > best.log_posterior)
            best = next;
        else if ((longest /= 4) < 0.05)
            break;
    }
    *levels = best.levels;
    *evidence = best.log_posterior - cost - cost_of_ambiguity(levels, view->series.n);
    return FL_OK;
}

static fl_status place_jumps(const fl_context *ctx, const fl_view *view,
                             const fl_dynamics *dynamics, bool *last)
{
    FL_SCRATCH(scratch, ctx);
    uint32_t *start = fl_scratch_take(&scratch, view->series.n, sizeof *start);
    if (!start)
        return FL_ENOMEM;
    fl_likelihood sums;
    size_t candidates = dynamics->jump_rate[0] > SHORT_DWELLS ? FIT_CANDIDATES : DECODE_CANDIDATES;
    FL_TRY(fl_search_kernel_best()->filter(ctx, view, dynamics, candidates, &sums, start));
    memset(last, 0, view->series.n * sizeof *last);
    for (size_t end = view->series.n; end > 0; end = start[end - 1])
        last[end - 1] = true;
    return FL_OK;
}

static fl_dynamics for_decoding(const fl_free_levels *levels, double rate)
{
    fl_dynamics dynamics = fl_free_levels_dynamics(levels);
    for (size_t lane = 0; lane < FL_LANES; lane++)
        dynamics.jump_rate[lane] = rate;
    return dynamics;
}

static double cautious_rate(const fl_free_levels *levels)
{
    return exp(levels->log[FL_JUMP_RATE] - FL_CAUTION);
}

fl_status fl_free_levels_calibrate(const fl_context *ctx, const fl_view *view,
                                   fl_free_levels *levels, const bool *last, bool *lowered)
{
    FL_SCRATCH(scratch, ctx);
    bool *clear = fl_scratch_take(&scratch, view->series.n, sizeof *clear);
    if (!clear)
        return FL_ENOMEM;
    double n = (double)view->series.n, fitted = cautious_rate(levels), rate = FL_UNEXPECTED / n;
    double found = (double)fl_count_jumps(&view->series, last), jumps = 0;
    /* The clear jumps make fainter ones likelier, and those count in turn. */
    for (int round = 0; round < 2 && rate < fitted && jumps < found; round++) {
        fl_dynamics dynamics = for_decoding(levels, rate);
        FL_TRY(place_jumps(ctx, view, &dynamics, clear));
        jumps = (double)fl_count_jumps(&view->series, clear);
        if (jumps == 0)
            break;
        rate = jumps / n;
    }
    levels->decoding_rate = fmin(rate, fitted);
    *lowered = rate < fitted && jumps < found;
    return FL_OK;
}

fl_status fl_free_levels_decode(const fl_context *ctx, const fl_view *view,
                                const fl_free_levels *levels, bool *last, const fl_track *track)
{
    fl_dynamics dynamics = for_decoding(levels, levels->decoding_rate > 0 ? levels->decoding_rate
                                                                          : cautious_rate(levels));
    FL_TRY(place_jumps(ctx, view, &dynamics, last));
    FL_SCRATCH(scratch, ctx);
    fl_gain *gains = track->drift ? fl_scratch_take(&scratch, view->series.n, sizeof *gains) : NULL;
    if (track->drift && !gains)
        return FL_ENOMEM;
    return fl_search_kernel_best()->smooth(ctx, view, &dynamics, last, gains, track);
}
