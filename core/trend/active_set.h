/* Defines SOLVER, for the ORDER that the including file defines, as an active-set method on the
 * knots. A round adds a knot wherever the dual peaks beyond lambda, and then drops the knots whose
 * jumps take the wrong sign, as in non-negative least squares. Knots close in on their places by
 * halves, so some tens of rounds suffice. */
#include <string.h>

#include "core/trend/dual.h"

enum { MOST_ROUNDS = 1000, MOST_STALLS = 8 };

/* An excess below this share of lambda is a tie, and makes no knot. */
static const double TIE = 0x1p-40;
/* The first knots are enough once the dual passes lambda by at most this many times lambda. From 1
 * to 15 the speed is the same. */
static const double SEED_EXCESS = 3;
/* A relative gap so small that no more work is spent on it. */
static const double CLOSE_ENOUGH = 0x1p-27;

typedef struct {
    const fl_context *ctx;
    const fl_trend_points *given;
    fl_trend_points points; /* those last fitted: the given ones, or their residuals */
    double *residuals;      /* NULL until fits are refined */
    double lambda;
    size_t count, capacity; /* of pieces */
    piece *pieces;
    piece_dual *duals;
    spline_row *rows;
    double *fitted_jumps, *steps;
    size_t reach; /* in knots: how far dropping one is taken to act */
    fl_pace pace;
} search;

/* Makes room for `count` pieces. Only the pieces and their duals keep their contents. */
static fl_status reserve(search *s, size_t count)
{
    if (count <= s->capacity)
        return FL_OK;
    s->capacity = count < s->given->n / 2 ? 2 * count : s->given->n;
    fl_free(s->ctx, s->rows);
    s->rows = NULL;
    piece *pieces = fl_resize(s->ctx, s->pieces, s->capacity + 1, sizeof *pieces);
    if (!pieces)
        return FL_ENOMEM;
    s->pieces = pieces;
    piece_dual *duals = fl_resize(s->ctx, s->duals, s->capacity, sizeof *duals);
    if (!duals)
        return FL_ENOMEM;
    s->duals = duals;
    s->rows = fl_alloc(s->ctx, s->capacity + ORDER, sizeof *s->rows + 2 * sizeof(double));
    if (!s->rows)
        return FL_ENOMEM;
    s->fitted_jumps = (double *)(s->rows + s->capacity + ORDER);
    s->steps = s->fitted_jumps + s->capacity;
    return FL_OK;
}

static void set_knot(piece *p, size_t start, int sign)
{
    p->start = (uint32_t)start;
    p->sign = (int8_t)sign;
    p->is_summed = false;
    p->jump = 0;
}

/* Fits these values in place of y, and adds to the fitted jumps. */
static void fit_values(search *s, const double *values)
{
    for (size_t j = 0; j < s->count && values != s->points.y; j++)
        s->pieces[j].is_summed = false;
    s->points.y = values;
    fit_spline(&s->points, s->count, s->pieces, s->lambda, s->rows);
    for (size_t j = 1; j < s->count; j++)
        s->fitted_jumps[j] += s->rows[j].z[ORDER] - s->rows[j - 1].z[ORDER];
}

/* Fits the present knots. With iterative refinement it then fits the residuals too, which removes
 * the rounding of the first fit. */
static fl_status fit_pieces(search *s)
{
    if (fl_pace_should_stop(&s->pace, FL_TREND_POINT_WORK * s->given->n))
        return FL_ESTOPPED;
    memset(s->fitted_jumps, 0, s->count * sizeof(double));
    fit_values(s, s->given->y);
    if (!s->residuals)
        return FL_OK;
    const double *t = s->given->t;
    for (size_t j = 0; j < s->count; j++)
        for (size_t start = s->pieces[j].start, i = start; i < s->pieces[j + 1].start; i++)
            s->residuals[i] = s->given->y[i] - value_at(s->rows + j, t + start, t[i]);
    fit_values(s, s->residuals);
    return FL_OK;
}

/* The share of the way to the fitted jump at which knot j closes; 2 if it keeps its sign. */
static inline double closing_step(const search *s, size_t j)
{
    double from = s->pieces[j].sign * s->pieces[j].jump;
    double to = s->pieces[j].sign * s->fitted_jumps[j];
    return to > 0 ? 2 : from > 0 && to <= 0 ? from / (from - to) : 0;
}

/* Moves the jumps towards the fitted ones until one closes, and drops it. Knots that are far apart
 * hardly act on each other, so each stops only for those within reach. Returns how many it drops.
 */
static size_t drop_knots(search *s)
{
    for (size_t j = 1; j < s->count; j++)
        s->steps[j] = 1;
    for (size_t j = 1; j < s->count; j++) {
        double step = closing_step(s, j);
        size_t end = j + s->reach < s->count ? j + s->reach + 1 : s->count;
        for (size_t near = j > s->reach ? j - s->reach : 1; step < 1 && near < end; near++)
            s->steps[near] = step < s->steps[near] ? step : s->steps[near];
    }
    size_t kept = 1, count = s->count;
    for (size_t j = 1; j < count; j++) {
        piece *p = s->pieces + j;
        if (closing_step(s, j) <= s->steps[j]) {
            s->pieces[kept - 1].is_summed = false;
            continue;
        }
        p->jump = (1 - s->steps[j]) * p->jump + s->steps[j] * s->fitted_jumps[j];
        if (kept < j)
            s->pieces[kept] = *p;
        kept++;
    }
    set_knot(s->pieces + kept, s->given->n, 0);
    s->count = kept;
    return count - kept;
}

static inline bool needs_knot(const search *s, const piece_dual *dual, int side)
{
    return dual->excess[side] > TIE * s->lambda + 2 * dual->error;
}

/* Returns how many knots the dual asks for. */
static size_t trace_dual(search *s, fl_trend_sums *sums)
{
    double products[TERMS] = {0}, excess = -s->lambda, error = 0;
    size_t wanted = 0;
    *sums = (fl_trend_sums){.n_knots = s->count - 1};
    for (size_t j = 0; j < s->count; j++) {
        piece_dual *dual = s->duals + j;
        *dual = trace_piece(&s->points, s->pieces + j, s->rows + j, s->lambda, products);
        sums->squares += dual->squares;
        sums->variation += fabs(s->pieces[j].jump);
        error = dual->error <= error ? error : dual->error;
        for (int side = 0; side < 2; side++) {
            excess = dual->excess[side] > excess ? dual->excess[side] : excess;
            wanted += needs_knot(s, dual, side);
        }
    }
    sums->largest_dual = s->lambda + excess;
    sums->gap = excess + error <= 0 ? 0 : scaled_gap(sums, s->lambda, excess + error);
    return wanted;
}

/* Adds the knots that the duals ask for. It works from the last piece back, so that none is
 * overwritten before it moves. */
static fl_status add_knots(search *s, size_t wanted)
{
    FL_TRY(reserve(s, s->count + wanted));
    piece *to = s->pieces + s->count + wanted;
    set_knot(to, s->given->n, 0);
    for (size_t j = s->count; to > s->pieces + j;) {
        const piece_dual *dual = &s->duals[--j];
        int side = dual->peak[1] > dual->peak[0];
        for (int turn = 0; turn < 2; turn++, side = !side)
            if (needs_knot(s, dual, side)) {
                set_knot(--to, dual->peak[side], 2 * side - 1);
                s->pieces[j].is_summed = false;
            }
        *--to = s->pieces[j];
    }
    s->count += wanted;
    return FL_OK;
}

/* From a polynomial, knots would spread through a fast oscillation one wave a round. So the search
 * starts from plain least squares, with each piece halved until its dual is near lambda. Its knots
 * have no sign, and so no penalty, until they take that of their jumps. */
static fl_status seed_knots(search *s)
{
    for (size_t wanted = 1; wanted > 0;) {
        FL_TRY(fit_pieces(s));
        trace_dual(s, &(fl_trend_sums){0});
        wanted = 0;
        for (size_t j = 0; j < s->count; j++) {
            piece_dual *dual = s->duals + j;
            size_t first = j > 0 ? s->pieces[j].start : ORDER;
            dual->excess[1] = fmax(dual->excess[0], dual->excess[1]) - SEED_EXCESS * s->lambda;
            dual->excess[0] = 0;
            dual->peak[1] = (uint32_t)((first + s->pieces[j + 1].start) / 2);
            wanted += needs_knot(s, dual, 1);
        }
        FL_TRY(add_knots(s, wanted));
        for (size_t j = 0; j < s->count; j++)
            s->pieces[j].sign = 0;
    }
    for (size_t j = 1; j < s->count; j++) {
        s->pieces[j].jump = s->fitted_jumps[j];
        s->pieces[j].sign = s->fitted_jumps[j] > 0 ? 1 : -1;
    }
    return FL_OK;
}

/* If `reach` covers all knots, every round lowers the objective, up to rounding. So it doubles when
 * a round makes no progress. Once it covers them all, a few such rounds end the search. */
static fl_status find_knots(search *s, fl_trend_sums *sums)
{
    double least_objective = INFINITY, least_gap = INFINITY;
    s->reach = ORDER;
    for (size_t round = 0, stalls = 0;; round++) {
        do
            FL_TRY(fit_pieces(s));
        while (drop_knots(s) > 0);
        size_t wanted = trace_dual(s, sums);
        double objective = fl_trend_objective(sums, s->lambda);
        if (objective < least_objective || sums->gap < least_gap) {
            stalls = 0;
        } else if (s->reach < s->count) {
            s->reach *= 2;
            least_objective = least_gap = INFINITY;
        } else {
            stalls++;
        }
        least_objective = fmin(least_objective, objective);
        least_gap = fmin(least_gap, sums->gap);
        if (wanted == 0 || stalls == MOST_STALLS || round == MOST_ROUNDS) {
            if (sums->gap > CLOSE_ENOUGH * objective)
                sums->gap = fmin(sums->gap, clipped_gap(&s->points, s->lambda));
            return FL_OK;
        }
        FL_TRY(add_knots(s, wanted));
    }
}

/* A polynomial is always refined, so that an exact one is seen to be so. */
static fl_status solve(search *s, bool is_polynomial, fl_trend_sums *sums)
{
    const fl_trend_points *given = s->given;
    FL_TRY(reserve(s, 1));
    set_knot(&s->pieces[0], 0, 0);
    set_knot(&s->pieces[1], given->n, 0);
    if (!is_polynomial) {
        FL_TRY(seed_knots(s));
        FL_TRY(find_knots(s, sums));
    }
    if (is_polynomial || sums->gap > CLOSE_ENOUGH * fl_trend_objective(sums, s->lambda)) {
        s->residuals = fl_alloc(s->ctx, given->n, sizeof *s->residuals);
        if (!s->residuals)
            return FL_ENOMEM;
        FL_TRY(is_polynomial ? fit_pieces(s) : find_knots(s, sums));
        if (is_polynomial) {
            trace_dual(s, sums);
            sums->gap = 0;
        }
        for (size_t i = 0; i < given->n; i++)
            given->x[i] += given->y[i] - s->residuals[i];
    }
    memset(given->is_knot, 0, given->n * sizeof(bool));
    for (size_t j = 1; j < s->count; j++)
        given->is_knot[s->pieces[j].start] = true;
    return FL_OK;
}

fl_status SOLVER(const fl_context *ctx, const fl_trend_points *points, double lambda,
                 fl_trend_sums *sums)
{
    search s = {.ctx = ctx,
                .given = points,
                .points = *points,
                .lambda = isinf(lambda) ? 0 : lambda,
                .count = 1,
                .pace.ctx = ctx};
    fl_status status = solve(&s, isinf(lambda), sums);
    fl_free(ctx, s.residuals);
    fl_free(ctx, s.pieces);
    fl_free(ctx, s.duals);
    fl_free(ctx, s.rows);
    return status;
}
