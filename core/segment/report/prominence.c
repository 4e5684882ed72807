/* Judging a jump by the others. Where no model fits, the likelihood spends jumps on whatever is
 * left: a rough curve, or noise in bands. Such jumps are many and alike, so only those that tower
 * over them are reported, and the others become drift. And where steps have one size, as a motor's
 * do, a faint one of a fraction of that size is noise. */
#include <math.h>
#include <string.h>

#include "core/base/select.h"
#include "core/segment/exact/tuning.h"
#include "core/segment/report/draft.h"

/* Fewer jumps than this say too little of their sizes to judge one by the others. */
enum { CROWD = 12 };
/* A jump is prominent at this many times the median. */
static const double PROMINENT = 3;
/* Jumps become drift only if the largest is this many times the median. Steps with normally
 * distributed sizes never get there, so they stay steps however blurred they are. */
static const double TOWERING = 10;
/* Jumps have one size if their lower quartile is this share of the upper. */
static const double ONE_SIZE = 0.6;
/* Stairs were fitted to a curve if their segments rise within themselves by this share of a step.
 */
static const double LEANING = 0.1;

/* Whether the segments between two jumps in one direction lean that way, by three standard errors.
 */
static bool stairs_lean(const fl_draft *draft)
{
    const double *level = draft->candidate->level;
    double sum = 0, squares = 0, count = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        double in = at.start > at.first ? level[at.start] - level[at.start - 1] : 0;
        double out = at.end < at.limit ? level[at.end] - level[at.start] : 0;
        if (in * out <= 0 || at.end - at.start < 4)
            continue;
        double lean = fmax(-1, fmin(2 * fl_draft_slope(draft, &at).rise / (in + out), 1));
        sum += lean, squares += lean * lean, count++;
    }
    return sum > LEANING * count && sum > 3 * sqrt(squares);
}

/* Moves the jumps below the bound from the levels to the drift, as a running mean over `half`
 * samples on each side. `sums` is scratch for n + 1 values. */
static void move_to_drift(fl_draft *draft, double bound, size_t half, double *sums)
{
    const fl_series *series = &draft->data->series;
    fl_candidate *candidate = draft->candidate;
    if (!(candidate->model.parts & FL_DRIFTS))
        memset(candidate->drift, 0, series->n * sizeof *candidate->drift);
    candidate->model.parts |= FL_SPLINE;
    for (size_t g = 0; g < series->n_groups; g++) {
        size_t first = fl_group_start(series, g), limit = fl_group_start(series, g + 1);
        double moved = sums[first] = 0, before = candidate->level[first];
        for (size_t i = first; i < limit; i++) {
            double jump = candidate->level[i] - before;
            if (i > first && fabs(jump) < bound)
                candidate->last[i - 1] = false, moved += jump;
            before = candidate->level[i];
            candidate->level[i] -= moved;
            sums[i + 1] = sums[i] + moved;
        }
        for (size_t i = first; i < limit; i++) {
            size_t from = i > first + half ? i - half : first,
                   to = i + half < limit ? i + half + 1 : limit;
            double mean = (sums[to] - sums[from]) / (double)(to - from);
            candidate->drift[i] += mean;
            draft->y[i] -= mean;
        }
    }
}

/* Lists the sizes of the jumps, and returns their count. */
static size_t list_sizes(const fl_draft *draft, double *sizes)
{
    const double *level = draft->candidate->level;
    size_t count = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        if (at.start > at.first)
            sizes[count++] = fabs(level[at.start] - level[at.start - 1]);
    return count;
}

/* Removes the jumps below the bound that would not repay the plain model's penalty. */
static void drop_faint(fl_draft *draft, double bound)
{
    const double *level = draft->candidate->level;
    double penalty = fl_plain_penalty(draft->data->series.n);
    size_t before = 0;
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);) {
        double jump = at.start > at.first ? fabs(level[at.start] - level[at.start - 1]) : INFINITY;
        double lengths = 1 / (double)(at.start - before) + 1 / (double)(at.end - at.start);
        if (jump < bound && jump * jump < penalty * lengths * fl_draft_variance(draft, at.start))
            draft->candidate->last[at.start - 1] = false;
        else
            before = at.start;
    }
    for (fl_cursor at = {0}; fl_next_segment(draft, &at);)
        fl_draft_level(draft, at.start, at.end);
}

fl_status fl_draft_compare_jumps(const fl_context *ctx, fl_draft *draft, bool misfit,
                                 bool may_drift)
{
    FL_SCRATCH(scratch, ctx);
    size_t n = draft->data->series.n;
    double *sizes = fl_scratch_take(&scratch, n + 1, sizeof *sizes);
    if (!sizes)
        return FL_ENOMEM;
    size_t count = list_sizes(draft, sizes);
    if (count < CROWD)
        return FL_OK;
    double low = fl_select(count, sizes, count / 4), high = fl_select(count, sizes, 3 * count / 4);
    double median = fl_low_median(count, sizes), largest = fl_select(count, sizes, count - 1);
    if (may_drift && largest > TOWERING * median && (misfit || stairs_lean(draft)))
        move_to_drift(draft, PROMINENT * median, n / (4 * count) + 1, sizes);
    else if (low > ONE_SIZE * high)
        drop_faint(draft, low / 2);
    return FL_OK;
}
