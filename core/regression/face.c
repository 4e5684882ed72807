#include "core/regression/face.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "core/signal/series.h"

/* Stands in for the size of a column of zeros. Its square, damped, is still a normal number. */
static const double LEAST_SIZE = 1e-120;

enum { FIRST_CAPACITY = 24 };

static fl_status reserve(const fl_context *ctx, fl_face *face, size_t columns)
{
    size_t p = face->problem->p;
    if (face->factor.capacity >= (columns < p ? columns : p))
        return FL_OK;
    /* An odd number of cache lines a row keeps the columns of R out of each other's cache sets. */
    size_t capacity = (columns + columns / 2) / 16 * 16 + 24;
    return fl_factor_reserve(ctx, &face->factor, capacity < p ? capacity : p);
}

void fl_face_clear(fl_face *face)
{
    face->count = 0;
    for (size_t start = 0, end; start < face->problem->p; start = end) {
        end = fl_column_group_end(face->problem, face->count);
        face->segments[face->count++] = (fl_face_segment){start, end, .column = FL_NO_COLUMN};
    }
    face->factor.count = face->factor.factored = 0;
    memcpy(face->residual, face->problem->b, face->problem->n * sizeof *face->residual);
}

fl_status fl_face_init(const fl_context *ctx, const fl_least_squares *problem, fl_face *face)
{
    *face = (fl_face){.problem = problem, .factor = fl_factor_empty(problem->n)};
    size_t groups = 1;
    while (fl_column_group_end(problem, groups - 1) < problem->p)
        groups++;
    face->segments = fl_alloc(ctx, groups, sizeof *face->segments);
    face->residual = fl_alloc(ctx, problem->n, sizeof *face->residual);
    if (!face->segments || !face->residual)
        return FL_ENOMEM;
    fl_face_clear(face);
    return reserve(ctx, face, FIRST_CAPACITY);
}

void fl_face_release(const fl_context *ctx, fl_face *face)
{
    fl_free(ctx, face->segments);
    fl_free(ctx, face->residual);
    fl_factor_release(ctx, &face->factor);
}

static double range_sum(const double *values, const fl_face_segment *segment)
{
    double sum = 0;
    for (size_t j = segment->start; j < segment->end; j++)
        sum += values[j];
    return sum;
}

/* `product` is that of the segment's column with the residual. */
static double net_slope(const fl_face *face, fl_penalty penalty, double product, size_t s)
{
    const fl_face_segment *segment = &face->segments[s];
    double length = (double)(segment->end - segment->start);
    return product - penalty.lambda1 * segment->sign * length -
           penalty.lambda2 * (segment->jump - fl_face_next_jump(face, s));
}

double fl_face_slope(const fl_face *face, fl_penalty penalty, const double *correlations, size_t s)
{
    return net_slope(face, penalty, range_sum(correlations, &face->segments[s]), s);
}

/* Follows the factor's renumbering once it has lost the segment's column. */
static void forget_column(fl_face *face, fl_face_segment *segment)
{
    size_t lost = segment->column;
    segment->column = FL_NO_COLUMN;
    for (fl_face_segment *other = face->segments; other < face->segments + face->count; other++)
        other->column -= other->column > lost && other->column != FL_NO_COLUMN;
}

static void drop_column(fl_face *face, fl_face_segment *segment)
{
    if (segment->column == FL_NO_COLUMN)
        return;
    fl_factor_remove(&face->factor, segment->column, face->residual);
    forget_column(face, segment);
}

/* Cuts the last segment of the list at `start`, unless it begins there, and returns the part from
 * there on. */
static fl_face_segment *cut_last(fl_face_segment *last, size_t start, int jump)
{
    if (start == last->start)
        return last;
    last[1] = *last;
    last->end = last[1].start = start;
    last[1].jump = jump;
    return last + 1;
}

static fl_face_segment *apply_violation(fl_face_segment *last, const fl_violation *violation)
{
    last = cut_last(last, violation->start, violation->sign);
    if (violation->end == violation->start)
        return last;
    fl_face_segment *freed = last;
    if (violation->end < last->end)
        last = cut_last(last, violation->end, -violation->sign);
    freed->sign = violation->sign;
    return last;
}

static void scale_column(const fl_face *face, const double *factors, double *column)
{
    int n = (int)face->problem->n;
    const double *intercept = face->scaling->intercept;
#pragma omp simd
    for (int i = 0; i < n; i++)
        column[i] *= factors[i];
    if (intercept)
        cblas_daxpy(n, -cblas_ddot(n, intercept, 1, column, 1), intercept, 1, column, 1);
}

/* The ratios turn the old intercept's column into the new one's, so projecting that out again gives
 * the same columns as starting afresh. */
void fl_face_rescale(fl_face *face, const double *ratios, double largest_ratio)
{
    for (size_t i = 0; i < face->factor.count; i++) {
        scale_column(face, ratios, fl_factor_column(&face->factor, i));
        face->factor.size[i] *= largest_ratio;
    }
    face->factor.factored = 0;
}

static void append_missing_columns(fl_face *face)
{
    for (fl_face_segment *segment = face->segments; segment < face->segments + face->count;
         segment++) {
        if (segment->sign == 0 || segment->column != FL_NO_COLUMN)
            continue;
        segment->column = face->factor.count;
        double size = fmax(range_sum(face->problem->norms, segment), LEAST_SIZE);
        double *column =
            fl_factor_append(&face->factor, face->scaling ? size * face->scaling->largest : size);
        fl_least_squares_sum_columns(face->problem, segment->start, segment->end, column);
        if (face->scaling)
            scale_column(face, face->scaling->factors, column);
    }
}

static int sign_of(double value)
{
    return (value > 0) - (value < 0);
}

fl_status fl_face_assign(const fl_context *ctx, fl_face *face, const double *beta)
{
    const fl_least_squares *problem = face->problem;
    size_t free_count = fl_free_segments(problem, beta);
    FL_TRY(reserve(ctx, face, free_count));
    /* Each pinned segment follows a free one or starts a group. */
    fl_face_segment *segments =
        fl_resize(ctx, face->segments, 2 * free_count + face->count, sizeof *segments);
    if (!segments)
        return FL_ENOMEM;
    face->segments = segments;
    face->count = face->factor.count = face->factor.factored = 0;
    for (size_t g = 0, j = 0; j < problem->p; g++)
        for (size_t first = j, last = fl_column_group_end(problem, g), end; j < last; j = end) {
            end = fl_run_end(beta, j, last);
            segments[face->count++] =
                (fl_face_segment){j,
                                  end,
                                  FL_NO_COLUMN,
                                  beta[j],
                                  sign_of(beta[j]),
                                  .jump = j > first ? sign_of(beta[j] - beta[j - 1]) : 0};
        }
    append_missing_columns(face);
    return FL_OK;
}

fl_status fl_face_widen(const fl_context *ctx, fl_face *face, size_t count,
                        const fl_violation *violations)
{
    if (count == 0)
        return FL_OK;
    FL_TRY(reserve(ctx, face, face->factor.count + count));
    fl_face_segment *widened = fl_alloc(ctx, face->count + 2 * count, sizeof *widened);
    if (!widened)
        return FL_ENOMEM;

    for (size_t s = 0, o = 0; o < count; o++) {
        while (face->segments[s].end <= violations[o].start)
            s++;
        drop_column(face, &face->segments[s]);
    }
    size_t total = 0;
    for (size_t s = 0, o = 0; s < face->count; s++) {
        fl_face_segment *last = &widened[total];
        *last = face->segments[s];
        while (o < count && violations[o].start < face->segments[s].end)
            last = apply_violation(last, &violations[o++]);
        total = (size_t)(last - widened) + 1;
    }
    fl_free(ctx, face->segments);
    face->segments = widened;
    face->count = total;
    append_missing_columns(face);
    return FL_OK;
}

/* The fraction of a step that closes a gap, if the whole step would. */
static double closing_fraction(double gap, double change)
{
    if (!(change < 0 && gap + change <= 0))
        return INFINITY;
    return gap > 0 ? gap / -change : 0;
}

static double step_of(const fl_face_segment *segment, const double *step)
{
    return segment->sign == 0 ? 0 : step[segment->column];
}

/* How much of the step stays on the face. A penalty of 0 has no kink to stop at, and values of
 * opposite sign meet zero before they meet each other. */
static double find_bounds(fl_face *face, fl_penalty penalty, const double *step)
{
    bool zeros_bind = penalty.lambda1 > 0, jumps_bind = penalty.lambda2 > 0;
    double fraction = 1;
    for (size_t s = 0; s < face->count; s++) {
        fl_face_segment *segment = &face->segments[s];
        double change = step_of(segment, step);
        segment->zero_at = segment->fused_at = INFINITY;
        if (zeros_bind)
            segment->zero_at =
                closing_fraction(segment->sign * segment->value, segment->sign * change);
        if (segment->jump != 0 && jumps_bind && (!zeros_bind || segment->sign == segment[-1].sign))
            segment->fused_at =
                closing_fraction(segment->jump * (segment->value - segment[-1].value),
                                 segment->jump * (change - step_of(segment - 1, step)));
        if (segment->zero_at < fraction)
            fraction = segment->zero_at;
        if (segment->fused_at < fraction)
            fraction = segment->fused_at;
    }
    return fraction;
}

static void pin(fl_face *face, fl_face_segment *segment)
{
    drop_column(face, segment);
    segment->value = 0;
    segment->sign = 0;
}

/* The left segment takes over the right one. */
static void fuse(fl_face *face, fl_face_segment *left, fl_face_segment *right)
{
    left->end = right->end;
    if (left->sign == 0 || right->sign == 0) {
        pin(face, left);
        pin(face, right);
        return;
    }
    /* The values differ by rounding, which matters less to the shorter column. */
    if (face->factor.size[right->column] > face->factor.size[left->column])
        left->value = right->value;
    size_t earlier = left->column < right->column ? left->column : right->column;
    size_t later = left->column + right->column - earlier;
    fl_factor_merge(&face->factor, earlier, later, face->residual);
    left->column = later;
    right->column = earlier;
    forget_column(face, right);
}

/* Narrows the face by every bound that this fraction of the step has reached. */
static void close_bounds(fl_face *face, double fraction)
{
    fl_face_segment *segments = face->segments;
    size_t kept = 0;
    for (size_t s = 0; s < face->count; s++) {
        if (kept < s) {
            segments[kept] = segments[s];
            segments[s].column = FL_NO_COLUMN;
        }
        fl_face_segment *last = &segments[kept++];
        if (last->zero_at <= fraction)
            pin(face, last);
        for (; last->jump != 0 &&
               (last->fused_at <= fraction || (last->sign == 0 && last[-1].sign == 0));
             kept--, last--)
            fuse(face, last - 1, last);
    }
    face->count = kept;
}

/* Signs that no penalty holds in place follow the values, ready for a later penalty. */
static void follow_signs(fl_face *face, fl_penalty penalty)
{
    for (size_t s = 0; s < face->count; s++) {
        fl_face_segment *segment = &face->segments[s];
        if (penalty.lambda1 == 0 && segment->value != 0)
            segment->sign = segment->value > 0 ? 1 : -1;
        if (penalty.lambda2 == 0 && segment->jump != 0 && segment->value != segment[-1].value)
            segment->jump = segment->value > segment[-1].value ? 1 : -1;
    }
}

/* On entry, the factor's rhs holds the product of each column with the residual. */
static fl_status descend(const fl_context *ctx, fl_face *face, fl_penalty penalty)
{
    fl_factor *factor = &face->factor;
    FL_TRY(fl_factor_update(ctx, factor));
    for (size_t s = 0; s < face->count; s++) {
        size_t column = face->segments[s].column;
        if (face->segments[s].sign != 0)
            factor->rhs[column] = net_slope(face, penalty, factor->rhs[column], s);
    }
    fl_factor_begin_descent(factor);

    enum { STEPS_PER_POLL = 16 };
    /* Once this little is left of the right-hand side, it is mostly rounding error, and must be
     * taken afresh. */
    double fraction = 0, spent = 1e-20 * fl_squared_length(factor->count, factor->rhs);
    face->cut_short = false;
    for (size_t steps = 0; fraction < 1 && !face->cut_short; steps++) {
        const double *step = fl_factor_step(factor);
        fraction = find_bounds(face, penalty, step);
        for (size_t s = 0; s < face->count; s++)
            face->segments[s].value += fraction * step_of(&face->segments[s], step);
        fl_factor_advance(factor, step, fraction);
        close_bounds(face, fraction);
        face->cut_short = fraction < 1 && fl_squared_length(factor->count, factor->rhs) < spent;
        if (fl_should_stop_every(ctx, steps, STEPS_PER_POLL))
            return FL_ESTOPPED;
    }
    fl_factor_end_descent(factor, face->residual);
    follow_signs(face, penalty);
    return FL_OK;
}

fl_status fl_face_descend(const fl_context *ctx, fl_face *face, fl_penalty penalty,
                          const double *correlations)
{
    for (const fl_face_segment *segment = face->segments; segment < face->segments + face->count;
         segment++)
        if (segment->sign != 0)
            face->factor.rhs[segment->column] = range_sum(correlations, segment);
    return descend(ctx, face, penalty);
}

fl_status fl_face_descend_from(const fl_context *ctx, fl_face *face, fl_penalty penalty,
                               const double *residual)
{
    fl_factor_correlate(&face->factor, residual);
    return descend(ctx, face, penalty);
}

void fl_face_coefficients(const fl_face *face, double *beta)
{
    for (size_t s = 0; s < face->count; s++)
        for (size_t j = face->segments[s].start; j < face->segments[s].end; j++)
            beta[j] = face->segments[s].value;
}

void fl_face_residual(fl_face *face, double *residual)
{
    double *negated = face->factor.scratch;
    for (size_t s = 0; s < face->count; s++)
        if (face->segments[s].sign != 0)
            negated[face->segments[s].column] = -face->segments[s].value;
    memcpy(residual, face->problem->b, face->problem->n * sizeof *residual);
    fl_factor_multiply(&face->factor, negated, residual);
}

uint64_t fl_face_hash(const fl_face *face)
{
    uint64_t hash = 0;
    for (size_t s = 0; s < face->count; s++) {
        const fl_face_segment *segment = &face->segments[s];
        hash = (hash + 2 * segment->end + (segment->sign != 0)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}
