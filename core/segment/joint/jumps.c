#include "core/segment/joint/jumps.h"

#include <string.h>

#include "core/segment/joint/evidence.h"
#include "core/segment/joint/search.h"
#include "core/segment/jumps/interval.h"
#include "core/segment/jumps/thin.h"

/* Far from the jump, neighbouring places share one value: one more for so many places. */
enum { FINE = 32 };
/* In standard errors. A smaller change may be noise, so it does not meet min_jump. */
static const double TAKES_PART = 3;

/* The posterior of a jump's place, from `low` to before `high`. */
typedef struct {
    fl_joint_window window;
    double *mass; /* of each sample, relative to the likeliest */
    size_t low, high;
    fl_peak peak;
} posterior;

static fl_status start_posterior(fl_scratch *scratch, const fl_panel *panel, posterior *p)
{
    p->mass = fl_scratch_take(scratch, panel->n, sizeof *p->mass);
    return p->mass ? fl_window_init(scratch, panel, panel->options->min_length, &p->window)
                   : FL_ENOMEM;
}

/* Of boundary k, given the others. */
static fl_status find_posterior(posterior *p, const fl_boundaries *boundaries, size_t k)
{
    fl_joint_window *window = &p->window;
    size_t place = boundaries->at[k];
    fl_window_open(window, boundaries->at[k - 1], boundaries->at[k + 1]);
    double own = p->mass[place] = fl_window_evidence(window, place), top = own, total = 0;
    p->low = place, p->high = place + 1;
    while (p->low > window->first && p->mass[p->low] > top - FL_NEGLIGIBLE) {
        double evidence = fl_window_evidence(window, p->low - 1);
        for (size_t left = 1 + (place - p->low) / FINE; left > 0 && p->low > window->first; left--)
            p->mass[--p->low] = evidence;
        top = fmax(top, evidence);
    }
    while (p->high <= window->last &&
           (p->high == place + 1 || p->mass[p->high - 1] > top - FL_NEGLIGIBLE)) {
        double evidence = fl_window_evidence(window, p->high);
        for (size_t left = 1 + (p->high - place) / FINE; left > 0 && p->high <= window->last;
             left--)
            p->mass[p->high++] = evidence;
        top = fmax(top, evidence);
    }
    for (size_t i = p->low; i < p->high; i++)
        total += p->mass[i] = exp(p->mass[i] - top);
    p->peak = (fl_peak){place, own, log(total) + top - own};
    return fl_window_should_stop(window) ? FL_ESTOPPED : FL_OK;
}

fl_status fl_centre_jumps(const fl_panel *panel, fl_boundaries *boundaries)
{
    FL_SCRATCH(scratch, panel->ctx);
    posterior p;
    FL_TRY(start_posterior(&scratch, panel, &p));
    for (size_t k = 1; k < boundaries->segments; k++) {
        if (panel->starts_group[boundaries->at[k]])
            continue;
        FL_TRY(find_posterior(&p, boundaries, k));
        double half = 0;
        for (size_t i = p.low; i < p.high; i++)
            half += p.mass[i] / 2;
        /* On a tie the later place wins, so that a missing sample joins the segment before it. */
        size_t median = p.low;
        while (median + 1 < p.high && (half -= p.mass[median]) > -1e-9)
            median++;
        boundaries->at[k] = (uint32_t)median;
    }
    return FL_OK;
}

static double log_rate_of(const fl_panel *panel, const fl_boundaries *boundaries)
{
    return fl_log_rate(panel, boundaries->segments - panel->n_groups);
}

fl_status fl_weigh_jumps(const fl_panel *panel, const fl_boundaries *boundaries,
                         const fl_jumps *jumps)
{
    FL_SCRATCH(scratch, panel->ctx);
    posterior p;
    FL_TRY(start_posterior(&scratch, panel, &p));
    const uint32_t *at = boundaries->at;
    double rate = log_rate_of(panel, boundaries);
    fl_peak before = {0};
    for (size_t k = 1, j = 0; k < boundaries->segments; k++) {
        if (panel->starts_group[at[k]])
            continue;
        FL_TRY(find_posterior(&p, boundaries, k));
        fl_interval interval = fl_credible_interval(p.high - p.low, p.mass + p.low, at[k] - p.low);
        jumps->index[j] = at[k];
        jumps->low[j] = (uint32_t)(p.low + interval.low);
        jumps->high[j] = (uint32_t)(p.low + interval.high);
        /* The odds against it, which add up: it alone may be false, or it and a neighbour. */
        jumps->probability[j] = exp(-fl_peak_mass(&p.peak) - rate);
        if (!panel->starts_group[at[k - 1]]) {
            double both =
                exp(-fl_pair_log_odds(&p.window, at[k - 2], &before, &p.peak, at[k + 1], rate));
            jumps->probability[j - 1] += both;
            jumps->probability[j] += both;
        }
        before = p.peak;
        j++;
    }
    for (size_t j = 0; j < jumps->count; j++)
        jumps->probability[j] = 1 / (1 + jumps->probability[j]);
    return FL_OK;
}

typedef struct {
    fl_joint_window own, searched;
    const fl_boundaries *boundaries;
    uint32_t *ends;    /* of the run that starts with each segment */
    double *log_width; /* of each jump */
    double needed;     /* the log of the Bayes factor that gives a jump the odds */
    bool stopped;
} selection;

/* The largest change in the data's units, among the channels that take part and the clearest. */
static double largest_change(const fl_joint_window *window, size_t place)
{
    double largest = 0, clearest = 0, clearest_change = 0;
    for (size_t c = 0; c < window->panel->count; c++) {
        const fl_channel *channel = &window->panel->channels[c];
        fl_estimate jump = fl_window_jump(window, c, place);
        if (jump.precision == 0)
            continue;
        fl_totals before = fl_totals_of(channel, window->start, place);
        double z = fabs(jump.size) * sqrt(jump.precision);
        double change = fabs(jump.size) > FL_TALLEST_STEP / 2
                            ? INFINITY
                            : fabs(fl_channel_change(
                                  channel, before.sum / before.weight + jump.size / 2, jump.size));
        if (z > TAKES_PART)
            largest = fmax(largest, change);
        if (z > clearest)
            clearest = z, clearest_change = change;
    }
    return fmax(largest, clearest_change);
}

/* False if the jump between two runs must stay. */
static bool open_runs(selection *s, fl_joint_window *window, size_t left, size_t right)
{
    s->stopped |= fl_window_should_stop(window);
    return !s->stopped && !window->panel->starts_group[s->boundaries->at[right]] &&
           fl_window_open(window, s->boundaries->at[left], s->ends[right]);
}

static double evidence_between(void *data, size_t left, size_t right)
{
    selection *s = data;
    if (!open_runs(s, &s->searched, left, right))
        return INFINITY;
    return (fl_window_evidence(&s->searched, s->boundaries->at[right]) + s->log_width[right]) /
           s->needed;
}

static double change_between(void *data, size_t left, size_t right)
{
    selection *s = data;
    if (!open_runs(s, &s->own, left, right))
        return INFINITY;
    fl_window_spend(&s->own, s->own.panel->count);
    return largest_change(&s->own, s->boundaries->at[right]);
}

static void merge_runs(void *data, size_t left, size_t right)
{
    selection *s = data;
    s->ends[left] = s->ends[right];
}

static fl_status thin(selection *s, double (*strength)(void *, size_t, size_t), double bound,
                      bool *dropped)
{
    size_t count = s->boundaries->segments;
    memcpy(s->ends, s->boundaries->at + 1, count * sizeof *s->ends);
    FL_TRY(
        fl_thin(s->own.panel->ctx, count, &(fl_merging){s, strength, merge_runs}, bound, dropped));
    return s->stopped ? FL_ESTOPPED : FL_OK;
}

/* Splits a segment for as long as its best jump passes both bounds. No jump moves, so looser bounds
 * only go further. Appends the new boundaries; `pending` is scratch. */
static fl_status add_faint_jumps(selection *s, const fl_segment_options *options, size_t start,
                                 size_t end, uint32_t *pending, fl_boundaries *out)
{
    size_t count = 0;
    for (;;) {
        if (fl_window_should_stop(&s->searched))
            return FL_ESTOPPED;
        if (fl_window_open(&s->searched, start, end)) {
            fl_peak peak = fl_window_best(&s->searched);
            if (fl_peak_mass(&peak) >= options->strictness * s->needed &&
                (options->min_jump == 0 ||
                 (fl_window_open(&s->own, start, end) &&
                  largest_change(&s->own, peak.place) >= options->min_jump))) {
                pending[count++] = (uint32_t)end;
                end = peak.place;
                continue;
            }
        }
        if (count == 0)
            return FL_OK;
        out->at[++out->segments] = (uint32_t)(start = end);
        end = pending[--count];
    }
}

fl_status fl_select_jumps(const fl_panel *panel, const fl_panel *searched, double strictness,
                          fl_boundaries *boundaries)
{
    const fl_segment_options *options = panel->options;
    if (strictness == 1 && options->min_jump == 0)
        return FL_OK;
    FL_SCRATCH(scratch, panel->ctx);
    size_t count = boundaries->segments;
    fl_boundaries found = {count, fl_scratch_take(&scratch, count + 1, sizeof *found.at)};
    selection s = {.boundaries = &found,
                   .ends = fl_scratch_take(&scratch, panel->n, sizeof *s.ends),
                   .log_width = fl_scratch_take(&scratch, count, sizeof *s.log_width),
                   .needed = FL_NEEDED_LOG_ODDS - log_rate_of(panel, boundaries)};
    bool *dropped = fl_scratch_zeroed(&scratch, count + 1, sizeof *dropped);
    if (!found.at || !s.ends || !s.log_width || !dropped)
        return FL_ENOMEM;
    memcpy(found.at, boundaries->at, (count + 1) * sizeof *found.at);
    posterior p;
    FL_TRY(start_posterior(&scratch, searched, &p));
    FL_TRY(fl_window_init(&scratch, panel, options->min_length, &s.own));
    for (size_t k = 1; strictness > 1 && k < count; k++)
        if (!panel->starts_group[found.at[k]]) {
            FL_TRY(find_posterior(&p, &found, k));
            s.log_width[k] = p.peak.log_width;
        }
    s.searched = p.window;
    if (strictness > 1)
        FL_TRY(thin(&s, evidence_between, strictness, dropped));
    if (options->min_jump > 0)
        FL_TRY(thin(&s, change_between, options->min_jump, dropped));
    boundaries->segments = 0;
    for (size_t k = 0; k < count; k++) {
        if (strictness < 1)
            FL_TRY(add_faint_jumps(&s, options, found.at[k], found.at[k + 1], s.ends, boundaries));
        if (!dropped[k + 1])
            boundaries->at[++boundaries->segments] = found.at[k + 1];
    }
    return FL_OK;
}
