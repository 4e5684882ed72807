/* Optimal partitioning: F(t) = min over s of F(s) + C(s, t) + penalty, where C sums the squares of
 * samples s to t - 1. Functional pruning does not reach many dimensions, and PELT prunes nothing
 * inside a segment. So the starts s are searched by branch and bound, in a binary tree of blocks.
 * Splitting never raises C, so for a block of starts that ends at r,
 *
 *     F(s) + C(s, t) >= min over the block of (F(s) + C(s, r)) + C(r, t),
 *
 * and that minimum is found once. The bound is loose by what one jump gains from noise. */
#include "core/segment/joint/exact.h"

#include <string.h>

#include "core/base/select.h"

/* In channels joined. A join's overhead is about that of a few. */
static const double MOST_WORK = 2e10, WORK_PER_POLL = 1e6, JOIN_OVERHEAD = 8;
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
    double work, next_poll;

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
    for (size_t c = 1; c <= p; c++) {
        double weight = a[p + c] + b[p + c], gap = b[c] - a[c];
        double share = weight > 0 ? b[p + c] / weight : 0;
        squares += a[p + c] * share * gap * gap;
        joined[c] = a[c] + share * gap;
        joined[p + c] = weight;
    }
    joined[0] = squares;
    t->work += (double)p + JOIN_OVERHEAD;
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
        if (t->work >= t->next_poll) {
            t->next_poll = t->work + WORK_PER_POLL;
            if (fl_should_stop(t->ctx))
                return FL_ESTOPPED;
        }
        if (t->work > MOST_WORK)
            return FL_ETOOSLOW;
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

/* A penalty that gives the count gives its best fit too, and far sooner. Each try is the penalty at
 * which the nearest fits on either side tie, so if it gives neither a new one, there is none. */
static fl_status solve_counted(tree *t, size_t segments, uint32_t *ends)
{
    double *all = spare_pool(t, LEVELS + 2);
    memset(all, 0, pool_size(t) * sizeof *all);
    for (size_t i = 0; i < t->n; i++)
        join(t, pool_of(t, 0, i), all, all);
    solution fewer = {1, all[0]}, more, found;
    FL_TRY(solve_penalised(t, 0, ends, &more));
    for (found = more; more.segments > segments;) {
        double penalty = (fewer.squares - more.squares) / (double)(more.segments - fewer.segments);
        FL_TRY(solve_penalised(t, fmax(penalty, 0), ends, &found));
        if (found.segments <= fewer.segments || found.segments >= more.segments)
            break;
        *(found.segments < segments ? &fewer : &more) = found;
    }
    return found.segments == segments ? FL_OK : solve_in_layers(t, segments, ends);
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
    int y_shift = largest > 0 ? LARGEST_EXPONENT - ilogb(largest) : 0,
        w_shift = -ilogb(heaviest) / 2;
    for (size_t i = 0; i < t->n; i++) {
        double *leaf = pool_of(t, 0, i);
        leaf[0] = 0;
        for (size_t c = 1; c <= p; c++) {
            leaf[c] = ldexp(leaf[c], y_shift);
            leaf[p + c] = ldexp(leaf[p + c], 2 * w_shift);
        }
    }
    return y_shift - 1 + w_shift;
}

/* Writes the ends of a group of t->n samples, counted from its first. */
static fl_status solve_group(tree *t, const fl_panel *panel, bool standardises, double root_penalty,
                             size_t first, uint32_t *ends, size_t *segments)
{
    FL_SCRATCH(scratch, t->ctx);
    t->pools = fl_scratch_take(&scratch, 2 * t->n + LEVELS + 3, pool_size(t) * sizeof(double));
    t->least = fl_scratch_take(&scratch, 2 * t->n, sizeof(double));
    if (!t->pools || !t->least)
        return FL_ENOMEM;
    t->spare = t->pools + 2 * t->n * pool_size(t);
    int shift = fill_leaves(t, panel, standardises, first);
    for (size_t level = 1; t->n >> level > 0; level++) {
        t->first_node[level] = t->first_node[level - 1] + (t->n >> (level - 1));
        for (size_t block = 0; block < t->n >> level; block++)
            join(t, pool_of(t, level - 1, 2 * block), pool_of(t, level - 1, 2 * block + 1),
                 pool_of(t, level, block));
    }
    if ((*segments = panel->options->n_segments) > 0)
        return solve_counted(t, *segments, ends);
    /* This is beyond any sum of squares. */
    double root = fmin(ldexp(root_penalty, shift), ldexp(1, LARGEST_EXPONENT + 32));
    solution found;
    FL_TRY(solve_penalised(t, root * root, ends, &found));
    *segments = found.segments;
    return FL_OK;
}

fl_status fl_joint_exact(const fl_panel *panel, bool standardises, double root_penalty,
                         fl_boundaries *boundaries)
{
    fl_series row = fl_panel_row(panel, 0), *any = &row;
    tree t = {
        .ctx = panel->ctx, .channels = panel->count, .min_length = panel->options->min_length};
    boundaries->segments = boundaries->at[0] = 0;
    for (size_t g = 0; g < any->n_groups; g++) {
        size_t first = fl_group_start(any, g), segments = 1;
        uint32_t *ends = boundaries->at + boundaries->segments + 1;
        ends[0] = (uint32_t)(t.n = fl_group(any, g).n);
        if (t.n / 2 >= t.min_length && panel->options->n_segments != 1)
            FL_TRY(solve_group(&t, panel, standardises, root_penalty, first, ends, &segments));
        for (size_t k = 0; k < segments; k++)
            ends[k] += (uint32_t)first;
        boundaries->segments += segments;
    }
    return FL_OK;
}
