/* The sum of squares never falls as either penalty grows, so AIC and BIC are least at a penalty
 * where a degree of freedom has just been lost. */
#include "core/flsa/tune.h"

#include <float.h>
#include <math.h>

#include "core/flsa/continuation.h"
#include "core/flsa/cross_validate.h"
#include "core/flsa/path.h"
#include "core/signal/knots.h"

enum { FEW_SEGMENTS = 512 };

/* Well above the rounding of a knot, and far too small to change a score. */
static const double MARGIN = 0x1p-36;

typedef struct {
    const fl_context *ctx;
    const fl_series *series;
    const double *e; /* or NULL */
    double sigma;
    double price;
    double natural_lambda2;
} problem;

/* Lists the knots of lambda2, in memory that the caller frees. */
static fl_status list_fusions(const problem *p, const fl_series *segments, fl_knot **knots,
                              size_t *count)
{
    size_t boundaries = segments->n - 1;
    double *curvature = fl_alloc(p->ctx, boundaries, 2 * sizeof(double) + sizeof(int8_t));
    if (!curvature)
        return FL_ENOMEM;
    fl_path path = {curvature + boundaries, (int8_t *)(curvature + 2 * boundaries)};
    fl_status status = fl_flsa_path_with_curvature(p->ctx, segments, path, curvature);
    if (status == FL_OK && !(*knots = fl_alloc(p->ctx, boundaries, sizeof **knots)))
        status = FL_ENOMEM;
    for (size_t i = 0; i < boundaries && status == FL_OK; i++) {
        double at = path.fuse_lambda[i], u = at / p->sigma;
        (*knots)[*count] =
            (fl_knot){at, .reached = curvature[i] * u * u, .quadratic = curvature[i]};
        *count += path.jump_signs[i] != 0;
    }
    fl_free(p->ctx, curvature);
    return status;
}

/* The best lambda2 from the floor up, given the segments there. */
static fl_status choose_fusion(const problem *p, const fl_series *segments, double floor,
                               fl_best_penalty *best)
{
    fl_knot *knots = NULL;
    size_t count = 0;
    fl_status status = list_fusions(p, segments, &knots, &count);
    fl_knot_search search = {.price = p->price, .unit = p->sigma, .floor = floor, .margin = MARGIN};
    if (status == FL_OK)
        status = fl_knots_choose(p->ctx, &search, count, knots, best);
    fl_free(p->ctx, knots);
    return status;
}

/* At small penalties there are so many jumps that their price alone is above the best score, so the
 * search starts from one fit at a floor. Noise keeps about 1 / (1 + u)^2 of its jumps at u natural
 * units. At this floor they cost about 2 n, where the best score is a little over n. If the result
 * does not rule out lower penalties after all, the whole path is searched. */
static fl_status choose_lambda2(const problem *p, double *lambda2)
{
    double floor = p->natural_lambda2 * (sqrt(p->price / 2) - 1);
    fl_best_penalty best = {0};
    bool settled = false;
    fl_status status = FL_OK;
    if (floor > 0 && isfinite(floor)) {
        fl_continuation fit;
        status = fl_continuation_open(p->ctx, p->series, NULL, p->sigma, false, &fit);
        if (status == FL_OK)
            status = fl_continuation_advance(&fit, floor);
        if (status == FL_OK)
            status = choose_fusion(p, &fit.segments, floor, &best);
        size_t jumps = fit.segments.n - fit.segments.n_groups;
        settled = fit.squares + best.score < p->price * (double)jumps;
        fl_continuation_close(&fit);
    }
    if (status == FL_OK && !settled)
        status = choose_fusion(p, p->series, 0, &best);
    *lambda2 = best.lambda;
    return status;
}

/* The best lambda1 on this fit, and what it adds to the loss at lambda1 = 0, with the price of the
 * segments left. Shrinking a level by u turns its squared residual e^2 into (e + u)^2. */
static fl_status choose_lambda1(const problem *p, const fl_continuation *fit, fl_best_penalty *best)
{
    size_t count = fit->segments.n;
    fl_knot *knots = fl_alloc(p->ctx, count, sizeof *knots);
    if (!knots)
        return FL_ENOMEM;
    for (size_t i = 0; i < count; i++) {
        double level = fl_continuation_level(fit, i), weight = fit->segments.w[i];
        double linear =
            2 * weight * (copysign(1, level) * fl_continuation_residual(fit, i) / p->sigma);
        double u = fabs(level) / p->sigma;
        knots[i] = (fl_knot){fmin(fabs(level), DBL_MAX), (linear + weight * u) * u, linear, weight};
    }
    fl_knot_search search = {.price = p->price, .unit = p->sigma, .margin = MARGIN};
    fl_status status = fl_knots_choose(p->ctx, &search, count, knots, best);
    fl_free(p->ctx, knots);
    return status;
}

/* Scores the fit at lambda1, or at the best one if that is NaN. `least_loss` bounds the score of
 * every later fit. */
static fl_status score_fit(const problem *p, const fl_continuation *fit, double lambda1,
                           fl_best_penalty *choice, double *least_loss)
{
    *least_loss = fl_continuation_loss(fit, isnan(lambda1) ? 0 : lambda1);
    *choice = (fl_best_penalty){.lambda = lambda1};
    fl_status status = FL_OK;
    if (isnan(lambda1))
        status = choose_lambda1(p, fit, choice);
    else
        for (size_t i = 0; i < fit->segments.n; i++)
            choice->score += fabs(fl_continuation_level(fit, i)) > lambda1 ? p->price : 0;
    choice->score += *least_loss;
    return status;
}

/* The values of lambda2 to search. With edge weights each is at least `ratio` times the last. */
typedef struct {
    double from, to, ratio;
} search_range;

/* A fit costs as much as it has segments, so the steps between fits grow with their number. */
static double next_lambda2(const problem *p, const fl_continuation *fit, double lambda1,
                           double ratio)
{
    double event = fl_continuation_next_event(fit, lambda1) * (1 + MARGIN);
    if (p->e)
        return fmax(event, fit->lambda * ratio);
    if (fit->segments.n <= FEW_SEGMENTS)
        return fmax(event, nextafter(fit->lambda, INFINITY));
    double step = fmin((double)fit->segments.n / 0x1p16, 0.5);
    return fmax(event, fit->lambda + step * fmax(fit->lambda, p->natural_lambda2));
}

/* Improves on the best penalties, whose score is NaN at first. */
static fl_status search_lambda2(const problem *p, fl_continuation *fit, double lambda1,
                                search_range range, fl_penalty *best, double *best_score)
{
    for (double lambda2 = range.from; lambda2 <= range.to && isfinite(lambda2);) {
        fl_best_penalty choice;
        double least_loss;
        FL_TRY(fl_continuation_advance(fit, lambda2));
        FL_TRY(score_fit(p, fit, lambda1, &choice, &least_loss));
        if (isnan(*best_score) || choice.score < *best_score) {
            *best_score = choice.score;
            *best = (fl_penalty){choice.lambda, lambda2};
        }
        if (range.from == range.to || !(least_loss < *best_score))
            break;
        lambda2 = next_lambda2(p, fit, lambda1, range.ratio);
    }
    return FL_OK;
}

/* A lambda2 at which even the heaviest edge hardly smooths the noise. */
static double least_useful_lambda2(const problem *p)
{
    double heaviest = 0;
    for (size_t g = 0; g < p->series->n_groups; g++)
        for (size_t i = fl_group_start(p->series, g) + 1; i < fl_group_start(p->series, g + 1); i++)
            heaviest = p->e[i - 1] > heaviest ? p->e[i - 1] : heaviest;
    double lambda2 = p->natural_lambda2 / 16 / (heaviest > 0 ? heaviest : 1);
    return fmin(fmax(lambda2, DBL_MIN), DBL_MAX);
}

/* With edge weights every fit starts from the samples and is costly. So a coarse search that
 * doubles lambda2 comes first, and then a fine one around its best. */
static fl_status choose_by_continuation(const problem *p, fl_penalty *penalties)
{
    const fl_penalty given = *penalties;
    search_range range = {given.lambda2, given.lambda2, 2};
    if (isnan(given.lambda2))
        range = (search_range){p->e ? least_useful_lambda2(p) : 0, INFINITY, 2};
    double score = NAN;
    fl_continuation fit;
    fl_status status = fl_continuation_open(p->ctx, p->series, p->e, p->sigma, false, &fit);
    if (status == FL_OK)
        status = search_lambda2(p, &fit, given.lambda1, range, penalties, &score);
    range = (search_range){penalties->lambda2 / 2, penalties->lambda2 * 2, exp2(1.0 / 16)};
    if (status == FL_OK && p->e && isnan(given.lambda2))
        status = search_lambda2(p, &fit, given.lambda1, range, penalties, &score);
    fl_continuation_close(&fit);
    return status;
}

/* With edge weights lambda2 has no natural unit, so the grid is placed around BIC's choice. That is
 * a few times too large for the least error, but AIC's choice is near 0 on tied data. */
static fl_status cross_validate(const problem *p, fl_penalty *penalties)
{
    fl_penalty centre = {0, p->e ? penalties->lambda2 : p->natural_lambda2};
    if (p->e && isnan(centre.lambda2))
        FL_TRY(choose_by_continuation(p, &centre));
    return fl_flsa_cross_validate(p->ctx, p->series, p->e, p->sigma,
                                  centre.lambda2 / (p->e ? 32 : 4), penalties);
}

fl_status fl_flsa_tune(const fl_context *ctx, const fl_series *series, const double *e,
                       fl_flsa_criterion criterion, double sigma, fl_penalty *penalties)
{
    if (sigma == 0 || !(isnan(penalties->lambda1) || isnan(penalties->lambda2))) {
        *penalties = (fl_penalty){fmax(penalties->lambda1, 0), fmax(penalties->lambda2, 0)};
        return FL_OK;
    }
    problem p = {.ctx = ctx,
                 .series = series,
                 .e = penalties->lambda2 == 0 ? NULL : e,
                 .sigma = sigma,
                 .price = criterion == FL_FLSA_AIC ? 2 : log((double)series->n),
                 .natural_lambda2 = sigma * fl_weight_scale(series)};
    if (criterion == FL_FLSA_CV)
        return cross_validate(&p, penalties);
    return penalties->lambda1 == 0 && !p.e ? choose_lambda2(&p, &penalties->lambda2)
                                           : choose_by_continuation(&p, penalties);
}
