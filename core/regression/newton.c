#include "core/regression/newton.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* A step of eta this short changes the variances too little for the model to be wrong. */
static const double SHORT_STEP = 1e-3;

fl_status fl_newton_init(const fl_context *ctx, const fl_design *design, fl_face *face,
                         fl_newton *newton)
{
    size_t n = design->problem.n, p = design->problem.p;
    double *block = fl_alloc_zeroed(ctx, 6 * n + 2 * p, sizeof *block);
    *newton = (fl_newton){.design = design, .face = face, .eta = block};
    if (!block)
        return FL_ENOMEM;
    newton->variance = block + n;
    newton->residual = block + 2 * n;
    newton->step = block + 3 * n;
    newton->scaling.factors = block + 4 * n;
    newton->scaling.intercept = design->has_intercept ? block + 5 * n : NULL;
    newton->before = block + 6 * n;
    newton->after = newton->before + p;
    face->scaling = &newton->scaling;
    fl_newton_clear(newton);
    return FL_OK;
}

void fl_newton_release(const fl_context *ctx, fl_newton *newton)
{
    fl_free(ctx, newton->eta);
}

/* Sets the loss, the residual and the variances to those at eta + fraction step. */
static void evaluate(fl_newton *newton, double fraction)
{
    const fl_design *design = newton->design;
    double loss = 0, unit = ldexp(1, -design->y_unit);
    for (size_t i = 0; i < design->problem.n; i++) {
        double eta = newton->eta[i] + (fraction > 0 ? fraction * newton->step[i] : 0);
        fl_row_loss row = fl_family_loss(design->family, design->outcomes[i], eta);
        loss += design->roots[i] * design->roots[i] * row.loss;
        newton->residual[i] = design->roots[i] * unit * row.residual;
        newton->variance[i] = row.variance;
    }
    newton->loss = loss * unit * unit;
}

/* Scales the rows by the roots of their present variances. */
static void renew_scaling(fl_newton *newton)
{
    /* This floor on the variances keeps every row in the model. It is below the least damping. */
    const double least_share = 1e-30;
    const fl_design *design = newton->design;
    fl_row_scaling *scaling = &newton->scaling;
    int n = (int)design->problem.n;
    double largest = fmax(newton->variance[cblas_idamax(n, newton->variance, 1)], 1e-250);
    double *ratios = newton->step, before = scaling->largest;
    for (int i = 0; i < n; i++) {
        double variance = newton->variance[i], least = least_share * largest;
        double factor = sqrt(variance > least ? variance : least);
        ratios[i] = factor / scaling->factors[i];
        scaling->factors[i] = factor;
    }
    scaling->largest = sqrt(largest);
    if (scaling->intercept) {
        for (int i = 0; i < n; i++)
            scaling->intercept[i] = design->roots[i] * scaling->factors[i];
        cblas_dscal(n, 1 / cblas_dnrm2(n, scaling->intercept, 1), scaling->intercept, 1);
    }
    fl_face_rescale(newton->face, ratios, scaling->largest / before);
    newton->is_stale = false;
}

void fl_newton_clear(fl_newton *newton)
{
    const fl_design *design = newton->design;
    size_t n = design->problem.n;
    double total = 0, weight = 0;
    for (size_t i = 0; i < n; i++) {
        total += design->roots[i] * design->roots[i] * design->outcomes[i].y;
        weight += design->roots[i] * design->roots[i];
    }
    newton->intercept = design->has_intercept ? fl_family_link(design->family, total / weight) : 0;
    for (size_t i = 0; i < n; i++)
        newton->eta[i] = newton->intercept;
    fl_face_clear(newton->face);
    evaluate(newton, 0);
    renew_scaling(newton);
    newton->null_loss = newton->loss = isfinite(newton->intercept) ? newton->loss : NAN;
    newton->escaping_steps = 0;
}

/* Whether the variances have moved so far from the model's that its steps would be slow. */
static bool has_drifted(const fl_newton *newton)
{
    const double *roots = newton->design->roots, *factors = newton->scaling.factors;
    double change = 0, total = 0;
    for (size_t i = 0; i < newton->design->problem.n; i++) {
        change += roots[i] * roots[i] * fabs(newton->variance[i] - factors[i] * factors[i]);
        total += roots[i] * roots[i] * newton->variance[i];
    }
    return change > 0.2 * total;
}

typedef struct {
    double longest;   /* of the changes in eta */
    double curvature; /* of the model along the step: about twice what the step gains */
} step_size;

/* Takes the face to the model's optimum, and leaves the change of eta in `step`. */
static fl_status propose(const fl_context *ctx, fl_newton *newton, fl_penalty penalty,
                         step_size *size)
{
    const fl_design *design = newton->design;
    const double *factors = newton->scaling.factors, *intercept = newton->scaling.intercept;
    double *step = newton->step, *fall = newton->face->residual;
    int n = (int)design->problem.n;
    for (int i = 0; i < n; i++)
        step[i] = newton->residual[i] / factors[i];
    fl_face_coefficients(newton->face, newton->before);
    /* From 0, the face's residual becomes the change alone, with all its digits. */
    memset(fall, 0, design->problem.n * sizeof *fall);
    FL_TRY(fl_face_descend_from(ctx, newton->face, penalty, step));
    fl_face_coefficients(newton->face, newton->after);
    /* The face's columns are orthogonal to the intercept's, which so has a step of its own. */
    if (intercept)
        cblas_daxpy(n, -cblas_ddot(n, intercept, 1, step, 1), intercept, 1, fall, 1);

    double unit = ldexp(1, design->y_unit);
    for (int i = 0; i < n; i++)
        step[i] = -fall[i] / factors[i] * unit / design->roots[i];
    *size = (step_size){fabs(step[cblas_idamax(n, step, 1)]), fl_squared_length((size_t)n, fall)};
    return isfinite(size->longest + size->curvature) ? FL_OK : FL_ENOCONVERGE;
}

/* Takes a step so short that the loss is quadratic along it. The residual then goes on converging
 * when eta has no digits left to change, which a certificate for tiny penalties needs. */
static void follow_tangent(fl_newton *newton)
{
    const fl_design *design = newton->design;
    double unit = ldexp(1, -design->y_unit), gain = 0;
    for (size_t i = 0; i < design->problem.n; i++) {
        double move = design->roots[i] * unit * newton->step[i], fall = newton->variance[i] * move;
        gain += (newton->residual[i] - fall / 2) * move;
        newton->residual[i] -= fall;
        newton->eta[i] += newton->step[i];
    }
    newton->loss -= gain;
}

/* Armijo's backtracking. The penalty is convex, so its chord bounds it along the step. */
static fl_status search_line(const fl_context *ctx, fl_newton *newton, fl_penalty penalty,
                             step_size size)
{
    const fl_least_squares *problem = &newton->design->problem;
    double loss = newton->loss, fraction = 1;
    double rise = size.longest <= SHORT_STEP
                      ? 0
                      : fl_penalty_value(problem, penalty, newton->after) -
                            fl_penalty_value(problem, penalty, newton->before);
    /* The slack is for the rounding of a loss that rows of tiny weight cannot change. */
    for (;; fraction /= 2) {
        evaluate(newton, fraction);
        if (fraction * size.longest <= SHORT_STEP ||
            newton->loss + fraction * (rise + 0.01 * size.curvature) <= loss * (1 + 1e-13))
            break;
        if (fl_should_stop(ctx))
            return FL_ESTOPPED;
    }
    cblas_daxpy((int)problem->n, fraction, newton->step, 1, newton->eta, 1);
    if (fraction == 1)
        return FL_OK;
    newton->is_stale = true;
    for (size_t j = 0; j < problem->p; j++)
        newton->after[j] = newton->before[j] + fraction * (newton->after[j] - newton->before[j]);
    return fl_face_assign(ctx, newton->face, newton->after);
}

/* Whether the loss of this row falls for ever as its eta moves this way. */
static bool escapes(fl_family family, double y, double direction)
{
    return direction < 0 ? y == 0 : direction > 0 && y == 1 && family == FL_BINOMIAL;
}

/* There is no minimum iff some direction costs no penalty and every row that it moves escapes. If
 * all rows are separated, the fit itself soon is such a direction. If only some are, the Newton
 * steps tend to one: each moves the eta of those rows by about 1, while the others come to rest. A
 * row resists if it moves and does not escape. This overwrites `before`. */
static bool is_unbounded(fl_newton *newton, fl_penalty penalty, step_size size)
{
    /* With these, the rows that escape reach odds of about 10^8 before the verdict. */
    const double at_rest = 1e-5, rounding = 1e-14;
    enum { STEPS = 6 };
    const fl_design *design = newton->design;
    const fl_least_squares *problem = &design->problem;
    if (penalty.lambda1 > 0)
        return false;
    bool is_separated = true;
    double all = 0, resisting = 0, unit = ldexp(1, design->y_unit);
    for (size_t i = 0; i < problem->n; i++) {
        double y = design->outcomes[i].y, move = design->roots[i] * newton->step[i];
        is_separated &= escapes(design->family, y, trunc(newton->eta[i]));
        all += newton->variance[i] * move * move;
        /* A row that is confidently wrong has little variance, but still resists. */
        double error = fabs(newton->residual[i]) * unit / design->roots[i];
        if (!escapes(design->family, y, move))
            resisting += (newton->variance[i] + error) * move * move;
    }
    if (is_separated && fl_penalty_value(problem, penalty, newton->after) == 0)
        return true;
    double *direction = newton->before;
    int p = (int)problem->p;
    cblas_daxpy(p, -1, newton->after, 1, direction, 1);
    bool is_free = fl_penalty_value(problem, penalty, direction) <=
                   1e-3 * penalty.lambda2 * fabs(direction[cblas_idamax(p, direction, 1)]);
    /* If the classes overlap however slightly, the share of the rows that resist rises instead. */
    double share = resisting / all, before = newton->resisting_share;
    newton->resisting_share = share;
    bool is_escaping =
        is_free && size.longest > 0.5 && share <= fmin(fmax(before, rounding), at_rest);
    newton->escaping_steps = is_escaping ? newton->escaping_steps + 1 : 0;
    return newton->escaping_steps >= STEPS;
}

fl_status fl_newton_descend(const fl_context *ctx, fl_newton *newton, fl_penalty penalty,
                            size_t most_steps)
{
    size_t n = newton->design->problem.n;
    double last = INFINITY;
    for (size_t steps = 0; steps < most_steps; steps++) {
        step_size size;
        bool is_fresh = newton->is_stale || has_drifted(newton);
        if (is_fresh)
            renew_scaling(newton);
        FL_TRY(propose(ctx, newton, penalty, &size));
        if (size.longest * size.longest < DBL_EPSILON)
            follow_tangent(newton);
        else
            FL_TRY(search_line(ctx, newton, penalty, size));
        if (is_unbounded(newton, penalty, size))
            return FL_EUNBOUNDED;
        if (fl_should_stop(ctx))
            return FL_ESTOPPED;
        /* Steps shrink geometrically, which tells what the next would do to the residual. If they
         * do not, they are rounding error or are held back by the damping. */
        double rate = steps > 0 ? fmin(size.curvature / last, 1) : 1;
        double next = newton->scaling.largest * sqrt(size.curvature * rate);
        double enough = FL_DUAL_SHRINKAGE / 10 * penalty.lambda1 +
                        4 * DBL_EPSILON * sqrt(fl_squared_length(n, newton->residual));
        bool has_stalled = is_fresh && steps > 0 && size.longest < 0.5 && rate > 0.5;
        if (!newton->face->cut_short && (next <= enough || has_stalled))
            break;
        newton->is_stale |= steps > 0 && rate > 0.01;
        last = size.curvature;
    }
    /* The residual of an exact fit shrinks for ever, and only 0 itself is feasible. */
    if (fl_squared_length(n, newton->residual) < DBL_EPSILON * DBL_EPSILON &&
        fl_penalty_value(&newton->design->problem, penalty, newton->after) == 0)
        memset(newton->residual, 0, n * sizeof *newton->residual);
    return FL_OK;
}

void fl_newton_refresh(fl_newton *newton, double *beta)
{
    const fl_design *design = newton->design;
    size_t n = design->problem.n;
    double *fresh = newton->step, unit = ldexp(1, design->y_unit), shift = 0;
    fl_face_coefficients(newton->face, beta);
    memset(fresh, 0, n * sizeof *fresh);
    fl_least_squares_subtract(&design->problem, beta, fresh);
    for (size_t i = 0; i < n; i++) {
        double part = design->has_intercept ? newton->scaling.intercept[i] : 0;
        fresh[i] = newton->intercept - fresh[i] * unit / design->roots[i];
        shift += part * part * (newton->eta[i] - fresh[i]);
    }
    newton->intercept += shift;
    for (size_t i = 0; i < n; i++)
        newton->eta[i] = fresh[i] + shift;
    evaluate(newton, 0);
}

/* Bounds the divergence of the means y - theta from the present ones by Pearson's chi-square, less
 * what rounding explains. They are possible means if they differ by less than the variances. */
static double divergence(const fl_newton *newton, const double *theta, const double *beta)
{
    const fl_design *design = newton->design;
    double total = 0, unit = ldexp(1, -design->y_unit);
    for (size_t i = 0; i < design->problem.n; i++) {
        double variance = design->roots[i] * unit * newton->variance[i];
        double rounding =
            64 * DBL_EPSILON * (fabs(theta[i]) + variance * (1 + fabs(newton->eta[i])));
        double excess = fabs(theta[i] - newton->residual[i]) - rounding - DBL_MIN;
        if (!(excess <= 0))
            total += excess < variance ? excess / newton->variance[i] * excess : INFINITY;
    }
    double gross = fl_least_squares_gross_length(&design->problem, beta);
    double noise = newton->scaling.largest * fl_least_squares_rounding(&design->problem, gross);
    return total - noise * noise;
}

/* The gap is the penalty's part plus the divergence of the dual's means from the fit's. Shrinking
 * theta moves those means a share FL_DUAL_SHRINKAGE of the way to y, where the divergence is the
 * loss. As the divergence is convex, that adds at most the same share of the loss. */
double fl_newton_gap(fl_newton *newton, fl_penalty penalty, const fl_dual *dual, double *beta,
                     double *scratch)
{
    const fl_design *design = newton->design;
    const fl_least_squares *problem = &design->problem;
    double slope = cblas_ddot((int)problem->n, design->roots, 1, dual->theta, 1);
    if (design->has_intercept && !(fabs(slope) <= FL_DUAL_ROUNDINGS * dual->rounding))
        return INFINITY;
    const double *theta = memcpy(scratch, dual->theta, problem->n * sizeof *scratch);
    fl_newton_refresh(newton, beta);
    return fl_relative_gap(problem, penalty, dual, beta, newton->loss,
                           divergence(newton, theta, beta) + FL_DUAL_SHRINKAGE * newton->loss);
}
