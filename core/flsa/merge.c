/* A segment of mean m and weight W, between jumps of signs s_left and s_right, has the level
 * m + lambda (s_right - s_left) / W. So each jump closes at a steady rate until a segment beside it
 * merges (Hoefling 2010). A tournament tree, which needs no branches, finds the next to close. */
#include "core/flsa/merge.h"

#include <float.h>
#include <math.h>

#include "core/base/bits.h"

enum { MERGES_PER_POLL = 1 << 14, NODES_PER_POLL = 1 << 15, TIED_ROUNDINGS = 16 };

/* A segment and the boundary after it. Node 0 stands for what lies before the run. */
typedef struct fl_merge_node {
    fl_pool pool;
    uint64_t due; /* the bits of the penalty that closes the boundary, which sort as it does */
    uint32_t previous, next;
    uint32_t boundary;
    int sign;
} node;

static const uint64_t NEVER = UINT64_MAX;

/* A segment that reached a level near 0: at which penalty, and from how far away. */
typedef struct {
    double time, distance;
} arrival;

typedef struct {
    node *nodes;
    uint32_t *winners; /* a binary tree from index 1; each holds the first due node below it */
    size_t leaves;     /* a power of two; leaf `leaves + i - 1` is node i */
    uint32_t last;
    double now, ceiling;
    bool is_ambiguous;
    double widest_tie;
    arrival arrivals[2]; /* the last near 0 from far below, and from far above */
} tournament;

/* When the boundary after node i closes, unless a neighbour does first. */
static inline uint64_t due_time(const tournament *t, uint32_t i)
{
    const node *left = &t->nodes[i], *right = &t->nodes[left->next];
    double left_speed = 1 / left->pool.weight, right_speed = 1 / right->pool.weight;
    double gap = left->sign * fl_pool_gap(&left->pool, &right->pool);
    double rate = (1 - left->sign * t->nodes[left->previous].sign) * left_speed +
                  (1 - left->sign * right->sign) * right_speed;

    /* In tied data several jumps close at once, and the first merge may stop the others with a gap
     * of rounding size left. Such a gap counts as closed if the two segments can have moved that
     * far. A jump that was due now is also allowed the rounding of that move. The allowance is
     * capped by the heavier side's move, since a very light sample would have a huge one. */
    double reach = t->now * (left_speed + right_speed);
    bool was_due = left->due <= fl_bits_of(t->now * (1 + 0x1p-30));
    double rounding = 0x1p-53 * fabs(left->pool.mean.high) + 0x1p-53 * fabs(right->pool.mean.high);
    double slower = left_speed < right_speed ? left_speed : right_speed;
    double move = reach < 0x1p10 * t->now * slower ? reach : 0x1p10 * t->now * slower;
    rounding += was_due ? 0x1p-50 * move : 0;
    if (!(gap > rounding) && !(gap > reach))
        return fl_bits_of(t->now);

    uint64_t due = fl_bits_of(gap / rate), now = fl_bits_of(t->now),
             ceiling = fl_bits_of(t->ceiling);
    due = due > now ? due : now;
    return due < ceiling ? due : ceiling;
}

static inline void reschedule(tournament *t, uint32_t i, uint64_t due)
{
    t->nodes[i].due = due;
    for (size_t place = t->leaves + i - 1; place > 1; place /= 2) {
        uint32_t rival = t->winners[place ^ 1];
        uint64_t rival_due = t->nodes[rival].due;
        i = rival_due < due ? rival : i;
        due = rival_due < due ? rival_due : due;
        t->winners[place / 2] = i;
    }
}

static size_t leaves_for(size_t boundaries)
{
    return boundaries <= 1 ? 1 : (size_t)2 << (63 - __builtin_clzll(boundaries - 1));
}

static fl_status reserve(fl_merger *merger, size_t segments)
{
    if (segments <= merger->capacity)
        return FL_OK;
    fl_merger_release(merger);
    merger->nodes = fl_alloc(merger->ctx, segments + 1, sizeof(node));
    merger->winners = fl_alloc(merger->ctx, 2 * leaves_for(segments), sizeof(uint32_t));
    if (!merger->nodes || !merger->winners)
        return FL_ENOMEM;
    merger->capacity = segments;
    return FL_OK;
}

static int sign_before(const fl_merger *merger, const fl_stage *stage, size_t i)
{
    bool inside = i > 0 && i < stage->segments.n;
    return inside ? merger->path.jump_signs[fl_stage_boundary(stage, i - 1)] : 0;
}

/* Equal samples share a node from the start. */
static fl_status load_nodes(const fl_merger *merger, const fl_stage *stage, size_t start,
                            size_t end, uint32_t *last)
{
    node *nodes = merger->nodes;
    nodes[0] = (node){.due = NEVER, .sign = sign_before(merger, stage, start)};
    uint32_t count = 0;
    for (size_t i = start; i < end; i++) {
        if (fl_should_stop_every(merger->ctx, i, NODES_PER_POLL))
            return FL_ESTOPPED;
        fl_pool pool = fl_pool_of(&stage->segments, i);
        pool.mean.low = stage->residue ? stage->residue[i] : 0;
        if (count > 0 && nodes[count].sign == 0)
            pool.weight += nodes[count].pool.weight;
        else
            count++;
        nodes[count] = (node){.pool = pool,
                              .due = NEVER,
                              .previous = count - 1,
                              .next = count + 1,
                              .boundary = (uint32_t)fl_stage_boundary(stage, i),
                              .sign = sign_before(merger, stage, i + 1)};
    }
    *last = count;
    return FL_OK;
}

static fl_status build_tournament(const fl_merger *merger, tournament *t)
{
    t->leaves = leaves_for(t->last - 1);
    for (uint32_t i = 1; i < t->last; i++) {
        if (fl_should_stop_every(merger->ctx, i, NODES_PER_POLL))
            return FL_ESTOPPED;
        t->nodes[i].due = due_time(t, i);
    }
    for (uint32_t i = 1; i <= t->leaves; i++)
        t->winners[t->leaves + i - 1] = i < t->last ? i : 0;
    for (size_t place = t->leaves - 1; place > 0; place--) {
        if (fl_should_stop_every(merger->ctx, place, NODES_PER_POLL))
            return FL_ESTOPPED;
        const uint32_t *pair = &t->winners[2 * place];
        t->winners[place] = pair[t->nodes[pair[1]].due < t->nodes[pair[0]].due];
    }
    return FL_OK;
}

/* The sum of squares is continuous at a knot, which fixes the curvature that ends there. */
static void record_knot(const fl_merger *merger, const node *left, const node *right, double lambda)
{
    lambda = lambda > 0 ? lambda : DBL_TRUE_MIN;
    merger->path.fuse_lambda[left->boundary] = lambda;
    if (merger->curvature) {
        double rate = fl_pool_gap(&left->pool, &right->pool) / lambda;
        merger->curvature[left->boundary] =
            fl_pool_reduced_weight(&left->pool, &right->pool) * rate * rate;
    }
}

static double shrinkage(const tournament *t, const node *segment)
{
    return t->now * (segment->sign - t->nodes[segment->previous].sign) / segment->pool.weight;
}

/* Whether one segment is so light, and has come so far, that its rounding hides the other. */
static bool rounding_hides(const tournament *t, const node *light, const node *heavy, double rise)
{
    double rounding = 0x1p-50 * (fabs(light->pool.mean.high) + fabs(shrinkage(t, light)));
    return light->pool.weight < 0x1p-30 * heavy->pool.weight && fabs(rise) <= rounding &&
           rounding > 0x1p-20 * (fabs(heavy->pool.mean.high) + fabs(shrinkage(t, heavy)));
}

/* Of the two boundaries around a peak or valley, the one that closes first, judged by the levels of
 * the neighbours. The two times cannot tell if the middle is a wild sample of little weight. */
static uint32_t nearer_side(tournament *t, uint32_t middle)
{
    const node *extreme = &t->nodes[middle];
    const node *before = &t->nodes[extreme->previous], *after = &t->nodes[extreme->next];
    double rise =
        fl_pool_gap(&before->pool, &after->pool) + (shrinkage(t, after) - shrinkage(t, before));
    t->is_ambiguous |=
        rounding_hides(t, before, after, rise) || rounding_hides(t, after, before, rise);
    return before->sign * rise < 0 ? extreme->previous : middle;
}

static bool due_together(const tournament *t, uint32_t left, uint32_t right)
{
    const node *first = &t->nodes[left], *second = &t->nodes[right];
    uint64_t latest = fl_bits_of(t->now) + TIED_ROUNDINGS;
    return first->due <= latest && second->due <= latest && first->sign != second->sign;
}

/* A segment between two jumps of one sign does not move, as if its weight were infinite. */
static double effective_weight(const tournament *t, const node *segment)
{
    return segment->sign == t->nodes[segment->previous].sign ? DBL_MAX : segment->pool.weight;
}

/* Moves on to the next merge, and returns the node whose boundary closes. If several peaks and
 * valleys in a row are due together, the lightest moves fastest and so decides. The loop walks from
 * the winner of the tournament towards that one. */
static uint32_t advance(tournament *t)
{
    uint32_t closing = t->winners[1];
    t->now = fl_double_of(t->nodes[closing].due);
    for (double lightest = INFINITY;;) {
        const node *left = &t->nodes[closing], *right = &t->nodes[left->next];
        bool left_ties = due_together(t, left->previous, closing);
        bool right_ties = due_together(t, closing, left->next);
        if (!left_ties && !right_ties) /* the usual case */
            return closing;
        double excess = effective_weight(t, left) - effective_weight(t, right);
        bool is_left = excess == 0 ? left_ties : excess < 0;
        uint32_t middle = is_left ? closing : left->next;
        if (!(is_left ? left_ties : right_ties) || t->nodes[middle].pool.weight >= lightest)
            return closing;
        lightest = t->nodes[middle].pool.weight;
        closing = nearer_side(t, middle);
    }
}

static double level(const tournament *t, const node *segment)
{
    return segment->pool.mean.high + shrinkage(t, segment);
}

static bool just_before(const tournament *t, double time)
{
    return t->now - time <= 0x1p-40 * t->now;
}

/* Whether the merged segment will lie between two jumps of one sign, or beside a level near 0. Its
 * rounding then affects later merges. */
static bool leaves_ties(const tournament *t, const node *left, const node *right, double near)
{
    const node *before = &t->nodes[left->previous];
    return before->sign * right->sign > 0 ||
           (left->previous > 0 && fabs(level(t, before)) < near) ||
           (left->next < t->last && fabs(level(t, &t->nodes[right->next])) < near);
}

/* Whether two segments meet at a level that is tiny beside their means. This runs at every merge,
 * so it avoids division. */
static inline bool meet_near_zero(const tournament *t, const node *left, const node *right)
{
    double pull = t->now * (left->sign - t->nodes[left->previous].sign);
    double distances = fabs(left->pool.mean.high) + fabs(right->pool.mean.high);
    return fabs(left->pool.mean.high * left->pool.weight + pull) <
           0x1p-20 * distances * left->pool.weight;
}

/* A segment that reaches 0 from far away has a level that is mostly rounding error. That does no
 * harm while it is alone. But if one comes from above and one from below, rounding decides which
 * samples each takes. This records the size of that rounding. */
static void check_meeting_near_zero(tournament *t, const node *left, const node *right,
                                    double earlier)
{
    bool left_is_further = fabs(left->pool.mean.high) > fabs(right->pool.mean.high);
    const node *mover = left_is_further ? left : right, *other = left_is_further ? right : left;
    double meeting = fabs(level(t, other)), distance = fabs(mover->pool.mean.high);
    int side = mover->pool.mean.high > 0;
    arrival *own = &t->arrivals[side], *opposite = &t->arrivals[!side];
    *own = (arrival){t->now, just_before(t, own->time) ? fmax(own->distance, distance) : distance};
    if (just_before(t, opposite->time))
        t->widest_tie = fmax(t->widest_tie, 0x1p-50 * fmin(distance, opposite->distance));

    double others_distance = fabs(other->pool.mean.high), near = 0x1p-20 * others_distance;
    if (meeting < near && (just_before(t, earlier) || leaves_ties(t, left, right, near)))
        t->widest_tie = fmax(t->widest_tie, 0x1p-50 * others_distance);
}

static void merge_next(const fl_merger *merger, tournament *t)
{
    double earlier = t->now;
    uint32_t closing = advance(t);
    node *left = &t->nodes[closing], *right = &t->nodes[left->next];
    record_knot(merger, left, right, t->now);
    if (meet_near_zero(t, left, right))
        check_meeting_near_zero(t, left, right, earlier);

    right->pool = fl_pool_join(&left->pool, &right->pool);
    right->previous = left->previous;
    t->nodes[left->previous].next = left->next;
    reschedule(t, closing, NEVER);
    if (left->previous > 0)
        reschedule(t, left->previous, due_time(t, left->previous));
    if (left->next < t->last)
        reschedule(t, left->next, due_time(t, left->next));
}

fl_status fl_merge_run(fl_merger *merger, const fl_stage *stage, size_t start, size_t end,
                       double ceiling, fl_pool *merged)
{
    FL_TRY(reserve(merger, end - start));
    tournament t = {.nodes = merger->nodes,
                    .winners = merger->winners,
                    .now = stage->lambda,
                    .ceiling = ceiling};
    FL_TRY(load_nodes(merger, stage, start, end, &t.last));
    FL_TRY(build_tournament(merger, &t));
    for (uint32_t left = t.last; left > 1; left--) {
        merge_next(merger, &t);
        if (fl_should_stop_every(merger->ctx, merger->merges++, MERGES_PER_POLL))
            return FL_ESTOPPED;
    }
    merger->is_ambiguous |= t.is_ambiguous;
    merger->widest_tie = fmax(merger->widest_tie, t.widest_tie);
    *merged = t.nodes[t.last].pool;
    return FL_OK;
}

void fl_merger_release(fl_merger *merger)
{
    fl_free(merger->ctx, merger->nodes);
    fl_free(merger->ctx, merger->winners);
    merger->nodes = NULL;
    merger->winners = NULL;
    merger->capacity = 0;
}
