#include "core/segment/exact/window.h"

#include <math.h>
#include <stdlib.h>

/* The sum of the losses of a range of samples whose two ends only move forward. Subtracting a
 * sample would leave its rounding behind, so the range is kept as two stacks. */
typedef struct {
    size_t front, middle, back;
    fl_parabola *suffixes; /* the sums from each sample before `middle` up to it, last first */
    fl_parabola newer;     /* the sum from `middle` to `back` */
} slider;

typedef struct {
    double y, w;
} sample;

struct fl_sliding_window {
    fl_problem problem;
    size_t length;
    double low, high;
    bool started;
    slider in_time;
    fl_parabola *suffixes;
    /* Only where a loss can reach its cap: */
    sample *sorted;
    double *caps_from; /* the caps of each sorted sample and all above it */
    fl_piece *pieces;
};

static void slider_add(slider *range, sample added)
{
    range->newer = fl_parabola_sum(range->newer, (fl_parabola){.weight = added.w, .mean = added.y});
    range->back++;
}

static sample sample_in_time(const fl_sliding_window *window, size_t i)
{
    return (sample){window->problem.y[i], window->problem.w ? window->problem.w[i] : 1};
}

static sample sample_by_value(const fl_sliding_window *window, size_t i)
{
    return window->sorted[i];
}

static inline fl_parabola slider_sum(slider *range, const fl_sliding_window *window,
                                     sample (*sample_at)(const fl_sliding_window *, size_t))
{
    if (range->front > range->middle) {
        slider reversed = {0};
        for (size_t i = range->back; i > range->front; i--) {
            slider_add(&reversed, sample_at(window, i - 1));
            range->suffixes[range->back - i] = reversed.newer;
        }
        range->middle = range->back;
        range->newer = (fl_parabola){0};
    }
    if (range->front == range->middle)
        return range->newer;
    return fl_parabola_sum(range->suffixes[range->middle - range->front - 1], range->newer);
}

fl_sliding_window *fl_sliding_window_new(const fl_context *ctx, const fl_problem *problem,
                                         double low, double high)
{
    fl_sliding_window *window = fl_alloc(ctx, 1, sizeof *window);
    if (!window)
        return NULL;
    size_t length = problem->min_length - 1;
    bool capped = problem->threshold < high - low;
    *window = (fl_sliding_window){.problem = *problem, .length = length, .low = low, .high = high};
    window->suffixes = fl_alloc(ctx, length, sizeof *window->suffixes);
    window->pieces = fl_alloc(ctx, capped ? 2 * length + 1 : 1, sizeof *window->pieces);
    if (capped) {
        window->sorted = fl_alloc(ctx, length, sizeof *window->sorted);
        window->caps_from = fl_alloc(ctx, length + 1, sizeof *window->caps_from);
    }
    if (window->suffixes && window->pieces && (!capped || (window->sorted && window->caps_from)))
        return window;
    fl_sliding_window_free(ctx, window);
    return NULL;
}

void fl_sliding_window_free(const fl_context *ctx, fl_sliding_window *window)
{
    if (!window)
        return;
    fl_free(ctx, window->suffixes);
    fl_free(ctx, window->sorted);
    fl_free(ctx, window->caps_from);
    fl_free(ctx, window->pieces);
    fl_free(ctx, window);
}

static void slide_in_time(fl_sliding_window *window, size_t first)
{
    slider *range = &window->in_time;
    if (!window->started)
        *range = (slider){.middle = first, .back = first, .suffixes = window->suffixes};
    range->front = first;
    while (range->back < first + window->length)
        slider_add(range, sample_in_time(window, range->back));
    window->pieces[0] = (fl_piece){window->high, slider_sum(range, window, sample_in_time), 0};
}

static int compare_samples(const void *left, const void *right)
{
    double a = ((const sample *)left)->y, b = ((const sample *)right)->y;
    return (a > b) - (a < b);
}

static void slide_sorted(fl_sliding_window *window, size_t first)
{
    sample *sorted = window->sorted;
    if (!window->started) {
        for (size_t i = 0; i < window->length; i++)
            sorted[i] = sample_in_time(window, first + i);
        qsort(sorted, window->length, sizeof *sorted, compare_samples);
        return;
    }
    sample old = sample_in_time(window, first - 1);
    sample added = sample_in_time(window, first + window->length - 1);
    size_t hole = 0;
    while (sorted[hole].y != old.y || sorted[hole].w != old.w)
        hole++;
    for (; hole > 0 && sorted[hole - 1].y > added.y; hole--)
        sorted[hole] = sorted[hole - 1];
    for (; hole + 1 < window->length && sorted[hole + 1].y < added.y; hole++)
        sorted[hole] = sorted[hole + 1];
    sorted[hole] = added;
}

/* Sorted sample i; past the last, one that is never an inlier. */
static fl_loss sorted_loss(const fl_sliding_window *window, size_t i)
{
    if (i == window->length)
        return (fl_loss){.low = INFINITY, .high = INFINITY};
    return fl_loss_of(window->sorted[i].y, window->sorted[i].w, window->problem.threshold);
}

/* As the level rises, samples become inliers and then outliers again, both in sorted order. */
static void sweep_levels(fl_sliding_window *window)
{
    window->caps_from[window->length] = 0;
    for (size_t i = window->length; i-- > 0;)
        window->caps_from[i] = window->caps_from[i + 1] + sorted_loss(window, i).cap;

    slider inliers = {.suffixes = window->suffixes};
    fl_loss entering = sorted_loss(window, 0), leaving = entering;
    double caps_below = 0;
    fl_piece *piece = window->pieces;
    double level = window->low;
    while (level < window->high) {
        for (; entering.low <= level; entering = sorted_loss(window, inliers.back))
            slider_add(&inliers, window->sorted[inliers.back]);
        for (; leaving.high <= level; leaving = sorted_loss(window, ++inliers.front))
            caps_below += leaving.cap;
        piece->f = slider_sum(&inliers, window, sample_by_value);
        piece->f.cost += caps_below + window->caps_from[inliers.back];
        level = piece++->end = entering.low < leaving.high ? entering.low : leaving.high;
    }
}

const fl_piece *fl_sliding_window_at(fl_sliding_window *window, size_t first, size_t *work)
{
    if (window->sorted) {
        slide_sorted(window, first);
        sweep_levels(window);
        *work += window->length;
    } else {
        slide_in_time(window, first);
    }
    window->started = true;
    return window->pieces;
}
