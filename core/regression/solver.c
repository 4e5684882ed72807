#include "core/regression/solver.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/regression/newton.h"
#include "core/regression/quantised.h"
#include "core/regression/violations.h"
#include "core/signal/levels.h"

struct fl_solver {
    const fl_context *ctx;
    const fl_least_squares *problem;
    fl_face face;
    fl_newton newton; /* unless the family is Gaussian */
    bool is_gaussian;
    fl_violations violations;
    double *correlations; /* p: A' residual */
    double *residual;     /* n: b - A beta, computed afresh */
    double penalty_sum;   /* lambda1 + lambda2 of the last fit, at most COLD_PENALTY */
    double gap;
    size_t products;    /* with A, so far */
    int16_t *quantised; /* a copy of A, made once there have been enough products to pay for it */
};

/* A sum of penalties that is quickly reached from coefficients of 0. */
static const double COLD_PENALTY = 0.1;

fl_solver *fl_solver_new(const fl_context *ctx, const fl_design *design)
{
    const fl_least_squares *problem = &design->problem;
    fl_solver *solver = fl_alloc_zeroed(ctx, 1, sizeof *solver);
    if (!solver)
        return NULL;
    solver->ctx = ctx;
    solver->problem = problem;
    solver->is_gaussian = design->family == FL_GAUSSIAN;
    solver->penalty_sum = COLD_PENALTY;
    solver->correlations = fl_alloc(ctx, problem->p, sizeof(double));
    solver->residual = fl_alloc(ctx, problem->n, sizeof(double));
    if (solver->correlations && solver->residual &&
        fl_face_init(ctx, problem, &solver->face) == FL_OK &&
        fl_violations_init(ctx, problem->p, &solver->violations) == FL_OK &&
        (solver->is_gaussian ||
         fl_newton_init(ctx, design, &solver->face, &solver->newton) == FL_OK))
        return solver;
    fl_solver_free(solver);
    return NULL;
}

void fl_solver_free(fl_solver *solver)
{
    if (!solver)
        return;
    fl_face_release(solver->ctx, &solver->face);
    fl_newton_release(solver->ctx, &solver->newton);
    fl_violations_release(solver->ctx, &solver->violations);
    fl_free(solver->ctx, solver->correlations);
    fl_free(solver->ctx, solver->residual);
    fl_free(solver->ctx, solver->quantised);
    fl_free(solver->ctx, solver);
}

static double length_of(size_t n, const double *vector)
{
    return sqrt(fl_squared_length(n, vector));
}

fl_solver_result fl_solver_last(const fl_solver *solver)
{
    const fl_newton *newton = &solver->newton;
    if (!solver->is_gaussian)
        return (fl_solver_result){newton->loss, newton->null_loss, newton->intercept, solver->gap};
    size_t n = solver->problem->n;
    return (fl_solver_result){fl_squared_length(n, solver->face.residual) / 2,
                              fl_squared_length(n, solver->problem->b) / 2, 0, solver->gap};
}

static const double *running_residual(const fl_solver *solver)
{
    return solver->is_gaussian ? solver->face.residual : solver->newton.residual;
}

/* The running residual, and its one product with A. */
static fl_dual find_dual(fl_solver *solver)
{
    const fl_least_squares *problem = solver->problem;
    const double *theta = running_residual(solver);
    solver->products++;
    fl_least_squares_correlate(problem, theta, solver->correlations);
    return (fl_dual){theta, solver->correlations,
                     fl_least_squares_rounding(problem, length_of(problem->n, theta))};
}

/* The gap is relative to the objective, and infinite if the dual proves nothing. */
static double find_gap(fl_solver *solver, fl_penalty penalty, const fl_dual *dual, double *beta)
{
    const fl_least_squares *problem = solver->problem;
    bool feasible = fl_dual_feasible(problem, penalty, dual);
    if (!solver->is_gaussian)
        return feasible ? fl_newton_gap(&solver->newton, penalty, dual, beta, solver->residual)
                        : INFINITY;
    fl_face_coefficients(&solver->face, beta);
    /* The running residual is enough to rule out most rounds, and a fresh one costs a product. */
    if (!feasible && !fl_objective_vanishes(problem, penalty, beta, dual->theta))
        return INFINITY;
    fl_face_residual(&solver->face, solver->residual);
    if (fl_objective_vanishes(problem, penalty, beta, solver->residual))
        return 0;
    return feasible ? fl_squares_gap(problem, penalty, dual, beta, solver->residual) : INFINITY;
}

/* Where the optimum lies on the very edge of its face, as with tied data, a value or a jump that
 * should be 0 comes out as rounding error. It is removed if that shows neither in the fit nor in
 * the penalty. */
static void write_clean_coefficients(const fl_solver *solver, fl_penalty penalty, double *beta)
{
    const fl_face *face = &solver->face;
    const fl_least_squares *problem = face->problem;
    fl_face_coefficients(face, beta);
    double objective = fl_solver_last(solver).loss + fl_penalty_value(problem, penalty, beta);
    double noise = 32 * DBL_EPSILON * length_of(problem->n, problem->b) /
                   (face->scaling ? face->scaling->largest : 1);
    for (const fl_face_segment *segment = face->segments; segment < face->segments + face->count;
         segment++) {
        if (segment->sign == 0)
            continue;
        double value = segment->value, before = segment->jump != 0 ? beta[segment->start - 1] : 0;
        double price =
            penalty.lambda1 * (double)(segment->end - segment->start) + 2 * penalty.lambda2;
        double unseen = fmin(noise / face->factor.size[segment->column], 1e-13 * objective / price);
        if (fabs(value) <= unseen)
            value = 0;
        else if (fabs(value - before) <= fmax(unseen, 64 * DBL_EPSILON * fabs(value)))
            value = before;
        for (size_t j = segment->start; j < segment->end; j++)
            beta[j] = value;
    }
}

/* Starts from the last fit, unless that had no penalty, or this penalty makes it far worse than
 * coefficients of 0. */
static void choose_start(fl_solver *solver, fl_penalty penalty, double *beta)
{
    const fl_least_squares *problem = solver->problem;
    fl_face_coefficients(&solver->face, beta);
    if (solver->penalty_sum > 0 &&
        fl_penalty_value(problem, penalty, beta) <= 2 * fl_solver_last(solver).null_loss)
        return;
    if (solver->is_gaussian)
        fl_face_clear(&solver->face);
    else
        fl_newton_clear(&solver->newton);
    solver->penalty_sum = COLD_PENALTY;
}

/* Drops the rounding error that many steps have left in the running values. */
static fl_status refresh(fl_solver *solver, double *beta)
{
    if (solver->is_gaussian) {
        fl_face_residual(&solver->face, solver->face.residual);
        return FL_OK;
    }
    fl_newton_refresh(&solver->newton, beta);
    return fl_face_assign(solver->ctx, &solver->face, beta);
}

typedef struct {
    uint64_t hash;
    int idle_rounds; /* that have ended on the same face */
    int cuts, most_cuts;
} progress;

/* When the face no longer changes and yet is not certified, the damping is holding back directions
 * in which columns nearly cancel. Less damping frees them, but its long steps leave rounding error
 * in the other directions, which more damping removes. So the cuts in damping go 1, 0, 2, 1, 0,
 * and so on. FL_ENOCONVERGE when that has run out. */
static fl_status watch_progress(fl_solver *solver, progress *seen, double *beta)
{
    fl_face *face = &solver->face;
    enum { PATIENCE = 3 };
    uint64_t hash = fl_face_hash(face);
    seen->idle_rounds = hash == seen->hash ? seen->idle_rounds + 1 : 0;
    seen->hash = hash;
    if (seen->idle_rounds < PATIENCE)
        return FL_OK;
    seen->idle_rounds = 0;
    seen->cuts = seen->cuts > 0 ? seen->cuts - 1 : ++seen->most_cuts;
    fl_factor_cut_damping(&face->factor, seen->cuts);
    if (seen->cuts < seen->most_cuts)
        return FL_OK;
    return seen->most_cuts <= FL_MOST_DAMPING_CUTS ? refresh(solver, beta) : FL_ENOCONVERGE;
}

static fl_status widen(fl_solver *solver, fl_penalty penalty, const fl_dual *dual, bool thorough)
{
    fl_violations *violations = &solver->violations;
    fl_violations_find(violations, &solver->face, penalty, dual->correlations, dual->rounding,
                       thorough);
    return fl_face_widen(solver->ctx, &solver->face, violations->count, violations->list);
}

/* While the face is still changing, its exact optimum is of little use. So the Newton steps may
 * then cost only about as much as the round's product with A. */
static fl_status descend(fl_solver *solver, fl_penalty penalty, bool is_changing)
{
    enum { MOST_STEPS = 50, COLUMNS_PER_STEP = 200 };
    if (solver->is_gaussian)
        return fl_face_descend(solver->ctx, &solver->face, penalty, solver->correlations);
    size_t steps = 1 + solver->problem->p / (COLUMNS_PER_STEP + 4 * solver->face.factor.count);
    return fl_newton_descend(solver->ctx, &solver->newton, penalty,
                             is_changing && steps < MOST_STEPS ? steps : MOST_STEPS);
}

/* Just after a descent, the slope of each free segment is 0, so what the products make of it is
 * their error. Neighbouring columns are alike, and so share that evenly. */
static void remove_slopes(const fl_face *face, fl_penalty penalty, double *correlations)
{
    for (size_t s = 0; s < face->count; s++) {
        const fl_face_segment *segment = &face->segments[s];
        if (segment->sign == 0)
            continue;
        double error =
            fl_face_slope(face, penalty, correlations, s) / (double)(segment->end - segment->start);
        for (size_t j = segment->start; j < segment->end; j++)
            correlations[j] -= error;
    }
}

/* Comes near the optimum's face with cheap products from the quantised A, until the face settles.
 */
static fl_status search_quantised(fl_solver *solver, fl_penalty penalty)
{
    enum { PRODUCTS_BEFORE_COPY = 12, MOST_ROUNDS = 100 };
    const fl_least_squares *problem = solver->problem;
    fl_face *face = &solver->face;
    if (!solver->quantised && solver->products >= PRODUCTS_BEFORE_COPY &&
        fl_quantised_pays(problem))
        FL_TRY(fl_quantised_new(solver->ctx, problem, &solver->quantised));
    for (size_t round = 0; solver->quantised && round < MOST_ROUNDS; round++) {
        uint64_t hash = fl_face_hash(face);
        const double *theta = running_residual(solver);
        fl_quantised_correlate(problem, solver->quantised, theta, solver->correlations);
        if (round > 0)
            remove_slopes(face, penalty, solver->correlations);
        fl_dual dual = {theta, solver->correlations,
                        FL_QUANTISED_ERROR * length_of(problem->n, theta)};
        FL_TRY(widen(solver, penalty, &dual, false));
        FL_TRY(solver->is_gaussian ? fl_face_descend_from(solver->ctx, face, penalty, theta)
                                   : descend(solver, penalty, solver->violations.count > 0));
        if (fl_should_stop(solver->ctx))
            return FL_ESTOPPED;
        if (face->cut_short || (round > 0 && fl_face_hash(face) == hash))
            break;
    }
    return FL_OK;
}

static fl_status converge(fl_solver *solver, fl_penalty penalty, double *beta)
{
    const fl_least_squares *problem = solver->problem;
    fl_face *face = &solver->face;
    fl_factor_cut_damping(&face->factor, 0);
    FL_TRY(search_quantised(solver, penalty));
    /* Only there to end a cycle that rounding might cause: a few dozen rounds are usual. */
    size_t most_rounds = 1000 + 20 * (problem->n < problem->p ? problem->n : problem->p);
    progress seen = {0};
    for (size_t round = 0; round < most_rounds; round++) {
        fl_dual dual = find_dual(solver);
        solver->gap = find_gap(solver, penalty, &dual, beta);
        if (solver->gap <= FL_REGRESSION_MAX_GAP) {
            /* One more step brings least squares from 1e-10 to rounding error. After a stall it is
             * there already, and a step with little damping might do harm. */
            if (solver->is_gaussian && seen.most_cuts == 0)
                FL_TRY(descend(solver, penalty, false));
            return solver->is_gaussian ? refresh(solver, beta) : FL_OK;
        }
        if (!face->cut_short)
            FL_TRY(widen(solver, penalty, &dual, seen.idle_rounds > 1));
        FL_TRY(descend(solver, penalty, solver->violations.count > 0 && seen.idle_rounds == 0));
        if (fl_should_stop(solver->ctx))
            return FL_ESTOPPED;
        FL_TRY(watch_progress(solver, &seen, beta));
    }
    return FL_ENOCONVERGE;
}

/* Under a tiny penalty, a wide problem soon interpolates on a poor face, and then crawls from one
 * vertex to the next like the simplex method. Lowering it by stages is many times faster. */
static fl_status lower_by_stages(fl_solver *solver, fl_penalty penalty, double *beta)
{
    const double stride = 10, lowest = 1e-12;
    double penalty_sum = penalty.lambda1 + penalty.lambda2;
    if (solver->problem->p < solver->problem->n || penalty_sum == 0)
        return FL_OK;
    for (solver->penalty_sum /= stride; solver->penalty_sum > fmax(2 * penalty_sum, lowest);
         solver->penalty_sum /= stride) {
        fl_penalty stage = {penalty.lambda1 / penalty_sum * solver->penalty_sum,
                            penalty.lambda2 / penalty_sum * solver->penalty_sum};
        FL_TRY(converge(solver, stage, beta));
    }
    return FL_OK;
}

fl_status fl_solver_fit(fl_solver *solver, fl_penalty penalty, double *beta)
{
    if (!solver->is_gaussian && isnan(solver->newton.null_loss))
        return FL_EUNBOUNDED;
    choose_start(solver, penalty, beta);
    fl_status status = lower_by_stages(solver, penalty, beta);
    if (status == FL_OK)
        status = converge(solver, penalty, beta);
    solver->penalty_sum = 0;
    FL_TRY(status);
    write_clean_coefficients(solver, penalty, beta);
    solver->penalty_sum = fmin(penalty.lambda1 + penalty.lambda2, COLD_PENALTY);
    return FL_OK;
}

double fl_solver_kkt_residual(fl_solver *solver, fl_penalty penalty, const double *beta)
{
    const fl_least_squares *problem = solver->problem;
    size_t p = problem->p;
    double *moved = solver->violations.input, *mapped = solver->violations.output;
    if (solver->is_gaussian)
        fl_least_squares_residual(problem, beta, solver->residual);
    fl_least_squares_correlate(
        problem, solver->is_gaussian ? solver->residual : solver->newton.residual, moved);
    double scale = length_of(problem->n, problem->b) + length_of(p, beta) + length_of(p, moved);

    cblas_daxpy((int)p, 1, beta, 1, moved, 1);
    for (size_t g = 0, start = 0, end; start < p; g++, start = end) {
        end = fl_column_group_end(problem, g);
        fl_chain_solve(solver->violations.chain, end - start, moved + start, NULL, penalty.lambda2,
                       mapped + start);
    }
    fl_levels_shrink(p, penalty.lambda1, mapped);
    cblas_daxpy((int)p, -1, beta, 1, mapped, 1);
    return scale > 0 ? length_of(p, mapped) / scale : 0;
}
