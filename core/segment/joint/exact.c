/* Optimal partitioning: F(t) = min over s of F(s) + C(s, t) + penalty, where C sums the squares of
 * samples s to t - 1. Functional pruning does not reach many dimensions, and PELT prunes nothing
 * inside a segment. So the starts s are searched by branch and bound, in a binary tree of blocks.
 * Splitting never raises C, so for a block of starts that ends at r,
 *
 *     F(s) + C(s, t) >= min over the block of (F(s) + C(s, r)) + C(r, t),
 *
 * and that minimum is found once. The bound is loose by what one jump gains from noise, which is
 * about the sum of the channels' variances. So if a jump costs less than twice that, the time is
 * quadratic in each segment's length. A greedy fit tells those lengths beforehand. */
#include "core/segment/joint/exact.h"

#include <string.h>

#include "core/base/select.h"
#include "core/segment/jumps/thin.h"

/* The bound prunes well if the penalty is twice the mean gain from noise, plus so many of its
 * standard deviations. With few channels, a lower one makes the segments short. */
static const double PRUNING_MARGIN = 2.3;
/* A try at a count lowers the penalty by this factor. */
static const double FALL = 0.6;
/* A count of segments takes about so many sweeps, or one for each. */
enum { FEW_CHANNELS = 7, TYPICAL_SWEEPS = 6 };
/* Segments times samples, as for one channel. */
static const double MOST_LINKS = 2e8;
/* The largest distance is scaled to 2 to this power, which leaves most room below it. */
enum { LARGEST_EXPONENT = 400 };
enum { LEVELS = 28, PROBES = 63 };

/* Samples are pooled in a row of doubles: their squares, then each channel's mean, then its weight.
 */
typedef struct {
    const fl_context *ctx;
    size_t n, channels, min_length;
    size_t first_node[LEVELS]; /* a node of level k is a block of 2^k samples */
    double *pools, *least;     /* of each node; the latter is the minimum above */
    double *spare;             /* a pool for each level, and three more */
    fl_pace pace;

    const double *before; /* F at each start */
    size_t last_start;    /* the latest that is allowed */
    double best;
    size_t best_start;
    double *best_pool; /* from there on; NULL if it is not needed */
} tree;

static size_t pool_size(const tree *t)
{
    return 1 + 2 * t->channels;
}

static double *pool_of(const tree *t, size_t level, size_t block)
{
    return t->pools + (t->first_node[level] + block) * pool_size(t);
}

static double *spare_pool(const tree *t, size_t k)
{
    return t->spare + k * pool_size(t);
}

/* `joined` may be b. */
static void join(tree *t, const double *a, const double *b, double *joined)
{
    size_t p = t->channels;
    double squares = a[0] + b[0];
#pragma omp simd reduction(+ : squares)
    for (size_t c = 1; c <= p; c++) {
        double weight = a[p + c] + b[p + c], gap = b[c] - a[c];
        double share = b[p + c] / (weight > 0 ? weight : 1);
        squares += a[p + c] * share * gap * gap;
        joined[c] = a[c] + share * gap;
        joined[p + c] = weight;
    }
    joined[0] = squares;
    t->pace.unpolled += p;
}

/* Tries the starts in a block, given the pool of the samples after it. */
static void descend(tree *t, size_t level, size_t block, const double *after)
{
    if (block << level > t->last_start ||
        !(t->least[t->first_node[level] + block] + after[0] < t->best))
        return;
    double *joined = spare_pool(t, level);
    if (level > 0) {
        descend(t, level - 1, 2 * block + 1, after);
        join(t, pool_of(t, level - 1, 2 * block + 1), after, joined);
        descend(t, level - 1, 2 * block, joined);
        return;
    }
    join(t, pool_of(t, 0, block), after, joined);
    if (t->before[block] + joined[0] < t->best) {
        t->best = t->before[block] + joined[0];
        t->best_start = block;
        if (t->best_pool)
            memcpy(t->best_pool, joined, pool_size(t) * sizeof *joined);
    }
}

/* Finds the minimum of each block that ends at `end`. */
static void close_blocks(tree *t, size_t end)
{
    t->best = t->least[end - 1] = t->before[end - 1];
    t->last_start = end;
    t->best_pool = NULL;
    for (size_t level = 1; end % ((size_t)1 << level) == 0; level++) {
        size_t block = (end >> level) - 1;
        descend(t, level - 1, 2 * block, pool_of(t, level - 1, 2 * block + 1));
        t->least[t->first_node[level] + block] = t->best;
    }
}

/* after[end] = min over s of before[s] + C(s, end) + penalty, and starts[end] is that s. The two
 * may be one array. */
static fl_status sweep(tree *t, const double *before, double penalty, double *after,
                       uint32_t *starts)
{
    double *last_segment = spare_pool(t, LEVELS), *rest = spare_pool(t, LEVELS + 1);
    memset(last_segment, 0, pool_size(t) * sizeof *rest);
    t->before = before;
    for (size_t end = 1, start = 0; end <= t->n; end++) {
        if (fl_pace_should_stop(&t->pace, 1))
            return FL_ESTOPPED;
        close_blocks(t, end);
        join(t, pool_of(t, 0, end - 1), last_segment, last_segment);
        after[end] = INFINITY;
        if (end < t->min_length)
            continue;
        /* The last best start is likely to stay so, which makes it a tight bound. */
        t->best = before[start] + last_segment[0];
        t->best_start = start;
        t->best_pool = last_segment;
        t->last_start = end - t->min_length;
        memset(rest, 0, pool_size(t) * sizeof *rest);
        for (size_t level = 0; end >> level > 0; level++)
            if (end >> level & 1) {
                descend(t, level, (end >> level) - 1, rest);
                join(t, pool_of(t, level, (end >> level) - 1), rest, rest);
            }
        after[end] = t->best + penalty;
        starts[end] = (uint32_t)(start = t->best_start);
    }
    return FL_OK;
}

typedef struct {
    size_t segments;
    double squares;
} solution;

/* Writes the segments' ends in order. */
static fl_status solve_penalised(tree *t, double penalty, uint32_t *ends, solution *found)
{
    FL_SCRATCH(scratch, t->ctx);
    double *cost = fl_scratch_take(&scratch, t->n + 1, sizeof *cost);
    uint32_t *starts = fl_scratch_zeroed(&scratch, t->n + 1, sizeof *starts);
    if (!cost || !starts)
        return FL_ENOMEM;
    cost[0] = -penalty;
    FL_TRY(sweep(t, cost, penalty, cost, starts));
    size_t count = 0;
    for (size_t end = t->n; end > 0; end = starts[end])
        count++;
    *found = (solution){count, cost[t->n] - penalty * (double)(count - 1)};
    for (size_t end = t->n; end > 0; end = starts[end])
        ends[--count] = (uint32_t)end;
    return FL_OK;
}

/* Bottom-up merging of the samples, the cheapest pair first. */
typedef struct {
    tree *t;
    double *pools; /* of the run that starts at each sample */
    size_t segments, wanted;
    double merged, next; /* the costs of the dearest merge, and of the first that was not made */
    double work;         /* channels times the segments' squared lengths */
} greedy_fit;

static double merging_cost(void *data, size_t left, size_t right)
{
    greedy_fit *fit = data;
    double *a = fit->pools + left * pool_size(fit->t), *b = fit->pools + right * pool_size(fit->t);
    double *joined = spare_pool(fit->t, 0);
    join(fit->t, a, b, joined);
    return joined[0];
}

static void merge_runs(void *data, size_t left, size_t right)
{
    greedy_fit *fit = data;
    double cost = merging_cost(fit, left, right), *joined = spare_pool(fit->t, 0);
    double *lengths = fit->t->least;
    if (fit->segments > fit->wanted) {
        fit->merged = fmax(fit->merged, cost);
        fit->work += 2 * lengths[left] * lengths[right] * (double)fit->t->channels;
        lengths[left] += lengths[right];
    } else if (fit->segments == fit->wanted) {
        fit->next = cost;
    }
    fit->segments--;
    joined[0] = 0;
    memcpy(fit->pools + left * pool_size(fit->t), joined, pool_size(fit->t) * sizeof *joined);
}

/* Merges for as long as that costs less than the penalty, and more than `wanted` segments are left.
 * Works in the nodes above the leaves, before those are filled. */
static fl_status fit_greedily(tree *t, double penalty, size_t wanted, greedy_fit *fit)
{
    FL_SCRATCH(scratch, t->ctx);
    *fit = (greedy_fit){t, pool_of(t, 0, t->n), t->n, wanted, .work = 0};
    bool *dropped = fl_scratch_take(&scratch, t->n, sizeof *dropped);
    if (!dropped)
        return FL_ENOMEM;
    memcpy(fit->pools, t->pools, t->n * pool_size(t) * sizeof *t->pools);
    for (size_t i = 0; i < t->n; i++)
        t->least[i] = 1;
    return fl_thin(t->ctx, t->n, &(fl_merging){fit, merging_cost, merge_runs}, penalty, dropped);
}

/* The sum of the channels' variances, from neighbouring samples. */
static double summed_variance(tree *t)
{
    double costs[PROBES], *joined = spare_pool(t, 0);
    for (size_t k = 0; k < PROBES; k++) {
        size_t i = k * (t->n - 1) / PROBES;
        join(t, pool_of(t, 0, i), pool_of(t, 0, i + 1), joined);
        costs[k] = joined[0];
    }
    return fl_low_median(PROBES, costs);
}

/* One sweep for each segment. */
static fl_status solve_in_layers(tree *t, size_t segments, uint32_t *ends)
{
    FL_SCRATCH(scratch, t->ctx);
    size_t row = t->n + 1;
    if ((double)segments * (double)t->n > MOST_LINKS)
        return FL_ETOOSLOW;
    double *costs = fl_scratch_take(&scratch, row, 2 * sizeof *costs);
    uint32_t *starts = fl_scratch_zeroed(&scratch, row * segments, sizeof *starts);
    if (!costs || !starts)
        return FL_ENOMEM;
    for (size_t i = 0; i < 2 * row; i++)
        costs[i] = INFINITY;
    for (size_t k = 0; k < segments; k++) {
        costs[0] = k == 0 ? 0 : INFINITY;
        FL_TRY(sweep(t, costs + k % 2 * row, 0, costs + (k + 1) % 2 * row, starts + k * row));
    }
    for (size_t k = segments, end = t->n; k-- > 0; end = starts[k * row + end])
        ends[k] = (uint32_t)end;
    return FL_OK;
}

/* A penalty that gives the count gives its best fit too, and far sooner. From the greedy fit's
 * guess, it falls until it gives too many segments. Then each try is the penalty at which the
 * nearest fits on either side tie, so if that gives neither a new one, there is none. */
static fl_status solve_counted(tree *t, const greedy_fit *guess, uint32_t *ends)
{
    double *all = spare_pool(t, LEVELS + 2);
    memset(all, 0, pool_size(t) * sizeof *all);
    for (size_t i = 0; i < t->n; i++)
        join(t, pool_of(t, 0, i), all, all);
    size_t segments = guess->wanted;
    solution fewer = {1, all[0]}, more = {t->n + 1, 0}, found;
    double penalty = sqrt(guess->merged) * sqrt(guess->next);
    for (bool ties = false;;) {
        FL_TRY(solve_penalised(t, penalty, ends, &found));
        if (found.segments == segments)
            return FL_OK;
        if (ties && (found.segments <= fewer.segments || found.segments >= more.segments))
            break;
        *(found.segments < segments ? &fewer : &more) = found;
        double tie =
            fmax(fewer.squares - more.squares, 0) / (double)(more.segments - fewer.segments);
        ties = more.segments <= t->n || penalty * FALL <= tie || tie == 0;
        penalty = ties ? tie : penalty * FALL;
    }
    if (t->channels > FEW_CHANNELS && guess->work * (double)segments > FL_MOST_JOINT_WORK)
        return FL_ETOOSLOW;
    return solve_in_layers(t, segments, ends);
}

/* Fills the leaves with samples from `first` on, scaled by powers of two, and returns the exponent
 * that scales the root of a cost. */
static int fill_leaves(tree *t, const fl_panel *panel, bool standardises, size_t first)
{
    size_t p = t->channels;
    double largest = 0, heaviest = 0;
    for (size_t c = 0; c < p; c++) {
        const fl_channel *channel = &panel->channels[c];
        const double *row = panel->y + c * panel->n + first;
        double unit = standardises ? channel->unit * channel->root_weight : 1, probes[PROBES] = {0};
        size_t count = 0;
        for (size_t i = 0; i < t->n && count < PROBES; i++)
            if (!isnan(probes[count] = row[i]))
                count++;
        double centre = count > 0 ? fl_low_median(count, probes) : 0;
        for (size_t i = 0; i < t->n; i++) {
            double y = row[i], *leaf = pool_of(t, 0, i);
            double half = (y / 2 - centre / 2) / unit;
            leaf[1 + c] = isnan(y) ? 0 : fmax(-0x1p1023, fmin(half, 0x1p1023));
            leaf[1 + p + c] = isnan(y) ? 0 : fl_panel_weight(panel, first + i);
            largest = fmax(largest, fabs(leaf[1 + c]));
            heaviest = fmax(heaviest, leaf[1 + p + c]);
        }
    }
    int y_shift = largest > 0 ? (LARGEST_EXPONENT - ilogb(largest)) / 2 * 2 : 0,
        w_shift = -ilogb(heaviest) / 2;
    /* The whole factors may be beyond a double. */
    double y_half = ldexp(1, y_shift / 2), w_half = ldexp(1, w_shift);
    for (size_t i = 0; i < t->n; i++) {
        double *leaf = pool_of(t, 0, i);
        leaf[0] = 0;
        for (size_t c = 1; c <= p; c++) {
            leaf[c] = leaf[c] * y_half * y_half;
            leaf[p + c] = leaf[p + c] * w_half * w_half;
        }
    }
    return y_shift - 1 + w_shift;
}

/* Writes the ends of a group of t->n samples, counted from its first. If `ends` is NULL, it only
 * adds to *work what the group would take without pruning, if it must do without. */
static fl_status solve_group(tree *t, const fl_panel *panel, bool standardises, double root_penalty,
                             size_t first, double *work, uint32_t *ends, size_t *segments)
{
    FL_SCRATCH(scratch, t->ctx);
    t->pools = fl_scratch_take(&scratch, 2 * t->n + LEVELS + 3, pool_size(t) * sizeof(double));
    t->least = fl_scratch_take(&scratch, 2 * t->n, sizeof(double));
    if (!t->pools || !t->least)
        return FL_ENOMEM;
    t->spare = t->pools + 2 * t->n * pool_size(t);
    int shift = fill_leaves(t, panel, standardises, first);
    size_t wanted = panel->options->n_segments;
    /* The cap is beyond any sum of squares. */
    double root = fmin(ldexp(root_penalty, shift), ldexp(1, LARGEST_EXPONENT + 32));
    double penalty = wanted > 0 ? INFINITY : root * root,
           loose = (2 + PRUNING_MARGIN * sqrt(2 / (double)t->channels)) * summed_variance(t);
    greedy_fit guess = {0};
    if (wanted > 0 || (!ends && penalty < loose))
        FL_TRY(fit_greedily(t, penalty, wanted, &guess));
    if (!ends) {
        if (guess.next < loose)
            *work += guess.work * (wanted > 0 ? fmax((double)wanted, TYPICAL_SWEEPS) : 1);
        return *work > FL_MOST_JOINT_WORK ? FL_ETOOSLOW : FL_OK;
    }
    for (size_t level = 1; t->n >> level > 0; level++) {
        t->first_node[level] = t->first_node[level - 1] + (t->n >> (level - 1));
        for (size_t block = 0; block < t->n >> level; block++)
            join(t, pool_of(t, level - 1, 2 * block), pool_of(t, level - 1, 2 * block + 1),
                 pool_of(t, level, block));
    }
    solution found = {wanted, 0};
    FL_TRY(wanted > 0 ? solve_counted(t, &guess, ends) : solve_penalised(t, penalty, ends, &found));
    *segments = found.segments;
    return FL_OK;
}

fl_status fl_joint_exact(const fl_panel *panel, bool standardises, double root_penalty,
                         fl_boundaries *boundaries)
{
    fl_series row = fl_panel_row(panel, 0);
    size_t wanted = panel->options->n_segments;
    tree t = {.ctx = panel->ctx,
              .pace.ctx = panel->ctx,
              .channels = panel->count,
              .min_length = panel->options->min_length};
    double work = 0,
           most = pow((double)row.n, 2) * (double)(panel->count * (wanted + TYPICAL_SWEEPS));
    /* The first pass only foresees the work. */
    for (int pass = panel->count <= FEW_CHANNELS || most <= FL_MOST_JOINT_WORK; pass < 2; pass++) {
        boundaries->segments = boundaries->at[0] = 0;
        for (size_t g = 0; g < row.n_groups; g++) {
            size_t first = fl_group_start(&row, g), segments = 1;
            uint32_t *ends = boundaries->at + boundaries->segments + 1;
            ends[0] = (uint32_t)(t.n = fl_group(&row, g).n);
            if (t.n / 2 >= t.min_length && wanted != 1)
                FL_TRY(solve_group(&t, panel, standardises, root_penalty, first, &work,
                                   pass ? ends : NULL, &segments));
            for (size_t k = 0; k < segments; k++)
                ends[k] += (uint32_t)first;
            boundaries->segments += segments;
        }
    }
    return FL_OK;
}
