#include "core/segment/report/strictness.h"

#include <string.h>

#include "core/base/sort.h"
#include "core/segment/jumps/thin.h"
#include "core/segment/report/revise.h"

typedef struct {
    double level, weight;
    double jump;     /* into it, in the user's unit; NAN at a group's start */
    double gain;     /* of that jump under the model, in nats */
    double contrast; /* the same gain as if the noise were white */
} run;

/* Between flat levels, a merge changes the jumps beside it. Under a drift they stay as they are, as
 * the drift takes the jump that goes. */
typedef struct {
    run *runs;
    const fl_readings *readings;
    bool drifts;
} table;

/* States keep their levels, so the baseline beneath them stays as it is too. */
static bool drift_takes_jumps(const fl_model *model)
{
    return !model->recurring && fl_has(model, FL_DRIFTS);
}

static double contrast_of(const run *left, const run *right)
{
    return pow(right->level - left->level, 2) / (1 / left->weight + 1 / right->weight);
}

static double gain_of(void *data, size_t left, size_t right)
{
    const table *t = data;
    const run *a = &t->runs[left], *b = &t->runs[right];
    if (isnan(b->jump))
        return INFINITY;
    return t->drifts || b->contrast == 0 ? b->gain : b->gain * contrast_of(a, b) / b->contrast;
}

static double size_of(void *data, size_t left, size_t right)
{
    const table *t = data;
    const run *a = &t->runs[left], *b = &t->runs[right];
    if (isnan(b->jump))
        return INFINITY;
    return fabs(t->drifts ? b->jump
                          : fl_readings_change(t->readings, a->level, b->level - a->level));
}

static void pool(void *data, size_t left, size_t right)
{
    run *a = &((table *)data)->runs[left], *b = &((table *)data)->runs[right];
    a->weight += b->weight;
    a->level += (b->level - a->level) * (b->weight / a->weight);
}

static fl_status list_runs(const fl_scanner *scanner, const fl_draft *draft, bool weighs,
                           const table *t)
{
    const fl_candidate *candidate = draft->candidate;
    size_t k = 0, start = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at); start = at.start, k++) {
        run *own = &t->runs[k];
        *own = (run){.level = candidate->level[at.start], .jump = NAN};
        for (size_t i = at.start; i < at.end; i++)
            own->weight += candidate->outlier[i] ? 0 : fl_series_weight(&draft->data->series, i);
        if (at.start == at.first)
            continue;
        own->jump = fl_readings_change(t->readings, own[-1].level, own->level - own[-1].level);
        own->contrast = contrast_of(own - 1, own);
        if (weighs) {
            FL_TRY(fl_scan(scanner, &(fl_cursor){at.first, at.limit, start, at.end}));
            own->gain = fl_scan_gain(scanner, at.start);
        }
    }
    return FL_OK;
}

/* Writes to `change` what the level loses at each jump that goes. */
static fl_status drop_jumps(const fl_scanner *scanner, const fl_readings *readings,
                            const fl_draft *draft, size_t count, double least_gain,
                            double least_size, bool *last, double *change)
{
    FL_SCRATCH(scratch, scanner->ctx);
    run *runs = fl_scratch_zeroed(&scratch, count, 2 * sizeof *runs + sizeof(bool));
    if (!runs)
        return FL_ENOMEM;
    bool *dropped = (bool *)(runs + 2 * count);
    table t = {runs, readings, drift_takes_jumps(&draft->candidate->model)};
    FL_TRY(list_runs(scanner, draft, least_gain > 0, &t));
    memcpy(runs + count, runs, count * sizeof *runs);
    FL_TRY(fl_thin(scanner->ctx, count, &(fl_merging){&t, gain_of, pool}, least_gain, dropped));
    t.runs += count;
    FL_TRY(fl_thin(scanner->ctx, count, &(fl_merging){&t, size_of, pool}, least_size, dropped));
    const double *level = draft->candidate->level;
    size_t k = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        if (dropped[k++])
            last[at.start - 1] = false, change[at.start] = level[at.start - 1] - level[at.start];
    return FL_OK;
}

/* The best place in a window, which holds no other jump. */
typedef struct {
    uint32_t start, place, end;
    double size;
} proposal;

typedef struct {
    proposal *items;
    double *losses; /* minus their gains, to sort by */
    size_t count;
} proposals;

/* An added jump leaves so many samples on each side. Fewer would be wild samples. */
enum { SHORTEST = 3 };

static fl_status scan_window(const fl_scanner *scanner, const fl_cursor *window, size_t shortest,
                             double least_gain, proposals *found)
{
    if (fl_should_stop_across(scanner->ctx, window->start, window->end, FL_SCANNED_PER_POLL))
        return FL_ESTOPPED;
    FL_TRY(fl_scan(scanner, window));
    size_t best = window->start + shortest;
    for (size_t i = best + 1; i + shortest <= window->end; i++)
        best = fl_scan_gain(scanner, i) > fl_scan_gain(scanner, best) ? i : best;
    if (fl_scan_gain(scanner, best) >= least_gain) {
        found->items[found->count] = (proposal){(uint32_t)window->start, (uint32_t)best,
                                                (uint32_t)window->end, scanner->size[best]};
        found->losses[found->count++] = -fl_scan_gain(scanner, best);
    }
    return FL_OK;
}

/* Seeded binary segmentation (Kovacs, Buehlmann, Li and Munk 2023) within each segment: windows of
 * halving length that overlap by half each offer their best place, and the offers are taken in
 * order of gain while their windows hold no jump. */
static fl_status add_jumps(const fl_scanner *scanner, const fl_readings *readings,
                           const fl_draft *draft, const fl_segment_options *options,
                           double least_gain, bool *last, double *change)
{
    FL_SCRATCH(scratch, scanner->ctx);
    size_t n = draft->data->series.n;
    size_t shortest = (options->min_length - 1) / readings->repeats + 1;
    shortest = shortest > SHORTEST ? shortest : SHORTEST;
    /* The shortest windows are two thirds of n at most, and all the longer ones as many again. */
    size_t most = 2 * n / shortest + 1;
    proposals found = {fl_scratch_take(&scratch, most, sizeof *found.items),
                       fl_scratch_take(&scratch, most, sizeof *found.losses), 0};
    uint32_t *order = fl_scratch_take(&scratch, most, sizeof *order);
    bool *taken = fl_scratch_zeroed(&scratch, n, sizeof *taken);
    if (!found.items || !found.losses || !order || !taken)
        return FL_ENOMEM;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        for (size_t length = at.end - at.start, halves = 2; 2 * (length / halves) >= 2 * shortest;
             halves *= 2)
            for (size_t k = 0; k + 2 <= halves; k++) {
                fl_cursor window = {at.first, at.limit, at.start + length * k / halves,
                                    at.start + length * (k + 2) / halves};
                FL_TRY(scan_window(scanner, &window, shortest, least_gain, &found));
            }
    FL_TRY(fl_sort_order(scanner->ctx, found.count, found.losses, order));
    for (size_t k = 0; k < found.count; k++) {
        const proposal *c = &found.items[order[k]];
        if (memchr(taken + c->start + 1, true, c->end - c->start - 1))
            continue;
        taken[c->place] = true;
        double size = fl_readings_change(readings, draft->candidate->level[c->place], c->size);
        if (fabs(size) >= options->min_jump)
            last[c->place - 1] = true, change[c->place] = c->size;
    }
    return FL_OK;
}

/* Under a drift, the jumps that come or go are taken from it or left to it, so the fit is the same.
 */
static void trade_with_drift(fl_draft *draft, const double *change)
{
    const fl_series *series = &draft->data->series;
    for (size_t g = 0; g < series->n_groups; g++) {
        double moved = 0;
        for (size_t i = fl_group_start(series, g); i < fl_group_start(series, g + 1); i++) {
            moved += change[i];
            draft->candidate->drift[i] -= moved;
            draft->y[i] += moved;
        }
    }
}

/* Scans must no longer see the jumps that went to the drift. */
static fl_status hide_dropped(fl_scratch *scratch, const bool *last, const double *change,
                              fl_scanner *scanner)
{
    const fl_series *series = &scanner->view.series;
    double *y = fl_scratch_take(scratch, series->n, sizeof *y);
    for (size_t g = 0; y && g < series->n_groups; g++) {
        double moved = 0;
        for (size_t i = fl_group_start(series, g); i < fl_group_start(series, g + 1); i++)
            y[i] = series->y[i] + (moved += change[i] != 0 && !last[i - 1] ? change[i] : 0);
    }
    scanner->view.series.y = y;
    return y ? FL_OK : FL_ENOMEM;
}

/* A segment that is not as it was has a level of its own, and no longer a state's. */
static void take_ends(fl_draft *draft, const bool *last)
{
    fl_candidate *candidate = draft->candidate;
    for (size_t start = 0, end; start < draft->data->series.n; start = end) {
        for (end = start + 1; !last[end - 1];)
            end++;
        size_t from = start - (start > 0);
        if (memcmp(last + from, candidate->last + from, end - from) != 0)
            memset(candidate->state + start, FL_MOST_STATES, end - start);
    }
    memcpy(candidate->last, last, draft->data->series.n);
}

fl_status fl_adjust_jumps(fl_scratch *lasting, fl_scanner *scanner, const fl_readings *readings,
                          const fl_segment_options *options, double price, fl_draft *draft,
                          bool *changed)
{
    FL_SCRATCH(scratch, scanner->ctx);
    size_t n = draft->data->series.n, count = fl_count_segments(draft);
    double *change = fl_scratch_zeroed(&scratch, n, sizeof *change + sizeof(bool));
    if (!change)
        return FL_ENOMEM;
    bool *last = memcpy(change + n, draft->candidate->last, n);
    /* BIC's price for a place among the samples that a jump has to itself. A free level also pays
     * for its value, and for the caution that it is decoded with. */
    double room = log((double)n / (double)(count + 1 - draft->data->series.n_groups));
    if (isnan(price))
        price = draft->candidate->model.recurring ? room : 1.5 * room + FL_CAUTION;
    double least_gain = options->strictness * price;
    FL_TRY(drop_jumps(scanner, readings, draft, count, options->strictness > 1 ? least_gain : 0,
                      options->min_jump, last, change));
    if (options->strictness < 1)
        FL_TRY(add_jumps(scanner, readings, draft, options, least_gain, last, change));
    *changed = memcmp(last, draft->candidate->last, n) != 0;
    if (drift_takes_jumps(&draft->candidate->model)) {
        trade_with_drift(draft, change);
        FL_TRY(hide_dropped(lasting, last, change, scanner));
    }
    take_ends(draft, last);
    fl_settle_levels(draft);
    return FL_OK;
}
