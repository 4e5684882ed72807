/* The posterior of a jump's place and size is taken between its neighbours. Its probability weighs
 * it against none, and it and each neighbour against one jump or none in place of the two. */
#include "core/segment/report/assess.h"

#include "core/base/select.h"
#include "core/segment/jumps/interval.h"

/* Places whose gain is so many nats below the best have no mass, which saves their exponentials. */
static const double NEGLIGIBLE = 16;
/* Two neighbours with higher log-odds than this are not weighed against one jump or none. */
static const double CERTAIN = 60;
/* A jump's error allows for a fainter jump hidden beside it, but by at most so many variances of
 * the segment's level. Otherwise one sample of a ramp would swamp the error. */
static const double FAR_OFF = 16;
/* A hidden jump is sought at so many evenly spaced places in a segment, to save time. */
enum { HIDING_PLACES = 64 };
/* The typical size is the median of at most so many jumps. */
enum { PROBES = 255 };

/* A jump comes at this rate, with a Cauchy size of this width. But sizes under half the width are
 * only so common, as a share of what that would have. */
typedef struct {
    double rate, width, small;
} jump_prior;

/* The odds of a jump at places `low` to `high`, against none, are exp(top) mass[place]. */
typedef struct {
    double *mass;
    size_t low, high;
    double top;
} posterior;

/* The odds of a jump at a scanned place, over exp(top). By Laplace's method, which levels off where
 * the data say less than the prior does. */
static double odds_at(const fl_scanner *scanner, const jump_prior *prior, size_t place, double top)
{
    double size = scanner->size[place] / prior->width;
    double occam = 1 / sqrt(1 + M_PI_2 * scanner->precision[place] * prior->width * prior->width);
    double rate = fabs(size) < 0.5 ? prior->rate * prior->small : prior->rate;
    return rate * exp(fl_scan_gain(scanner, place) - top) * occam / (1 + size * size);
}

static void weigh_places(const fl_scanner *scanner, const jump_prior *prior,
                         const fl_cursor *window, size_t place, posterior *out)
{
    double top = 0;
    for (size_t i = window->start + 1; i < window->end; i++)
        top = fl_scan_gain(scanner, i) > top ? fl_scan_gain(scanner, i) : top;
    size_t low = window->start + 1, high = window->end - 1;
    while (low < place && fl_scan_gain(scanner, low) < top - NEGLIGIBLE)
        low++;
    while (high > place && fl_scan_gain(scanner, high) < top - NEGLIGIBLE)
        high--;
    *out = (posterior){out->mass, low, high, top};
    for (size_t i = low; i <= high; i++)
        out->mass[i] =
            fl_scan_gain(scanner, i) < top - NEGLIGIBLE ? 0 : odds_at(scanner, prior, i, top);
}

static double log_odds_of(const posterior *p, size_t from, size_t to)
{
    double sum = 0;
    for (size_t i = from > p->low ? from : p->low; i <= to && i <= p->high; i++)
        sum += p->mass[i];
    return p->top + log(sum);
}

/* The mean squared distance of the size from the one reported, over all places. */
static double variance_about(const fl_scanner *scanner, const posterior *p, double size)
{
    double total = 0, squares = 0;
    for (size_t i = p->low; i <= p->high; i++) {
        double mass = scanner->precision[i] > 0 ? p->mass[i] : 0, off = scanner->size[i] - size;
        total += mass;
        squares += mass > 0 ? mass * (off * off + 1 / scanner->precision[i]) : 0;
    }
    return squares / total;
}

/* The mean squared distance from a segment's level to the true level at each of its ends, if it
 * hides a jump that is too faint to report. */
typedef struct {
    double start, end;
} hidden_error;

static fl_status weigh_hidden(const fl_scanner *scanner, const jump_prior *prior,
                              const fl_cursor *at, hidden_error *out)
{
    *out = (hidden_error){0};
    size_t length = at->end - at->start, stride = length / HIDING_PLACES + 1;
    /* Under a drift, a jump's size rests on the samples near it. */
    if (length < 2 || fl_has(&scanner->candidate->model, FL_WALK | FL_SLOPE))
        return FL_OK;
    FL_TRY(fl_scan(scanner, at));
    double top = 0;
    for (size_t i = at->start + 1 + stride / 2; i < at->end; i += stride)
        top = fmax(top, fl_scan_gain(scanner, i));
    double total = exp(-top), far = FAR_OFF / (4 * scanner->precision[at->start + length / 2]);
    for (size_t i = at->start + 1 + stride / 2; i < at->end; i += stride) {
        double odds = (double)stride * odds_at(scanner, prior, i, top);
        double early = (double)(i - at->start) / (double)length, size = scanner->size[i];
        double squared = size * size + 1 / (scanner->precision[i] + pow(prior->width, -2));
        total += odds;
        out->start += odds * fmin(squared * (1 - early) * (1 - early), far);
        out->end += odds * fmin(squared * early * early, far);
    }
    *out = (hidden_error){out->start / total, out->end / total};
    return FL_OK;
}

/* A sample that seems to lie on one side of a jump may be an outlier on the other, at odds of
 * `wild`. That bounds the ratio of neighbouring places' masses. */
static fl_interval interval_of(const fl_scanner *scanner, posterior *p, size_t place, double wild)
{
    double *mass = p->mass, largest = 0;
    for (size_t i = p->low; wild > 0 && i <= p->high; i++) {
        double change = i > p->low ? fl_scan_gain(scanner, i) - fl_scan_gain(scanner, i - 1) : 0;
        double ratio = exp(-fabs(change));
        mass[i] = i > p->low
                      ? mass[i - 1] + copysign(log((1 + wild * ratio) / (ratio + wild)), change)
                      : 0;
        largest = fmax(largest, mass[i]);
    }
    for (size_t i = p->low; wild > 0 && i <= p->high; i++)
        mass[i] = exp(mass[i] - largest);
    fl_interval found = fl_credible_interval(p->high + 1 - p->low, mass + p->low, place - p->low);
    return (fl_interval){p->low + found.low, p->low + found.high};
}

/* What is known of a jump once its own window is scanned. */
typedef struct {
    size_t start, place; /* of the segment before it, and of its own */
    double log_odds;     /* of a jump anywhere between its neighbours */
    double gain;         /* at its own place */
} scanned_jump;

/* Lowers the probabilities of two neighbours by the odds of one jump or none in their stead. One
 * jump stands for the nearer of them. */
static fl_status weigh_pair(const fl_scanner *scanner, const jump_prior *prior,
                            const scanned_jump *first, const scanned_jump *second,
                            const fl_cursor *at, posterior *p, double *probability)
{
    fl_cursor window = {at->first, at->limit, first->start, at->end};
    if (fl_should_stop(scanner->ctx))
        return FL_ESTOPPED;
    FL_TRY(fl_scan(scanner, &window));
    weigh_places(scanner, prior, &window, first->place, p);
    size_t middle = (first->place + second->place - 1) / 2;
    double early = log_odds_of(p, 0, middle), late = log_odds_of(p, middle + 1, at->end);
    /* Each scan has its own noise, so the taller jump's gain is taken from this one. */
    const scanned_jump *taller = first->gain > second->gain ? first : second;
    double both =
        fl_scan_gain(scanner, taller->place) - taller->gain + first->log_odds + second->log_odds;
    double most = fmax(fmax(early, late), fmax(both, 0));
    early = exp(early - most), late = exp(late - most), both = exp(both - most);
    double total = exp(-most) + early + late + both;
    probability[0] = fmin(probability[0], (both + early) / total);
    probability[1] = fmin(probability[1], (both + late) / total);
    return FL_OK;
}

static jump_prior prior_of(const fl_draft *draft, size_t count)
{
    const double *level = draft->candidate->level;
    /* As if one jump of three sigmas had been seen too. */
    double sizes[PROBES + 1] = {3 * sqrt(draft->noise + draft->data->floor)};
    size_t probed = 1, k = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        if (at.start > at.first && k++ % (count / PROBES + 1) == 0)
            sizes[probed++] = fabs(level[at.start] - level[at.start - 1]);
    double width = fmax(fl_select(probed, sizes, probed / 2), sqrt(draft->data->floor)), small = 0;
    for (k = 0; k < probed; k++)
        small += sizes[k] < width / 2;
    /* A jump is no evidence for its own rate or size, so one counts as half. Small ones are also
     * the likeliest to be missed, so their share is taken half way to the Cauchy's, in logarithms.
     */
    small = fmax(small - 0.5, 0.5) / (M_2_PI * atan(0.5) * (double)probed);
    return (jump_prior){((double)count - 0.5) / (double)draft->data->series.n, width,
                        sqrt(fmin(small, 1))};
}

fl_status fl_assess_jumps(const fl_scanner *scanner, const fl_draft *draft, const fl_jumps *jumps)
{
    FL_SCRATCH(scratch, scanner->ctx);
    const double *level = draft->candidate->level;
    posterior p = {.mass = fl_scratch_take(&scratch, draft->data->series.n, sizeof *p.mass)};
    if (!p.mass)
        return FL_ENOMEM;
    jump_prior prior = prior_of(draft, jumps->count);
    scanned_jump before = {0};
    hidden_error within = {0};
    size_t k = 0, start = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at); start = at.start) {
        size_t place = at.start, row = k;
        k += place > at.first;
        double unseen = within.end;
        within = (hidden_error){0};
        if (!draft->candidate->model.recurring && at.end - at.start < at.limit - at.first)
            FL_TRY(weigh_hidden(scanner, &prior, &at, &within));
        if (place == at.first || fl_is_switch(draft->candidate, place))
            continue;
        if (fl_should_stop_across(scanner->ctx, start, place, FL_SCANNED_PER_POLL))
            return FL_ESTOPPED;
        fl_cursor window = {at.first, at.limit, start, at.end};
        FL_TRY(fl_scan(scanner, &window));
        weigh_places(scanner, &prior, &window, place, &p);
        scanned_jump own = {start, place, log_odds_of(&p, 0, at.end), fl_scan_gain(scanner, place)};
        double size = level[place] - level[start];
        double waves =
            fl_draft_wave_error(draft, place - start) + fl_draft_wave_error(draft, at.end - place);
        jumps->std_error[row] =
            sqrt(variance_about(scanner, &p, size) + unseen + within.start + waves);
        /* Waves could make a part of the gain. */
        double from_waves = own.gain * (1 - 1 / (1 + waves * scanner->precision[place]));
        double wild = fl_draft_outlier_odds(draft, size * size / fl_draft_variance(draft, place));
        fl_interval found = interval_of(scanner, &p, place, wild);
        jumps->index[row] = (uint32_t)place;
        jumps->low[row] = (uint32_t)found.low;
        jumps->high[row] = (uint32_t)found.high;
        jumps->probability[row] = 1 / (1 + exp(from_waves - own.log_odds));
        if (before.place == start && start > at.first &&
            fmin(before.log_odds, own.log_odds) < CERTAIN)
            FL_TRY(
                weigh_pair(scanner, &prior, &before, &own, &at, &p, jumps->probability + row - 1));
        before = own;
    }
    return FL_OK;
}
