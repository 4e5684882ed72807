#include "core/segment/changes/estimate.h"

#include "core/base/scratch.h"
#include "core/segment/changes/kalman.h"
#include "core/segment/changes/search.h"
#include "core/segment/search/kernel.h"

/* The state just before a boundary, and then the state just after it. */
enum { LEVEL, SLOPE, WAVE, AFTER, BOTH = 2 * AFTER };

typedef struct {
    double mean[BOTH], covariance[BOTH][BOTH];
} sides;

static void set_side(const fl_belief *b, size_t side, sides *s)
{
    const double mean[] = {b->level, b->slope, b->wave};
    const double covariance[][AFTER] = {
        {b->ll, b->ls, b->lw}, {b->ls, b->ss, b->sw}, {b->lw, b->sw, b->ww}};
    for (size_t j = 0; j < AFTER; j++) {
        s->mean[side + j] = mean[j];
        for (size_t k = 0; k < AFTER; k++)
            s->covariance[side + j][side + k] = covariance[j][k] * b->variance;
    }
}

/* Observes that the part before, less `after` times the part after, is 0 within `noise`. */
static void observe(size_t part, double after, double noise, sides *s)
{
    double with[BOTH], error = s->mean[part] - after * s->mean[AFTER + part];
    for (size_t j = 0; j < BOTH; j++)
        with[j] = s->covariance[j][part] - after * s->covariance[j][AFTER + part];
    double variance = with[part] - after * with[AFTER + part] + noise;
    for (size_t j = 0; variance != 0 && j < BOTH; j++) {
        s->mean[j] -= with[j] / variance * error;
        for (size_t k = 0; k < BOTH; k++)
            s->covariance[j][k] -= with[j] / variance * with[k];
    }
}

/* `before` is NULL at a group's start. */
static fl_fitted_line line_between(const fl_change_problem *problem, unsigned changes,
                                   const fl_belief *before, const fl_belief *after)
{
    sides s = {0};
    set_side(after, AFTER, &s);
    if (before) {
        set_side(before, 0, &s);
        if (problem->disturbance.share > 0 && !(changes & FL_CHANGE_NOISE)) {
            observe(WAVE, 1, 0, &s);
            /* Both sides have counted the wave's prior. */
            observe(WAVE, 0, -fl_wave_variance(&problem->disturbance) * problem->variance, &s);
        }
        if (!(changes & FL_CHANGE_SLOPE))
            observe(SLOPE, 1, 0, &s);
        if (!(changes & FL_CHANGE_LEVEL))
            observe(LEVEL, 1, 0, &s);
    }
    double variance = fmax(s.covariance[AFTER][AFTER], 0);
    fl_fitted_line line = {after->time, s.mean[AFTER], s.mean[AFTER + SLOPE], sqrt(variance),
                           .bend = before ? s.mean[AFTER + SLOPE] - s.mean[SLOPE] : 0};
    if (before && changes & FL_CHANGE_LEVEL) {
        line.jump = s.mean[AFTER] - s.mean[LEVEL];
        line.jump_error =
            sqrt(fmax(variance + s.covariance[LEVEL][LEVEL] - 2 * s.covariance[LEVEL][AFTER], 0));
    }
    return line;
}

/* The posterior at each segment's start, drift included. */
static fl_status smooth_starts(fl_change_problem *problem, fl_cuts *cuts, bool variances_held,
                               fl_fitted_line *lines)
{
    FL_SCRATCH(scratch, problem->ctx);
    fl_belief b = {0}, *later = fl_scratch_take(&scratch, cuts->count, sizeof *later);
    if (!later)
        return FL_ENOMEM;
    FL_TRY(fl_cuts_filter_back(problem, cuts, variances_held, later));
    for (size_t k = 0; k < cuts->count; k++) {
        const fl_cut *cut = &cuts->at[k];
        lines[k] =
            line_between(problem, fl_changes_at(problem, cut), cut->first ? NULL : &b, &later[k]);
        FL_TRY(fl_belief_pass(problem, cuts, k, NULL, &b));
    }
    return FL_OK;
}

/* Adds the drift beneath the lines to `fitted`, by the smoother of the free levels. */
static fl_status add_drift(const fl_change_problem *problem, const fl_cuts *cuts, double *fitted)
{
    FL_SCRATCH(scratch, problem->ctx);
    size_t n = problem->view.series.n;
    double *y = fl_scratch_take(&scratch, n, 3 * sizeof *y);
    bool *last = fl_scratch_zeroed(&scratch, n, 2 * sizeof *last);
    fl_gain *gains = fl_scratch_take(&scratch, n, sizeof *gains);
    if (!y || !last || !gains)
        return FL_ENOMEM;
    double *w = y + n, *drift = w + n, unit = 1e-300;
    /* The smoother would set aside a sample that is many sigmas off. In this unit none is, and its
     * gains are the same in any. */
    for (size_t i = 0; i < n; i++)
        if (problem->view.series.w[i] > 0)
            unit = fmax(unit, 1e6 * fabs(problem->view.series.y[i] - fitted[i]));
    for (const fl_cut *cut = cuts->at; cut < cuts->at + cuts->count; cut++) {
        double precision = problem->variance / fl_cut_variance(problem, cut);
        for (size_t i = cut->start; i < cut[1].start; i++) {
            double weight = problem->view.series.w[i];
            y[i] = weight > 0 ? (problem->view.series.y[i] - fitted[i]) / unit : 0;
            w[i] = weight > 0 ? fmin(weight * precision * fl_view_scale(&problem->view, i), 1e9)
                              : 1e-30;
        }
        /* The drift starts at 0. Starting it with no weight would cancel all the digits. */
        if (cut->first)
            w[cut->start] = fmax(w[cut->start], 1e-3);
    }
    fl_view rest = {
        .series = problem->view.series, problem->view.time, problem->view.scale, .floor = 1e-9};
    rest.series.y = y, rest.series.w = w;
    const fl_disturbance *disturbance = &problem->disturbance;
    fl_dynamics model = {.has_wave = disturbance->share > 0, .has_slope = disturbance->bend > 0};
    for (size_t lane = 0; lane < FL_LANES; lane++) {
        model.white[lane] = 1 - disturbance->share, model.wave[lane] = disturbance->share;
        model.rho[lane] = model.has_wave ? exp(-1 / disturbance->memory) : 0;
        model.walk[lane] = disturbance->walk, model.bend[lane] = disturbance->bend;
        model.outlier_width[lane] = FL_USUAL_OUTLIER_WIDTH;
    }
    FL_TRY(fl_search_kernel_best()->smooth(problem->ctx, &rest, &model, last, gains,
                                           &(fl_track){last + n, NULL, drift}));
    for (size_t i = 0; i < n; i++)
        fitted[i] += unit * drift[i];
    return FL_OK;
}

/* Under a drift only the changes of the lines are known, so each line continues the one before. */
static void chain_lines(const fl_cuts *cuts, fl_fitted_line *lines)
{
    for (size_t k = 0; k < cuts->count; k++)
        if (!cuts->at[k].first) {
            lines[k].level = fl_fitted_at(&lines[k - 1], lines[k].time) + lines[k].jump;
            lines[k].slope = lines[k - 1].slope + lines[k].bend;
        }
}

/* A smooth drift can take over any slope. It is left none: each line becomes the chord of the fit
 * over its segment, or is flat if slopes are not sought. */
static void level_drift(const fl_change_problem *problem, const fl_cuts *cuts, const double *fitted,
                        fl_fitted_line *lines)
{
    for (size_t k = 0; k < cuts->count; k++) {
        const fl_cut *cut = &cuts->at[k];
        fl_fitted_line *line = &lines[k];
        size_t end = cut[1].start - cut[1].first;
        double run = fl_view_time(&problem->view, end) - line->time;
        double rise = fitted[end] - (cut[1].first ? 0 : line[1].jump) - fitted[cut->start];
        line->slope = fl_may_change(problem, FL_CHANGE_SLOPE) && run > 0 ? rise / run : 0;
        if (!cut->first)
            line->level = fl_fitted_at(line - 1, line->time) + line->jump;
    }
}

fl_status fl_estimate_lines(fl_change_problem *problem, fl_cuts *cuts, fl_fitted_line *lines,
                            double *fitted)
{
    FL_SCRATCH(scratch, problem->ctx);
    bool drifts = fl_drifts(&problem->disturbance);
    fl_fitted_line *spare = fl_scratch_take(&scratch, cuts->count, (1U + !lines) * sizeof *spare);
    if (!spare)
        return FL_ENOMEM;
    lines = lines ? lines : spare + cuts->count;
    FL_TRY(smooth_starts(problem, cuts, false, lines));
    if (drifts) {
        chain_lines(cuts, lines);
    } else if (problem->disturbance.share > 0 && fl_are_crowded(cuts)) {
        /* A wave that outlasts many segments would carry their lines away from the data. So those
         * are fitted as in white noise, and keep their errors. */
        fl_change_problem white = *problem;
        white.disturbance.share = 0;
        FL_TRY(smooth_starts(&white, cuts, true, spare));
        for (size_t k = 0; k < cuts->count; k++)
            lines[k].level = spare[k].level, lines[k].slope = spare[k].slope,
            lines[k].jump = spare[k].jump;
    }
    for (size_t k = 0; k < cuts->count; k++) {
        const fl_cut *cut = &cuts->at[k];
        fl_fitted_line *line = &lines[k];
        if (!drifts && !cut[1].first && !fl_may_change(problem, FL_CHANGE_LEVEL)) {
            /* The line ends exactly at the next knot, whatever the rounding. */
            if (fl_has_slope(problem) && line[1].time > line->time)
                line->slope = (line[1].level - line->level) / (line[1].time - line->time);
            line[1].level = fl_fitted_at(line, line[1].time);
        }
        for (size_t i = cut->start; i < cut[1].start; i++)
            fitted[i] = fl_fitted_at(line, fl_view_time(&problem->view, i));
    }
    if (!drifts)
        return FL_OK;
    FL_TRY(add_drift(problem, cuts, fitted));
    if (problem->disturbance.bend > 0)
        level_drift(problem, cuts, fitted, lines);
    fl_change_problem still = *problem;
    still.disturbance.walk = still.disturbance.bend = 0;
    FL_TRY(smooth_starts(&still, cuts, true, spare));
    for (size_t k = 0; k < cuts->count; k++)
        lines[k].std_error = spare[k].std_error;
    return FL_OK;
}
