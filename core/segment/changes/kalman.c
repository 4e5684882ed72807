#include "core/segment/changes/kalman.h"

#include "core/segment/changes/line.h"

/* Samples between polls. They also fit the cache, for a line's two passes. */
/* A run is taken in parts of POLL samples at most, each of about SAMPLE_TIME nanoseconds. */
enum { POLL = 1 << 13, SAMPLE_TIME = 128 };
/* A shorter run is quicker sample by sample. */
enum { SHORTEST_RUN = 8 };
/* While something is unknown, an innovation with a larger variance says nothing of the noise. */
static const double UNKNOWN = 1e-4 * FL_DIFFUSE;
static const double ROUNDING = 1e-15;
/* In a segment this much quieter than most, the drift is all the noise there is. */
static const double MOST_DRIFT = 1e3;

/* A drift cannot be seen in a run if it adds this share of the variance of its mean. */
static const double STILL = 0.2;

static void enter(const fl_change_problem *problem, const fl_cut *cut, fl_belief *b)
{
    b->variance = fl_cut_variance(problem, cut);
    b->drift = fmin(problem->variance / b->variance, MOST_DRIFT);
    b->squares = b->count = b->log_product = b->found = 0;
    b->product = 1;
}

fl_belief fl_belief_start(const fl_change_problem *problem, const fl_cut *cut, size_t i)
{
    fl_belief b = {.level = problem->view.series.w[i] > 0 ? problem->view.series.y[i] : 0,
                   .ll = FL_DIFFUSE,
                   .ss = fl_has_slope(problem) ? FL_DIFFUSE : 0,
                   .ww = fl_wave_variance(&problem->disturbance),
                   .time = fl_view_time(&problem->view, i),
                   .unknown = 1 + fl_has_slope(problem)};
    enter(problem, cut, &b);
    return b;
}

void fl_belief_cross(const fl_change_problem *problem, const fl_cut *cut, bool backwards,
                     fl_belief *b)
{
    unsigned changes = fl_changes_at(problem, cut);
    const fl_cut *entered = cut - backwards;
    if (changes & FL_CHANGE_NOISE) {
        double ratio = b->variance / entered->variance, most = FL_DIFFUSE / fmax(b->ll, b->ss);
        ratio = ratio > 1 ? fmax(fmin(ratio, most), 1) : ratio;
        b->ll *= ratio, b->ls *= ratio, b->ss *= ratio;
        /* A wave of another size starts afresh. */
        b->wave = b->lw = b->sw = 0;
        b->ww = fl_wave_variance(&problem->disturbance);
    }
    if (changes & FL_CHANGE_LEVEL)
        b->ll += FL_DIFFUSE, b->unknown += b->unknown <= fl_has_slope(problem);
    if (changes & FL_CHANGE_SLOPE)
        b->ss += FL_DIFFUSE, b->unknown += b->unknown < 2;
    enter(problem, entered, b);
}

/* What a step of `elapsed`, which may be negative, does to the state. */
typedef struct {
    double elapsed, rho, ll, ls, ss, ww;
} transition;

static inline transition transition_of(const fl_disturbance *disturbance, double drift,
                                       double elapsed)
{
    double span = fabs(elapsed), bend = drift * disturbance->bend * span;
    transition step = {
        elapsed, 1, drift * disturbance->walk * span + bend * span * span / 3, bend * elapsed / 2,
        bend,    0};
    if (disturbance->share > 0) {
        step.rho = exp(-span / disturbance->memory);
        step.ww = fl_wave_variance(disturbance) * (1 - step.rho * step.rho);
    }
    return step;
}

__attribute__((always_inline)) static inline void predict(const transition *step, bool sloped,
                                                          bool waves, fl_belief *b)
{
    double elapsed = step->elapsed;
    b->ll += step->ll;
    if (sloped) {
        b->level += elapsed * b->slope;
        b->ll += elapsed * (2 * b->ls + elapsed * b->ss);
        b->ls += elapsed * b->ss + step->ls;
        b->ss += step->ss;
    }
    if (waves) {
        b->wave *= step->rho;
        b->lw = (sloped ? b->lw + elapsed * b->sw : b->lw) * step->rho;
        b->sw *= step->rho;
        b->ww = b->ww * (step->rho * step->rho) + step->ww;
    }
}

void fl_belief_move(const fl_change_problem *problem, size_t i, fl_belief *belief)
{
    double time = fl_view_time(&problem->view, i);
    if (time == belief->time)
        return;
    transition step =
        transition_of(&problem->disturbance, belief->drift * fl_view_scale(&problem->view, i),
                      time - belief->time);
    predict(&step, true, problem->disturbance.share > 0, belief);
    belief->time = time;
}

/* Takes in an observation with this error and variance, whose covariances with the level, the slope
 * and the wave are l, s and w. Its variance is `scaled` times that of a sample of its weight. */
__attribute__((always_inline)) static inline void update(double error, double variance,
                                                         double scaled, double l, double s,
                                                         double w, bool sloped, bool waves,
                                                         fl_belief *b)
{
    double precision = 1 / variance, pull = error * precision;
    b->level += l * pull;
    b->ll -= l * l * precision;
    if (sloped) {
        b->slope += s * pull;
        b->ls -= l * s * precision;
        b->ss -= s * s * precision;
    }
    if (waves) {
        b->wave += w * pull;
        b->lw -= l * w * precision;
        b->sw -= sloped ? s * w * precision : 0;
        b->ww -= w * w * precision;
    }
    if (b->unknown > 0 && scaled > UNKNOWN) {
        b->unknown--, b->found++;
        /* Rounding must not leave a negative variance, however small: a long run would meet it. */
        b->ll += ROUNDING * l * l * precision;
        b->ss += ROUNDING * s * s * precision;
    } else {
        b->squares += error * pull, b->count++;
    }
    if ((b->product *= scaled) > 1e100)
        b->log_product += log(b->product), b->product = 1;
}

/* Where one part of the state is observed alone, its covariances shrink by the noise's share of the
 * variance. That product keeps the digits that the update's difference loses. */
static inline void keep_digits(double share, double own, double shared, double *variance,
                               double *covariance)
{
    *variance = own * share;
    *covariance = shared * share;
}

__attribute__((always_inline)) static inline void
take_samples(const fl_change_problem *problem, size_t start, size_t end, bool backwards,
             double *innovations, bool sloped, bool waves, fl_belief *belief)
{
    const fl_view *view = &problem->view;
    double white = 1 - problem->disturbance.share;
    fl_belief b = *belief;
    transition step = {.rho = 1};
    for (size_t k = start; k < end; k++) {
        size_t i = backwards ? start + end - 1 - k : k;
        double time = fl_view_time(view, i), weight = view->series.w[i];
        if (time - b.time != step.elapsed)
            step = transition_of(&problem->disturbance, b.drift, time - b.time);
        b.time = time;
        transition scaled = step;
        if (view->scale)
            scaled.ll *= view->scale[i], scaled.ls *= view->scale[i], scaled.ss *= view->scale[i];
        predict(&scaled, sloped, waves, &b);
        if (innovations)
            innovations[i] = NAN;
        if (weight == 0)
            continue;
        double size = waves && view->scale ? sqrt(view->scale[i]) : 1;
        double l = waves ? b.ll + size * b.lw : b.ll, s = waves ? b.ls + size * b.sw : b.ls;
        double w = waves ? b.lw + size * b.ww : 0, known = waves ? l + size * w : l;
        double error = view->series.y[i] - b.level - size * b.wave;
        double variance = (known > 0 ? known : 0) + white / weight;
        if (innovations && variance * weight < UNKNOWN)
            innovations[i] = error / sqrt(variance * b.variance);
        update(error, variance, variance * weight, l, s, w, sloped, waves, &b);
        if (!waves)
            keep_digits(white / weight / variance, l, s, &b.ll, &b.ls);
    }
    *belief = b;
}

/* The longest run in which the drift is as good as still; 0 with a wave. */
static size_t still_length(const fl_change_problem *problem, const fl_belief *b)
{
    const fl_disturbance *disturbance = &problem->disturbance;
    if (disturbance->share > 0)
        return 0;
    if (!fl_drifts(disturbance))
        return POLL;
    if (problem->view.scale)
        return 0;
    double square = fmin(STILL / (b->drift * disturbance->walk + 1e-300),
                         sqrt(STILL / (b->drift * disturbance->bend + 1e-300)));
    return (size_t)fmin(sqrt(square), POLL);
}

/* In white noise, a run says no more than the mean and the slope of its own line do. False if its
 * gaps or its weights would let the drift show. */
static bool take_line(const fl_change_problem *problem, size_t start, size_t end, size_t still,
                      fl_belief *b)
{
    fl_line line = fl_line_of(&problem->view, start, end, fl_has_slope(problem));
    if (line.count == 0)
        return true;
    transition step = {.elapsed = line.time - b->time};
    if (fl_drifts(&problem->disturbance)) {
        double from = fl_view_time(&problem->view, start),
               to = fl_view_time(&problem->view, end - 1);
        if ((to - from) * line.weight > 4 * (double)still * (double)still)
            return false;
        line.time = fl_has_slope(problem) ? line.time : (from + to) / 2;
        step = transition_of(&problem->disturbance, b->drift, line.time - b->time);
    }
    /* The slope comes first. Moving with an unknown one would swamp what is known of the level. */
    if (line.inertia > 0) {
        double own = b->ss > 0 ? b->ss : 0, shared = b->ls, variance = own + 1 / line.inertia;
        update(line.slope - b->slope, variance, variance * line.inertia, shared, own, 0, true,
               false, b);
        keep_digits(1 / (variance * line.inertia), own, shared, &b->ss, &b->ls);
    }
    predict(&step, fl_has_slope(problem), false, b);
    b->time = line.time;
    b->squares += line.squares;
    b->count += fl_line_freedom(&line);
    double own = b->ll > 0 ? b->ll : 0, shared = b->ls, variance = own + 1 / line.weight;
    update(line.level - b->level, variance, variance * line.weight, own, shared, 0, true, false, b);
    keep_digits(1 / (variance * line.weight), own, shared, &b->ll, &b->ls);
    return true;
}

static void take_each(const fl_change_problem *problem, size_t start, size_t end, bool backwards,
                      double *innovations, fl_belief *belief)
{
    bool sloped = fl_has_slope(problem), waves = problem->disturbance.share > 0;
    if (sloped && waves)
        take_samples(problem, start, end, backwards, innovations, true, true, belief);
    else if (sloped)
        take_samples(problem, start, end, backwards, innovations, true, false, belief);
    else if (waves)
        take_samples(problem, start, end, backwards, innovations, false, true, belief);
    else
        take_samples(problem, start, end, backwards, innovations, false, false, belief);
}

fl_status fl_belief_run(const fl_change_problem *problem, size_t start, size_t end, bool backwards,
                        double *innovations, fl_belief *belief)
{
    size_t still = innovations ? 0 : still_length(problem, belief);
    fl_pace pace = {problem->ctx, 0};
    bool lines = still >= SHORTEST_RUN;
    while (start < end) {
        size_t most = lines ? still : POLL;
        size_t length = end - start < most ? end - start : most;
        size_t from = backwards ? end - length : start, to = from + length;
        if (fl_pace_should_stop(&pace, length * SAMPLE_TIME))
            return FL_ESTOPPED;
        if (!lines || length <= 2 || !take_line(problem, from, to, still, belief))
            take_each(problem, from, to, backwards, innovations, belief);
        *(backwards ? &end : &start) = backwards ? from : to;
    }
    return FL_OK;
}

/* Polls once for so many segments, as each may be too short to do so. */
static bool should_stop(const fl_change_problem *problem, size_t k)
{
    return fl_should_stop_every(problem->ctx, k, 64);
}

fl_status fl_belief_pass(const fl_change_problem *problem, const fl_cuts *cuts, size_t k,
                         double *innovations, fl_belief *belief)
{
    const fl_cut *cut = &cuts->at[k];
    if (should_stop(problem, k))
        return FL_ESTOPPED;
    if (cut->first)
        *belief = fl_belief_start(problem, cut, cut->start);
    else
        fl_belief_cross(problem, cut, false, belief);
    FL_TRY(fl_belief_run(problem, cut->start, cut[1].start, false, innovations, belief));
    if (!cut[1].first)
        fl_belief_move(problem, cut[1].start, belief);
    return FL_OK;
}

fl_status fl_cuts_likelihood(const fl_change_problem *problem, const fl_cuts *cuts,
                             double *innovations, double *likelihood)
{
    bool own_noise = fl_may_change(problem, FL_CHANGE_NOISE);
    double squares = 0, count = 0, cost = 0;
    fl_belief b = {0};
    for (size_t k = 0; k < cuts->count; k++) {
        FL_TRY(fl_belief_pass(problem, cuts, k, innovations, &b));
        cost += (log(b.product) + b.log_product) / 2;
        /* The prior for a change is in the variance's unit, and that for a group's start is not. */
        double unknowns = cuts->at[k].first ? 0 : b.found;
        if (own_noise)
            cost += fl_squares_cost(problem, b.squares, b.count) +
                    unknowns / 2 *
                        log(b.count > 0 ? fl_likeliest_variance(problem, b.squares, b.count)
                                        : problem->variance);
        else
            squares += b.squares, count += b.count + unknowns;
    }
    *likelihood = -cost - (own_noise ? 0 : fl_squares_cost(problem, squares, count));
    return FL_OK;
}

fl_status fl_cuts_filter_back(fl_change_problem *problem, fl_cuts *cuts, bool variances_held,
                              fl_belief *beliefs)
{
    double squares = 0, count = 0, logs = 0, total = 0;
    fl_belief b = {0};
    for (size_t k = cuts->count, end = k; k-- > 0;) {
        fl_cut *cut = &cuts->at[k];
        if (should_stop(problem, k))
            return FL_ESTOPPED;
        if (cut[1].first)
            b = fl_belief_start(problem, cut, cut[1].start - 1);
        else
            fl_belief_cross(problem, cut + 1, true, &b);
        FL_TRY(fl_belief_run(problem, cut->start, cut[1].start, true, NULL, &b));
        fl_belief_move(problem, cut->start, &b);
        if (beliefs)
            beliefs[k] = b;
        squares += b.squares, count += b.count;
        if (variances_held || !fl_may_change(problem, FL_CHANGE_NOISE) || cut->level_only)
            continue;
        /* Segments k to end - 1 share their noise. */
        for (size_t shared = k; count > 0 && shared < end; shared++)
            b.variance = cuts->at[shared].variance = fl_likeliest_variance(problem, squares, count);
        logs += count * log(b.variance), total += count;
        squares = count = 0, end = k;
    }
    if (!variances_held && total + count > 0)
        problem->variance =
            total > 0 ? exp(logs / total) : fl_likeliest_variance(problem, squares, count);
    for (size_t k = 0; beliefs && k < cuts->count; k++)
        beliefs[k].variance = fl_cut_variance(problem, &cuts->at[k]);
    return FL_OK;
}
