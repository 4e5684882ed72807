#include "core/base/scratch.h"
#include "core/base/select.h"
#include "core/segment/changes/local.h"

/* In sigmas, of the noisiest block or segment nearby. */
static const double WILD = 4;
/* In sigmas too. Noise seldom comes so near to a line. */
static const double IN_LINE = 0.05;
/* The distance of a normal sample from the median of a few others: its median in sigmas, and its
 * variance. */
static const double MEDIAN_DISTANCE = 0.77, DISTANCE_VARIANCE = 1.2;
/* One squared distance in eight is beyond this in normal noise of variance 1. That distance is 5
 * times the lower quartile, and in banded noise over BANDED times. */
static const double UPPER_SQUARE = 2.85, BANDED = 15;
/* A segment's noise is the median of at least so many blocks, and of at most so many. */
enum { FEWEST_BLOCKS = 7, PROBES = 127 };
/* This near a boundary, a sample may belong to the louder segment beyond it. */
enum { DOUBT = 16 };
/* The neighbours on each side that judge a sample. A longer run is an event. */
enum { LEAST_REACH = 3, MOST_REACH = 16, POLL = 512 };
/* The chance that may remain of wild samples making an event anywhere. */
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
    enum { WINDOW = 96, MOST_WINDOWS = 32 };
    size_t n = view->series.n, windows = n / (WINDOW + 4), banded = 0;
    windows = windows < MOST_WINDOWS ? windows : MOST_WINDOWS;
    double variances[MOST_WINDOWS], squares[WINDOW];
    for (size_t k = 0; k < windows; k++) {
        for (size_t i = 0; i < WINDOW; i++)
            squares[i] = squared_distance(view, 0, k * n / windows + 2 + i);
        double high = fl_select(WINDOW, squares, WINDOW - WINDOW / 8);
        double low = larger(fl_select(WINDOW, squares, WINDOW / 4), view->floor / 4);
        if (high > BANDED * BANDED * low)
            variances[banded++] = high / UPPER_SQUARE;
    }
    return 4 * banded > windows ? fl_low_median(banded, variances) : 0;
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
static bool is_wild(const fl_view *view, size_t first, size_t limit, size_t i, size_t reach,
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
    double *w; /* negative for a wild sample, until the end */
    size_t reach;
    size_t group; /* of the last sample that was judged */
} judge;

/* Judges samples start to end - 1 against this variance, and counts the wild. */
static size_t judge_run(judge *j, size_t start, size_t end, double variance)
{
    const fl_view *view = &j->problem->view;
    size_t count = 0, reach = j->reach;
    double cut = WILD * WILD * variance;
    for (size_t i = start; i < end; i++) {
        while (i >= fl_group_start(&view->series, j->group + 1))
            j->group++;
        size_t first = fl_group_start(&view->series, j->group);
        size_t limit = fl_group_start(&view->series, j->group + 1);
        double slope = j->blocks[i / FL_LOCAL_BLOCK].slope, w = fabs(j->w[i]);
        /* A wild sample is far from at least one of these. */
        double before = above(view, slope, i, i > first + reach ? i - reach : first);
        double after = above(view, slope, i, i + reach < limit ? i + reach : limit - 1);
        double beside = above(view, slope, i, i - (i > first));
        bool wild = larger(larger(before * before, after * after), beside * beside) * w > cut &&
                    is_wild(view, first, limit, i, reach, slope, sqrt(cut / w));
        if (wild && fl_may_change(j->problem, FL_CHANGE_SLOPE))
            wild = !(i >= first + 3 && is_in_line(view, i, i - 3, IN_LINE * sqrt(variance / w))) &&
                   !(i + 3 < limit && is_in_line(view, i, i + 1, IN_LINE * sqrt(variance / w)));
        j->w[i] = wild ? -w : w;
        count += wild;
    }
    return count;
}

static fl_status judge_blocks(judge *j)
{
    size_t n = j->problem->view.series.n;
    for (size_t k = 0, start = 0, end; start < n; start = end, k++) {
        if (fl_should_stop_every(j->problem->ctx, k, POLL))
            return FL_ESTOPPED;
        end = block_end(n, k);
        judge_run(j, start, end,
                  larger(j->blocks[k].variance, larger(j->blocks[k - (k > 0)].variance,
                                                       j->blocks[k + (end < n)].variance)));
    }
    return FL_OK;
}

/* A segment's own variance would be raised by the very samples that are to be judged. Then they
 * would count on one side of a boundary and not on the other, and so hold it up. */
static double typical_variance(const judge *j, const fl_cut *cut)
{
    size_t first = cut->start / FL_LOCAL_BLOCK, last = (cut[1].start - 1) / FL_LOCAL_BLOCK;
    size_t blocks = fl_local_blocks(j->problem->view.series.n);
    while (last - first + 1 < FEWEST_BLOCKS && last - first + 1 < blocks)
        first -= first > 0, last += last + 1 < blocks;
    double probes[PROBES];
    size_t span = last - first + 1, count = span < PROBES ? span : PROBES;
    for (size_t k = 0; k < count; k++)
        probes[k] = j->blocks[first + k * span / count].variance;
    return DISTANCE_VARIANCE * fl_select(count, probes, count / 2);
}

/* Whether chance would not put so many wild samples in so few anywhere: a Chernoff bound. */
static bool is_burst(double wild, double length, double share, double n)
{
    double own = fmin(wild / length, 0.999);
    return own > share &&
           wild * log(own / share) + (length - wild) * log((1 - own) / (1 - share)) > log(n / RISK);
}

static fl_status judge_segments(judge *j, const fl_cuts *cuts)
{
    FL_SCRATCH(scratch, j->problem->ctx);
    double *variances = fl_scratch_take(&scratch, cuts->count, 2 * sizeof *variances);
    if (!variances)
        return FL_ENOMEM;
    double *wild = variances + cuts->count, n = (double)j->problem->view.series.n, total = 1;
    for (size_t k = 0; k < cuts->count; k++)
        variances[k] = typical_variance(j, &cuts->at[k]);
    for (bool again = true, first = true; again; first = false) {
        j->group = 0, again = false;
        for (size_t k = 0; k < cuts->count; k++) {
            const fl_cut *cut = &cuts->at[k];
            size_t start = cut->start, end = cut[1].start,
                   edge = (end - start) / 2 < DOUBT ? (end - start) / 2 : DOUBT;
            if (k % POLL == 0 && fl_should_stop(scratch.ctx))
                return FL_ESTOPPED;
            wild[k] = (double)judge_run(j, start, start + edge,
                                        larger(variances[k], variances[k - !cut->first]));
            wild[k] += (double)judge_run(j, start + edge, end - edge, variances[k]);
            wild[k] += (double)judge_run(j, end - edge, end,
                                         larger(variances[k], variances[k + !cut[1].first]));
            total += wild[k];
        }
        /* A short burst of noise is too brief for the blocks to show. */
        for (size_t k = 0; first && k < cuts->count; k++) {
            const fl_cut *cut = &cuts->at[k];
            double length = cut[1].start - cut->start;
            if (length < FEWEST_BLOCKS * FL_LOCAL_BLOCK &&
                is_burst(wild[k], length, (total - wild[k]) / n, n))
                variances[k] = larger(variances[k], fl_cut_variance(j->problem, cut)), again = true;
        }
    }
    return FL_OK;
}

/* Far enough that wild samples would not be the most by chance, which for each sample is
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
    size_t n = problem->view.series.n, wild = 0;
    judge j = {problem, blocks, w, reach_for(*share, (double)n), 0};
    FL_TRY(cuts ? judge_segments(&j, cuts) : judge_blocks(&j));
    for (size_t i = 0; i < n; i++) {
        wild += w[i] < 0;
        w[i] = larger(w[i], 0);
    }
    *share = (double)wild / (double)n;
    return FL_OK;
}
