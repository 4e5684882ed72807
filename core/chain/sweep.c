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

/* Edges are too large to pass through calls cheaply. */
#define INLINE __attribute__((always_inline)) static inline

/* Samples up to `end`. Their mean has two parts, so that it can move by less than its last digit.
 */
typedef struct {
    double mean, mean_low, weight;
    size_t end;
} edge;

/* An edge in a hull. Its mean waits in x[end - 1], which is not yet needed. */
typedef struct {
    double mean_low, weight;
    size_t end;
} stored_edge;

_Static_assert(sizeof(stored_edge) <= FL_SWEEP_BYTES, "an edge fits in a sample's scratch");

/* A point joins only the hull on the side to which y steps there, so the two can share the scratch,
 * growing from opposite ends. */
typedef struct {
    int sign; /* 1 for the ceiling, where the string bends up */
    stored_edge *edges;
    ptrdiff_t first, count;
    edge body;                      /* all its edges but the first */
    edge tail;                      /* the samples since its last point */
    double shed_weight, shed_shift; /* what subtraction has done to the body */
} hull;

typedef struct {
    size_t start, end;
    double level, weight, rounding;
} segment;

typedef struct {
    fl_span span;
    double y_scale, w_scale, lambda; /* powers of two that keep sums in range, and lambda scaled */
    int knot_sign;                   /* of the last known knot */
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

/* ---- Edges ---- */

INLINE double mean_gap(edge a, edge b)
{
    return (b.mean - a.mean) + (b.mean_low - a.mean_low);
}

INLINE edge shifted(edge e, double shift)
{
    double low = e.mean_low + shift, mean = e.mean + low;
    return (edge){mean, low - (mean - e.mean), e.weight, e.end};
}

/* Moves the heavier mean towards the lighter, so that the error is relative to the move. */
INLINE edge joined(edge left, edge right)
{
    if (left.weight == 0)
        return right;
    double weight = left.weight + right.weight, gap = mean_gap(left, right);
    edge whole = left.weight >= right.weight ? shifted(left, gap * (right.weight / weight))
                                             : shifted(right, -gap * (left.weight / weight));
    return (edge){whole.mean, whole.mean_low, weight, right.end};
}

INLINE edge sample_edge(const sweep *s, size_t i)
{
    return (edge){.mean = value_of(s, i), .weight = weight_of(s, i), .end = i + 1};
}

/* How far knots of these signs at its ends move a segment from its mean. */
INLINE double pull(const sweep *s, int left_sign, int right_sign, double weight)
{
    return left_sign == right_sign ? 0 : (right_sign - left_sign) * (s->lambda / weight);
}

/* ---- The answer ---- */

INLINE segment measure(const sweep *s, size_t start, edge e, int sign)
{
    bool alone = e.end == start + 1;
    fl_sum residual = {0}, weight = {alone ? e.weight : 0, 0};
    double magnitude = alone ? fabs(e.mean) : 0;
    for (size_t i = start; i < e.end && !alone; i++) {
        double share = weight_of(s, i) / e.weight;
        fl_sum_add(&residual, share * (value_of(s, i) - e.mean));
        fl_sum_add(&weight, weight_of(s, i));
        magnitude += share * fabs(value_of(s, i));
    }
    double shift = pull(s, s->knot_sign, sign, fl_sum_value(weight));
    return (segment){.start = start,
                     .end = e.end,
                     .level = e.mean + (fl_sum_value(residual) + shift),
                     .weight = e.weight,
                     .rounding = 2 * DBL_EPSILON * (magnitude + 4 * fabs(shift))};
}

INLINE void write_segment(const sweep *s, segment done)
{
    double *x = s->span.x, level = clamp_finite(done.level / s->y_scale);
    if (done.start > 0 && fl_span_sign(&s->span, done.start) * (level - x[done.start - 1]) < 0)
        level = x[done.start - 1];
    for (size_t i = done.start; i < done.end; i++)
        x[i] = level;
}

/* A tie is a step in y that the penalty has shrunk to the rounding of the data. A step that was
 * about that small to begin with is real. */
static bool is_tie(const sweep *s, segment left, segment right)
{
    double jump = s->knot_sign * (right.level - left.level);
    double step = fabs(value_of(s, right.start) - value_of(s, right.start - 1));
    return jump <= left.rounding + right.rounding && jump <= step / 64;
}

/* Takes the edge from the last known knot to a knot of this sign as final. */
static void settle(sweep *s, edge e, int sign)
{
    segment *open = &s->open, next = measure(s, open->end, e, sign);
    if (next.start > 0 && is_tie(s, *open, next)) {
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
    s->knot_sign = sign;
}

/* ---- Hulls ---- */

INLINE edge edge_at(const sweep *s, const hull *h, ptrdiff_t index)
{
    stored_edge e = h->edges[h->sign * (h->first + index)];
    return (edge){s->span.x[e.end - 1], e.mean_low, e.weight, e.end};
}

INLINE void push(const sweep *s, hull *h, edge e)
{
    h->edges[h->sign * (h->first + h->count++)] = (stored_edge){e.mean_low, e.weight, e.end};
    s->span.x[e.end - 1] = e.mean;
}

INLINE void clear_body(hull *h)
{
    h->body = (edge){0};
    h->shed_weight = h->shed_shift = 0;
}

/* Takes the hull's new first edge out of its body. Subtraction cancels digits, so the body is
 * summed afresh once it has shed much more than it holds, which is seldom. */
INLINE void trim_body(const sweep *s, hull *h)
{
    if (h->count > 2) {
        edge front = edge_at(s, h, 0);
        h->body.weight -= front.weight;
        double shift = mean_gap(front, h->body) * (front.weight / h->body.weight);
        h->body = shifted(h->body, shift);
        h->shed_weight += front.weight;
        h->shed_shift += fabs(shift);
        if (h->shed_weight < 16 * h->body.weight &&
            h->shed_shift <= 16 * (s->lambda / h->body.weight) + fabs(h->body.mean) / 4)
            return;
    }
    clear_body(h);
    for (ptrdiff_t index = 1; index < h->count; index++)
        h->body = joined(h->body, edge_at(s, h, index));
}

/* Whether the string bends the hull's way at the end of its edge `index`, if it goes straight on
 * from there, over the samples of `next`, to a knot of this sign. */
INLINE bool bends(const sweep *s, const hull *h, ptrdiff_t index, edge next, int sign)
{
    edge e = edge_at(s, h, index);
    double before = index == 0 ? pull(s, s->knot_sign, h->sign, e.weight) : 0;
    return h->sign * (mean_gap(e, next) + (pull(s, h->sign, sign, next.weight) - before)) > 0;
}

/* Extends `own` to the point, of this sign, at which its tail ends. Returns the hull's last edge,
 * which is left for the caller to push. */
INLINE edge reach(sweep *s, hull *own, hull *other, int sign)
{
    edge e = own->tail;
    for (; own->count > 0; own->count--) {
        if (bends(s, own, own->count - 1, e, sign)) {
            own->body = joined(own->body, own->tail);
            return e;
        }
        e = joined(edge_at(s, own, own->count - 1), e);
    }
    clear_body(own);
    while (other->count > 0) {
        edge rest = joined(other->body, other->tail);
        if (!bends(s, other, 0, rest, sign))
            break;
        settle(s, edge_at(s, other, 0), other->sign);
        other->first++;
        other->count--;
        trim_body(s, other);
        e = rest;
    }
    return e;
}

INLINE void add_point(sweep *s, hull *own, hull *other)
{
    push(s, own, reach(s, own, other, own->sign));
    own->tail = (edge){0};
}

/* The samples equal to sample i, from there on: the string cannot bend among them. */
INLINE edge run_from(const sweep *s, size_t i)
{
    edge run = sample_edge(s, i);
    while (run.end < s->span.n && s->span.y[run.end] == s->span.y[i])
        run.weight += weight_of(s, run.end++);
    return run;
}

fl_status fl_sweep(const fl_span *span, void *scratch, fl_pace *pace)
{
    sweep s = {.span = *span, .knot_sign = span->first_sign};
    choose_scales(&s);
    hull ceiling = {.sign = 1, .edges = scratch};
    hull floor = {.sign = -1, .edges = ceiling.edges + span->n - 1};
    for (size_t i = 0;;) {
        edge run = run_from(&s, i);
        if (fl_pace_should_stop(pace, 20 + run.end - i))
            return FL_ESTOPPED;
        ceiling.tail = joined(ceiling.tail, run);
        floor.tail = joined(floor.tail, run);
        i = run.end;
        if (i == span->n)
            break;
        if (fl_span_sign(span, i) > 0)
            add_point(&s, &ceiling, &floor);
        else
            add_point(&s, &floor, &ceiling);
    }

    /* A hull is the shortest way to its last point, so the one that reaches the end is final. */
    edge last = reach(&s, &ceiling, &floor, span->last_sign);
    for (ptrdiff_t index = 0; index < ceiling.count; index++) {
        if (fl_pace_should_stop(pace, 10))
            return FL_ESTOPPED;
        settle(&s, edge_at(&s, &ceiling, index), ceiling.sign);
    }
    settle(&s, last, span->last_sign);
    write_segment(&s, s.open);
    return FL_OK;
}
