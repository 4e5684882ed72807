/* A quicksort that scores each pivot, and skips any range that cannot hold a better score. A score
 * in a range is at least the loss at its start plus the price of all the knots after it. */
#include "core/signal/knots.h"

#include <math.h>

#include "core/base/random.h"
#include "core/base/select.h"

enum { LEAST_TO_POLL = 1 << 14 };

FL_DEFINE_MOVE_BELOW(move_knots_below, fl_knot, item.at)

typedef struct {
    double count, reached, linear, quadratic;
} knot_total;

typedef struct {
    fl_knot *knots;
    size_t count;
    double reached_before; /* the loss of the knots before the range */
    knot_total after;
    double least_loss;
} range;

typedef struct {
    const fl_context *ctx;
    fl_knot_search search;
    fl_random random;
    fl_best_penalty best;
} searcher;

static knot_total add_knots(knot_total total, size_t count, const fl_knot *knots)
{
    total.count += (double)count;
    for (size_t i = 0; i < count; i++) {
        total.reached += knots[i].reached;
        total.linear += knots[i].linear;
        total.quadratic += knots[i].quadratic;
    }
    return total;
}

static double loss_ahead(const searcher *s, knot_total ahead, double lambda)
{
    double u = lambda / s->search.unit;
    return lambda > 0 && ahead.count > 0 ? (ahead.linear + ahead.quadratic * u) * u : 0;
}

/* Scores one knot of the range. Gives the knots below and above it, without those that tie. */
static void split(searcher *s, const range *whole, range *low, range *high)
{
    fl_knot *knots = whole->knots;
    double pivot = knots[fl_random_below(&s->random, whole->count)].at;
    double lambda = pivot * (1 + s->search.margin);
    size_t passed = move_knots_below(whole->count, knots, lambda, true);
    size_t lower = move_knots_below(passed, knots, pivot * (1 - s->search.margin), false);

    knot_total ahead = add_knots(whole->after, whole->count - passed, knots + passed);
    double reached =
        add_knots((knot_total){.reached = whole->reached_before}, passed, knots).reached;
    double loss = reached + loss_ahead(s, ahead, lambda);
    double score = loss + s->search.price * ahead.count;
    if (score < s->best.score && isfinite(lambda))
        s->best = (fl_best_penalty){lambda, score};

    *low = *whole;
    low->count = lower;
    low->after = add_knots(ahead, passed - lower, knots + lower);
    *high = (range){knots + passed, whole->count - passed, reached, whole->after, loss};
}

/* Recursing only into the shorter side bounds the depth. */
static fl_status search_range(searcher *s, range r)
{
    while (r.count > 0 && r.least_loss + s->search.price * r.after.count < s->best.score) {
        if (r.count >= LEAST_TO_POLL && fl_should_stop(s->ctx))
            return FL_ESTOPPED;
        range low, high;
        split(s, &r, &low, &high);
        FL_TRY(search_range(s, low.count < high.count ? low : high));
        r = low.count < high.count ? high : low;
    }
    return FL_OK;
}

fl_status fl_knots_choose(const fl_context *ctx, const fl_knot_search *search, size_t count,
                          fl_knot *knots, fl_best_penalty *best)
{
    searcher s = {.ctx = ctx, .search = *search, .random = fl_random_stream(0, 0)};
    double loss = loss_ahead(&s, add_knots((knot_total){0}, count, knots), search->floor);
    s.best = (fl_best_penalty){search->floor, loss + search->price * (double)count};
    fl_status status =
        search_range(&s, (range){.knots = knots, .count = count, .least_loss = loss});
    *best = s.best;
    return status;
}
