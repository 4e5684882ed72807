#include "core/base/scratch.h"
#include "core/base/select.h"
#include "core/segment/changes/local.h"

/* In sigmas, of the noisiest block or segment nearby. */
static const double OUTLYING = 4;
/* In sigmas too. Noise seldom comes so near to a line. */
static const double IN_LINE = 0.05;
/* The distance of a normal sample from the median of a few others: its median in sigmas, and its
 * variance. */
static const double MEDIAN_DISTANCE = 0.77, DISTANCE_VARIANCE = 1.2;
/* In normal noise of variance 1, about one squared distance in eight is beyond this. That distance
 * is 6 times the lowest quintile, and in banded noise over BANDED times. */
static const double UPPER_SQUARE = 2.85, BANDED = 15;
/* A segment's noise is the median of at least so many blocks, and of at most so many. */
enum { FEWEST_BLOCKS = 7, PROBES = 127 };
/* This near a boundary, a sample may belong to the louder segment beyond it. */
enum { EDGE = 16 };
/* The neighbours on each side that a sample is compared with. A longer run is an event. */
enum { LEAST_REACH = 3, MOST_REACH = 16, POLL = 512 };
/* The chance that may remain of outliers making an event anywhere. */
static const double RISK = 0.02;

/* A block's samples. The last also has those that are left over. */
static size_t block_end(size_t n, size_t block)
{
    return (block + 2) * FL_LOCAL_BLOCK > n ? n : (block + 1) * FL_LOCAL_BLOCK;
}

static double median_slope(const fl_view *view, size_t start, size_t end)
{
    double slopes[2 * FL_LOCAL_BLOCK];
    size_t count = 0, lag = end - start > 8 ? 4 : 1;
    for (size_t i = start + lag; i < end; i++) {
        double run = fl_view_time(view, i) - fl_view_time(view, i - lag);
        if (run > 0)
            slopes[count++] = (view->series.y[i] - view->series.y[i - lag]) / run;
    }
    /* An odd count, so that the median does not depend on the sign of y. */
    return count > 0 ? fl_low_median(count - (count % 2 == 0), slopes) : 0;
}

/* How far sample j lies above the line of this slope through sample i. */
static inline double above(const fl_view *view, double slope, size_t i, size_t j)
{
    return view->series.y[j] - view->series.y[i] -
           slope * (fl_view_time(view, j) - fl_view_time(view, i));
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

/* From the median of four neighbours. An outlier upsets only its own, and would two differences. */
static inline double squared_distance(const fl_view *view, double slope, size_t i)
{
    double a = above(view, slope, i, i - 2), b = above(view, slope, i, i - 1);
    double c = above(view, slope, i, i + 1), d = above(view, slope, i, i + 2);
    double distance =
        (larger(smaller(a, b), smaller(c, d)) + smaller(larger(a, b), larger(c, d))) / 2;
    return distance * distance * fl_series_weight(&view->series, i);
}

double fl_banded_variance(const fl_view *view)
{
    enum { PART = 32, PARTS = 3, MOST_WINDOWS = 32 };
    size_t n = view->series.n, windows = n / (PARTS * PART + 4), banded = 0;
    windows = windows < MOST_WINDOWS ? windows : MOST_WINDOWS;
    double variances[MOST_WINDOWS], squares[PART];
    for (size_t k = 0; k < windows; k++) {
        /* Bands show in every part of a window, and a change of noise in only one. */
        double least = INFINITY;
        for (size_t part = 0; part < PARTS && least > 0; part++) {
            for (size_t i = 0; i < PART; i++)
                squares[i] = squared_distance(view, 0, k * n / windows + 2 + part * PART + i);
            double high = fl_select(PART, squares, PART - 3);
            double low = larger(fl_select(PART, squares, PART / 5), view->floor / 4);
            least = high > BANDED * BANDED * low ? smaller(least, high) : 0;
        }
        if (least > 0)
            variances[banded++] = least / UPPER_SQUARE;
    }
    /* Over a quarter of the windows, and not just one of several. */
    return 4 * banded > windows + 2 ? fl_low_median(banded, variances) : 0;
}

static double block_variance(const fl_view *view, size_t start, size_t end, double slope)
{
    double squares[2 * FL_LOCAL_BLOCK];
    size_t count = 0, straight = 0;
    for (size_t i = start > 2 ? start : 2; i < end && i + 2 < view->series.n; i++) {
        double b = above(view, slope, i, i - 1), c = above(view, slope, i, i + 1);
        squares[count] = squared_distance(view, slope, i);
        count += view->series.w[i] > 0;
        straight += (b + c) * (b + c) < IN_LINE * view->floor;
    }
    /* A line without noise, whose slope is not the block's all along. */
    if (2 * straight > count)
        return view->floor;
    double median = count > 0 ? fl_select(count, squares, count / 2) : 1;
    return larger(median / (MEDIAN_DISTANCE * MEDIAN_DISTANCE), view->floor);
}

/* Whether most of the samples around i, in its group, lie beyond the cut on one side. */
static bool is_outlier(const fl_view *view, size_t first, size_t limit, size_t i, size_t reach,
                       double slope, double cut)
{
    size_t low = i > first + reach ? i - reach : first, higher = 0, lower = 0;
    size_t high = low + 2 * reach < limit ? low + 2 * reach : limit - 1;
    low = high > first + 2 * reach ? high - 2 * reach : first;
    for (size_t j = low; j <= high; j++) {
        double distance = above(view, slope, i, j);
        higher += distance > cut;
        lower += distance < -cut;
    }
    return limit - first > LEAST_REACH && 2 * (higher > lower ? higher : lower) > high - low + 1;
}

/* Whether sample i is in line with the three from `start` on, as at the tip of a sharp bend. */
static bool is_in_line(const fl_view *view, size_t i, size_t start, double tolerance)
{
    double run = fl_view_time(view, start + 2) - fl_view_time(view, start);
    double slope = (view->series.y[start + 2] - view->series.y[start]) / run;
    return fabs(above(view, slope, start, start + 1)) < tolerance &&
           fabs(above(view, slope, start, i)) < tolerance;
}

fl_status fl_measure_blocks(const fl_change_problem *problem, fl_local *blocks)
{
    const fl_view *view = &problem->view;
    size_t n = view->series.n, k = 0;
    for (size_t start = 0, end; start < n; start = end, k++) {
        if (fl_should_stop_every(problem->ctx, k, POLL))
            return FL_ESTOPPED;
        end = block_end(n, k);
        double slope = fl_may_change(problem, FL_CHANGE_SLOPE) ? median_slope(view, start, end) : 0;
        blocks[k] = (fl_local){slope, block_variance(view, start, end, slope)};
    }
    for (; k < fl_local_blocks(n); k++)
        blocks[k] = blocks[k - 1];
    return FL_OK;
}

typedef struct {
    const fl_change_problem *problem;
    const fl_local *blocks;
    double *w; /* negative for an outlier, until all are tested */
    size_t reach;
    size_t group; /* of the last sample that was tested */
} hampel;

/* Tests samples start to end - 1 against this variance, and counts the outliers. */
static size_t test_run(hampel *h, size_t start, size_t end, double variance)
{
    const fl_view *view = &h->problem->view;
    size_t count = 0, reach = h->reach;
    double cut = OUTLYING * OUTLYING * variance;
    for (size_t i = start; i < end; i++) {
        while (i >= fl_group_start(&view->series, h->group + 1))
            h->group++;
        size_t first = fl_group_start(&view->series, h->group);
        size_t limit = fl_group_start(&view->series, h->group + 1);
        double slope = h->blocks[i / FL_LOCAL_BLOCK].slope, w = fabs(h->w[i]);
        /* An outlier is far from at least one of these. */
        double before = above(view, slope, i, i > first + reach ? i - reach : first);
        double after = above(view, slope, i, i + reach < limit ? i + reach : limit - 1);
        double beside = above(view, slope, i, i - (i > first));
        bool outlier = larger(larger(before * before, after * after), beside * beside) * w > cut &&
                       is_outlier(view, first, limit, i, reach, slope, sqrt(cut / w));
        if (outlier && fl_may_change(h->problem, FL_CHANGE_SLOPE))
            outlier =
                !(i >= first + 3 && is_in_line(view, i, i - 3, IN_LINE * sqrt(variance / w))) &&
                !(i + 3 < limit && is_in_line(view, i, i + 1, IN_LINE * sqrt(variance / w)));
        h->w[i] = outlier ? -w : w;
        count += outlier;
    }
    return count;
}

static fl_status test_blocks(hampel *h)
{
    size_t n = h->problem->view.series.n;
    for (size_t k = 0, start = 0, end; start < n; start = end, k++) {
        if (fl_should_stop_every(h->problem->ctx, k, POLL))
            return FL_ESTOPPED;
        end = block_end(n, k);
        test_run(h, start, end,
                 larger(h->blocks[k].variance, larger(h->blocks[k - (k > 0)].variance,
                                                      h->blocks[k + (end < n)].variance)));
    }
    return FL_OK;
}

/* A segment's own variance would be raised by the very samples that are to be tested. Then they
 * would count on one side of a boundary and not on the other, and so pass for a change of noise. */
static double typical_variance(const hampel *h, const fl_cut *cut)
{
    size_t first = cut->start / FL_LOCAL_BLOCK, last = (cut[1].start - 1) / FL_LOCAL_BLOCK;
    size_t blocks = fl_local_blocks(h->problem->view.series.n);
    while (last - first + 1 < FEWEST_BLOCKS && last - first + 1 < blocks)
        first -= first > 0, last += last + 1 < blocks;
    double probes[PROBES];
    size_t span = last - first + 1, count = span < PROBES ? span : PROBES;
    for (size_t k = 0; k < count; k++)
        probes[k] = h->blocks[first + k * span / count].variance;
    return DISTANCE_VARIANCE * fl_select(count, probes, count / 2);
}

/* Whether chance would not put so many outliers in so few anywhere: a Chernoff bound. */
static bool is_burst(double outliers, double length, double share, double n)
{
    double own = fmin(outliers / length, 0.999);
    return own > share &&
           outliers * log(own / share) + (length - outliers) * log((1 - own) / (1 - share)) >
               log(n / RISK);
}

static fl_status test_segments(hampel *h, const fl_cuts *cuts)
{
    FL_SCRATCH(scratch, h->problem->ctx);
    double *variances = fl_scratch_take(&scratch, cuts->count, 2 * sizeof *variances);
    if (!variances)
        return FL_ENOMEM;
    double *outliers = variances + cuts->count, n = (double)h->problem->view.series.n, total = 1;
    for (size_t k = 0; k < cuts->count; k++)
        variances[k] = typical_variance(h, &cuts->at[k]);
    for (bool again = true, first = true; again; first = false) {
        h->group = 0, again = false;
        for (size_t k = 0; k < cuts->count; k++) {
            const fl_cut *cut = &cuts->at[k];
            size_t start = cut->start, end = cut[1].start,
                   edge = (end - start) / 2 < EDGE ? (end - start) / 2 : EDGE;
            if (k % POLL == 0 && fl_should_stop(scratch.ctx))
                return FL_ESTOPPED;
            outliers[k] = (double)test_run(h, start, start + edge,
                                           larger(variances[k], variances[k - !cut->first]));
            outliers[k] += (double)test_run(h, start + edge, end - edge, variances[k]);
            outliers[k] += (double)test_run(h, end - edge, end,
                                            larger(variances[k], variances[k + !cut[1].first]));
            total += outliers[k];
        }
        /* A short burst of noise is too brief for the blocks to show. */
        for (size_t k = 0; first && k < cuts->count; k++) {
            const fl_cut *cut = &cuts->at[k];
            double length = cut[1].start - cut->start;
            if (length < FEWEST_BLOCKS * FL_LOCAL_BLOCK &&
                is_burst(outliers[k], length, (total - outliers[k]) / n, n))
                variances[k] = larger(variances[k], fl_cut_variance(h->problem, cut)), again = true;
        }
    }
    return FL_OK;
}

/* Far enough that outliers would not be the most by chance, which for each sample is
 * C(2 reach, reach) share^(reach + 1). */
static size_t reach_for(double share, double n)
{
    size_t reach = 0;
    for (double chance = n * share; reach < MOST_REACH && (reach < LEAST_REACH || chance > RISK);
         reach++)
        chance *= share * (4 - 2 / (double)(reach + 1));
    return reach;
}

fl_status fl_drop_outliers(const fl_change_problem *problem, const fl_local *blocks,
                           const fl_cuts *cuts, double *w, double *share)
{
    size_t n = problem->view.series.n, outliers = 0;
    hampel h = {problem, blocks, w, reach_for(*share, (double)n), 0};
    FL_TRY(cuts ? test_segments(&h, cuts) : test_blocks(&h));
    for (size_t i = 0; i < n; i++) {
        outliers += w[i] < 0;
        w[i] = larger(w[i], 0);
    }
    *share = (double)outliers / (double)n;
    return FL_OK;
}
