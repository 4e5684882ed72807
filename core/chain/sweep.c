/* The taut string by the funnel method (Davies and Kovac 2001). From the last known knot, one
 * convex hull follows the ceiling of the tube and one the floor. When a new point pulls one hull
 * across the other, the other's first edge is a segment of the answer.
 *
 * An edge is kept as the mean and the weight of its samples. There are no running sums, so one
 * huge value or weight cannot blur the rest. */
#include "core/chain/sweep.h"

#include <float.h>
#include <math.h>

#include "core/base/sum.h"

/* Inlining saves copying edges, and makes radius_varies a constant. */
#define INLINE __attribute__((always_inline)) static inline

/* Samples up to `end`. Their mean has two parts, so that it can move by less than its last digit.
 */
typedef struct {
    double mean, mean_low, weight;
    size_t end;
} edge;

/* An edge in a hull. Its mean is kept apart. */
typedef struct {
    double mean_low, weight;
    size_t end;
} stored_edge;

_Static_assert(sizeof(stored_edge) <= FL_SWEEP_BYTES &&
                   2 * sizeof(stored_edge) + sizeof(double) <= FL_SWEEP_EDGE_BYTES,
               "an edge fits in a sample's scratch");

/* A point joins only the hull on the side to which y steps there, so the two can share the scratch,
 * growing from opposite ends, and keep their means in x, which is not yet needed. With edge weights
 * a point joins both. */
typedef struct {
    int sign; /* 1 for the ceiling, where the string bends up */
    stored_edge *edges;
    double *means; /* that of an edge is at its end - 1 */
    ptrdiff_t first, count;
    edge body;                            /* all its edges but the first */
    edge tail;                            /* the samples since its last point */
    double removed_weight, removed_shift; /* what subtraction has done to the body */
} hull;

typedef struct {
    size_t at; /* the sample after it */
    int sign;
} knot;

typedef struct {
    size_t start, end;
    int sign; /* of the jump into it; 0 if that is free */
    double level, weight, rounding;
    double pulled; /* the size of what its knots add to its level */
} segment;

typedef struct {
    fl_span span;
    double y_scale, w_scale, lambda; /* powers of two that keep sums in range, and lambda scaled */
    knot last;                       /* the last that is known */
    segment open;                    /* ends at that knot; not yet written, as the next may tie */
} sweep;

INLINE double value_of(const sweep *s, size_t i)
{
    return s->span.y[i] * s->y_scale;
}

INLINE double weight_of(const sweep *s, size_t i)
{
    double weight = s->span.w ? s->span.w[i] * s->w_scale : 1;
    return weight > 0 ? weight : DBL_TRUE_MIN;
}

static double clamp_finite(double value)
{
    return isinf(value) ? copysign(DBL_MAX, value) : value;
}

static void choose_scales(sweep *s)
{
    double largest = 0, heaviest = 0;
    for (size_t i = 0; i < s->span.n; i++) {
        largest = fabs(s->span.y[i]) > largest ? fabs(s->span.y[i]) : largest;
        if (s->span.w && s->span.w[i] > heaviest)
            heaviest = s->span.w[i];
    }
    s->y_scale = largest > 0x1p1010 ? 0x1p-12 : largest < 0x1p-900 ? 0x1p100 : 1;
    s->w_scale = heaviest > 0x1p990 ? 0x1p-32 : 1;
    s->lambda = clamp_finite(s->span.lambda * (s->y_scale * s->w_scale));
}

INLINE double radius_at(const sweep *s, bool radius_varies, size_t k)
{
    return radius_varies ? clamp_finite(fl_span_radius(&s->span, k) * (s->y_scale * s->w_scale))
                         : s->lambda;
}

/* ---- Edges ---- */

INLINE double mean_difference(edge a, edge b)
{
    return fl_sum_difference((fl_sum){a.mean, a.mean_low}, (fl_sum){b.mean, b.mean_low});
}

INLINE edge shifted(edge e, double shift)
{
    fl_sum mean = fl_sum_moved((fl_sum){e.mean, e.mean_low}, shift);
    return (edge){mean.high, mean.low, e.weight, e.end};
}

/* Moves the heavier mean towards the lighter, so that the error is relative to the move. */
INLINE edge joined(edge left, edge right)
{
    if (left.weight == 0)
        return right;
    double weight = left.weight + right.weight, gap = mean_difference(left, right);
    edge whole = left.weight >= right.weight ? shifted(left, gap * (right.weight / weight))
                                             : shifted(right, -gap * (left.weight / weight));
    return (edge){whole.mean, whole.mean_low, weight, right.end};
}

INLINE edge sample_edge(const sweep *s, size_t i)
{
    return (edge){.mean = value_of(s, i), .weight = weight_of(s, i), .end = i + 1};
}

/* How far the knots at its ends move a segment from its mean. */
INLINE double pull(const sweep *s, bool radius_varies, knot left, knot right, double weight)
{
    if (!radius_varies)
        return left.sign == right.sign ? 0 : (right.sign - left.sign) * (s->lambda / weight);
    double from = left.sign * radius_at(s, radius_varies, left.at),
           to = right.sign * radius_at(s, radius_varies, right.at);
    return isinf(to - from) ? to / weight - from / weight : (to - from) / weight;
}

/* ---- The answer ---- */

INLINE segment measure(const sweep *s, bool radius_varies, edge e, int sign)
{
    size_t start = s->last.at;
    bool alone = e.end == start + 1;
    fl_sum residual = {0}, weight = {alone ? e.weight : 0, 0};
    double magnitude = alone ? fabs(e.mean) : 0;
    for (size_t i = start; i < e.end && !alone; i++) {
        double share = weight_of(s, i) / e.weight;
        fl_sum_add(&residual, share * (value_of(s, i) - e.mean));
        fl_sum_add(&weight, weight_of(s, i));
        magnitude += share * fabs(value_of(s, i));
    }
    double shift = pull(s, radius_varies, s->last, (knot){e.end, sign}, fl_sum_value(weight)),
           pulled = fabs(shift);
    /* Unequal radii that nearly cancel keep the rounding of each. */
    if (radius_varies && shift != 0)
        pulled = pull(s, radius_varies, (knot){start, -1}, (knot){e.end, 1}, e.weight);
    return (segment){
        .start = start,
        .end = e.end,
        .sign = radius_varies && radius_at(s, radius_varies, start) == 0 ? 0 : s->last.sign,
        .level = e.mean + (fl_sum_value(residual) + shift),
        .weight = e.weight,
        .rounding = 2 * DBL_EPSILON * (magnitude + 4 * pulled),
        .pulled = pulled};
}

INLINE void write_segment(const sweep *s, segment done)
{
    double *x = s->span.x, level = clamp_finite(done.level / s->y_scale);
    if (done.start > 0 && done.sign * (level - x[done.start - 1]) < 0)
        level = x[done.start - 1];
    for (size_t i = done.start; i < done.end; i++)
        x[i] = level;
}

/* A tie is a step in y that the penalty has shrunk to the rounding of the data. A step that was
 * about that small to begin with is real. With edge weights the penalty can also make a step where
 * y has none, and an edge of weight 0 is never a tie. */
INLINE bool is_tie(const sweep *s, bool radius_varies, segment left, segment right)
{
    double jump = right.sign * (right.level - left.level);
    double step = fabs(value_of(s, right.start) - value_of(s, right.start - 1));
    if (radius_varies)
        step = step > 0 ? step + left.pulled + right.pulled : INFINITY;
    return right.sign != 0 && jump <= left.rounding + right.rounding && jump <= step / 64;
}

/* Takes the edge from the last known knot to a knot of this sign as final. */
INLINE void emit_segment(sweep *s, bool radius_varies, edge e, int sign)
{
    segment *open = &s->open, next = measure(s, radius_varies, e, sign);
    if (next.start > 0 && is_tie(s, radius_varies, *open, next)) {
        segment heavy = open->weight >= next.weight ? *open : next;
        segment light = open->weight >= next.weight ? next : *open;
        open->end = next.end;
        open->weight += next.weight;
        double share = light.weight / open->weight;
        open->level = heavy.level + share * (light.level - heavy.level);
        open->rounding = heavy.rounding + share * (light.rounding - heavy.rounding);
    } else {
        write_segment(s, *open);
        *open = next;
    }
    s->last = (knot){e.end, sign};
}

/* ---- Hulls ---- */

INLINE edge edge_at(const hull *h, ptrdiff_t index)
{
    stored_edge e = h->edges[h->sign * (h->first + index)];
    return (edge){h->means[e.end - 1], e.mean_low, e.weight, e.end};
}

INLINE void push(hull *h, edge e)
{
    h->edges[h->sign * (h->first + h->count++)] = (stored_edge){e.mean_low, e.weight, e.end};
    h->means[e.end - 1] = e.mean;
}

INLINE void clear_body(hull *h)
{
    h->body = (edge){0};
    h->removed_weight = h->removed_shift = 0;
}

/* Takes the hull's new first edge out of its body. Subtraction cancels digits, so the body is
 * summed afresh once it has lost much more than it holds, which is seldom. */
INLINE void trim_body(const sweep *s, bool radius_varies, hull *h)
{
    if (h->count > 2) {
        edge front = edge_at(h, 0);
        h->body.weight -= front.weight;
        double shift = mean_difference(front, h->body) * (front.weight / h->body.weight);
        h->body = shifted(h->body, shift);
        h->removed_weight += front.weight;
        h->removed_shift += fabs(shift);
        if (h->removed_weight < 16 * h->body.weight &&
            h->removed_shift <= 16 * (radius_at(s, radius_varies, front.end) / h->body.weight) +
                                    fabs(h->body.mean) / 4)
            return;
    }
    clear_body(h);
    for (ptrdiff_t index = 1; index < h->count; index++)
        h->body = joined(h->body, edge_at(h, index));
}

/* Whether the string bends the hull's way at the end of its edge `index`, if it goes straight on
 * from there, over the samples of `next`, to a knot of this sign. */
INLINE bool bends(const sweep *s, bool radius_varies, const hull *h, ptrdiff_t index, edge next,
                  int sign)
{
    edge e = edge_at(h, index);
    knot previous = index == 0 ? s->last : (knot){edge_at(h, index - 1).end, h->sign},
         bend = {e.end, h->sign};
    double turn = pull(s, radius_varies, bend, (knot){next.end, sign}, next.weight) -
                  pull(s, radius_varies, previous, bend, e.weight);
    return h->sign * (mean_difference(e, next) + turn) > 0;
}

/* Extends `own` to the point, of this sign, at which its tail ends. Returns the hull's last edge,
 * which is left for the caller to push. */
INLINE edge extend_hull(sweep *s, bool radius_varies, hull *own, hull *other, int sign)
{
    edge e = own->tail;
    for (; own->count > 0; own->count--) {
        if (bends(s, radius_varies, own, own->count - 1, e, sign)) {
            own->body = joined(own->body, own->tail);
            return e;
        }
        e = joined(edge_at(own, own->count - 1), e);
    }
    clear_body(own);
    while (other->count > 0) {
        edge rest = joined(other->body, other->tail);
        if (rest.weight == 0 || !bends(s, radius_varies, other, 0, rest, sign))
            break;
        emit_segment(s, radius_varies, edge_at(other, 0), other->sign);
        other->first++;
        other->count--;
        trim_body(s, radius_varies, other);
        e = rest;
    }
    return e;
}

INLINE void add_point(sweep *s, bool radius_varies, hull *own, hull *other)
{
    push(own, extend_hull(s, radius_varies, own, other, own->sign));
    own->tail = (edge){.end = own->tail.end};
}

/* The run of equal samples from i on, within which the string cannot bend. With edge weights it
 * can, so each sample is then a run. */
INLINE edge run_from(const sweep *s, bool radius_varies, size_t i)
{
    edge run = sample_edge(s, i);
    while (!radius_varies && run.end < s->span.n && s->span.y[run.end] == s->span.y[i])
        run.weight += weight_of(s, run.end++);
    return run;
}

INLINE fl_status sweep_span(const fl_span *span, bool radius_varies, void *scratch, fl_pace *pace)
{
    sweep s = {.span = *span, .last = {0, span->first_sign}};
    choose_scales(&s);
    hull ceiling = {.sign = 1, .edges = scratch, .means = span->x};
    hull floor = {.sign = -1, .edges = ceiling.edges + (radius_varies ? 2 : 1) * span->n - 1};
    floor.means = radius_varies ? (double *)(floor.edges + 1) : span->x;
    for (size_t i = 0;;) {
        edge run = run_from(&s, radius_varies, i);
        if (fl_pace_should_stop(pace, 20 + run.end - i))
            return FL_ESTOPPED;
        ceiling.tail = joined(ceiling.tail, run);
        floor.tail = joined(floor.tail, run);
        i = run.end;
        if (i == span->n)
            break;
        bool rises = fl_span_sign(span, i) > 0;
        if (rises || radius_varies)
            add_point(&s, radius_varies, &ceiling, &floor);
        if (!rises || radius_varies)
            add_point(&s, radius_varies, &floor, &ceiling);
    }

    /* A hull is the shortest way to its last point, so the one that reaches the end is final. */
    edge last = extend_hull(&s, radius_varies, &ceiling, &floor, span->last_sign);
    for (ptrdiff_t index = 0; index < ceiling.count; index++) {
        if (fl_pace_should_stop(pace, 10))
            return FL_ESTOPPED;
        emit_segment(&s, radius_varies, edge_at(&ceiling, index), ceiling.sign);
    }
    emit_segment(&s, radius_varies, last, span->last_sign);
    write_segment(&s, s.open);
    return FL_OK;
}

fl_status fl_chain_sweep(const fl_span *span, void *scratch, fl_pace *pace)
{
    return span->e ? sweep_span(span, true, scratch, pace) : sweep_span(span, false, scratch, pace);
}
