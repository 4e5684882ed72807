#include "core/segment/choice/long.h"

#include <string.h>

#include "core/base/select.h"
#include "core/segment/choice/tracking.h"
#include "core/segment/model/parts.h"

enum { STRETCHES = 6, EXCERPT = STRETCHES * FL_STRETCH };

/* Squared residuals, in sigmas, are summed over parts of this length. Each counts for at most CAP,
 * so that a lone outlier does not decide. A part fits badly at MISFIT times the mean part's sum. */
enum { PART = 512 };
static const double CAP = 25, MISFIT = 3;

/* A part with so many times one more than its expected jumps has a burst that the excerpt lacked.
 */
static const double BURST = 4;

/* Where the level moves most within a few samples, spikes aside. */
static size_t busiest(const double *y, size_t start, size_t end)
{
    enum { SPAN = 8 };
    size_t place = start;
    double most = 0, before = 0;
    for (size_t i = start; i + 3 <= end; i += SPAN) {
        double level = fl_middle_of_three(y[i], y[i + 1], y[i + 2]);
        if (i > start && fabs(level - before) > most)
            most = fabs(level - before), place = i;
        before = level;
    }
    return place;
}

/* Each stretch comes from its own part of the signal. Every other one is put where that part is
 * busiest, so that rare steps and bursts are seen. */
static size_t stretch_start(const fl_series *series, size_t k, size_t focus)
{
    size_t first = series->n * k / STRETCHES, last = series->n * (k + 1) / STRETCHES - FL_STRETCH;
    size_t middle = focus >= first && focus < last + FL_STRETCH ? focus
                    : k % 2 ? busiest(series->y, first, last + FL_STRETCH)
                            : 0;
    size_t start = middle > first + FL_STRETCH / 2 ? middle - FL_STRETCH / 2 : first;
    return start < last ? start : last;
}

fl_status fl_excerpt(fl_scratch *scratch, const fl_view *whole, size_t focus, fl_view *excerpt)
{
    const fl_series *series = &whole->series;
    *excerpt = *whole;
    if (series->n <= EXCERPT)
        return FL_OK;
    double *y = fl_scratch_take(scratch, EXCERPT, 3 * sizeof *y);
    size_t *group_start = fl_scratch_take(scratch, EXCERPT + 1, sizeof *group_start);
    if (!y || !group_start)
        return FL_ENOMEM;
    double *w = y + EXCERPT, *time = w + EXCERPT;
    size_t groups = 0;
    for (size_t k = 0, g = 0, i = 0; k < EXCERPT; k++, i++) {
        if (k % FL_STRETCH == 0)
            i = stretch_start(series, k / FL_STRETCH, focus);
        while (fl_group_start(series, g + 1) <= i)
            g++;
        if (k % FL_STRETCH == 0 || i == fl_group_start(series, g))
            group_start[groups++] = k;
        y[k] = series->y[i];
        w[k] = fl_series_weight(series, i);
        time[k] = fl_view_time(whole, i);
    }
    group_start[groups] = EXCERPT;
    excerpt->series = (fl_series){EXCERPT, y, series->w ? w : NULL, groups, group_start};
    excerpt->time = whole->time ? time : NULL;
    return FL_OK;
}

fl_status fl_block_means(fl_scratch *scratch, const fl_view *whole, const fl_candidate *candidate,
                         fl_view *blocks, bool *made)
{
    const fl_series *series = &whole->series;
    size_t groups = series->n_groups, length = series->n / FL_BLOCKS + 1, count = 0;
    *made = groups <= FL_BLOCKS / 10;
    if (!*made)
        return FL_OK;
    double *y = fl_scratch_take(scratch, FL_BLOCKS + groups, 2 * sizeof *y);
    size_t *group_start = fl_scratch_take(scratch, groups + 1, sizeof *group_start);
    if (!y || !group_start)
        return FL_ENOMEM;
    double *time = y + FL_BLOCKS + groups;
    for (size_t g = 0; g < groups; g++) {
        size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
        group_start[g] = count;
        /* What is left over at the end makes no block, unless the group has no other. */
        for (size_t start = first; start == first || start + length <= limit; start += length) {
            size_t end = start + length < limit ? start + length : limit;
            double sum = 0;
            for (size_t i = start; i < end; i++)
                sum += fl_middle_of_three(series->y[i - (i > first)] -
                                              fl_candidate_cycle(candidate, i - (i > first)),
                                          series->y[i] - fl_candidate_cycle(candidate, i),
                                          series->y[i + (i + 1 < limit)] -
                                              fl_candidate_cycle(candidate, i + (i + 1 < limit)));
            y[count] = sum / (double)(end - start);
            time[count++] = (fl_view_time(whole, start) + fl_view_time(whole, end - 1)) / 2;
        }
    }
    group_start[groups] = count;
    *blocks = (fl_view){.series = {count, y, NULL, groups, group_start}, .time = time};
    return FL_OK;
}

void fl_spread_blocks(const fl_view *whole, const fl_view *blocks, const double *values,
                      double *out)
{
    for (size_t g = 0; g < whole->series.n_groups; g++) {
        size_t k = fl_group_start(&blocks->series, g),
               limit = fl_group_start(&blocks->series, g + 1);
        for (size_t i = fl_group_start(&whole->series, g);
             i < fl_group_start(&whole->series, g + 1); i++) {
            double time = fl_view_time(whole, i);
            while (k + 2 < limit && blocks->time[k + 1] <= time)
                k++;
            double span = k + 1 < limit ? blocks->time[k + 1] - blocks->time[k] : 0;
            out[i] = values[k] +
                     (span > 0 ? (values[k + 1] - values[k]) * (time - blocks->time[k]) / span : 0);
        }
    }
}

/* The count of jumps to expect in the whole signal. Half of the excerpt's stretches were put where
 * they would have a jump, so one is not counted for each of those. */
static double expected_jumps(const fl_view *whole, const fl_view *excerpt,
                             const fl_candidate *candidate)
{
    double jumps = (double)fl_count_jumps(&excerpt->series, candidate->last) - STRETCHES / 2.0;
    return fmax(jumps, 0) * (double)whole->series.n / (double)excerpt->series.n;
}

/* Among many tall jumps, the blocks' means would show nothing else. But many faint ones may be a
 * staircase that was fitted to the baseline. */
bool fl_may_drift_slowly(const fl_view *whole, const fl_view *excerpt,
                         const fl_candidate *candidate)
{
    const fl_model *model = &candidate->model;
    return !model->recurring && !fl_has(model, FL_DRIFTS) &&
           (expected_jumps(whole, excerpt, candidate) < FL_BLOCKS / 10.0 ||
            fl_free_levels_jump(&model->levels) < 1);
}

fl_status fl_extend(fl_scratch *scratch, const fl_view *whole, const fl_view *excerpt,
                    fl_candidate *candidate)
{
    size_t n = whole->series.n;
    fl_model model = candidate->model;
    double *rate = &model.levels.decoding_rate;
    *rate = fmin(*rate, (expected_jumps(whole, excerpt, candidate) + FL_UNEXPECTED) / (double)n);
    model.required |= FL_UNEVEN;
    /* The report may move jumps into a drift. */
    FL_TRY(fl_candidate_init(scratch, n, model.parts | FL_SPLINE, candidate));
    candidate->model = model;
    bool seen;
    return fl_estimate_parts(scratch->ctx, whole, FL_CYCLE | FL_UNEVEN, FL_ALL_PARTS, candidate,
                             &seen);
}

/* A spline that starts from the samples alone follows long dwells. So the segments are found with
 * the free levels that the states started from, and matched to the states. */
static fl_status track_known_states(const fl_context *ctx, const fl_view *whole,
                                    fl_candidate *candidate, bool *tracked)
{
    fl_model model = candidate->model;
    bool *used = model.levels.used, seen;
    candidate->model.recurring = false;
    candidate->model.parts &= ~(unsigned)FL_SPLINE;
    candidate->model.parts |= used[FL_WALK_SIZE] || used[FL_BEND] ? FL_WALK : 0;
    FL_TRY(fl_candidate_decode(ctx, whole, candidate));
    FL_TRY(fl_track_states(ctx, whole, true, candidate, tracked));
    candidate->model = model;
    candidate->decoded = *tracked;
    return *tracked ? FL_OK : fl_estimate_parts(ctx, whole, FL_SPLINE, FL_SPLINE, candidate, &seen);
}

fl_status fl_decode_whole(const fl_context *ctx, const fl_view *whole, const double *slow,
                          fl_candidate *candidate)
{
    const fl_model *model = &candidate->model;
    unsigned refitted = model->parts & (FL_CYCLE | FL_SPLINE);
    bool seen;
    if (slow) {
        candidate->model.parts |= FL_SPLINE;
        memcpy(candidate->drift, slow, whole->series.n * sizeof *slow);
    }
    bool tracked = false;
    if (model->recurring && refitted & FL_SPLINE)
        FL_TRY(track_known_states(ctx, whole, candidate, &tracked));
    if (!tracked)
        FL_TRY(fl_candidate_decode(ctx, whole, candidate));
    /* A spline takes a few rounds to settle. A cycle needs one more only if it was fitted among
     * many steps, or is slow: differences show that poorly. */
    bool doubtful = model->recurring || model->levels.decoding_rate * FL_STRETCH > 1 ||
                    model->cycles[0].period > FL_STRETCH / 10.0;
    for (int round = refitted & FL_SPLINE ? 3 : refitted && doubtful; round > 0; round--) {
        FL_TRY(fl_estimate_parts(ctx, whole, refitted, 0, candidate, &seen));
        FL_TRY(fl_candidate_decode(ctx, whole, candidate));
    }
    return FL_OK;
}

/* The middle of the part with most jumps, if they are far more than their rate in the excerpt
 * gives. */
static size_t burst_of_jumps(const fl_view *whole, const fl_candidate *candidate)
{
    double expected = PART * fl_free_levels_value(&candidate->model.levels, FL_JUMP_RATE), most = 0;
    size_t place = 0, g = 0;
    for (size_t start = 0; start + PART <= whole->series.n; start += PART) {
        double jumps = 0;
        for (size_t i = start; i < start + PART; i++) {
            bool ends_group = i + 1 == fl_group_start(&whole->series, g + 1);
            jumps += candidate->last[i] && !ends_group;
            g += ends_group;
        }
        if (jumps > most)
            most = jumps, place = start + PART / 2;
    }
    return most > BURST * (1 + expected) ? place : FL_NOWHERE;
}

size_t fl_worst_stretch(const fl_view *whole, const fl_candidate *candidate)
{
    const fl_model *model = &candidate->model;
    size_t burst = model->recurring ? FL_NOWHERE : burst_of_jumps(whole, candidate);
    if (burst != FL_NOWHERE)
        return burst;
    if (fl_has(model, FL_MODES))
        return FL_NOWHERE;
    double rho = model->recurring ? model->states.rho : fl_free_levels_rho(&model->levels);
    double spread = 1 / (1 - rho * rho), worst = 0, total = 0;
    double variance = fl_free_levels_variance(&model->levels);
    size_t parts = whole->series.n / PART, place = 0;
    for (size_t k = 0; k < parts; k++) {
        double sum = 0;
        for (size_t i = k * PART; i < (k + 1) * PART; i++) {
            double noise =
                model->recurring ? spread * model->states.variance[candidate->state[i]] : variance;
            double level =
                model->recurring ? model->states.mean[candidate->state[i]] : candidate->level[i];
            double r = whole->series.y[i] - level - fl_candidate_baseline(candidate, i);
            r *= r / (noise * fl_candidate_scale(candidate, i) * fl_view_variance(whole, i) +
                      whole->floor);
            sum += r < CAP ? r : CAP;
        }
        total += sum;
        if (sum > worst)
            worst = sum, place = k * PART + PART / 2;
    }
    /* A filter's variance is of its noise once undone, which is more than the residuals have. */
    double least = fl_has(model, FL_FILTER) ? 0 : PART;
    return worst > MISFIT * fmax(total / (double)parts, least) ? place : FL_NOWHERE;
}
