#include "core/segment/joint/search.h"

#include "core/segment/joint/dependence.h"
#include "core/segment/joint/evidence.h"

/* A scan sees an event's first edge with half its z^2, so it admits jumps at these log odds. */
static const double ADMITTED = -2;
/* Noise passes each of the scan's two quick tests at about one place in e to this power. */
static const double QUICK_TEST = 5;
/* A jump that still moves after so many passes is only trading places with its neighbours. */
enum { MOST_MOVES = 6, MOST_RESCANS = 6, SHORTEST_SCAN = 4, CHUNK = 256 };

typedef struct {
    fl_peak peak;
    double pair;            /* the log odds of it and the next together, less twice the log rate */
    bool stale, pair_stale; /* a neighbour has changed since those were found */
    bool fresh;             /* the last scan added it */
    bool searched;          /* the segment after it has no further jump */
} boundary;

typedef struct {
    const fl_panel *panel;
    fl_joint_window window;
    size_t count, groups; /* the list has the start of each group, and n */
    boundary *list, *next;
    double *dependence; /* each channel's, for the length of the scan */
    fl_bounds bounds;   /* of the quick tests */
} search;

static size_t place_of(const search *s, size_t k)
{
    return s->list[k].peak.place;
}

static bool is_jump(const search *s, size_t k)
{
    return !s->panel->starts_group[place_of(s, k)];
}

static double log_rate(const search *s)
{
    return fl_log_rate(s->panel, s->count - s->groups - 1);
}

static void swap_lists(search *s, size_t count)
{
    boundary *old = s->list;
    s->list = s->next, s->next = old, s->count = count;
}

/* The segment between two boundaries has changed. */
static void invalidate(boundary *before, boundary *after)
{
    before->stale = after->stale = true;
    before->searched = false;
}

/* Moves each stale jump to its best place between its neighbours, and brings the odds up to date.
 */
static fl_status move_jumps(search *s, bool invalidates, bool *moved)
{
    for (size_t k = 1; k + 1 < s->count; k++) {
        boundary *b = &s->list[k];
        if (!b->stale || !is_jump(s, k))
            continue;
        if (fl_window_should_stop(&s->window))
            return FL_ESTOPPED;
        size_t old = b->peak.place;
        fl_window_open(&s->window, place_of(s, k - 1), place_of(s, k + 1));
        b->peak = fl_window_climb(&s->window, old);
        if (b->peak.place != old && invalidates) {
            invalidate(b - 1, b), invalidate(b, b + 1);
            *moved = true;
        }
        b->stale = false;
        b->pair_stale = b[-1].pair_stale = true;
    }
    double rate = log_rate(s);
    for (size_t k = 1; k + 1 < s->count; k++) {
        boundary *b = &s->list[k];
        if (fl_window_should_stop(&s->window))
            return FL_ESTOPPED;
        if (!is_jump(s, k) || !is_jump(s, k + 1))
            b->pair = INFINITY;
        else if (b->pair_stale)
            b->pair = fl_pair_log_odds(&s->window, place_of(s, k - 1), &b->peak, &b[1].peak,
                                       place_of(s, k + 2), rate) -
                      2 * rate;
        b->pair_stale = false;
    }
    return FL_OK;
}

/* A pair without the odds loses its weaker jump, and the other is then judged alone. */
static double log_odds(const search *s, size_t k, double rate)
{
    if (!is_jump(s, k))
        return INFINITY;
    const boundary *b = &s->list[k];
    double mass = fl_peak_mass(&b->peak), odds = mass + rate;
    if (is_jump(s, k + 1) && mass <= fl_peak_mass(&b[1].peak))
        odds = fmin(odds, b->pair + 2 * rate);
    if (is_jump(s, k - 1) && mass < fl_peak_mass(&b[-1].peak))
        odds = fmin(odds, b[-1].pair + 2 * rate);
    return odds;
}

/* Drops the jumps that lack the odds, but of two neighbours only the weaker. */
static bool drop_jumps(search *s)
{
    double rate = log_rate(s), before = INFINITY, odds = INFINITY;
    size_t kept = 0, count = s->count;
    for (size_t k = 0; k < count; k++) {
        double after = k + 1 < count ? log_odds(s, k + 1, rate) : INFINITY;
        if (odds < FL_NEEDED_LOG_ODDS && odds < before && odds <= after)
            invalidate(&s->next[kept - 1], &s->list[k + 1]);
        else
            s->next[kept++] = s->list[k];
        before = odds, odds = after;
    }
    swap_lists(s, kept);
    return kept < count;
}

/* Moves and drops jumps until nothing changes. */
static fl_status refine(search *s)
{
    for (int pass = 0;; pass++) {
        bool moved = false;
        FL_TRY(move_jumps(s, pass < MOST_MOVES, &moved));
        if (!drop_jumps(s) && !moved)
            return FL_OK;
    }
}

static void add_jump(search *s, size_t *count, fl_peak peak, boundary *after)
{
    boundary *added = &s->next[(*count)++];
    *added = (boundary){.peak = peak, .fresh = true};
    invalidate(added - 1, added), invalidate(added, after);
}

/* The sum and the largest of the channels' z^2, from the contrasts around `count` centres. */
static void test_quickly(const search *s, size_t start, size_t end, size_t half, size_t first,
                         size_t count, double *sums, double *largest)
{
    /* The windows' ends are centres too: two strides on either side. */
    uint32_t points[CHUNK + 4];
    for (size_t j = 0; j < count + 4; j++) {
        size_t shifted = first + j * (half / 2);
        points[j] = (uint32_t)(shifted < start + half ? start
                               : shifted < end + half ? shifted - half
                                                      : end);
    }
    for (size_t j = 0; j < count; j++)
        sums[j] = largest[j] = 0;
    for (size_t c = 0; c < s->panel->count; c++) {
        const fl_channel *channel = &s->panel->channels[c];
        const fl_totals *ahead = channel[c + 2 < s->panel->count ? 2 : 0].totals;
        double sum[CHUNK + 4], weight[CHUNK + 4], dependence[CHUNK], white = channel->noise.white;
        for (size_t j = 0; j < count + 4; j++) {
            __builtin_prefetch(ahead + points[j]);
            sum[j] = channel->totals[points[j]].sum;
            weight[j] = channel->totals[points[j]].weight;
        }
        for (size_t j = 0; j < count; j++)
            dependence[j] = s->dependence[c] * fl_channel_scale(channel, points[j + 2]);
#pragma omp simd
        for (size_t j = 0; j < count; j++) {
            double left = weight[j + 2] - weight[j], right = weight[j + 4] - weight[j + 2];
            double gap = (sum[j + 4] - sum[j + 2]) * left - (sum[j + 2] - sum[j]) * right;
            double variance =
                left * right * (white * (left + right) + dependence[j] * left * right);
            double square = variance > 0 ? gap * gap / variance : 0;
            sums[j] += square;
            largest[j] = square > largest[j] ? square : largest[j];
        }
    }
}

/* Climbs from a centre in the segment that ends at boundary k, and adds the jump if it is admitted.
 */
static void try_centre(search *s, size_t k, size_t half, size_t centre, size_t *count)
{
    fl_joint_window *window = &s->window;
    size_t start = s->next[*count - 1].peak.place, end = place_of(s, k);
    size_t reach = half + window->min_length - 1;
    if (!fl_window_open(window, centre > start + reach ? centre - reach : start,
                        centre + reach < end ? centre + reach : end))
        return;
    size_t place = centre < window->first ? window->first : centre;
    fl_peak peak = fl_window_climb(window, place < window->last ? place : window->last);
    if (fl_peak_mass(&peak) + log_rate(s) > ADMITTED)
        add_jump(s, count, peak, &s->list[k]);
}

/* Tests the centres from `from` to before `to` in that segment. */
static fl_status scan_run(search *s, size_t k, size_t half, size_t from, size_t to, size_t *count)
{
    size_t start = place_of(s, k - 1), stride = half / 2;
    double sums[CHUNK], largest[CHUNK];
    for (size_t first = from; first < to; first += CHUNK * stride) {
        size_t centres = (to - first - 1) / stride + 1;
        centres = centres < CHUNK ? centres : CHUNK;
        test_quickly(s, start, place_of(s, k), half, first, centres, sums, largest);
        fl_window_spend(&s->window, centres * s->panel->count / 8);
        for (size_t j = 0, centre = first; j < centres; j++, centre += stride) {
            if (fl_window_should_stop(&s->window))
                return FL_ESTOPPED;
            size_t latest = s->next[*count - 1].peak.place;
            bool passes = sums[j] > s->bounds.sum || largest[j] > s->bounds.largest;
            bool rises = j + 1 < centres && sums[j + 1] > sums[j] && largest[j + 1] > largest[j];
            /* A window that would reach back over a jump just added is left to the next scan. */
            if (passes && !rises && (latest == start || latest + half <= centre))
                try_centre(s, k, half, centre, count);
        }
    }
    return FL_OK;
}

static fl_status scan_segment(search *s, size_t k, size_t half, bool everywhere, size_t *count)
{
    size_t start = place_of(s, k - 1), end = place_of(s, k), first = start + half / 2;
    bool after = s->list[k - 1].fresh, before = s->list[k].fresh;
    /* Shorter windows have covered a short segment. */
    if (end - start <= half && half > SHORTEST_SCAN)
        return FL_OK;
    if (everywhere || ((after || before) && end - start <= 4 * half))
        return scan_run(s, k, half, first, end, count);
    if (after)
        FL_TRY(scan_run(s, k, half, first, start + 2 * half, count));
    return before ? scan_run(s, k, half, end - 2 * half, end, count) : FL_OK;
}

/* With windows of `half` samples on each side: all along, or only beside the jumps just added. */
static fl_status scan(search *s, size_t half, bool everywhere, bool *added)
{
    size_t count = 0;
    for (size_t k = 0; k < s->count; k++) {
        if (k > 0)
            FL_TRY(scan_segment(s, k, half, everywhere, &count));
        s->next[count] = s->list[k];
        s->next[count++].fresh = false;
    }
    *added = count > s->count;
    swap_lists(s, count);
    return FL_OK;
}

/* Gives each segment its best jump, if that has the odds. */
static fl_status split(search *s)
{
    size_t count = 0;
    double rate = log_rate(s);
    for (size_t k = 0; k < s->count; k++) {
        bool searched = s->list[k].searched || k + 1 == s->count;
        s->next[count] = s->list[k];
        s->next[count++].searched = true;
        if (fl_window_should_stop(&s->window))
            return FL_ESTOPPED;
        if (searched || !fl_window_open(&s->window, place_of(s, k), place_of(s, k + 1)))
            continue;
        fl_peak peak = fl_window_best(&s->window);
        if (fl_peak_mass(&peak) + rate > FL_NEEDED_LOG_ODDS)
            add_jump(s, &count, peak, &s->list[k + 1]);
    }
    swap_lists(s, count);
    return FL_OK;
}

static fl_status scan_all_lengths(search *s)
{
    const fl_panel *panel = s->panel;
    s->bounds = fl_bounds_of(panel, QUICK_TEST);
    for (size_t half = SHORTEST_SCAN; half < panel->n; half *= 2) {
        for (size_t c = 0; c < panel->count; c++)
            s->dependence[c] = fl_dependence_in_contrast(&panel->channels[c].noise, (double)half);
        bool added = true;
        for (int pass = 0; added && pass <= MOST_RESCANS; pass++)
            FL_TRY(scan(s, half, pass == 0, &added));
        FL_TRY(refine(s));
    }
    return FL_OK;
}

fl_status fl_joint_search(const fl_panel *panel, size_t min_length, bool resume,
                          fl_boundaries *boundaries)
{
    FL_SCRATCH(scratch, panel->ctx);
    search s = {.panel = panel,
                .list = fl_scratch_take(&scratch, panel->n + 1, sizeof *s.list),
                .next = fl_scratch_take(&scratch, panel->n + 1, sizeof *s.next),
                .dependence = fl_scratch_take(&scratch, panel->count, sizeof *s.dependence)};
    if (!s.list || !s.next || !s.dependence)
        return FL_ENOMEM;
    FL_TRY(fl_window_init(&scratch, panel, min_length, &s.window));
    for (size_t k = 0; k <= (resume ? boundaries->segments : panel->n); k++) {
        size_t place = resume ? boundaries->at[k] : k;
        if (resume || panel->starts_group[place])
            s.list[s.count++] = (boundary){.peak.place = place, .stale = true};
        s.groups += place < panel->n && panel->starts_group[place];
    }
    FL_TRY(resume ? refine(&s) : scan_all_lengths(&s));
    for (size_t before = 0; s.count > before;) {
        before = s.count;
        FL_TRY(split(&s));
        FL_TRY(refine(&s));
    }
    boundaries->segments = s.count - 1;
    for (size_t k = 0; k < s.count; k++)
        boundaries->at[k] = (uint32_t)place_of(&s, k);
    return FL_OK;
}
