#include "core/segment/changes/factor.h"

/* A change is expected to be about so many standard errors, or if that is more, so many sigmas. */
static const double ERRORS = 4, SIGMAS = 2;
/* The prior's standard deviation for the log of the ratio of two variances. */
static const double LOG_RATIO = 2;

/* In nats. An alternative that costs this much more than the best adds nothing to their sum. */
static const double FAR_BEHIND = 25;

/* How far apart the two beliefs put the level and the slope, with the covariances of that. And what
 * their agreeing on the wave adds to the squares, and multiplies the determinant by. */
typedef struct {
    double level, slope, ll, ls, ss;
    double squares, determinant;
} mismatch;

/* The beliefs' covariances are multiplied by a and b. Without a slope, its variance is 1, which
 * leaves the determinant as it is. */
static inline mismatch mismatch_of(const fl_change_problem *problem, const fl_belief *before,
                                   double a, const fl_belief *after, double b)
{
    return (mismatch){after->level - before->level,
                      after->slope - before->slope,
                      a * before->ll + b * after->ll,
                      a * before->ls + b * after->ls,
                      fl_has_slope(problem) ? a * before->ss + b * after->ss : 1,
                      0,
                      1};
}

/* Conditions on one wave. Both beliefs include its prior, so that is divided out once, which is to
 * observe a wave of 0 with minus its variance. */
static void tie_waves(double prior, const fl_belief *before, const fl_belief *after, mismatch *m)
{
    double apart = after->wave - before->wave, variance = before->ww + after->ww;
    double l = before->lw + after->lw, s = before->sw + after->sw, share = before->ww / variance;
    double wave = before->wave + share * apart, rest = before->ww * (1 - share) - prior;
    double lw = share * l - before->lw, sw = share * s - before->sw;
    double first = 1 / variance, second = 1 / rest;
    m->level -= l * apart * first + lw * wave * second;
    m->slope -= s * apart * first + sw * wave * second;
    m->ll -= l * l * first + lw * lw * second;
    m->ls -= l * s * first + lw * sw * second;
    m->ss -= s * s * first + sw * sw * second;
    m->squares = apart * apart * first + wave * wave * second;
    m->determinant = -variance * rest / (prior * prior);
}

static double determinant_of(double ll, double ls, double ss)
{
    double determinant = ll * ss - ls * ls, rounding = 1e-14 * ll * ss;
    return determinant > rounding ? determinant : rounding;
}

/* Completes the squares and the determinant, if the level and the slope move by these variances. */
__attribute__((always_inline)) static inline mismatch allow(mismatch m, double jump, double bend)
{
    double ll = m.ll + jump, determinant = determinant_of(ll, m.ls, m.ss + bend);
    double rest = m.slope * ll - m.level * m.ls;
    m.squares += (m.level * m.level * determinant + rest * rest) / (determinant * ll);
    m.determinant *= determinant;
    return m;
}

/* The same with the priors for a set of changes, where the noise has this variance and the
 * covariances are in units of `unit`. A prior also widens with its estimate, for heavy tails. */
__attribute__((always_inline)) static inline mismatch allow_changes(mismatch m, unsigned set,
                                                                    double noise, double unit)
{
    double level = m.level, slope = m.slope, ll = m.ll, ss = m.ss;
    double width = ERRORS * ERRORS + SIGMAS * SIGMAS * noise / m.ll;
    if (set == FL_CHANGE_LEVEL)
        level -= m.slope * m.ls / m.ss, ll = determinant_of(m.ll, m.ls, m.ss) / m.ss;
    if (set == FL_CHANGE_SLOPE)
        slope -= m.level * m.ls / m.ll, ss = determinant_of(m.ll, m.ls, m.ss) / m.ll;
    return allow(m, set & FL_CHANGE_LEVEL ? width * ll + level * level / unit : 0,
                 set & FL_CHANGE_SLOPE ? width * ss + slope * slope / unit : 0);
}

/* A likelihood, as exp(-cost) / sqrt(determinant), which saves a logarithm. */
typedef struct {
    double cost, determinant;
} likelihood;

/* The two sides with one variance. */
typedef struct {
    mismatch apart;
    double squares, count;
    likelihood unchanged;
} pooled;

static inline likelihood pooled_likelihood(const fl_change_problem *problem, const pooled *p,
                                           mismatch m)
{
    double squares = p->squares + m.squares;
    return (likelihood){fl_squares_cost(problem, squares > 0 ? squares : 0, p->count),
                        m.determinant};
}

__attribute__((always_inline)) static inline pooled
pool(const fl_change_problem *problem, const fl_belief *before, const fl_belief *after)
{
    pooled p = {.apart = mismatch_of(problem, before, 1, after, 1),
                .squares = before->squares + after->squares,
                .count = before->count + after->count + 1 + fl_has_slope(problem)};
    if (problem->disturbance.share > 0)
        tie_waves(fl_wave_variance(&problem->disturbance), before, after, &p.apart);
    double others = (double)problem->view.series.n - p.count - 2;
    if (!fl_may_change(problem, FL_CHANGE_NOISE) && others > 0) {
        /* The samples outside these two segments have this variance too. */
        p.squares += others * problem->variance;
        p.count += others;
    }
    p.unchanged = pooled_likelihood(problem, &p, allow(p.apart, 0, 0));
    return p;
}

/* The log of the mean of the alternatives' ratios to the likelihood of no change. */
static double log_mean_ratio(size_t count, const likelihood *alternatives, likelihood unchanged)
{
    double least = INFINITY, sum = 0;
    for (size_t k = 0; k < count; k++)
        least = alternatives[k].cost < least ? alternatives[k].cost : least;
    for (size_t k = 0; k < count; k++)
        if (alternatives[k].cost < least + FAR_BEHIND)
            sum += sqrt(unchanged.determinant / alternatives[k].determinant) *
                   (alternatives[k].cost > least ? exp(least - alternatives[k].cost) : 1);
    return count > 0 ? unchanged.cost - least + log(sum / (double)count) : 0;
}

static double own_variance(const fl_change_problem *problem, const fl_belief *side)
{
    return side->count > 0 ? fl_likeliest_variance(problem, side->squares, side->count)
                           : problem->variance;
}

static double own_costs(const fl_change_problem *problem, const fl_belief *before,
                        const fl_belief *after)
{
    return fl_squares_cost(problem, before->squares, before->count) +
           fl_squares_cost(problem, after->squares, after->count);
}

double fl_change_factor(const fl_change_problem *problem, const fl_belief *before,
                        const fl_belief *after)
{
    static const unsigned sets[] = {0, FL_CHANGE_LEVEL, FL_CHANGE_SLOPE,
                                    FL_CHANGE_LEVEL | FL_CHANGE_SLOPE};
    pooled p = pool(problem, before, after);
    double noise = fl_noise_variance(&problem->disturbance);
    double unit = fl_likeliest_variance(problem, p.squares, p.count);
    likelihood alternatives[7];
    size_t count = 0;
    for (size_t k = 1; k < 4; k++)
        if (!(sets[k] & ~problem->changes))
            alternatives[count++] =
                pooled_likelihood(problem, &p, allow_changes(p.apart, sets[k], noise, unit));
    if (fl_may_change(problem, FL_CHANGE_NOISE) && before->count > 0 && after->count > 0) {
        double both = before->count + after->count, cost = own_costs(problem, before, after);
        /* Squares that vary more than a normal noise's say less: a quasi-likelihood. */
        if (problem->dispersion > 1)
            cost +=
                (fl_squares_cost(problem, p.squares, both) - cost) * (1 - 1 / problem->dispersion);
        double information = before->count * after->count / (2 * both * problem->dispersion);
        double occam = 1 + LOG_RATIO * LOG_RATIO * information;
        /* In the pooled variance's unit, as the other determinants are. */
        mismatch apart = mismatch_of(problem, before, own_variance(problem, before), after,
                                     own_variance(problem, after));
        cost += (p.count - both) * log(unit) / 2;
        occam /= fl_has_slope(problem) ? unit * unit : unit;
        for (size_t k = 0; k < 4; k++)
            if (!(sets[k] & ~problem->changes)) {
                mismatch m =
                    k > 0 ? allow_changes(apart, sets[k], noise * unit, 1) : allow(apart, 0, 0);
                alternatives[count++] = (likelihood){cost + m.squares / 2, m.determinant * occam};
            }
    }
    for (size_t k = 0; problem->inflation > 1 && k < count; k++)
        alternatives[k].cost =
            p.unchanged.cost + (alternatives[k].cost - p.unchanged.cost) / problem->inflation;
    return log_mean_ratio(count, alternatives, p.unchanged);
}

double fl_diffuse_factor(const fl_change_problem *problem, const fl_belief *before,
                         const fl_belief *after)
{
    pooled p = pool(problem, before, after);
    double jump = fl_may_change(problem, FL_CHANGE_LEVEL) ? FL_DIFFUSE : 0;
    double bend = fl_may_change(problem, FL_CHANGE_SLOPE) ? FL_DIFFUSE : 0;
    likelihood changed = pooled_likelihood(problem, &p, allow(p.apart, jump, bend));
    if (fl_may_change(problem, FL_CHANGE_NOISE)) {
        double later = own_variance(problem, after);
        mismatch m =
            allow(mismatch_of(problem, before, own_variance(problem, before), after, later),
                  jump * later, bend * later);
        changed = (likelihood){own_costs(problem, before, after) + m.squares / 2, m.determinant};
    }
    return log_mean_ratio(1, &changed, p.unchanged);
}
