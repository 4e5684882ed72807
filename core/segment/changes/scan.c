#include "core/segment/changes/scan.h"

#include <string.h>

#include "core/segment/changes/factor.h"
#include "core/segment/jumps/interval.h"

/* The places of a grid. Three of its cells make the next, so DEPTH grids reach any sample. */
enum { COARSE = 14, FINE = 28, DEPTH = 13, BINS = 1024 };
/* In nats. A hint stays unless a place is this much better, so that the search settles. */
static const double BETTER = 0.3;
/* A place between those of a grid is seldom so many nats better than they are, unless it is a jump
 * that was proposed already. */
static const double GRID_ERROR = 2;
/* The median of a posterior with two modes may lie between them, this far below the higher. */
static const double TROUGH = 2;
/* A cell with less of the mass is left out of an interval. */
static const double NEGLIGIBLE = 1e-5;

/* Places first to last, whose log Bayes factor is about that at `place`. */
typedef struct {
    size_t first, last, place;
    double factor, mass;
} cell;

typedef struct {
    const fl_change_problem *problem;
    size_t grid, count;
    cell cells[FINE * DEPTH];
    size_t hint, place; /* the latter is the best so far */
    double factor, bonus;
    fl_belief before, after; /* at the best place */
} grid_search;

/* Fewer readings would be outliers. A broken line may bend at each. */
static size_t fewest_readings(const fl_change_problem *problem)
{
    return problem->changes == FL_CHANGE_SLOPE ? 1 : 3;
}

bool fl_is_long_enough(const fl_change_problem *problem, size_t start, size_t end)
{
    const uint32_t *first = problem->first_sample;
    return end >= start + fewest_readings(problem) &&
           (first ? first[end] - first[start] : end - start) >= problem->min_length;
}

/* The window's beliefs have taken in all but samples start to end - 1. Lists the cells of places
 * low to high, in order. */
static fl_status refine_grid(grid_search *s, fl_change_window window, size_t low, size_t high)
{
    const fl_change_problem *problem = s->problem;
    size_t places = high - low + 1, count = places < s->grid ? places : s->grid, best = 0;
    cell cells[FINE];
    fl_belief before[FINE], after[FINE];
    for (size_t k = 0; k < count; k++) {
        size_t first = low + places * k / count, last = low + places * (k + 1) / count - 1;
        size_t place = s->place >= first && s->place <= last ? s->place : (first + last) / 2;
        cells[k] = (cell){first, last, place, 0, 0};
        before[k] = k > 0 ? before[k - 1] : window.before;
        FL_TRY(fl_belief_run(problem, k > 0 ? cells[k - 1].place : window.start, place, false, NULL,
                             &before[k]));
        fl_belief_move(problem, place, &before[k]);
    }
    for (size_t k = count; k-- > 0;) {
        size_t place = cells[k].place;
        after[k] = k + 1 < count ? after[k + 1] : window.after;
        FL_TRY(fl_belief_run(problem, place, k + 1 < count ? cells[k + 1].place : window.end, true,
                             NULL, &after[k]));
        fl_belief_move(problem, place, &after[k]);
        double factor = fl_change_factor(problem, &before[k], &after[k]);
        cells[k].factor = factor = isnan(factor) ? -INFINITY : factor;
        double bonus = place == s->hint ? BETTER : 0;
        if (k + 1 == count || factor >= cells[best].factor)
            best = k;
        if (factor + bonus > s->factor + s->bonus) {
            s->place = place, s->factor = factor, s->bonus = bonus;
            s->before = before[k], s->after = after[k];
        }
    }
    size_t from = best - (best > 0), to = best + (best + 1 < count);
    bool level = from < best && best < to && !window.fine &&
                 2 * cells[best].factor - cells[from].factor - cells[to].factor < BETTER;
    bool done = count == places || level ||
                cells[best].factor + log((double)places) < window.bound - GRID_ERROR;
    for (size_t k = 0; k < count; k++) {
        if (done || k < from || k > to) {
            s->cells[s->count++] = cells[k];
        } else if (k == from) {
            if (from > 0)
                window.start = cells[from - 1].place, window.before = before[from - 1];
            if (to + 1 < count)
                window.end = cells[to + 1].place, window.after = after[to + 1];
            FL_TRY(refine_grid(s, window, cells[from].first, cells[to].last));
        }
    }
    return FL_OK;
}

static double places_of(const cell *c)
{
    return (double)(c->last - c->first + 1);
}

/* The median errs less than the mode where the posterior is wide. */
static size_t middle_place(const grid_search *s, double total)
{
    const cell *c = s->cells;
    double below = total / 2;
    while (c + 1 < s->cells + s->count && below > c->mass)
        below -= c++->mass;
    if (c->factor < s->factor - TROUGH)
        return s->place;
    return c->first + (size_t)fmin(below / c->mass * places_of(c), places_of(c) - 1);
}

static void find_interval(const grid_search *s, double total, fl_cut *found)
{
    size_t low = found->start, high = low;
    for (const cell *c = s->cells; c < s->cells + s->count; c++)
        if (c->mass > NEGLIGIBLE * total) {
            low = c->first < low ? c->first : low;
            high = c->last > high ? c->last : high;
        }
    size_t width = (high - low) / BINS + 1, bins = (high - low) / width + 1;
    double mass[BINS];
    memset(mass, 0, bins * sizeof *mass);
    for (const cell *c = s->cells; c < s->cells + s->count; c++)
        for (size_t i = c->first > low ? c->first : low, next; i <= c->last && i <= high;
             i = next) {
            size_t bin = (i - low) / width;
            next = low + (bin + 1) * width <= c->last ? low + (bin + 1) * width : c->last + 1;
            mass[bin] += c->mass * (double)(next - i) / places_of(c);
        }
    fl_interval run = fl_credible_interval(bins, mass, (found->start - low) / width);
    size_t last = low + (run.high + 1) * width - 1;
    found->low = (uint32_t)(low + run.low * width);
    found->high = (uint32_t)(last < high ? last : high);
}

fl_status fl_scan_window(const fl_change_problem *problem, const fl_change_window *window,
                         fl_cut *found, double *variance)
{
    size_t low = window->start + 1, high = window->end - 1;
    while (low <= high && !fl_is_long_enough(problem, window->start, low))
        low++;
    while (low <= high && !fl_is_long_enough(problem, high, window->end))
        high--;
    found->evidence = -INFINITY;
    if (low > high)
        return FL_OK;
    grid_search s;
    s.problem = problem, s.grid = window->fine ? FINE : COARSE, s.count = 0;
    s.place = s.hint = window->hint, s.factor = -INFINITY, s.bonus = 0;
    s.before = window->before, s.after = window->after;
    FL_TRY(refine_grid(&s, *window, low, high));
    if (s.count == 0 || !isfinite(s.factor))
        return FL_OK;
    double total = 0;
    for (cell *c = s.cells; c < s.cells + s.count; c++)
        total += c->mass = c->factor > s.factor - 30 ? places_of(c) * exp(c->factor - s.factor) : 0;
    found->start = (uint32_t)(window->fine ? middle_place(&s, total) : s.place);
    found->spread = log(total);
    found->evidence = s.factor + found->spread;
    /* Models are compared by their plain likelihoods, whatever the dispersion and inflation of
     * each. */
    fl_change_problem plain = *problem;
    plain.dispersion = plain.inflation = 1;
    double factor = problem->dispersion * problem->inflation > 1
                        ? fl_change_factor(&plain, &s.before, &s.after)
                        : s.factor;
    found->cost = fl_diffuse_factor(problem, &s.before, &s.after) - factor - found->spread;
    if (s.after.count > 0)
        found->variance = fl_likeliest_variance(problem, s.after.squares, s.after.count);
    if (s.before.count > 0)
        *variance = fl_likeliest_variance(problem, s.before.squares, s.before.count);
    if (window->fine)
        find_interval(&s, total, found);
    return FL_OK;
}
