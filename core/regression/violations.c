#include "core/regression/violations.h"

#include <math.h>
#include <string.h>

#include "core/base/select.h"

typedef struct {
    fl_violations *violations;
    const fl_face *face;
    fl_penalty penalty;
    const double *correlations;
    double rounding;
} search;

fl_status fl_violations_init(const fl_context *ctx, size_t p, fl_violations *violations)
{
    *violations = (fl_violations){0};
    violations->list = fl_alloc(ctx, p, sizeof *violations->list);
    violations->input = fl_alloc(ctx, p, sizeof *violations->input);
    violations->output = fl_alloc(ctx, p, sizeof *violations->output);
    violations->chain = fl_chain_work_new(ctx, p);
    return violations->list && violations->input && violations->output && violations->chain
               ? FL_OK
               : FL_ENOMEM;
}

void fl_violations_release(const fl_context *ctx, fl_violations *violations)
{
    fl_free(ctx, violations->list);
    fl_free(ctx, violations->input);
    fl_free(ctx, violations->output);
    fl_chain_work_free(ctx, violations->chain);
}

/* The steepest way out of a pinned segment is the proximal map of its correlations: the FLSA, with
 * the neighbours' pull on both ends, soft-thresholded. Each run of one sign in it is a violation.
 */
static void search_pinned(const search *in, size_t s)
{
    const fl_face_segment *segment = &in->face->segments[s];
    fl_violations *violations = in->violations;
    if (in->penalty.lambda1 == 0 && in->penalty.lambda2 > 0) {
        /* Zero is then a level like any other. */
        violations->list[violations->count++] =
            (fl_violation){segment->start, segment->end, 1, INFINITY};
        return;
    }
    size_t length = segment->end - segment->start;
    double *pulled = violations->input, *direction = violations->output;
    memcpy(pulled, in->correlations + segment->start, length * sizeof *pulled);
    pulled[0] -= in->penalty.lambda2 * segment->jump;
    pulled[length - 1] += in->penalty.lambda2 * fl_face_next_jump(in->face, s);
    fl_chain_solve(violations->chain, length, pulled, NULL, in->penalty.lambda2, direction);

    const double *norms = in->face->problem->norms + segment->start;
    for (size_t j = 0; j < length;) {
        if (!(fabs(direction[j]) > in->penalty.lambda1)) {
            j++;
            continue;
        }
        size_t first = j;
        int sign = direction[j] > 0 ? 1 : -1;
        double gain = 0;
        for (; j < length && sign * direction[j] > in->penalty.lambda1; j++)
            gain += sign * direction[j] - in->penalty.lambda1 - in->rounding * norms[j];
        if (gain > 0)
            violations->list[violations->count++] = (fl_violation){
                segment->start + first, segment->start + j, sign, gain / sqrt((double)(j - first))};
    }
}

/* Within a free segment, stationarity fixes the dual u of each boundary, and |u| may not pass
 * lambda2. Each excursion past it gives one violation, at its peak. */
static void search_free(const search *in, size_t s)
{
    const fl_face_segment *segment = &in->face->segments[s];
    fl_violations *violations = in->violations;
    /* Off the face's optimum, u misses its far end by the slope, and is no surer than that. */
    double bound =
        in->penalty.lambda2 + 2 * fabs(fl_face_slope(in->face, in->penalty, in->correlations, s));
    double u = in->penalty.lambda2 * segment->jump, shrinkage = in->penalty.lambda1 * segment->sign;
    size_t first = violations->count;
    fl_violation *peak = NULL;
    for (size_t j = segment->start; j + 1 < segment->end; j++) {
        u += shrinkage - in->correlations[j];
        double excess = fabs(u) - bound - in->rounding * in->face->problem->norms[j];
        if (!(excess > 0))
            continue;
        int sign = u > 0 ? 1 : -1;
        if (!peak || peak->sign != sign)
            peak = &violations->list[violations->count++];
        else if (excess <= peak->steepness)
            continue;
        *peak = (fl_violation){j + 1, j + 1, sign, excess};
    }
    for (size_t o = first; o < violations->count; o++) {
        fl_violation *cut = &violations->list[o];
        cut->steepness *= sqrt(1 / (double)(cut->start - segment->start) +
                               1 / (double)(segment->end - cut->start));
    }
}

/* The rounding of a column that is vastly longer than its neighbours hides their violations from
 * the running sum. This finds the part of a free segment that gains most by moving alone, each
 * column's rounding deducted (Kadane's scan), and cuts it out. */
static bool search_part(const search *in, size_t s, int sign)
{
    const fl_face_segment *segment = &in->face->segments[s];
    double lambda2 = in->penalty.lambda2, shrinkage = in->penalty.lambda1 * segment->sign;
    double gain = -sign * lambda2 * segment->jump, best = 0;
    size_t from = segment->start, start = 0, end = 0;
    for (size_t j = segment->start; j < segment->end; j++) {
        if (gain < -lambda2) {
            gain = -lambda2;
            from = j;
        }
        gain +=
            sign * (in->correlations[j] - shrinkage) - in->rounding * in->face->problem->norms[j];
        double total =
            gain + lambda2 * (j + 1 < segment->end ? -1 : sign * fl_face_next_jump(in->face, s));
        if (total > best) {
            best = total;
            start = from;
            end = j + 1;
        }
    }
    fl_violations *violations = in->violations;
    size_t before = violations->count;
    if (best > 0 && start > segment->start)
        violations->list[violations->count++] = (fl_violation){start, start, sign, best};
    if (best > 0 && end < segment->end)
        violations->list[violations->count++] = (fl_violation){end, end, -sign, best};
    return violations->count > before;
}

/* Most segments freed beyond the rank of A would be pinned or fused again at once, each at the cost
 * of a step. A step that closes many also cannot be interrupted. */
static size_t most_violations(const fl_face *face)
{
    enum { FEW = 8, MANY = 256 };
    size_t free_count = face->factor.count, n = face->problem->n;
    size_t growth = FEW + free_count,
           room = FEW + n / 64 + (n > free_count ? (n - free_count) / 8 : 0);
    size_t most = growth < room ? growth : room;
    return most < MANY ? most : MANY;
}

static void keep_best(fl_violations *violations, size_t most)
{
    if (violations->count <= most)
        return;
    double *steepnesses = violations->input;
    for (size_t o = 0; o < violations->count; o++)
        steepnesses[o] = violations->list[o].steepness;
    double least = fl_select(violations->count, steepnesses, violations->count - most);
    size_t ties = most, kept = 0;
    for (size_t o = 0; o < violations->count; o++)
        ties -= violations->list[o].steepness > least;
    for (size_t o = 0; o < violations->count; o++) {
        bool tied = violations->list[o].steepness == least && ties > 0;
        ties -= tied;
        if (tied || violations->list[o].steepness > least)
            violations->list[kept++] = violations->list[o];
    }
    violations->count = kept;
}

void fl_violations_find(fl_violations *violations, const fl_face *face, fl_penalty penalty,
                        const double *correlations, double rounding, bool thorough)
{
    search in = {violations, face, penalty, correlations, rounding};
    violations->count = 0;
    for (size_t s = 0; s < face->count; s++) {
        if (face->segments[s].sign == 0)
            search_pinned(&in, s);
        else if (!thorough || !(search_part(&in, s, 1) || search_part(&in, s, -1)))
            search_free(&in, s);
    }
    keep_best(violations, most_violations(face));
}
